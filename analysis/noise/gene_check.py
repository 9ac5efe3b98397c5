"""A check of the technical model against the genes, which it was not fitted to."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

MIN_GENES = 8
#: Technical variance may exceed the observed by this factor, and by what chance adds with few cells.
MOST_TECHNICAL = 1.05
#: A gene is scarce when its technical CV² is above this: for UMIs, under one count in two cells.
SCARCE_CV2 = 2.0
#: Sampling rules the variance of scarce genes, so the typical one cannot be far above the model.
LEAST_TECHNICAL = 0.5


@dataclass(frozen=True)
class GeneCheck:
    """Technical over observed variance, at either end of expression. NaN where there are too few genes.

    Attributes
    ----------
    abundant
        The median in the most expressed fifth of the detected genes. It cannot truly exceed 1.
    scarce
        The median in scarce genes. It should be near 1.
    limit
        The highest `abundant` that passes.
    """

    abundant: float
    scarce: float
    limit: float

    @classmethod
    def of(
        cls, genes: pd.DataFrame, technical: pd.Series, is_abundant: pd.Series, n_cells: int
    ) -> "GeneCheck":
        """From the gene table of a decomposition, and each gene's technical variance."""
        ratio = technical / genes["variance"]
        abundant = ratio[is_abundant]
        # The variance of a gene with fewer than five molecules in all cells together says nothing.
        scarce = ratio[(technical / genes["mean"] ** 2).between(SCARCE_CV2, n_cells / 5)]
        return cls(
            float(abundant.median()) if len(abundant) >= MIN_GENES else np.nan,
            float(scarce.median()) if len(scarce) >= MIN_GENES else np.nan,
            MOST_TECHNICAL + 1 / np.sqrt(n_cells),
        )

    @property
    def verdict(self) -> Literal["holds", "noise overstated", "noise understated", "too few genes"]:
        """The outcome in a word or two."""
        if self.abundant > self.limit:
            return "noise overstated"
        if self.scarce < LEAST_TECHNICAL:
            return "noise understated"
        return "too few genes" if np.isnan(self.abundant) else "holds"

    @property
    def failed(self) -> bool:
        """Whether the genes contradict the model."""
        return self.verdict in ("noise overstated", "noise understated")

    @property
    def message(self) -> str:
        """The outcome in a sentence or two."""
        if self.verdict == "too few genes":
            return "Too few genes are detected to check the technical model against them."
        if self.verdict == "noise understated":
            return (
                f"Scarce genes, whose variance should be mostly technical, vary {1 / self.scarce:.1f} times "
                "as much as the model predicts, so technical noise is probably counted as biological. Are "
                "these reads rather than UMIs, or a mixture of very different cells?"
            )
        found = f"Technical variance is {self.abundant:.2f} times the observed in the median abundant gene"
        if self.verdict == "holds":
            return f"{found}, so the model fits within what the genes show."
        return (
            f"{found}, which is impossible. The model overstates the genes' noise, so biological shares are "
            "too low and a lack of calls shows nothing."
        )
