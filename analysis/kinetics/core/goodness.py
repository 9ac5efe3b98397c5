"""Whether a gene's counts look like its fitted distribution."""

from __future__ import annotations

import math

import numpy as np
from scipy.special import chdtrc

from analysis.compiled import kernel, routine
from analysis.kinetics.core.climbing import SEARCH
from analysis.kinetics.core.histograms import Histograms
from analysis.kinetics.core.likelihood import THETA, Problem
from analysis.kinetics.core.mixture import mixtures
from analysis.kinetics.core.workers import Workers

LEVEL, LARGEST_DISTANCE = 0.01, 0.05
_EXPECTED, _OBSERVED = 0, 4  # columns of a class; between them, the slopes of the expected number


@routine
def _groups(weights: np.ndarray, least: float) -> np.ndarray:
    """Number consecutive entries into groups that each weigh at least `least`, the rest joining the last."""
    labels, group, filled = np.empty(len(weights), np.int64), 0, 0.0
    for i in range(len(weights)):
        labels[i], filled = group, filled + weights[i]
        if filled >= least:
            group, filled = group + 1, 0.0
    for i in range(len(weights)):
        labels[i] = min(labels[i], max(group - 1, 0))
    return labels


@routine
def _classes_by_model(table: np.ndarray, n: float) -> np.ndarray:
    """Cut the plane into strips of u and each strip along s, looking at expected numbers alone."""
    rows, columns, _ = table.shape
    least = max(10.0, n**0.6 / 4)
    by_row, classes, used = np.zeros(rows), np.zeros((int(n / least) + 2, 5)), 0
    for u in range(rows):
        for s in range(columns):
            by_row[u] += table[u, s, _EXPECTED]
    strips, first = _groups(by_row, max(least, math.sqrt(n * least) / 2)), 0
    for last in range(rows):
        if last + 1 < rows and strips[last + 1] == strips[last]:
            continue
        by_column = np.zeros(columns)
        for u in range(first, last + 1):
            for s in range(columns):
                by_column[s] += table[u, s, _EXPECTED]
        labels = _groups(by_column, least)
        for u in range(first, last + 1):
            for s in range(columns):
                for c in range(5):
                    classes[used + labels[s], c] += table[u, s, c]
        used, first = used + labels[-1] + 1, last + 1
    for c in range(4):  # the last class takes whatever lies beyond the largest counts
        classes[used - 1, c] = n if c == _EXPECTED else 0.0
        for k in range(used - 1):
            classes[used - 1, c] -= classes[k, c]
    return classes[:used]


@routine
def _valid_test(table: np.ndarray, n: float, out: np.ndarray) -> None:
    """Pearson's statistic less its part along the fitted parameters (Dzhaparidze and Nikulin).

    That is χ² under the model although the parameters were fitted to the unbinned counts. It is blind to a
    fit that a few outlying cells have dragged away from the rest, so the whole statistic is kept too; on
    all its degrees of freedom that is conservative. The Hellinger distance is over the same classes, less
    what sampling alone would give.
    """
    classes, overlap = _classes_by_model(table, n), 0.0
    for k in range(len(classes)):
        expected = classes[k, _EXPECTED]
        overlap += math.sqrt(expected * classes[k, _OBSERVED]) / n
        classes[k, _OBSERVED] -= expected
        for c in range(1, 5):
            classes[k, c] /= math.sqrt(expected)
    freedom, size = len(classes) - 1.0, 0.0
    out[3], out[4] = _dot(classes, _OBSERVED, _OBSERVED), freedom
    for c in range(1, 5):  # Gram-Schmidt; the last column is what remains of the residuals
        size = _dot(classes, c, c)
        if c < _OBSERVED and size > 1e-12:
            freedom -= 1
            for later in range(c + 1, 5):
                along = _dot(classes, c, later) / size
                for k in range(len(classes)):
                    classes[k, later] -= along * classes[k, c]
    out[0], out[1], out[2] = math.sqrt(max(1 - overlap - max(freedom, 0) / (8 * n), 0.0)), size, freedom


@routine
def _dot(table: np.ndarray, first: int, second: int) -> float:
    total = 0.0
    for k in range(len(table)):
        total += table[k, first] * table[k, second]
    return total


@routine
def _published_test(table: np.ndarray, n: float, parameters: int, out: np.ndarray) -> None:
    """The authors' test: classes are runs of observed states, and the distance lacks its square root."""
    statistic = distance = observed = expected = last_observed = last_expected = 0.0
    unseen, count = n, 0
    for u in range(table.shape[0]):
        for s in range(table.shape[1]):
            o, e = table[u, s, _OBSERVED], table[u, s, _EXPECTED]
            if o:
                observed, expected, unseen = observed + o, expected + e, unseen - e
                distance += (math.sqrt(e) - math.sqrt(o)) ** 2
            if observed >= 5 and expected >= 5:
                statistic += (last_observed - last_expected) ** 2 / last_expected if count else 0.0
                last_observed, last_expected, observed, expected, count = (
                    observed,
                    expected,
                    0.0,
                    0.0,
                    count + 1,
                )
    expected += last_expected + max(unseen, 0.0)
    statistic += (last_observed + observed - expected) ** 2 / expected
    out[0], out[1], out[2] = (
        (distance + max(unseen, 0.0)) / (n * math.sqrt(2)),
        statistic,
        count - 1 - parameters,
    )


@kernel
def _test(table: np.ndarray, n: float, parameters: int, published: bool, out: np.ndarray) -> None:
    if published:
        _published_test(table, n, parameters, out)
    else:
        _valid_test(table, n, out)


def _check_genes(histograms: Histograms, xs: np.ndarray, problem: Problem, published: bool) -> np.ndarray:
    """(genes, 5): the distance, then up to two χ² statistics, each with its degrees of freedom."""
    out, parameters = np.zeros((len(xs), 5)), int((problem.lower < problem.upper)[THETA].sum())
    expected = mixtures(problem, xs, histograms.cells, histograms.shapes, SEARCH.quadrature, slopes=True)
    for g, states in enumerate(np.split(histograms.states, histograms.gene_starts[1:])):
        table = np.zeros((*histograms.shapes[g], 5))
        table[..., :_OBSERVED] = expected[g]
        np.add.at(table[..., _OBSERVED], (states[:, 0], states[:, 1]), states[:, 2])
        _test(table, float(histograms.n_cells), parameters, published, out[g])
    return out


def goodness_of_fit(
    histograms: Histograms, problem: Problem, xs: np.ndarray, workers: Workers, *, published: bool
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each gene's p-value (NaN with too few classes), its distance, and whether the two reject the fit."""
    packed = workers.map(_check_genes, histograms, xs, problem, published, evaluations=20)
    distance, statistics, freedom = packed[:, 0], packed[:, 1::2], packed[:, 2::2]
    p_values = np.where(freedom > 0, chdtrc(np.maximum(freedom, 1), statistics), 1.0)
    p_value = np.where(freedom[:, 0] > 0, p_values.min(axis=1), np.nan)
    level = LEVEL / len(xs) if published else LEVEL
    return p_value, distance, (p_value < level) & (distance > LARGEST_DISTANCE)
