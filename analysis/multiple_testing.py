"""False discovery rates."""

import numpy as np
from numpy.typing import ArrayLike


def q_values(p_values: ArrayLike) -> np.ndarray:
    """Benjamini and Hochberg's adjusted p-values over the tests that were run; NaN stays NaN."""
    from statsmodels.stats.multitest import fdrcorrection

    adjusted = np.array(p_values, dtype=float)
    run = ~np.isnan(adjusted)
    adjusted[run] = fdrcorrection(adjusted[run])[1]
    return adjusted
