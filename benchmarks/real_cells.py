"""What the default fit gives on real cells, and on a simulated panel whose cells are as unequal.

The real cells are the three main types of neuron in four Allen libraries (80 genes), and the mouse pancreas.
"""

import anndata
import numpy as np
import pandas as pd

from analysis import kinetics
from analysis.kinetics.statuses import USABLE
from analysis.replication import Study

LIBRARIES = ("B08", "C01", "F08", "H12")
TYPES = ("L2/3 IT", "L5 IT", "L6 CT")
QUIET = {"progress": False, "landscape": False}


def simulated_panel():
    print("150 simulated genes, 2,000 cells, size CV 0.4 and share SD 0.3; the sampling point is estimated")
    for factors in (None, "auto"):
        errors, covered = [], []
        for seed in range(10, 15):
            adata = kinetics.simulate_dataset(150, 2000, size_cv=0.4, share_sd=0.3, rng=seed)
            genes = kinetics.fit(adata, size_factors=factors, **QUIET).genes.dropna(subset="log10_b")
            error = (genes["log10_b"] - adata.var.loc[genes.index, "log10_b"]).abs()
            errors.append(error.median())
            covered.append((error < 1.96 * genes["log10_b_se"]).mean())
        print(
            f"  size_factors={factors}: median |error| in log10 b of five panels {np.round(errors, 3)};"
            f" 95% intervals cover {np.mean(covered):.2f}"
        )


def describe(label, genes):
    """`genes` has a row for each gene, ``group`` and ``replicate``."""
    shares = genes["status"].value_counts(normalize=True)
    print(
        f"{label}: {shares.filter(USABLE).sum():.1%} of {len(genes)} fits usable; {shares.round(3).to_dict()}"
    )
    medians = genes.groupby(["group", "replicate"])["log10_b"].median().unstack()
    print(
        "  median log10 b\n" + medians.assign(range=np.ptp(medians.to_numpy(), axis=1)).round(2).to_string()
    )


def allen(study):
    parts = {library: study.counts(f"allen_{library}_glut") for library in LIBRARIES}
    adata = anndata.concat(parts, label="library", index_unique="-", merge="first")
    adata = adata[adata.obs["cell_type"].isin(TYPES)].copy()
    for factors in (None, "auto"):
        fits = kinetics.fit_groups(
            adata, group_by="cell_type", replicate="library", size_factors=factors, **QUIET
        )
        describe(f"Allen, in one run, size_factors={factors}", fits.genes)
    alone = {
        key: kinetics.fit(adata[cells.index].copy(), **QUIET).genes
        for key, cells in adata.obs.groupby(["cell_type", "library"], observed=True)
    }
    describe("Allen, each at its own point", pd.concat(alone, names=["group", "replicate"]).reset_index())


def pancreas(study):
    fits = kinetics.fit_groups(study.counts("pancreas"), group_by="cell_type", **QUIET)
    errors = np.sqrt(fits.sampling.covariance.diagonal())
    print(f"Pancreas: point {np.round(fits.sampling.point, 2)} ± {errors.round(2)}, {fits.sampling.status}")
    print(
        "  genes with a spliced mean above 1:",
        fits.selection.query("mean_spliced > 1")["status"].value_counts().to_dict(),
    )
    genes = fits.genes
    print("  fits:", genes.dropna(subset="log10_b")["status"].value_counts().to_dict())
    print(genes.loc[["Ins2", "Gcg", "Ppy"]].pivot(columns="group", values="status").to_string())


if __name__ == "__main__":
    simulated_panel()
    sample = Study("sample")
    allen(sample)
    pancreas(sample)
