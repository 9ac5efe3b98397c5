"""Gorin & Pachter 2023: transcription kinetics from spliced and unspliced counts."""

from analysis.kinetics.choice import ModelChoice, choose_model
from analysis.kinetics.clustering import Clustering, cluster
from analysis.kinetics.comparison import Comparison, compare
from analysis.kinetics.contrasts.ratio import likelihood_ratio
from analysis.kinetics.counts.sizes import cell_factors, size_factors
from analysis.kinetics.distributions import distribution
from analysis.kinetics.estimation.genes import fitted_distribution, log_likelihood
from analysis.kinetics.estimation.sampling_point import confidence_region
from analysis.kinetics.filters import filter_cells, gene_filter, select_genes
from analysis.kinetics.fitting import fit, refit
from analysis.kinetics.groups import GroupFits, fit_groups
from analysis.kinetics.results import Fit, Sampling, Scan, Settings
from analysis.kinetics.simulate import simulate_counts, simulate_dataset

__all__ = [
    "Clustering",
    "Comparison",
    "Fit",
    "GroupFits",
    "ModelChoice",
    "Sampling",
    "Scan",
    "Settings",
    "cell_factors",
    "choose_model",
    "cluster",
    "compare",
    "confidence_region",
    "distribution",
    "filter_cells",
    "fit",
    "fit_groups",
    "fitted_distribution",
    "gene_filter",
    "likelihood_ratio",
    "log_likelihood",
    "refit",
    "select_genes",
    "simulate_counts",
    "simulate_dataset",
    "size_factors",
]
