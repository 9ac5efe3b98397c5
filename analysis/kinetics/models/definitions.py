"""What a model of transcription and a model of capture consist of."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from analysis.errors import InputError
from analysis.kinetics.models.nodes import NodeFunction

Counts = tuple[np.ndarray, np.ndarray]  # unspliced and spliced, for each cell

# The logs of (W, A, B, ρ) from those of (x, β, γ).
BURST_COORDINATES = np.array([[0.0, -1, 0], [1, 0, 0], [1, 0, 0], [0, -1, 1]])  # 1/β, b, b, γ/β
STEADY_COORDINATES = np.array([[1.0, 0, 0], [0, -1, 0], [0, 0, -1], [0, 0, 0]])  # x, 1/β, 1/γ, 1
PAPER_BOX = np.array([[-1.0, 4.2], [-1.8, 2.5], [-1.8, 3.5]])


@dataclass(frozen=True, eq=False)
class Model:
    """A model of transcription, splicing and degradation. The defaults are those of a model with bursts.

    Inside the kernels every model has three parameters, (x, β, γ), with mean counts x/β and x/γ.

    Attributes
    ----------
    nodes
        Its generating function, as classes of bursts: see `analysis.kinetics.models.nodes`.
    simulate
        ``simulate(parameters, cells, rng)`` draws molecules without using `nodes`, and so checks it.
    names
        Of (x, β, γ); None where the model has no such parameter and holds it at 1.
    coordinates
        (4, 3): the logs of (W, A, B, ρ) as combinations of the logs of (x, β, γ).
    box
        (3, 2): the log10 range searched for (x, β, γ).
    like_bursty
        Its log10 parameters that give the mean counts of a bursty gene with log10 (b, β, γ).
    """

    nodes: NodeFunction
    simulate: Callable[[np.ndarray, int, np.random.Generator], Counts]
    names: tuple[str | None, str, str] = ("b", "beta", "gamma")
    coordinates: np.ndarray = field(default_factory=BURST_COORDINATES.copy)
    box: np.ndarray = field(default_factory=PAPER_BOX.copy)
    like_bursty: Callable[..., tuple[np.ndarray, ...]] = lambda *theta: theta

    @property
    def free(self) -> np.ndarray:
        """Which of (x, β, γ) are parameters."""
        return np.array([name is not None for name in self.names])

    @property
    def parameters(self) -> list[str]:
        """The names of the parameters, as columns of a fit's gene table."""
        return [f"log10_{name}" for name in self.names if name]

    @property
    def bounds(self) -> np.ndarray:
        """(parameters, 2): the log10 range searched for each."""
        return self.box[self.free]

    def expand(self, theta: np.ndarray) -> np.ndarray:
        """log10 (x, β, γ) from the model's own log10 parameters, along the last axis."""
        if theta.shape[-1:] != (len(self.parameters),):
            raise InputError(f"the parameters must be {', '.join(self.parameters)}")
        full = np.zeros((*theta.shape[:-1], 3))
        full[..., self.free] = theta
        return full


@dataclass(frozen=True)
class Noise:
    """A model of capture and sequencing.

    Attributes
    ----------
    repeats
        Whether a molecule yields Poisson(λ) UMIs (Eq. 4), or at most one.
    by_length
        Whether the unspliced rate grows with gene length.
    limits
        The log10 ranges searched for the unspliced and the spliced parameter; None if there are none.
    """

    repeats: bool
    by_length: bool
    limits: tuple[tuple[float, float], tuple[float, float]] | None


NOISES = {
    "length": Noise(True, True, ((-8.0, -5.0), (-2.5, 0.0))),
    "poisson": Noise(True, False, ((-3.5, 1.0), (-3.5, 1.0))),
    "bernoulli": Noise(False, False, ((-3.5, 0.0), (-3.5, 0.0))),
    "none": Noise(False, False, None),
}
