"""Means and variances of normalised counts, in the data and in bootstrap resamples of its cells."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from analysis.noise.features import Features, grouped_sums, with_values
from analysis.noise.fitting import Estimator, SpikeMoments
from analysis.noise.model import TechnicalNoise

#: More cells than this are dealt at random into this many blocks, and whole blocks are resampled. Sums over
#: random blocks are independent and alike, so the bootstrap is as valid and its cost stops growing.
MAX_BLOCKS = 256


@dataclass(frozen=True, eq=False)
class Resamples:
    """Row 0 of `draws` is the data; each further row says how often a resample takes each block.

    All features share the resamples, so a gene's result does not depend on which other genes are present.
    """

    block: np.ndarray
    draws: np.ndarray

    @classmethod
    def draw(cls, n_cells: int, replicates: int, rng: np.random.Generator) -> "Resamples":
        """Resample `n_cells` cells with replacement, `replicates` times."""
        n_blocks = min(n_cells, MAX_BLOCKS)
        block = rng.permutation(n_cells) % n_blocks
        draws = rng.multinomial(n_blocks, np.full(n_blocks, 1 / n_blocks), replicates)
        return cls(block, np.vstack([np.ones(n_blocks), draws]))

    @property
    def n_cells(self) -> np.ndarray:
        """Cells in each resample, as a column."""
        return (self.draws @ np.bincount(self.block))[:, None]

    def average(self, counts: sparse.csr_array, weight: np.ndarray) -> np.ndarray:
        """Resamples x features means of `counts` (cells x features) times each cell's `weight`."""
        return self.draws @ grouped_sums(counts, self.block, weight) / self.n_cells

    def moments(self, features: Features) -> tuple[np.ndarray, np.ndarray]:
        """Resamples x features means and sample variances of the normalised counts."""
        counts, weight = features.counts, 1 / features.divisor
        mean = self.average(counts, weight)
        square = self.average(with_values(counts, np.square(counts.data, dtype=float)), weight**2)
        variance = np.maximum(square - mean**2, 0) * self.n_cells / (self.n_cells - 1)
        return mean / features.length, variance / features.length**2

    def refit(self, spikes: Features, observed: SpikeMoments, fit: Estimator) -> list[TechnicalNoise]:
        """The technical noise of the data and of each resample."""
        mean, variance = self.moments(spikes)
        seen = with_values(spikes.counts, (spikes.counts.data > 0).astype(float))
        detected = self.average(seen, np.ones(len(self.block)))
        return [
            fit(replace(observed, mean=m, variance=v, detected=d) if m.any() else observed)
            for m, v, d in zip(mean, variance, detected, strict=True)
        ]
