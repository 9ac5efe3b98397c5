"""Tables as CSV files that a spreadsheet opens safely."""

import re
from pathlib import Path
from typing import Any

import pandas as pd

from analysis.io.files import PathLike, atomic

_FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")
_MONTHS = "jan|feb|mar|march|apr|april|may|jun|june|jul|july|aug|sep|sept|oct|nov|dec"
_DATE_OR_NUMBER = re.compile(rf"({_MONTHS})-?\d+|\d+-({_MONTHS})|\d+e\d+|0\d+|\d+[-/:]\d+", re.IGNORECASE)
_NAMES = ("gene", "feature", "symbol")


def _guarded(column: pd.Series, risky: Any) -> pd.Series:
    values = column.astype(object)
    at_risk = [value for value in values.unique() if isinstance(value, str) and risky(value)]
    return values.mask(values.isin(at_risk), "'" + values.astype(str)) if at_risk else values


def write_csv(table: pd.DataFrame, path: PathLike) -> None:
    """Write a table, with its index if that is named, so that a spreadsheet keeps its text as text.

    Text that would run as a formula gets a leading apostrophe. Names that a spreadsheet would turn into dates
    or numbers, such as Sept2, stay exact for scripts and are repeated with an apostrophe in a last column,
    ``gene_as_text``.
    """
    table = table.reset_index(drop=table.index.names == [None])
    for name in [name for name in table if not pd.api.types.is_numeric_dtype(table[name])]:
        table[name] = _guarded(table[name], _FORMULA.match)
        if name in _NAMES and not (text := _guarded(table[name], _DATE_OR_NUMBER.fullmatch)).equals(
            table[name]
        ):
            table[f"{name}_as_text"] = text
    table.columns = _guarded(table.columns.to_series(), _FORMULA.match)
    with atomic(Path(path)) as partial:
        table.to_csv(partial, index=False, lineterminator="\n")
