"""What a variance decomposition returns."""

from dataclasses import dataclass

import pandas as pd

from analysis.noise.model import TechnicalNoise
from analysis.stored import stored


@stored("noise.Decomposition")
@dataclass(frozen=True, eq=False)
class Decomposition:
    """Each gene's variance split into technical and biological parts.

    Attributes
    ----------
    genes
        One row per gene of the input. ``molecules`` is the mean per cell. ``biological_fraction`` and
        ``biological_cv`` have 95% intervals (``_low``, ``_high``), and the CV its bootstrap mean and s.d.
        ``p_value`` and ``q_value`` test for any biological variance. ``mean``, ``variance`` and its five
        parts (``shot_noise``, ``capture_loss``, ``capture_variability``, ``sequencing_variability``,
        ``biological``) are in normalised counts; ``biological_variance`` is in molecules².
        ``status`` is ``ok``, ``not detected`` or ``no length``.
    spikes
        One row per spike-in: input ``molecules``, ``mean``, ``variance`` and ``detected`` (share of cells),
        with the model's ``expected_variance`` at the observed mean and ``expected_detected`` at the input.
    cells
        One row per cell of the input: totals, size factors, ``batch`` if any, and ``status``.
    batches
        ``cells`` and ``eta`` of each batch, or None. Counts were divided by this η, so `noise` has η = 1.
    noise
        The four technical parameters.
    estimator
        ``published`` (from detection rates and Fano factors) or ``variances`` (the weighted fit).
    misfit_p_value
        Of the published estimates against the spike-ins' variances; small where they do not fit.
    notes
        What the reader of the results should know, in sentences.
    """

    genes: pd.DataFrame
    spikes: pd.DataFrame
    cells: pd.DataFrame
    batches: pd.DataFrame | None
    noise: TechnicalNoise
    estimator: str
    misfit_p_value: float
    notes: tuple[str, ...]
    kind: str
    procedure: str
    bootstrap: int
