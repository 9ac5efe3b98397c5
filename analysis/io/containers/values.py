"""Whether a matrix holds counts, and making it whole numbers without a copy."""

import logging
from typing import Any

import numpy as np

from analysis.errors import InputError
from analysis.io.containers.layers import BLOCK

log = logging.getLogger(__name__)

MAX_UMIS = 2**24 - 1  # the largest count that every format, float32 included, holds exactly
_MAX_ROUNDING_SHIFT = 0.05
_SAMPLE_CELLS = 200


def _blocks(values: np.ndarray) -> list[np.ndarray]:
    return [values[start : start + BLOCK] for start in range(0, len(values), BLOCK)]


def _are_whole(values: np.ndarray) -> np.ndarray:
    return np.abs(values - np.rint(values)) < 1e-3


def check_counts(matrix: Any, name: str) -> int:
    """Refuse missing, negative, normalised or log values in a sparse cells x features matrix.

    Returns
    -------
    The number of fractional values, which are then expected or collision-corrected counts.
    """
    fractional = 0
    for block in _blocks(matrix.data):
        if not np.isfinite(block).all():
            raise InputError(f"{name} has missing (NaN) or infinite values; raw counts are needed")
        if block.min() < 0:
            raise InputError(f"{name} has negative values, as scaled data does; raw counts are needed")
        fractional += int(np.count_nonzero(block != np.rint(block)))
    if fractional and (kind := _transformation(matrix)):
        raise InputError(f"{name} holds {kind} values; raw counts are needed")
    return fractional


def _transformation(matrix: Any) -> str | None:
    """What was done to counts that are no longer whole; None if they look like estimated counts.

    Sharing out multi-mapping reads leaves many counts whole, and correcting for UMI collisions leaves a
    single molecule just above 1 in every cell. Normalising does neither.
    """
    cells = matrix[:: max(1, matrix.shape[0] // _SAMPLE_CELLS)].tocsr().astype(np.float64)
    cells.eliminate_zeros()
    cells = cells[np.diff(cells.indptr) > 0]
    values = cells.data
    if not len(values):
        return None
    totals = np.add.reduceat(values, cells.indptr[:-1])
    if len(totals) > 2 and totals.std() < 1e-3 * totals.mean():
        return "normalised (every cell has the same total)"
    whole = _are_whole(values).mean()
    if values.max() < 30 and (whole < 0.1 or (whole < 1 and _are_whole(2**values).all())):
        singles = np.minimum.reduceat(values, cells.indptr[:-1])
        if not 1 < np.median(singles) < 1.05:
            return "log-transformed or normalised"
    if whole >= 0.2 or 1 <= values.min() < 1.05:
        return None
    return "normalised (hardly any is a whole number)"


def as_integers(matrix: Any, name: str) -> Any:
    """Check a float32 matrix and turn it into int32 in its own memory.

    Expected counts are rounded to the nearest whole number, halves to even, provided that this moves their
    total by less than 5%.
    """
    matrix.sum_duplicates()
    fractional = check_counts(matrix, name)
    if matrix.nnz and matrix.data.max() > MAX_UMIS:
        raise InputError(f"{name} has a count of {matrix.data.max():,.0f}; the limit is {MAX_UMIS:,}")
    before = matrix.data.sum(dtype=np.float64) if fractional else 0.0
    for block in _blocks(matrix.data):
        block.view(np.int32)[:] = np.rint(block)
    matrix.data = matrix.data.view(np.int32)
    if fractional:
        shift = matrix.data.sum(dtype=np.int64) / before - 1
        if abs(shift) > _MAX_ROUNDING_SHIFT:
            raise InputError(
                f"{name} holds fractional expected counts, and rounding would change their total by "
                f"{shift:+.0%}. Count again without sharing out multi-mapping reads "
                "(alevin-fry: --resolution cr-like)"
            )
        log.info(
            "%s holds fractional expected counts: %.1f%% of its values were rounded to the nearest whole "
            "number, which changed its total by %+.2f%%.",
            *(name.capitalize(), 100 * fractional / matrix.nnz, 100 * shift),
        )
    matrix.eliminate_zeros()
    return matrix
