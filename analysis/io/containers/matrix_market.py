"""Matrix Market files, and the lists of names that tools write beside them."""

import itertools
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy import io, sparse

from analysis.errors import InputError
from analysis.io.files import open_text, reading


def existing(folder: Path, *names: str) -> Path | None:
    """The first of these files that `folder` holds, gzipped or not."""
    candidates = (folder / f"{name}{end}" for name in names for end in ("", ".gz"))
    return next((path for path in candidates if path.is_file()), None)


def required(folder: Path, *names: str) -> Path:
    """As `existing`, for a list of names that must be there."""
    if path := existing(folder, *names):
        return path
    raise InputError(f"{folder / names[0]} is missing, so the matrix has no names")


def read_names(path: Path) -> pd.DataFrame:
    """A list of ids, with ``symbol`` and ``feature_type`` if there is a second and a third column."""
    with reading(path), open_text(path) as stream:
        rows = [line.split("\t")[:3] for line in stream.read().splitlines() if line.strip()]
    table = pd.DataFrame(rows or None, dtype=object).dropna(axis=1)
    ids = pd.Index(table.pop(0) if rows else [], dtype=object).rename(None)
    return table.set_axis(ids).rename(columns={1: "symbol", 2: "feature_type"})


def counts_per_entry(path: Path) -> int:
    """How many counts each line of a matrix holds: one, or three from early versions of STARsolo."""
    with reading(path), open_text(path) as stream:
        lines = (line for line in stream if not line.startswith("%"))
        return len(next(itertools.islice(lines, 1, None), "1 1 1").split()) - 2


def read_matrix(path: Path, cells: int, genes: int, genes_first: bool, column: int | None = None) -> Any:
    """Cells x genes, in coordinate form. The tool's habit, `genes_first`, decides only for a square matrix.

    `column` chooses among several counts on each line.
    """
    with reading(path):
        *shape, entries = io.mminfo(path)[:3]
        if sorted(shape) != sorted((cells, genes)):
            raise InputError(
                f"is {shape[0]:,} x {shape[1]:,}, but the lists beside it name "
                f"{cells:,} barcodes and {genes:,} features"
            )
        if column is None:
            matrix = sparse.coo_matrix(io.mmread(path, spmatrix=False))
        else:
            table = pd.read_csv(path, sep=r"\s+", comment="%", names=range(5)).to_numpy()[1:]
            if len(table) != entries:
                raise InputError(f"has {len(table):,} of its {entries:,} entries, so it is incomplete")
            matrix = sparse.coo_matrix((table[:, 2 + column], table[:, :2].T.astype(int) - 1), shape=shape)
    matrix.data = matrix.data.astype(np.float32)
    return matrix.T if (genes_first if cells == genes else shape[0] == genes) else matrix
