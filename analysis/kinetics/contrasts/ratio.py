"""Two fits that were made apart, compared with their cells as the units."""

from dataclasses import replace

import numpy as np
import pandas as pd

from analysis.errors import InputError
from analysis.kinetics.contrasts.design import make_design
from analysis.kinetics.contrasts.measures import measure
from analysis.kinetics.contrasts.statuses import with_statuses
from analysis.kinetics.contrasts.tables import Regressions, call
from analysis.kinetics.core.workers import Workers
from analysis.kinetics.differences import short
from analysis.kinetics.results import Fit


def likelihood_ratio(
    first: Fit, second: Fit, *, fdr: float = 0.05, depth: float | None = None, jobs: int | None = None
) -> pd.DataFrame:
    """Test each gene for any change between two sets of cells: the ``p_value_cells`` of `compare`.

    Both are refitted at the first one's sampling point. Cells are the units, so the test cannot tell a
    difference between groups from one between two libraries; `analysis.kinetics.compare` allows for that.

    Parameters
    ----------
    fdr
        The false discovery rate of the calls.
    depth
        The second group's capture rates over the first's. By default the ratio of gene means that most genes
        share, for each species; 1 with fewer than five genes.

    Returns
    -------
    DataFrame
        By gene: ``log2_fold_size`` and ``log2_fold_frequency`` (second over first); ``p_value`` and
        ``q_value`` for any change; ``p_size`` and ``p_frequency`` for b and β/k; ``change``; and ``status``.
    """
    if (first.settings.model, first.settings.noise) != (second.settings.model, second.settings.noise):
        raise InputError("the two fits must have the same model and the same noise model")
    if first.parameters[0] != "log10_b":
        raise InputError(f"the {first.settings.model} model has no bursts to compare")
    if not np.isin(first.histograms.genes, second.histograms.genes).any():
        raise InputError("no gene was fitted in both groups")
    depths = None if depth is None else np.array([1, depth])
    measures = measure([first, replace(second, sampling=first.sampling)], Workers(jobs), depths)
    samples = pd.DataFrame({"group": ["first", "second"], "replicate": "all"}, dtype="category")
    parameters = [short(name) for name in first.parameters]
    table, tests = Regressions(
        measures, make_design(samples, "group"), parameters, cells_only=True
    ).contrasts([(0, 1)])
    p_values = tests.pivot(columns="parameter", values="p_value")
    table = call(table, fdr).assign(p_size=p_values["b"], p_frequency=p_values["beta"])
    columns = ["log2_fold_size", "log2_fold_frequency", "p_value", "q_value", "p_size", "p_frequency"]
    return with_statuses(table, {"first": [first], "second": [second]})[[*columns, "change", "status"]]
