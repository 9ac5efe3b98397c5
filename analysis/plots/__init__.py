"""The panels of the reports and notebooks. Each draws on the matplotlib Axes that it is given.

Matplotlib is imported when a panel is first asked for.
"""

from importlib import import_module
from typing import Any

_PANELS = {
    "kinetics": ["bursts", "knee", "landscape", "length_trend", "mean_by_length", "parameter_law"],
    "kinetics_counts": ["gene_fit", "marginal"],
    "kinetics_comparison": ["agreement", "size_against_frequency", "volcano"],
    "kinetics_groups": ["changes_by_cause", "group_heat_map", "group_profile", "trend_figure"],
    "noise": [
        "cell_yields",
        "detection",
        "fraction_by_expression",
        "gene_histogram",
        "spike_response",
        "technical_fit",
        "variance_terms",
    ],
    "clusters": ["cell_misfit", "cluster_markers", "cluster_stability"],
    "ase_effects": ["allele_shares", "allelic_differences", "imbalance", "noise_split", "rho_by_expression"],
    "ase": ["allele_scatter", "allelic_p_values", "calibration", "ratio_by_expression"],
    "genes": ["label_genes", "show_symbols"],
}
_MODULES = {name: module for module, names in _PANELS.items() for name in names}

__all__ = list(_MODULES)


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
