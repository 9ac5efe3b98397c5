"""Coverage of intervals, and the level and power of the test of fit, where the truth is known."""

import anndata
import numpy as np
from scipy import stats

from analysis import kinetics
from analysis.kinetics.simulate import draw_genes

TRUTH = (-5.8, -0.75)
PARAMETERS = ["log10_b", "log10_beta", "log10_gamma"]


def fit(adata, **options):
    return kinetics.fit(adata, **{"progress": False, "landscape": False} | options)


def covered(result, adata, suffix):
    """The share of retained genes' 95% intervals that hold the truth, for each parameter."""
    genes = result.retained
    errors = (genes[PARAMETERS] - adata.var.loc[genes.index, PARAMETERS]).abs().to_numpy()
    return (errors < 1.96 * genes[[name + suffix for name in PARAMETERS]].to_numpy()).mean(axis=0)


def coverage(n_studies, n_genes, n_cells, with_published):
    """Each study has its own genes and its own sampling point, which is never on the grid."""
    region, ours, published = [], [], []
    for seed in range(n_studies):
        truth = TRUTH + np.random.default_rng(seed).uniform(-0.2, 0.2, 2)
        adata = kinetics.simulate_dataset(n_genes, n_cells, at=tuple(truth), rng=seed)
        result = fit(adata, size_factors=None)
        error = result.sampling.point - truth
        region.append(error @ np.linalg.solve(result.sampling.covariance, error) < stats.chi2.ppf(0.95, 2))
        ours.append(covered(result, adata, "_se"))
        if seed < with_published:
            published.append(covered(fit(adata, procedure="published"), adata, "_se_fixed"))
    print(
        f"{n_studies} studies of {n_genes} genes x {n_cells} cells: region {np.mean(region):.3f};"
        f" b, β, γ {np.mean(ours, axis=0).round(3)};"
        f" published, in {len(published)} of them, {np.mean(published, axis=0).round(3)}"
    )


def unequal_cells():
    for cv in (0.3, 0.4, 0.5):
        adata = kinetics.simulate_dataset(2200, 2000, size_cv=cv, rng=1)
        for factors in (None, "auto"):
            result = fit(adata, size_factors=factors)
            error = (result.genes["log10_b"] - adata.var["log10_b"]).dropna()
            print(
                f"size CV {cv}, size_factors={factors}: error in log10 b has median {error.median():+.3f} and"
                f" median size {error.abs().median():.3f};"
                f" point off by {np.subtract(result.sampling.point, TRUTH).round(3)};"
                f" intervals cover {covered(result, adata, '_se').round(3)}"
            )


def goodness_of_fit():
    """Well expressed means at least 5 counts a cell of each species, over both populations."""
    genes = draw_genes(4000, rng=0)
    rates = np.column_stack([10 ** TRUTH[0] * genes["length"], np.full(len(genes), 10 ** TRUTH[1])])
    means = rates * 10 ** (genes[["log10_b"]].to_numpy() - genes[PARAMETERS[1:]].to_numpy())
    high = genes[(0.55 * 3 * means >= 5).all(axis=1)][:150].copy()
    high[PARAMETERS[1:]] -= np.log10(3)
    for n_cells in (300, 10_000):
        null = kinetics.simulate_dataset(genes[:1000], n_cells, rng=1)
        for procedure in ("default", "published"):
            table = fit(null, at=TRUTH, procedure=procedure).genes.dropna(subset="log_likelihood")
            share = (table["p_value"] < 0.01).mean()
            print(
                f"{n_cells} cells, {procedure}: {share:.3f} of {len(table)} genes of the model have P < 0.01"
            )
        for kind, shift in (("size", [-1, 0, 0]), ("frequency", [0, 1, 1])):
            low = high.copy()
            low[PARAMETERS] += shift
            parts = [
                kinetics.simulate_dataset(part, n_cells // 2, rng=i) for i, part in enumerate((low, high))
            ]
            mixed = anndata.concat(parts, index_unique="-", merge="first")
            status = fit(mixed, at=TRUTH, genes=high.index, size_factors=None).genes["status"]
            print(f"  tenfold in burst {kind}: {(status == 'poor_fit').mean():.3f} of {len(status)} rejected")


if __name__ == "__main__":
    goodness_of_fit()
    unequal_cells()
    coverage(300, 200, 1000, with_published=40)
    coverage(200, 800, 500, with_published=5)
