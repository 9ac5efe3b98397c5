"""From counts with spike-ins to the biological share of each gene's variance (Supplementary Note 3)."""

import logging

import numpy as np
import pandas as pd
from anndata import AnnData
from scipy import special

from analysis.errors import InputError
from analysis.multiple_testing import q_values
from analysis.noise import fitting
from analysis.noise.experiment import prepare
from analysis.noise.model import Kind, TechnicalNoise
from analysis.noise.resampling import Resamples
from analysis.noise.results import Decomposition
from analysis.noise.variability import variability_p_values
from analysis.procedure import Procedure, is_published

logger = logging.getLogger(__name__)

BOOTSTRAP_LIMITS = (20, 2000)
FEW_SPIKES = 20


def decompose(
    adata: AnnData,
    *,
    kind: Kind,
    batch: str | None = "auto",
    procedure: Procedure = "default",
    bootstrap: int = 100,
    rng: int | np.random.Generator | None = 0,
) -> Decomposition:
    """Split each gene's variance across cells into technical and biological parts.

    Parameters
    ----------
    adata
        Cells x features with raw counts in ``X``, dense or sparse. ``var["molecules"]`` holds each
        spike-in's input per cell and NaN for genes. For reads, an effective ``var["length"]`` in bases is
        used if present. All cells count as one population: pass one condition at a time.
    kind
        ``"umi"`` takes counts as they are. ``"reads"`` divides them by size factors, so that differences in
        total RNA between cells do not count as biological variance.
    batch
        The column of ``obs`` that names technical batches; each is divided by its own E[η]. ``"auto"``
        takes ``obs["batch"]`` if there is one.
    procedure
        ``"published"`` keeps the paper's size factors, technical fit and bootstrap whatever the data.
    bootstrap
        Number of resamples behind the intervals; 0 leaves them out.
    rng
        Seed or generator of the resamples.
    """
    published = is_published(procedure)
    if bootstrap and not BOOTSTRAP_LIMITS[0] <= bootstrap <= BOOTSTRAP_LIMITS[1]:
        raise InputError("bootstrap must be 0, or from {} to {} resamples".format(*BOOTSTRAP_LIMITS))
    data = prepare(adata, kind=kind, batch=batch, procedure=procedure)
    spikes = fitting.SpikeMoments.of(
        data.spikes.counts.toarray(), data.molecules, data.spikes.scale, data.spikes.batch_eta
    )
    fit, misfit = fitting.choose_fit(spikes, procedure)
    noise = fit(spikes)

    resamples = Resamples.draw(spikes.n_cells, bootstrap, np.random.default_rng(rng))
    mean, variance = resamples.moments(data.genes)
    fits = [noise] * len(mean) if published else resamples.refit(data.spikes, spikes, fit)
    with np.errstate(divide="ignore", invalid="ignore"):  # a gene that is not seen has no ratios
        columns = _point_estimates(noise, mean[0], variance[0], data.genes.shot)
        if bootstrap:
            columns |= _intervals(fits, mean, variance, data.genes.shot, published=published)
    genes = pd.DataFrame(columns, index=data.genes.names.rename("gene"))
    genes["p_value"] = variability_p_values(data.genes, data.spikes)
    genes["q_value"] = q_values(genes["p_value"])
    genes["status"] = np.select([np.isnan(mean[0]), mean[0] == 0], ["no length", "not detected"], "ok")

    notes = (*data.notes, *_cautions(spikes, mean[0], misfit, published=published))
    for note in notes:
        logger.warning(note)
    return Decomposition(
        genes=genes,
        spikes=_spike_table(spikes, noise, data.spikes.names),
        cells=data.cells,
        batches=data.batches,
        noise=noise,
        estimator="published" if fit is fitting.fit_published else "variances",
        misfit_p_value=misfit,
        notes=notes,
        kind=kind,
        procedure=procedure,
        bootstrap=bootstrap,
    )


def _point_estimates(
    noise: TechnicalNoise, mean: np.ndarray, variance: np.ndarray, shot: np.ndarray
) -> dict[str, np.ndarray]:
    molecules = mean / noise.eta
    sigma2 = noise.biological_variance(mean, variance, shot)
    biological = sigma2 * noise.gamma_square * noise.theta_square
    return {
        "molecules": molecules,
        "biological_fraction": np.where((variance == 0) & (mean > 0), 0, biological / variance),
        "biological_cv": np.sqrt(sigma2) / molecules,
        "total_cv": np.sqrt(variance) / mean,
        "biological_variance": sigma2,
        "biological_fano": sigma2 / molecules,
        "mean": mean,
        "variance": variance,
        **noise.terms(molecules, shot),
        "biological": biological,
    }


def _intervals(
    fits: list[TechnicalNoise], mean: np.ndarray, variance: np.ndarray, shot: np.ndarray, *, published: bool
) -> dict[str, np.ndarray]:
    """Bootstrap columns from resamples x genes moments, whose first row is the data.

    Intervals are symmetric in the log of total over technical variance, which is nearly normal and is not
    cut off at zero, and are then mapped to the fraction and the CV.
    """
    technical = np.array([fit.variance(m / fit.eta, shot) for fit, m in zip(fits, mean, strict=True)])
    unit = technical / mean**2 / (1 + np.array([[fit.cv2] for fit in fits]))
    ratio = variance / technical
    cv = np.sqrt(np.maximum(ratio - 1, 0) * unit)[1:]
    cv_mean, cv_sd = _mean_and_sd(cv, cv > 0 if published else np.isfinite(cv))
    log_ratio = np.log(ratio[1:])
    spread = np.nan_to_num(_mean_and_sd(log_ratio, np.isfinite(log_ratio))[1])  # 0 if counts never vary
    columns = {"biological_cv_mean": cv_mean, "biological_cv_sd": cv_sd}
    for end, z in (("low", special.ndtri(0.025)), ("high", special.ndtri(0.975))):
        bound = np.maximum(ratio[0] * np.exp(z * spread), 1)
        columns[f"biological_cv_{end}"] = np.sqrt((bound - 1) * unit[0])
        columns[f"biological_fraction_{end}"] = 1 - 1 / bound
    return columns


def _mean_and_sd(values: np.ndarray, used: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Of each column's `used` entries; NaN where there are too few."""
    n = used.sum(axis=0)
    mean = values.sum(axis=0, where=used) / n
    return mean, np.sqrt(((values - mean) ** 2).sum(axis=0, where=used) / np.maximum(n - 1, 0))


def _spike_table(spikes: fitting.SpikeMoments, noise: TechnicalNoise, names: pd.Index) -> pd.DataFrame:
    columns = {
        "molecules": spikes.molecules,
        "mean": spikes.mean,
        "variance": spikes.variance,
        "expected_variance": noise.variance(spikes.mean / noise.eta, spikes.shot),
        "detected": spikes.detected,
        "expected_detected": spikes.expected_detection(np.asarray(noise.theta_mean)),
    }
    return pd.DataFrame(columns, index=names.rename("spike"))


def _cautions(spikes: fitting.SpikeMoments, mean: np.ndarray, misfit: float, *, published: bool) -> list[str]:
    """Where the spike-ins support the fit only weakly."""
    notes = []
    if misfit < fitting.REJECTION_LEVEL:
        outcome = "it is used as asked" if published else "the variances are fitted directly instead"
        notes.append(f"The paper's fit misdescribes the spike-ins' variances (P = {misfit:.1g}); {outcome}.")
    if (seen := np.count_nonzero(spikes.mean)) < FEW_SPIKES:
        notes.append(f"Only {seen} spike-ins are detected, so technical noise is poorly determined.")
    if (above := np.sum(mean > spikes.mean.max())) > 0.01 * np.sum(mean > 0):
        notes.append(f"{above} genes are more abundant than every spike-in: their noise is extrapolated.")
    return notes
