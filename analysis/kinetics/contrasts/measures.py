"""What each sample says of each gene, in a form that a linear model can take.

A sample is one group of cells in one replicate. It gives three numbers a gene: the burst size b and the
two mean counts, which are b/β and b/γ. Every other quantity is a difference of their logs.

An estimate from few counts is far from normal, so its variance is not read from the curvature at the
estimate. It is the one that reproduces the sample's likelihood ratio Λ against the value that all samples
would share: v = (estimate − shared)² / (2 ln Λ). A gene that is silent, or has no detectable bursts, then
still counts for as much as its cells show.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from analysis.kinetics.contrasts.shifts import sample_shifts
from analysis.kinetics.core.solution import THETA, Solution, solve
from analysis.kinetics.core.workers import Workers
from analysis.kinetics.differences import LOG2_PER_LOG10
from analysis.kinetics.estimation.genes import Data, estimates
from analysis.kinetics.results import Fit
from analysis.kinetics.statuses import USABLE

TOO_WEAK = ("no_unspliced", "no_spliced", "low_expression")  # these have means, though no burst size

# Each quantity from log (b, mean unspliced, mean spliced). In the extrinsic model, b stands for the shape.
QUANTITIES = {
    "b": (1, 0, 0),
    "beta": (1, -1, 0),
    "gamma": (1, 0, -1),
    "unspliced": (0, 1, 0),
    "spliced": (0, 0, 1),
    "ratio": (0, 1, -1),  # γ/β
}
_MEANS_FROM_THETA = np.array([[1.0, 0, 0], [1, -1, 0], [1, 0, -1]])
_FEWEST_COUNTS = 10
_LOG2_PER_LN = 1 / np.log(2)
_USELESS_VARIANCE = 25.0  # a standard error of 32-fold
_RATE_BOUNDS = (-6.0, 7.0)  # log10; so wide that the means never limit b


class Measure(NamedTuple):
    """One quantity in log2 units. Arrays are genes x samples, NaN where a sample says nothing.

    `variance` reproduces the likelihood ratio, and serves tests. `cautious_variance` is also no less than
    the curvature gives, and serves intervals.
    """

    value: np.ndarray
    variance: np.ndarray
    cautious_variance: np.ndarray


class Measures(NamedTuple):
    """Each of `QUANTITIES` for `genes`, and the log2 shifts that were removed from each sample."""

    genes: pd.Index
    quantities: dict[str, Measure]
    shifts: dict[str, np.ndarray]


def measure(fits: Sequence[Fit], workers: Workers, depths: np.ndarray | None = None) -> Measures:
    """Measure every gene in every sample, leaving out the fits that were rejected.

    `depths` is each sample's relative capture rate. By default that, and then any shift in b, is taken
    from what most genes share.
    """
    genes = pd.Index(pd.unique(np.concatenate([fit.histograms.genes for fit in fits])), name="gene")
    statuses = np.column_stack([fit.genes["status"].reindex(genes).to_numpy(object) for fit in fits])
    counted = np.stack([_counts(fit, genes) for fit in fits], axis=-1)
    counted = np.where(np.isin(statuses, USABLE + TOO_WEAK), counted, np.nan)
    sizes = np.array([fit.histograms.cells @ fit.histograms.sizes for fit in fits])

    captures, means = [], []
    for (totals, fano), exposure in zip(counted, sizes.T, strict=True):
        logs = np.log2(np.where(totals > 0, totals, np.nan) / exposure)
        shift = sample_shifts(logs, 2 * fano / (totals + 0.5)) if depths is None else np.log2(depths)
        captures.append(shift)
        means.append(_mean(totals, fano, exposure * 2**shift))

    totals = counted[:, 0]
    bursts = np.isin(statuses, USABLE) & (totals.sum(axis=0) >= _FEWEST_COUNTS) & (totals > 0).all(axis=0)
    has_bursts = Data.of(fits[0]).model.free[0]
    bursts &= (bursts.sum(axis=1, keepdims=True) > 1) & has_bursts
    samples = [
        _Sample(fit, genes[wanted], 2**capture, workers) if wanted.any() else None
        for fit, wanted, capture in zip(fits, bursts.T, np.transpose(captures), strict=True)
    ]
    size, covariance, shift = _burst_size(samples, bursts, remove_shift=depths is None)
    if not has_bursts:  # the constitutive model, in which the means are 1/β and 1/γ
        size = Measure(*np.zeros((3, *bursts.shape)))
    quantities = {name: _combine([size, *means], covariance, signs) for name, signs in QUANTITIES.items()}
    shifts = dict.fromkeys(["b", "beta", "gamma"], shift) | {"unspliced": captures[0], "spliced": captures[1]}
    return Measures(genes, quantities, shifts)


def _counts(fit: Fit, genes: pd.Index) -> np.ndarray:
    """(species, 2, genes): the total count, and its variance over its mean given the cells' sizes."""
    histograms = fit.histograms
    lengths, starts = np.diff(histograms.offsets), histograms.gene_starts
    counts, cells = histograms.states[:, :2], histograms.states[:, 2:]
    totals = np.add.reduceat(counts * cells, starts)
    shares = histograms.sizes / (histograms.cells @ histograms.sizes)
    expected = np.repeat((totals[:, None] * shares).reshape(-1, 2), lengths, axis=0)
    fano = np.add.reduceat(cells * (counts - expected) ** 2, starts) / np.maximum(totals, 1)
    found = np.full((2, 2, len(genes)), np.nan)
    found[..., genes.get_indexer(histograms.genes)] = np.stack([totals.T, np.maximum(fano.T, 1)], axis=1)
    return found


def _mean(totals: np.ndarray, fano: np.ndarray, exposure: np.ndarray) -> Measure:
    """The mean count per unit of capture, by the quasi-Poisson likelihood."""
    seen = np.isfinite(totals) & (np.nansum(totals, axis=1, keepdims=True) >= _FEWEST_COUNTS)
    shares = np.where(seen, exposure, np.nan)
    shares /= np.nansum(shares, axis=1, keepdims=True)
    totals = totals + 0.5 * shares * seen.sum(axis=1, keepdims=True)  # half a count a sample avoids log 0
    expected = shares * np.nansum(totals, axis=1, keepdims=True)
    gap = np.log(totals / expected)
    deviance = 2 * (totals * gap - totals + expected)
    matched = np.divide(gap**2, deviance, out=1 / totals, where=np.abs(gap) > 1e-3)
    # A sample that happened to catch no large burst understates its own scatter.
    variance = matched * np.maximum(fano, np.nansum(shares * fano, axis=1, keepdims=True))
    cautious = np.maximum(variance, fano / totals)
    return Measure(np.log2(totals / exposure), _LOG2_PER_LN**2 * variance, _LOG2_PER_LN**2 * cautious)


class _Sample:
    """Some genes of one fit, refitted with its capture rates scaled by `capture`. Logs are base 10."""

    def __init__(self, fit: Fit, genes: pd.Index, capture: np.ndarray, workers: Workers) -> None:
        data, rows = Data.of(fit), pd.Index(fit.histograms.genes).get_indexer(genes)
        lower, upper = data.problem.lower.copy(), data.problem.upper.copy()
        lower[1:3], upper[1:3] = _RATE_BOUNDS
        self.problem = data.problem._replace(sizes=data.problem.sizes * capture, lower=lower, upper=upper)
        self.histograms, self.workers = fit.histograms.take(rows), workers
        xs = estimates(fit)[rows]
        self.best = solve(self.histograms, self.problem, xs, workers, curved=3, label="Fits")

        scores = self.best.squared_scores[:, THETA, THETA]
        curved = self.best.covariance[1] & self.best.interior.all(axis=1)
        modelled = np.where(curved[:, None, None], self.best.covariance[0], _inverse_scores(self.best))
        robust = modelled @ scores @ modelled  # the sandwich, which allows for a model that is not exact
        self.inflation = np.maximum(robust[:, 0, 0] / modelled[:, 0, 0], 1)
        self.covariance = _MEANS_FROM_THETA @ modelled @ _MEANS_FROM_THETA.T

        # Below its own standard error b cannot be told from zero, so it is raised to that. A shape is
        # lowered instead, since it is a large one that means no excess noise.
        relative_error = np.log(10) * np.sqrt(modelled[:, 0, 0] * self.inflation)
        detectable = -1 if data.model.names[0] == "shape" else 1
        self.value = self.best.x[:, 0] + detectable * np.log10(np.maximum(relative_error, 1))
        self.variance = (np.minimum(relative_error, 1) / np.log(10)) ** 2

    def variance_against(self, shared: np.ndarray) -> np.ndarray:
        """The variance of `value` that reproduces the likelihood ratio against b = 10^shared."""
        xs, upper = self.best.x.copy(), self.problem.upper.copy()
        shared = np.clip(shared, self.problem.lower[0], upper[0])
        xs[:, THETA] += (shared - xs[:, 0])[:, None]  # b, β and γ together, which keeps the means
        upper[0] = self.problem.lower[0]
        held = solve(self.histograms, self.problem._replace(upper=upper), xs, self.workers, label="Ratios")
        deviance = 2 * np.maximum(self.best.log_likelihood - held.log_likelihood, 0) / self.inflation
        matched = (self.value - shared) ** 2 / (deviance + 0.01)
        # Where the two points are close the ratio says nothing, and the curvature at either takes over.
        return np.maximum(matched, np.minimum(self.variance, _inverse_scores(held)[:, 0, 0] * self.inflation))


def _inverse_scores(solution: Solution) -> np.ndarray:
    """The covariance of (b, β, γ) from the cells' scores, which exists on a bound too."""
    return np.linalg.inv(solution.squared_scores[:, THETA, THETA] + 1e-6 * np.eye(3))


def _burst_size(
    samples: list[_Sample | None], measured: np.ndarray, *, remove_shift: bool
) -> tuple[Measure, np.ndarray, np.ndarray]:
    """b, the model's (genes, samples, 3, 3) covariance of it and the means, and each sample's shift in it."""
    estimate, value, curvature, variance = np.full((4, *measured.shape), np.nan)
    covariance = np.tile(np.eye(3), (*measured.shape, 1, 1))
    present = [(i, measured[:, i], sample) for i, sample in enumerate(samples) if sample]
    for i, rows, sample in present:
        estimate[rows, i] = LOG2_PER_LOG10 * sample.best.x[:, 0]
        value[rows, i] = LOG2_PER_LOG10 * sample.value
        curvature[rows, i] = LOG2_PER_LOG10**2 * sample.variance
        covariance[rows, i] = LOG2_PER_LOG10**2 * sample.covariance
    # Raised values would pass a small sample's higher limit of detection off as a shift.
    shifts = sample_shifts(estimate, curvature) if remove_shift else np.zeros(len(samples))
    value -= shifts
    for i, rows, sample in present:
        shared = np.nansum(value[rows] / curvature[rows], axis=1) / np.nansum(1 / curvature[rows], axis=1)
        variance[rows, i] = LOG2_PER_LOG10**2 * sample.variance_against((shared + shifts[i]) / LOG2_PER_LOG10)
    return Measure(value, variance, np.maximum(variance, curvature)), covariance, shifts


def _combine(parts: list[Measure], covariance: np.ndarray, signs: tuple[int, int, int]) -> Measure:
    """A sum of the three `parts`, with these signs."""
    used = np.flatnonzero(signs)
    if len(used) > 1:  # that a gene is silent is firm, but its ratio to anything is not
        parts = [parts[0], *(mean._replace(variance=mean.cautious_variance) for mean in parts[1:])]
    values, *variances = np.stack([parts[i] for i in used], axis=-1)
    weights, covariance = np.array(signs)[used], covariance[..., used, :][..., used]
    variance, cautious = (_variance_of_sum(weights, own, covariance) for own in variances)
    useful = (variance > 0) & (variance < _USELESS_VARIANCE)
    return Measure(*np.where(useful, [values @ weights, variance, cautious], np.nan))


def _variance_of_sum(weights: np.ndarray, variances: np.ndarray, modelled: np.ndarray) -> np.ndarray:
    """Terms are correlated as the model says, except that variance beyond the model's is their own."""
    model_variances = modelled.diagonal(axis1=-2, axis2=-1)
    scaled = weights * np.sqrt(np.minimum(variances / model_variances, 1))
    beyond = np.maximum(variances - model_variances, 0).sum(axis=-1)
    return np.einsum("gsi,gsij,gsj->gs", scaled, modelled, scaled) + beyond
