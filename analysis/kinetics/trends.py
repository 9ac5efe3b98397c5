"""How the estimates are spread across genes: their trend with length, and their distribution."""

import numpy as np
import pandas as pd

from analysis.kinetics.results import Fit
from analysis.procedure import Procedure, is_published

FEWEST_GENES = 10


def length_trends(fit: Fit, *, procedure: Procedure = "default", level: float = 0.95) -> pd.DataFrame:
    """The line of each log10 parameter on log10 length, over the retained genes.

    A gene's weight is the reciprocal of its sampling variance plus the variance between genes. The
    ``published`` weights leave out the latter, so that the best-measured genes decide the slope. Either
    way the interval is a sandwich (HC3) interval, and holds the sampling point fixed.

    Returns
    -------
    DataFrame
        By parameter: ``slope``, its interval ``low`` and ``high``, ``intercept`` and ``genes``. NaN with
        fewer than ten genes or a single length.
    """
    from statsmodels.regression.linear_model import WLS

    published = is_published(procedure)
    rows = {}
    for name in fit.parameters:
        genes = fit.retained[["length", name, f"{name}_se_fixed"]].dropna()
        length, y, se = genes.to_numpy(dtype=float).T
        rows[name] = [np.nan] * 4 + [len(genes)]
        if len(genes) < FEWEST_GENES or np.ptp(length) == 0:
            continue
        design = np.column_stack([np.log10(length), np.ones(len(y))])
        weights = 1 / se**2
        for _ in range(0 if published else 5):
            squares = WLS(y, design, weights).fit().resid ** 2
            weights = 1 / (se**2 + max(np.average(squares - se**2, weights=weights**2), 0))
        line = WLS(y, design, weights).fit(cov_type="HC3", use_t=True)
        rows[name] = [line.params[0], *line.conf_int(1 - level)[0], line.params[1], len(y)]
    columns = ["slope", "low", "high", "intercept", "genes"]
    return pd.DataFrame.from_dict(rows, orient="index", columns=columns).rename_axis("parameter")


def _nig_parameters(point: np.ndarray) -> tuple[float, float, float, float]:
    """From the mean, ln SD, ln √(a² − b²) and artanh(b/a), which stay well conditioned near a normal law."""
    mean, log_sd, log_shape, angle = point
    shape = np.exp(log_shape)
    scale = np.exp(log_sd) * np.sqrt(shape) / np.cosh(angle)
    return shape * np.cosh(angle), shape * np.sinh(angle), mean - scale * np.sinh(angle), scale


def fit_nig(values: np.ndarray) -> dict[str, float]:
    """The maximum-likelihood normal-inverse Gaussian law of `values`.

    Returns
    -------
    dict
        ``tail``, ``skew``, ``location``, ``scale``; the ``mode``; ``ks``, the largest gap between the fitted
        and the empirical distribution function; and ``aic_gain`` over a normal law (positive favours NIG).
        All NaN for fewer than ten values.
    """
    from scipy.optimize import minimize, minimize_scalar
    from scipy.stats import norminvgauss

    names = ("tail", "skew", "location", "scale", "mode", "ks", "aic_gain")
    values = np.sort(values)
    if len(values) < FEWEST_GENES or np.ptp(values) == 0:
        return dict.fromkeys(names, np.nan)
    mean, sd, n = values.mean(), values.std(), len(values)
    best = minimize(
        lambda point: -np.log(norminvgauss.pdf(values, *_nig_parameters(point)).clip(1e-300)).mean(),
        [mean, np.log(sd), 1.0, 0.0],
        bounds=[(values[0], values[-1]), (np.log(sd) - 3, np.log(sd) + 3), (-5, 7), (-3, 3)],
    )
    law = _nig_parameters(best.x)
    mode = minimize_scalar(lambda x: -norminvgauss.pdf(x, *law), bounds=(values[0], values[-1])).x
    x = np.linspace(values[0] - 10 * sd, values[-1] + 10 * sd, 20_000)
    mass = norminvgauss.pdf(x, *law) * (x[1] - x[0])
    fitted = np.interp(values, x, np.cumsum(mass) - mass / 2)
    ks = np.abs(fitted - (np.arange(n) + 0.5) / n).max() + 0.5 / n
    gain = 2 * n * (np.log(sd * np.sqrt(2 * np.pi)) + 0.5 - best.fun) - 4
    return dict(zip(names, map(float, (*law, mode, ks, gain)), strict=True))


def parameter_laws(fit: Fit) -> pd.DataFrame:
    """`fit_nig` of each parameter's log10 estimates over the retained genes, one row per parameter."""
    laws = {name: fit_nig(fit.retained[name].to_numpy()) for name in fit.parameters}
    return pd.DataFrame.from_dict(laws, orient="index").rename_axis("parameter")
