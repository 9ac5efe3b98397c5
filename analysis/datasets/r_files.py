"""R's ``.rda`` and ``.RData`` files."""

import warnings
from pathlib import Path
from typing import Any

import rdata
from scipy.sparse import csc_matrix


def read_r(path: Path) -> dict[str, Any]:
    """The objects in an R workspace. Those of a class that rdata does not know come as namespaces."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Missing constructor|Unknown encoding")
        return dict(rdata.read_rda(path))


def sparse(matrix: Any) -> csc_matrix:
    """The values of a ``dgCMatrix``; its row and column names are in ``matrix.Dimnames``."""
    return csc_matrix((matrix.x, matrix.i, matrix.p), shape=tuple(matrix.Dim))
