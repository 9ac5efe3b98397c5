"""From counts to the biological share of each gene's variance (Supplementary Note 3)."""

import logging

import numpy as np
import pandas as pd
from anndata import AnnData

from analysis.errors import InputError
from analysis.multiple_testing import q_values
from analysis.noise.experiment import prepare
from analysis.noise.features import MIN_CELLS_SEEN
from analysis.noise.intervals import intervals
from analysis.noise.model import Kind, TechnicalNoise
from analysis.noise.resampling import Resamples
from analysis.noise.results import Decomposition
from analysis.noise.technical import from_sampling, from_spikes
from analysis.procedure import Procedure, is_published

logger = logging.getLogger(__name__)

BOOTSTRAP_LIMITS = (20, 2000)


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
        spike-in's input per cell and NaN for genes. UMIs can do without: their technical noise is then
        sampling and library size. For reads, an effective ``var["length"]`` in bases is used if present.
        All cells count as one population: pass one condition at a time.
    kind
        ``"umi"`` takes counts with spike-ins as they are. ``"reads"`` divides them by size factors, so that
        differences in total RNA between cells do not count as biological variance.
    batch
        The column of ``obs`` that names technical batches; each is divided by its own E[η], as far as genes
        follow it. ``"auto"`` takes ``obs["batch"]`` if there is one, and None turns batches off.
    procedure
        ``"published"`` keeps the paper's cells, scale factors, technical fit and bootstrap whatever the data.
    bootstrap
        Number of resamples behind the intervals; 0 leaves them out.
    rng
        Seed or generator of the resamples.
    """
    published = is_published(procedure)
    if bootstrap and not BOOTSTRAP_LIMITS[0] <= bootstrap <= BOOTSTRAP_LIMITS[1]:
        raise InputError("bootstrap must be 0, or from {} to {} resamples".format(*BOOTSTRAP_LIMITS))
    data = prepare(adata, kind=kind, batch=batch, procedure=procedure)
    resamples = Resamples.draw(len(data.genes.depth), bootstrap, np.random.default_rng(rng))
    spiked = len(data.molecules) > 0
    model = from_spikes(data, resamples, kind, procedure) if spiked else from_sampling(data, resamples)
    data, noise = model.data, model.fits[0]

    mean, variance = resamples.moments(data.genes)
    with np.errstate(divide="ignore", invalid="ignore"):  # a gene that is not seen has no ratios
        columns = _point_estimates(noise, mean[0], variance[0], data.genes.shot)
        if bootstrap:
            columns |= intervals(
                model.fits, mean, variance, data.genes, cv2_error=model.cv2_error, published=published
            )
    genes = pd.DataFrame(columns, index=data.genes.names.rename("gene"))
    genes["p_value"] = np.maximum(model.p_values, data.genes.cells_seen < MIN_CELLS_SEEN)
    genes["q_value"] = q_values(genes["p_value"])
    unscaled = "no length" if spiked else "spike-in"
    genes["status"] = np.select([np.isnan(mean[0]), mean[0] == 0], [unscaled, "not detected"], "ok")

    notes = list(data.notes)
    if (above := np.sum(mean[0] > model.spikes["mean"].max())) > 0.01 * np.sum(mean[0] > 0):
        notes.append(f"{above} genes are more abundant than every spike-in: their noise is extrapolated.")
    result = Decomposition(
        genes=genes,
        spikes=model.spikes,
        cells=data.cells,
        batches=data.batches,
        noise=noise,
        estimator=model.estimator,
        misfit_p_value=model.misfit_p_value,
        notes=tuple(notes),
        kind=kind,
        procedure=procedure,
        bootstrap=bootstrap,
        shared=model.shared,
    )
    for note in notes:
        logger.warning(note)
    if result.check.failed:
        logger.warning(result.check.message)
    return result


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
