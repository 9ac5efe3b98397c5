"""Features against the technical noise that spike-ins show."""

import logging
import os
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np
import pandas as pd
from anndata import AnnData
from scipy import special

from analysis.ase.calls import FEW_CELLS
from analysis.ase.checks import SpikeCheck
from analysis.ase.counts import AlleleCounts
from analysis.ase.spike_ins.cells import describe_cells
from analysis.ase.spike_ins.conditional import ConditionalNull
from analysis.ase.spike_ins.controls import Noise, Null, Spikes, null_of
from analysis.ase.spike_ins.model import AlleleNoise
from analysis.ase.spike_ins.yields import with_yield_of_features
from analysis.errors import InputError
from analysis.noise import Kind
from analysis.procedure import Procedure

logger = logging.getLogger(__name__)

FEW_SPIKES = 20


def learn_from_spikes(
    counts: AlleleCounts,
    names: pd.Index,
    var: pd.DataFrame,
    spikes: AnnData,
    *,
    kind: Kind,
    procedure: Procedure,
) -> tuple[Noise, SpikeCheck, pd.DataFrame, np.ndarray | None]:
    """The technical model, its check, the table of cells, and the features' lengths if they can be used."""
    lengths = feature_lengths(var)
    control = Spikes.of(spikes, kind=kind, procedure=procedure, lengths=lengths is not None)
    if control.lengths is None:
        if lengths is not None and kind == "reads":
            logger.warning("The features' lengths are not used: that needs a length for every spike-in too.")
        lengths = None
    size = pd.Series(control.size(), control.counts.columns)
    cells = describe_cells(names, counts, spikes, size, kind=kind, procedure=procedure)
    noise = control.fit(size.to_numpy())
    if isinstance(noise, AlleleNoise):
        used = (cells["status"] != "no counts").to_numpy()
        depth = cells["spike_size_factor"].to_numpy()[used]
        noise = with_yield_of_features(noise, counts.cells(used).tally, depth, lengths)
    if (seen := control.counts.any(axis=1).sum()) < FEW_SPIKES:
        logger.warning(f"Only {seen} spike-ins are detected, so technical noise is poorly determined.")
    return noise, control.check(), cells, lengths


def feature_lengths(var: pd.DataFrame) -> np.ndarray | None:
    """The features' effective lengths, NaN where unknown; None unless most have one."""
    if "length" not in var:
        return None
    if not pd.api.types.is_numeric_dtype(var["length"]):
        raise InputError("var['length'] must hold numbers of bases")
    lengths = var["length"].to_numpy(float, na_value=np.nan)
    known = np.isfinite(lengths) & (lengths > 0)
    return np.where(known, lengths, np.nan) if known.mean() > 0.5 else None


@dataclass(frozen=True, eq=False)
class SpikeTest:
    """The features of `counts`, with their effective `lengths`, in the `cells` that are used."""

    counts: AlleleCounts
    noise: Noise
    cells: pd.DataFrame
    lengths: np.ndarray | None
    jobs: int | None = None
    progress: bool = False

    def null(self, a: np.ndarray, b: np.ndarray, rows: slice | np.ndarray) -> Null:
        """The null of features x cells counts that stand for the features `rows`."""
        size = self.cells["spike_size_factor" if isinstance(self.noise, AlleleNoise) else "gene_size_factor"]
        return null_of(
            self.noise, a, b, size.to_numpy(), None if self.lengths is None else self.lengths[rows]
        )

    def table(self) -> pd.DataFrame:
        """``statistic``, ``log_p``, and the ``centre`` and ``spread`` of logit ρ under the default null."""
        from tqdm.auto import tqdm

        def test(rows: slice) -> pd.DataFrame:
            null = self.null(*self.counts.block(rows), rows)
            table = pd.DataFrame({"statistic": null.statistic(), "log_p": np.log(null.p_values())})
            if isinstance(null, ConditionalNull):
                return table.assign(centre=special.logit(null.rho()), spread=null.spread)
            return table.assign(centre=np.nan, spread=np.nan)

        blocks = list(self.counts.blocks())
        with ThreadPoolExecutor(self.jobs or os.cpu_count()) as pool:
            tested = tqdm(
                pool.map(test, blocks), "Testing", len(blocks), disable=not self.progress, unit="block"
            )
            return pd.concat(tested, ignore_index=True)

    def retest(self, rows: np.ndarray) -> np.ndarray:
        """The p-values of some features, without the few cells that speak most against the null."""
        counts, p_values = self.counts.features(rows), np.empty(len(rows))
        for block in counts.blocks():
            a, b = counts.block(block)
            null = self.null(a, b, rows[block])
            assert isinstance(null, ConditionalNull)
            top = np.argsort(null.excess(), axis=1, kind="stable")[:, -FEW_CELLS:]
            for allele in (a, b):
                np.put_along_axis(allele, top, 0, axis=1)
            p_values[block] = self.null(a, b, rows[block]).p_values()
        return p_values

    def redrawn_p_values(self, rows: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """Draw some features from the null, and test them."""
        counts, p_values = self.counts.features(rows), np.empty(len(rows))
        for block in counts.blocks():
            drawn = self.null(*counts.block(block), rows[block]).redraw(rng)
            p_values[block] = self.null(*drawn, rows[block]).p_values()
        return p_values
