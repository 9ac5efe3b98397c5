"""How much of the spike-ins' variation between cells and batches do the genes share?

The paper assumes all of it: a cell that yields twice the spike-ins yields twice the genes. But spike-ins are
pipetted, and degrade, on their own. Then their yield is s = e·u and that of the genes g = e·c, where only the
efficiency e is common to both, and Var(e) = Cov(s, g). The paper's assumption stands unless the slope of g on
s rejects it.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import special

from analysis.noise.experiment import MIN_GENES_FOR_TOTALS, Experiment
from analysis.noise.features import Features, with_values
from analysis.noise.scaling import balancing_weights

REJECTION_LEVEL = 0.01
#: Dividing by a factor adds variance when the slope on it is below this.
BREAK_EVEN_SLOPE = 0.5


class Yield:
    """Each cell's weighted total of normalised counts, over the mean of all cells."""

    def __init__(self, features: Features) -> None:
        self._counts, self._scale = features.counts, 1 / features.divisor
        self._weights = balancing_weights(self._counts.mean(axis=0)) * np.isfinite(features.length)
        totals = self._counts @ self._weights * self._scale
        self._weights = self._weights / totals.mean()
        self.relative: np.ndarray = totals / totals.mean()
        self.variance = float(self.relative.var())

    @cached_property
    def common(self) -> float:
        """The part of `variance` that is not single features' own: their mean relative covariance."""
        n_cells = len(self._scale)
        squares = with_values(self._counts, np.square(self._counts.data, dtype=float))
        parts = self._weights * (self._scale @ self._counts) / n_cells
        own = np.sum(self._weights**2 * (self._scale**2 @ squares) / n_cells - parts**2)
        return float((self.variance - own) / (1 - parts @ parts))


@dataclass(frozen=True, eq=False)
class Sharing:
    """An experiment whose spike-ins show only the noise that genes have too.

    Attributes
    ----------
    share
        The part of the spike-ins' common variance, within batches, that is left.
    cv2_error
        Standard error of that variance, as a squared CV.
    controls
        The spike-ins with the most variance that genes could share, for a test that holds its level.
    """

    data: Experiment
    controls: Features
    share: float = 1.0
    cv2_error: float = 0.0


def shared_noise(data: Experiment, *, by_cell: bool) -> Sharing:
    """Divide out of the spike-ins what genes do not share: between batches, and `by_cell` within them."""
    if np.count_nonzero(data.genes.counts.sum(axis=0)) < MIN_GENES_FOR_TOTALS:
        return Sharing(data, data.spikes)
    data = _shared_by_batches(data)
    return _shared_by_cells(data) if by_cell else Sharing(data, data.spikes)


def _shared_by_batches(data: Experiment) -> Experiment:
    """Divide genes by only as much of each batch's efficiency as their totals follow."""
    eta = data.spikes.batch_eta
    if data.batches is None or np.ptp(eta) == 0:
        return data
    genes = Yield(replace(data.genes, batch_eta=np.ones_like(eta)))
    slope, error = _slope(eta / eta.mean(), genes.relative)
    rejected = _is_below(slope, error, 1, len(eta))
    if slope >= BREAK_EVEN_SLOPE and not rejected:
        return data
    slope = max(slope, 0)
    divisors = eta.mean() + slope * (data.batches["eta"] - eta.mean())
    note = (
        f"The batches differ {eta.max() / eta.min():.2f}-fold in spike-in yield, but genes follow only "
        f"{slope:.0%} of that, and are corrected by that part alone."
    )
    return replace(
        data,
        genes=_rescaled(replace(data.genes, batch_eta=eta.mean() + slope * (eta - eta.mean()))),
        spikes=_rescaled(data.spikes),
        batches=data.batches.assign(gene_divisor=divisors),
        notes=(*data.notes, note) if rejected else data.notes,
    )


def _shared_by_cells(data: Experiment) -> Sharing:
    """Narrow the spike-ins' yields until their common variance is their covariance with the genes."""
    spikes, genes = Yield(data.spikes), Yield(data.genes)
    if spikes.common <= 0:
        return Sharing(data, data.spikes)
    slope, error = _slope(spikes.relative, genes.relative)
    if not _is_below(slope, error, spikes.common / spikes.variance, len(spikes.relative)):
        return Sharing(data, data.spikes)
    most = max(min(spikes.common, genes.common), 0)  # neither can share more than it has
    low, shared, high = np.clip((slope + np.array([-2, 0, 2]) * error) * spikes.variance, 0, most)

    def depth(common: float) -> np.ndarray:
        shrinkage = np.sqrt(1 - (spikes.common - common) / spikes.variance)
        kept = 1 + shrinkage * (spikes.relative - 1)
        return np.divide(spikes.relative, kept, out=np.ones_like(kept), where=spikes.relative > 0)

    note = (
        f"The spike-ins' yield varies between cells with a CV of {np.sqrt(spikes.common):.2f}, but genes "
        f"share only a CV of {np.sqrt(shared):.2f}. The rest is not counted as technical noise of genes."
    )
    corrected = replace(
        data,
        genes=_rescaled(data.genes),
        spikes=_rescaled(data.spikes, depth(shared)),
        cells=data.with_size_factors(spike_size_factor=depth(shared)),
        notes=(*data.notes, note),
    )
    return Sharing(corrected, _rescaled(data.spikes, depth(high)), shared / spikes.common, (high - low) / 4)


def _slope(x: np.ndarray, y: np.ndarray) -> tuple[float, float]:
    """The least-squares slope, and its jackknife (HC3) standard error, as the scatter grows with x."""
    x, y = x - x.mean(), y - y.mean()
    slope = x @ y / (x @ x)
    residuals = (y - slope * x) / np.maximum(1 - 1 / len(x) - x**2 / (x @ x), 1e-9)
    return float(slope), float(np.linalg.norm(x * residuals) / (x @ x))


def _is_below(slope: float, error: float, expected: float, n_cells: int) -> bool:
    return bool(slope < expected + special.stdtrit(n_cells - 2, REJECTION_LEVEL) * error)


def _rescaled(features: Features, depth: np.ndarray | float = 1.0) -> Features:
    """With `depth` and the batch's efficiency as part of A, so that shot noise follows them.

    The paper leaves the efficiency out of A, which is harmless only while genes and spike-ins have the same.
    """
    return replace(features, depth=features.divisor * depth, batch_eta=np.ones(len(features.depth)))
