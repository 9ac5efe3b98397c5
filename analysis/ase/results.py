"""What `stochastic_ase` returns."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from analysis.ase.calls import FEW_CELLS, FRAGILE, TOO_FEW
from analysis.ase.checks import RedrawCheck, SpikeCheck
from analysis.ase.settings import NullName
from analysis.ase.spike_ins.model import AlleleNoise
from analysis.ase.typical import TypicalRho
from analysis.noise import TechnicalNoise
from analysis.stored import stored

#: What a called feature varies more than, under each null.
YARDSTICKS = {
    "expression": "is typical of genes of like expression",
    "binomial": "random sampling of molecules explains",
    "spike-ins": "the technical noise of spike-ins explains",
}
#: A warning is given when the median p-value of at least this many genes is below this, for these reasons.
MIN_FOR_MEDIAN, SUSPECT_MEDIAN = 20, 0.25
EXCUSES = {
    "binomial": "Bursts do that, but so does a molecule that yields several UMIs. Counts cannot tell which.",
    "spike-ins": "Bursts do that, but so do rows that add up SNPs, and spike-ins from other cells than "
    "these. Rarely detected genes are needed to allow for those.",
}


@stored("ase.StochasticASE")
@dataclass(frozen=True, eq=False)
class StochasticASE:
    """The stochastic ASE test of every feature, with effect sizes.

    Attributes
    ----------
    features
        The columns of `allelic_ratios`, with ``gene`` where known. The test: ``statistic`` (the variation of
        the allelic fraction over the null's, or the mean allelic ratio under ``procedure="published"``),
        ``z_score``, ``p_value``, ``q_value``, ``called``, ``status``, ``null_rho`` and ``detectable_rho``.
        Estimates, each with a 95% interval from ``_low`` to ``_high``: ``rho``, ``allelic_fraction``,
        ``shared_cv2``, ``allelic_cv2`` and, for UMIs, ``bursts_a`` and ``bursts_b``. The test of a fixed
        imbalance: ``imbalance_p_value``, ``imbalance_q_value`` and ``imbalanced``.
    genes
        The same for each gene's pooled SNPs, after ``snps``, ``snps_pooled`` and ``top_snp``; None when the
        features have no genes.
    cells
        ``gene_size_factor`` and ``status`` of every cell, and with spike-ins its ``spike_size_factor``.
    noise
        The model behind the null of `table`; None for the binomial.
    check
        How the test did on held-out spike-ins or, without them, on redrawn counts.
    settings
        ``kind``, ``null``, ``procedure``, ``alpha``, the range of allelic fractions that counts as
        ``balanced``, and ``lengths``: whether they were used.
    redrawn
        How the test did on redrawn counts. This and `shares` are None in results of format 1.
    shares
        For each row of `table`, the observed and the expected histogram of allele A's share of a cell, in
        fifths, over the cells with two or more counts. The expectation is for ``null_rho``.
    """

    features: pd.DataFrame
    genes: pd.DataFrame | None
    cells: pd.DataFrame
    noise: AlleleNoise | TechnicalNoise | TypicalRho | None
    check: SpikeCheck | RedrawCheck
    settings: dict[str, Any]
    redrawn: RedrawCheck | None = None
    shares: np.ndarray | None = None

    @property
    def table(self) -> pd.DataFrame:
        """The results by gene: `genes` where SNPs were pooled, and otherwise `features`."""
        return self.features if self.genes is None else self.genes

    @property
    def null(self) -> NullName:
        """The null that was tested."""
        return self.settings.get("null", "spike-ins")

    @property
    def question(self) -> str:
        """The question that the p-values answer."""
        return f"Does a gene's allelic balance vary between cells more than {YARDSTICKS[self.null]}?"

    @property
    def checks(self) -> list[SpikeCheck | RedrawCheck]:
        """Every check that the run made."""
        on_spikes = [self.check] if isinstance(self.check, SpikeCheck) else []
        return [*on_spikes, *([self.redrawn] if self.redrawn else [])]

    @property
    def null_too_wide(self) -> bool:
        """Whether well-expressed features vary clearly less than the spike-ins say that they must.

        The test then misses most stochastic features. The usual cause is that allele counts hold only the
        reads over SNPs, while a spike-in's count holds all of its reads.
        """
        tested = self.features[self.features["status"] == "ok"]
        level = tested["mean_a"] + tested["mean_b"]
        top = tested.loc[level >= level.quantile(0.75), "p_value"]
        return bool(self.null == "spike-ins" and len(top) >= MIN_FOR_MEDIAN and top.median() > 0.99)

    @property
    def warnings(self) -> list[str]:
        """What a reader of the calls has to know."""
        found = [check.message for check in self.checks if check.verdict != "holds"]
        status = self.features["status"]
        if (status == TOO_FEW).any() and not status.isin(["ok", FRAGILE]).any():
            found.append(
                f"No gene can be called: that takes more than {FEW_CELLS} cells with two or more counts. "
                "The tables still hold p-values."
            )
        if isinstance(self.noise, AlleleNoise) and self.noise.feature_factor > 1:
            found.append(
                "Rarely detected genes show more counts for a molecule than the spike-ins do, as when rows "
                "add up SNPs. The null was widened to match, which costs power."
            )
        if self.null_too_wide:
            found.append(
                "The alleles vary much less than the spike-ins predict, so the test has little power here "
                "and a lack of calls shows nothing. Allele counts usually hold only part of a molecule's "
                "reads; effective lengths of the features, with those of the spike-ins, allow for that. The "
                "null of like expression does not need them."
            )
        tested = self.features[status.isin(["ok", FRAGILE])]
        if (
            self.null != "expression"
            and len(tested) >= MIN_FOR_MEDIAN
            and tested["p_value"].median() < SUSPECT_MEDIAN
        ):
            found.append(
                f"Even the median gene varies more than {YARDSTICKS[self.null]}. {EXCUSES[self.null]}"
            )
        return found
