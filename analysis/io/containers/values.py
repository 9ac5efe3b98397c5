"""Whether a matrix holds counts, and making it whole numbers without a copy."""

import logging
from typing import Any

import numpy as np

from analysis.errors import InputError

log = logging.getLogger(__name__)

BLOCK = 1 << 22  # values handled at a time, so that no step needs a second copy of a matrix
MAX_UMIS = 2**24 - 1  # the largest count that every format, float32 included, holds exactly
_MAX_ROUNDING_SHIFT = 0.05
_SAMPLE_CELLS = 200


def _blocks(values: np.ndarray) -> list[np.ndarray]:
    return [values[start : start + BLOCK] for start in range(0, len(values), BLOCK)]


def _are_whole(values: np.ndarray) -> np.ndarray:
    return np.abs(values - np.rint(values)) < 1e-3


def _check_range(block: np.ndarray, name: str, limit: float = np.inf) -> None:
    low, high = block.min(), block.max()
    if not np.isfinite([low, high]).all():
        raise InputError(f"{name} has missing (NaN) or infinite values; raw counts are needed")
    if low < 0:
        raise InputError(f"{name} has negative values, as scaled data does; raw counts are needed")
    if high > limit:
        raise InputError(f"{name} has a count of {high:,.0f}; the limit is {limit:,}")


def check_counts(matrix: Any, name: str, *, blanks: bool = False) -> int:
    """Refuse missing, negative, normalised or log values in a sparse cells x features matrix.

    With `blanks`, values may be missing.

    Returns
    -------
    The number of fractional values, which are then expected or collision-corrected counts.
    """
    fractional = 0
    for block in _blocks(matrix.data):
        block = np.nan_to_num(block, posinf=np.inf, neginf=-np.inf) if blanks else block
        _check_range(block, name)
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
    np.nan_to_num(cells.data, copy=False)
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


def rounded(matrix: Any, name: str) -> Any:
    """A float32 matrix as int32, in its own memory."""
    matrix.sum_duplicates()
    for block in _blocks(matrix.data):
        _check_range(block, name, MAX_UMIS)
        block.view(np.int32)[:] = np.rint(block)
    matrix.data = matrix.data.view(np.int32)
    matrix.eliminate_zeros()
    return matrix


def as_integers(matrix: Any, name: str) -> Any:
    """Check a float32 matrix and turn it into int32 in its own memory.

    Expected counts are rounded to the nearest whole number, halves to even, provided that this moves their
    total by less than 5%.
    """
    matrix.sum_duplicates()
    fractional = check_counts(matrix, name)
    before, stored = matrix.data.sum(dtype=np.float64) if fractional else 0.0, matrix.nnz
    matrix = rounded(matrix, name)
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
            *(name.capitalize(), 100 * fractional / stored, 100 * shift),
        )
    return matrix
