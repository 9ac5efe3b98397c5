"""What a variance decomposition returns."""

from dataclasses import dataclass

import pandas as pd

from analysis.noise.gene_check import GeneCheck
from analysis.noise.model import TECHNICAL_TERMS, TechnicalNoise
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
        ``status`` is ``ok``, ``not detected``, ``no length``, or ``spike-in`` for one without an amount.
    spikes
        One row per spike-in: input ``molecules``, ``mean``, ``variance`` and ``detected`` (share of cells),
        with the model's ``expected_variance`` at the observed mean and ``expected_detected`` at the input.
    cells
        One row per cell of the input: totals, size factors, ``batch`` if any, and ``status``: ``ok``,
        ``no gene counts``, ``no spike-in counts``, ``failed well`` or ``batch too small``.
    batches
        ``cells`` and ``eta`` of each batch, or None. Spike-ins were divided by this η, so `noise` has η = 1,
        and genes by ``gene_divisor``.
    noise
        The four technical parameters.
    estimator
        ``published`` (from detection rates and Fano factors), ``variances`` (the weighted fit), or
        ``sampling`` where there are no spike-ins.
    misfit_p_value
        Of the published estimates against the spike-ins' variances; small where they do not fit.
    notes
        What the reader of the results should know, in sentences.
    shared
        The part of the variance of the spike-ins' yield between cells that counts as the genes' technical
        noise: 1 unless the genes' totals contradict that, and NaN without spike-ins.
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
    shared: float = 1.0

    @property
    def n_cells(self) -> int:
        """The cells that were used."""
        return int((self.cells["status"] == "ok").sum())

    @property
    def technical_variance(self) -> pd.Series:
        """Each gene's four technical terms together."""
        return self.genes[list(TECHNICAL_TERMS)].sum(axis=1, skipna=False)

    @property
    def abundant(self) -> pd.Series:
        """Whether each gene is in the most expressed fifth of those detected."""
        mean = self.genes["mean"]
        return mean >= mean[mean > 0].quantile(0.8)

    @property
    def check(self) -> GeneCheck:
        """Whether the genes bear out the technical model, with a ``verdict`` and a ``message``."""
        return GeneCheck.of(self.genes, self.technical_variance, self.abundant, self.n_cells)
