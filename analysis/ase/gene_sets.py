"""Over-representation of gene sets among the called genes (Supplementary Note 8)."""

import logging
from collections.abc import Iterable, Mapping

import numpy as np
import pandas as pd

from analysis.errors import InputError
from analysis.multiple_testing import q_values

logger = logging.getLogger(__name__)

#: Sets with fewer members in the background are not tested.
MIN_MEMBERS = 5
#: With expression levels given, genes are compared within this many classes of expression.
STRATA = 10


def enrichment(
    selected: Iterable[str],
    background: Iterable[str],
    gene_sets: Mapping[str, Iterable[str]],
    *,
    expression: pd.Series | None = None,
) -> pd.DataFrame:
    """Test each set for more selected genes than chance gives. Names are matched whatever their case.

    Parameters
    ----------
    selected
        The genes of interest, all of them in `background`.
    background
        The genes that could have been selected: those that were tested, not the whole genome.
    expression
        By gene. Well-expressed genes are called more readily, so a set of them looks enriched. With this,
        genes are compared only within tenths of expression. Without it the test is Fisher's.

    Returns
    -------
    By set, most significant first: ``members`` in the background, ``selected`` among them, the number
    ``expected``, ``fold``, the exact one-sided ``p_value``, ``q_value`` and ``status``.
    """
    from scipy.stats import hypergeom

    genes, chosen = pd.Index(list(background), dtype=object).unique(), set(selected)
    if outside := chosen.difference(genes):
        raise InputError(f"{len(outside)} selected genes are not in the background, such as {min(outside)!r}")
    stratum = np.zeros(len(genes), int)
    if expression is not None:
        level = expression.reindex(genes)
        if level.isna().any():
            raise InputError(f"the expression of {level.index[level.isna()][0]!r} is missing")
        stratum = ((level.rank(method="min") - 1) * STRATA // max(len(genes), 1)).to_numpy(int)
    hit = genes.isin(chosen)
    total, hits = np.bincount(stratum), np.bincount(stratum, hit).astype(int)
    positions: dict[str, list[int]] = {}
    for position, gene in enumerate(genes):
        positions.setdefault(str(gene).casefold(), []).append(position)

    rows, pmfs = [], {}
    for members in gene_sets.values():
        inside = [at for name in {str(name).casefold() for name in members} for at in positions.get(name, ())]
        drawn, null = np.bincount(stratum[inside], minlength=len(total)), np.ones(1)
        for k in np.flatnonzero(drawn):
            if (k, drawn[k]) not in pmfs:
                pmfs[k, drawn[k]] = np.exp(hypergeom.logpmf(range(drawn[k] + 1), total[k], hits[k], drawn[k]))
            null = np.convolve(null, pmfs[k, drawn[k]])
        found = int(hit[inside].sum())
        rows.append((len(inside), found, null @ np.arange(len(null)), min(null[found:].sum(), 1.0)))
    columns = ["members", "selected", "expected", "p_value"]
    table = pd.DataFrame(rows, pd.Index(list(gene_sets), name="gene_set"), columns)
    if not table["members"].any():
        raise InputError(
            "no gene of any set is among the tested genes; the sets must name genes in the same way"
            + (f", such as {genes[0]!r}" if len(genes) else "")
        )
    small = table["members"] < MIN_MEMBERS
    table.insert(3, "fold", table["selected"] / table["expected"])
    table["p_value"] = table["p_value"].mask(small)
    table["q_value"] = q_values(table["p_value"])
    table["status"] = np.where(small, "too few members", "ok")
    logger.info(f"{(~small).sum()} of {len(table)} gene sets have {MIN_MEMBERS} or more tested genes.")
    return table.sort_values("p_value", kind="stable")
