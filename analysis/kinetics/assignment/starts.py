"""The genes that may tell cells apart, and a first guess at the clusters."""

import warnings

import numpy as np

from analysis.kinetics.assignment.cell_states import CellStates
from analysis.kinetics.core.histograms import Histograms

UNASSIGNED = -1
_SAMPLE, _SAMPLE_FOR_EACH = 5_000, 500  # cells that a guess is made from, in all or for each cluster
_TRIES, _STEPS = 32, 20  # runs of k-means, and the steps of each
_PATCHES, _FEWEST_IN_PATCH = 5, 25  # patches for each cluster; and cells in the average patch
_COMPONENTS = 20
_USUAL_CV2 = 0.1  # variation beyond Poisson's that says nothing about a gene
_LARGEST_SQUARE = 100  # of a residual, so that a few cells cannot make a gene seem variable


def variability(histograms: Histograms) -> np.ndarray:
    """(genes,): the mean squared Pearson residual of total counts, among cells of one size."""
    totals, cells = histograms.states[:, :2].sum(axis=1), histograms.states[:, 2]
    means = np.add.reduceat(totals * cells, histograms.offsets[:-1]) / np.tile(
        histograms.cells, len(histograms.genes)
    )
    expected = np.repeat(means, np.diff(histograms.offsets))
    squares = (totals - expected) ** 2 / np.maximum(expected + _USUAL_CV2 * expected**2, 1e-9)
    return (
        np.add.reduceat(np.minimum(squares, _LARGEST_SQUARE) * cells, histograms.gene_starts)
        / histograms.n_cells
    )


def first_guess(states: CellStates, k: int, rng: np.random.Generator) -> np.ndarray:
    """Labels for a sample of the cells: the best of many runs of k-means on their principal components."""
    sample = _sample(states, k, rng)
    points = _components(states, sample, max(_COMPONENTS, k + 10))
    guesses = [_k_means(points[:, : k + 2 * (attempt % 4)], k, rng) for attempt in range(_TRIES)]
    labels = np.full(len(states.stratum), UNASSIGNED)
    labels[sample] = max(guesses, key=lambda guess: _gaussian_score(points, guess))
    return labels


def guess_near(states: CellStates, known: np.ndarray, k: int, rng: np.random.Generator) -> np.ndarray:
    """Labels for a sample of the cells that lead to the `known` clusters, but owe no single cell to them.

    The cells are cut into small patches by these genes alone, and each patch takes its commonest known label.
    Starting from the known labels themselves would keep a trace of the genes that chose them.
    """
    from scipy.optimize import linear_sum_assignment

    sample = _sample(states, k, rng)
    n_patches = max(k, min(_PATCHES * k, len(sample) // _FEWEST_IN_PATCH))
    patches = _k_means(_components(states, sample, k + 6), n_patches, rng)
    common = np.bincount(patches * k + known[sample], minlength=n_patches * k).reshape(n_patches, k)
    names = common.argmax(axis=1)
    best_patches, clusters = linear_sum_assignment(common, maximize=True)  # no cluster goes without one
    names[best_patches] = clusters
    labels = np.full(len(known), UNASSIGNED)
    labels[sample] = names[patches]
    return labels


def _sample(states: CellStates, k: int, rng: np.random.Generator) -> np.ndarray:
    return np.sort(rng.permutation(len(states.stratum))[: max(_SAMPLE, _SAMPLE_FOR_EACH * k)])


def _k_means(points: np.ndarray, k: int, rng: np.random.Generator) -> np.ndarray:
    """Each point's nearest centre. A few hundred points for each are enough to place the centres."""
    from scipy.cluster.vq import kmeans2, vq

    some = points[rng.permutation(len(points))[: _SAMPLE_FOR_EACH * k]]
    with warnings.catch_warnings(action="ignore"):  # of an empty cluster, which the rounds can live with
        centres = kmeans2(some, k, iter=_STEPS, minit="++", check_finite=False, rng=rng)[0]
    return vq(points, centres, check_finite=False)[0].astype(np.int64)


def _components(states: CellStates, cells: np.ndarray, n: int) -> np.ndarray:
    """Unit-variance principal components of the counts' square roots, without what size explains."""
    from sklearn.utils.extmath import randomized_svd

    stratum = states.stratum[cells]
    roots = np.sqrt(states.counts(cells) / states.histograms.sizes[stratum, None, :]).reshape(len(cells), -1)
    for one in np.unique(stratum):
        roots[stratum == one] -= roots[stratum == one].mean(axis=0)
    roots /= roots.std(axis=0) + 1e-3  # or the leading components are just the burstiest genes
    return randomized_svd(roots, min(n, *roots.shape), random_state=0)[0] * np.sqrt(len(cells))


def _gaussian_score(points: np.ndarray, labels: np.ndarray) -> float:
    """The log-likelihood per cell of normal clusters with one covariance: −½ ln|Σ| + Σ π ln π.

    The sum of squares that k-means minimises would rather halve a large cell type than find a small one.
    """
    members = labels[:, None] == np.unique(labels)
    shares = members.mean(axis=0)
    residuals = points - members @ (members.T @ points / members.sum(axis=0)[:, None])
    return float(shares @ np.log(shares) - np.linalg.slogdet(residuals.T @ residuals / len(points))[1] / 2)
