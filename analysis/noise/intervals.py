"""95% intervals of the biological share and CV."""

import numpy as np

from analysis.noise.features import MIN_CELLS_SEEN, Features
from analysis.noise.model import TechnicalNoise

Z_95 = 1.959964


def intervals(
    fits: list[TechnicalNoise],
    mean: np.ndarray,
    variance: np.ndarray,
    genes: Features,
    *,
    cv2_error: float,
    published: bool,
) -> dict[str, np.ndarray]:
    """Bootstrap columns from resamples x genes moments, whose first row is the data.

    Intervals are symmetric in the log of total over technical variance, which is nearly normal and is not
    cut off at zero, and are then mapped to the fraction and the CV. `cv2_error` is an error of
    the technical CV² that the resamples do not show.
    """
    technical = np.array([fit.variance(m / fit.eta, genes.shot) for fit, m in zip(fits, mean, strict=True)])
    unit = technical / mean**2 / (1 + np.array([[fit.cv2] for fit in fits]))
    ratio = variance / technical
    cv = np.sqrt(np.maximum(ratio - 1, 0) * unit)[1:]
    cv_mean, cv_sd = _mean_and_sd(cv, cv > 0 if published else np.isfinite(cv))
    log_ratio = np.log(ratio[1:])
    spread = np.nan_to_num(_mean_and_sd(log_ratio, np.isfinite(log_ratio))[1])  # 0 if counts never vary
    # Resamples of a gene that few cells show repeat the same counts, and so understate the spread.
    spread = np.maximum(spread, (1 - 1 / np.maximum(ratio[0], 1)) / np.sqrt(genes.cells_seen))
    spread = np.hypot(spread, cv2_error * mean[0] ** 2 / technical[0])
    # A gene that varies less than technical noise predicts does so by chance, or because the model is off.
    # Neither shows that its biological variance is zero, so it gets the upper end of a gene on the curve.
    on_curve = np.exp(Z_95 * np.maximum(spread, np.sqrt(2 / (len(genes.depth) - 1))))
    bounds = {
        "low": np.maximum(ratio[0] * np.exp(-Z_95 * spread) * (genes.cells_seen >= MIN_CELLS_SEEN), 1),
        "high": np.maximum(ratio[0] * np.exp(Z_95 * spread), on_curve),
    }
    columns = {"biological_cv_mean": cv_mean, "biological_cv_sd": cv_sd}
    for end, bound in bounds.items():
        columns[f"biological_cv_{end}"] = np.sqrt((bound - 1) * unit[0])
        columns[f"biological_fraction_{end}"] = 1 - 1 / bound
    return columns


def _mean_and_sd(values: np.ndarray, used: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Of each column's `used` entries; NaN where there are too few."""
    n = used.sum(axis=0)
    mean = values.sum(axis=0, where=used) / n
    return mean, np.sqrt(((values - mean) ** 2).sum(axis=0, where=used) / np.maximum(n - 1, 0))
