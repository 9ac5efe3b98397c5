"""A gene's SNPs as one row of counts.

One molecule is often seen at several SNPs, so their sum would count it several times. Each cell gives instead
the counts of the SNP at which it has most. That choice does not look at the alleles, so the null still holds.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from analysis.ase.core.entries import deepest
from analysis.ase.counts import AlleleCounts
from analysis.ase.effects.fraction import Fraction
from analysis.ase.effects.rho import RhoCurves


@dataclass(frozen=True, eq=False)
class PooledGenes:
    """The genes' `counts`, and by gene: ``snps`` with counts, ``snps_pooled`` and ``top_snp``."""

    counts: AlleleCounts
    genes: pd.DataFrame
    lengths: np.ndarray | None


def pool_snps(
    counts: AlleleCounts, curves: RhoCurves, var: pd.DataFrame, lengths: np.ndarray | None = None
) -> PooledGenes | None:
    """Pool the SNPs of each gene, as ``var["gene"]`` gives it; None if no SNP has a gene.

    A SNP is left out if its interval for the allelic fraction misses that of its gene's most expressed SNP.
    A wrong phase, a wrong genotype or a mapping bias would otherwise look like variation between cells.
    A gene's length is that of its longest SNP, which errs towards more technical noise.
    """
    if "gene" not in var:
        return None
    low, high = Fraction.of(curves).interval()
    columns = {
        "gene": var["gene"].to_numpy(object),
        "name": var.index,
        "total": counts.tally.sum(counts.tally.n),
        "low": low,
        "high": high,
        "length": np.nan if lengths is None else lengths,
    }
    snps = pd.DataFrame(columns)
    snps = snps[snps["gene"].notna() & (snps["gene"] != "")]
    if snps.empty:
        return None
    codes, names = pd.factorize(snps["gene"].astype(str))
    snps = snps.assign(gene=codes).sort_values(["gene", "total", "name"], ascending=[True, False, True])
    top = snps.drop_duplicates("gene").set_index("gene")
    top_low, top_high = (top[end].to_numpy()[snps["gene"]] for end in ("low", "high"))
    pooled = snps[~((snps["low"] > top_high) | (snps["high"] < top_low))]

    bounds = np.searchsorted(pooled["gene"], np.arange(len(names) + 1))
    starts, entries = deepest(
        counts.starts, counts.entries, pooled.index.to_numpy(copy=True), bounds, counts.n_cells
    )
    table = {
        "snps": (snps["total"] > 0).groupby(snps["gene"]).sum(),
        "snps_pooled": (pooled["total"] > 0).groupby(pooled["gene"]).sum(),
        "top_snp": top["name"],
    }
    return PooledGenes(
        AlleleCounts(starts, entries, counts.n_cells),
        pd.DataFrame(table).set_axis(names.rename("gene")),
        None if lengths is None else pooled.groupby("gene")["length"].max().to_numpy(),
    )
