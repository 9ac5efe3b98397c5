"""Which genes differ in burst size or frequency between two groups of cells."""

import logging
from dataclasses import dataclass

import numpy as np
import pandas as pd

from analysis.errors import InputError
from analysis.kinetics.contrasts.ratio import likelihood_ratio
from analysis.kinetics.contrasts.replicates import (
    FEWEST_GENES_FOR_OFFSET,
    moderated_test,
    shared_shift,
    welch_test,
)
from analysis.kinetics.differences import LOG2_PER_LOG10, short
from analysis.kinetics.groups import GroupFits
from analysis.kinetics.results import Fit
from analysis.multiple_testing import q_values, simes
from analysis.procedure import Procedure, is_published
from analysis.stored import stored

logger = logging.getLogger(__name__)

PUBLISHED_LEVEL = 0.1  # divided by the number of genes


@stored("kinetics.Comparison")
@dataclass(frozen=True, eq=False)
class Comparison:
    """The `second` group against the `first`. Fold changes are log2, second over first.

    Attributes
    ----------
    genes
        One row per gene: ``log2_fold_size``, ``log2_fold_frequency``, ``log2_fold_mean`` (spliced counts),
        ``p_value`` and ``q_value`` for any change, ``change`` (``none``, ``size``, ``frequency``, ``both``
        or ``unresolved``), ``constant_mean`` (changed, while the mean moved less than twofold) and
        ``status``, which is ``ok`` or says why the gene was not tested.
    tests
        With replicates, one row per gene and ``parameter``: ``log2_fold``, ``se``, ``df``, ``p_value``,
        ``q_value`` (over all rows) and ``called``. None without.
    method
        ``paired``, ``unpaired``, ``published`` or ``likelihood ratio``.
    shifts
        The log2 change in each parameter that all genes share, which was removed before the replicate test.
    """

    genes: pd.DataFrame
    tests: pd.DataFrame | None
    first: str
    second: str
    method: str
    fdr: float
    shifts: dict[str, float]

    @property
    def changed(self) -> pd.DataFrame:
        """The rows of `genes` that were called, the most significant first."""
        called = self.genes["change"].isin(["size", "frequency", "both", "unresolved"])
        return self.genes[called].sort_values("p_value")


def compare(
    groups: GroupFits,
    first: str | None = None,
    second: str | None = None,
    *,
    procedure: Procedure = "default",
    fdr: float = 0.05,
    jobs: int | None = None,
) -> Comparison:
    """Test every gene for a change in its kinetics between two groups.

    With replicates the test is a moderated t-test of each parameter, paired where the replicates hold both
    groups. Without, it is `analysis.kinetics.likelihood_ratio`, which speaks only for these two samples.

    Parameters
    ----------
    first, second
        The groups; they may be left out if there are only two.
    procedure
        ``published`` runs Gorin & Pachter's Welch test, which needs replicates, and calls a parameter at
        p < 0.1/genes and a twofold change, whatever `fdr` is.
    fdr
        The false discovery rate of the calls.
    """
    published = is_published(procedure)
    if not 0 < fdr < 1:
        raise InputError(f"fdr must be between 0 and 1, not {fdr}")
    first, second = _contrast(list(groups.fits), first, second)
    a, b = groups.fits[first], groups.fits[second]
    if min(len(a), len(b)) < 2 and (published or len(a) + len(b) > 2):
        raise InputError(
            f"the replicate test needs two replicates of each group, but {first!r} has {len(a)} and "
            f"{second!r} has {len(b)}; groups fitted without replicates get the default likelihood-ratio test"
        )
    both = [name for name in a if name in b]
    paired = not published and len(both) >= 2 and 2 * len(both) > min(len(a), len(b))
    if paired and (unpaired := sorted(a.keys() ^ b.keys())):
        logger.info("Left out replicates that lack one of the groups: %s", ", ".join(unpaired))
    sides = [[side[name] for name in (both if paired else side)] for side in (a, b)]
    shifts: dict[str, float] = {}
    if len(a) == 1:
        genes = likelihood_ratio(sides[0][0], sides[1][0], fdr=fdr, jobs=jobs)
        tests, method = None, "likelihood ratio"
    else:
        tests, shifts = _test_parameters(sides, published, paired, fdr)
        genes = _summarise(tests, sides, published, fdr)
        method = "published" if published else "paired" if paired else "unpaired"
    if not published and (genes["status"] == "ok").sum() < FEWEST_GENES_FOR_OFFSET:
        logger.warning("Too few genes to measure a shift that all share: a call may only reflect capture")
    means = [pd.DataFrame(_column(side, "mean_spliced"), index=side[0].genes.index) for side in sides]
    before, after = (np.log2(mean.where(mean > 0)).mean(axis=1) for mean in means)
    fold = after - before
    fold -= 0 if published else shared_shift(fold[genes["status"] == "ok"].to_numpy())
    genes = genes.assign(log2_fold_mean=fold)
    genes["constant_mean"] = (genes["status"] == "ok") & (genes["change"] != "none") & (fold.abs() < 1)
    genes["status"] = genes.pop("status")
    return Comparison(genes, tests, first, second, method, fdr, shifts)


def _contrast(names: list[str], first: str | None, second: str | None) -> tuple[str, str]:
    known = ", ".join(map(repr, names))
    given = [name for name in (first, second) if name is not None]
    if unknown := [name for name in given if name not in names]:
        raise InputError(f"no group {unknown[0]!r} was fitted; the groups are {known}")
    others = [name for name in names if name not in given]
    if len(set(given)) < len(given) or (len(given) < 2 and len(names) != 2):
        raise InputError(f"name two different groups to compare; the groups are {known}")
    return others.pop(0) if first is None else first, others.pop(0) if second is None else second


def _column(fits: list[Fit], name: str) -> np.ndarray:
    """Genes x replicates."""
    return np.column_stack([fit.genes[name].to_numpy() for fit in fits])


def _test_parameters(
    sides: list[list[Fit]], published: bool, paired: bool, fdr: float
) -> tuple[pd.DataFrame, dict[str, float]]:
    example = sides[0][0]
    retained = [_column(side, "status") == "ok" for side in sides]
    tables, shifts = [], {}
    for name in example.parameters:
        x, y = (LOG2_PER_LOG10 * _column(side, name) for side in sides)
        if published:
            table, shift = welch_test(x, y, np.hstack(retained))
        else:
            var_x, var_y = ((LOG2_PER_LOG10 * _column(side, f"{name}_se_fixed")) ** 2 for side in sides)
            x, y = np.where(retained[0], x, np.nan), np.where(retained[1], y, np.nan)
            table, shift = moderated_test((x, var_x), (y, var_y), paired=paired)
        table.insert(0, "parameter", short(name))
        tables.append(table.set_axis(example.genes.index).dropna(subset="p_value"))
        shifts[short(name)] = shift
    tests = pd.concat(tables).rename(columns={"effect": "log2_fold"})
    tests["q_value"] = q_values(tests["p_value"])
    if published:
        level = PUBLISHED_LEVEL / len(example.histograms.genes)
        tests["called"] = (tests["p_value"] < level) & (tests["log2_fold"].abs() > 1)
    else:
        tests["called"] = tests["q_value"] <= fdr
    return tests, shifts


def _summarise(tests: pd.DataFrame, sides: list[list[Fit]], published: bool, fdr: float) -> pd.DataFrame:
    """One row per gene. Its p-value is Simes' combination of its parameters'."""
    index = sides[0][0].genes.index

    def wide(column: str) -> pd.DataFrame:
        return tests.pivot(columns="parameter", values=column).reindex(index, columns=["b", "beta", "gamma"])

    folds, called = wide("log2_fold"), wide("called").eq(True)
    genes = pd.DataFrame({"log2_fold_size": folds["b"], "log2_fold_frequency": -folds["beta"]})
    genes["p_value"] = simes(tests["p_value"], tests.index)
    genes["q_value"] = q_values(genes["p_value"])
    size, frequency = called["b"], called["beta"] | called["gamma"]
    changed = size | frequency if published else genes["q_value"] <= fdr
    kinds = {"none": ~changed, "both": size & frequency, "size": size, "frequency": frequency}
    genes["change"] = np.select(list(kinds.values()), list(kinds), "unresolved")
    # A gene that failed for the same reason everywhere keeps that reason.
    statuses = np.hstack([_column(side, "status") for side in sides])
    alike = (statuses == statuses[:, :1]).all(axis=1) & (statuses[:, 0] != "ok")
    why = np.where(alike, statuses[:, 0], "too_few_replicates")
    genes["status"] = np.where(genes["p_value"].notna(), "ok", why)
    return genes
