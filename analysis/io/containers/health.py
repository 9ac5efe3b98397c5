"""What a healthy spliced/unspliced run cannot have produced."""

from typing import Any

import numpy as np

from analysis.errors import InputError

_MIN_SHARE = 0.002
_ENOUGH_ENTRIES = 1000


def check_run(unspliced: Any, spliced: Any) -> None:
    """Refuse layers that a healthy spliced/unspliced run cannot have produced."""
    totals = {"unspliced": unspliced.data.sum(dtype=np.int64), "spliced": spliced.data.sum(dtype=np.int64)}
    if not any(totals.values()):
        raise InputError("both layers are all zero")
    for name, total in totals.items():
        if total < _MIN_SHARE * sum(totals.values()) and (not total or unspliced.nnz + spliced.nnz > 1e5):
            raise InputError(
                f"only {total:,} of {sum(totals.values()):,} counts are {name}. Check that the reference has "
                "both introns and exons, and that the strand setting fits the chemistry"
            )
    # About a million entries, as whole cells or whole genes: whichever is cheap to slice.
    step = slice(None, None, 1 + (unspliced.nnz + spliced.nnz) // 1_000_000)
    part = (step, slice(None)) if unspliced.format == "csr" else (slice(None), step)
    u, s = unspliced[part], spliced[part]
    if totals["unspliced"] == totals["spliced"] and (u != s).nnz == 0:
        raise InputError("the unspliced and spliced layers are identical, so one is a copy of the other")
    if min(u.nnz, s.nnz) < _ENOUGH_ENTRIES:
        return
    if max(u.data.max(), s.data.max()) == 1 and unspliced.data.max() == spliced.data.max() == 1:
        raise InputError("no count is above 1, so the matrix records detection rather than molecules")
    for name, small, large in (("spliced", u, s), ("unspliced", s, u)):
        if large.nnz < 0.5 * np.prod(large.shape, dtype=float) and (small > large).nnz == 0:
            raise InputError(f"the {name} layer is never below the other, so it seems to hold their sum")
    if not np.any(u.getnnz(axis=0).astype(bool) & s.getnnz(axis=0).astype(bool)):
        raise InputError("no gene has both unspliced and spliced counts, so the layers' genes do not line up")
    if not np.any(u.getnnz(axis=1).astype(bool) & s.getnnz(axis=1).astype(bool)):
        raise InputError("no cell has both unspliced and spliced counts, so the layers' cells do not line up")
