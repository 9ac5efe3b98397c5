"""False discovery rates, and one p-value from several."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike


def q_values(p_values: ArrayLike) -> np.ndarray:
    """Benjamini and Hochberg's adjusted p-values over the tests that were run; NaN stays NaN."""
    from statsmodels.stats.multitest import fdrcorrection  # lighter to import than scipy.stats

    adjusted = np.array(p_values, dtype=float)
    run = ~np.isnan(adjusted)
    adjusted[run] = fdrcorrection(adjusted[run])[1]
    return adjusted


def simes(p_values: pd.Series, groups: ArrayLike) -> pd.Series:
    """Simes' p-value of each group, min(n p_(i) / i) over its n tests that were run; NaN if none was."""
    grouped = p_values.groupby(np.asarray(groups), sort=False)
    scaled = p_values * grouped.transform("count") / grouped.rank(method="first")
    return scaled.groupby(np.asarray(groups), sort=False).min()
