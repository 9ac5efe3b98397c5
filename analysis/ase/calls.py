"""From p-values to calls, for features and for genes."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from analysis.ase.effects.rho import RhoCurves
from analysis.errors import InputError
from analysis.multiple_testing import q_values, simes
from analysis.procedure import Procedure, is_published

#: No call may rest on this many cells, which could be doublets.
FEW_CELLS = 3
#: Without them it must still reach the first p-value; or the second, if it has fewer than `MANY_CELLS` cells
#: with counts, since then the loss of any three tells.
RETEST_LEVELS, MANY_CELLS = (0.01, 0.05), 100
FRAGILE = "rests on three cells"


def testable(curves: RhoCurves) -> np.ndarray:
    """Which features show both alleles, and have two or more counts in more than a few cells."""
    return ~np.isnan(curves.theta) & (curves.tally.sum(curves.tally.n > 1) > FEW_CELLS)


def robust_calls(
    p_values: np.ndarray, cells: np.ndarray, alpha: float, retest: Callable[[np.ndarray], np.ndarray]
) -> pd.DataFrame:
    """``p_value``, ``q_value`` and ``called`` at a false discovery rate of `alpha`, and ``fragile``.

    `cells` is each feature's number of cells with counts. `retest` gives the p-values of the features at some
    positions without their `FEW_CELLS` most telling cells. A feature that would be called but fails this is
    fragile, and loses its q-value.
    """
    q, fragile = q_values(p_values), np.zeros(len(p_values), bool)
    if len(rows := np.flatnonzero(q < alpha)):
        fragile[rows] = ~(retest(rows) < np.where(cells[rows] >= MANY_CELLS, *RETEST_LEVELS))
    q[fragile] = np.nan
    return pd.DataFrame({"p_value": p_values, "q_value": q, "called": q < alpha, "fragile": fragile})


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
