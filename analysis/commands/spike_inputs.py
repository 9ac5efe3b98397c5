"""The arguments that ``scnoise decompose`` and ``scnoise ase`` share."""

import logging
from argparse import Namespace

import numpy as np
import pandas as pd
from anndata import AnnData

from analysis import io
from analysis.commands.job import Job
from analysis.errors import InputError
from analysis.io.files import about
from analysis.io.text.count_tables import find_count_table
from analysis.noise.quality import umi_cell_filter

log = logging.getLogger(__name__)


def read_spike_counts(job: Job, path: str, args: Namespace, lengths: str | None = None) -> AnnData:
    """The counts of `path`, with the spike-ins of ``--spikes``, if there are any, marked."""
    if args.spikes is None:
        if any(value is not None for value in (args.mix, args.volume, args.dilution, args.min_spike_counts)):
            raise InputError("--mix, --volume, --dilution and --min-spike-counts need --spikes")
        spikes, adata = pd.DataFrame(), io.read_count_table(path)
        adata.var["molecules"] = adata.var.get("molecules", np.nan)
    else:
        spikes = io.read_spikes(args.spikes, mix=args.mix, volume=args.volume, dilution=args.dilution)
        counts = io.read_count_table(path)
        with about(path):
            adata = io.with_spikes(counts, spikes)
    if lengths:
        io.attach_features(adata, lengths)
        adata.var.update(spikes)  # the spike-in table's own lengths come first
    job.record(find_count_table(path), args.spikes, lengths)
    return adata


def passing_cells(adata: AnnData, args: Namespace) -> np.ndarray:
    """Which cells are above the thresholds that were asked for."""
    is_spike = adata.var["molecules"].notna().to_numpy()
    spikes, genes = (
        -1 if limit is None else limit for limit in (args.min_spike_counts, args.min_gene_counts)
    )
    keep = umi_cell_filter(
        adata.X @ (1.0 * is_spike), adata.X @ (1.0 * ~is_spike), spikes_above=spikes, genes_above=genes
    )
    if not keep.any():
        raise InputError("no cell is above --min-spike-counts and --min-gene-counts")
    if not keep.all():
        log.info("Left out %d of %d cells for too few spike-in or gene counts.", (~keep).sum(), len(keep))
    return keep
