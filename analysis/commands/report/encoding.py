"""How data and libraries travel inside the page. ``data.js`` reads what this module writes."""

import base64
import gzip
import json
from collections.abc import Mapping
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

DIGITS = 3  # significant digits that a page shows


def encode(values: Any) -> dict[str, list[Any]]:
    """A column as its distinct ``levels`` and each row's position among them, or -1 if it has no value."""
    column = pd.Series(values)
    if pd.api.types.is_bool_dtype(column):
        column = column.map({True: "yes", False: "no"})
    if is_number := pd.api.types.is_numeric_dtype(column):
        column = _rounded(column.to_numpy(dtype=float, na_value=np.nan))
    codes, levels = pd.factorize(column)
    return {"levels": [(float if is_number else str)(level) for level in levels], "codes": codes.tolist()}


def _rounded(values: np.ndarray) -> np.ndarray:
    """To `DIGITS` significant digits, but no coarser than whole numbers. Infinity counts as no value."""
    values = np.where(np.isfinite(values), values, np.nan)
    magnitude = np.floor(np.log10(np.maximum(np.abs(values), 1e-300)))
    scale = 10 ** np.maximum(DIGITS - 1 - magnitude, 0)
    return np.round(values * scale) / scale


def encode_columns(table: pd.DataFrame, meanings: Mapping[str, str] | None) -> list[dict[str, Any]]:
    """The columns that `meanings` names, or all. X carries X_low and X_high along as its interval."""
    if meanings is None:
        ends = {f"{name}_{end}" for name in table for end in ("low", "high")}
        meanings = {name: "" for name in table if name not in ends}
    columns = []
    for name in filter(table.__contains__, meanings):
        column = {"name": str(name), "meaning": meanings[name], "value": encode(table[name])}
        for end in ("low", "high"):
            if f"{name}_{end}" in table:
                column[end] = encode(table[f"{name}_{end}"])
        columns.append(column)
    return columns


def encode_rows(padded: Any) -> dict[str, Any]:
    """Rows of numbers without the NaN that pads them on the right: where each ends, and all their values."""
    rows = np.atleast_2d(np.asarray(padded, dtype=float))
    kept = np.logical_or.accumulate(np.isfinite(rows)[:, ::-1], axis=1)[:, ::-1]
    return {"ends": kept.sum(axis=1).cumsum().tolist(), "values": encode(rows[kept])}


def packed(content: bytes) -> str:
    """Compressed, as base64: text that can stand inside a script element whatever it holds."""
    return base64.b64encode(gzip.compress(content, compresslevel=1, mtime=0)).decode()


def packed_json(data: Any) -> str:
    """`packed` JSON."""
    return packed(json.dumps(data, separators=(",", ":"), allow_nan=False).encode())


def library_file(package: str, path: str) -> bytes:
    """A file of an installed package, read without the cost of importing the package."""
    spec = find_spec(package)
    if spec is None or spec.origin is None:
        raise ModuleNotFoundError(f"reports need the package {package}, which is not installed", name=package)
    return Path(spec.origin).parent.joinpath(path).read_bytes()
