"""The paragraph of methods in the report of ``scnoise fit``."""

import numpy as np

from analysis import __version__
from analysis.commands.fit_inputs import FitInputs
from analysis.kinetics.results import Sampling, Settings

_MODELS = {
    "bursty": "a model of geometric transcriptional bursts, followed by first-order splicing and degradation",
    "constitutive": "a model of constant transcription, followed by first-order splicing and degradation",
    "extrinsic": "a model whose constant transcription rate is gamma-distributed across cells",
    "delay": "a model of geometric bursts with first-order splicing and a fixed lifetime of spliced RNA",
    "delayed_splicing": "a model of geometric bursts with a fixed splicing time and first-order degradation",
    "cir": "a model whose transcription rate follows a Cox-Ingersoll-Ross process",
}
_NOISE = {
    "poisson": "Capture was Poisson, at one rate for unspliced and one for spliced molecules.",
    "bernoulli": "Capture was Bernoulli, with one probability for unspliced and one for spliced molecules.",
    "none": "Technical noise was not modelled.",
}
_RATES = {"length": ("Cᵤ", "λₛ"), "poisson": ("λᵤ", "λₛ"), "bernoulli": ("pᵤ", "pₛ")}
_HOW = {
    "estimated": "were estimated from all genes together",
    "unidentified": "were poorly determined by the data",
    "grid": "were taken from the best point of a grid",
    "fixed": "were given",
}
_FILTERS = {
    "default": "either species had a mean above 0.01 (or 100 UMIs) and a maximum above 3",
    "published": "both species had a mean above 0.01 and a maximum above 3 and below 400",
}


def sampling_sentence(sampling: Sampling, settings: Settings) -> str:
    """The capture rates at which the genes were fitted, and where they came from."""
    if settings.noise == "none":
        return ""
    values = [
        f"log₁₀ {name} = {value:.2f}".replace("-", "−")
        for name, value in zip(_RATES[settings.noise], sampling.point, strict=True)
    ]
    if sampling.covariance is not None and len(sampling.covariance) == 3:
        values.append(f"length exponent = {sampling.exponent:.2f}")
    if sampling.covariance is not None and sampling.status == "estimated":
        errors = np.sqrt(np.diag(sampling.covariance))
        values = [f"{value} (s.e. {error:.2g})" for value, error in zip(values, errors, strict=True)]
    return (
        f"The rates at which unspliced and spliced molecules are captured {_HOW[sampling.status]}: "
        f"{', '.join(values)}."
    )


def methods(inputs: FitInputs, settings: Settings, sampling: Sampling, n_cells: int) -> str:
    """A paragraph that a user can adapt for a paper."""
    kept = "" if inputs.threshold is None else f" with more than {inputs.threshold:g} UMIs"
    procedure = " with the paper's own procedure" if settings.procedure == "published" else ""
    covariate = "gene length" if settings.covariate == "length" else "the number of poly(A) tracts"
    growth = covariate if sampling.exponent == 1 else f"{covariate} to the power {sampling.exponent:.2f}"
    sentences = [
        f"The joint distribution of each gene's unspliced and spliced counts in {n_cells:,} cells{kept} was "
        f"fitted by maximum likelihood to the steady state of {_MODELS[settings.model]} (Gorin & Pachter "
        f"2023), using scnoise {__version__}{procedure}."
    ]
    if inputs.genes is None:
        sentences.append(f"Genes were fitted if {_FILTERS[settings.procedure]}.")
    by_length = f"Capture was Poisson, with the unspliced rate proportional to {growth}."
    sentences += [_NOISE.get(settings.noise, by_length), sampling_sentence(sampling, settings)]
    if settings.size_factors:
        factors = "a factor for each species" if settings.unspliced_share else "a size factor"
        sentences.append(f"In each cell, capture was scaled by {factors}, measured from its weighted totals.")
    if inputs.group_by:
        sentences.append(f"Cells were grouped by {inputs.group_by}, and all groups shared the capture rates.")
    sentences.append("Fits were rejected if they failed a goodness-of-fit test.")
    return " ".join(filter(None, sentences))
