"""Where to fit the genes: at a given sampling point, the best of a grid, or the top of the likelihood."""

from __future__ import annotations

import logging
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from analysis.errors import InputError
from analysis.kinetics.core.workers import Workers
from analysis.kinetics.counts.selection import well_measured
from analysis.kinetics.estimation.data import Data
from analysis.kinetics.estimation.genes import fit_genes
from analysis.kinetics.estimation.grid import scan_grid
from analysis.kinetics.estimation.options import EXPONENT_RANGE, Limits, Options
from analysis.kinetics.estimation.sampling_point import PointSearch, total
from analysis.kinetics.results import Fit, Sampling, Scan

logger = logging.getLogger(__name__)

_FEW_FITS, _FEWEST_GENES = 200, 40  # in the default landscape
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
    own = [pd.DataFrame(data.histograms.shapes - 1, data.histograms.genes) for data in samples]
    largest, votes = pd.concat(own).groupby(level=0).max(), []
    for histograms in (data.histograms for data in samples):
        enough = histograms.totals.min(axis=1) >= _FEWEST_UMIS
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

    def _voting(self) -> list[Data]:
        return [data.take(rows) for data, rows in self.voters.items()]

    def _few(self) -> list[Data] | None:
        """A few of the voting genes, spread evenly over their lengths; None if there are no more."""
        voting = self._voting()
        lengths = pd.concat([pd.Series(data.log_lengths, data.histograms.genes) for data in voting])
        ranked = lengths.groupby(level=0).first().sort_values(kind="stable").index
        wanted = max(_FEW_FITS // len(voting), _FEWEST_GENES)
        if len(ranked) <= wanted:
            return None
        chosen = ranked[np.linspace(0, len(ranked) - 1, wanted).round().astype(int)]
        rows = [np.flatnonzero(pd.Index(data.histograms.genes).isin(chosen)) for data in voting]
        return [data.take(own) for data, own in zip(voting, rows, strict=True) if len(own)]

    def _scan(self, samples: list[Data], exponent: float) -> tuple[Scan, np.ndarray]:
        return scan_grid(samples, self.genes, self.limits(exponent), exponent, self.options, self.workers)

    def on_grid(self) -> Location:
        """The published way, for one sample."""
        [data], exponent = self.voters, self.options.power or 0.0
        scan, totals = self._scan(self._voting(), exponent)
        c_u, lambda_s = scan.points[totals.argmax()].tolist()
        starts = {data: data.model.expand(scan.estimates[totals.argmax()])}
        return Location(Sampling(c_u, lambda_s, exponent, None, "grid"), self.limits(exponent), scan, starts)

    def continuous(self) -> Location:
        power, centre = self.options.power, self._centre
        first = 1.0 if power is None else power
        box = np.array([*self.limits(first), EXPONENT_RANGE if power is None else (first, first)])
        box[0] += first * centre
        search, few = PointSearch(self._voting(), centre, box, self.workers), self._few()
        start = np.array([*(box[:2] @ [0.3, 0.7]), first])
        if few:  # they lead the way, which saves about half of the passes over all genes
            start, top_of_few = replace(search, samples=few).climb(start)
        point, solutions = search.climb(start)

        scan = None
        if self.options.landscape:
            if few and self.options.grid is None and not self.options.published:
                (scan, totals), top = self._scan(few, float(point[2])), total(top_of_few)
                scan = replace(scan, sampled=True)
                logger.info(
                    "The landscape shows a sample of %d genes; the point is from all. --grid scans them all.",
                    scan.votes.sum(),
                )
            else:
                (scan, totals), top = self._scan(search.samples, float(point[2])), total(solutions)
            if totals.max() > top + 1:  # a grid point hints at a higher top
                start = np.clip([*scan.points[totals.argmax()] + [point[2] * centre, 0], point[2]], *box.T)
                point, solutions = max((point, solutions), search.climb(start), key=lambda top: total(top[1]))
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
