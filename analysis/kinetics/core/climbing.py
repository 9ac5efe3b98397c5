"""Climbing the likelihoods of a chunk of genes, each from any number of starts."""

from typing import Any, NamedTuple

import numpy as np

from analysis.compiled import kernel
from analysis.kinetics.core.evaluation import assign, evaluate
from analysis.kinetics.core.histograms import Histograms
from analysis.kinetics.core.likelihood import CAPTURE, Problem
from analysis.kinetics.core.optimiser import CLIMBER, advance
from analysis.kinetics.core.simd import lanes
from analysis.kinetics.core.workspace import (
    DOUBLE,
    ENTRIES,
    POINT,
    SINGLE,
    Precision,
    Workspace,
    lay_out,
    pack_order,
    workspace,
)

# Single precision errs by up to about 10⁻⁷ in log-likelihood for each UMI of a gene.
_MOST_UMIS_IN_SINGLE = 3e5
_MOST_EFOLDS_IN_SINGLE = 50


class Accuracy(NamedTuple):
    """Of the quadrature (see `Request`), and the gain in log-likelihood that is not worth a step."""

    quadrature: float
    tolerance: float


SEARCH, STEERING, FINAL = Accuracy(1.0, 0.01), Accuracy(1.0, 1e-3), Accuracy(2.0, 1e-5)


@kernel
def _climb(
    work: Workspace,
    spans: np.ndarray,
    states: np.ndarray,
    shapes: np.ndarray,
    first_jobs: np.ndarray,
    tops: np.ndarray,
    lower: np.ndarray,
    upper: np.ndarray,
    accuracy: Accuracy,
    climbers: Any,
    trials: Any,
) -> None:
    """Move each of `tops` uphill. Gene g has those from ``first_jobs[g]`` to ``first_jobs[g + 1]``."""
    for g in range(len(spans)):
        job, used = first_jobs[g], np.int64(0)
        if job == first_jobs[g + 1]:
            continue
        for p in range(len(work.packs)):
            used = lay_out(work, p, used, spans[g, p], states)
        while True:
            busy = False
            for k in range(len(climbers)):  # a climber that has reached a top takes the next job
                if climbers[k].job < 0 and job < first_jobs[g + 1]:
                    climbers[k].job, trials[k] = job, tops[job]
                    job += 1
                busy |= climbers[k].job >= 0
                assign(work, k, trials[k].x, shapes[g], accuracy.quadrature if climbers[k].job >= 0 else 0.0)
            if not busy:
                break
            evaluate(work, trials)
            for k in range(len(climbers)):
                if climbers[k].job >= 0 and not advance(
                    climbers[k], tops, trials[k], lower, upper, accuracy.tolerance
                ):
                    climbers[k].job = -1


def pack_spans(spans: np.ndarray, sizes: np.ndarray, width: int) -> np.ndarray:
    """(genes, packs, width, 2): `Histograms.spans` in the order of the packs."""
    order = pack_order(sizes, width)
    return np.ascontiguousarray(spans[:, order] * (order >= 0)[..., None])


class Climbs:
    """The genes of `histograms`, ready to be climbed with `width` strata in a pack.

    Derivatives are found in the entries `directions` of x: by default, those that are free.
    """

    def __init__(
        self, histograms: Histograms, problem: Problem, width: int, directions: np.ndarray | None = None
    ) -> None:
        self._histograms, self._problem, self._width = histograms, problem, width
        self._directions = np.flatnonzero(problem.lower < problem.upper) if directions is None else directions
        self._spans = pack_spans(histograms.spans, problem.sizes, width)
        self._workspaces: dict[Precision, Workspace] = {}

    def exactly(
        self, genes: np.ndarray, xs: np.ndarray, accuracy: Accuracy, *, held: bool = False
    ) -> np.ndarray:
        """The top reached from each of `xs`, as a `POINT`; if `held`, the point itself. `genes` ascend."""
        return self._run(genes, xs, accuracy, DOUBLE, held)

    def quickly(self, genes: np.ndarray, xs: np.ndarray, accuracy: Accuracy = SEARCH) -> np.ndarray:
        """The same in single precision, which has twice the lanes, wherever that is accurate enough."""
        single = self._single_will_do(genes, xs)
        if single.all():
            tops = self._run(genes, xs, accuracy, SINGLE)
        else:
            tops = np.zeros(len(genes), POINT)
            tops[single] = self._run(genes[single], xs[single], accuracy, SINGLE)
        again = np.flatnonzero(~(single & (tops["lost_cells"] == 0) & (tops["promised"] >= 0)))
        tops[again] = self.exactly(genes[again], xs[again], accuracy)
        return tops

    def _single_will_do(self, genes: np.ndarray, xs: np.ndarray) -> np.ndarray:
        histograms, problem = self._histograms, self._problem
        single = (histograms.totals.sum(axis=1) <= _MOST_UMIS_IN_SINGLE)[genes]
        if problem.repeats:  # the repeat matrix passes through e^(−λ/(λ + 12)) for each UMI, at worst
            large = np.flatnonzero((histograms.shapes.max(axis=1) > _MOST_EFOLDS_IN_SINGLE)[genes])
            rates = 10 ** xs[large, CAPTURE] * problem.sizes.max(axis=0)
            efolds = histograms.shapes[genes[large]] * rates / (rates + 12)
            single[large] &= efolds.max(axis=1) < _MOST_EFOLDS_IN_SINGLE
        return single

    def _run(
        self, genes: np.ndarray, xs: np.ndarray, accuracy: Accuracy, precision: Precision, held: bool = False
    ) -> np.ndarray:
        histograms, problem, tops = self._histograms, self._problem, np.zeros(len(genes), POINT)
        if not len(genes):
            return tops
        lower, upper = problem.lower, problem.lower if held else problem.upper
        free = lower < upper
        tops["x"] = xs.clip(np.where(free, lower, -np.inf), np.where(free, upper, np.inf))
        if precision not in self._workspaces:
            states = int(np.diff(histograms.offsets[:: len(problem.sizes)]).max())
            self._workspaces[precision] = workspace(
                problem, histograms.shapes, states, precision, self._width, self._directions
            )
        climbers = np.zeros(lanes(precision.dtype) // self._width, CLIMBER)
        climbers["job"], climbers["entries"] = -1, np.max(free * np.arange(1, ENTRIES + 1))
        climbers["ridge"] = max(1e-11, 10 * float(np.finfo(precision.dtype).eps))
        _climb(
            self._workspaces[precision],
            self._spans,
            histograms.states,
            histograms.shapes,
            np.searchsorted(genes, np.arange(len(self._spans) + 1)),
            tops,
            lower,
            upper,
            accuracy,
            climbers,
            np.zeros(len(climbers), POINT),
        )
        return tops
