"""Loaders of a user's own count tables with spike-ins, in the forms that the commands read."""

from pathlib import Path

import numpy as np
from anndata import AnnData

from analysis import io
from analysis.io.text.gene_sets import read_gene_sets

_ONE_GROUP = {"condition": "all cells", "batch": "1"}


def spike_ins(
    *,
    counts: Path,
    spikes: Path,
    labels: Path | None = None,
    mix: int | None = None,
    volume: float | None = None,
    dilution: float | None = None,
) -> AnnData:
    """Counts whose rows include spike-ins, as for ``scnoise decompose``.

    Parameters
    ----------
    spikes, mix, volume, dilution
        As for `analysis.io.read_spikes`.
    labels
        A table of cells with the columns ``condition``, ``batch`` or both. Cells that it omits are not kept.
    """
    amounts = io.read_spikes(spikes, mix=mix, volume=volume, dilution=dilution)
    adata = io.with_spikes(io.read_count_table(counts), amounts)
    if labels:
        io.attach_labels(adata, io.read_labels(labels).rename(columns=str.lower))
    obs = adata.obs.assign(**{key: value for key, value in _ONE_GROUP.items() if key not in adata.obs})
    obs = obs[list(_ONE_GROUP)]
    spiked = np.asarray(adata[:, adata.var["molecules"].notna()].X.sum(axis=1)).ravel() > 0
    kept = obs.notna().all(axis=1) & spiked
    adata.obs = obs.astype("category").assign(kept=kept, validation=kept)
    return adata


def alleles(
    *,
    allele_a: Path,
    allele_b: Path,
    spike_counts: Path,
    spikes: Path,
    features: Path | None = None,
    mix: int | None = None,
    volume: float | None = None,
    dilution: float | None = None,
) -> dict[str, AnnData]:
    """The ``alleles`` and ``spikes`` of hybrid cells, from the files that ``scnoise ase`` takes."""
    counts = io.read_alleles(allele_a, allele_b)
    if features:
        io.attach_features(counts, features)
    spiked = spike_ins(counts=spike_counts, spikes=spikes, mix=mix, volume=volume, dilution=dilution)
    return {"alleles": counts, "spikes": spiked}


def gene_sets(*, gmt: Path) -> dict[str, list[str]]:
    """The genes of each set in a GMT file."""
    return {name: sorted(genes) for name, genes in read_gene_sets(gmt).items()}
