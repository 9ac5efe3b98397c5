"""The stochastic ASE test, from counts to calls."""

import logging
import os
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
from anndata import AnnData

from analysis.ase.calls import gene_calls, significance_level, with_calls
from analysis.ase.ratios import AlleleCounts, summarise
from analysis.ase.results import StochasticASE
from analysis.ase.spike_ins.cells import describe_cells
from analysis.ase.spike_ins.controls import Noise, Null, Spikes, null_of
from analysis.ase.spike_ins.model import AlleleNoise
from analysis.errors import InputError
from analysis.noise import Kind
from analysis.procedure import Procedure

logger = logging.getLogger(__name__)

FEW_SPIKES = 20


def stochastic_ase(
    alleles: AnnData,
    spikes: AnnData,
    *,
    kind: Kind,
    procedure: Procedure = "default",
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

    def test(rows: slice) -> pd.DataFrame:
        null = _null(noise, cells, counts.block(rows), None if lengths is None else lengths[rows])
        return summarise(null.a, null.b).assign(statistic=null.statistic(), p_value=null.p_values())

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


def fitted_null(alleles: AnnData, result: StochasticASE) -> Null:
    """The null that `result` used, for the features of `alleles`: all that were tested, or some."""
    lengths = _lengths(alleles.var) if result.settings["lengths"] else None
    return _null(result.noise, result.cells, AlleleCounts(alleles).block(slice(None)), lengths)


def _null(
    noise: Noise, cells: pd.DataFrame, counts: Iterable[np.ndarray], lengths: np.ndarray | None
) -> Null:
    used = (cells["status"] != "no counts").to_numpy()
    size = cells["spike_size_factor" if isinstance(noise, AlleleNoise) else "gene_size_factor"]
    a, b = (np.compress(used, allele, axis=1) for allele in counts)
    return null_of(noise, a, b, size.to_numpy()[used], lengths)


def _lengths(var: pd.DataFrame) -> np.ndarray | None:
    """The features' effective lengths, NaN where unknown; None unless most have one."""
    if "length" not in var:
        return None
    if not pd.api.types.is_numeric_dtype(var["length"]):
        raise InputError("var['length'] must hold numbers of bases")
    lengths = var["length"].to_numpy(float, na_value=np.nan)
    known = np.isfinite(lengths) & (lengths > 0)
    return np.where(known, lengths, np.nan) if known.mean() > 0.5 else None
