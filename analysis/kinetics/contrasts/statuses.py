"""What became of each gene in a comparison, and in each of its groups."""

import numpy as np
import pandas as pd

from analysis.kinetics.contrasts.measures import TOO_WEAK
from analysis.kinetics.groups import GroupFits
from analysis.kinetics.results import Fit
from analysis.kinetics.statuses import USABLE


def with_statuses(
    table: pd.DataFrame, fits: dict[str, list[Fit]], groups: GroupFits | None = None
) -> pd.DataFrame:
    """`table` with a row for every gene, each group's ``status_<group>``, and the gene's own ``status``."""
    samples = {name: pd.concat([fit.genes["status"] for fit in own], axis=1) for name, own in fits.items()}
    together = pd.concat(samples, axis=1).fillna("not_selected")
    table = table.reindex(together.index)
    for name in fits:
        table[f"status_{name}"] = _summary(together[name].to_numpy(str))
        left_out = ~together[name].isin(USABLE + TOO_WEAK).any(axis=1)
        table.loc[left_out & (table["change"] == "none"), "change"] = "incomplete"
    table["status"] = np.where(table["p_value"].notna(), "ok", _why_untested(together.to_numpy(str)))
    if groups is not None and (unfitted := groups.unfitted) is not None:
        table = table.reindex(groups.gene_names).fillna({"status": unfitted["status"]})
    table["change"] = table["change"].where(table["status"] == "ok", "not_tested")
    table["constant_mean"] = table["constant_mean"].eq(True)
    return table.rename_axis("gene")


def _summary(statuses: np.ndarray) -> np.ndarray:
    """The status that a gene's replicates share, or else a tally such as ``3 ok, 1 poor_fit``."""
    patterns, which = np.unique(np.sort(statuses, axis=1), axis=0, return_inverse=True)
    texts = []
    for pattern in patterns:
        names, counts = np.unique(pattern, return_counts=True)
        tally = ", ".join(f"{counts[i]} {names[i]}" for i in np.argsort(-counts, kind="stable"))
        texts.append(tally if len(names) > 1 else str(names[0]))
    return np.array(texts, object)[which.ravel()]


def _why_untested(statuses: np.ndarray) -> np.ndarray:
    """A reason that all samples share, or else the first that kept a fit out."""
    left_out, usable = ~np.isin(statuses, USABLE + TOO_WEAK), np.isin(statuses, USABLE)
    alike = (statuses == statuses[:, :1]).all(axis=1) & ~usable[:, 0]
    first_reason = statuses[np.arange(len(statuses)), left_out.argmax(axis=1)]
    return np.select(
        [alike | left_out.any(axis=1), usable.all(axis=1)],
        [first_reason, "too_few_replicates"],
        "low_expression",
    )
