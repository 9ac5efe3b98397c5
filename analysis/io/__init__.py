"""Files in, files out: one reader for each kind of file, shared by the commands and the notebooks."""

from analysis.io.annotation import read_annotation
from analysis.io.count_tables import read_count_table
from analysis.io.counts import read_counts
from analysis.io.export import annotate, write_csv
from analysis.io.features import attach_features, read_gene_list
from analysis.io.labels import attach_labels, read_labels
from analysis.io.lengths import attach_lengths, read_lengths
from analysis.io.monod import MonodFit, read_monod_fit
from analysis.io.output import Checkpoint
from analysis.io.spikes import read_alleles, read_spikes, with_spikes
from analysis.io.store import load, save

__all__ = [
    "Checkpoint",
    "MonodFit",
    "annotate",
    "attach_features",
    "attach_labels",
    "attach_lengths",
    "load",
    "read_alleles",
    "read_annotation",
    "read_count_table",
    "read_counts",
    "read_gene_list",
    "read_labels",
    "read_lengths",
    "read_monod_fit",
    "read_spikes",
    "save",
    "with_spikes",
    "write_csv",
]
