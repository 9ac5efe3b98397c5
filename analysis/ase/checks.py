"""How the test did where nothing should be found."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import special

from analysis.stored import stored

#: A check needs this many p-values.
MIN_TESTS = 20
#: The largest acceptable share of them below each level.
LIMITS = {0.05: 0.08, 0.001: 0.01}


class Check(ABC):
    """P-values of cases that follow the null, and whether too many of them are small."""

    #: The verdict when there are too few; what the cases are; and what a check lacks when there are too few.
    UNCHECKED: str
    CASES: str
    NEEDED: str

    @property
    @abstractmethod
    def p_values(self) -> np.ndarray:
        """One for each case."""

    @property
    def independent(self) -> int:
        """The number of independent tests that the p-values amount to."""
        return len(self.p_values)

    def share_below(self, level: float) -> float:
        """The share of p-values below `level`; NaN without any."""
        return float(np.mean(self.p_values < level)) if len(self.p_values) else np.nan

    @property
    def verdict(self) -> str:
        """``"holds"``, ``"too liberal"`` (past a limit by more than chance), or that cases are too few."""
        if len(self.p_values) < MIN_TESTS:
            return self.UNCHECKED
        for level, limit in LIMITS.items():
            hits = self.share_below(level) * self.independent
            if (
                hits > limit * self.independent
                and special.betainc(hits, self.independent - hits + 1, level) < 0.02
            ):
                return "too liberal"
        return "holds"

    @property
    def message(self) -> str:
        """The outcome in a sentence or two."""
        if self.verdict == self.UNCHECKED:
            return (
                f"The test could not be checked: it takes {MIN_TESTS} {self.NEEDED}, and there are "
                f"{len(self.p_values)}."
            )
        shares = (
            f"Of {len(self.p_values)} {self.CASES}, {self.share_below(0.05):.1%} reach P < 0.05 and "
            f"{self.share_below(0.001):.1%} reach P < 0.001"
        )
        if self.verdict == "holds":
            return f"{shares}, which is no more than chance allows."
        return f"{shares}: the test is too liberal on these data, and its calls cannot be trusted."


@stored("ase.SpikeCheck")
@dataclass(frozen=True, eq=False)
class SpikeCheck(Check):
    """The test applied to pairs of spike-ins with equal input, none of which its fit had seen.

    Attributes
    ----------
    pairs
        ``spike_a``, ``spike_b``, their input ``molecules`` and the ``p_value``.
    """

    pairs: pd.DataFrame

    UNCHECKED = "too few pairs"
    CASES = "held-out pairs of spike-ins of equal input"
    NEEDED = "pairs of detected spike-ins of equal input"

    @property
    def p_values(self) -> np.ndarray:
        """Of the pairs."""
        return self.pairs["p_value"].to_numpy()

    @property
    def independent(self) -> int:
        """The k spike-ins of one input make many pairs, but only k - 1 independent comparisons."""
        spikes = pd.concat([self.pairs["spike_a"], self.pairs["spike_b"]])
        return spikes.nunique() - self.pairs["molecules"].nunique()


@stored("ase.RedrawCheck")
@dataclass(frozen=True, eq=False)
class RedrawCheck(Check):
    """The test applied to the real features, after their counts were drawn anew from its null.

    It shows whether the p-values are accurate at these counts and numbers of cells. It cannot show whether
    the null describes the real cells.

    Attributes
    ----------
    drawn
        The p-values.
    """

    drawn: np.ndarray

    UNCHECKED = "too few features"
    CASES = "tests of counts that were redrawn with nothing to find"
    NEEDED = "redrawn features with enough counts"

    @property
    def p_values(self) -> np.ndarray:
        """Of the redrawn features."""
        return self.drawn
