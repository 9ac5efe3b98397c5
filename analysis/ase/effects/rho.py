"""ρ, the correlation between two counts of one cell: 0 if alleles are drawn at random, 1 if never mixed."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy import special

from analysis.ase.core.likelihood import NODES, STEP, profile_curves
from analysis.ase.counts import Tally

#: The values of θ = logit ρ onto which the curves are interpolated.
GRID = np.linspace(NODES[0], NODES[-1], 10 * (len(NODES) - 1) + 1)
Z_95 = float(special.ndtri(0.975))
#: `RhoCurves.detectable` is for this power at this p-value, which is near that of a call among many genes.
POWER, LEVEL = 0.8, 0.001
#: Features are interpolated this many at a time.
BLOCK = 500


def at_theta(values: np.ndarray, theta: np.ndarray) -> np.ndarray:
    """Features x `NODES` values at features x points `theta`, by the cubic through the nearest four nodes."""
    position = (np.clip(theta, NODES[0], NODES[-1]) - NODES[0]) / STEP
    first = np.clip(position.astype(int) - 1, 0, len(NODES) - 4)
    t = position - first
    weights = (
        -(t - 1) * (t - 2) * (t - 3) / 6,
        t * (t - 2) * (t - 3) / 2,
        -t * (t - 1) * (t - 3) / 2,
        t * (t - 1) * (t - 2) / 6,
    )
    return np.sum([w * np.take_along_axis(values, first + k, axis=1) for k, w in enumerate(weights)], axis=0)


#: Multiplying values at the `NODES` by this gives them on the `GRID`.
ONTO_GRID = at_theta(np.eye(len(NODES)), np.tile(GRID, (len(NODES), 1)))


def rho_of(theta: np.ndarray) -> np.ndarray:
    """ρ from its logit, with the ends of the `NODES` standing for 0 and 1."""
    return np.select([theta <= NODES[0], theta >= NODES[-1]], [0.0, 1.0], special.expit(theta))


@dataclass(frozen=True, eq=False)
class RhoCurves:
    """What each feature's counts say about its ρ; the arrays are those of `profile_curves`.

    At the true θ a feature's signed root is close to standard normal. Intervals and tests all rest on that.
    """

    tally: Tally
    theta: np.ndarray
    roots: np.ndarray
    information: np.ndarray

    @classmethod
    def of(cls, tally: Tally) -> "RhoCurves":
        """Fit every feature."""
        return cls(tally, *profile_curves(tally.starts, tally.a, tally.b, tally.cells))

    @property
    def rho(self) -> np.ndarray:
        """The maximum likelihood estimates; NaN where the counts say nothing."""
        return rho_of(self.theta)

    def features(self, rows: np.ndarray) -> "RhoCurves":
        """The features at these positions."""
        return RhoCurves(
            self.tally.features(rows), self.theta[rows], self.roots[rows], self.information[rows]
        )

    def on_grid(self) -> Iterator[tuple[slice, np.ndarray]]:
        """Blocks of features, with their signed roots on the `GRID`."""
        for start in range(0, len(self.theta), BLOCK):
            rows = slice(start, start + BLOCK)
            yield rows, self.roots[rows] @ ONTO_GRID

    def interval(self) -> tuple[np.ndarray, np.ndarray]:
        """The 95% profile likelihood interval of ρ."""
        ends = np.empty((2, len(self.theta)))
        for rows, roots in self.on_grid():
            ends[:, rows] = [_reaches(-roots, level, GRID) for level in (-Z_95, Z_95)]
        return np.minimum(rho_of(ends[0]), self.rho), np.maximum(rho_of(ends[1]), self.rho)

    def detectable(self, centre: np.ndarray, spread: np.ndarray) -> np.ndarray:
        """The ρ that the counts would tell, with `POWER` at `LEVEL`, from a normal law of θ; NaN if none.

        On the scale u = ∫ √information dρ an estimate has unit variance. The critical u is the largest that
        a feature's own θ and its sampling error reach together, within the normal score of `LEVEL`.
        """
        root = np.sqrt(np.maximum(self.information, 0))
        steps = (root[:, 1:] + root[:, :-1]) / 2 * np.diff(special.expit(NODES))
        u = np.column_stack([np.zeros(len(root)), np.cumsum(steps, axis=1)])
        angles, z = np.linspace(0, np.pi / 2, 7), -special.ndtri(LEVEL)
        own = np.nan_to_num(centre[:, None] + spread[:, None] * z * np.sin(angles))
        critical = (at_theta(u, own) + z * np.cos(angles)).max(axis=1)
        theta = _reaches(u, critical + special.ndtri(POWER), NODES)
        return np.where((theta < NODES[-1]) & ~np.isnan(centre), special.expit(theta), np.nan)

    def without_top(self, theta: np.ndarray, count: int) -> "RhoCurves":
        """A new fit without the `count` cells that most favour each feature's estimate over `theta`."""
        tally = self.tally
        p = (tally.sum(tally.a / tally.n) + 0.5) / (tally.sum(1) + 1)

        def log_chance(at: np.ndarray) -> np.ndarray:
            size = np.exp(-np.nan_to_num(at))
            alpha, beta = (p * size)[tally.feature], ((1 - p) * size)[tally.feature]
            return special.betaln(tally.a + alpha, tally.b + beta) - special.betaln(alpha, beta)

        return RhoCurves.of(tally.without_top(log_chance(self.theta) - log_chance(theta), count))


def _reaches(rising: np.ndarray, level: np.ndarray | float, grid: np.ndarray) -> np.ndarray:
    """Where on `grid` each row first reaches `level`; an end of the grid if it always or never does."""
    reached = rising >= np.reshape(level, (-1, 1))
    after = np.where(reached.any(axis=1), np.maximum(reached.argmax(axis=1), 1), len(grid) - 1)
    low, high = (rising[np.arange(len(rising)), at] for at in (after - 1, after))
    part = np.clip((level - low) / np.maximum(high - low, 1e-12), 0, 1)
    return grid[after] - (1 - part) * (grid[1] - grid[0])
