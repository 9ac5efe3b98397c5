"""Simulated counts with known truth. Nothing here evaluates a generating function."""

from __future__ import annotations

import zlib
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import sparse

from analysis.errors import InputError
from analysis.kinetics.models import look_up
from analysis.kinetics.models.definitions import Counts
from analysis.model_names import ModelName, NoiseName

if TYPE_CHECKING:
    from anndata import AnnData


def _sequence(molecules: np.ndarray, repeats: bool, rate: ArrayLike, rng: np.random.Generator) -> np.ndarray:
    """The UMIs that a library records of each cell's molecules."""
    if repeats:
        return rng.poisson(molecules * rate)
    if np.max(rate) > 1:
        raise InputError("a Bernoulli capture probability, times the cell's size factor, exceeds 1")
    return rng.binomial(molecules, np.asarray(rate))


def simulate_counts(
    theta: ArrayLike,
    n_cells: int,
    *,
    model: ModelName = "bursty",
    noise: NoiseName = "poisson",
    capture: tuple[float, float] = (0.0, 0.0),
    size_factors: ArrayLike | None = None,
    rng: int | np.random.Generator = 0,
) -> Counts:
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
        (cells,) multiplies both capture rates, and (cells, 2) the unspliced and the spliced one.
    """
    definition, noise_model = look_up(model, noise)
    columns = definition.parameters
    rates = 10.0 ** np.asarray(theta, dtype=float)
    if rates.shape != (len(columns),) or not np.isfinite(rates).all():
        raise InputError(f"the {model} model needs finite values of {', '.join(columns)}")
    if noise == "none" and size_factors is not None:
        raise InputError("size factors scale the capture rates, which noise='none' does not have")
    rng = np.random.default_rng(rng)
    u, s = definition.simulate(rates, n_cells, rng)
    if noise == "none":
        return u, s
    sizes = np.ones((1, 1)) if size_factors is None else np.reshape(size_factors, (n_cells, -1))
    rate_u, rate_s = (sizes * [10**log_rate for log_rate in capture]).T
    return _sequence(u, noise_model.repeats, rate_u, rng), _sequence(s, noise_model.repeats, rate_s, rng)


def draw_genes(
    n_genes: int, *, model: ModelName = "bursty", rng: int | np.random.Generator = 0
) -> pd.DataFrame:
    """Genes with lengths (bp) and log10 parameters in the ranges that Gorin & Pachter report.

    Parameters do not depend on length. β and γ are correlated, since both are divided by the gene's burst
    frequency. Every model gets the same mean counts.
    """
    rng = np.random.default_rng(rng)
    z = np.clip(rng.standard_normal((n_genes, 5)), -2.5, 2.5).T
    b, beta, gamma = 1 + 0.3 * z[1], 0.2 * z[2] + 0.2 * z[3], 0.4 + 0.2 * z[2] + 0.3 * z[4]
    definition, _ = look_up(model, "none")
    columns = dict(zip(definition.parameters, definition.like_bursty(b, beta, gamma), strict=True))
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
    model: ModelName = "bursty",
    noise: NoiseName = "length",
    at: tuple[float, float] | None = None,
    exponent: float = 1.0,
    size_cv: float = 0.0,
    share_sd: float = 0.0,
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
    share_sd
        The standard deviation, in natural logs, of a further factor on each cell's unspliced capture.

    Returns
    -------
    AnnData
        Layers ``unspliced`` and ``spliced``. The true parameters are in ``var``, the size factors in
        ``obs["true_size"]`` and ``obs["true_share"]``, and the rest in ``uns["truth"]``.
    """
    from anndata import AnnData

    rng = np.random.default_rng(rng)
    var = genes.copy() if isinstance(genes, pd.DataFrame) else draw_genes(genes, model=model, rng=rng)
    if len(var) < 1 or n_cells < 1:
        raise InputError("a simulated data set needs at least one gene and one cell")
    exponent = exponent if noise == "length" else 0.0
    at = (0.0, 0.0) if noise == "none" else (round(-1.1 - 4.7 * exponent, 9), -0.75) if at is None else at
    sizes = draw_sizes(n_cells, size_cv, rng=rng)
    shares = draw_sizes(n_cells, np.sqrt(np.expm1(share_sd**2)), rng=rng) if share_sd else np.ones(n_cells)
    factors = np.column_stack([sizes * shares, sizes]) if size_cv or share_sd else None
    log10_lambda_u = at[0] + (
        exponent * np.log10(var["length"].to_numpy()) if exponent else np.zeros(len(var))
    )
    seed = int(rng.integers(2**63))
    columns: tuple[list[Counts], list[Counts]] = ([], [])
    thetas = var[look_up(model, noise)[0].parameters].to_numpy()
    for name, theta, capture_u in zip(var.index, thetas, log10_lambda_u, strict=True):
        counts = simulate_counts(
            theta,
            n_cells,
            model=model,
            noise=noise,
            capture=(capture_u, at[1]),
            size_factors=factors,
            rng=np.random.default_rng([seed, zlib.crc32(str(name).encode())]),
        )
        for layer, column in zip(columns, counts, strict=True):
            cells = np.flatnonzero(column)
            layer.append((column[cells].astype(np.int32), cells.astype(np.int32)))
    truth = {"log10_c_u": float(at[0]), "log10_lambda_s": float(at[1]), "exponent": float(exponent)}
    return AnnData(
        obs=pd.DataFrame(
            {"true_size": sizes, "true_share": shares},
            pd.Index([f"cell{i:06d}" for i in range(n_cells)], dtype=object),
        ),
        var=var,
        layers={"unspliced": _matrix(columns[0], n_cells), "spliced": _matrix(columns[1], n_cells)},
        uns={"truth": {"model": model, "noise": noise, "size_cv": float(size_cv), **truth}},
    )


def _matrix(columns: list[Counts], n_cells: int) -> sparse.csr_matrix:
    """Cells x genes, from each gene's nonzero counts and their cells."""
    counts, cells = zip(*columns, strict=True)
    starts = np.cumsum([0, *map(len, cells)])
    parts = (np.concatenate(counts), np.concatenate(cells), starts)
    return sparse.csc_matrix(parts, shape=(n_cells, len(columns))).tocsr()
