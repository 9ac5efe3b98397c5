# %% [markdown]
# # Kim et al., Figure 4: testing one gene for stochastic allelic expression
#
# ## The question
#
# Three genes can all show one allele in most cells, for three reasons. In the first, cells really differ in
# which allele they use. In the second, too few molecules were caught to see both. The third favours the same
# allele in every cell, as an imprinted gene does. Only the first is *stochastic*. How can a test tell?
#
# ## The model
#
# Take a cell's total count $n$ as given. If allele A has the same share $p$ in every cell, its count is
# binomial. If the share varies between cells, the variance grows:
#
# $$
# \mathrm{Var}(K_A) = n\,p\,(1 - p)\,[1 + (n - 1)\,\rho]
# $$
#
# Here $\rho$ runs from 0, where all cells are alike, to 1, where each uses a single allele. A fixed imbalance
# changes $p$ and leaves $\rho$ alone. A cell with $n = 1$ says nothing about $\rho$, which is why scarce
# genes cannot be judged.
#
# Technical noise raises $\rho$ too, as when one molecule is counted twice. So a gene is compared with a
# *null*: what $\rho$ would be with nothing special going on. The paper takes that from spike-ins. Without
# them, scnoise takes it from other genes of like expression.

# %% tags=["parameters"]
tier = "demo"
smoke = False

# %% tags=["hide-input"]
import logging

import matplotlib.pyplot as plt

from analysis.ase import fitted_null, redraw_binomially
from analysis.plots import ase as panels
from analysis.plots import noise_hybrids, style
from analysis.plots.common import plain
from analysis.replication import Notebook, ase, hybrids

study = Notebook(tier, smoke)
logging.getLogger("analysis").setLevel("ERROR")
patterns = ("Either allele", "Looks monoallelic", "Fixed imbalance")

# %% [markdown] tags=["needs-x_inactivation"]
# ## In hybrid cells
#
# `cells` is an AnnData with the UMI counts of either allele in the layers `allele_a` and `allele_b`. The
# three genes are chosen by rule: the strongest call, the highest allelic ratio among balanced genes that are
# not significant, and the most expressed gene with over 95% from one allele.

# %% tags=["hide-input"]
name = study.role("x_inactivation")
clone, cells = next(iter(hybrids.clones(study).items()))
study.say(f"{ase.introduce(study, name)} We take the largest clone, of {cells.n_obs:,} cells.")

# %%
from analysis.ase import stochastic_ase

result = stochastic_ase(cells, kind="umi")
print(result.question)

examples = ase.examples(result.features)
columns = ["allelic_fraction", "rho", "rho_low", "rho_high", "null_rho", "q_value"]
result.features.loc[list(examples.values()), columns].round(2)

# %% tags=["hide-input"]
fig, axes = plt.subplots(2, 3, figsize=(style.WIDTH, 4.4), height_ratios=[1.4, 1])
redrawn = redraw_binomially(cells[:, list(set(examples.values()))])
for (top, bottom), pattern in zip(axes.T, patterns, strict=True):
    if pattern in examples:
        noise_hybrids.allele_bubbles(top, cells, examples[pattern], pattern)
        noise_hybrids.allele_shares(bottom, cells, redrawn, examples[pattern])
    else:
        study.lacks("example of this pattern", top)
        bottom.set_axis_off()
axes[1, 0].legend(loc="upper center")
alt = "Three genes' allele counts, and their allelic shares against chance. Only the first departs from it."
study.save(fig, "kim_figure_4", data=[name], alt=alt)
for pattern in filter(examples.get, patterns):
    gene = result.features.loc[examples[pattern]]
    study.say(
        f"**{pattern}: {gene.name}** has a mean allelic ratio of {gene['mean_allelic_ratio']:.2f}, with "
        f"{gene['allelic_fraction']:.0%} from allele A. Its ρ is {gene['rho']:.2f} ({gene['rho_low']:.2f} to "
        f"{gene['rho_high']:.2f}) against a null of {gene['null_rho']:.2f}, and it is "
        f"{'called' if gene['called'] else 'not called'} stochastic."
    )

# %% [markdown]
# Above, a dot's area is the number of cells. Below, the outline is what coin tosses give with the same totals
# and the gene's overall share. The paper's three genes were Trim25, Amacr and Hspa8, of which it called only
# the first. A fixed imbalance need not be imprinting: a wrong SNP, or reads of a similar gene, give it too.

# %% [markdown] tags=["needs-alleles"]
# ## The paper's test, with spike-ins
#
# The paper averages the allelic ratio over a gene's cells. It simulates 10,000 data sets with technical noise
# only, and calls the gene if fewer than 1 in 1,000 reach that average. With `spikes`, an AnnData as in
# Figure 1, the call is
#
# ```python
# stochastic_ase(alleles, spikes, kind="reads", procedure="published")
# ```
#
# scnoise computes the same P-value without simulating. The histograms below are simulated to show the null,
# with the observed average dashed. These genes are chosen by the same rules, among the most expressed fifth.

# %% tags=["hide-input"]
study.say(ase.introduce(study, ase.dataset(study)))
alleles, published = ase.alleles(study), ase.tested(study, "published")
features = ase.tested(study, "default").features
level = features["mean_a"] + features["mean_b"]
chosen = ase.examples(features[level > level.quantile(0.8)])
fig, axes = plt.subplots(2, 3, figsize=(style.WIDTH, 4.2), height_ratios=[1.4, 1])
for (top, bottom), pattern in zip(axes.T, patterns, strict=True):
    if (feature := chosen.get(pattern)) is None:
        study.lacks("example of this pattern", top)
        bottom.set_axis_off()
        continue
    panels.allele_scatter(top, alleles, published, feature)
    top.set_title(f"{pattern}: {plain(feature)}")
    simulated = fitted_null(alleles[:, [feature]], published).simulate(500 if smoke else 10_000, rng=0)[:, 0]
    observed, p_value = published.features.loc[feature, ["statistic", "p_value"]]
    bottom.hist(simulated, 100, range=(0.5, 1), color=style.BLACK)
    bottom.axvline(observed, color=style.ORANGE, linestyle="--", linewidth=0.9)
    bottom.set(xlabel="Mean allelic ratio", ylabel="Simulations")
    bottom.set_title(f"P = {p_value:.2g}; simulated, {(simulated >= observed).mean():.2g}")
alt = "Three genes' allele counts, each with its mean allelic ratio against a simulated technical null."
study.save(fig, "kim_figure_4_spike_ins", data=[ase.dataset(study)], alt=alt)
if published.null_too_wide:
    study.say("Here the spike-ins overstate the alleles' noise (see Figure 5), so P-values are too large.")
