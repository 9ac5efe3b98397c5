"""Fitting a data set: the sampling point, the landscape, and every gene."""

from __future__ import annotations

import logging
from collections.abc import MutableMapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from analysis.errors import InputError
from analysis.kinetics.core.scan import scan_genes
from analysis.kinetics.core.workers import Workers
from analysis.kinetics.counts.margins import SPECIES
from analysis.kinetics.counts.selection import candidates, with_layers
from analysis.kinetics.counts.sizes import SizeFactors, choose_factors
from analysis.kinetics.counts.tally import from_counts
from analysis.kinetics.estimation.genes import Data, fit_genes
from analysis.kinetics.estimation.sampling_point import EXPONENT_RANGE, PointSearch
from analysis.kinetics.models import look_up
from analysis.kinetics.results import Fit, Sampling, Scan, Settings
from analysis.procedure import Procedure, is_published

if TYPE_CHECKING:
    from anndata import AnnData

logger = logging.getLogger(__name__)

MOST_GRID_POINTS, MOST_SCAN_FITS = 10_000, 50_000_000
_TYPICAL_LOG_LENGTH = 4.7

Limits = tuple[tuple[float, float], tuple[float, float]]


def fit(
    adata: AnnData,
    *,
    genes: Sequence[str] | np.ndarray | None = None,
    layers: tuple[str, str] = SPECIES,
    model: str = "bursty",
    noise: str = "length",
    procedure: Procedure = "default",
    at: Sequence[float] | None = None,
    grid: Sequence[int] = (20, 21),
    limits: Limits | None = None,
    landscape: bool = True,
    exponent: float | None = 1.0,
    covariate: str = "length",
    size_factors: SizeFactors = "auto",
    starts: int = 0,
    jobs: int | None = None,
    client: Any = None,
    checkpoint: MutableMapping[str, np.ndarray] | None = None,
    progress: bool = True,
) -> Fit:
    """Fit a model of transcription and capture to spliced and unspliced counts.

    Parameters
    ----------
    adata
        Cells x genes, with raw counts in the layers ``unspliced`` and ``spliced`` and gene lengths (bp) in
        ``var["length"]``. Every cell is used: drop empty droplets first with `filter_cells`.
    genes
        The names to fit, or a mask. By default, those that pass `gene_filter`.
    layers
        The names of the unspliced and the spliced layer.
    model
        ``bursty`` (Eq. 1), ``constitutive``, ``extrinsic``, ``delay``, ``delayed_splicing`` or ``cir``.
    noise
        ``length`` (Eq. 4, with λ_u = C_u L), ``poisson``, ``bernoulli`` or ``none``.
    procedure
        ``published`` takes the best grid point, treats cells as equal and uses the authors' χ² test.
    at
        (log10 C_u, log10 λ_s): fit there, with no search.
    grid, limits
        The number of points and the log10 range of each axis of the landscape. The limits also bound the
        continuous estimate, and default to the paper's.
    landscape
        False skips the grid scan, which takes most of the time.
    exponent
        α in λ_u = C_u L^α; None estimates it.
    covariate
        The column of ``var`` that plays the part of L, such as a count of poly(A) tracts.
    size_factors
        One number a cell that multiplies both capture rates. ``auto`` takes `size_factors`, which needs a
        whole transcriptome; None makes cells equal.
    starts
        Further starting points to try for every gene at every grid point.
    jobs
        Threads; by default, one for each core.
    client
        A ``distributed.Client`` whose workers take the place of the threads.
    checkpoint
        A mapping in which finished chunks are kept, by a hash of all that went into them.
    progress
        Whether to show progress bars.
    """
    published, (_, noise_model) = is_published(procedure), look_up(model, noise)
    workers = Workers(jobs, client, checkpoint, progress)
    if exponent is None and (at is not None or not noise_model.by_length):
        raise InputError("the exponent can be estimated only with noise='length' and without a fixed point")
    if exponent is not None and not EXPONENT_RANGE[0] <= exponent <= EXPONENT_RANGE[1]:
        raise InputError(f"the exponent must lie between {EXPONENT_RANGE[0]} and {EXPONENT_RANGE[1]}")
    if len(grid) != 2 or min(grid) < 1 or grid[0] * grid[1] > MOST_GRID_POINTS:
        raise InputError(f"the grid must be two positive numbers, with at most {MOST_GRID_POINTS:,} points")
    if starts < 0:
        raise InputError(f"starts must not be negative, not {starts}")
    if limits is not None and not (
        np.shape(limits) == (2, 2) and (np.diff(limits) > 0).all() and np.abs(limits).max() <= 16
    ):
        raise InputError("limits must be two log10 ranges, ((low, high), (low, high)), within -16 and 16")
    exponent = exponent if noise_model.by_length else 0.0

    adata = with_layers(adata, layers)
    table = candidates(adata, genes, covariate if noise_model.by_length else None)
    factors = choose_factors(adata, size_factors, published)
    histograms = from_counts(adata, table.index[table["status"] == "ok"].to_numpy(), factors)
    logger.info("Fitting %d of %d genes in %d cells", len(histograms.genes), len(table), adata.n_obs)
    settings = Settings(model, noise, procedure, covariate, factors is not None)
    data = Data(table, histograms, settings)
    if at is not None or noise_model.limits is None:
        return fit_genes(data, _fixed(data, at, exponent or 0.0), workers)

    finder = _Finder(data, limits, exponent, (grid[0], grid[1]), starts, workers)
    sampling, scan, theta = (
        finder.on_grid() if published and exponent is not None else finder.continuous(landscape)
    )
    if sampling.status == "unidentified":
        logger.warning("The data do not pin down the sampling parameters; gene intervals allow for that")
    data = replace(data, settings=replace(settings, limits=finder.limits(sampling.exponent)))
    return replace(fit_genes(data, sampling, workers, theta), scan=scan if landscape else None)


def refit(
    result: Fit, *, at: Sequence[float] | None = None, model: str | None = None, jobs: int | None = None
) -> Fit:
    """Fit the same counts at another sampling point, (log10 C_u, log10 λ_s), or with another model."""
    data = Data.of(result, model)
    sampling = result.sampling if at is None else _fixed(data, at, result.sampling.exponent)
    same_model = data.settings.model == result.settings.model
    return replace(fit_genes(data, sampling, Workers(jobs)), scan=result.scan if same_model else None)


def _fixed(data: Data, at: Sequence[float] | None, exponent: float) -> Sampling:
    if at is None or data.noise.limits is None:
        return Sampling(0.0, 0.0, 0.0, None, "fixed")
    highest = 2 if data.noise.repeats else 0
    if len(at) != 2 or not all(-16 <= value <= highest for value in at):
        raise InputError(f"the sampling point must be two log10 values between -16 and {highest}, not {at}")
    typical = at[0] + exponent * np.median(data.log_lengths)
    if typical > 2:
        raise InputError(f"log10 C_u = {at[0]} means 10^{typical:.1f} UMIs a molecule; it is usually near -6")
    return Sampling(float(at[0]), float(at[1]), float(exponent), None, "fixed")


@dataclass(frozen=True)
class _Finder:
    """Finds the sampling point. Both ways return it, the scan, and a start for each gene."""

    data: Data
    given_limits: Limits | None
    exponent: float | None
    grid: tuple[int, int]
    starts: int
    workers: Workers

    def limits(self, exponent: float) -> Limits:
        """The paper's; for another exponent or covariate, moved so that a typical gene keeps its λ_u."""
        (low, high), (low_s, high_s) = self.given_limits or self.data.noise.limits or ((0, 0), (0, 0))
        shift = 0.0
        if (
            not self.given_limits
            and self.data.noise.by_length
            and (exponent, self.data.settings.covariate) != (1, "length")
        ):
            shift = round(_TYPICAL_LOG_LENGTH - exponent * float(np.mean(self.data.log_lengths)), 1)
        return (float(low + shift), float(high + shift)), (float(low_s), float(high_s))

    def _scan(self, exponent: float) -> Scan:
        histograms = self.data.histograms
        if len(histograms.genes) * self.grid[0] * self.grid[1] * (1 + self.starts) > MOST_SCAN_FITS:
            raise InputError(f"genes x grid points x starts must not exceed {MOST_SCAN_FITS:,}")
        axes = [
            np.linspace(*ends, count) if count > 1 else np.array([np.mean(ends)])
            for ends, count in zip(self.limits(exponent), self.grid, strict=True)
        ]
        points = np.stack(np.meshgrid(*axes, indexing="ij"), axis=-1).reshape(-1, 2)
        shifts, arguments = exponent * self.data.log_lengths, (self.data.problem, *axes, int(self.starts))
        evaluations = len(points) * (2 + 6 * self.starts)
        packed = self.workers.map(
            scan_genes, histograms, shifts, *arguments, evaluations=evaluations, label="Landscape"
        )
        packed = packed.reshape(len(packed), -1, 4).transpose(1, 0, 2)
        kld = -packed[..., 3] / histograms.n_cells - histograms.entropy
        return Scan(points, packed[..., :3][..., self.data.model.free], kld, self.data.votes)

    def on_grid(self) -> tuple[Sampling, Scan, np.ndarray]:
        exponent = self.exponent or 0.0
        scan = self._scan(exponent)
        best = scan.kld[:, scan.votes].sum(axis=1).argmin()
        c_u, lambda_s = scan.points[best].tolist()
        return (
            Sampling(c_u, lambda_s, exponent, None, "grid"),
            scan,
            self.data.model.expand(scan.estimates[best]),
        )

    def continuous(self, landscape: bool) -> tuple[Sampling, Scan | None, np.ndarray]:
        data, first = self.data, 1.0 if self.exponent is None else self.exponent
        voters = np.flatnonzero(data.votes)
        centre = float(data.log_lengths[voters].mean())
        box = np.array([*self.limits(first), EXPONENT_RANGE if self.exponent is None else (first, first)])
        box[0] += first * centre
        histograms = data.histograms.take(voters)
        search = PointSearch(
            histograms, data.problem, data.log_lengths[voters] - centre, centre, box, self.workers
        )
        start = np.array([*(box[:2] @ [0.3, 0.7]), first])
        point, solution = search.climb(start, search.visit(start, None))

        scan = self._scan(float(point[2])) if landscape else None
        if scan is not None:  # a grid point that beats the estimate shows that there is a higher top
            totals = -(scan.kld[:, voters] + histograms.entropy).sum(axis=1) * histograms.n_cells
            if totals.max() > solution.log_likelihood.sum() + 1:
                start = np.clip([*scan.points[totals.argmax()] + [point[2] * centre, 0], point[2]], *box.T)
                point, solution = search.climb(start, search.visit(start, None))
        theta = np.full((len(data.votes), 3), np.nan)
        theta[voters] = solution.x[:, :3]
        return search.describe(point, solution), scan, theta
