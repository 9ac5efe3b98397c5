"""Technical noise in the split of a cell's counts between two alleles.

Given a cell's total n, allele A's count is beta-binomial around a fraction that is the same in every cell.
Whatever moves both alleles together (cell size, depth, extrinsic noise) changes only n, and so drops out.
"""

from dataclasses import dataclass

import numpy as np

from analysis.ase.distributions.beta_binomial import relative_variance
from analysis.compiled import kernel, routine
from analysis.stored import stored

#: Shape of the narrow gamma prior on a cell's molecules; the broad one has shape 1.
NARROW_PRIOR = 10.0
#: The formula for the dispersion is approximate. Against molecule-by-molecule simulations its log is off by
#: about this much, and by the second figure for the scarcest features; many cells would expose that.
MISFIT, SCARCE_MISFIT = 0.15, 0.5


@stored("ase.AlleleNoise")
@dataclass(frozen=True)
class AlleleNoise:
    """How much more than binomially two alleles' counts scatter for technical reasons.

    Attributes
    ----------
    counts_per_molecule
        Counts that one captured molecule yields in a typical cell. Uneven amplification raises it. UMIs give
        a value near 0: a molecule rarely yields a second count.
    depth_exponent
        That yield grows as the cell's spike-in size factor to this power.
    length_exponent, lengths
        It also grows as the feature's length to this power. `lengths` holds the shortest, median and
        longest of the spike-ins in bases, or None when they had none.
    floor
        Dispersion that remains however many molecules are captured.
    scarcity_factor
        Multiplies the dispersion of the scarcest features, and fades above two molecules a cell. It makes up
        for amplification that is more or less even than the exponential one assumed.
    feature_factor
        `counts_per_molecule` is this many times the spike-ins' own, since the features showed a higher yield.
    molecule_spread, floor_spread
        Standard deviation between features of the natural log of the two parts of the dispersion, with the
        uncertainty of the fit included.
    """

    counts_per_molecule: float
    depth_exponent: float = 0.0
    floor: float = 1e-3
    molecule_spread: float = 0.0
    floor_spread: float = 0.0
    length_exponent: float = 0.0
    lengths: tuple[float, float, float] | None = None
    scarcity_factor: float = 1.0
    feature_factor: float = 1.0

    def yields(self, depth: np.ndarray, lengths: np.ndarray | None = None) -> np.ndarray:
        """Counts per molecule by cell, or features x cells if lengths count; see `dispersion`."""
        each = self.counts_per_molecule * depth**self.depth_exponent
        if lengths is None or self.lengths is None:
            return each
        shortest, typical, longest = self.lengths
        known = np.nan_to_num(lengths, nan=typical)[:, None]
        within = (np.clip(known, shortest, longest) / typical) ** self.length_exponent
        return each * within * np.maximum(known / longest, 1)

    def dispersion(
        self, totals: np.ndarray, depth: np.ndarray, lengths: np.ndarray | None = None
    ) -> tuple[np.ndarray, np.ndarray]:
        """The beta-binomial dispersion 1 / (α + β) of a typical feature, and the scarcity (0 to 1).

        Parameters
        ----------
        totals
            Features x cells: the sum of both alleles' counts.
        depth
            Each cell's spike-in size factor.
        lengths
            Each feature's effective length in bases; NaN where unknown. Outside the spike-ins' range this
            errs towards more noise: shorter features count as the shortest, and longer ones yield in
            proportion to their length.
        """
        each = self.yields(depth, lengths)
        mean = (totals / each).mean(axis=1)
        scarcity = 2 / (2 + (totals / (1 + each)).mean(axis=1))
        few_molecules = _dispersion(totals, np.broadcast_to(each, totals.shape).copy(), mean)
        return few_molecules * (self.scarcity_factor**scarcity)[:, None] + self.floor, scarcity

    def spread(self, floor_share: np.ndarray, scarcity: np.ndarray) -> np.ndarray:
        """Standard deviation of the log dispersion of features that owe `floor_share` of it to the floor."""
        fitted = self.molecule_spread + floor_share * (self.floor_spread - self.molecule_spread)
        return np.sqrt(fitted**2 + MISFIT**2 + (SCARCE_MISFIT * scarcity) ** 2)


@routine
def mean_fraction(a: np.ndarray, n: np.ndarray, d: np.ndarray) -> float:
    """Allele A's fraction of one feature, each cell weighted by its precision. NaN without counts."""
    fractions = precision = 0.0
    for j in range(len(n)):
        if n[j] > 0:
            weight = 1 / relative_variance(n[j], d[j])
            fractions += weight * (a[j] / n[j])
            precision += weight
    return fractions / precision if precision > 0 else np.nan


@kernel
def _dispersion(totals: np.ndarray, each: np.ndarray, mean: np.ndarray) -> np.ndarray:
    """The dispersion that comes from having few molecules behind a cell's counts.

    With exponential amplification, two counts come from the same one of M molecules with probability
    2 / (M + 1). M - 1 is inferred from the cell's total under two priors around the `mean` number of
    molecules: a geometric one, for features that vary widely between cells, and a narrow one. The smaller
    answer, x, is kept, and the last line is close to the mean of that probability, as odds.
    """
    out = np.empty(totals.shape)
    for i in range(len(totals)):
        for j in range(totals.shape[1]):
            n = totals[i, j] + 1
            broad = n * mean[i] / (1 + each[i, j] * (1 + mean[i]))
            z = mean[i] / ((mean[i] + NARROW_PRIOR) * (1 + each[i, j]))
            half = (z * (n + NARROW_PRIOR) - 1) / 2
            narrow = (half + np.sqrt(half * half + (1 - z) * z * n * NARROW_PRIOR)) / (1 - z)
            x = max(min(broad, narrow), 1e-3)
            out[i, j] = 2 * (x + 3) / (x * (x + 2))
    return out
