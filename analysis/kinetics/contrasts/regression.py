"""A weighted linear model of one quantity, fitted to all genes at once.

Sample s of gene g has value x_s·θ_g and variance v_gs + τ²: its own counting error, and a variance between
samples that all genes share. Arrays are genes x samples in log2 units, NaN where a sample says nothing.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.optimize import brentq
from scipy.special import chdtrc, digamma, fdtrc, polygamma

from analysis.kinetics.contrasts.design import Design
from analysis.kinetics.contrasts.measures import Measure

FEWEST_GENES_FOR_BULK = 10
TYPICAL_BETWEEN = 0.2**2  # τ² of libraries of one cell type, for when there are too few genes to measure it
_RIDGE = 1e-6  # what a gene's samples leave open gets a variance near 1/_RIDGE, not a singular matrix
_UNKNOWN_VARIANCE = 300.0
_CERTAIN_DF = 1e6
_TAIL_DF = 10  # without replicates: genes differ in how much they vary between libraries
_NOISY_VARIANCE = 1.0  # a standard error of twofold
_MOST_GENES_FOR_BETWEEN = 1000
_OUTLYING_P = 0.002


class Effect(NamedTuple):
    """A difference between levels, for each gene; NaN where its samples cannot give it."""

    value: np.ndarray
    variance: np.ndarray
    df: np.ndarray

    @property
    def p_value(self) -> np.ndarray:
        """Two-sided, by Student's t."""
        return fdtrc(1, self.df, self.value**2 / self.variance)


class Levels(NamedTuple):
    """Each gene's fitted value at each level of the tested column, the rest of the design averaged out."""

    values: np.ndarray  # (genes, levels)
    covariance: np.ndarray  # (genes, levels, levels)
    precision: np.ndarray  # (genes, levels): the summed weight of the level's samples
    df: np.ndarray  # (genes,); NaN for a gene that cannot be tested

    def difference(self, first: int | None, second: int) -> Effect:
        """Level `second` less level `first`, or if that is None less the weighted mean of all others."""
        weights = np.zeros_like(self.values)
        if first is None:
            others = np.where(np.arange(weights.shape[1]) == second, 0, self.precision)
            total = others.sum(axis=1, keepdims=True)
            weights -= others / np.where(total > 0, total, np.nan)
        else:
            weights[:, first] = -1
        weights[:, second] = 1
        variance = np.einsum("gi,gi->g", weights, (self.covariance @ weights[..., None])[..., 0])
        known = np.where((variance < _UNKNOWN_VARIANCE) & np.isfinite(self.df), 1, np.nan)
        return Effect(known * (weights * self.values).sum(axis=1), known * variance, self.df)

    def any_difference(self) -> np.ndarray:
        """The p-value of the F-test that all levels are alike, among those that a gene has."""
        others = self.values.shape[1] - 1
        steps = np.column_stack([-np.ones(others), np.eye(others)])
        variances, axes = np.linalg.eigh(steps @ self.covariance @ steps.T)
        squares = np.einsum("gi,gij->gj", self.values @ steps.T, axes) ** 2 / variances
        known = variances < _UNKNOWN_VARIANCE
        count = np.where(known.any(axis=1), known.sum(axis=1), np.nan)
        return fdtrc(count, self.df, np.sum(squares, axis=1, where=known) / count)


class _Fitted(NamedTuple):
    coefficients: np.ndarray
    covariance: np.ndarray
    weights: np.ndarray
    squares: np.ndarray  # of the weighted residuals
    df: np.ndarray  # NaN if there are none


def _least_squares(values: np.ndarray, variances: np.ndarray, matrix: np.ndarray) -> _Fitted:
    usable = np.isfinite(values + variances)
    weights, values = np.where(usable, 1 / variances, 0), np.where(usable, values, 0)
    values = values - values.sum(axis=1, keepdims=True) / np.maximum(usable.sum(axis=1, keepdims=True), 1)
    weighted = weights[:, None, :] * matrix.T
    covariance = np.linalg.inv(weighted @ matrix + _RIDGE * np.eye(matrix.shape[1]))
    coefficients = (covariance @ (weighted @ values[..., None]))[..., 0]
    squares = (weights * (values - coefficients @ matrix.T) ** 2).sum(axis=1)
    rank = np.round(matrix.shape[1] - _RIDGE * np.trace(covariance, axis1=1, axis2=2))
    df = usable.sum(axis=1) - rank
    return _Fitted(coefficients, covariance, weights, squares, np.where(df > 0, df, np.nan))


def _between_samples(measure: Measure, matrix: np.ndarray) -> float:
    """τ², at which the genes' residuals from `matrix` have p-values that average one half.

    Genes count by their precision, since a noisy one cannot show τ². Those far outside the bulk are then
    set aside and τ² is found again, so that real changes in a minority of genes hardly raise it.
    """
    values, variances, cautious = measure
    typical = _typical_variance(values, cautious)
    shows_it = np.isfinite(_least_squares(values, variances, matrix).df) & (typical < _NOISY_VARIANCE)
    if shows_it.sum() < FEWEST_GENES_FOR_BULK:
        return TYPICAL_BETWEEN
    rows = np.flatnonzero(shows_it)
    rows = rows[np.argsort(typical[rows], kind="stable")[:_MOST_GENES_FOR_BETWEEN]]
    values, variances = values[rows], variances[rows]
    typical = np.maximum(typical[rows], np.quantile(typical[rows], 0.25))  # no few genes may decide

    def p_values(between: float) -> np.ndarray:
        fitted = _least_squares(values, variances + between, matrix)
        return chdtrc(fitted.df, fitted.squares)

    def excess(spread: float, bulk: np.ndarray) -> float:
        return float(np.nansum(bulk * (0.5 - p_values(spread**2)) / (typical + spread**2)))

    between, bulk = 0.0, np.ones(len(rows), bool)
    for _ in range(3):
        between = brentq(excess, 0, 30, (bulk,), xtol=1e-4) ** 2 if excess(0, bulk) > 0 else 0.0
        bulk = p_values(between) > _OUTLYING_P
    return between


def _typical_variance(values: np.ndarray, variances: np.ndarray) -> np.ndarray:
    return pd.DataFrame(np.where(np.isfinite(values), variances, np.nan)).mean(axis=1).to_numpy()


def _variance_prior(scale: np.ndarray, df: np.ndarray) -> tuple[float, float]:
    """The df and scale of the inverse chi-squared law of the genes' variances (Smyth 2004, by moments)."""
    if len(scale) < 3:
        return 0.0, 1.0
    logs = np.log(np.maximum(scale, 1e-5)) - digamma(df / 2) + np.log(df / 2)
    spread = logs.var(ddof=1) - polygamma(1, df / 2).mean()
    most = min(df.sum(), 50.0)  # a finite df keeps the tails heavy where the genes merely look alike
    prior_df = most
    if spread > polygamma(1, most / 2):
        prior_df = brentq(lambda d: polygamma(1, d / 2) - spread, 1e-3, most)
    return prior_df, float(np.exp(logs.mean() + digamma(prior_df / 2) - np.log(prior_df / 2)))


def _levels(
    values: np.ndarray, variances: np.ndarray, design: Design, scale: np.ndarray, df: np.ndarray
) -> Levels:
    fitted = _least_squares(values, variances * np.nan_to_num(scale, nan=1)[:, None], design.matrix)
    covariance = design.level_rows @ fitted.covariance @ design.level_rows.T
    levels = fitted.coefficients @ design.level_rows.T
    if design.positions is not None:  # a line is not followed beyond the samples that measure it
        measured = pd.DataFrame(np.where(fitted.weights > 0, design.positions, np.nan))
        span = (measured.max(axis=1) - measured.min(axis=1)).replace(0, np.nan).to_numpy()[:, None]
        levels, covariance = span * levels, span[..., None] ** 2 * covariance
    return Levels(levels, covariance, fitted.weights @ design.members, df)


def cell_levels(values: np.ndarray, variances: np.ndarray, design: Design) -> Levels:
    """The model with counting error alone, which speaks only for these very samples."""
    return _levels(values, variances, design, np.ones(len(values)), np.full(len(values), _CERTAIN_DF))


def sample_levels(measure: Measure, design: Design) -> tuple[Levels, float]:
    """The model that allows for the variance between samples, and that variance.

    With replicates, a gene's own scatter then rescales its variances, after shrinking towards the other
    genes' by empirical Bayes. It can only widen them, since no gene is more precise than its counts allow.
    """
    values, variances, _ = measure
    between = _between_samples(measure, design.scatter)
    scatter = _least_squares(values, variances + between, design.scatter)
    tested = np.isfinite(scatter.df)
    scale, df = np.ones(len(values)), np.full(len(values), _CERTAIN_DF)
    if design.replicated:
        prior_df, prior_scale = _variance_prior((scatter.squares / scatter.df)[tested], scatter.df[tested])
        df = scatter.df + prior_df
        scale = np.maximum((scatter.squares + prior_df * prior_scale) / df, 1)
    elif between > 0:  # the heavy tails belong to τ² alone, so they count by its share (Satterthwaite)
        share = between / (between + _typical_variance(values, variances))
        df = np.minimum(_TAIL_DF / share**2, _CERTAIN_DF)
    return _levels(values, variances + between, design, scale, df), between
