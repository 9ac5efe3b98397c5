"""Differences between two fits of the same genes: concordance, fold changes and outliers."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import ndtri

from analysis.errors import InputError
from analysis.kinetics.results import Fit

LOG2_PER_LOG10 = np.log2(10)
Z_99 = ndtri(0.995)


def short(parameter: str) -> str:
    """``log10_beta`` as ``beta``."""
    return parameter.removeprefix("log10_")


def fold_changes(first: Fit, second: Fit) -> pd.DataFrame:
    """log2 of each parameter in `second` over `first`, for the genes that have estimates in both.

    Returns
    -------
    DataFrame
        By gene: ``b``, ``beta`` and ``gamma`` (for the bursty model), each with ``_se`` at the fixed sampling
        point; ``frequency``, which is minus the change in β/k; and ``retained``, whether both fits are ok.
    """
    if first.settings.model != second.settings.model:
        raise InputError(f"cannot compare a {first.settings.model} fit with a {second.settings.model} fit")
    x, y = (fit.genes.dropna(subset=fit.parameters) for fit in (first, second))
    x, y = x.align(y, join="inner", axis=0)
    table = pd.DataFrame(index=x.index)
    for name in first.parameters:
        table[short(name)] = LOG2_PER_LOG10 * (y[name] - x[name])
        table[f"{short(name)}_se"] = LOG2_PER_LOG10 * np.hypot(x[f"{name}_se_fixed"], y[f"{name}_se_fixed"])
    return table.assign(frequency=-table["beta"], retained=(x["status"] == "ok") & (y["status"] == "ok"))


def concordance(first: Fit, second: Fit) -> pd.DataFrame:
    """How well two fits agree on the genes that both retain.

    Returns
    -------
    DataFrame
        By parameter: ``genes``; Pearson's ``correlation`` of the log estimates; the ``median_log2_fold`` of
        `second` over `first`; and the share of genes whose difference is ``within_error`` (99%).
    """
    folds = fold_changes(first, second).query("retained")
    rows = {}
    for name in first.parameters:
        x, y = (fit.genes.loc[folds.index, name] for fit in (first, second))
        fold = folds[short(name)]
        rows[name] = {
            "genes": len(folds),
            "correlation": x.corr(y, min_periods=3),
            "median_log2_fold": fold.median(),
            "within_error": (fold.abs() < Z_99 * folds[f"{short(name)}_se"]).mean(),
        }
    return pd.DataFrame.from_dict(rows, orient="index").rename_axis("parameter")


class Outliers(NamedTuple):
    """The shift that most genes share, and for each gene whether it stands out from it."""

    offset: float
    outlying: np.ndarray


def find_outliers(differences: np.ndarray | pd.Series, *, level: float = 0.001) -> Outliers:
    """Gorin & Pachter's outlier procedure, on one parameter's differences between two fits.

    A normal law is fitted to the inliers, at first all genes, and genes with two-sided p below `level`
    become outliers; ten rounds are run. Missing differences are neither.
    """
    values = np.asarray(differences, dtype=float)
    known = inliers = np.isfinite(values)
    if not known.any():
        return Outliers(np.nan, known)
    for _ in range(10):
        offset = values[inliers].mean()
        inliers = np.abs(values - offset) <= ndtri(1 - level / 2) * values[inliers].std() + 1e-12
    return Outliers(float(offset), known & ~inliers)


def split_half_folds(first: tuple[Fit, Fit], second: tuple[Fit, Fit]) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Fold changes between two groups, and a null that has the same estimation error but no difference.

    β and γ are both close to λb/mean, so an error in b moves both and correlates their fold changes even
    where nothing differs. With each group fitted in two random halves, the halves give two independent
    estimates of every fold change. Their mean is the signal plus error; half their difference is an error
    of the same size alone.

    Returns
    -------
    observed, null : DataFrame
        log2 fold changes by gene and parameter, for genes retained in all four fits.
    """
    columns = [short(name) for name in first[0].parameters]
    one, two = (fold_changes(a, b).query("retained")[columns] for a, b in zip(first, second, strict=True))
    one, two = one.align(two, join="inner", axis=0)
    return (one + two) / 2, (one - two) / 2


def corrected_correlation(observed: pd.DataFrame, null: pd.DataFrame) -> pd.DataFrame:
    """Correlations between the true fold changes, from `split_half_folds`: the error's covariance is removed.

    NaN for a parameter that varies no more than its error.
    """
    covariance = observed.cov() - null.cov()
    variance = np.diag(covariance)
    spread = np.sqrt(np.where(variance > 0, variance, np.nan))
    return (covariance / np.outer(spread, spread)).clip(-1, 1)
