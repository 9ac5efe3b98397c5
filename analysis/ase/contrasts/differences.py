"""The two tests of a difference between groups, from each sample's own fit.

Samples also differ for technical reasons: depth moves ρ, and mapping bias the fraction, in all genes at once.
A difference therefore counts only if it stands whether or not the typical gene's difference is allowed for.
"""

from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd

from analysis.ase.calls import FEW_CELLS, robust_calls, testable
from analysis.ase.contrasts.anova import Design
from analysis.ase.effects.fraction import FEATURES_FOR_BIAS, MAX_BIAS, Fraction
from analysis.ase.effects.rho import GRID, RhoCurves, at_theta

#: A sample takes part in a gene's tests if this many of its cells have counts.
MIN_CELLS = 10
#: Each of these shares of the typical difference is allowed for in turn, and the largest p-value is kept.
ALLOWANCES = (0.0, 0.5, 1.0)

Rows = np.ndarray | slice
#: For each allowance: the genes x samples estimates, and their inverse variances.
Estimates = np.ndarray


def fraction_differences(samples: Sequence[RhoCurves], design: Design, alpha: float) -> pd.DataFrame:
    """The table of `robust_calls`, for a difference in allelic fraction."""
    fractions, cells = [Fraction.of(sample) for sample in samples], cells_with_counts(samples)
    enough = cells >= MIN_CELLS

    def fitted(fractions: Sequence[Fraction], rows: Rows) -> np.ndarray:
        return np.where(enough[rows], np.stack([fraction.estimate() for fraction in fractions], axis=-1), 0)

    p, effective = fitted(fractions, slice(None))
    common = ((p * effective).sum(axis=1, keepdims=True) + 0.5) / (effective.sum(axis=1, keepdims=True) + 1)
    deviation = np.sqrt(common * (1 - common))  # of one count
    shifts = pd.DataFrame(p - common).where(enough)
    bias = shifts.median().where(shifts.count() >= FEATURES_FOR_BIAS, 0).clip(-MAX_BIAS, MAX_BIAS).to_numpy()
    offsets = 4 * deviation**2 * bias  # the same change in the odds, whatever the fraction

    def estimates(fractions: Sequence[Fraction], rows: Rows) -> Estimates:
        p, effective = fitted(fractions, rows)
        distance = p - common[rows]
        return np.array(
            [((distance - share * offsets[rows]) / deviation[rows], effective) for share in ALLOWANCES]
        )

    def trimmed(rows: np.ndarray) -> Estimates:
        return estimates(
            [one.features(rows).without_top(common[rows, 0], FEW_CELLS) for one in fractions], rows
        )

    return _calls(design, estimates(fractions, slice(None)), trimmed, cells, alpha)


def rho_differences(
    samples: Sequence[RhoCurves], design: Design, centres: np.ndarray, alpha: float
) -> pd.DataFrame:
    """The same for a difference in ρ. `centres` is logit ρ under the null, genes x samples."""
    cells = cells_with_counts(samples)
    enough = (cells >= MIN_CELLS) & np.column_stack([testable(sample) for sample in samples])
    known = pd.DataFrame(centres).where(enough)
    offsets = known.sub(known.mean(axis=1), axis=0).fillna(0).to_numpy()
    nulls = [_common_theta(samples, enough, share * offsets) for share in ALLOWANCES]

    def estimates(samples: Sequence[RhoCurves], rows: Rows) -> Estimates:
        return np.array([_distances(samples, enough[rows], theta[rows]) for theta in nulls])

    def trimmed(rows: np.ndarray) -> Estimates:
        chosen = zip((sample.features(rows) for sample in samples), nulls[0][rows].T, strict=True)
        return estimates([sample.without_top(theta, FEW_CELLS) for sample, theta in chosen], rows)

    return _calls(design, estimates(samples, slice(None)), trimmed, cells, alpha)


def cells_with_counts(samples: Sequence[RhoCurves]) -> np.ndarray:
    """Genes x samples."""
    return np.column_stack([sample.tally.sum(1) for sample in samples])


def _calls(
    design: Design,
    estimates: Estimates,
    trimmed: Callable[[np.ndarray], Estimates],
    cells: np.ndarray,
    alpha: float,
) -> pd.DataFrame:
    """Test every gene. The retest takes the few cells from its highest sample, and then from its lowest."""
    scatters = [design.scatter(*allowed) for allowed in estimates]

    def p_values(estimates: Estimates) -> np.ndarray:
        pairs = zip(estimates, scatters, strict=True)
        return np.max(
            [design.p_values(values, precision, scatter) for (values, precision), scatter in pairs], axis=0
        )

    def retest(rows: np.ndarray) -> np.ndarray:
        whole, without = estimates[:, :, rows], trimmed(rows)
        scores = whole[0, 0] * np.sqrt(whole[0, 1])
        extremes = (
            np.arange(cells.shape[1]) == at[:, None] for at in (scores.argmax(axis=1), scores.argmin(axis=1))
        )
        return np.max([p_values(np.where(extreme, without, whole)) for extreme in extremes], axis=0)

    fewest = np.where(cells >= MIN_CELLS, cells, np.inf).min(axis=1)
    return robust_calls(p_values(estimates), fewest, alpha, retest)


def _common_theta(samples: Sequence[RhoCurves], enough: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """Each sample's θ at the maximum likelihood, if all have one θ apart from their `offsets`."""

    def best(candidates: np.ndarray) -> np.ndarray:
        deviance = sum(
            enough[:, [k]] * at_theta(sample.roots, candidates + offsets[:, [k]]) ** 2
            for k, sample in enumerate(samples)
        )
        return np.take_along_axis(candidates, np.argmin(deviance, axis=1)[:, None], axis=1)

    rough = best(np.tile(GRID[::20], (len(enough), 1)))
    return best(rough + np.linspace(-1, 1, 21)) + offsets


def _distances(samples: Sequence[RhoCurves], enough: np.ndarray, theta: np.ndarray) -> np.ndarray:
    """Each sample's distance in ρ from `theta`, and a precision that makes its score its signed root."""
    roots, precision = np.empty((2, *theta.shape))
    for k, sample in enumerate(samples):
        roots[:, [k]] = at_theta(sample.roots, theta[:, [k]])
        precision[:, [k]] = np.exp(at_theta(np.log(np.maximum(sample.information, 1e-12)), theta[:, [k]]))
    return np.array([roots / np.sqrt(precision), enough * precision])
