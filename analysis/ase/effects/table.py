"""The columns of effect sizes that every result has, whichever null it was tested against."""

import numpy as np
import pandas as pd

from analysis.ase.calls import FEW_CELLS, robust_calls, testable
from analysis.ase.core.entries import noise_parts
from analysis.ase.counts import AlleleCounts
from analysis.ase.effects.fraction import FEATURES_FOR_BIAS, MAX_BIAS, Fraction
from analysis.ase.effects.rho import Z_95, RhoCurves
from analysis.noise import Kind

Estimate = tuple[np.ndarray, np.ndarray, np.ndarray]  # a value, and the ends of its 95% interval


def effect_sizes(counts: AlleleCounts, curves: RhoCurves, size: np.ndarray, kind: Kind) -> pd.DataFrame:
    """Each estimate as ``X``, ``X_low`` and ``X_high``. `size` holds the cells' size factors."""
    fraction = Fraction.of(curves)
    rho, share = (curves.rho, *curves.interval()), (fraction.estimate()[0], *fraction.interval())
    estimates = {"rho": rho, "allelic_fraction": share}
    if kind == "umi":  # a molecule's many reads would pass for a burst
        estimates["bursts_a"] = _bursts(share, rho)
        estimates["bursts_b"] = _bursts((1 - share[0], 1 - share[2], 1 - share[1]), rho)
    estimates["shared_cv2"], estimates["allelic_cv2"] = _noise_split(counts, size)
    return pd.DataFrame(
        {
            name + suffix: values
            for name, estimate in estimates.items()
            for suffix, values in zip(("", "_low", "_high"), estimate, strict=True)
        }
    )


def balanced_range(curves: RhoCurves) -> tuple[float, float]:
    """From 0.5 to the median feature's allelic fraction, which shows a mapping bias towards one allele."""
    fractions = Fraction.of(curves).estimate()[0][testable(curves)]
    if len(fractions) < FEATURES_FOR_BIAS:
        return 0.5, 0.5
    typical = float(np.clip(np.median(fractions), 0.5 - MAX_BIAS, 0.5 + MAX_BIAS))
    return min(typical, 0.5), max(typical, 0.5)


def imbalance_test(curves: RhoCurves, balanced: tuple[float, float], alpha: float) -> pd.DataFrame:
    """Whether each fraction is outside the range `balanced`, at the false discovery rate `alpha`."""
    fraction = Fraction.of(curves)
    cells = curves.tally.sum(1)
    expected = np.clip(fraction.estimate()[0], *balanced)
    calls = robust_calls(
        np.where(cells > FEW_CELLS, fraction.p_values(expected), np.nan),
        cells,
        alpha,
        lambda rows: fraction.features(rows).without_top(expected[rows], FEW_CELLS).p_values(expected[rows]),
    )
    names = {"p_value": "imbalance_p_value", "q_value": "imbalance_q_value", "called": "imbalanced"}
    return calls[list(names)].rename(columns=names)


def _noise_split(counts: AlleleCounts, size: np.ndarray) -> tuple[Estimate, Estimate]:
    """The shared CV², which is at least -1, and the allelic one, which is at least 0."""
    shared, allelic = (_skewed(*part) for part in noise_parts(counts.starts, counts.entries, size))
    # Where no cell shows both alleles the error is 0, but three such cells could have been expected.
    tally = counts.tally
    three_cells = 3 * tally.observed / np.maximum(tally.sum(tally.a) * tally.sum(tally.b), 1)
    raised = np.maximum(-allelic[0], 0)
    return (
        (shared[0], np.maximum(shared[1], -1), np.maximum(shared[2], three_cells - 1)),
        (allelic[0] + raised, np.maximum(allelic[1], 0), allelic[2] + raised),
    )


def _skewed(value: np.ndarray, error: np.ndarray, skewness: np.ndarray) -> Estimate:
    """Hall's (1992) interval for an estimate that a few large counts can move."""

    def end(z: float) -> np.ndarray:
        shifted = z - skewness / 6
        root = np.cbrt(1 + skewness * shifted)
        return value - error * 3 * shifted / (root**2 + root + 1)

    return value, end(Z_95), end(-Z_95)


def _bursts(share: Estimate, rho: Estimate) -> Estimate:
    """An allele's bursts per mRNA lifetime, share · (1 / ρ - 1). The two errors add in squares, as logs."""
    with np.errstate(divide="ignore", invalid="ignore"):
        both, most, fewest = (1 / value - 1 for value in rho)
        bursts = share[0] * both
        low = bursts / np.exp(np.hypot(np.log(share[1] / share[0]), np.log(fewest / both)))
        high = bursts * np.exp(np.hypot(np.log(share[2] / share[0]), np.log(most / both)))
    at_limit = np.isin(rho[0], (0, 1))  # where ratios to the estimate mean nothing
    return bursts, np.where(at_limit, share[0] * fewest, low), np.where(at_limit, share[0] * most, high)
