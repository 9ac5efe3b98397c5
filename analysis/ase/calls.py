"""From p-values to calls, for features and for genes."""

from collections.abc import Callable

import numpy as np
import pandas as pd
from scipy import special

from analysis.ase.effects.rho import RhoCurves
from analysis.errors import InputError
from analysis.multiple_testing import q_values, simes
from analysis.procedure import Procedure, is_published

#: No call may rest on this many cells, which could be doublets.
FEW_CELLS = 3
#: Without them it must still reach the first p-value; or the second, if it has fewer than `MANY_CELLS` cells
#: with counts, since then the loss of any three tells.
RETEST_LEVELS, MANY_CELLS = (0.01, 0.05), 100
#: The top three of any gene's cells hold some of its evidence. So a call also stands if they are at most a
#: tenth of its cells, and add no more than top cells that are as extreme as in this share of null genes.
ORDINARY_CELLS, ORDINARY_SHARE = 10 * FEW_CELLS, 0.1
FRAGILE, TOO_FEW = "rests on three cells", "too few cells"


def telling_cells(curves: RhoCurves) -> np.ndarray:
    """Each feature's cells with two or more counts; a single count says nothing about ρ."""
    return curves.tally.sum(curves.tally.n > 1)


def cells_needed(curves: RhoCurves) -> int:
    """More than a few; or all, if there are only two or three."""
    return int(np.clip(curves.tally.observed.max(initial=0), 2, FEW_CELLS + 1))


def testable(curves: RhoCurves) -> np.ndarray:
    """Which features show both alleles, and have two or more counts in enough cells."""
    return ~np.isnan(curves.theta) & (telling_cells(curves) >= cells_needed(curves))


def candidates(table: pd.DataFrame) -> pd.DataFrame:
    """The rows of a result that have a p-value, and cells enough for a call."""
    if "status" in table:  # genes of format 1 have none
        table = table[table["status"] != TOO_FEW]
    return table.dropna(subset="p_value")


def robust_calls(
    p_values: np.ndarray, cells: np.ndarray, alpha: float, retest: Callable[[np.ndarray], np.ndarray]
) -> pd.DataFrame:
    """``p_value``, ``q_value`` and ``called`` at a false discovery rate of `alpha`, and ``fragile``.

    `cells` is each feature's number of cells with counts. `retest` gives the p-values of the features at some
    positions without their `FEW_CELLS` most telling cells. A feature that would be called is fragile, and
    loses its q-value, if the other cells are not significant and those few are more than ordinary.
    """
    q, fragile = q_values(p_values), np.zeros(len(p_values), bool)
    if len(rows := np.flatnonzero(q < alpha)):
        without = retest(rows)
        dispensable = without < np.where(cells[rows] >= MANY_CELLS, *RETEST_LEVELS)
        with np.errstate(invalid="ignore"):
            added = special.ndtri(without) - special.ndtri(p_values[rows])
        ordinary = (cells[rows] >= ORDINARY_CELLS) & (added < _ordinary_addition(cells[rows]))
        fragile[rows] = ~(dispensable | ordinary)
    q[fragile] = np.nan
    return pd.DataFrame({"p_value": p_values, "q_value": q, "called": q < alpha, "fragile": fragile})


def _ordinary_addition(cells: np.ndarray) -> np.ndarray:
    """What its top `FEW_CELLS` may add by chance to the normal score of a sum of n χ² scores, one a cell.

    Each adds (score - 1) / √(2n), and the upper tail of the k-th largest is Beta(k, n - k + 1).
    """
    n, rank = np.maximum(cells, FEW_CELLS), np.arange(1, FEW_CELLS + 1)[:, None]
    scores = special.chdtri(1, special.betaincinv(rank, n - rank + 1, ORDINARY_SHARE))
    return (scores - 1).sum(axis=0) / np.sqrt(2 * n)


def significance_level(alpha: float | None, procedure: Procedure) -> float:
    """`alpha` if given; else a false discovery rate of 0.05, or the paper's 0.001 for raw p-values."""
    if alpha is None:
        return 0.001 if is_published(procedure) else 0.05
    if not 0 < alpha < 1:
        raise InputError(f"alpha must lie between 0 and 1, not {alpha}")
    return float(alpha)


def with_calls(table: pd.DataFrame, procedure: Procedure, alpha: float | None) -> pd.DataFrame:
    """`table` with ``q_value`` and ``called`` added, from its ``p_value``."""
    table = table.assign(q_value=q_values(table["p_value"]))
    judged = table["p_value" if is_published(procedure) else "q_value"]
    return table.assign(called=judged < significance_level(alpha, procedure))


def gene_calls(
    features: pd.DataFrame, *, procedure: Procedure = "default", alpha: float | None = None
) -> pd.DataFrame:
    """Combine the p-values of each gene's SNPs. `stochastic_ase` pools their counts, which has more power.

    The default takes Simes' p-value, min(n p_(i) / i) over a gene's n tested SNPs. It allows for their
    number, and loses nothing when they all repeat the same reads. The paper calls a gene when any SNP is
    called, so ``"published"`` takes the smallest p-value.

    Parameters
    ----------
    features
        By SNP: ``gene``, ``p_value`` and the columns of `allelic_ratios`. SNPs without a gene
        are left out.

    Returns
    -------
    By gene: the number of tested ``snps``; the most expressed one, ``top_snp``, with its
    ``mean_allelic_ratio`` and ``monoallelic`` call; ``p_value``, ``q_value`` and ``called``.
    """
    snps = features[features["gene"].notna() & (features["gene"] != "")]
    codes, names = pd.factorize(snps["gene"].astype(str))
    p = snps["p_value"].groupby(codes)
    by_level = np.lexsort((-(snps["mean_a"] + snps["mean_b"]).to_numpy(), codes))
    top = snps.iloc[by_level[np.searchsorted(codes[by_level], np.arange(len(names)))]]
    columns = {
        "snps": p.count().to_numpy(),
        "top_snp": top.index.to_numpy(),
        "mean_allelic_ratio": top["mean_allelic_ratio"].to_numpy(),
        "monoallelic": top["monoallelic"].to_numpy(),
        "p_value": (p.min() if is_published(procedure) else simes(snps["p_value"], codes)).to_numpy(),
    }
    return with_calls(pd.DataFrame(columns, names.rename("gene")), procedure, alpha)
