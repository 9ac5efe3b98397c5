"""Kim et al.'s null: each allele has a fixed number of molecules, and technical noise (T) does the rest.

The paper simulates 10,000 data sets for each SNP. The mean allelic ratio is a sum over independent cells, so
the same tail follows from the distribution of one cell's ratio, which is tabulated here.
"""

import math
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from scipy import special

from analysis.ase.distributions.beta_binomial import fill_pmf
from analysis.ase.distributions.tails import convolved_tail, cumulants, gamma_score
from analysis.ase.ratios import allelic_ratio, mean_allelic_ratio
from analysis.compiled import kernel, routine
from analysis.noise import TechnicalNoise, simulate_counts

#: Cells whose log size factors lie in one interval of this width share a distribution.
SIZE_CLASS = 0.25
#: Counts are grouped into bins of one of these relative widths: the widest below a third of their CV.
BIN_WIDTHS = np.array([0.0075, 0.015, 0.03, 0.06, 0.12])
#: Expected counts are tabulated from this value up, at this many points for each bin width.
SMALLEST_MEAN, MEANS_PER_BIN = 1e-6, 4
#: More molecules than this are treated as this many, each yielding proportionally more.
MAX_MOLECULES = 200_000


@dataclass(frozen=True, eq=False)
class PublishedNull:
    """The null of some features: counts (features x cells), whose scale factor is size x kilobases."""

    noise: TechnicalNoise
    a: np.ndarray
    b: np.ndarray
    size: np.ndarray
    kilobases: np.ndarray

    @classmethod
    def of(
        cls, noise: TechnicalNoise, a: np.ndarray, b: np.ndarray, size: np.ndarray, lengths: np.ndarray | None
    ) -> "PublishedNull":
        """With effective `lengths` in bases; an unknown one counts as a kilobase."""
        kilobases = np.ones(len(a)) if lengths is None else np.nan_to_num(lengths / 1000, nan=1.0)
        return cls(noise, a, b, size, kilobases)

    @property
    def molecules(self) -> np.ndarray:
        """Mean molecules per cell: features x the two alleles."""
        means = np.column_stack([(counts / self.size).mean(axis=1) for counts in (self.a, self.b)])
        return means / (self.noise.eta * self.kilobases[:, None])

    def statistic(self) -> np.ndarray:
        """The mean allelic ratio of the cells with counts."""
        return mean_allelic_ratio(allelic_ratio(self.a, self.b))

    def p_values(self) -> np.ndarray:
        """P(mean allelic ratio >= observed). Ties count, and so does a data set with no counts at all."""
        noise, molecules, observed = self.noise, np.rint(self.molecules), self.statistic()
        _, member, repeats = np.unique(
            np.floor(np.log(self.size) / SIZE_CLASS), return_inverse=True, return_counts=True
        )
        log_size = np.bincount(member, np.log(self.size)) / repeats
        log_yield = np.log(noise.gamma_mean * self.kilobases)
        fewer = np.maximum(molecules.min(axis=1), 1)
        shot = 1 / (self.size.max() * self.kilobases)
        cv = np.sqrt(noise.variance(fewer, shot)) / (noise.eta * fewer)
        widths = BIN_WIDTHS[np.maximum(np.searchsorted(BIN_WIDTHS, cv / 3) - 1, 0)]
        spare = noise.theta_mean * (1 - noise.theta_mean) - noise.theta_var
        capture = noise.theta_mean, noise.theta_var / max(spare, 1e-12)

        p_values = np.ones(len(observed))
        possible = molecules.min(axis=1) > 0  # otherwise every simulated ratio is 1
        for width in np.unique(widths[possible]):
            rows = possible & (widths == width)
            top = (np.log(molecules[rows].max(axis=1)) + log_yield[rows]).max() + log_size[-1]
            table = _count_table(width, noise.gamma_var / noise.gamma_mean**2, 4 * math.ceil(top / 4 + 0.1))
            offsets = log_yield[rows, None] + log_size - math.log(SMALLEST_MEAN)
            z, tail = _tails(
                molecules[rows], observed[rows], offsets, repeats, capture, width / MEANS_PER_BIN, table
            )
            p_values[rows] = np.where(np.isnan(tail), special.ndtr(-z), tail)
        return np.maximum(p_values, 1e-300)

    def simulate(self, replicates: int, rng: int | np.random.Generator | None = None) -> np.ndarray:
        """The statistic of data sets drawn as in the paper: replicates x features."""
        a, b = self._draw(replicates, np.random.default_rng(rng))
        return np.nan_to_num(mean_allelic_ratio(allelic_ratio(a, b)), nan=1.0)

    def redraw(self, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        """Both alleles' counts, drawn once from the null."""
        a, b = self._draw(1, rng)
        return a[0], b[0]

    def _draw(self, replicates: int, generator: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        scale = np.tile(np.outer(self.size, self.kilobases), (replicates, 1))
        a, b = (
            simulate_counts(self.noise, mu, len(scale), scale=scale, procedure="published", rng=generator)
            .reshape(replicates, len(self.size), -1)
            .swapaxes(1, 2)
            for mu in self.molecules.T
        )
        return a, b


Table = tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]


@lru_cache(maxsize=16)
def _count_table(width: float, cv2: float, log_top: int) -> Table:
    """Binned negative binomial counts for each tabulated mean up to exp(`log_top`).

    Returns
    -------
    The bins' midpoints; for each mean its first bin and where its probabilities start; and the probabilities.
    """
    means = np.exp(np.arange(math.log(SMALLEST_MEAN), max(log_top, 0), width / MEANS_PER_BIN))
    sd = np.sqrt(means + cv2 * means**2)
    least = means * np.maximum(1 - 2.2 * sd / means, 0) ** 3
    most = means + 7 * sd + 15 * (1 + cv2 * means)
    edges = np.unique(np.r_[0, np.rint(np.exp(np.arange(0, np.log(most[-1]) + 2 * width, width)))])
    first = np.searchsorted(edges, least, side="right") - 1
    sizes = np.searchsorted(edges, most) - first
    starts = np.r_[0, np.cumsum(sizes)]
    row = np.repeat(np.arange(len(means)), sizes)
    upper = edges[np.arange(starts[-1]) - starts[row] + first[row] + 1] - 1
    if cv2 > 1e-9:
        cdf = special.betainc(1 / cv2, upper + 1, 1 / (1 + cv2 * means[row]))
    else:
        cdf = special.pdtr(upper, means[row])
    pmf = np.diff(cdf, prepend=0.0)
    pmf[starts[:-1]] = cdf[starts[:-1]]
    return (edges[:-1] + edges[1:] - 1) / 2, first, starts, pmf


@routine
def _captured(molecules: float, capture: tuple[float, float], step: float) -> tuple[float, int, np.ndarray]:
    """P(none captured), and the distribution of log captured / `step` on the integers from some first one."""
    n = int(min(molecules, MAX_MOLECULES))
    pmf = np.empty(n + 1)
    fill_pmf(pmf, capture[0], capture[1])
    possible = np.flatnonzero(pmf[1:] >= min(1e-10, pmf[1:].max())) + 1
    positions = np.log(possible * (molecules / n)) / step
    first = int(positions[0])
    spread = np.zeros(int(positions[-1]) - first + 2)
    for k, position in enumerate(positions):
        point = int(position)
        spread[point - first] += pmf[possible[k]] * (point + 1 - position)
        spread[point - first + 1] += pmf[possible[k]] * (position - point)
    return pmf[0], first, spread


@routine
def _counted(
    captured: tuple[float, int, np.ndarray], offset: float, table: Table
) -> tuple[np.ndarray, np.ndarray]:
    """The counts of one allele in one class of cells, and their probabilities."""
    none, first, spread = captured
    midpoints, first_bin, starts, pmf = table
    whole = math.floor(offset)
    out = np.zeros(len(midpoints))
    out[0] = none
    for k in range(len(spread) + 1):
        chance = (whole + 1 - offset) * spread[k] if k < len(spread) else 0.0
        chance += (offset - whole) * spread[k - 1] if k else 0.0
        if chance > 0:
            row = min(max(first + whole + k, 0), len(first_bin) - 1)
            source, target = np.uint64(starts[row]), np.uint64(first_bin[row])
            for at in range(np.uint64(0), np.uint64(starts[row + 1] - starts[row])):
                out[target + at] += chance * pmf[source + at]
    kept = np.flatnonzero(out > 1e-8)
    return midpoints[kept], out[kept] / out[kept].sum()


@routine
def _ratios(
    a: tuple[np.ndarray, np.ndarray],
    b: tuple[np.ndarray, np.ndarray],
    observed: float,
    values: np.ndarray,
    weights: np.ndarray,
) -> tuple[float, float, float, float]:
    """Fill in one cell's scores and their probabilities, and return its cumulants."""
    n = len(b[0])
    for i in range(len(a[0])):
        x, chance = a[0][i], a[1][i]
        scores, chances = values[i * n : (i + 1) * n], weights[i * n : (i + 1) * n]
        for j in range(n):
            scores[j] = max(x, b[0][j]) / max(x + b[0][j], 1.0) - observed
            chances[j] = chance * b[1][j]
    if a[0][0] == b[0][0] == 0:
        values[0] = 0.0  # a cell without counts is left out of the mean
    m1 = m2 = m3 = m4 = 0.0
    for k in range(len(values)):
        value, weighted = values[k], weights[k] * values[k]
        m1 += weighted
        m2 += weighted * value
        m3 += weighted * value * value
        m4 += weighted * value * value * value
    return cumulants(m1, m2, m3, m4)


@kernel
def _tails(
    molecules: np.ndarray,
    observed: np.ndarray,
    offsets: np.ndarray,
    repeats: np.ndarray,
    capture: tuple[float, float],
    step: float,
    table: Table,
) -> tuple[np.ndarray, np.ndarray]:
    """Normal scores from cumulants, and convolved tails where those do not suffice (NaN elsewhere).

    The sum is of ratio - `observed` over the cells with counts.
    """
    z, tail = np.zeros(len(observed)), np.full(len(observed), np.nan)
    for i in range(len(observed)):
        a, b = _captured(molecules[i, 0], capture, step), _captured(molecules[i, 1], capture, step)
        counts = [(_counted(a, at / step, table), _counted(b, at / step, table)) for at in offsets[i]]
        starts = np.zeros(len(repeats) + 1, np.int64)
        starts[1:] = np.cumsum(np.array([len(x[0]) * len(y[0]) for x, y in counts]))
        values, weights, total = np.empty(starts[-1]), np.empty(starts[-1]), np.zeros(4)
        for k, (x, y) in enumerate(counts):
            part = slice(starts[k], starts[k + 1])
            total += repeats[k] * np.array(_ratios(x, y, observed[i], values[part], weights[part]))
        z[i], trusted = gamma_score(total[0], total[1], total[2], total[3])
        if not trusted or observed[i] > 0.97:  # so near its largest value the sum has visible steps
            tail[i] = convolved_tail(values, weights, starts, repeats)
    return z, tail
