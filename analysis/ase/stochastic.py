"""The stochastic ASE test, from counts to calls."""

from __future__ import annotations

import logging
import os
from concurrent.futures import ThreadPoolExecutor
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from analysis.ase.calls import gene_calls, significance_level, with_calls
from analysis.ase.cells import describe_cells
from analysis.ase.ratios import AlleleCounts, summarise
from analysis.ase.results import StochasticASE
from analysis.ase.spikes import Spikes, null_of
from analysis.errors import InputError
from analysis.procedure import is_published

if TYPE_CHECKING:
    from anndata import AnnData

logger = logging.getLogger(__name__)

FEW_SPIKES = 20


def stochastic_ase(
    alleles: AnnData,
    spikes: AnnData,
    *,
    kind: str,
    procedure: str = "default",
    alpha: float | None = None,
    jobs: int | None = None,
    progress: bool = False,
) -> StochasticASE:
    """Find features whose allelic balance varies between cells by more than technical noise explains.

    A fixed imbalance, as in imprinting, is not stochastic. Nothing is simulated, so there is no seed.

    Parameters
    ----------
    alleles
        Cells x features (SNPs or genes) with raw counts in the layers ``allele_a`` and ``allele_b``.
        ``var["gene"]`` gives gene-level calls. For reads, an effective ``var["length"]`` in bases is used if
        the spike-ins have lengths too.
    spikes
        Cells x features with raw counts in ``X``. ``var["molecules"]`` holds each spike-in's input per cell,
        and NaN for any genes. Cells are matched to those of `alleles` by name.
    kind
        ``"umi"`` or ``"reads"``.
    procedure
        ``"published"`` takes the paper's null and its rule for calls. That null is too liberal on reads.
    alpha
        The false discovery rate of the calls (0.05), or under ``"published"`` the p-value below which they
        are made (0.001).
    jobs
        Threads; by default one for each core. Results do not depend on it.
    """
    from tqdm.auto import tqdm

    alpha = significance_level(alpha, procedure)
    if jobs is not None and jobs < 1:
        raise InputError(f"jobs must be at least 1, not {jobs}")
    counts, lengths = AlleleCounts(alleles), _lengths(alleles.var)
    control = Spikes.of(spikes, kind=kind, procedure=procedure, lengths=lengths is not None)
    if control.lengths is None:
        if lengths is not None and kind == "reads":
            logger.warning("The features' lengths are not used: that needs a length for every spike-in too.")
        lengths = None
    spike_size = pd.Series(control.size(), control.counts.columns)
    cells = describe_cells(alleles.obs_names, counts, spikes, spike_size, kind=kind, procedure=procedure)
    noise, check = control.fit(spike_size.to_numpy()), control.check()
    if check.verdict != "holds":
        logger.warning(check.message)
    if (seen := control.counts.any(axis=1).sum()) < FEW_SPIKES:
        logger.warning(f"Only {seen} spike-ins are detected, so technical noise is poorly determined.")

    used = (cells["status"] != "no counts").to_numpy()
    size = cells["gene_size_factor" if is_published(procedure) else "spike_size_factor"].to_numpy()[used]

    def test(rows: slice) -> pd.DataFrame:
        a, b = (np.compress(used, block, axis=1) for block in counts.block(rows))
        null = null_of(noise, a, b, size, None if lengths is None else lengths[rows])
        return summarise(a, b).assign(statistic=null.statistic(), p_value=null.p_values())

    blocks = list(counts.blocks())
    with ThreadPoolExecutor(jobs or os.cpu_count()) as pool:
        tested = tqdm(pool.map(test, blocks), "Testing", len(blocks), disable=not progress, unit="block")
        features = pd.concat(tested).set_axis(alleles.var_names.rename("feature"))
    features.loc[features["cells"] == 0, "p_value"] = np.nan
    features = with_calls(features, procedure, alpha)
    one_allele = features["fraction_a"].isin([0, 1])
    features["status"] = np.select(
        [features["cells"] == 0, one_allele], ["no counts", "one allele only"], "ok"
    )

    genes = None
    if "gene" in alleles.var:
        features.insert(0, "gene", alleles.var["gene"].to_numpy(object))
        genes = gene_calls(features, procedure=procedure, alpha=alpha)
    settings = {"kind": kind, "procedure": procedure, "alpha": alpha, "lengths": lengths is not None}
    result = StochasticASE(features, genes, cells, noise, check, settings)
    if result.null_too_wide:
        logger.warning(
            "The alleles vary much less than the spike-ins predict, so the test has little power here and a "
            "lack of calls shows nothing. Allele counts usually hold only part of a molecule's reads; "
            "effective lengths of the features, with those of the spike-ins, allow for that."
        )
    return result


def _lengths(var: pd.DataFrame) -> np.ndarray | None:
    """The features' effective lengths, NaN where unknown; None unless most have one."""
    if "length" not in var:
        return None
    if not pd.api.types.is_numeric_dtype(var["length"]):
        raise InputError("var['length'] must hold numbers of bases")
    lengths = var["length"].to_numpy(float, na_value=np.nan)
    known = np.isfinite(lengths) & (lengths > 0)
    return np.where(known, lengths, np.nan) if known.mean() > 0.5 else None
