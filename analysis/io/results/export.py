"""Results as CSV files, and as annotations of an AnnData."""

import dataclasses
import re
from pathlib import Path
from typing import Any

import pandas as pd
from anndata import AnnData

from analysis.errors import InputError
from analysis.io.containers.counts import keyed_genes
from analysis.io.files import PathLike, atomic
from analysis.io.names import listed, spike_id
from analysis.io.results.store import FORMAT_VERSION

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


def annotate(adata: AnnData, result: Any, *, key: str | None = None) -> str:
    """Write a result into an AnnData of the same genes, in place, and return its key.

    Each column of the result's table becomes ``adata.var[f"{key}_{column}"]``, and its settings go to
    ``adata.uns[key]``. The fits of groups go to ``adata.varm``, one table for each group and replicate.
    A key holds one result, so whatever an earlier one wrote under it is removed. By default it is
    ``scnoise`` or, if another kind of result has that, the kind's own, such as ``scnoise_comparison``.
    """
    kind = type(result).__name__.lower()
    if key is None:
        is_free = "scnoise" not in adata.uns or adata.uns["scnoise"].get("result") == kind
        key = "scnoise" if is_free else f"scnoise_{kind}"
    parts: dict[str, dict[str, Any]] = {"var": {}, "varm": {}}
    if hasattr(result, "fits"):
        for group, fits in result.fits.items():
            for replicate, fit in fits.items():
                name = "_".join([key, group, *([replicate] if result.replicate else [])])
                parts["varm"][name.replace("/", "_")] = _aligned(adata, fit.genes)
    else:
        table = result.features if hasattr(result, "features") else result.genes
        parts["var"] = dict(_aligned(adata, table).add_prefix(f"{key}_"))
    for part, entries in parts.items():
        slot = getattr(adata, part)
        for name in set(adata.uns.get(key, {}).get(part, ())).intersection(slot):
            del slot[name]
        for name, values in entries.items():
            slot[name] = values
    written = {part: list(entries) for part, entries in parts.items()}
    adata.uns[key] = {"format_version": FORMAT_VERSION, **_settings(result), "result": kind, **written}
    return key


def _aligned(adata: AnnData, table: pd.DataFrame) -> pd.DataFrame:
    """`table` in the order of the genes of `adata`, in types that h5ad files can hold."""
    spellings = (adata.var_names, keyed_genes(adata.var).index, adata.var_names.map(spike_id))
    genes = max(spellings, key=lambda names: names.isin(table.index).sum())
    if not genes.isin(table.index).any():
        raise InputError(
            f"the result has none of these genes: {listed(genes, 3)}; it has {listed(table.index, 3)}"
        )
    flags = table.select_dtypes(bool).columns
    text = table.columns.difference(table.select_dtypes(["number", bool]).columns)
    table = table.astype(dict.fromkeys(flags, "boolean") | dict.fromkeys(text, object))
    return table.reindex(genes).astype(dict.fromkeys(text, "category")).set_axis(adata.var_names)


def _settings(result: Any) -> dict[str, Any]:
    """The plain values of a result, and of the records within it."""
    fields = result if isinstance(result, dict) else vars(result)
    found: dict[str, Any] = {
        name: value for name, value in fields.items() if isinstance(value, bool | int | float | str)
    }
    for name in ("settings", "sampling", "noise"):
        if dataclasses.is_dataclass(part := fields.get(name)) or isinstance(part, dict):
            found[name] = _settings(part)
    return found
