"""Kim et al. 2015: technical noise from spike-ins, and what remains of each gene's variance."""

from analysis.noise.decomposition import decompose
from analysis.noise.ercc import ercc_molecules
from analysis.noise.fitting import check_support, fit_technical_noise
from analysis.noise.gene_check import GeneCheck
from analysis.noise.grun_models import deconvolve
from analysis.noise.held_out import held_out_p_values
from analysis.noise.histograms import count_histograms
from analysis.noise.model import TECHNICAL_TERMS, Kind, TechnicalNoise
from analysis.noise.quality import read_cell_filter, umi_cell_filter
from analysis.noise.results import Decomposition
from analysis.noise.scaling import batch_efficiency, size_factors
from analysis.noise.simulate import simulate_alleles, simulate_counts

__all__ = [
    "TECHNICAL_TERMS",
    "Decomposition",
    "GeneCheck",
    "Kind",
    "TechnicalNoise",
    "batch_efficiency",
    "check_support",
    "count_histograms",
    "decompose",
    "deconvolve",
    "ercc_molecules",
    "fit_technical_noise",
    "held_out_p_values",
    "read_cell_filter",
    "simulate_alleles",
    "simulate_counts",
    "size_factors",
    "umi_cell_filter",
]
