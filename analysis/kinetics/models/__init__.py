"""The transcription and capture models.

At steady state the molecules in a cell are the survivors of past bursts, so every model here has

    ln G(v_u, v_s) = W Σ_q w_q z_q / (1 − z_q),    z_q = A a_q v_u + B c_q v_s.

Node q stands for the bursts of one age: there are Poisson(W w_q) of them, each leaving a geometric number
of molecules, on average A a_q unspliced and B c_q spliced. A model says how its parameters give the four
coordinates (W, A, B, ρ), and how the nodes (w, a, c) depend on ρ. All else is shared.

Inside the kernels every model has three parameters, (x, β, γ), with mean counts x/β and x/γ.
"""

import math
from dataclasses import dataclass

import numpy as np

from analysis.compiled import routine
from analysis.errors import InputError
from analysis.kinetics.core.simd import LANES

_MOST_PER_RULE = 160
MOST_NODES = 40 * _MOST_PER_RULE
_RULES = np.zeros((_MOST_PER_RULE // LANES + 1, 2, _MOST_PER_RULE))
for _row in range(1, len(_RULES)):
    _points, _weights = np.polynomial.legendre.leggauss(_row * LANES)
    _RULES[_row, :, : _row * LANES] = (_points + 1) / 2, _weights / 2

# Columns of a node table: w, a and c, then their derivatives in ln ρ.
W, A, C, DW, DA, DC = range(6)


@routine
def _ages(nodes: np.ndarray, start: int, fast: float, end: float, density: float) -> int:
    """Append a Gauss-Legendre rule in ln(1 + t/fast) over (0, end). Leaves t in column A for the caller."""
    span = math.log1p(end / fast)
    row = min(int(density * span / LANES) + 1, len(_RULES) - 1)
    for q in range(row * LANES):
        stretched = fast * math.exp(span * _RULES[row, 0, q])
        _put(nodes, start + q, stretched * span * _RULES[row, 1, q], stretched - fast, 0.0, 0.0, 0.0, 0.0)
    return start + row * LANES


@routine
def _put(nodes: np.ndarray, q: int, w: float, a: float, c: float, dw: float, da: float, dc: float) -> None:
    nodes[q, W], nodes[q, A], nodes[q, C], nodes[q, DW], nodes[q, DA], nodes[q, DC] = w, a, c, dw, da, dc


@routine
def _bursty(nodes: np.ndarray, rho: float, horizon: float, density: float) -> int:
    """Eq. 3, with time in units of 1/β and ρ = γ/β."""
    count = _ages(nodes, 0, 1 / max(rho, 1.0), horizon / min(rho, 1.0), density)
    for q in range(count):
        t = nodes[q, A]
        a, x = math.exp(-t), (1 - rho) * t
        if abs(x) > 0.02:
            decayed = math.exp(-rho * t)
            c = (decayed - a) / (1 - rho)
            slope = (c - t * decayed) / (1 - rho)
        else:  # the series of the same, which holds at β = γ
            c = t * a * (1 + x * (1 / 2 + x * (1 / 6 + x * (1 / 24 + x * (1 / 120 + x / 720)))))
            slope = -t * t * a * (1 / 2 + x * (1 / 3 + x * (1 / 8 + x * (1 / 30 + x * (1 / 144 + x / 840)))))
        nodes[q, A], nodes[q, C], nodes[q, DC] = a, c, rho * slope
    return count


@routine
def _constitutive(nodes: np.ndarray) -> int:
    """Poisson counts: the limit of many bursts that are almost always empty."""
    _put(nodes, 0, 1e18, 1e-18, 1e-18, 0.0, 0.0, 0.0)
    return 1


@routine
def _fading(nodes: np.ndarray, start: int, horizon: float, density: float, a: float, c: float) -> int:
    """Append bursts whose molecules (a, c) all vanish at rate 1. They sum to −ln(1 − z)."""
    count = _ages(nodes, start, 1.0, horizon, density)
    for q in range(start, count):
        left = math.exp(-nodes[q, A])
        nodes[q, A], nodes[q, C] = a * left, c * left
    return count


@routine
def _delay(nodes: np.ndarray, rho: float, horizon: float, density: float) -> int:
    """A spliced molecule lives exactly 1/ρ: bursts younger than that are whole, older ones fade."""
    life, spliced = 1 / rho, -math.expm1(-1 / rho)
    young = _ages(nodes, 0, 1.0, life, density)
    for q in range(young):
        w, t = nodes[q, W], nodes[q, A]
        a = math.exp(-t)
        _put(nodes, q, w, a, -math.expm1(-t), -w, t * a, -t * a)
    count = _fading(nodes, young, horizon, density, 1.0, spliced)
    for q in range(young, count):
        a = nodes[q, A] * math.exp(-life)
        nodes[q, A], nodes[q, DA], nodes[q, DC] = a, life * a, -life * a
    return count


@routine
def _delayed_splicing(nodes: np.ndarray, rho: float, horizon: float, density: float) -> int:
    """A burst stays unspliced for exactly one unit of time, then fades at rate ρ."""
    _put(nodes, 0, 1.0, 1.0, 0.0, 0.0, 0.0, 0.0)
    count = _fading(nodes, 1, horizon, density, 0.0, 1.0)
    for q in range(1, count):
        nodes[q, W], nodes[q, DW] = nodes[q, W] / rho, -nodes[q, W] / rho
    return count


@routine
def _cir(nodes: np.ndarray, rho: float, horizon: float, density: float, size: float) -> int:
    """(1 − √(1 − 4z))/2 is a mixture of bursts, scaled by 4 sin²ψ with density (4/π) cos²ψ on (0, π/2)."""
    ages = _bursty(nodes, rho, horizon + 1, density)
    rule = MOST_NODES - _MOST_PER_RULE
    angles = _ages(nodes, rule, 0.5 / math.sqrt(1 + size), math.pi / 2, min(density, 8.0)) - rule
    angles = min(angles, rule // ages)
    for k in range(angles - 1, -1, -1):
        scale = 4 * math.sin(nodes[rule + k, A]) ** 2
        share = nodes[rule + k, W] * (4 - scale) / (math.pi * scale)
        for q in range(ages):
            w, a, c, dc = nodes[q, W], nodes[q, A], nodes[q, C], nodes[q, DC]
            _put(nodes, k * ages + q, w * share, a * scale, c * scale, 0.0, 0.0, dc * scale)
    return angles * ages


_BURSTY, _CONSTITUTIVE, _EXTRINSIC, _DELAY, _DELAYED_SPLICING, _CIR = range(6)


@routine
def burst_nodes(nodes: np.ndarray, family: int, rho: float, size: float, density: float) -> int:
    """Fill the node table of a model and return its length, a multiple of `LANES`.

    `size` is the mean number of molecules detected from a fresh burst, and `density` the number of
    nodes for each e-fold range of ages. Older bursts are followed as the density rises.
    """
    horizon = min(5 + 2 * density, 36.0) + math.log1p(size)
    density *= max(math.log1p(size) / 2.2, 1.0)  # a large burst dies out late, and abruptly in log age
    if family == _BURSTY:
        count = _bursty(nodes, rho, horizon, density)
    elif family == _CONSTITUTIVE:
        count = _constitutive(nodes)
    elif family == _EXTRINSIC:
        count = _fading(nodes, np.int64(0), horizon, density, 1.0, 1.0)
    elif family == _DELAY:
        count = _delay(nodes, rho, horizon, density)
    elif family == _DELAYED_SPLICING:
        count = _delayed_splicing(nodes, rho, horizon, density)
    else:
        count = _cir(nodes, rho, horizon, density, size)
    while count % LANES:
        _put(nodes, count, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0)
        count += 1
    return count


@dataclass(frozen=True, eq=False)
class Model:
    """A model of transcription, splicing and degradation.

    Attributes
    ----------
    family
        Which node table `burst_nodes` builds.
    names
        Of (x, β, γ); None where the model has no such parameter and holds it at 1.
    coordinates
        (4, 3): the logs of (W, A, B, ρ) as combinations of the logs of (x, β, γ).
    box
        (3, 2): the log10 range searched for (x, β, γ).
    """

    family: int
    names: tuple[str | None, str, str]
    coordinates: np.ndarray
    box: np.ndarray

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


_BURSTS = np.array([[0.0, -1, 0], [1, 0, 0], [1, 0, 0], [0, -1, 1]])
_RATES = np.array([[1.0, 0, 0], [0, -1, 0], [0, 0, -1], [0, 0, 0]])
_PAPER_BOX = np.array([[-1.0, 4.2], [-1.8, 2.5], [-1.8, 3.5]])
_BURST_NAMES = ("b", "beta", "gamma")

MODELS = {
    "bursty": Model(_BURSTY, _BURST_NAMES, _BURSTS, _PAPER_BOX),
    "constitutive": Model(
        _CONSTITUTIVE, (None, "beta", "gamma"), _RATES * [0, 1, 1], np.array([[0.0, 0], [-6, 3.5], [-6, 3.5]])
    ),
    "extrinsic": Model(
        _EXTRINSIC, ("shape", "beta", "gamma"), _RATES, np.array([[-2.5, 3], [-6, 4.5], [-6, 4.5]])
    ),
    "delay": Model(_DELAY, _BURST_NAMES, _BURSTS, _PAPER_BOX),
    "delayed_splicing": Model(_DELAYED_SPLICING, _BURST_NAMES, _BURSTS, _PAPER_BOX),
    "cir": Model(_CIR, _BURST_NAMES, _BURSTS, _PAPER_BOX),
}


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


def look_up(model: str, noise: str) -> tuple[Model, Noise]:
    """The definitions behind two names."""
    for kind, name, known in (("model", model, MODELS), ("noise", noise, NOISES)):
        if name not in known:
            raise InputError(f"unknown {kind} {name!r}: choose from {', '.join(known)}")
    return MODELS[model], NOISES[noise]
