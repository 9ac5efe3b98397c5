"""From counts to the `Data` of each sample of cells, on one list of genes and one scale of size."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from analysis.errors import InputError
from analysis.kinetics.counts import checks
from analysis.kinetics.counts.droplets import blank_cells
from analysis.kinetics.counts.layers import Counts
from analysis.kinetics.counts.selection import Genes, candidates, past_limits, require_genes
from analysis.kinetics.counts.sizes import Factors, SizeFactors, choose_factors
from analysis.kinetics.counts.strata import stratify
from analysis.kinetics.counts.tally import tally
from analysis.kinetics.estimation.data import MEANS, Data
from analysis.kinetics.estimation.options import Options
from analysis.kinetics.results import Settings

logger = logging.getLogger(__name__)


def cells_to_fit(counts: Counts, options: Options) -> np.ndarray:
    """A mask of the cells that are not blank."""
    if counts.n_cells < 2 or not counts.adata.n_vars:
        raise InputError(f"there is nothing to fit in {counts.n_cells} cells x {counts.adata.n_vars} genes")
    blank = blank_cells(counts) & (not options.published)
    if blank.any():
        logger.info("Left out %s cells that have no counts.", f"{blank.sum():,}")
    return ~blank


@dataclass(frozen=True, eq=False)
class Prepared:
    """Counts that passed their checks, with the table of `candidates` and the cells' factors."""

    counts: Counts
    table: pd.DataFrame
    factors: Factors
    settings: Settings

    @classmethod
    def of(
        cls,
        counts: Counts,
        options: Options,
        genes: Genes,
        size_factors: SizeFactors,
        samples: Sequence[np.ndarray] = (),
    ) -> "Prepared":
        """`samples` parts the cells, by position, into those that will be fitted apart."""
        by_length = options.capture.by_length
        table = candidates(counts, genes, options.covariate if by_length else None, options.published)
        usual_range = options.searches and options.limits is None  # which is for UMIs
        if by_length and options.covariate == "length":
            checks.check_spans(table["length"], compact_genome=bool(counts.adata.uns.get("compact_genome")))
        if by_length:
            checks.check_layer_order(counts, table["length"])
        if options.capture.limits is not None:
            checks.check_umis(counts, refuse=usual_range)
        if options.published and isinstance(size_factors, str) and size_factors == "auto":
            size_factors = None
        factors = choose_factors(counts, size_factors, samples)
        names = options.model, options.noise, options.procedure, options.covariate
        return cls(counts, table, factors, Settings(*names, factors.size, unspliced_share=factors.share))

    def whole(self) -> Data:
        """All cells as one sample, with a row for every gene."""
        table = self.table.copy()
        too_high = (table["status"] == "ok") & past_limits(self.counts.per_gene.largest)
        table.loc[too_high, "status"] = "count_limit"
        require_genes(table)
        everyone = np.arange(self.counts.n_cells), stratify(self.factors.values)
        [histograms] = tally(self.counts, np.flatnonzero(table["status"] == "ok"), [everyone])
        return Data(table, histograms, self.settings)

    def apart(self, samples: Sequence[np.ndarray]) -> list[Data]:
        """Each sample, with rows for the selected genes alone. A count past the limits costs only its own."""
        selected = np.flatnonzero(self.table["status"] == "ok")
        strata = [(rows, stratify(self.factors.values[rows])) for rows in samples]
        found = []
        for histograms in tally(self.counts, selected, strata):
            table, too_high = self.table.iloc[selected].copy(), past_limits(histograms.shapes - 1)
            table[MEANS] = histograms.means
            table.loc[too_high, "status"] = "count_limit"
            require_genes(table)
            data = Data(table, histograms, self.settings)
            found.append(data.take(np.flatnonzero(~too_high)) if too_high.any() else data)
        return found
