# %% [markdown] tags=["needs-umi_spike_ins"]
# # Kim et al., Figure 1: technical and biological variance
#
# ## The question
#
# A gene has 3 counts in one cell and 12 in the next. Do the cells differ, or did the experiment just catch
# more of the second cell's molecules? Only a few percent of them are caught, so chance plays a large part.
#
# Kim et al. answer with *spike-ins*: synthetic RNAs, added in the same known amounts to every cell. Whatever
# varies in their counts is technical. The paper finds that on average only 11.9% of the variance is
# biological for the least expressed fifth of genes, and 55.4% for the most expressed fifth.
#
# ## The model
#
# A cell holds $X$ molecules of a gene. Each is captured with probability $\theta$, and each captured molecule
# gives $\gamma$ counts on average:
#
# $$
# \begin{aligned}
# Z &\sim \mathrm{Binomial}(X, \theta) \\
# K &\sim \mathrm{Poisson}(\gamma Z)
# \end{aligned}
# $$
#
# Both efficiencies vary between cells. If $X$ has mean $\mu$ and variance $\sigma^2$, the count $K$ has mean
# $m = \eta\mu$, where $\eta = \mathrm{E}[\theta]\,\mathrm{E}[\gamma]$. Its variance is
#
# $$
# \underbrace{a\,m + c\,m^2}_{\text{technical}} + \underbrace{(1 + c)\,\eta^2\sigma^2}_{\text{biological}}
# $$
#
# The term $a\,m$ is the luck of the draw: counting ("shot noise") and capture loss. The term $c\,m^2$ comes
# from good and poor wells, which differ in capture and in sequencing. Spike-ins have $\sigma^2 = 0$, so they
# reveal $\eta$, $a$ and $c$. What a gene's variance has beyond that is biological.

# %% tags=["parameters"]
tier = "demo"
smoke = False

# %% tags=["hide-input"]
import logging

import matplotlib.pyplot as plt

from analysis.plots import noise as panels
from analysis.plots import noise_validation, style
from analysis.plots.common import letter, plain
from analysis.replication import Notebook, noise, noise_claims

study = Notebook(tier, smoke)
logging.getLogger("analysis").setLevel("ERROR")
condition = noise.conditions(study, "umi")[0]
cells = noise.validation_cells(study, condition)

# %% [markdown]
# ## The analysis
#
# `cells` is an AnnData of one population, with raw UMI counts in `X`. `var["molecules"]` holds the amount of
# each spike-in, and is empty for genes. For your own data leave out `procedure`: the default also removes
# failed wells, and allows for variation of the spike-ins that genes do not share.

# %%
from analysis.noise import decompose

result = decompose(cells, kind="umi", procedure="published")
print(result.check.message)
columns = ["molecules", "biological_fraction", "biological_cv"]
result.genes.nsmallest(5, "p_value")[columns].round(2)

# %% tags=["hide-input"]
fig, axes = plt.subplot_mosaic("aaa;bcd", figsize=(style.WIDTH, 4.5), height_ratios=[1, 1.15])
noise_validation.schematic(axes["a"], result.noise)
panels.technical_fit(axes["b"], result)
panels.variance_terms(axes["c"], result)
panels.fraction_by_expression(axes["d"], result)
for label, ax in axes.items():
    letter(ax, label)
axes["c"].set_title(plain(f"{result.n_cells} cells in {condition}, {len(result.genes):,} genes"))
alt = "The model, and three plots in which the biological share of variance rises with expression."
study.save(fig, "kim_figure_1", data=[study.role("umi_spike_ins")], alt=alt)

# %% [markdown]
# **a** The model, with the fitted parameters; $A$ and $B$ are scale factors, which are 1 for UMIs. Counts
# were divided by each batch's efficiency, so $\eta = 1$ and counting noise shows up as capture loss. **b**
# CV² is the variance over the squared mean. Spike-ins set the technical curve, and a gene's height above it
# is biological. **c** The share of each term. **d** The biological share of each gene, and its running mean.
#
# ## What came out

# %% tags=["hide-input"]
noise_claims.judge_shares(study)

# %% [markdown]
# ## Without spike-ins
#
# Most UMI data today has none. The same call then takes sampling and library size as the technical noise.
# Differences in total RNA between cells are divided out, where above they counted as biological.

# %%
genes_only = cells[:, cells.var["molecules"].isna()]
without = decompose(genes_only, kind="umi")

# %% tags=["hide-input"]
with_cv, without_cv = (one.genes.loc[result.abundant, "biological_cv"] for one in (result, without))
study.say(
    f"In the most expressed fifth of genes, the median biological CV is {with_cv.median():.2f} with "
    f"spike-ins and {without_cv.median():.2f} without. The two have a rank correlation of "
    f"{with_cv.corr(without_cv, method='spearman'):.2f}."
)
