"""A likelihood-ratio test of burst size and frequency between two groups of cells, without replicates."""

from __future__ import annotations

import numpy as np
import pandas as pd
from scipy.special import chdtrc

from analysis.errors import InputError
from analysis.kinetics.contrasts.replicates import shared_shift
from analysis.kinetics.core.histograms import Histograms
from analysis.kinetics.core.likelihood import make_problem
from analysis.kinetics.core.solution import EVERY_START, THETA, Solution, solve
from analysis.kinetics.core.workers import Workers
from analysis.kinetics.estimation.genes import Data, estimates
from analysis.kinetics.results import Fit
from analysis.multiple_testing import q_values

_SIZE, _FREQUENCY = 0, 1  # b, and β in units of the burst frequency
_SECOND = slice(5, 8)  # where a joint vector keeps the second group's own (b, β, γ)


def _relative_depth(first: Histograms, second: Histograms) -> np.ndarray:
    """For each species, the ratio of the second group's means to the first's that most genes share."""
    a, b = (part.means / np.average(part.sizes, axis=0, weights=part.cells) for part in (first, second))
    return np.exp([shared_shift(ratios) for ratios in np.log(b / a).T])


def _joint_likelihood(
    both: Histograms, apart: list[Solution], shared: list[int], workers: Workers
) -> np.ndarray:
    """The best log-likelihood of the two groups when they have the `shared` parameters in common."""
    first, second = (solution.problem for solution in apart)
    design, lower, upper = second.design.copy(), first.lower.copy(), first.upper.copy()
    for p in {0, 1, 2} - set(shared):
        own = _SECOND.start + p
        design[:, :, [p, own]] = design[:, :, [own, p]]
        lower[own], upper[own] = lower[p], upper[p]
    design, sizes = np.concatenate([first.design, design]), np.concatenate([first.sizes, second.sizes])
    problem = first._replace(design=design, sizes=sizes, lower=lower, upper=upper)

    a, b = (solution.x[:, THETA] for solution in apart)
    gap, tops = (b - a)[:, shared[:1]], []
    for share in (0.0, 0.5, 1.0):  # both groups slide, at constant means, to meet in a shared parameter
        xs = apart[0].x.copy()
        xs[:, THETA], xs[:, _SECOND] = a + share * gap, b - (1 - share) * gap
        tops.append(solve(both, problem, xs, workers).log_likelihood)
    return np.max(tops, axis=0)


def _inflation(apart: list[Solution], tested: list[int]) -> np.ndarray:
    """How many times more the tested differences vary than the model implies, from the cells' own scores."""
    modelled, robust = np.zeros((2, len(apart[0].x), 3, 3))
    for solution in apart:
        scores = solution.squared_scores
        covariance = np.where(
            solution.covariance[1][:, None, None], solution.covariance[0], solution.invert(scores)[0]
        )
        modelled += covariance
        robust += covariance @ scores[:, THETA, THETA] @ covariance
    modelled, robust = (matrix[:, tested][:, :, tested] for matrix in (modelled, robust))
    return np.maximum(np.einsum("gij,gji->g", np.linalg.pinv(modelled), robust) / len(tested), 1)


def likelihood_ratio(
    first: Fit, second: Fit, *, fdr: float = 0.05, depth: float | None = None, jobs: int | None = None
) -> pd.DataFrame:
    """Test each gene for a change in burst size or burst frequency.

    Both groups are refitted at the first one's sampling point. Frequency is read from β, as in the paper;
    γ may differ freely, so a change in degradation alone is no call. Each statistic is divided by a
    sandwich estimate of its inflation, which keeps the level where the model fits imperfectly. Cells are
    the units: the test cannot tell a difference between groups from one between two libraries.

    Parameters
    ----------
    fdr
        The false discovery rate of the calls.
    depth
        The second group's capture rates over the first's. By default the median ratio of gene means, for
        each species, which assumes that most genes keep their mean; 1 with fewer than five genes.

    Returns
    -------
    DataFrame
        By gene: ``log2_fold_size`` and ``log2_fold_frequency`` (second over first); ``p_value`` and
        ``q_value`` for either changing; ``p_size`` and ``p_frequency`` for each, given the other;
        ``change`` (``none``, ``size``, ``frequency``, ``both``, or ``unresolved`` if one of them changed
        but the data do not say which); and ``status``.
    """
    data = Data.of(first)
    if (first.settings.model, first.settings.noise) != (second.settings.model, second.settings.noise):
        raise InputError("the two fits must have the same model and the same noise model")
    if data.model.names[0] != "b":
        raise InputError(f"the {first.settings.model} model has no bursts to compare")
    fits, workers = (first, second), Workers(jobs)
    voters = [pd.Index(fit.histograms.genes[Data.of(fit).votes]) for fit in fits]
    genes = voters[0].intersection(voters[1], sort=False)
    if genes.empty:
        raise InputError("no gene was fitted in both groups")
    rows = [pd.Index(fit.histograms.genes).get_indexer(genes) for fit in fits]
    parts = [fit.histograms.take(picked) for fit, picked in zip(fits, rows, strict=True)]

    apart, xs = [], estimates(first)[rows[0]]
    for part, scale in zip(parts, (1.0, depth or _relative_depth(*parts)), strict=True):
        problem = make_problem(data.model, data.noise, part.sizes)
        problem = problem._replace(sizes=problem.sizes * scale)
        apart.append(solve(part, problem, xs, workers, starts=EVERY_START, curved=3))

    folds = (apart[1].x - apart[0].x) / np.log10(2)
    table = pd.DataFrame(
        {"log2_fold_size": folds[:, _SIZE], "log2_fold_frequency": -folds[:, _FREQUENCY]}, genes
    )
    both, best = parts[0].beside(parts[1]), apart[0].log_likelihood + apart[1].log_likelihood
    for name, shared in {
        "p_value": [_SIZE, _FREQUENCY],
        "p_size": [_SIZE],
        "p_frequency": [_FREQUENCY],
    }.items():
        statistic = 2 * np.maximum(best - _joint_likelihood(both, apart, shared, workers), 0)
        table[name] = chdtrc(len(shared), statistic / _inflation(apart, shared))
    table.insert(3, "q_value", q_values(table["p_value"]))
    size, frequency = table["p_size"] < fdr, table["p_frequency"] < fdr
    kinds = {"none": table["q_value"] >= fdr, "both": size & frequency, "size": size, "frequency": frequency}
    table["change"] = np.select(list(kinds.values()), list(kinds), "unresolved")
    table["status"] = "ok"
    everything = first.genes.index.union(second.genes.index, sort=False).rename("gene")
    return table.reindex(everything).fillna({"change": "none", "status": "not_fitted_in_both"})
