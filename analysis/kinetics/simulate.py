"""Exact steady-state simulation, from burst times and molecule fates.

Nothing here evaluates a generating function, so the simulators are an independent check on the
likelihood. A cell's molecules come from the bursts in its past. A molecule made t ago is now unspliced,
spliced or gone with known probabilities, and only bursts that still have a survivor are drawn.
"""

from __future__ import annotations

import zlib
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import sparse
from scipy.special import exprel

from analysis.errors import InputError

if TYPE_CHECKING:
    from anndata import AnnData

Pair = tuple[np.ndarray, np.ndarray]
Fate = Callable[[np.ndarray, float, float], Pair]


def _markovian(t: np.ndarray, beta: float, gamma: float) -> Pair:
    """The chances that a molecule of age t is unspliced and spliced, if both lifetimes are exponential."""
    return np.exp(-beta * t), beta * t * np.exp(-min(beta, gamma) * t) * exprel(-abs(beta - gamma) * t)


def _delayed_degradation(t: np.ndarray, beta: float, gamma: float) -> Pair:
    unspliced = np.exp(-beta * t)
    return unspliced, np.exp(-beta * np.maximum(t - 1 / gamma, 0)) - unspliced


def _delayed_splicing(t: np.ndarray, beta: float, gamma: float) -> Pair:
    waiting = t < 1 / beta
    return waiting.astype(float), ~waiting * np.exp(-gamma * np.maximum(t - 1 / beta, 0))


class _Geometric:
    """Geometric bursts. Their survivors are geometric too, with mean m."""

    @staticmethod
    def rate(m: np.ndarray) -> np.ndarray:
        return m / (1 + m)

    @staticmethod
    def survivors(m: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        return 1 + (rng.standard_exponential(len(m)) / np.log1p(1 / m)).astype(np.int64)


class _InverseGaussian:
    """The clusters of the fast Cox-Ingersoll-Ross limit.

    Clusters of n survivors arrive at rate √(1 + 4m)/2 · S(n) qⁿ, where q = 4m/(1 + 4m) and S is Sibuya's
    law of index ½, a geometric law with an arcsine-distributed parameter. They are proposed from S and
    kept with probability qⁿ⁻¹.
    """

    @staticmethod
    def rate(m: np.ndarray) -> np.ndarray:
        return 2 * m / np.sqrt(1 + 4 * m)

    @staticmethod
    def survivors(m: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        n = rng.geometric(np.clip(rng.beta(0.5, 0.5, len(m)), 1e-15, 1))
        return n * (rng.standard_exponential(len(m)) > (n - 1) * np.log1p(0.25 / m))


def _bursts(
    fate: Fate,
    burst: type[_Geometric | _InverseGaussian],
    rates: np.ndarray,
    n: int,
    rng: np.random.Generator,
) -> Pair:
    b, beta, gamma = rates
    # Survival only falls with age, so its value at the start of an age interval bounds the rate of bursts
    # within it, and thinning is exact. Beyond the last interval survival is below 1e-15/b.
    step = (1 / beta + 1 / gamma) / 8
    starts = step * np.arange(int(8 * (35 + np.log1p(b))))
    bound = burst.rate(b * np.add(*fate(starts, beta, gamma)))
    proposed = rng.poisson(n * step * bound)
    age = np.repeat(starts, proposed) + step * rng.random(proposed.sum())
    p_u, p_s = fate(age, beta, gamma)
    alive = p_u + p_s
    kept = np.repeat(bound, proposed) * rng.random(len(age)) < burst.rate(b * alive)
    p_u, alive = p_u[kept], alive[kept]
    survivors = burst.survivors(b * alive, rng)
    unspliced = rng.binomial(survivors, p_u / alive)
    cell = rng.integers(n, size=len(survivors))
    u, s = (np.bincount(cell, x, n).astype(np.int64) for x in (unspliced, survivors - unspliced))
    return u, s


def _constitutive(rates: np.ndarray, n: int, rng: np.random.Generator) -> Pair:
    return rng.poisson(1 / rates[0], n), rng.poisson(1 / rates[1], n)


def _extrinsic(rates: np.ndarray, n: int, rng: np.random.Generator) -> Pair:
    transcription = rng.gamma(rates[0], size=n)
    return rng.poisson(transcription / rates[1]), rng.poisson(transcription / rates[2])


_BURST_COLUMNS = ("log10_b", "log10_beta", "log10_gamma")
_SIMULATORS: dict[str, tuple[Callable[..., Pair], tuple[str, ...]]] = {
    "bursty": (partial(_bursts, _markovian, _Geometric), _BURST_COLUMNS),
    "constitutive": (_constitutive, _BURST_COLUMNS[1:]),
    "extrinsic": (_extrinsic, ("log10_shape", *_BURST_COLUMNS[1:])),
    "delay": (partial(_bursts, _delayed_degradation, _Geometric), _BURST_COLUMNS),
    "delayed_splicing": (partial(_bursts, _delayed_splicing, _Geometric), _BURST_COLUMNS),
    "cir": (partial(_bursts, _markovian, _InverseGaussian), _BURST_COLUMNS),
}


def _simulator(model: str) -> tuple[Callable[..., Pair], tuple[str, ...]]:
    if model not in _SIMULATORS:
        raise InputError(f"model must be one of {', '.join(_SIMULATORS)}, not {model!r}")
    return _SIMULATORS[model]


def _sequence(molecules: np.ndarray, noise: str, rate: ArrayLike, rng: np.random.Generator) -> np.ndarray:
    """The UMIs that a library records of each cell's molecules."""
    if noise in ("length", "poisson"):
        return rng.poisson(molecules * rate)
    if noise != "bernoulli":
        raise InputError(f"noise must be length, poisson, bernoulli or none, not {noise!r}")
    if np.max(rate) > 1:
        raise InputError("a Bernoulli capture probability, times the cell's size factor, exceeds 1")
    return rng.binomial(molecules, np.asarray(rate))


def simulate_counts(
    theta: ArrayLike,
    n_cells: int,
    *,
    model: str = "bursty",
    noise: str = "poisson",
    capture: tuple[float, float] = (0.0, 0.0),
    size_factors: ArrayLike | None = None,
    rng: int | np.random.Generator = 0,
) -> Pair:
    """Draw one gene's unspliced and spliced counts in `n_cells` independent cells.

    Parameters
    ----------
    theta
        log10 of (b, β, γ), in units of the burst frequency; (β, γ) for ``constitutive`` and (shape, β, γ)
        for ``extrinsic``. A delay is the reciprocal of its rate.
    noise
        ``length`` or ``poisson`` (the same, once λ_u is given), ``bernoulli`` or ``none``.
    capture
        log10 of this gene's λ_u and λ_s, or of p_u and p_s.
    size_factors
        (cells,): multiply both capture rates.
    """
    molecules, columns = _simulator(model)
    rates = 10.0 ** np.asarray(theta, dtype=float)
    if rates.shape != (len(columns),) or not np.isfinite(rates).all():
        raise InputError(f"the {model} model needs finite values of {', '.join(columns)}")
    if noise == "none" and size_factors is not None:
        raise InputError("size factors scale the capture rates, which noise='none' does not have")
    rng = np.random.default_rng(rng)
    u, s = molecules(rates, n_cells, rng)
    if noise == "none":
        return u, s
    sizes = 1.0 if size_factors is None else np.asarray(size_factors)
    return _sequence(u, noise, sizes * 10 ** capture[0], rng), _sequence(
        s, noise, sizes * 10 ** capture[1], rng
    )


def draw_genes(n_genes: int, *, model: str = "bursty", rng: int | np.random.Generator = 0) -> pd.DataFrame:
    """Genes with lengths (bp) and log10 parameters in the ranges that Gorin & Pachter report.

    Parameters do not depend on length. β and γ are correlated, since both are divided by the gene's burst
    frequency. Every model gets the same mean counts.
    """
    rng = np.random.default_rng(rng)
    z = np.clip(rng.standard_normal((n_genes, 5)), -2.5, 2.5).T
    b, beta, gamma = 1 + 0.3 * z[1], 0.2 * z[2] + 0.2 * z[3], 0.4 + 0.2 * z[2] + 0.3 * z[4]
    theta = {
        "constitutive": (beta - b, gamma - b),
        "extrinsic": (-beta, -b, gamma - beta - b),
    }.get(model, (b, beta, gamma))
    columns = dict(zip(_simulator(model)[1], theta, strict=True))
    names = pd.Index([f"gene{i:05d}" for i in range(n_genes)], dtype=object)
    return pd.DataFrame({"length": np.rint(10 ** (4.7 + 0.42 * z[0])), **columns}, index=names)


def draw_sizes(n_cells: int, cv: float, *, rng: int | np.random.Generator = 0) -> np.ndarray:
    """Log-normal size factors with mean 1 and coefficient of variation `cv`."""
    sizes = np.random.default_rng(rng).lognormal(0, np.sqrt(np.log1p(cv**2)), n_cells)
    return sizes / sizes.mean()


def simulate_dataset(
    genes: int | pd.DataFrame = 200,
    n_cells: int = 1000,
    *,
    model: str = "bursty",
    noise: str = "length",
    at: tuple[float, float] | None = None,
    exponent: float = 1.0,
    size_cv: float = 0.0,
    rng: int | np.random.Generator = 0,
) -> AnnData:
    """Simulate a data set whose truth is known.

    Parameters
    ----------
    genes
        A number of genes, or a table like that of `draw_genes`; its other columns are carried along.
    at
        (log10 C_u, log10 λ_s), where λ_u = C_u L^exponent for ``noise="length"`` and C_u otherwise. By
        default λ_s is 10^-0.75 and a gene of 50 kb has λ_u = 0.08, which for exponent 1 is C_u = 10^-5.8.
    size_cv
        The coefficient of variation of the cells' size factors.

    Returns
    -------
    AnnData
        Layers ``unspliced`` and ``spliced``. The true parameters are in ``var``, the size factors in
        ``obs["true_size"]`` and the rest in ``uns["truth"]``.
    """
    from anndata import AnnData

    rng = np.random.default_rng(rng)
    var = genes.copy() if isinstance(genes, pd.DataFrame) else draw_genes(genes, model=model, rng=rng)
    if len(var) < 1 or n_cells < 1:
        raise InputError("a simulated data set needs at least one gene and one cell")
    exponent = exponent if noise == "length" else 0.0
    at = (0.0, 0.0) if noise == "none" else (round(-1.1 - 4.7 * exponent, 9), -0.75) if at is None else at
    sizes = draw_sizes(n_cells, size_cv, rng=rng)
    log10_lambda_u = at[0] + (
        exponent * np.log10(var["length"].to_numpy()) if exponent else np.zeros(len(var))
    )
    seed = int(rng.integers(2**63))
    columns: tuple[list[Pair], list[Pair]] = ([], [])
    thetas = var[list(_simulator(model)[1])].to_numpy()
    for name, theta, capture_u in zip(var.index, thetas, log10_lambda_u, strict=True):
        counts = simulate_counts(
            theta,
            n_cells,
            model=model,
            noise=noise,
            capture=(capture_u, at[1]),
            size_factors=sizes if size_cv else None,
            rng=np.random.default_rng([seed, zlib.crc32(str(name).encode())]),
        )
        for layer, column in zip(columns, counts, strict=True):
            cells = np.flatnonzero(column)
            layer.append((column[cells].astype(np.int32), cells.astype(np.int32)))
    truth = {"log10_c_u": float(at[0]), "log10_lambda_s": float(at[1]), "exponent": float(exponent)}
    return AnnData(
        obs=pd.DataFrame(
            {"true_size": sizes}, pd.Index([f"cell{i:06d}" for i in range(n_cells)], dtype=object)
        ),
        var=var,
        layers={"unspliced": _matrix(columns[0], n_cells), "spliced": _matrix(columns[1], n_cells)},
        uns={"truth": {"model": model, "noise": noise, "size_cv": float(size_cv), **truth}},
    )


def _matrix(columns: list[Pair], n_cells: int) -> sparse.csr_matrix:
    """Cells x genes, from each gene's nonzero counts and their cells."""
    counts, cells = zip(*columns, strict=True)
    starts = np.cumsum([0, *map(len, cells)])
    parts = (np.concatenate(counts), np.concatenate(cells), starts)
    return sparse.csc_matrix(parts, shape=(n_cells, len(columns))).tocsr()
