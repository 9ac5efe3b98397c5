"""The genes at a chosen sampling point: their table, their distributions and their likelihoods."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from analysis.errors import InputError
from analysis.kinetics.core.goodness import goodness_of_fit
from analysis.kinetics.core.histograms import Histograms
from analysis.kinetics.core.likelihood import Problem, make_problem
from analysis.kinetics.core.mixture import probabilities
from analysis.kinetics.core.solution import EVERY_START, THETA, Solution, solve, vectors
from analysis.kinetics.core.workers import Workers
from analysis.kinetics.estimation.sampling_point import capture_rates, capture_slopes
from analysis.kinetics.models import Model, Noise, look_up
from analysis.kinetics.results import Fit, Sampling, Settings
from analysis.procedure import is_published

_NEAR_BOUND = 0.01  # of a parameter's log range
_MEANS = ["mean_unspliced", "mean_spliced"]


@dataclass(frozen=True, eq=False)
class Data:
    """What is being fitted. `table` has every gene (see `candidates`); arrays have the fitted ones."""

    table: pd.DataFrame
    histograms: Histograms
    settings: Settings

    @classmethod
    def of(cls, fit: Fit, model: str | None = None) -> Data:
        """The data behind a fit, for the same model or another."""
        kept = fit.genes.columns.intersection(["length", fit.settings.covariate, *_MEANS, "status"])
        return cls(fit.genes[kept], fit.histograms, replace(fit.settings, model=model or fit.settings.model))

    @property
    def model(self) -> Model:
        """The model of transcription."""
        return look_up(self.settings.model, self.settings.noise)[0]

    @property
    def noise(self) -> Noise:
        """The model of capture."""
        return look_up(self.settings.model, self.settings.noise)[1]

    @cached_property
    def problem(self) -> Problem:
        """The two models in the form that the kernels take."""
        return make_problem(self.model, self.noise, self.histograms.sizes)

    @cached_property
    def log_lengths(self) -> np.ndarray:
        """log10 of the covariate; zeros if the noise does not depend on it."""
        if not self.noise.by_length:
            return np.zeros(len(self.histograms.genes))
        return np.log10(self.table.loc[self.histograms.genes, self.settings.covariate].to_numpy())

    @cached_property
    def votes(self) -> np.ndarray:
        """Which genes have a say in the sampling point: those with counts of both species."""
        votes = self.histograms.means.min(axis=1) > 0
        if not votes.any():
            raise InputError("none of the genes has both unspliced and spliced counts")
        return votes


def estimates(fit: Fit) -> np.ndarray:
    """The (genes, 8) parameter vectors of a fit's fitted genes."""
    data = Data.of(fit)
    theta = data.model.expand(fit.genes.loc[fit.histograms.genes, fit.parameters].to_numpy())
    return vectors(theta, capture_rates(fit.sampling, data.log_lengths))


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
    xs = vectors(theta, capture_rates(sampling, data.log_lengths))
    curved = 3 if sampling.covariance is None else 5
    solution = solve(histograms, data.problem, xs, workers, starts=EVERY_START, curved=curved, label="Genes")
    published = is_published(data.settings.procedure)
    p_value, distance, rejected = goodness_of_fit(
        histograms, data.problem, solution.x, workers, published=published
    )

    best, (errors, fixed_errors) = solution.x[:, THETA], _standard_errors(data, sampling, solution)
    columns: dict[str, np.ndarray] = {}
    for name, p in zip(model.parameters, np.flatnonzero(model.free), strict=True):
        columns |= {name: best[:, p], f"{name}_se": errors[:, p], f"{name}_se_fixed": fixed_errors[:, p]}
    columns |= {
        "log_likelihood": solution.log_likelihood,
        "kld": -solution.log_likelihood / histograms.n_cells - histograms.entropy,
        "p_value": p_value,
        "hellinger": distance,
    }
    to_bound = np.abs(best[:, model.free, None] - model.bounds).min(axis=2)
    means = histograms.means
    reasons = {
        "no_unspliced": means[:, 0] == 0,
        "no_spliced": means[:, 1] == 0,
        "not_converged": ~(solution.promised < 0.01),
        "at_bound": (to_bound < _NEAR_BOUND * np.ptp(model.bounds, axis=1)).any(axis=1),
        "singular_hessian": ~solution.covariance[1],
        "poor_fit": rejected,
    }
    last = [*_MEANS, "status"]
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
    xs = vectors(np.where(known[..., None], theta, 0), capture_rates(sampling, data.log_lengths))
    held = data.problem._replace(upper=data.problem.lower)
    return np.where(known, solve(fit.histograms, held, xs, Workers()).log_likelihood, np.nan)
