"""The cached fits of cell types behind Figure 4.

`role` is ``cell_types`` or ``replicated_cell_types``. All of a role's groups share one gene list. The
paper's fits of them take cells as equal, and are made at the mean of its libraries' grid optima.
"""

from dataclasses import replace
from itertools import combinations
from typing import Any

import anndata
import numpy as np
import pandas as pd

from analysis.kinetics.comparison import Comparison, compare
from analysis.kinetics.counts.margins import SPECIES
from analysis.kinetics.differences import LOG2_PER_LOG10, corrected_correlation, short, split_half_folds
from analysis.kinetics.filters import select_genes
from analysis.kinetics.groups import GroupFits, fit_groups, random_halves
from analysis.kinetics.results import Fit
from analysis.procedure import Procedure
from analysis.replication import Study, step
from analysis.replication.length_bias import paper_fit, planted, retested, scan

ROLES = ("cell_types", "replicated_cell_types")


@step
def cells(study: Study, role: str) -> anndata.AnnData:
    """The role's cells and selected genes, with ``obs["cell_type"]`` and ``obs["library"]``."""
    design = study.role(role)

    def labelled(name: str, types: list[str]) -> anndata.AnnData:
        adata = study.counts(name)
        if "cell_type" not in adata.obs and (by_type := study.dataset(name).cell_types_from):
            adata = study.counts(by_type)
        rows = adata.obs["cell_type"].isin(types).to_numpy()
        layers = {species: adata.layers[species][rows] for species in SPECIES}
        return anndata.AnnData(obs=adata.obs.loc[rows, ["cell_type"]], var=adata.var, layers=layers)

    parts = (labelled(name, [label]) for name in design.datasets for label in design.types)
    forced = [symbol for symbols in design.markers.values() for symbol in symbols]
    selected = select_genes(parts, study.setting(f"{role.removesuffix('s')}_genes"), forced)
    libraries = {name: labelled(name, design.types)[:, selected].copy() for name in design.datasets}
    together = anndata.concat(libraries, label="library", index_unique="/", merge="first")
    together.var["symbol"] = together.var.get("symbol", together.var_names)
    return together


def _fit(adata: anndata.AnnData, group_by: str, replicate: str, **options: Any) -> GroupFits:
    genes = list(adata.var_names)
    return fit_groups(
        adata, group_by=group_by, replicate=replicate, min_cells=10, genes=genes, progress=False, **options
    )


def _paper_fits(study: Study, role: str, adata: anndata.AnnData, replicate: str) -> GroupFits:
    point = np.mean([scan(study, name).sampling.point for name in study.role(role).datasets], axis=0)
    return _fit(adata, "cell_type", replicate, at=point.tolist(), procedure="published")


def _retested(found: GroupFits) -> GroupFits:
    fits = {group: {name: retested(one) for name, one in own.items()} for group, own in found.fits.items()}
    return replace(found, fits=fits)


@step
def published_groups(study: Study, role: str) -> GroupFits:
    """Each cell type in each library, by the published procedure."""
    return _paper_fits(study, role, cells(study, role), "library")


@step
def groups(study: Study, role: str) -> GroupFits:
    """The `published_groups`, with the default test of fit."""
    return _retested(published_groups(study, role))


@step
def default_groups(study: Study, role: str) -> GroupFits:
    """Each cell type in each library as scnoise fits it by default, with cell sizes and its own point."""
    return _fit(cells(study, role), "cell_type", "library", landscape=False)


@step
def comparison(study: Study, procedure: Procedure) -> Comparison:
    """The test across libraries of the first two replicated cell types, from start to end by `procedure`."""
    role = "replicated_cell_types"
    fitted = published_groups(study, role) if procedure == "published" else default_groups(study, role)
    return compare(fitted, *study.role(role).types[:2], procedure=procedure)


@step
def type_scan(study: Study, cell_type: str) -> Fit:
    """One cell type of the first ``cell_types`` library, over the whole sampling grid."""
    adata, library = cells(study, "cell_types"), study.role("cell_types").datasets[0]
    adata = adata[(adata.obs["cell_type"] == cell_type) & (adata.obs["library"] == library)]
    return paper_fit(adata, list(adata.var_names), grid=tuple(study.setting("grid")))


@step
def halves(study: Study, role: str) -> GroupFits:
    """Each cell type in two random halves of each library, as replicates such as ``<library>/first``."""
    adata = cells(study, role)
    adata.obs["half"] = adata.obs["library"].astype(str) + "/" + random_halves(adata.obs)
    return _retested(_paper_fits(study, role, adata, "half"))


def contrasts(study: Study, role: str) -> list[tuple[str, str, str]]:
    """(library, first type, second type) for every pair of types in every library."""
    design = study.role(role)
    return [(library, *pair) for library in design.datasets for pair in combinations(design.types, 2)]


def split_half(study: Study, role: str) -> dict[tuple[str, str, str], tuple[pd.DataFrame, pd.DataFrame]]:
    """`split_half_folds` of each of the role's `contrasts`."""
    fits = halves(study, role).fits
    return {
        (library, a, b): split_half_folds(
            *((fits[t][f"{library}/first"], fits[t][f"{library}/second"]) for t in (a, b))
        )
        for library, a, b in contrasts(study, role)
    }


def beta_gamma(observed: pd.DataFrame, null: pd.DataFrame) -> dict[str, float]:
    """The correlation of β and γ fold changes: as observed, from error alone, and with the error removed."""
    tables = {
        "observed": observed.corr(),
        "null": null.corr(),
        "corrected": corrected_correlation(observed, null),
    }
    return {name: table.loc["beta", "gamma"] for name, table in tables.items()}


@step
def null_split(study: Study) -> Comparison:
    """The default test across libraries, of two random halves of the first replicated type."""
    role = "replicated_cell_types"
    adata = cells(study, role)
    adata = adata[adata.obs["cell_type"] == study.role(role).types[0]].copy()
    adata.obs["half"] = random_halves(adata.obs[["library"]])
    return compare(_fit(adata, "half", "library", at=default_groups(study, role).sampling.point))


def markers(study: Study, role: str, types: tuple[str, ...] | list[str]) -> dict[str, list[str]]:
    """The genes to highlight for each of `types`."""
    design, symbols = study.role(role), cells(study, role).var["symbol"]
    shown = design.highlighted or design.markers
    return {name: list(symbols.index[symbols.isin(shown.get(name, []))]) for name in types}


def planted_folds(study: Study, role: str) -> pd.DataFrame | None:
    """The true log2 fold changes from the role's first type to its second; None for real data."""
    design = study.role(role)
    if (truth := planted(study, design.datasets[0])) is None:
        return None
    first, second = (truth["cell_types"][name] for name in design.types[:2])
    return (LOG2_PER_LOG10 * (second - first)).rename(columns=short)
