"""Which genes differ in their kinetics between groups of cells, and in what."""

from __future__ import annotations

import logging
from collections.abc import MutableMapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import combinations
from typing import Any, Literal

import numpy as np
import pandas as pd

from analysis.errors import InputError
from analysis.kinetics.contrasts.changes import UNCALLED
from analysis.kinetics.contrasts.design import Design, is_number, make_design
from analysis.kinetics.contrasts.measures import measure
from analysis.kinetics.contrasts.published import published_test
from analysis.kinetics.contrasts.regression import FEWEST_GENES_FOR_BULK
from analysis.kinetics.contrasts.samples import choose_samples, samples_by_level
from analysis.kinetics.contrasts.shifts import FEWEST_GENES_FOR_SHIFT
from analysis.kinetics.contrasts.statuses import with_statuses
from analysis.kinetics.contrasts.tables import Regressions, call
from analysis.kinetics.core.workers import Workers
from analysis.kinetics.differences import short
from analysis.kinetics.groups import GroupFits
from analysis.kinetics.results import Fit
from analysis.multiple_testing import q_values
from analysis.procedure import Procedure, is_published
from analysis.stored import stored

logger = logging.getLogger(__name__)

MOST_LEVELS, MOST_LEVELS_FOR_PAIRS = 200, 20
REST = "rest"


@stored("kinetics.Comparison")
@dataclass(frozen=True, eq=False)
class Comparison:
    """What `compare` found. Fold changes are log2, `second` over `first`.

    Attributes
    ----------
    genes
        One row per gene: ``log2_fold_size``, ``_frequency``, ``_splicing``, ``_degradation`` and ``_mean``
        (spliced counts), each shrunken and with a 95% interval from ``_low`` to ``_high``; ``p_value`` and
        ``q_value`` for any change; ``p_value_cells`` and ``q_value_cells``, which allow for counting error
        alone; ``change``; ``constant_mean`` (changed, while the mean moved less than twofold); each group's
        ``status_<group>``; and ``status``, which is ``ok`` or says why the gene was not tested. In a test of
        any difference, ``group`` is the one that stands out most, and the folds are its own over the rest.
    tests
        One row per gene and ``parameter``: ``log2_fold``, ``se``, ``df``, ``p_value``, ``q_value`` (over
        all rows) and ``called``.
    first, second
        The two groups, or the two ends of a trend. None in a test of any difference.
    method
        ``paired``, ``unpaired``, ``published`` or, without replicates, ``likelihood ratio``.
    shifts
        The log2 changes that all genes share, which were removed: in the capture of ``unspliced`` and
        ``spliced`` molecules, and then in each parameter. With many groups, the largest between any two.
    question
        Whether the test is of a ``pair`` of groups, of ``any`` difference among several, or of a ``trend``.
    column, design
        What was tested, and the formula of the model.
    contrasts
        In a test of any difference: each group (``second``) against the ``rest`` and against each other
        group (``first``), one row per gene and contrast. Its q-values are over all rows together.
    profiles
        For plots: one row per gene and ``group``, with ``log2_size``, ``log2_frequency`` and ``log2_mean``
        over the gene's average, shrunken, and 95% intervals of counting error.
    between
        For each quantity, the standard deviation between samples that the test allowed for, in log2 units.
    samples
        The (group, replicate) of the fits that were compared, under each level of `column`.
    """

    genes: pd.DataFrame
    tests: pd.DataFrame | None
    first: str | None
    second: str | None
    method: str
    fdr: float
    shifts: dict[str, float]
    question: Literal["pair", "any", "trend"] = "pair"
    column: str | None = None
    design: str | None = None
    contrasts: pd.DataFrame | None = None
    profiles: pd.DataFrame | None = None
    between: dict[str, float] = field(default_factory=dict)
    samples: dict[str, list[tuple[str, str]]] = field(default_factory=dict)

    @property
    def changed(self) -> pd.DataFrame:
        """The rows of `genes` that were called, the most significant first."""
        return self.genes[~self.genes["change"].isin(UNCALLED)].sort_values("p_value")


def compare(
    groups: GroupFits,
    first: str | None = None,
    second: str | None = None,
    *,
    among: Sequence[str] | None = None,
    trend: bool | str | Sequence[str] = False,
    design: str | None = None,
    contrast: str | Sequence[str] | None = None,
    procedure: Procedure = "default",
    fdr: float = 0.05,
    jobs: int | None = None,
    client: Any = None,
    checkpoint: MutableMapping[str, np.ndarray] | None = None,
    progress: bool = False,
) -> Comparison:
    """Test every gene for a change in its kinetics: between two groups, among many, or along a trend.

    With replicates, a change is judged against the scatter between them. Without, it must stand out from
    the differences that the bulk of genes shows, since any two libraries differ a little in every gene.

    Parameters
    ----------
    first, second
        Two groups. Without them all groups are compared, and more than two are tested for any difference.
    among
        Use only these groups, in this order.
    trend
        Test for a steady rise or fall: over a list of groups in their order, or along a numeric column.
        True takes the order of `among`, or of groups that are numbers, bins or ordered categories.
    design
        A formula in the columns that describe the samples, such as ``"~ sex + genotype"``. By default the
        test is paired by replicate where most replicates hold several groups.
    contrast
        The column to test, or (column, tested level, reference level) as in DESeq2. By default the last term
        of `design`, unless groups are named and it has theirs. A numeric column is tested for a trend.
    procedure
        ``published`` runs Gorin & Pachter's Welch test, which needs two groups with replicates, and calls a
        parameter at p < 0.1/genes and a twofold change, whatever `fdr` is.
    fdr
        The false discovery rate of the calls.
    jobs, client, checkpoint, progress
        As for `analysis.kinetics.fit`.
    """
    published, workers = is_published(procedure), Workers(jobs, client, checkpoint, progress)
    if not 0 < fdr < 1:
        raise InputError(f"fdr must be between 0 and 1, not {fdr}")
    if contrast is not None and not isinstance(contrast, str):
        if len(contrast) not in (1, 3) or (len(contrast) == 3 and (first, second) != (None, None)):
            raise InputError("give a contrast as a column, or as column, tested level and reference level")
        contrast, second, first = contrast if len(contrast) == 3 else (contrast[0], second, first)
    samples, column = choose_samples(groups, (first, second), among, trend, design, contrast)
    keys = samples_by_level(samples, column)
    fits = {label: [groups.fits[group][replicate] for group, replicate in own] for label, own in keys.items()}
    _check_replicates(fits, published, plain=not (design or is_number(samples[column])))

    if published:
        (first, before), (second, after) = fits.items()
        genes, tests, shifts = published_test(before, after)
        result = Comparison(genes, tests, first, second, "published", fdr, shifts)
    else:
        model = make_design(samples, column, design)
        measures = measure([groups.fits[group][name] for group, name in samples.index], workers)
        parameters = [short(name) for name in next(iter(fits.values()))[0].parameters]
        regressions = Regressions(measures, model, parameters)
        members = {label: samples.index.isin(own) for label, own in keys.items()}
        result = replace(_test(regressions, model, fdr), profiles=regressions.profiles(members))
        if is_number(samples[column]):
            first, *_, second = keys
            result = replace(result, question="trend", first=first, second=second)
    genes = with_statuses(result.genes, fits, groups)
    if not published and (genes["status"] == "ok").sum() < FEWEST_GENES_FOR_SHIFT:
        logger.warning("Too few genes to measure a shift that all share: a call may only reflect capture")
    if result.method == "likelihood ratio" and (genes["status"] == "ok").sum() < FEWEST_GENES_FOR_BULK:
        logger.warning(
            "Too few genes to measure how much samples differ: that of typical libraries is assumed"
        )
    return replace(result, genes=genes, column=column, samples=keys)


def _check_replicates(fits: dict[str, list[Fit]], published: bool, plain: bool) -> None:
    if published and not (plain and len(fits) == 2):
        raise InputError("the published test compares two groups, with no design or trend: name the two")
    if len(fits) > MOST_LEVELS:
        raise InputError(f"{len(fits):,} groups are too many to compare; the limit is {MOST_LEVELS}")
    counts = [len(own) for own in fits.values()]
    if plain and len(fits) == 2 and min(counts) < 2 and (published or max(counts) > 1):
        first, second = fits
        raise InputError(
            f"the replicate test needs two replicates of each group, but {first!r} has {counts[0]} and "
            f"{second!r} has {counts[1]}; the default test can do without replicates in both"
        )


def _test(regressions: Regressions, design: Design, fdr: float) -> Comparison:
    level_of_samples = design.level_rows @ design.matrix.T @ design.averaging
    shifts = {name: level_of_samples @ shift for name, shift in regressions.measures.shifts.items()}
    many = len(design.levels) > 2
    if many:
        genes, tests, contrasts = _any_difference(regressions, design.levels, fdr)
    else:
        (genes, tests), contrasts = regressions.contrasts([(0, 1)]), None
    tests = tests.dropna(subset="p_value")
    tests = tests.assign(q_value=q_values(tests["p_value"]))
    return Comparison(
        call(genes, fdr),
        tests.assign(called=tests["q_value"] <= fdr),
        first=None if many else design.levels[0],
        second=None if many else design.levels[1],
        method="likelihood ratio" if not design.replicated else "paired" if design.paired else "unpaired",
        fdr=fdr,
        shifts={name: float(np.ptp(at) if many else at[1] - at[0]) for name, at in shifts.items()},
        question="any" if many else "pair",
        design=design.formula,
        contrasts=contrasts,
        between={name: float(np.sqrt(variance)) for name, variance in regressions.between.items()},
    )


def _any_difference(
    regressions: Regressions, levels: list[str], fdr: float
) -> tuple[pd.DataFrame, pd.DataFrame, pd.DataFrame]:
    """Each gene's test of any difference, with the group that stands out most; and all contrasts."""
    pairs: list[tuple[int | None, int]] = [(None, level) for level in range(len(levels))]
    if len(levels) <= MOST_LEVELS_FOR_PAIRS:
        pairs += combinations(range(len(levels)), 2)
    else:
        logger.info("Pairs are not listed beyond %d groups: name two to compare them", MOST_LEVELS_FOR_PAIRS)
    contrasts, tests = regressions.contrasts(pairs)
    n_genes = len(regressions.genes)
    against_rest = contrasts["p_value"].fillna(np.inf).to_numpy().reshape(-1, n_genes)[: len(levels)]
    standing_out = against_rest.argmin(axis=0)
    rows = standing_out * n_genes + np.arange(n_genes)
    genes = contrasts.iloc[rows].assign(**regressions.any_difference())
    genes.insert(0, "group", np.where(genes["p_value"].notna(), np.array(levels, object)[standing_out], None))
    tests = tests.iloc[np.concatenate([rows + start for start in range(0, len(tests), len(contrasts))])]

    names = [(None if first is None else levels[first], levels[second]) for first, second in pairs]
    contrasts.insert(
        0, "contrast", np.repeat([f"{second} vs {first or REST}" for first, second in names], n_genes)
    )
    for position, side in enumerate(("first", "second")):
        contrasts.insert(1 + position, side, np.repeat(np.array(names, object)[:, position], n_genes))
    return genes, tests, call(contrasts, fdr)
