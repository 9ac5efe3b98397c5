"""The files that allele counts are handed on in."""

from pathlib import Path

import pandas as pd
from anndata import AnnData

from analysis.ase.counts import LAYERS
from analysis.io.alignments import gene_counts
from analysis.io.results.export import write_csv

MAX_CSV_VALUES = 50_000_000  # SNPs x cells


def write_alleles(
    alleles: AnnData, snps: pd.DataFrame, folder: Path, *, by_gene: bool, as_text: bool = True
) -> AnnData:
    """Write what `count_alleles` returned, and return the table that is meant for testing.

    That one is ``alleles.h5ad``: genes if `by_gene`, or else SNPs. ``allele_a`` and ``allele_b`` always hold
    SNPs, as ``.csv`` if `as_text` and they are small enough, or else as sparse ``.h5ad``.
    """
    tested = (
        gene_counts(alleles)
        if by_gene
        else AnnData(
            obs=alleles.obs, var=alleles.var.copy(), layers={name: alleles.layers[name] for name in LAYERS}
        )
    )
    tested.write_h5ad(folder / "alleles.h5ad")
    for name in LAYERS:
        if as_text and alleles.n_obs * alleles.n_vars <= MAX_CSV_VALUES:
            write_csv(alleles.to_df(name).T.rename_axis("snp"), folder / f"{name}.csv")
        else:
            AnnData(alleles.layers[name], obs=alleles.obs, var=alleles.var[[]]).write_h5ad(
                folder / f"{name}.h5ad"
            )
    write_csv(snps.rename_axis("snp"), folder / "snps.csv")
    return tested
