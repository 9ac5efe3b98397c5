"""Where to fit the genes: at a given sampling point, the best of a grid, or the top of the likelihood."""

from __future__ import annotations

import logging
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from analysis.errors import InputError
from analysis.kinetics.core.scan import scan_genes
from analysis.kinetics.core.workers import Workers
from analysis.kinetics.counts.selection import well_measured
from analysis.kinetics.estimation.data import Data, largest_counts
from analysis.kinetics.estimation.genes import fit_genes
from analysis.kinetics.estimation.options import EXPONENT_RANGE, Limits, Options
from analysis.kinetics.estimation.sampling_point import PointSearch, total
from analysis.kinetics.results import Fit, Sampling, Scan

logger = logging.getLogger(__name__)

MOST_SCAN_FITS = 50_000_000
_MOST_VOTING_SAMPLES = 24
_FEWEST_VOTERS = 10
_FEWEST_UMIS = 30  # of each species, for a gene to vote in a sample
_TYPICAL_LOG_LENGTH = 4.7


@dataclass(frozen=True, eq=False)
class Location:
    """A sampling point, the range and the landscape in which it was found, and starts for the genes there."""

    sampling: Sampling
    limits: Limits | None = None
    scan: Scan | None = None
    starts: dict[Data, np.ndarray] = field(default_factory=dict)

    def fit(self, data: Data, workers: Workers) -> Fit:
        """Fit a sample's genes at this point."""
        limited = replace(data, settings=replace(data.settings, limits=self.limits))
        return fit_genes(limited, self.sampling, workers, self.starts.get(data, np.nan))


def locate(
    samples: list[Data], options: Options, workers: Workers, genes: np.ndarray | None = None
) -> Location:
    """The one sampling point of these samples of cells. Its scan is of `genes`; by default, the first's."""
    if not options.searches:
        return Location(fixed_point(samples[0], options.at, options.power or 0.0))
    genes = samples[0].histograms.genes if genes is None else genes
    finder = _Finder(_voters(samples), genes, options, workers)
    location = finder.on_grid() if options.published and options.power is not None else finder.continuous()
    if location.sampling.status == "unidentified":
        logger.warning(
            "The data do not pin down the capture rates, so absolute burst sizes and rates are uncertain. "
            "Their intervals allow for that."
        )
    return location if options.landscape else replace(location, scan=None)


def fixed_point(data: Data, at: Sequence[float] | None, exponent: float) -> Sampling:
    """The point `at`, checked. Without noise there is none, and both logs are 0."""
    if at is None or data.noise.limits is None:
        return Sampling(0.0, 0.0, 0.0, None, "fixed")
    highest = 2 if data.noise.repeats else 0
    if len(at) != 2 or not all(-16 <= value <= highest for value in at):
        raise InputError(f"the sampling point must be two log10 values between -16 and {highest}, not {at}")
    typical = at[0] + exponent * np.median(data.log_lengths)
    if typical > 2:
        raise InputError(f"log10 C_u = {at[0]} means 10^{typical:.1f} UMIs a molecule; it is usually near -6")
    return Sampling(float(at[0]), float(at[1]), float(exponent), None, "fixed")


def _voters(samples: list[Data]) -> dict[Data, np.ndarray]:
    """The largest samples, each with the positions of the genes that have a say.

    By default these are the genes that pass the paper's filter, if there are enough: the others would add
    much time, and little information. The largest counts are taken over all samples, since to ask for a
    high one among a few cells would pick the genes that happen to look bursty there.
    """
    samples = sorted(samples, key=lambda data: -data.histograms.n_cells)[:_MOST_VOTING_SAMPLES]
    own = [pd.DataFrame(largest_counts(data.histograms), data.histograms.genes) for data in samples]
    largest, votes = pd.concat(own).groupby(level=0).max(), []
    for histograms in (data.histograms for data in samples):
        enough = histograms.means.min(axis=1) * histograms.n_cells >= _FEWEST_UMIS
        votes.append(enough & well_measured(histograms.means, largest.loc[histograms.genes].to_numpy()))
    if samples[0].published or sum(map(np.count_nonzero, votes)) < _FEWEST_VOTERS:
        votes = [data.votes for data in samples]
    voters = {data: np.flatnonzero(mask) for data, mask in zip(samples, votes, strict=True) if mask.any()}
    if not voters:
        raise InputError("none of the genes has both unspliced and spliced counts")
    return voters


@dataclass(frozen=True, eq=False)
class _Finder:
    voters: dict[Data, np.ndarray]
    genes: np.ndarray
    options: Options
    workers: Workers

    def limits(self, exponent: float) -> Limits:
        """The paper's; for another exponent or covariate, moved so that a typical gene keeps its λ_u."""
        options, shift = self.options, 0.0
        (low, high), (low_s, high_s) = options.limits or options.capture.limits or ((0, 0), (0, 0))
        if (
            not options.limits
            and options.capture.by_length
            and (exponent, options.covariate) != (1, "length")
        ):
            shift = round(_TYPICAL_LOG_LENGTH - exponent * self._centre, 1)
        return (float(low + shift), float(high + shift)), (float(low_s), float(high_s))

    @property
    def _centre(self) -> float:
        return float(np.concatenate([data.log_lengths[rows] for data, rows in self.voters.items()]).mean())

    def _scan_sample(self, data: Data, exponent: float, axes: list[np.ndarray]) -> np.ndarray:
        """(points, genes, 4): the log10 parameters and the log-likelihood."""
        starts = int(self.options.starts)
        shifts, arguments = exponent * data.log_lengths, (data.problem, *axes, starts)
        evaluations = len(axes[0]) * len(axes[1]) * (2 + 6 * starts)
        packed = self.workers.map(
            scan_genes, data.histograms, shifts, *arguments, evaluations=evaluations, label="Landscape"
        )
        return packed.reshape(len(packed), -1, 4).transpose(1, 0, 2)

    def _scan(self, exponent: float) -> tuple[Scan, np.ndarray]:
        """The scan, in which samples count by their cells, and the summed log-likelihood at each point."""
        grid = self.options.grid
        if (
            sum(map(len, self.voters.values())) * grid[0] * grid[1] * (1 + self.options.starts)
            > MOST_SCAN_FITS
        ):
            raise InputError(f"genes x grid points x starts must not exceed {MOST_SCAN_FITS:,}")
        axes = [
            np.linspace(*ends, count) if count > 1 else np.array([np.mean(ends)])
            for ends, count in zip(self.limits(exponent), grid, strict=True)
        ]
        points = np.stack(np.meshgrid(*axes, indexing="ij"), axis=-1).reshape(-1, 2)
        sums, cells = np.zeros((len(points), len(self.genes), 4)), np.zeros(len(self.genes))
        totals = np.zeros(len(points))
        for data, rows in self.voters.items():
            voting = data.take(rows)
            fits, n_cells = self._scan_sample(voting, exponent, axes), data.histograms.n_cells
            totals += fits[..., 3].sum(axis=1)
            fits[..., 3] = -fits[..., 3] / n_cells - voting.histograms.entropy
            columns = pd.Index(self.genes).get_indexer(voting.histograms.genes)
            sums[:, columns[columns >= 0]] += n_cells * fits[:, columns >= 0]
            cells[columns[columns >= 0]] += n_cells
        scanned = np.where(cells > 0, 1, np.nan)
        kld = sums[..., 3] * scanned / sum(data.histograms.n_cells for data in self.voters)
        estimates = sums[..., :3][..., data.model.free] / (cells * scanned)[:, None]
        return Scan(points, estimates, kld, cells > 0), totals

    def on_grid(self) -> Location:
        """The published way, for one sample."""
        [data], exponent = self.voters, self.options.power or 0.0
        scan, totals = self._scan(exponent)
        c_u, lambda_s = scan.points[totals.argmax()].tolist()
        starts = {data: data.model.expand(scan.estimates[totals.argmax()])}
        return Location(Sampling(c_u, lambda_s, exponent, None, "grid"), self.limits(exponent), scan, starts)

    def continuous(self) -> Location:
        power, centre = self.options.power, self._centre
        first = 1.0 if power is None else power
        box = np.array([*self.limits(first), EXPONENT_RANGE if power is None else (first, first)])
        box[0] += first * centre
        search = PointSearch(
            [data.take(rows) for data, rows in self.voters.items()], centre, box, self.workers
        )
        start = np.array([*(box[:2] @ [0.3, 0.7]), first])
        point, solutions = search.climb(start, search.visit(start, None))

        scan = None
        if self.options.landscape:
            scan, totals = self._scan(float(point[2]))
            if totals.max() > total(solutions) + 1:  # a grid point shows that there is a higher top
                start = np.clip([*scan.points[totals.argmax()] + [point[2] * centre, 0], point[2]], *box.T)
                point, solutions = search.climb(start, search.visit(start, None))
        between = search.disagreement(point, solutions)
        if between.any():
            logger.info(
                "The groups' own sampling points differ by more than their errors (SD %.2f and %.2f in "
                "log10). The errors of the point and of absolute values include that.",
                *np.sqrt(between.diagonal()[:2]),
            )
        starts = {data: np.full((len(data.votes), 3), np.nan) for data in self.voters}
        for (data, rows), solution in zip(self.voters.items(), solutions, strict=True):
            starts[data][rows] = solution.x[:, :3]
        sampling = search.describe(point, solutions, between)
        return Location(sampling, self.limits(sampling.exponent), scan, starts)
