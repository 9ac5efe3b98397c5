"""The stochastic ASE test, from counts to calls."""

import logging
from typing import Any

import numpy as np
import pandas as pd
from anndata import AnnData
from scipy import special

from analysis.ase.calls import (
    FEW_CELLS,
    FRAGILE,
    TOO_FEW,
    gene_calls,
    robust_calls,
    significance_level,
    telling_cells,
    testable,
    with_calls,
)
from analysis.ase.checks import RedrawCheck
from analysis.ase.core.shares import share_histograms
from analysis.ase.counts import AlleleCounts
from analysis.ase.effects.rho import RhoCurves, rho_of
from analysis.ase.effects.table import balanced_range, effect_sizes, imbalance_test
from analysis.ase.pooling import pool_snps
from analysis.ase.ratios import ratio_table
from analysis.ase.results import StochasticASE
from analysis.ase.settings import NullName, checked_settings
from analysis.ase.spike_ins.controls import Noise, Null
from analysis.ase.spike_ins.testing import SpikeTest, feature_lengths, learn_from_spikes
from analysis.ase.typical import RhoTest, fit_typical_rho
from analysis.errors import InputError
from analysis.noise import Kind
from analysis.noise.experiment import MIN_GENES_FOR_SIZE_FACTORS
from analysis.noise.scaling import SATURATING_MEAN
from analysis.procedure import Procedure, is_published

logger = logging.getLogger(__name__)

#: The check on redrawn counts takes this many features, spread over expression and repeated if need be.
REDRAWN = 500


def stochastic_ase(
    alleles: AnnData,
    spikes: AnnData | None = None,
    *,
    kind: Kind,
    null: NullName | None = None,
    procedure: Procedure = "default",
    alpha: float | None = None,
    expected_fraction: float | None = None,
    jobs: int | None = None,
    progress: bool = False,
) -> StochasticASE:
    """Find features whose allelic balance varies between cells, and estimate by how much.

    A fixed imbalance, as in imprinting, is not stochastic, and has a test of its own. No p-value is
    simulated, so there is no seed.

    Parameters
    ----------
    alleles
        Cells x features (SNPs or genes) with raw counts in the layers ``allele_a`` and ``allele_b``. NaN in
        either leaves a cell out for that feature. ``var["gene"]`` pools SNPs by gene.
        For reads, an effective ``var["length"]`` in bases is used if the spike-ins have lengths too.
    spikes
        Cells x features with raw counts in ``X``. ``var["molecules"]`` holds each spike-in's input per cell,
        and NaN for any genes. Cells are matched to those of `alleles` by name.
    kind
        ``"umi"`` or ``"reads"``.
    null
        What a feature must vary more than: technical noise (``"spike-ins"``, the default if they are given),
        features of like ``"expression"`` (the default otherwise), or ``"binomial"`` sampling, which is right
        only if no molecule is counted twice.
    procedure
        ``"published"`` takes the paper's null, which needs spike-ins and is too liberal on reads, and its
        rule for calls.
    alpha
        The false discovery rate of the calls (0.05), or under ``"published"`` the p-value below which they
        are made (0.001).
    expected_fraction
        Allele A's share of a balanced feature's counts, against which imbalance is tested. By default
        anything from 0.5 to the median feature's share is balanced, which allows for a mapping bias.
    jobs
        Threads for the test against spike-ins; by default one for each core. Results do not depend on it.
    """
    settings = checked_settings(spikes is not None, kind, null, procedure, alpha, expected_fraction, jobs)
    counts = AlleleCounts.of(alleles)
    result = run_test(counts, alleles.obs_names, alleles.var, spikes, settings, jobs, progress)
    for warning in result.warnings:
        logger.warning(warning)
    return result


def run_test(
    counts: AlleleCounts,
    names: pd.Index,
    var: pd.DataFrame,
    spikes: AnnData | None,
    settings: dict[str, Any],
    jobs: int | None,
    progress: bool = False,
) -> StochasticASE:
    """`stochastic_ase` of the cells `names` and the features `var`, with the result of `checked_settings`."""
    kind, procedure = settings["kind"], settings["procedure"]
    size = _library_size_factors(counts)
    if spikes is not None and settings["null"] == "spike-ins":
        noise, check, cells, lengths = learn_from_spikes(
            counts, names, var, spikes, kind=kind, procedure=procedure
        )
    else:
        noise, check, lengths = None, None, None
        cells = pd.DataFrame({"gene_size_factor": size}, names.rename("cell"))
        cells["status"] = np.where(size > 0, "ok", "no counts")
    used = (cells["status"] != "no counts").to_numpy()
    counts, size = counts.cells(used), size[used]

    def test_of(counts: AlleleCounts, curves: RhoCurves, lengths: np.ndarray | None) -> RhoTest | SpikeTest:
        if noise is not None:
            return SpikeTest(counts, noise, cells[used], lengths, jobs, progress)
        return RhoTest(counts, curves, fit_typical_rho(curves) if settings["null"] == "expression" else None)

    curves = RhoCurves.of(counts.tally)
    settings = settings | {
        "balanced": settings["balanced"] or balanced_range(curves),
        "lengths": lengths is not None,
    }
    test = test_of(counts, curves, lengths)
    features, genes = _table(test, curves, size, settings).set_axis(var.index.rename("feature")), None
    if "gene" in var:
        features.insert(0, "gene", var["gene"].to_numpy(object))
    if pooled := pool_snps(counts, curves, var, lengths):
        curves = RhoCurves.of(pooled.counts.tally)
        test = test_of(pooled.counts, curves, pooled.lengths)
        genes = pooled.genes.join(_table(test, curves, size, settings).set_axis(pooled.genes.index))
        if is_published(procedure):  # the paper calls a gene when any of its SNPs is called
            by_snp = gene_calls(features, procedure=procedure, alpha=settings["alpha"])
            genes = genes.assign(**by_snp, statistic=by_snp["mean_allelic_ratio"])
            genes["z_score"] = _z_scores(np.log(genes["p_value"].to_numpy()))

    redrawn, tally, table = (
        _check_on_redraws(test, curves),
        curves.tally,
        features if genes is None else genes,
    )
    null = (table[column].to_numpy(copy=True) for column in ("allelic_fraction", "null_rho"))
    shares = share_histograms(tally.starts, tally.a, tally.n, tally.cells, *null)
    return StochasticASE(features, genes, cells, test.noise, check or redrawn, settings, redrawn, shares)


def fitted_null(alleles: AnnData, result: StochasticASE) -> Null:
    """The null of a `result` with spike-ins, for the features of `alleles`: all that were tested, or some."""
    if not isinstance(result.noise, Noise):
        raise InputError("this result was not tested against spike-ins; its null is in the column null_rho")
    used = (result.cells["status"] != "no counts").to_numpy()
    counts, everything = AlleleCounts.of(alleles).cells(used), slice(None)
    lengths = feature_lengths(alleles.var) if result.settings["lengths"] else None
    return SpikeTest(counts, result.noise, result.cells[used], lengths).null(
        *counts.block(everything), everything
    )


def _library_size_factors(counts: AlleleCounts) -> np.ndarray:
    """Each cell's counts over the typical cell's, with abundant features weighted down so that none rules."""
    if np.count_nonzero(counts.tally.sum(1)) < MIN_GENES_FOR_SIZE_FACTORS:
        logger.info("Too few features to tell the cells' sizes, so shared_cv2 includes differences in size.")
        return np.ones(counts.n_cells)
    means = counts.tally.sum(counts.tally.n) / np.count_nonzero(counts.library_sizes())
    totals = counts.library_sizes(1 / (means + SATURATING_MEAN))
    return totals / np.exp(np.log(totals[totals > 0]).mean())


def _table(
    test: RhoTest | SpikeTest, curves: RhoCurves, size: np.ndarray, settings: dict[str, Any]
) -> pd.DataFrame:
    """The test, the effect sizes and the status of every feature of `test`."""
    table, tested = ratio_table(curves.tally), test.table()
    published = is_published(settings["procedure"])
    reasons = {
        "no counts": table["cells"] == 0,
        "one allele only": table["fraction_a"].isin([0, 1]),
        TOO_FEW: (telling_cells(curves) <= FEW_CELLS) & (not published),
    }
    status = np.select(list(reasons.values()), list(reasons), "ok")
    log_p = tested["log_p"].mask(status == "no counts").to_numpy()
    p_values = np.maximum(np.exp(log_p), np.finfo(float).tiny)
    if published:
        calls = with_calls(pd.DataFrame({"p_value": p_values}), "published", settings["alpha"])
    else:
        too_few = status == TOO_FEW  # these keep their p-values, but can never be called
        eligible = np.where(too_few, np.nan, p_values)
        calls = robust_calls(eligible, table["cells"].to_numpy(), settings["alpha"], test.retest)
        calls["p_value"], fragile = p_values, calls.pop("fragile")
        status, log_p = np.where(fragile, FRAGILE, status), np.where(fragile | too_few, np.nan, log_p)
    centre, spread = tested["centre"].to_numpy(), tested["spread"].to_numpy()
    table = table.assign(
        statistic=tested["statistic"],
        z_score=_z_scores(log_p),
        **calls,
        status=status,
        null_rho=rho_of(centre),
        detectable_rho=curves.detectable(centre, spread),
    )
    table.loc[table["cells"] == 0, "null_rho"] = np.nan
    rate = significance_level(None if published else settings["alpha"], "default")
    imbalance = imbalance_test(curves, settings["balanced"], rate)
    return pd.concat([table, effect_sizes(test.counts, curves, size, settings["kind"]), imbalance], axis=1)


def _z_scores(log_p: np.ndarray) -> np.ndarray:
    """P-values as normal scores, which stay finite and distinct however small a p-value is."""
    return -special.ndtri_exp(np.minimum(log_p, -1e-15))


def _check_on_redraws(test: RhoTest | SpikeTest, curves: RhoCurves) -> RedrawCheck:
    rows = np.flatnonzero(testable(curves))
    if not len(rows):
        return RedrawCheck(np.empty(0))
    rows = rows[np.argsort(curves.tally.sum(curves.tally.n)[rows], kind="stable")]
    rows = rows[np.arange(REDRAWN) * len(rows) // REDRAWN]
    return RedrawCheck(test.redrawn_p_values(rows, np.random.default_rng(0)))
