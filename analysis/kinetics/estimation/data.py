"""What is being fitted: one sample of cells, as histograms, with its models."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from analysis.kinetics.core.histograms import Histograms
from analysis.kinetics.core.likelihood import Problem, make_problem
from analysis.kinetics.models import Model, Noise, look_up
from analysis.kinetics.results import Fit, Sampling, Settings
from analysis.procedure import is_published

MEANS = ["mean_unspliced", "mean_spliced"]
_SLOWEST_RATE = -4.5  # log10


@dataclass(frozen=True, eq=False)
class Data:
    """`table` has lengths, means and statuses (see `candidates`); arrays have the genes of `histograms`."""

    table: pd.DataFrame
    histograms: Histograms
    settings: Settings

    @classmethod
    def of(cls, fit: Fit, model: str | None = None) -> Data:
        """The data behind a fit, for the same model or another."""
        kept = fit.genes.columns.intersection(["length", fit.settings.covariate, *MEANS, "status"])
        return cls(fit.genes[kept], fit.histograms, replace(fit.settings, model=model or fit.settings.model))

    def take(self, rows: np.ndarray) -> Data:
        """The fitted genes at these positions."""
        return replace(self, histograms=self.histograms.take(rows))

    @property
    def model(self) -> Model:
        """The model of transcription."""
        return look_up(self.settings.model, self.settings.noise)[0]

    @property
    def noise(self) -> Noise:
        """The model of capture."""
        return look_up(self.settings.model, self.settings.noise)[1]

    @property
    def published(self) -> bool:
        """Whether the paper's own steps are followed."""
        return is_published(self.settings.procedure)

    @property
    def has_bursts(self) -> bool:
        """Whether the model's first parameter is a burst size."""
        return self.model.names[0] == "b"

    @cached_property
    def problem(self) -> Problem:
        """The two models in the form that the kernels take.

        A mean is b/β or b/γ, so the paper's bounds on the rates would force large bursts on an abundant
        gene. By default the rates may be lower.
        """
        problem = make_problem(self.model, self.noise, self.histograms.sizes)
        if self.has_bursts and not self.published:
            problem.lower[1:3] = _SLOWEST_RATE
        return problem

    @cached_property
    def log_lengths(self) -> np.ndarray:
        """log10 of the covariate; zeros if the noise does not depend on it."""
        if not self.noise.by_length:
            return np.zeros(len(self.histograms.genes))
        return np.log10(self.table.loc[self.histograms.genes, self.settings.covariate].to_numpy())

    @cached_property
    def votes(self) -> np.ndarray:
        """Which genes could have a say in the sampling point: those with counts of both species."""
        return self.histograms.means.min(axis=1) > 0

    def capture_rates(self, sampling: Sampling) -> np.ndarray:
        """(genes, 2): log10 λ_u and λ_s."""
        return capture_slopes(self.log_lengths) @ [*sampling.point, sampling.exponent]


def capture_slopes(log_lengths: np.ndarray) -> np.ndarray:
    """(genes, 2, 3): the derivatives of log10 λ_u and λ_s in log10 C_u, log10 λ_s and the exponent."""
    slopes = np.tile(np.eye(2, 3), (len(log_lengths), 1, 1))
    slopes[:, 0, 2] = log_lengths
    return slopes
