"""Every gene's best parameters at every point of a grid of capture rates.

A coarse lattice is solved from scratch. Its spacing is then halved, and each new point starts from cubics
through its solved neighbours, which is mostly so close that one evaluation confirms it.
"""

import numpy as np

from analysis.kinetics.core.climbing import SEARCH, Climbs
from analysis.kinetics.core.histograms import Histograms
from analysis.kinetics.core.likelihood import CAPTURE, LAMBDA_S, LAMBDA_U, THETA, Problem
from analysis.kinetics.core.starts import fresh_starts, on_the_line
from analysis.kinetics.core.workspace import ENTRIES, pack_width

_COARSEST = 4  # grid steps between the points that are solved from scratch
_JUMP = 0.8  # neighbours whose ln(1 + x) differ by more may be on different tops
_MANY = 30  # points of a gene that keep the lanes busy
_ACCURACY = SEARCH._replace(tolerance=0.03)  # the last step is taken unchecked, and its promise counted


def _every(stride: int, count: int) -> np.ndarray:
    """Every `stride`-th index, and the last."""
    return np.unique(np.r_[0:count:stride, count - 1])


def _cubics(known: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """(wanted, known): the weights that interpolate each wanted index from the four known around it."""
    first = np.maximum(np.minimum(np.searchsorted(known, wanted) - 2, len(known) - 4), 0)
    near = first[:, None] + np.arange(min(len(known), 4))
    distances = (known[near] - wanted[:, None])[:, None, :] ** np.arange(near.shape[1])[:, None]
    weights = np.zeros((len(wanted), len(known)))
    np.put_along_axis(weights, near, np.linalg.inv(distances)[..., 0], axis=1)
    return weights


class _Surface:
    """The best parameters found so far. A *place* is a flat index into (genes, rows, columns)."""

    def __init__(self, histograms: Histograms, problem: Problem, xs: np.ndarray) -> None:
        self.histograms, self.problem = histograms, problem
        self.xs = xs.reshape(-1, ENTRIES)
        self.values = np.full(len(self.xs), -np.inf)
        self.places = np.arange(len(self.xs)).reshape(xs.shape[:3])
        self.many_points = Climbs(histograms, problem, width=1)
        self.few_points = Climbs(histograms, problem, pack_width(len(problem.sizes), 4))

    def offer(self, places: np.ndarray, theta: np.ndarray) -> np.ndarray:
        """Climb from `theta` at these places. Returns those that gained by it."""
        xs, genes = self.xs.take(places, axis=0), places // self.places[0].size
        xs[:, THETA] = theta
        # Large bursts take the most nodes and steps. They go first, and so share their lanes.
        order = np.argsort(100 * genes - xs[:, 0] - np.maximum(xs[:, LAMBDA_U], xs[:, LAMBDA_S]))
        climbs = self.many_points if len(places) > _MANY * len(self.places) else self.few_points
        places, tops = places[order], climbs.quickly(genes[order], xs.take(order, axis=0), _ACCURACY)
        reached, before = tops["log_likelihood"] + tops["promised"], self.values[places]
        np.fmax.at(self.values, places, reached)
        best = reached == self.values[places]
        self.xs[places[best]] = (tops["x"] + tops["step"])[best]
        return places[reached > before + 3 * _ACCURACY.tolerance]

    def restart(self, rows: np.ndarray, columns: np.ndarray, position: float) -> None:
        """Climb from a fresh start (see `fresh_starts`) at a lattice of points."""
        places = self.places[:, rows][:, :, columns].reshape(len(self.places), -1)
        starts = fresh_starts(self.histograms, self.problem, self.xs[places], np.array(position))
        self.offer(places.ravel(), starts[..., THETA].reshape(-1, 3))

    def _smooth(self, places: np.ndarray) -> np.ndarray:
        """What is smooth over the grid: ln(1 + x), which sets the variance, and log10 of both means."""
        xs = self.xs.take(places, axis=0)
        first = xs[..., :1]
        return np.concatenate([np.log1p(10**first), first - xs[..., 1:3] + xs[..., CAPTURE]], axis=-1)

    def _offer_smooth(self, places: np.ndarray, smooth: np.ndarray) -> np.ndarray:
        first = np.log10(np.expm1(smooth[:, 0].clip(1e-9)))
        return self.offer(places, on_the_line(self.problem, first, smooth[:, 1:] - self.xs[places, CAPTURE]))

    def refine(self, solved: list[np.ndarray], finer: list[np.ndarray]) -> None:
        """Solve the points that a `finer` lattice, of rows and columns, adds to a `solved` one."""
        known = np.moveaxis(self._smooth(self.places[:, solved[0]][:, :, solved[1]]), -1, 0)
        guesses = _cubics(solved[0], finer[0]) @ known @ _cubics(solved[1], finer[1]).T
        places = self.places[:, finer[0]][:, :, finer[1]].ravel()
        new = np.flatnonzero(self.values[places] == -np.inf)
        self._offer_smooth(places[new], guesses.reshape(3, -1).T[new])

    def spread(self) -> None:
        """Offer each point's top to the neighbours that it differs from, and on from those that gain."""
        grid = self.places
        first = np.r_[grid[:, 1:].ravel(), grid[..., 1:].ravel()]
        second = np.r_[grid[:, :-1].ravel(), grid[..., :-1].ravel()]
        unsettled = np.ones(len(self.xs), bool)
        while unsettled.any():
            sizes = np.log1p(10 ** self.xs[:, 0])
            jumps = np.abs(sizes[first] - sizes[second]) > _JUMP
            sources, targets = np.r_[first[jumps], second[jumps]], np.r_[second[jumps], first[jumps]]
            offered, unsettled = unsettled[sources], np.zeros_like(unsettled)
            unsettled[self._offer_smooth(targets[offered], self._smooth(sources[offered]))] = True


def scan_genes(
    histograms: Histograms,
    shifts: np.ndarray,
    problem: Problem,
    axis_u: np.ndarray,
    axis_s: np.ndarray,
    starts: int,
) -> np.ndarray:
    """Fit genes at every point of a grid, where log10 λ_u is ``axis_u + shifts[gene]``.

    Returns (genes, rows, columns, 4): the three log10 parameters, then the log-likelihood. A further
    `starts` are tried at every point.
    """
    shape = len(axis_u), len(axis_s)
    xs = np.zeros((len(shifts), *shape, ENTRIES))
    xs[..., LAMBDA_U], xs[..., LAMBDA_S] = (shifts[:, None] + axis_u)[..., None], axis_s
    surface, stride = _Surface(histograms, problem, xs), _COARSEST
    lattice = [_every(stride, count) for count in shape]
    surface.restart(lattice[0], lattice[1], np.nan)
    while stride := stride // 2:
        solved, lattice = lattice, [_every(stride, count) for count in shape]
        surface.refine(solved, lattice)
    surface.spread()
    for position in (np.arange(starts) + 0.5) / max(starts, 1):
        surface.restart(lattice[0], lattice[1], position)
    return np.concatenate([xs[..., THETA], surface.values.reshape(*xs.shape[:3], 1)], axis=-1)
