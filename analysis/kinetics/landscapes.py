"""What a stored scan says without refitting: how stable its optimum is, and where it matches another fit."""

import numpy as np
import pandas as pd

from analysis.errors import InputError
from analysis.kinetics.results import Fit, Scan


def _scan(fit: Fit) -> Scan:
    if fit.scan is None:
        raise InputError("this needs a fit with its landscape; fit again without `at` or `landscape=False`")
    return fit.scan


def resample_optimum(
    fit: Fit, n_genes: int | None = None, *, draws: int = 1000, rng: int | np.random.Generator = 0
) -> pd.DataFrame:
    """The best grid point of random sets of the genes that vote on the landscape.

    Parameters
    ----------
    n_genes
        Draw this many without replacement, as Gorin & Pachter do. None draws all with replacement (a
        bootstrap), which shows the uncertainty of the whole data set's optimum.

    Returns
    -------
    DataFrame
        One row per draw: ``log10_c_u`` and ``log10_lambda_s``.
    """
    scan, rng = _scan(fit), np.random.default_rng(rng)
    kld = scan.kld[:, scan.votes]
    n = kld.shape[1]
    if n_genes is None:
        times = rng.multinomial(n, np.full(n, 1 / n), draws)
    elif 1 <= n_genes <= n:
        times = rng.permuted(np.tile(np.arange(n) < n_genes, (draws, 1)), axis=1)
    else:
        raise InputError(f"cannot draw {n_genes} of the {n} genes that vote on the landscape")
    return pd.DataFrame(scan.points[(times @ kld.T).argmin(axis=1)], columns=["log10_c_u", "log10_lambda_s"])


def match_sampling(fit: Fit, reference: Fit) -> tuple[float, float]:
    """The grid point at which `fit`'s estimates are closest to those of `reference`.

    This is how a shallow library (10x v2) is placed beside a deep one (v3) of the same tissue: biology is
    taken to be equal, so that only capture differs. The distance is the sum of squared differences of the
    log10 parameters over the genes that `reference` retains. Pass the point to `analysis.kinetics.refit`.
    """
    scan = _scan(fit)
    target = reference.retained[reference.parameters].reindex(fit.histograms.genes).to_numpy()
    squares = ((scan.estimates - target) ** 2).sum(axis=2)
    shared = np.isfinite(squares).all(axis=0)
    if not shared.any():
        raise InputError("none of the genes that the reference retains was fitted in this data set")
    c_u, lambda_s = scan.points[squares[:, shared].sum(axis=1).argmin()]
    return float(c_u), float(lambda_s)
