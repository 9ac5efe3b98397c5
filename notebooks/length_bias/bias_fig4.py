# %% [markdown]
# # Figure 4: how cell types differ
#
# A gene can be turned up by larger bursts or by more frequent ones, and the two can cancel so that the mean
# stays put. The paper fits cell types apart, at the sampling point of the whole library, and reads the
# mechanism off the parameters.
#
# Panels a to c compare two types in one library; any marker genes are coloured. β and γ are in units of the
# burst frequency k, so a change in k moves both alike (b, right). Panel c takes the fall in β/k as the rise
# in k; along the line the mean is unchanged. Panel d tests each parameter across replicate libraries with
# scnoise's default test: paired by library, at a false discovery rate of 5%. Genes must pass the default
# goodness-of-fit test.

# %% tags=["parameters"]
tier = "demo"
smoke = False

# %%
from itertools import combinations

import numpy as np
import pandas as pd
from IPython.display import display

from analysis.kinetics.comparison import compare
from analysis.kinetics.differences import find_outliers, fold_changes
from analysis.plots import kinetics_comparison as pairs
from analysis.plots.common import letter
from analysis.plots.kinetics_figures import bands, panels
from analysis.replication import Notebook
from analysis.replication import length_bias_cell_types as steps

study = Notebook(tier, smoke)
single, replicated = (study.role(role) for role in steps.ROLES)
RATES = ["b", "beta", "gamma"]
if single:
    library, types = single.datasets[0], single.types[:2]
    fits = [steps.groups(study, "cell_types").fits[name][library] for name in types]
    folds, markers = fold_changes(*fits), steps.markers(study, "cell_types", types)
if replicated:
    contrast = replicated.types[:2]
    default = compare(steps.groups(study, "replicated_cell_types"), *contrast)
    published = compare(
        steps.groups(study, "replicated_cell_types", "published"), *contrast, procedure="published"
    )

# %%
figure, parts = bands(2.3, 2.2, 2.2)
levels, changes, last = (part.subplots(1, n) for part, n in zip(parts, (3, 3, 4), strict=True))
if single:
    for ax, parameter in zip(levels, fits[0].parameters, strict=True):
        pairs.agreement(ax, *fits, parameter, types, markers)
    if any(markers.values()):
        levels[0].legend(title="markers", loc="lower right")
    for ax, (x, y) in zip(changes, combinations(RATES, 2), strict=True):
        pairs.fold_pair(ax, folds, x, y, markers)
    pairs.size_against_frequency(last[0], folds["b"], folds["frequency"], markers, folds["retained"])
else:
    for ax in (*levels, *changes, last[0]):
        study.lacks("labelled cell types", ax)
for ax, parameter in zip(last[1:], RATES, strict=True):
    if replicated:
        pairs.volcano(ax, default, parameter)
    else:
        study.lacks("replicated cell types", ax)
for ax, label in zip((levels[0], changes[0], last[0], last[1]), "abcd", strict=True):
    letter(ax, label)
used = (single.datasets[:1] if single else []) + (replicated.datasets if replicated else [])
study.save(figure, "bias_figure_4", data=used)

# %% [markdown]
# ## Most genes are shared, and markers stand out
#
# A gene stands out if the paper's outlier procedure flags any of its three parameters. That procedure
# measures a gene against the spread of the others, so it flags few genes even where many differ.

# %%
if single:
    kept, truth = folds[folds["retained"]], steps.planted_folds(study, "cell_types")
    outlying = np.any([find_outliers(kept[name]).outlying for name in RATES], axis=0)
    unchanged = None if truth is None else (truth.loc[kept.index] == 0).all(axis=1).mean()
    study.claim("cell_type_concordance", 1 - outlying.mean(), data=[library], truth=unchanged)
    if len(marked := folds.index.intersection([gene for genes in markers.values() for gene in genes])):
        by_frequency = [
            None if t is None else (t["beta"].abs() > t["b"].abs())[marked].mean() for t in (folds, truth)
        ]
        study.claim("markers_by_frequency", by_frequency[0], data=[library], truth=by_frequency[1])
    else:
        study.lacks("marker genes")

# %% [markdown]
# ## Is the β-γ correlation regulation?
#
# Both rates are estimated as roughly λb over a mean count, so any error in b moves them together. To see
# how much of the correlation that explains, each type is fitted in two random halves. The difference
# between the halves has all of the error and none of the biology.

# %%
if single:
    observed, null = steps.split_half(study, "cell_types")[library, *types]
    figure, axes = panels(2, height=2.4)
    reach = 1.1 * pd.concat([observed, null])[["beta", "gamma"]].abs().max(axis=None)
    for ax, table, title in zip(
        axes, (observed, null), ("between the types", "between random halves"), strict=True
    ):
        ax.set(title=title, xlim=(-reach, reach), ylim=(-reach, reach))
        pairs.fold_pair(ax, table, "beta", "gamma")
    study.save(figure, "bias_figure_4_null", data=[library])
    rho, whole = steps.beta_gamma(observed, null), kept["beta"].corr(kept["gamma"])
    study.claim("beta_gamma_fold_correlation", whole, data=[library])
    study.claim("beta_gamma_above_null", whole - rho["null"], data=[library])
    study.say(
        f"Error alone gives a correlation of {rho['null']:.2f}. It makes up "
        f"{null['beta'].var() / observed['beta'].var():.0%} of the variance of the fold changes in β/k, "
        f"and with its share removed the correlation is {rho['corrected']:.2f}."
    )

# %% [markdown]
# So a high correlation is no evidence by itself, and the second claim asks only whether it exceeds the
# null's. The corrected figure answers the better question of whether the true changes covary. Even that
# need not be regulation: if one type's cells vary more in size, a fit with equal cells moves b, β and γ of
# every gene together, along the line of panel c.

# %% [markdown]
# ## Genes modulated at constant mean
#
# These genes have a called change in some parameter while their spliced mean moves less than twofold. The
# paper's count comes from its own test (unpaired Welch, p < 0.1/genes, a twofold change, its
# goodness-of-fit rule), so the claims use that test.

# %%
if replicated:
    symbols = steps.cells(study, "replicated_cell_types").var["symbol"]
    truth = steps.planted_folds(study, "replicated_cell_types")
    rows = {}
    for name, result in (("default", default), ("published", published)):
        tested = result.genes[result.genes["status"] == "ok"]
        rows[name] = {
            "tested": len(tested),
            "called": len(result.changed),
            "at constant mean": tested["constant_mean"].sum(),
        }
        if truth is not None:
            differs = (truth.loc[tested.index] != 0).any(axis=1)
            rows[name] |= {
                "planted": differs.sum(),
                "planted and called": differs[result.changed.index].sum(),
            }
    study.say(f"Genes that differ between {contrast[0]} and {contrast[1]}:")
    display(pd.DataFrame(rows).T)
    found = set(symbols[published.genes["constant_mean"]])
    steady = (
        None
        if truth is None
        else ((truth["b"] != 0) & np.isclose(truth["b"], truth["gamma"]))[symbols.index].sum()
    )
    study.claim("constant_mean_genes", len(found), data=replicated.datasets, truth=steady)
    if all(study.dataset(name).standing == "original" for name in replicated.datasets):
        overlap = np.mean([symbol in found for symbol in steps.PUBLISHED_GENES.split()])
        study.claim("constant_mean_overlap", overlap, data=replicated.datasets)
    display(default.changed.query("constant_mean").rename(index=symbols).head(15).iloc[:, :-2])
else:
    study.lacks("replicated cell types")
