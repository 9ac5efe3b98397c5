"""The arguments that `fit` and `fit_groups` share, checked before any count is read."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from analysis.errors import InputError
from analysis.kinetics.models import Noise, look_up
from analysis.procedure import is_published

EXPONENT_RANGE = (-0.5, 2.0)
MOST_GRID_POINTS = 10_000

Limits = tuple[tuple[float, float], tuple[float, float]]


@dataclass(frozen=True)
class Options:
    """See `analysis.kinetics.fit`."""

    model: str
    noise: str
    procedure: str
    at: Sequence[float] | None
    grid: Sequence[int] | None
    limits: Limits | None
    landscape: bool
    exponent: float | None
    covariate: str
    starts: int

    def __post_init__(self) -> None:
        is_published(self.procedure)
        by_length, grid, limits = self.capture.by_length, self.grid, self.limits
        if self.exponent is None and (self.at is not None or not by_length):
            raise InputError(
                "the exponent can be estimated only with noise='length' and without a fixed point"
            )
        if self.exponent is not None and not EXPONENT_RANGE[0] <= self.exponent <= EXPONENT_RANGE[1]:
            raise InputError(f"the exponent must lie between {EXPONENT_RANGE[0]} and {EXPONENT_RANGE[1]}")
        if grid is not None and (len(grid) != 2 or min(grid) < 1 or grid[0] * grid[1] > MOST_GRID_POINTS):
            raise InputError(
                f"the grid must be two positive numbers, with at most {MOST_GRID_POINTS:,} points"
            )
        if self.starts < 0:
            raise InputError(f"starts must not be negative, not {self.starts}")
        if limits is not None and not (
            np.shape(limits) == (2, 2) and (np.diff(limits) > 0).all() and np.abs(limits).max() <= 16
        ):
            raise InputError("limits must be two log10 ranges, ((low, high), (low, high)), within -16 and 16")

    @property
    def published(self) -> bool:
        """Whether the paper's own steps were asked for."""
        return is_published(self.procedure)

    @property
    def capture(self) -> Noise:
        """The model of capture."""
        return look_up(self.model, self.noise)[1]

    @property
    def power(self) -> float | None:
        """The power of length in λ_u: 0 for noise that ignores length, and None if it is to be estimated."""
        return self.exponent if self.capture.by_length else 0.0

    @property
    def searches(self) -> bool:
        """Whether the sampling point has to be found."""
        return self.at is None and self.capture.limits is not None
