"""Do a gene's two alleles rise and fall together across cells? (Supplementary Note 9)

The note was not available, so the statistic and its null are ours.
"""

import logging

import numpy as np
import pandas as pd
from anndata import AnnData
from scipy import special

from analysis.ase.counts import AlleleCounts
from analysis.ase.spike_ins.cells import allele_size_factors
from analysis.multiple_testing import q_values

logger = logging.getLogger(__name__)

#: Cells are compared only within groups of about this many, next to each other in library size.
STRATUM = 6
#: Each allele must be seen in this many cells.
MIN_DETECTED = 5


def allelic_correlation(alleles: AnnData, *, within_sizes: bool = True) -> pd.DataFrame:
    """Test each feature for a positive rank correlation of its alleles' normalised counts.

    The null shuffles one allele among cells. Its first three moments are exact, and a shifted gamma gives
    the tail, so nothing is simulated.

    Parameters
    ----------
    alleles
        As for `stochastic_ase`. Size factors come from the sum of the alleles if 50 features are detected.
    within_sizes
        Shuffle only among cells of similar library size. A poorly captured cell loses both alleles at once,
        which dividing by a size factor does not undo; without this, that counts as correlation.

    Returns
    -------
    By feature: ``correlation`` (Spearman's, pooled over the groups of cells), the one-sided ``p_value``,
    ``q_value`` and ``status``.
    """
    counts = AlleleCounts.of(alleles)
    size = allele_size_factors(counts)
    if size is None:
        logger.warning("Too few features for size factors: unequal cells count as allelic correlation.")
        size, within_sizes = np.ones(alleles.n_obs), False
    groups = max(int(np.count_nonzero(size)) // STRATUM, 1) if within_sizes else 1
    order = np.argsort(size, kind="stable")[np.sum(size == 0) :]
    sizes = np.array([len(group) for group in np.array_split(order, groups)])
    blocks = (counts.block(rows, missing=np.nan) for rows in counts.blocks())
    table = pd.concat(_test(a[:, order] / size[order], b[:, order] / size[order], sizes) for a, b in blocks)
    table = table.set_axis(alleles.var_names.rename("feature"))
    status = np.where(table["p_value"].isna(), "too few cells with each allele", "ok")
    return table.assign(q_value=q_values(table["p_value"]), status=status)


def _test(a: np.ndarray, b: np.ndarray, n: np.ndarray) -> pd.DataFrame:
    """For features x cells values, whose cells fall into consecutive groups of `n`."""

    def by_group(values: np.ndarray) -> np.ndarray:
        return np.add.reduceat(values, np.cumsum(n) - n, axis=1)

    ranks = (pd.DataFrame(values).rank(axis=1).to_numpy() for values in (a, b))
    known = by_group(1.0 * ~np.isnan(a))
    x, y = (
        np.nan_to_num(rank - np.repeat(by_group(np.nan_to_num(rank)) / np.maximum(known, 1), n, axis=1))
        for rank in ranks
    )
    xx, yy, product = x * x, y * y, (x * y).sum(axis=1)
    variance = (by_group(xx) * by_group(yy) / np.maximum(known - 1, 1)).sum(axis=1)
    third = (by_group(xx * x) * by_group(yy * y) * known / np.maximum((known - 1) * (known - 2), 1)).sum(
        axis=1
    )
    detected = np.minimum(np.count_nonzero(a > 0, axis=1), np.count_nonzero(b > 0, axis=1))
    variance[(detected < MIN_DETECTED) | (variance == 0)] = np.nan

    # A null that leans to the left is treated as symmetric, which errs towards larger p-values.
    shape = 4 / np.maximum(third / variance**1.5, 1e-3) ** 2
    p_value = special.gammaincc(shape, np.maximum(shape + product * np.sqrt(shape / variance), 0))
    scale = np.where(np.isnan(variance), np.nan, np.sqrt(xx.sum(axis=1) * yy.sum(axis=1)))
    return pd.DataFrame({"correlation": product / scale, "p_value": p_value})
