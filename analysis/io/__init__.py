"""Files in, files out: one reader for each kind of file, shared by the commands and the notebooks."""

from analysis.io.alleles import allele_files, read_alleles
from analysis.io.containers.monod import MonodFit, read_monod_fit
from analysis.io.experiments import count_files, read_counts
from analysis.io.genomics.annotation import read_annotation
from analysis.io.results.annotate import annotate
from analysis.io.results.export import write_csv
from analysis.io.results.folder import Checkpoint
from analysis.io.results.store import load, save
from analysis.io.text.count_tables import read_count_table
from analysis.io.text.features import attach_features, read_gene_list
from analysis.io.text.labels import attach_labels, read_labels
from analysis.io.text.lengths import attach_lengths, read_lengths
from analysis.io.text.spikes import read_spikes, with_spikes

__all__ = [
    "Checkpoint",
    "MonodFit",
    "allele_files",
    "annotate",
    "attach_features",
    "attach_labels",
    "attach_lengths",
    "count_files",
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
