"""The genes at a chosen sampling point: their table, their distributions and their likelihoods."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from analysis.kinetics.core.goodness import goodness_of_fit
from analysis.kinetics.core.mixture import probabilities
from analysis.kinetics.core.solution import EVERY_START, THETA, Solution, solve, vectors
from analysis.kinetics.core.workers import Workers
from analysis.kinetics.estimation.burst_limits import SURELY_BURSTY, upper_limits
from analysis.kinetics.estimation.data import MEANS, Data, capture_slopes
from analysis.kinetics.results import Fit, Sampling

_NEAR_BOUND = 0.01  # of a parameter's log range
_WIDEST_ERROR = 0.5  # in log10: a 95% interval of about 100-fold
_FEWEST_UMIS = 10
_PUBLISHED_REASONS = (
    "no_unspliced",
    "no_spliced",
    "not_converged",
    "at_bound",
    "singular_hessian",
    "poor_fit",
)


def estimates(fit: Fit) -> np.ndarray:
    """The (genes, 8) parameter vectors of a fit's fitted genes."""
    data = Data.of(fit)
    theta = data.model.expand(fit.genes.loc[fit.histograms.genes, fit.parameters].to_numpy())
    return vectors(theta, data.capture_rates(fit.sampling))


def _standard_errors(data: Data, sampling: Sampling, solution: Solution) -> tuple[np.ndarray, np.ndarray]:
    """With and without the sampling point's uncertainty; NaN on a bound or with a singular Hessian."""
    covariance, regular = solution.covariance
    fixed = np.where(solution.interior & regular[:, None], covariance.diagonal(axis1=1, axis2=2), np.nan)
    shared = 0.0
    if sampling.covariance is not None:
        slopes = solution.profile[0] @ capture_slopes(data.log_lengths)[:, :, : len(sampling.covariance)]
        shared = np.einsum("gpi,ij,gpj->gp", slopes, sampling.covariance, slopes)
    return np.sqrt(fixed + shared), np.sqrt(fixed)


def fit_genes(data: Data, sampling: Sampling, workers: Workers, theta: np.ndarray | float = np.nan) -> Fit:
    """Fit, test and tabulate every gene at `sampling`. `theta` is a start to try besides the usual ones."""
    histograms, model = data.histograms, data.model
    xs = vectors(theta, data.capture_rates(sampling))
    curved = 3 if sampling.covariance is None else 5
    solution = solve(histograms, data.problem, xs, workers, starts=EVERY_START, curved=curved, label="Genes")
    p_value, distance, rejected = goodness_of_fit(
        histograms, data.problem, solution.x, workers, published=data.published
    )

    best, (errors, fixed_errors) = solution.x[:, THETA], _standard_errors(data, sampling, solution)
    columns: dict[str, np.ndarray] = {}
    for name, p in zip(model.parameters, np.flatnonzero(model.free), strict=True):
        columns |= {name: best[:, p], f"{name}_se": errors[:, p], f"{name}_se_fixed": fixed_errors[:, p]}
    limits = np.full(len(best), np.nan)
    if data.has_bursts and not data.published:
        doubtful = data.votes & ~rejected & ~(fixed_errors[:, 0] < SURELY_BURSTY)
        limits = columns["log10_b_upper"] = upper_limits(data, solution, doubtful, workers)
    columns |= {
        "log_likelihood": solution.log_likelihood,
        "kld": -solution.log_likelihood / histograms.n_cells - histograms.entropy,
        "p_value": p_value,
        "hellinger": distance,
    }

    means, bounds = histograms.means, np.column_stack([data.problem.lower, data.problem.upper])[THETA]
    near_bound = np.abs(best[..., None] - bounds).min(axis=2) < _NEAR_BOUND * np.ptp(model.box, axis=1)
    reasons = {  # a gene's status is the first that holds
        "low_expression": histograms.totals.sum(axis=1) < _FEWEST_UMIS,
        "no_unspliced": means[:, 0] == 0,
        "no_spliced": means[:, 1] == 0,
        "not_converged": ~(solution.promised < 0.01),
        "poor_fit": rejected,
        "no_bursts": np.isfinite(limits),
        "at_bound": near_bound.any(axis=1),
        "singular_hessian": ~solution.covariance[1],
        "imprecise": (fixed_errors > _WIDEST_ERROR).any(axis=1),
        "untested": np.isnan(p_value),
    }
    if data.published:
        reasons = {name: reasons[name] for name in _PUBLISHED_REASONS}
    last = [*MEANS, "status"]
    fitted = pd.DataFrame(columns, histograms.genes).reindex(data.table.index)
    table = pd.concat([data.table.drop(columns=last), fitted, data.table[last]], axis=1)
    table.loc[histograms.genes, "status"] = np.select(list(reasons.values()), list(reasons), "ok")
    return Fit(table, sampling, data.settings, histograms, None)


def fitted_distribution(fit: Fit, gene: str, shape: Sequence[int] | None = None) -> np.ndarray:
    """P[u, s] of a fitted gene, over cells of all sizes. `shape` defaults to just cover its counts."""
    if shape is None:
        shape = (fit.histograms.observed(gene)[:, :2].max(axis=0) + 1).tolist()
    x = estimates(fit)[fit.histograms.index(gene)]
    return probabilities(Data.of(fit).problem, x, fit.histograms.cells, shape)


def log_likelihood(fit: Fit, theta: np.ndarray, *, at: Sequence[float] | None = None) -> np.ndarray:
    """Score any parameters on the counts of a fit.

    Parameters
    ----------
    theta
        (genes, parameters): log10 values for ``fit.histograms.genes``.
    at
        (log10 C_u, log10 λ_s); by default, the fit's own.

    Returns
    -------
    ndarray
        Natural logs, summed over cells; NaN where `theta` is.
    """
    data, sampling = Data.of(fit), fit.sampling
    if at is not None:
        sampling = replace(sampling, log10_c_u=at[0], log10_lambda_s=at[1])
    theta = data.model.expand(np.asarray(theta, dtype=float))
    known = np.isfinite(theta).all(axis=-1)
    xs = vectors(np.where(known[..., None], theta, 0), data.capture_rates(sampling))
    held = data.problem._replace(upper=data.problem.lower)
    return np.where(known, solve(fit.histograms, held, xs, Workers()).log_likelihood, np.nan)
