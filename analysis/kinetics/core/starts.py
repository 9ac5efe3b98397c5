"""Where to start a climb: on the line of parameters that match a gene's two means."""

import numpy as np

from analysis.kinetics.core.histograms import Histograms
from analysis.kinetics.core.likelihood import CAPTURE, THETA, Problem


def on_the_line(problem: Problem, first: np.ndarray, molecules: np.ndarray) -> np.ndarray:
    """log10 (x, β, γ) with these log10 mean numbers of `molecules`, and x as near `first` as bounds allow."""
    low, high = _ends(problem, molecules)
    first = np.where(low < high, np.clip(first, low, high), (low + high) / 2)
    first = np.clip(first, problem.lower[0], problem.upper[0])[..., None]
    return np.concatenate([first, first - molecules], axis=-1)


def _ends(problem: Problem, molecules: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The range of x over which β and γ can keep the means."""
    low = np.maximum(problem.lower[0], np.maximum(*np.moveaxis(problem.lower[1:3] + molecules, -1, 0)))
    return low, np.minimum(problem.upper[0], np.minimum(*np.moveaxis(problem.upper[1:3] + molecules, -1, 0)))


def fresh_starts(
    histograms: Histograms, problem: Problem, xs: np.ndarray, positions: np.ndarray
) -> np.ndarray:
    """(genes, n, 8): `xs` with new (x, β, γ), each at its position on the line.

    A position runs from 0 to 1 over the part of that line within bounds. NaN picks the point that also
    matches the unspliced variance: the method of moments.
    """
    unspliced, _, cells = histograms.states.T
    pairs = np.add.reduceat(cells * unspliced * (unspliced - 1), histograms.offsets[:-1])
    pairs = pairs.reshape(len(xs), -1) @ (1 / problem.sizes[:, 0])
    totals = np.maximum(histograms.totals, 0.1)
    means = totals / (histograms.cells @ problem.sizes)
    excess = pairs / totals[:, 0] - means[:, 0]  # the Fano factor less one, in a cell of size 1

    molecules = np.log10(means)[:, None] - xs[..., CAPTURE]
    burst = np.log10(np.maximum(excess[:, None] / 10 ** xs[..., CAPTURE.start] - problem.repeats, 0.3))
    x_is_a_size = problem.design[0, 1, 0] != 0  # and not a number of bursts
    by_moments = burst if x_is_a_size else molecules[..., 0] - burst
    low, high = _ends(problem, molecules)
    first = np.where(np.isnan(positions), by_moments, low + positions * (high - low))
    starts = xs.copy()
    starts[..., THETA] = on_the_line(problem, first, molecules)
    return starts
