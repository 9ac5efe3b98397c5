"""`decompose` on real UMI counts: published, default and without spike-ins. The tables of its manual page.

Needs the files of the ``sample`` tier (``make fetch DATA=sample``).
"""

import logging

import numpy as np
from anndata import AnnData

from analysis.noise import Decomposition, decompose
from analysis.replication import Study


def populations(study: Study) -> dict[str, AnnData]:
    """Each set of cells, with ``obs["batch"]`` only where batches are to be corrected."""
    grun, zeisel = study.load(study.role("umi_spike_ins")), study.load("zeisel")
    found = {
        f"Grün, {condition}": grun[grun.obs["kept"] & (grun.obs["condition"] == condition)]
        for condition in ("2i", "serum")
    }
    ca1 = zeisel[zeisel.obs["condition"] == "pyramidal CA1"]
    for name, adata in {"SCRB-seq": study.load("scrbseq"), "Zeisel, CA1": ca1}.items():
        found[name] = AnnData(adata.X, obs=adata.obs[[]], var=adata.var)
    return found | {"Zeisel, CA1, by chip": ca1}


def shares(result: Decomposition) -> str:
    """The median biological share of all genes and of the abundant ones."""
    fraction = result.genes["biological_fraction"]
    return f"{fraction.median():.0%}, {fraction[result.abundant].median():.0%}"


def against_published(published: Decomposition, default: Decomposition) -> list[str]:
    """A row of the first table."""
    checks = [f"{result.check.abundant:.2f}" for result in (published, default)]
    return [f"{default.shared:.0%}", *checks, shares(published), shares(default)]


def against_spike_ins(spiked: Decomposition, free: Decomposition) -> list[str]:
    """A row of the second table."""
    called = [result.genes["q_value"] < 0.05 for result in (spiked, free)]
    cv = [result.genes.loc[spiked.abundant, "biological_cv"] for result in (spiked, free)]
    return [
        shares(free),
        f"{cv[0].median():.2f}, {cv[1].median():.2f}",
        f"{cv[0].corr(cv[1], method='spearman'):.2f}",
        f"{called[0].sum():,}; {called[1].sum():,}; {np.sum(called[0] & called[1]):,}",
    ]


def show(header: list[str], rows: dict[str, list[str]]) -> None:
    """Print a Markdown table."""
    lines = [["cells", *header], ["---"] * (len(header) + 1), *([name, *row] for name, row in rows.items())]
    print("\n".join(f"| {' | '.join(line)} |" for line in lines), end="\n\n")


if __name__ == "__main__":
    logging.disable(logging.WARNING)
    first, second = {}, {}
    for name, adata in populations(Study("sample")).items():
        default = decompose(adata, kind="umi", bootstrap=0)
        published = decompose(adata, kind="umi", procedure="published", bootstrap=0)
        free = decompose(adata[:, adata.var["molecules"].isna()], kind="umi", bootstrap=0)
        first[name], second[name] = against_published(published, default), against_spike_ins(default, free)
    show(["shared", "check, published", "check, default", "share, published", "share, default"], first)
    show(["share", "CV with, without", "rank correlation", "called with; without; both"], second)
