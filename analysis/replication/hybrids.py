"""The steps behind the notebooks on hybrid cells without spike-ins, where X inactivation is the control."""

import numpy as np
import pandas as pd
from anndata import AnnData

from analysis.ase import StochasticASE, allelic_ratios, stochastic_ase
from analysis.ase.calls import candidates
from analysis.ase.results import NullName
from analysis.replication import Study, step

SMOKE_GENES, SMOKE_CELLS = 400, 200
#: A gene is worth testing in a population where this many cells show it.
MIN_CELLS = 20
NULLS: dict[NullName, str] = {"expression": "Genes of like expression", "binomial": "Binomial sampling"}


def populations(study: Study, role: str, column: str) -> dict[str, AnnData]:
    """The cells with each label of `column`, largest first, with the genes that enough of them show."""
    adata, found = study.load(study.role(role)), {}
    for label in adata.obs[column].value_counts().index:
        cells = adata[adata.obs[column] == label]
        if study.smoke:
            stride = max(cells.n_vars // SMOKE_GENES, 1)
            cells = cells[:SMOKE_CELLS, on_x(cells) | (np.arange(cells.n_vars) % stride == 0)]
        found[str(label)] = cells[:, allelic_ratios(cells)["cells"].to_numpy() >= MIN_CELLS].copy()
    return found


def clones(study: Study) -> dict[str, AnnData]:
    """Clones of female cells that have silenced either X."""
    return populations(study, "x_inactivation", "clone")


def on_x(adata: AnnData) -> np.ndarray:
    """Which genes are on the X chromosome."""
    return np.asarray(adata.var["chromosome"] == "X")


def calls(cells: dict[str, AnnData], results: dict[str, dict[str, StochasticASE]]) -> pd.DataFrame:
    """How many ``genes`` of each kind are ``tested`` and ``called``, by ``null`` and ``cells``."""
    rows = []
    for null, by_population in results.items():
        for label, result in by_population.items():
            x, placed = on_x(cells[label]), np.asarray(cells[label].var["chromosome"] != "")
            for genes, chosen in (("X", x), ("autosomal", placed & ~x)):
                table = result.features[chosen]
                rows.append((null, label, genes, len(candidates(table)), table["called"].sum()))
    return pd.DataFrame(rows, columns=["null", "cells", "genes", "tested", "called"])


@step
def time_course(study: Study) -> pd.DataFrame:
    """The `calls` of either null on the first and the last day of differentiation."""
    days = populations(study, "allele_time_course", "day")
    cells = {f"day {day}": days[day] for day in (min(days, key=float), max(days, key=float))}
    results: dict[str, dict[str, StochasticASE]] = {
        null: {day: stochastic_ase(adata, kind="umi", null=null) for day, adata in cells.items()}
        for null in NULLS
    }
    return calls(cells, results)


def in_words(table: pd.DataFrame, null: str) -> str:
    """The range of `calls` over the populations."""
    parts = []
    for genes in ("X", "autosomal"):
        rows = table[(table["null"] == null) & (table["genes"] == genes)]
        share = rows["called"] / rows["tested"]
        ends = dict.fromkeys([f"{share.min():.1%}", f"{share.max():.1%}"])
        parts.append(f"{' to '.join(ends)} of about {rows['tested'].median():,.0f} {genes} genes")
    return " and ".join(parts)
