# %% [markdown] tags=["needs-counts"]
# # Figure 4: how cell types differ
#
# A test of differential expression says that a gene's mean has changed. **How did the cell change it?** It
# can fire the gene more often, or make each burst larger. The two can even cancel, so that the gene is
# regulated differently while its mean stays put.
#
# Gorin & Pachter fit cell types apart and read the mechanism off the parameters. They find that most genes
# are shared, that markers of T and B cells differ mainly in burst frequency, and that 22 genes differ between
# two classes of neuron with hardly a change of mean.
# %% tags=["parameters"]
tier = "demo"
smoke = False

# %% tags=["hide-input"]
from itertools import combinations

import pandas as pd

from analysis.plots import kinetics_comparison as pairs
from analysis.plots.common import letter
from analysis.plots.kinetics_figures import bands, panels
from analysis.replication import Notebook, length_bias
from analysis.replication import length_bias_cell_type_claims as claims
from analysis.replication import length_bias_cell_types as steps

study = Notebook(tier, smoke)
single, replicated = (study.role(role) for role in steps.ROLES)

# %% [markdown]
# ## The model
#
# Bursts of $b$ molecules arrive at the frequency $k$; the molecules are spliced at the rate $\beta$ and
# degraded at the rate $\gamma$, as in [Figure 2](bias_fig2.ipynb). The spliced mean is
#
# $$\mu_s = \lambda_s \, \frac{b \, k}{\gamma}.$$
#
# A snapshot gives $b$, $\beta/k$ and $\gamma/k$, and never $k$ itself. But if $k$ doubles, both ratios halve.
# So when they fall together, the simplest reading is a rise in frequency. With $\Delta$ for the log₂ ratio
# between two cell types, and if splicing and degradation themselves stay the same,
#
# $$\begin{aligned} \Delta k &= -\Delta(\beta/k) = -\Delta(\gamma/k), \\
# \Delta \mu_s &= \Delta b + \Delta k. \end{aligned}$$
#
# Cells of one library were captured alike, so all types are fitted at one sampling point, and its
# uncertainty largely cancels in the ratios.

# %% [markdown] tags=["needs-cell_types"]
# ## The analysis: two cell types in one library
#
# `adata.obs["cell_type"]` holds the labels, and `point` is the whole library's sampling point.
# `procedure="published"` treats all cells as the same size, as the paper does. For your own data, leave out
# `genes`, `at` and `procedure`: the defaults choose the genes and the point, and allow for cell size.

# %% tags=["hide-input"]
library, first, second = steps.contrasts(study, "cell_types")[0]
adata = steps.cells(study, "cell_types")
adata = adata[(adata.obs["library"] == library) & adata.obs["cell_type"].isin([first, second])].copy()
genes, point = list(adata.var_names), length_bias.scan(study, library).sampling.point
study.say(f"**The cells.** {study.describe(library)}. `first` is {first}, and `second` is {second}.")

# %%
from analysis import kinetics
from analysis.kinetics.differences import fold_changes

groups = kinetics.fit_groups(
    adata, group_by="cell_type", genes=genes, at=point, procedure="published", min_cells=10, progress=False
)
folds = fold_changes(groups.fits[first]["all"], groups.fits[second]["all"])
folds.query("retained").nlargest(5, "frequency")[["b", "beta", "gamma", "frequency"]].round(2)

# %% [markdown]
# These are the log₂ ratios, second type over first, of the five genes whose frequency seems to rise most.
# One library cannot say whether another animal would show the same. That takes replicates.

# %% [markdown] tags=["needs-replicated_cell_types"]
# ## The analysis: a test across animals
#
# `by_library` is the result of `kinetics.fit_groups(adata, group_by="cell_type", replicate="library")`,
# which fits each type in each library, this time by the defaults.
# `compare` then asks of each gene whether the types differ consistently, library after library, at a false
# discovery rate of 5%. `change` says what changed, and `constant_mean` marks the genes whose spliced mean
# moved less than twofold all the same.

# %% tags=["hide-input"]
by_library, types = steps.default_groups(study, "replicated_cell_types"), replicated.types[:2]
symbols = steps.cells(study, "replicated_cell_types").var["symbol"]
study.say(f"**The cells.** {study.describe(replicated.datasets)}. `types` are {types[0]} and {types[1]}.")

# %%
from analysis import kinetics

comparison = kinetics.compare(by_library, *types)
columns = ["change", "log2_fold_size", "log2_fold_frequency", "log2_fold_mean", "constant_mean"]
comparison.changed[columns].rename(index=symbols).head(8).round(2)

# %% [markdown]
# ## The figure

# %% tags=["hide-input"]
RATES = ["b", "beta", "gamma"]
figure, parts = bands(2.3, 2.2, 2.2)
levels, changes, last = (part.subplots(1, n) for part, n in zip(parts, (3, 3, 4), strict=True))
if single:
    fits = [steps.groups(study, "cell_types").fits[name][library] for name in (first, second)]
    folds, markers = fold_changes(*fits), steps.markers(study, "cell_types", (first, second))
    for ax, parameter in zip(levels, length_bias.PARAMETERS, strict=True):
        pairs.agreement(ax, *fits, parameter, (first, second), markers)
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
        pairs.volcano(ax, comparison, parameter)
    else:
        study.lacks("replicated cell types", ax)
for ax, label in zip((levels[0], changes[0], last[0], last[1]), "abcd", strict=True):
    letter(ax, label)
used = (single.datasets[:1] if single else []) + (replicated.datasets if replicated else [])
alt = (
    "Two cell types' estimates and fold changes against each other, and volcano plots of the replicate test."
)
study.save(figure, "bias_figure_4", data=used, alt=alt)

# %% [markdown]
# **a** Each gene's estimates in two cell types; any marker genes are coloured. **b** Their log₂ ratios, two
# at a time. A change of frequency moves a gene along the diagonal of the right panel. **c** Burst size
# against frequency; along the line the mean is unchanged. **d** The test across animals; calls are circled.
#
# ## What came out

# %% [markdown] tags=["needs-cell_types"]
# ### Most genes are shared, and markers stand out
#
# A gene stands out if the paper's outlier procedure flags any of its three parameters. That procedure
# measures a gene against the spread of the others, so it flags few genes even where many differ.

# %% tags=["hide-input"]
claims.shared_genes(study)
claims.markers(study)

# %% [markdown] tags=["needs-cell_types"]
# ### Do β and γ move together because of regulation?
#
# The paper reads the tight diagonal of panel b as changes of frequency. But both rates are estimated as
# roughly $\lambda b$ over a mean count, so any *error* in $b$ also moves them together. To see how much, each
# type is fitted in two random halves. The difference between the halves has all of the error and none of the
# biology.

# %% tags=["hide-input"]
observed, null = steps.split_half(study, "cell_types")[library, first, second]
figure, axes = panels(2, height=2.4)
reach = 1.1 * pd.concat([observed, null])[["beta", "gamma"]].abs().to_numpy().max(initial=0.1)
for ax, table, title in zip(axes, (observed, null), ("the types", "random halves"), strict=True):
    ax.set(title=f"between {title}", xlim=(-reach, reach), ylim=(-reach, reach))
    pairs.fold_pair(ax, table, "beta", "gamma")
alt = "Fold changes in degradation against splicing, between two cell types and between random halves."
study.save(figure, "bias_figure_4_null", data=[library], alt=alt)
rho = steps.beta_gamma(observed, null)
study.say(
    f"Error alone gives a correlation of {rho['null']:.2f}. It makes up "
    f"{null['beta'].var() / observed['beta'].var():.0%} of the variance of the fold changes in β/k, "
    f"and with its share removed the correlation is {rho['corrected']:.2f}."
)
claims.beta_with_gamma(study)

# %% [markdown]
# So a high correlation is no evidence by itself, and the second claim asks only whether it exceeds the
# null's. The corrected figure answers the better question of whether the true changes covary. Even that
# need not be regulation: if one type's cells vary more in size, a fit with equal cells moves $b$, $\beta$ and
# $\gamma$ of every gene together, along the line of panel c.

# %% [markdown] tags=["needs-replicated_cell_types"]
# ### Genes that change at constant mean
#
# The paper's count comes from its own test, `compare(..., procedure="published")`, so the claim uses that
# test. [The supplement](bias_s14_replicate_test.ipynb) sets it beside the default one, and shows such genes.

# %% tags=["hide-input"]
claims.constant_mean(study)
