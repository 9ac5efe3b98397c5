"""Counts that are well formed, and yet not what a fit takes them for."""

import logging

import numpy as np
import pandas as pd

from analysis.errors import InputError
from analysis.kinetics.counts.layers import Counts

logger = logging.getLogger(__name__)

_ENOUGH_GENES = 50
_LONG_TRANSCRIPT = 15_000  # bp: under 1% of mammalian transcripts are longer, but a third of the genes are
_FEWEST_SPARSE_GENES = 20
_SURELY_READS, _PERHAPS_READS = 5.0, 2.0  # see `counts_per_molecule`


def check_spans(lengths: pd.Series, *, compact_genome: bool) -> None:
    """Refuse gene lengths that cannot be genomic spans in base pairs."""
    known = lengths.dropna()
    median, long = known.quantile([0.5, 0.95])
    if median < 100:
        raise InputError(f"the median gene length is {median:g}; give base pairs, not kb or logs")
    if len(known) >= _ENOUGH_GENES and median < 6_000 and long < _LONG_TRANSCRIPT and not compact_genome:
        raise InputError(
            f"these look like transcript lengths: 95% are under {long:,.0f} bp. The genomic span, introns "
            "included, is needed; give the GTF to --lengths. If the species' genes really are this short, "
            "add --compact-genome, or set adata.uns['compact_genome'] = True"
        )


def check_layer_order(counts: Counts, lengths: pd.Series) -> None:
    """Refuse counts whose unspliced share falls steeply with gene length, as in exchanged layers."""
    unspliced, spliced = counts.per_gene.total.T
    genes = pd.DataFrame({"length": lengths, "share": unspliced / np.maximum(unspliced + spliced, 1)})
    genes = genes[unspliced + spliced >= 50].dropna()
    if len(genes) >= 150 and (trend := genes.rank().corr().iloc[0, 1]) < -0.35:
        raise InputError(
            f"longer genes have a smaller unspliced share (rank correlation {trend:.2f}), where real data "
            "has a larger one. The spliced and unspliced layers seem to be exchanged"
        )


def check_umis(counts: Counts, *, refuse: bool) -> None:
    """Say so if the counts look like reads. With `refuse`, those that surely are reads are an error."""
    ratio = counts_per_molecule(counts)
    message = (
        f"these look like read counts, not UMIs: where a gene is seen at all, it has {ratio:.1f} or more "
        "counts for each molecule. The copies made by PCR would be taken for bursts, so count UMIs"
    )
    if refuse and ratio > _SURELY_READS:
        raise InputError(
            f"{message}. If they are UMIs, give the sampling point (--at) or its range (--limits)"
        )
    if ratio > _PERHAPS_READS:
        logger.warning("%s%s.", message[0].upper(), message[1:])


def counts_per_molecule(counts: Counts) -> float:
    """At most how many counts one captured molecule gives: near 1 for UMIs, and more for reads.

    A gene that is absent from a share P₀ of the cells has at least −ln P₀ molecules a cell, and exactly that
    many if they come singly. Bursts also raise its mean over −ln P₀, but seldom in all genes, so this is
    the lowest decile of that ratio. It is 1 if too few genes are sparse enough to tell.
    """
    total, detected = counts.per_gene.total, counts.per_gene.detected
    telling = (detected >= 10) & (detected <= counts.n_cells - 10)
    if telling.any(axis=1).sum() < _FEWEST_SPARSE_GENES:
        return 1.0
    molecules = -np.log1p(-detected[telling] / counts.n_cells)
    return float(np.quantile(total[telling] / counts.n_cells / molecules, 0.1))
