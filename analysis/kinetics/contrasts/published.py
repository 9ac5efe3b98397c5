"""Gorin & Pachter's test between two groups with replicates."""

import numpy as np
import pandas as pd
from scipy.special import stdtr

from analysis.kinetics.differences import LOG2_PER_LOG10, find_outliers, short
from analysis.kinetics.results import Fit
from analysis.multiple_testing import q_values, simes

LEVEL = 0.1  # divided by the number of genes


def welch_test(first: np.ndarray, second: np.ndarray, retained: np.ndarray) -> tuple[pd.DataFrame, float]:
    """Welch's test of one parameter, and the shift that the genes share. Arrays are genes x replicates.

    Every fit is shifted onto the first by the outlier procedure. The test uses the fits that are
    `retained` (genes x all replicates of both groups), while the fold change averages all fits.
    """
    values = np.hstack([first, second])
    shifts = np.array([find_outliers(column - values[:, 0]).offset for column in values.T])
    every, n = pd.DataFrame(values - shifts), first.shape[1]
    a, b = every.where(retained).iloc[:, :n], every.where(retained).iloc[:, n:]
    var_a, var_b = (side.var(axis=1) / side.count(axis=1) for side in (a, b))
    se = np.sqrt(var_a + var_b)
    df = se**4 / (var_a**2 / (a.count(axis=1) - 1) + var_b**2 / (b.count(axis=1) - 1))
    p_value = 2 * stdtr(df, -(b.mean(axis=1) - a.mean(axis=1)).abs() / se)
    fold = every.iloc[:, n:].mean(axis=1) - every.iloc[:, :n].mean(axis=1)
    table = pd.DataFrame({"log2_fold": fold, "se": se, "df": df, "p_value": p_value})
    return table, float(shifts[n:].mean() - shifts[:n].mean())


def published_test(
    first: list[Fit], second: list[Fit]
) -> tuple[pd.DataFrame, pd.DataFrame, dict[str, float]]:
    """The ``genes``, ``tests`` and ``shifts`` of a `Comparison`, for the genes that can be tested."""
    index = first[0].genes.index

    def column(name: str) -> list[np.ndarray]:
        return [np.column_stack([fit.genes[name].to_numpy() for fit in side]) for side in (first, second)]

    tables, shifts, retained = [], {}, np.hstack(column("status")) == "ok"
    for name in first[0].parameters:
        before, after = (LOG2_PER_LOG10 * side for side in column(name))
        table, shifts[short(name)] = welch_test(before, after, retained)
        table.insert(0, "parameter", short(name))
        tables.append(table.set_axis(index).dropna(subset="p_value"))
    tests = pd.concat(tables)
    tests["q_value"] = q_values(tests["p_value"])
    tests["called"] = (tests["p_value"] < LEVEL / len(first[0].histograms.genes)) & (
        tests["log2_fold"].abs() > 1
    )

    folds, called = (
        tests.pivot(columns="parameter", values=name).reindex(index, columns=["b", "beta", "gamma"])
        for name in ("log2_fold", "called")
    )
    genes = pd.DataFrame({"log2_fold_size": folds["b"], "log2_fold_frequency": -folds["beta"]})
    genes["p_value"] = simes(tests["p_value"], tests.index)
    genes["q_value"] = q_values(genes["p_value"])
    size, frequency = called["b"].eq(True), called[["beta", "gamma"]].eq(True).any(axis=1)
    genes["change"] = np.select([size & frequency, size, frequency], ["both", "size", "frequency"], "none")
    means = [pd.DataFrame(side, index) for side in column("mean_spliced")]
    before, after = (np.log2(mean.where(mean > 0)).mean(axis=1) for mean in means)
    genes["log2_fold_mean"] = after - before
    genes["constant_mean"] = (genes["change"] != "none") & (genes["log2_fold_mean"].abs() < 1)
    return genes, tests, shifts
