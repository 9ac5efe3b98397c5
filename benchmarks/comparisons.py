"""What `compare` calls where nothing differs, and what it finds where something does.

Name sections to run only those: libraries, splits, designs, planted, among_real, lineage.
"""

import sys
from itertools import combinations

import anndata
import numpy as np
import pandas as pd

from analysis import kinetics
from analysis.kinetics.simulate import draw_genes
from analysis.replication import Study

LIBRARIES = ("B08", "C01", "F08", "H12")
TYPES = ("L5 IT", "L6 CT", "L2/3 IT", "L6 IT")
LINEAGE = ["Ductal", "Ngn3 low EP", "Ngn3 high EP", "Pre-endocrine", "Beta"]
PARAMETERS = ["log10_b", "log10_beta", "log10_gamma"]
TRUTH = (-5.8, -0.75)


def allen(*types):
    study = Study("sample")
    parts = {name: study.counts(f"allen_{name}_glut") for name in LIBRARIES}
    cells = anndata.concat(parts, label="library", index_unique="/", merge="first")
    return cells[cells.obs["cell_type"].isin(types)].copy()


def fit(adata, group_by, **options):
    return kinetics.fit_groups(adata, group_by=group_by, landscape=False, progress=False, **options)


def tested(result):
    return result.genes[result.genes["status"] == "ok"]


def show(label, results):
    """Shares of the tested genes, averaged over the comparisons."""
    tables = [tested(result) for result in results]
    called, low, cells = (
        np.mean([(table[column] <= 0.05).mean() for table in tables])
        for column in ("q_value", "p_value", "q_value_cells")
    )
    print(
        f"{label}: {len(tables)} comparisons of {np.mean([len(table) for table in tables]):.0f} genes;"
        f" {called:.1%} called, {low:.1%} below P = 0.05, {cells:.1%} called at the level of cells"
    )


def libraries():
    cells = allen(*TYPES)
    by_type = [fit(cells[cells.obs["cell_type"] == name].copy(), "library") for name in TYPES]
    pairs = [kinetics.compare(groups, *pair) for groups in by_type for pair in combinations(LIBRARIES, 2)]
    show("one type, two libraries", pairs)
    between = pd.DataFrame([result.between for result in pairs]).median().round(2).to_dict()
    print(f"  standard deviation between libraries, log2: {between}")
    show("one type, all four libraries", [kinetics.compare(groups) for groups in by_type])
    by_library = [fit(cells[cells.obs["library"] == name].copy(), "cell_type") for name in LIBRARIES]
    show(
        "two types, one library",
        [kinetics.compare(g, *pair) for g in by_library for pair in combinations(TYPES, 2)],
    )
    replicated = fit(cells, "cell_type", replicate="library")
    show(
        "two types, paired in four libraries",
        [kinetics.compare(replicated, *p) for p in combinations(TYPES, 2)],
    )


def thinned(adata, rows, rng):
    """A copy in which these cells keep each UMI with probability one half."""
    layers = {}
    for name in ("unspliced", "spliced"):
        counts = adata.layers[name].toarray()
        layers[name] = np.where(rows[:, None], rng.binomial(counts.astype(int), 0.5), counts)
    return anndata.AnnData(obs=adata.obs, var=adata.var, layers=layers)


def splits():
    cells, rng = allen("L5 IT"), np.random.default_rng(0)
    results = {
        "random halves": [],
        "one half at half depth": [],
        "five random groups": [],
        "a trend over those": [],
    }
    for library in LIBRARIES:
        adata = cells[cells.obs["library"] == library].copy()
        at = kinetics.fit(adata, landscape=False, progress=False).sampling.point
        for _ in range(3):
            adata.obs["half"], adata.obs["fifth"] = (rng.permutation(adata.n_obs) % n for n in (2, 5))
            shallow, fifths = (
                thinned(adata, adata.obs["half"].to_numpy() == 1, rng),
                fit(adata, "fifth", at=at),
            )
            results["random halves"].append(kinetics.compare(fit(adata, "half", at=at)))
            results["one half at half depth"].append(kinetics.compare(fit(shallow, "half", at=at)))
            results["five random groups"].append(kinetics.compare(fifths))
            results["a trend over those"].append(kinetics.compare(fifths, trend=True))
    for label, found in results.items():
        show(label, found)


def designs():
    """Real libraries, given a made-up genotype in every way that is not confounded."""
    cells, rng = allen(*TYPES[:3]), np.random.default_rng(0)
    for other in LIBRARIES[1:]:
        cells.obs[f"like_{other}"] = np.where(cells.obs["library"].isin([LIBRARIES[0], other]), "KO", "WT")
    groups, columns = (
        fit(cells, "cell_type", replicate="library"),
        [f"like_{other}" for other in LIBRARIES[1:]],
    )
    results = [
        kinetics.compare(groups, among=[name], contrast=column) for name in TYPES[:3] for column in columns
    ]
    show("two libraries against two, in one type", results)
    show(
        "the same over three types", [kinetics.compare(groups, design=f"~ cell_type + {c}") for c in columns]
    )

    adata, results = cells[cells.obs["cell_type"] == "L5 IT"].copy(), []
    for _ in range(4):
        part = rng.permutation(adata.n_obs) % 3
        adata.obs["part"] = part.astype(str)
        genotypes = {
            library: rng.permutation(["KO", "WT", rng.choice(["KO", "WT"])]) for library in LIBRARIES
        }
        adata.obs["genotype"] = [
            genotypes[library][i] for library, i in zip(adata.obs["library"], part, strict=True)
        ]
        parts = fit(adata, "part", replicate="library", at=groups.sampling.point)
        results.append(kinetics.compare(parts, design="~ library + genotype"))
    show("genotypes permuted within libraries", results)


def with_changes(genes, n_cells, log10_folds, direction):
    """One group for each fold, in which a tenth of the genes move along `direction`."""
    parts, planted = {}, genes.index[::10]
    for i, fold in enumerate(log10_folds):
        own = genes.copy()
        own.loc[planted, PARAMETERS] += fold * np.array(direction)
        parts[str(i)] = kinetics.simulate_dataset(own, n_cells, at=TRUTH, rng=i)
    return fit(
        anndata.concat(parts, label="group", index_unique="/", merge="first"), "group", at=TRUTH
    ), planted


def show_power(label, result, planted):
    genes = tested(result)
    changed, others = genes[genes.index.isin(planted)], genes[~genes.index.isin(planted)]
    print(
        f"{label}: of {len(changed)} genes, {(changed['q_value'] <= 0.05).mean():.1%} called and"
        f" {(changed['p_value'] < 0.05).mean():.1%} below P = 0.05; of {len(others)} unchanged,"
        f" {(others['q_value'] <= 0.05).mean():.1%} and {(others['p_value'] < 0.05).mean():.1%};"
        f" causes {changed['change'].value_counts().to_dict()}"
    )


def planted():
    genes = draw_genes(1000, rng=2)
    groups, names = with_changes(genes, 2000, np.log10([1, 2]), (1, 1, 1))
    show_power("simulated, twofold size at constant mean", kinetics.compare(groups), names)
    for label, direction in (("", (1, 0, 0)), (" at constant mean", (1, 1, 1))):
        groups, names = with_changes(genes, 300, np.linspace(0, np.log10(3), 5), direction)
        show_power(
            f"simulated, threefold size{label} over five groups, trend",
            kinetics.compare(groups, trend=True),
            names,
        )
        show_power("  any difference", kinetics.compare(groups), names)


def among_real():
    """A tenth of the real genes are redrawn from their own fits, with b, β and γ doubled in one group."""
    cells, rng = allen("L5 IT"), np.random.default_rng(0)
    c01, f08 = (
        rng.permutation(np.flatnonzero(cells.obs["library"] == name))[:2000] for name in ("C01", "F08")
    )
    both = np.concatenate([c01, f08])
    for label, rows in (("random halves", rng.permutation(both)), ("two libraries", both)):
        adata = cells[rows].copy()
        adata.obs["group"] = np.repeat(["A", "B"], 2000)
        whole, factors = kinetics.fit(adata, landscape=False, progress=False), kinetics.cell_factors(adata)
        (log10_c_u, log10_lambda_s), found = whole.sampling.point, []
        for start in range(0, len(whole.retained) - 7, 8):
            layers = {name: adata.layers[name].toarray() for name in ("unspliced", "spliced")}
            genes = whole.retained.iloc[start : start + 8]
            for gene, row in genes.iterrows():
                for group, fold in (("A", 1), ("B", 2)):
                    own = (adata.obs["group"] == group).to_numpy()
                    drawn = kinetics.simulate_counts(
                        row[PARAMETERS].to_numpy(float) + np.log10(fold),
                        2000,
                        capture=(log10_c_u + np.log10(row["length"]), log10_lambda_s),
                        size_factors=factors[own].to_numpy(),
                        rng=rng,
                    )
                    for layer, counts in zip(layers.values(), drawn, strict=True):
                        layer[own, adata.var_names.get_loc(gene)] = counts
            changed = anndata.AnnData(obs=adata.obs, var=adata.var, layers=layers)
            groups = fit(changed, "group", at=whole.sampling.point, size_factors=factors)
            found.append(kinetics.compare(groups).genes.loc[genes.index].query("status == 'ok'"))
        table = pd.concat(found)
        print(
            f"twofold size at constant mean among real genes, {label}: of {len(table)} genes,"
            f" {(table['q_value'] <= 0.05).mean():.1%} called, {(table['p_value'] < 0.05).mean():.1%} below"
            f" P = 0.05 and {(table['q_value_cells'] <= 0.05).mean():.1%} called at the level of cells"
        )


def lineage():
    adata = Study("sample").counts("pancreas")
    groups = fit(adata[adata.obs["cell_type"].isin(LINEAGE)].copy(), "cell_type")
    fitted = len(groups.fits["Beta"]["all"].histograms.genes)
    for label, question in (("any difference", {"among": LINEAGE}), ("trend", {"trend": LINEAGE})):
        result = kinetics.compare(groups, **question)
        print(
            f"pancreas, {label}: {len(tested(result)) / fitted:.1%} of {fitted} fitted genes tested,"
            f" {len(result.changed)} called"
        )


if __name__ == "__main__":
    sections = {
        section.__name__: section for section in (libraries, splits, designs, planted, among_real, lineage)
    }
    for name in sys.argv[1:] or sections:
        sections[name]()
