"""Kim et al. 2015: is the variation in allelic expression between cells more than technical noise?

Without spike-ins the question is whether it is more than in genes of like expression.
"""

from analysis.ase.calls import gene_calls
from analysis.ase.checks import RedrawCheck, SpikeCheck
from analysis.ase.correlation import allelic_correlation
from analysis.ase.gene_sets import enrichment
from analysis.ase.groups import GroupASE, ase_by_group
from analysis.ase.ratios import MONOALLELIC, allelic_ratio, allelic_ratios
from analysis.ase.redraws import redraw_binomially
from analysis.ase.results import StochasticASE
from analysis.ase.settings import NullName
from analysis.ase.snps import effective_length, snp_status
from analysis.ase.spike_ins.controls import check_on_spikes
from analysis.ase.spike_ins.model import AlleleNoise
from analysis.ase.stochastic import fitted_null, stochastic_ase
from analysis.ase.typical import TypicalRho

__all__ = [
    "MONOALLELIC",
    "AlleleNoise",
    "GroupASE",
    "NullName",
    "RedrawCheck",
    "SpikeCheck",
    "StochasticASE",
    "TypicalRho",
    "allelic_correlation",
    "allelic_ratio",
    "allelic_ratios",
    "ase_by_group",
    "check_on_spikes",
    "effective_length",
    "enrichment",
    "fitted_null",
    "gene_calls",
    "redraw_binomially",
    "snp_status",
    "stochastic_ase",
]
