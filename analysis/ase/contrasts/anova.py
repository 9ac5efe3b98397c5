"""Do groups differ? A weighted analysis of variance of many genes, with an estimate from each sample."""

from dataclasses import dataclass

import numpy as np
from scipy import special

#: What other genes say about a gene's scatter between replicates counts for at most this many of its own.
MAX_PRIOR_DEGREES = 10.0
#: With fewer genes than this, each has only its own scatter.
MIN_GENES_FOR_PRIOR = 20
#: The weighted designs that are decomposed together hold at most this many numbers.
BLOCK = 2_000_000


@dataclass(frozen=True, eq=False)
class Scatter:
    """How replicates differ beyond their cells' sampling error.

    Attributes
    ----------
    extra
        The typical gene's variance between replicates, which is added to that of each estimate.
    scale, degrees
        An inverse chi-squared prior on the factor by which a gene's scatter exceeds even that.
    """

    extra: float
    scale: float
    degrees: float


@dataclass(frozen=True, eq=False)
class Design:
    """The `group` and the `replicate` of each sample, as codes. A replicate in several groups pairs them."""

    group: np.ndarray
    replicate: np.ndarray | None

    @property
    def matrices(self) -> tuple[np.ndarray, np.ndarray]:
        """The samples x terms design without the groups, and with them."""
        reduced = np.ones((len(self.group), 1))
        if self.replicate is not None:
            members = _indicators(self.replicate)
            reduced = np.column_stack([reduced, members[:, members.sum(axis=0) > 1]])
        return reduced, np.column_stack([reduced, _indicators(self.group)])

    @property
    def degrees(self) -> tuple[int, int]:
        """The degrees of freedom between groups, and those left between replicates."""
        reduced, full = (int(np.linalg.matrix_rank(matrix)) for matrix in self.matrices)
        return full - reduced, len(self.group) - full

    def scatter(self, values: np.ndarray, precision: np.ndarray) -> Scatter | None:
        """From genes x samples estimates and their inverse variances; None without replicates."""
        if self.replicate is None:
            return None
        full = self.matrices[1]
        squares, degrees = _residuals(full, values, precision)
        known = degrees > 0
        if known.sum() < MIN_GENES_FOR_PRIOR:
            return Scatter(0.0, 1.0, 0.0)
        values, precision, degrees = values[known], precision[known], degrees[known]
        typical_precision = precision.sum(axis=1) / (precision > 0).sum(axis=1)
        excess = squares[known] / special.chdtri(degrees, 0.5) - 1
        extra = max(float(np.median(excess / typical_precision)), 0.0)

        # Smyth's (2004) moments of the log variances, with 1 / x + 1 / (2 x²) for the trigamma function.
        squares = np.maximum(_residuals(full, values, _widened(precision, extra))[0], 1e-3)
        logs = np.log(squares / 2) - special.digamma(degrees / 2)
        unexplained = max(logs.var(ddof=1) - special.polygamma(1, degrees / 2).mean(), 1e-3)
        half = min((1 + np.sqrt(1 + 2 * unexplained)) / (2 * unexplained), MAX_PRIOR_DEGREES / 2)
        return Scatter(extra, float(np.exp(logs.mean() + special.digamma(half)) / half), 2 * float(half))

    def p_values(self, values: np.ndarray, precision: np.ndarray, scatter: Scatter | None) -> np.ndarray:
        """Of any difference between groups. A sample of precision 0 is left out; NaN if too few remain.

        Without replicates this is Cochran's chi-squared test. With them it is a moderated F test, whose
        denominator is never below the cells' own sampling error.
        """
        weights = _widened(precision, scatter.extra if scatter else 0.0)
        (total, total_degrees), (within, degrees) = (_residuals(x, values, weights) for x in self.matrices)
        between = np.maximum(total - within, 0)
        between_degrees = np.where(total_degrees > degrees, total_degrees - degrees, np.nan)
        if scatter is None:
            return special.chdtrc(between_degrees, between)
        pooled_degrees = np.where(degrees > 0, degrees + scatter.degrees, np.nan)
        factor = np.maximum((within + scatter.degrees * scatter.scale) / pooled_degrees, 1)
        return special.fdtrc(between_degrees, pooled_degrees, between / between_degrees / factor)


def _indicators(codes: np.ndarray) -> np.ndarray:
    return 1.0 * (codes[:, None] == np.unique(codes))


def _widened(precision: np.ndarray, extra: float) -> np.ndarray:
    return precision / (1 + extra * precision)


def _residuals(matrix: np.ndarray, values: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each gene's weighted sum of squared residuals, and its degrees of freedom."""
    if len(values) > 1 and len(values) * matrix.size > BLOCK:
        halves = zip(np.array_split(values, 2), np.array_split(weights, 2), strict=True)
        squares, degrees = np.hstack([_residuals(matrix, *half) for half in halves])
        return squares, degrees
    root = np.sqrt(weights)
    left, singular, _ = np.linalg.svd(root[:, :, None] * matrix, full_matrices=False)
    spanned = singular > 1e-9 * singular[:, :1]
    weighted = root * np.where(weights > 0, values, 0)
    fitted = np.einsum("gst,gt->gs", left, spanned * np.einsum("gst,gs->gt", left, weighted))
    return ((weighted - fitted) ** 2).sum(axis=1), (weights > 0).sum(axis=1) - spanned.sum(axis=1)
