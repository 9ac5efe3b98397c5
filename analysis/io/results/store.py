"""Results on disk: one zip file of JSON and NumPy arrays, with no pickles.

``result.json`` describes the object as a tree. Plain values and lists stand for themselves; everything else
is a JSON object whose ``type`` says how to rebuild it. Arrays of numbers are ``.npy`` members beside it.
A result's class is named by its tag: see `analysis.stored`.
"""

import dataclasses
import importlib
import json
import zipfile
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from analysis.errors import InputError
from analysis.io.files import PathLike, atomic, reading
from analysis.stored import CLASSES, FROM_FORMAT_1, TAGS

FORMAT_VERSION = 2
RESULT_FILE = "result.zip"
_TREE = "result.json"
_PACKAGES = ("kinetics", "noise", "ase")


def save(result: Any, folder: PathLike) -> Path:
    """Store a result as ``result.zip`` in `folder`, whole or not at all.

    Parameters
    ----------
    result
        Any of this package's result dataclasses, or a table, array, plain value, or a tuple, list or dict
        of these.
    folder
        Created if need be.

    Returns
    -------
    The file written. The same result always gives the same bytes.
    """
    arrays: list[np.ndarray] = []
    tree = {"format_version": FORMAT_VERSION, "result": _encode(result, arrays)}
    path = Path(folder) / RESULT_FILE
    path.parent.mkdir(parents=True, exist_ok=True)
    with atomic(path) as partial, zipfile.ZipFile(partial, "w") as archive:
        archive.writestr(zipfile.ZipInfo(_TREE), json.dumps(tree), zipfile.ZIP_DEFLATED, 1)
        for number, array in enumerate(arrays):
            with archive.open(zipfile.ZipInfo(f"{number}.npy"), "w", force_zip64=True) as member:
                np.save(member, array, allow_pickle=False)
    return path


def load(folder: PathLike) -> Any:
    """The result that `save`, or one of the commands, stored in `folder`."""
    with reading(folder) as found:
        path = found / RESULT_FILE if found.is_dir() else found
        if not path.exists():
            raise InputError(f"holds no finished scnoise result (there is no {RESULT_FILE})")
        with zipfile.ZipFile(path) as archive:
            tree = json.loads(archive.read(_TREE))
            try:
                if tree["format_version"] > FORMAT_VERSION:
                    raise InputError(
                        f"has format version {tree['format_version']}; upgrade scnoise to read it"
                    )
                return _decode(tree["result"], archive)
            except (TypeError, AttributeError) as error:
                raise InputError(f"is not a result that this version of scnoise knows ({error})") from error


def _rebuild(node: dict[str, Any], fields: dict[str, Any]) -> Any:
    """One of this package's results. Nothing else is ever constructed from a file."""
    format_1 = "tag" not in node  # which named the module that held the class
    tag = (
        f"{node['module'].removeprefix('analysis.').split('.')[0]}.{node['name']}"
        if format_1
        else node["tag"]
    )
    if (package := tag.split(".")[0]) in _PACKAGES:
        importlib.import_module(f"analysis.{package}")
    if tag not in CLASSES:
        raise TypeError(f"{tag} is not one of scnoise's results")
    return CLASSES[tag](**(FROM_FORMAT_1[tag](fields) if format_1 and tag in FROM_FORMAT_1 else fields))


def _encode(value: Any, arrays: list[np.ndarray]) -> Any:
    def each(items: Any) -> list[Any]:
        return [_encode(item, arrays) for item in items]

    if value is None or type(value) in (bool, int, float, str):
        return value
    if value is pd.NA:
        return {"type": "na"}
    if isinstance(value, np.generic):
        return value.item()
    if isinstance(value, list):
        return each(value)
    if isinstance(value, tuple):
        return {"type": "tuple", "items": each(value)}
    if isinstance(value, dict):
        return {"type": "dict", "items": [each(pair) for pair in value.items()]}
    if isinstance(value, np.ndarray):
        if value.dtype == object:
            return {"type": "objects", "items": each(value.ravel()), "shape": value.shape}
        arrays.append(value)
        return {"type": "array", "number": len(arrays) - 1}
    if type(value) in TAGS:
        fields = {
            f.name: _encode(getattr(value, f.name), arrays) for f in dataclasses.fields(value) if f.init
        }
        return {"type": "result", "tag": TAGS[type(value)], "fields": fields}
    kind, parts = _pandas_parts(value)
    return {"type": kind, "items": each(parts)}


def _pandas_parts(value: Any) -> tuple[str, list[Any]]:
    """A pandas object as the arguments of its entry in `_BUILDERS`."""

    def values(column: pd.Series | pd.Index) -> Any:
        return column.to_numpy() if isinstance(column.dtype, np.dtype) else column.array

    if isinstance(value, pd.DataFrame):
        return "frame", [
            [values(column) for _, column in value.items()],
            value.index,
            value.columns,
            value.attrs,
        ]
    if isinstance(value, pd.Series):
        return "series", [values(value), value.index, value.name]
    if isinstance(value, pd.RangeIndex):
        return "range", [value.start, value.stop, value.step, value.name]
    if isinstance(value, pd.MultiIndex):
        return "multi_index", [[value.get_level_values(level) for level in range(value.nlevels)]]
    if isinstance(value, pd.Index):
        return "index", [values(value), value.name]
    if isinstance(value, pd.Categorical):
        return "categorical", [value.codes, value.categories, value.ordered]
    if isinstance(value, pd.api.extensions.ExtensionArray):
        return "nullable", [value.to_numpy(dtype=object), str(value.dtype)]
    raise TypeError(f"cannot store a {type(value).__name__}")


def _frame(values: list[Any], index: pd.Index, columns: pd.Index, attrs: dict) -> pd.DataFrame:
    frame = pd.DataFrame(
        {i: pd.Series(column, dtype=column.dtype) for i, column in enumerate(values)}, index=range(len(index))
    )
    frame.index, frame.columns, frame.attrs = index, columns, attrs
    return frame


_BUILDERS: dict[str, Any] = {
    "na": lambda: pd.NA,
    "tuple": lambda *items: items,
    "dict": lambda *pairs: dict(pairs),
    "frame": _frame,
    "series": lambda values, index, name: pd.Series(values, index=index, name=name, dtype=values.dtype),
    "range": lambda start, stop, step, name: pd.RangeIndex(start, stop, step, name=name),
    "multi_index": pd.MultiIndex.from_arrays,
    "index": lambda values, name: pd.Index(values, name=name, dtype=values.dtype, tupleize_cols=False),
    "categorical": pd.Categorical.from_codes,
    "nullable": lambda values, dtype: pd.Series(values, dtype=dtype).array,
}


def _decode(node: Any, archive: zipfile.ZipFile) -> Any:
    if isinstance(node, list):
        return [_decode(item, archive) for item in node]
    if not isinstance(node, dict):
        return node
    if node["type"] == "array":
        with archive.open(f"{node['number']}.npy") as member:
            return np.lib.format.read_array(member, allow_pickle=False)
    if node["type"] == "result":
        return _rebuild(node, {name: _decode(field, archive) for name, field in node["fields"].items()})
    items = _decode(node.get("items", []), archive)
    if node["type"] == "objects":
        return np.fromiter(items, dtype=object, count=len(items)).reshape(node["shape"])
    return _BUILDERS[node["type"]](*items)
