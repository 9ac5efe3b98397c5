"""What `stochastic_ase` returns."""

from dataclasses import dataclass
from typing import Any

import pandas as pd
from scipy import special

from analysis.ase.spike_ins.model import AlleleNoise
from analysis.noise import TechnicalNoise
from analysis.stored import stored

MIN_PAIRS = 20
#: The largest acceptable share of spike-in pairs below each level.
LIMITS = {0.05: 0.08, 0.001: 0.01}


@stored("ase.SpikeCheck")
@dataclass(frozen=True, eq=False)
class SpikeCheck:
    """The test applied to pairs of spike-ins with equal input, none of which its fit had seen.

    Attributes
    ----------
    pairs
        ``spike_a``, ``spike_b``, their input ``molecules`` and the ``p_value``.
    """

    pairs: pd.DataFrame

    def share_below(self, level: float) -> float:
        """The share of pairs with a p-value below `level`; NaN without pairs."""
        return float((self.pairs["p_value"] < level).mean())

    @property
    def verdict(self) -> str:
        """``"holds"``, ``"too few pairs"``, or ``"too liberal"``: past a limit by more than chance."""
        if len(self.pairs) < MIN_PAIRS:
            return "too few pairs"
        # The k spike-ins of one input make many pairs but only k - 1 independent comparisons.
        spikes = pd.concat([self.pairs["spike_a"], self.pairs["spike_b"]])
        independent = spikes.nunique() - self.pairs["molecules"].nunique()
        for level, limit in LIMITS.items():
            hits = self.share_below(level) * independent
            if hits > limit * independent and special.betainc(hits, independent - hits + 1, level) < 0.02:
                return "too liberal"
        return "holds"

    @property
    def message(self) -> str:
        """The outcome in a sentence or two."""
        if self.verdict == "too few pairs":
            return (
                f"The test could not be checked: it takes {MIN_PAIRS} pairs of detected spike-ins of equal "
                f"input, and there are {len(self.pairs)}."
            )
        shares = (
            f"Of {len(self.pairs)} held-out pairs of spike-ins of equal input, {self.share_below(0.05):.1%} "
            f"reach P < 0.05 and {self.share_below(0.001):.1%} reach P < 0.001"
        )
        if self.verdict == "holds":
            return f"{shares}, which is compatible with a test that holds its level."
        return f"{shares}: the test is too liberal on these data, and its calls cannot be trusted."


@stored("ase.StochasticASE")
@dataclass(frozen=True, eq=False)
class StochasticASE:
    """The stochastic ASE test of every feature.

    Attributes
    ----------
    features
        The columns of `allelic_ratios`, with ``gene`` where known, and ``statistic``, ``p_value``,
        ``q_value``, ``called`` and ``status``. The statistic is the variation of the allelic fraction over
        its technical expectation, or the mean allelic ratio under ``procedure="published"``.
    genes
        The table of `gene_calls`; None when the features have no genes.
    cells
        ``spike_size_factor``, ``gene_size_factor`` and ``status`` of every cell.
    noise
        The technical model behind the null.
    check
        How the test did on held-out spike-ins.
    settings
        ``kind``, ``procedure``, ``alpha``, and ``lengths``: whether they were used.
    """

    features: pd.DataFrame
    genes: pd.DataFrame | None
    cells: pd.DataFrame
    noise: AlleleNoise | TechnicalNoise
    check: SpikeCheck
    settings: dict[str, Any]

    @property
    def null_too_wide(self) -> bool:
        """Whether well-expressed features vary clearly less than technical noise alone should make them.

        The test then misses most stochastic features. The usual cause is that allele counts hold only the
        reads over SNPs, while a spike-in's count holds all of its reads.
        """
        tested = self.features[self.features["status"] == "ok"]
        level = tested["mean_a"] + tested["mean_b"]
        top = tested.loc[level >= level.quantile(0.75), "p_value"]
        return bool(len(top) >= 20 and top.median() > 0.99)
