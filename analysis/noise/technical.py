"""The genes' technical noise, learnt from spike-ins or, for UMIs, from sampling alone."""

import logging
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from analysis.noise import fitting
from analysis.noise.experiment import Experiment
from analysis.noise.library_size import by_library_size
from analysis.noise.model import Kind, TechnicalNoise
from analysis.noise.resampling import Resamples
from analysis.noise.sharing import Sharing, shared_noise
from analysis.noise.variability import sampling_p_values, variability_p_values
from analysis.procedure import Procedure, is_published

logger = logging.getLogger(__name__)

FEW_SPIKES = 20
SPIKE_COLUMNS = ("molecules", "mean", "variance", "expected_variance", "detected", "expected_detected")


@dataclass(frozen=True, eq=False)
class TechnicalModel:
    """What a decomposition is measured against. Attributes that are not listed are `Decomposition`'s.

    Attributes
    ----------
    data
        The experiment, with the scale factors to which the noise refers.
    fits
        The noise of the data, and then of each resample.
    p_values
        Of each gene against this noise.
    cv2_error
        See `Sharing`.
    """

    data: Experiment
    fits: list[TechnicalNoise]
    p_values: np.ndarray
    spikes: pd.DataFrame
    estimator: str
    misfit_p_value: float = np.nan
    shared: float = np.nan
    cv2_error: float = 0.0


def from_sampling(data: Experiment, resamples: Resamples) -> TechnicalModel:
    """The model of UMI counts that have no spike-ins."""
    data, noise = by_library_size(data)
    spikes = pd.DataFrame(index=data.spikes.names.rename("spike"), columns=SPIKE_COLUMNS, dtype=float)
    p_values = sampling_p_values(data.genes, noise.cv2)
    return TechnicalModel(data, [noise] * len(resamples.draws), p_values, spikes, "sampling")


def from_spikes(data: Experiment, resamples: Resamples, kind: Kind, procedure: Procedure) -> TechnicalModel:
    """The model that the spike-ins give. Reads have size factors, which leave cells nothing to share."""
    published = is_published(procedure)
    sharing = Sharing(data, data.spikes) if published else shared_noise(data, by_cell=kind == "umi")
    data = sharing.data
    spikes = fitting.SpikeMoments.of(
        data.spikes.counts.toarray(), data.molecules, data.spikes.scale, data.spikes.batch_eta
    )
    fit, misfit = fitting.choose_fit(spikes, procedure)
    noise = fit(spikes)
    refits = [noise] * len(resamples.draws) if published else resamples.refit(data.spikes, spikes, fit)
    return TechnicalModel(
        data=replace(data, notes=(*data.notes, *_cautions(spikes, misfit, published=published))),
        fits=[noise, *refits[1:]],
        p_values=variability_p_values(data.genes, sharing.controls),
        spikes=_spike_table(spikes, noise, data.spikes.names),
        estimator="published" if fit is fitting.fit_published else "variances",
        misfit_p_value=misfit,
        shared=sharing.share,
        cv2_error=sharing.cv2_error,
    )


def _spike_table(spikes: fitting.SpikeMoments, noise: TechnicalNoise, names: pd.Index) -> pd.DataFrame:
    expected_variance = noise.variance(spikes.mean / noise.eta, spikes.shot)
    expected_detected = spikes.expected_detection(np.asarray(noise.theta_mean))
    values = (
        spikes.molecules,
        spikes.mean,
        spikes.variance,
        expected_variance,
        spikes.detected,
        expected_detected,
    )
    return pd.DataFrame(dict(zip(SPIKE_COLUMNS, values, strict=True)), index=names.rename("spike"))


def _cautions(spikes: fitting.SpikeMoments, misfit: float, *, published: bool) -> list[str]:
    """Where the spike-ins support the fit only weakly."""
    notes = []
    if misfit < fitting.REJECTION_LEVEL:
        finding = f"The paper's fit misdescribes the spike-ins' variances (P = {misfit:.1g})"
        if published:
            notes.append(f"{finding}; it is used as asked.")
        else:
            logger.info(f"{finding}; the variances are fitted directly instead.")
    if (seen := np.count_nonzero(spikes.mean)) < FEW_SPIKES:
        notes.append(f"Only {seen} spike-ins are detected, so technical noise is poorly determined.")
    return notes
