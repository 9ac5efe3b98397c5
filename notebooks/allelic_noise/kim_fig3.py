# %% [markdown]
# # Kim et al., Figure 3: technical noise makes balanced genes look monoallelic
#
# ## The question
#
# In a hybrid of two mouse strains, small differences in sequence (SNPs) show which parent's copy of a gene,
# or *allele*, a molecule came from. In single cells, many genes show only one allele. Has the cell silenced
# the other, or did we catch too few molecules to see both?
#
# The paper finds that a gene which expresses both alleles equally still looks monoallelic below one molecule
# a cell, and does not look fully balanced even at 1,000.
#
# ## The model
#
# A cell's *allelic ratio* is the share of its more expressed allele, from 0.5 to 1:
#
# $$
# R = \frac{\max(K_A, K_B)}{K_A + K_B}
# $$
#
# If the alleles are equal and $n$ molecules are caught, each is a toss of a coin. All $n$ come from the same
# allele with probability
#
# $$
# P(R = 1) = 2 \cdot (1/2)^n
# $$
#
# That is always for one molecule, and half of the time for two. Most genes have no more in most cells.

# %% tags=["parameters"]
tier = "demo"
smoke = False

# %% tags=["hide-input"]
import logging

import matplotlib.pyplot as plt

from analysis.plots import ase as panels
from analysis.plots import ase_design, noise_hybrids, style
from analysis.plots.common import letter, plain
from analysis.replication import Notebook, ase, ase_claims, ase_controls, hybrids, noise

study = Notebook(tier, smoke)
logging.getLogger("analysis").setLevel("ERROR")

# %% [markdown] tags=["needs-x_inactivation"]
# ## In hybrid cells
#
# Female cells silence one of their two X chromosomes at random, so genes on X truly are monoallelic. They
# show what the real thing looks like. For the opposite, we keep each cell's total for each gene and toss the
# coins again. `cells` is an AnnData with the UMI counts of either allele in the layers `allele_a` and
# `allele_b`.

# %% tags=["hide-input"]
name = study.role("x_inactivation")
clone, cells = next(iter(hybrids.clones(study).items()))
study.say(f"{ase.introduce(study, name)} We take the largest clone, of {cells.n_obs:,} cells.")

# %%
from analysis.ase import allelic_ratios, redraw_binomially, stochastic_ase

genes = stochastic_ase(cells, kind="umi").features
by_chance = allelic_ratios(redraw_binomially(cells))

# %% tags=["hide-input"]
fig, axes = plt.subplot_mosaic("aaaccc;xxyyzz", figsize=(style.WIDTH, 5.2))
ase_design.cross(axes["a"])
examples, on_x = ase.examples(genes), hybrids.on_x(cells)
for key, pattern in zip("xyz", ("Either allele", "Fixed imbalance", "Both alleles"), strict=True):
    if pattern in examples:
        noise_hybrids.allele_bubbles(axes[key], cells, examples[pattern], pattern)
    else:
        study.lacks("example of this pattern", axes[key])
level = genes["mean_a"] + genes["mean_b"]
noise_hybrids.by_chromosome(axes["c"], genes, "mean_allelic_ratio", on_x)
panels.curve(axes["c"], level, by_chance["mean_allelic_ratio"], style.TEAL, "By chance alone")
axes["c"].set(ylabel="Mean allelic ratio", ylim=(0.48, 1.02))
axes["c"].legend(loc="lower left")
for key, label in zip("axc", "abc", strict=True):
    letter(axes[key], label)
alt = "A hybrid cross, three genes' allele counts, and allelic ratios that fall with expression except on X."
study.save(fig, "kim_figure_3", data=[name], alt=alt)
scarce = (level < 1) & ~on_x
study.say(
    f"The {scarce.sum():,} genes off X with under one UMI a cell have a mean allelic ratio of "
    f"{genes.loc[scarce, 'mean_allelic_ratio'].mean():.2f}, and chance alone gives them "
    f"{by_chance.loc[scarce, 'mean_allelic_ratio'].mean():.2f}. Genes on X have "
    f"{genes.loc[on_x, 'mean_allelic_ratio'].mean():.2f}. A high ratio says little until it is compared with "
    "what chance gives at the same counts."
)

# %% [markdown]
# **a** The experiment. **b** Three patterns; a dot's area is the number of cells. Only the first is
# *stochastic*: which allele leads differs between cells. **c** Each gene's allelic ratio, averaged over the
# cells that show it.

# %% [markdown] tags=["needs-read_spike_ins"]
# ## The paper's simulation
#
# The paper's cells have full-length reads, in which one molecule gives many counts, so coin tosses are too
# tame. It learns the noise from spike-ins (Figure 1) and simulates two equal alleles: with technical noise
# only (T), or with the gene's biological variance too (T+B). Here is T for one gene with ten molecules a
# cell. `reads` has read counts of genes and spike-ins.

# %% tags=["hide-input"]
condition = ase_controls.first_condition(study)
reads = noise.kept_cells(study, "read_spike_ins", condition)

# %%
from analysis.ase import allelic_ratio
from analysis.noise import decompose, simulate_counts

technical = decompose(reads, kind="reads", procedure="published", bootstrap=0).noise
a, b = simulate_counts(technical, [5, 5], n_cells=1000, rng=0).T
seen = a + b > 0
print(f"Mean allelic ratio: {allelic_ratio(a[seen], b[seen]).mean():.2f}")

# %% tags=["hide-input"]
balanced = ase_controls.balanced_ratios(study)
fig, ax = plt.subplots(figsize=(3.8, 2.7))
panels.ratio_curves(ax, balanced["molecules"], {model: balanced[model] for model in ase.MODELS})
ax.set_title(f"Balanced alleles, {plain(condition)} noise")
alt = "The simulated allelic ratio of balanced genes falls from 1 towards 0.5 as expression rises."
study.save(fig, "kim_figure_3c_simulated", data=[study.role("read_spike_ins")], alt=alt)

# %% [markdown]
# The same for every gene. The published simulation draws capture and sequencing efficiency anew for each
# allele, although real alleles share a cell. That choice alone keeps the ratio above 0.5 at high expression.
# We round fractions of a molecule at random, so that the scarcest genes are seen at all.
#
# ### What came out

# %% tags=["hide-input"]
ase_claims.judge_balanced_genes(study, balanced)
