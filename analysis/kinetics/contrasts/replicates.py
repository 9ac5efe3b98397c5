"""Tests of one parameter between two groups. Arrays are genes x replicates, NaN where unusable."""

import numpy as np
import pandas as pd
from scipy.optimize import brentq
from scipy.special import digamma, polygamma, stdtr

from analysis.kinetics.differences import find_outliers

FEWEST_GENES_FOR_OFFSET = 5
_FEWEST_TO_TRIM = 20

Arm = tuple[np.ndarray, np.ndarray]  # estimates and their sampling variances


def shared_shift(differences: np.ndarray) -> float:
    """The shift that most genes share: a median, taken again without the genes far from it.

    Zero for fewer than five genes, among which a shared shift cannot be told from a real change.
    """
    values = kept = differences[np.isfinite(differences)]
    if len(values) < FEWEST_GENES_FOR_OFFSET:
        return 0.0
    for _ in range(5 if len(values) >= _FEWEST_TO_TRIM else 0):
        centre = np.median(kept)
        kept = values[np.abs(values - centre) <= 2.5 * 1.4826 * np.median(np.abs(kept - centre))]
    return float(np.median(kept))


def _weighted_fit(arms: list[Arm], between: float) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """The last arm's weighted mean less any other's, its variance, and the residual squares and their df."""
    effect, variance, squares, df = np.zeros((4, len(arms[0][0])))
    for values, sampling in arms:
        usable = np.isfinite(values + sampling)
        weights, values = np.where(usable, 1 / (sampling + between), 0), np.where(usable, values, 0)
        total = np.where(usable.any(axis=1), weights.sum(axis=1), np.nan)
        mean = (weights * values).sum(axis=1) / total
        effect = mean - effect
        variance += 1 / total
        squares += (weights * (values - mean[:, None]) ** 2).sum(axis=1)
        df += usable.sum(axis=1) - 1
    return effect, variance, squares, np.where((df > 0) & np.isfinite(effect), df, np.nan)


def _between_replicates(arms: list[Arm]) -> float:
    """The variance that replicates add to a typical gene's sampling variance (after Paule and Mandel)."""

    def excess(between: float) -> float:
        _, _, squares, df = _weighted_fit(arms, between)
        return float(np.nansum(np.minimum(squares, 10 * df) - df))  # no one gene may set it

    return 0.0 if excess(0) <= 0 else brentq(excess, 0, 1e3, xtol=1e-8)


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


def moderated_test(first: Arm, second: Arm, *, paired: bool) -> tuple[pd.DataFrame, float]:
    """A weighted t-test that borrows its variance across genes.

    Each value has its fit's sampling variance plus a between-replicate variance common to all genes. A
    gene's own scatter rescales that, after shrinking towards the other genes' by empirical Bayes. It can
    only widen the error, since no gene is more precise than its counts allow.

    Returns
    -------
    DataFrame
        ``effect`` (second minus first, less the shared shift), ``se``, ``df`` and ``p_value``.
    float
        The shift that the genes share.
    """
    arms = [(second[0] - first[0], first[1] + second[1])] if paired else [first, second]
    centred, shifts = [], []
    complete = pd.DataFrame(np.hstack([values for values, _ in arms]))
    reference = 0 if paired else complete.mean(axis=1).to_numpy()
    for values, sampling in arms:
        shifts.append(np.array([shared_shift(column - reference) for column in values.T]))
        centred.append((values - shifts[-1], sampling))
    effect, variance, squares, df = _weighted_fit(centred, _between_replicates(centred))
    tested = np.isfinite(df)
    prior_df, prior_scale = _variance_prior((squares / df)[tested], df[tested])
    df = df + prior_df
    se = np.sqrt(variance * np.maximum((squares + prior_df * prior_scale) / df, 1))
    table = pd.DataFrame(
        {"effect": effect, "se": se, "df": df, "p_value": 2 * stdtr(df, -np.abs(effect) / se)}
    )
    return table, float(shifts[-1].mean() - (0 if paired else shifts[0].mean()))


def welch_test(first: np.ndarray, second: np.ndarray, retained: np.ndarray) -> tuple[pd.DataFrame, float]:
    """Gorin & Pachter's test, with the result of `moderated_test`.

    Every fit is shifted onto the first by the outlier procedure. Welch's test uses the fits that are
    `retained` (genes x all replicates of both groups), while the effect averages all fits.
    """
    values = np.hstack([first, second])
    shifts = np.array([find_outliers(column - values[:, 0]).offset for column in values.T])
    every, n = pd.DataFrame(values - shifts), first.shape[1]
    a, b = every.where(retained).iloc[:, :n], every.where(retained).iloc[:, n:]
    var_a, var_b = (side.var(axis=1) / side.count(axis=1) for side in (a, b))
    se = np.sqrt(var_a + var_b)
    df = se**4 / (var_a**2 / (a.count(axis=1) - 1) + var_b**2 / (b.count(axis=1) - 1))
    p_value = 2 * stdtr(df, -(b.mean(axis=1) - a.mean(axis=1)).abs() / se)
    effect = every.iloc[:, n:].mean(axis=1) - every.iloc[:, :n].mean(axis=1)
    table = pd.DataFrame({"effect": effect, "se": se, "df": df, "p_value": p_value})
    return table, float(shifts[n:].mean() - shifts[:n].mean())
