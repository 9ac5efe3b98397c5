"""Kim et al. 2015: is the variation in allelic expression between cells more than technical noise?"""

from analysis.ase.calls import gene_calls
from analysis.ase.correlation import allelic_correlation
from analysis.ase.gene_sets import enrichment
from analysis.ase.ratios import MONOALLELIC, allelic_ratio, allelic_ratios
from analysis.ase.results import SpikeCheck, StochasticASE
from analysis.ase.snps import effective_length, snp_status
from analysis.ase.spike_ins.controls import check_on_spikes
from analysis.ase.spike_ins.model import AlleleNoise
from analysis.ase.stochastic import fitted_null, stochastic_ase

__all__ = [
    "MONOALLELIC",
    "AlleleNoise",
    "SpikeCheck",
    "StochasticASE",
    "allelic_correlation",
    "allelic_ratio",
    "allelic_ratios",
    "check_on_spikes",
    "effective_length",
    "enrichment",
    "fitted_null",
    "gene_calls",
    "snp_status",
    "stochastic_ase",
]
