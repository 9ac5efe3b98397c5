"""The papers' claims, one file for each paper."""

import math
from functools import cache
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ConfigDict, RootModel

from analysis.datasets.validated import read_yaml
from analysis.errors import InputError

PAPERS = {"length_bias": "Gorin & Pachter 2023", "allelic_noise": "Kim et al. 2015"}  # by claims file


class Claim(BaseModel):
    """A published statement, as one number and the range in which ours agrees.

    Attributes
    ----------
    accept
        The range, ends included, in which our value agrees with the paper; None is no limit. The ranges were
        set from the published results, before any notebook had run. Where a paper gives words and no number,
        the range is our reading of those words.
    needs
        The least that can test the claim: any ``real`` data, a ``subset`` of the paper's data, or its
        ``original`` data. On less, our value is shown and the claim is not testable.
    recovery
        On simulated data, how far our value may lie from the planted one.
    """

    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True)

    source: str
    claim: str
    published: str
    accept: tuple[float | None, float | None]
    needs: Literal["original", "subset", "real"] = "real"
    recovery: float | None = None

    @property
    def bounds(self) -> tuple[float, float]:
        """The accepted range, ends included."""
        low, high = self.accept
        return -math.inf if low is None else low, math.inf if high is None else high

    @property
    def tolerance(self) -> str:
        """The accepted range in words."""
        low, high = self.accept
        if low is None or high is None:
            return f"at most {high:g}" if low is None else f"at least {low:g}"
        return f"exactly {low:g}" if low == high else f"from {low:g} to {high:g}"


@cache
def published() -> dict[str, Claim]:
    """Every claim, by id."""
    files = [
        read_yaml(Path(__file__).with_name(f"{paper}.yaml"), RootModel[dict[str, Claim]]) for paper in PAPERS
    ]
    return {key: claim for file in files for key, claim in file.root.items()}


def lookup(claim: str) -> Claim:
    """The claim with that id."""
    if claim not in published():
        raise InputError(f"neither paper has the claim {claim!r}")
    return published()[claim]
