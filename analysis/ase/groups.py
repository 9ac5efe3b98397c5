"""The test within groups of cells, such as cell types or clones, and the differences between the groups."""

import logging
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from anndata import AnnData
from scipy import special

from analysis.ase.calls import FRAGILE, TOO_FEW, significance_level, testable
from analysis.ase.contrasts.anova import Design
from analysis.ase.contrasts.differences import (
    MIN_CELLS,
    cells_with_counts,
    fraction_differences,
    rho_differences,
)
from analysis.ase.counts import AlleleCounts
from analysis.ase.effects.fraction import Fraction
from analysis.ase.effects.rho import RhoCurves
from analysis.ase.pooling import pool_snps
from analysis.ase.results import StochasticASE
from analysis.ase.settings import NullName, checked_settings
from analysis.ase.stochastic import run_test
from analysis.errors import InputError
from analysis.noise import Kind
from analysis.procedure import Procedure, is_published
from analysis.stored import stored

logger = logging.getLogger(__name__)

#: More groups or samples than this suggest a column that does not hold labels.
MAX_SAMPLES = 200


@stored("ase.GroupASE")
@dataclass(frozen=True, eq=False)
class GroupASE:
    """What `ase_by_group` returns.

    Attributes
    ----------
    groups
        The result within each group.
    differences
        By gene, for ``fraction_`` and for ``rho_``: the groups with the ``highest`` and ``lowest`` value, the
        ``change`` between them, and the ``p_value``, ``q_value``, call (``differs``) and ``status`` of a test
        of any difference. None if only one group could be tested.
    left_out
        Why each of the other groups could not be tested.
    settings
        ``group_by``, ``replicate``, the number of ``samples`` compared, and the ``alpha`` of the differences.
    """

    groups: dict[str, StochasticASE]
    differences: pd.DataFrame | None
    left_out: dict[str, str]
    settings: dict[str, Any]

    @property
    def table(self) -> pd.DataFrame:
        """The ``table`` of every group, one below the other, with a column ``group``."""
        return stacked({name: result.table for name, result in self.groups.items()})

    @property
    def genes(self) -> pd.DataFrame:
        """One row a gene, as `analysis.io.annotate` writes it: the differences, or the only group's table."""
        return self.table if self.differences is None else self.differences


def stacked(tables: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
    """Tables by group as one, with a column ``group``."""
    return pd.concat(tables, names=["group"]).reset_index("group")


def ase_by_group(
    alleles: AnnData,
    spikes: AnnData | None = None,
    *,
    group_by: str,
    replicate: str | None = None,
    kind: Kind,
    null: NullName | None = None,
    procedure: Procedure = "default",
    alpha: float | None = None,
    expected_fraction: float | None = None,
    jobs: int | None = None,
) -> GroupASE:
    """Run `stochastic_ase` in each group, and test each gene for a difference in allelic fraction and in ρ.

    Parameters
    ----------
    group_by
        A column of ``alleles.obs``. Cells without a label are left out.
    replicate
        A column that names each cell's animal, clone or library. A difference must then exceed the scatter
        between replicates, and a replicate that is in several groups pairs them. Without it, a difference is
        one between these cells, and need not recur in another animal.
    spikes, kind, null, procedure, alpha, expected_fraction, jobs
        As for `stochastic_ase`.
    """
    settings = checked_settings(spikes is not None, kind, null, procedure, alpha, expected_fraction, jobs)
    counts, labels = AlleleCounts.of(alleles), _labels(alleles.obs, group_by, replicate)
    groups, left_out = {}, {}
    for name in labels["group"].cat.categories:
        members = (labels["group"] == name).to_numpy()
        cells = alleles.obs_names[members]
        try:
            if len(cells) < MIN_CELLS:
                raise InputError(f"it has {len(cells)} cells, and needs {MIN_CELLS}")
            own_spikes = None if spikes is None else spikes[spikes.obs_names.isin(cells)]
            groups[name] = run_test(counts.cells(members), cells, alleles.var, own_spikes, settings, jobs)
        except InputError as error:
            left_out[name] = str(error)
            logger.warning(f"Group {name!r} is left out: {error}.")
        else:
            for warning in groups[name].warnings:
                logger.warning(f"{name}: {warning}")
    if not groups:
        name, reason = next(iter(left_out.items()))
        raise InputError(f"no group of {group_by!r} can be tested. For {name!r}: {reason}")

    rate = significance_level(None if is_published(procedure) else alpha, "default")
    samples = {
        key: rows
        for key, rows in labels.groupby(["group", "replicate"], observed=True).indices.items()
        if key[0] in groups and len(rows) >= MIN_CELLS
    }
    differences = None
    if len(groups) > 1:
        differences = _differences(counts, alleles.var, groups, samples, replicate, rate)
    summary = {"group_by": group_by, "replicate": replicate, "samples": len(samples), "alpha": rate}
    return GroupASE(groups, differences, left_out, summary)


def _labels(obs: pd.DataFrame, group_by: str, replicate: str | None) -> pd.DataFrame:
    """Each cell's ``group`` and ``replicate`` as categorical text, both NaN if either is not given."""
    if group_by == replicate:
        raise InputError(f"the groups and the replicates are both {group_by!r}")
    labels = pd.DataFrame({"replicate": ""}, obs.index)
    for role, column in (("group", group_by), ("replicate", replicate)):
        if column is None:
            continue
        if column not in obs:
            raise InputError(
                f"the cells have no column {column!r}; found: {', '.join(map(str, obs)) or 'none'}"
            )
        values = obs[column].astype("category").cat.remove_unused_categories()
        labels[role] = values.cat.rename_categories(
            lambda x: str(int(x) if isinstance(x, float) and x.is_integer() else x)
        )
    if (unlabelled := labels.isna().any(axis=1)).all():
        raise InputError(f"no cell has a label in {group_by!r}" + f" and {replicate!r}" * bool(replicate))
    if unlabelled.any():
        logger.info(f"Left out {unlabelled.sum():,} cells without a label.")
        labels.loc[unlabelled] = np.nan
    if (samples := len(labels.dropna().drop_duplicates())) > MAX_SAMPLES:
        raise InputError(
            f"the labels split the cells into {samples:,} samples; at most {MAX_SAMPLES} are compared"
        )
    return labels


def _differences(
    counts: AlleleCounts,
    var: pd.DataFrame,
    groups: dict[str, StochasticASE],
    samples: dict[tuple[str, str], np.ndarray],
    replicate: str | None,
    alpha: float,
) -> pd.DataFrame:
    """The ``differences`` of `GroupASE`. `samples` holds the cells of each group and replicate."""
    sample_groups, replicates = (np.array([key[part] for key in samples]) for part in (0, 1))
    design = Design(sample_groups, replicates if replicate else None)
    if replicate and not (samples and min(design.degrees) > 0):
        raise InputError(
            f"{replicate!r} gives no replication: it takes groups with two or more replicates of "
            f"{MIN_CELLS} or more cells. Without the replicates, the cells themselves are compared"
        )
    # SNPs are chosen once, so that the choice cannot differ between groups.
    if "gene" in var and (pooled := pool_snps(counts, RhoCurves.of(counts.tally), var)):
        counts = pooled.counts
    everyone = np.arange(counts.n_cells)
    fits = [RhoCurves.of(counts.cells(np.isin(everyone, cells)).tally) for cells in samples.values()]
    centres = np.column_stack(
        [special.logit(groups[name].table["null_rho"].clip(1e-6, 1 - 1e-6)) for name in sample_groups]
    )
    estimates = {
        "fraction": [Fraction.of(fit).estimate()[0] for fit in fits],
        "rho": [np.where(testable(fit), fit.rho, np.nan) for fit in fits],
    }
    calls = {
        "fraction": fraction_differences(fits, design, alpha),
        "rho": rho_differences(fits, design, centres, alpha),
    }
    enough = cells_with_counts(fits).T >= MIN_CELLS
    parts = []
    for effect, values in estimates.items():
        by_group = pd.DataFrame(np.where(enough, values, np.nan)).groupby(sample_groups).mean()
        parts.append(_described(calls[effect], by_group).add_prefix(f"{effect}_"))
    return pd.concat(parts, axis=1).set_axis(next(iter(groups.values())).table.index)


def _described(calls: pd.DataFrame, by_group: pd.DataFrame) -> pd.DataFrame:
    """A table of `robust_calls`, with the extremes of the groups x genes estimates and a status."""
    tested = calls["p_value"].notna()
    status = np.select([~tested, calls["fragile"]], [TOO_FEW, FRAGILE], "ok")
    extremes = {
        "highest": by_group.fillna(-1).idxmax(),
        "lowest": by_group.fillna(2).idxmin(),
        "change": by_group.max() - by_group.min(),
    }
    table = pd.DataFrame(extremes).where(tested).join(calls[["p_value", "q_value"]])
    return table.assign(differs=calls["called"], status=status)
