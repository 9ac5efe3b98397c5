"""From the effects on each quantity to what a reader wants: fold changes, and the cause of a change."""

import numpy as np
from scipy.special import ndtri, softmax, stdtrit

from analysis.kinetics.contrasts.regression import Effect

CHANGES = {
    "size": "Bursts changed in size.",
    "shape": "The shape of the extrinsic model changed.",
    "frequency": "Bursts changed in frequency: both counts moved alike, and burst size did not.",
    "both": "Bursts changed in both size and frequency.",
    "splicing": "The splicing rate changed: the unspliced count moved, and the spliced did not.",
    "degradation": "The degradation rate changed: the spliced count moved, and the unspliced did not.",
    "several": "More than one thing changed, other than just size and frequency.",
    "unresolved": "Something changed, but two causes explain it about equally well.",
    "none": "No change was found.",
    "incomplete": "No change was found, but a group was left out, as its fit was rejected.",
    "not_tested": "The gene could not be tested; its status says why.",
}
UNCALLED = ("none", "incomplete", "not_tested")

# The prior of a log2 fold change is a mixture of normals, with tails about as heavy as Cauchy's.
_PRIOR_SD = np.array([0.5, 1, 2, 4, 8])
_PRIOR_WEIGHT = 1 / _PRIOR_SD
_FURTHER_CAUSE = 6.63  # χ² at P = 0.01: what a second or third cause must explain
_CLEAR_LEAD = 3.84  # χ² at P = 0.05: by how much one cause must beat another


def shrink(effect: Effect, counting: np.ndarray, between: np.ndarray) -> dict[str, np.ndarray]:
    """The posterior mean of an effect and its 95% interval, under the suffixes "", "_low" and "_high".

    It is shrunk by its `counting` variance, so few counts cannot give a large change. The variance
    `between` samples widens the interval.
    """
    value, total = effect.value[:, None], _PRIOR_SD**2 + counting[:, None]
    weights = softmax(np.log(_PRIOR_WEIGHT) - (np.log(total) + value**2 / total) / 2, axis=1)
    kept = _PRIOR_SD**2 / total
    mean = (weights * kept * value).sum(axis=1)
    variance = (weights * (kept * counting[:, None] + (kept * value - mean[:, None]) ** 2)).sum(axis=1)
    reach = stdtrit(effect.df, 0.975) * np.sqrt(variance + between)
    return {"": mean, "_low": mean - reach, "_high": mean + reach}


def causes(effects: dict[str, Effect], first_parameter: str) -> np.ndarray:
    """The simplest cause of each gene's change; `first_parameter` is ``size``, ``shape`` or "" if none.

    A single cause leaves two quantities as they were, so it is judged by the χ² of those two.
    """
    moved = {
        name: np.nan_to_num(ndtri(np.maximum(e.p_value, 1e-300) / 2) ** 2) for name, e in effects.items()
    }
    single = {
        "frequency": moved["b"] + moved["ratio"],
        "splicing": moved["b"] + moved["spliced"],
        "degradation": moved["b"] + moved["unspliced"],
    }
    if first_parameter:
        single[first_parameter] = np.maximum(moved["beta"], moved["gamma"]) + moved["ratio"]
    # Two causes leave one quantity as it was, and three none. Unless that is the ratio, it must have moved.
    both = _FURTHER_CAUSE + moved["ratio"]
    spared = np.minimum.reduce([moved["b"], moved["beta"], moved["gamma"]])
    several = np.where(
        moved["ratio"] > _CLEAR_LEAD, _FURTHER_CAUSE + np.minimum(spared, _FURTHER_CAUSE), np.inf
    )
    compound = (
        {"both": both, "several": several}
        if first_parameter == "size"
        else {"several": np.minimum(both, several)}
    )
    misfits = np.array([*single.values(), *compound.values()])
    best, runner_up = np.sort(misfits[: len(single)], axis=0)[:2]
    tied = (misfits.argmin(axis=0) < len(single)) & (runner_up - best < _CLEAR_LEAD)
    return np.where(tied, "unresolved", np.array([*single, *compound])[misfits.argmin(axis=0)])
