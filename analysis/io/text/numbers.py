"""Numbers as they are written around the world."""

import re
from typing import NoReturn

import numpy as np
import pandas as pd

from analysis.errors import InputError

MISSING = frozenset({"", "na", "n/a", "nan", "null", "<na>", "#n/a", "-"})
_NUMBER = re.compile(r"[-+−]?[\d.,]*\d[\d.,'’\s]*(e[-+]?\d+)?", re.IGNORECASE)


def is_number(field: str) -> bool:
    """Whether `field` looks like a number in any common notation."""
    return _NUMBER.fullmatch(field) is not None


def numbers(text: pd.Series, what: str, *, whole: bool = False) -> pd.Series:
    """Text indexed by line number as floats, NaN where a value is marked as missing.

    Decimal commas and grouped thousands are read where the column shows which is meant. Values such as
    ``1,234`` count as thousands if the quantity is `whole`, and are otherwise refused.
    """
    value = text.str.normalize("NFKC").str.replace(r"[\s'’]", "", regex=True).str.replace("−", "-")
    value = value.mask(value.str.lower().isin(MISSING), "nan")

    def grouped(mark: str, decimal: str) -> pd.Series:
        return value.str.fullmatch(rf"[-+]?[1-9]\d{{0,2}}(\{mark}\d{{3}})+(\{decimal}\d+)?")

    def refuse(faulty: pd.Series, fault: str) -> NoReturn:
        at = faulty.to_numpy().argmax()
        raise InputError(f"line {text.index[at]}: {what} {text.iloc[at]!r} {fault}")

    unclear = "may mark decimals or thousands; write it with a decimal point and no thousands separator"
    commas, points = value.str.contains(",", regex=False), value.str.contains(".", regex=False)
    if commas.any() and (decimal_commas := commas & ~grouped(",", ".")).any():
        if (points & ~grouped(".", ",")).any():
            refuse(decimal_commas, "has a decimal comma, but others have points")
        value = value.str.replace(".", "").str.replace(",", ".")
    elif commas.any():
        if not (whole or points.any() or value.str.count(",").max() > 1):
            refuse(commas, unclear)
        value = value.str.replace(",", "")
    elif points.any() and grouped(".", ",")[points].all():
        if whole or value.str.count(r"\.").max() > 1:
            value = value.str.replace(".", "")
        elif not points.all() and not value.str.contains(r"\d{4}").any():
            refuse(points, unclear)
    parsed = pd.to_numeric(value, errors="coerce").astype(float)
    if (bad := ~np.isfinite(parsed) & (value != "nan")).any():
        refuse(bad, "is not a number")
    return parsed
