# %% [markdown]
# # Kim et al., Figure 1: technical and biological variance
#
# **The claim.** Spike-ins are enough to split each gene's variance across cells into a technical and a
# biological part. On average the biological part is 11.9% for the least expressed fifth of genes and 55.4%
# for the most expressed fifth.
#
# **The method.** Every cell receives the same amount of spike-in RNA, so whatever varies in its counts is
# technical. Four numbers describe that: the mean and variance of capture efficiency θ and of sequencing
# efficiency γ. They predict four technical terms at any level of expression. What a gene's variance has
# beyond them is biological. The paper's figure is a diagram; this one adds the terms as fitted to the UMI
# counts of the cells of Figure 2.

# %% tags=["parameters"]
tier = "demo"
smoke = False

# %%
import matplotlib.pyplot as plt

from analysis.plots import noise as panels
from analysis.plots import noise_validation, style
from analysis.plots.common import letter, plain
from analysis.replication import Notebook, noise

study = Notebook(tier, smoke)
name = study.role("umi_spike_ins")
conditions = noise.conditions(study, "umi")

# %%
if name:
    result = noise.validation(study, conditions[0])
    fig, axes = plt.subplot_mosaic("aaa;bcd", figsize=(style.WIDTH, 4.5), height_ratios=[1, 1.15])
    noise_validation.schematic(axes["a"], result.noise)
    panels.technical_fit(axes["b"], result)
    panels.variance_terms(axes["c"], result)
    panels.fraction_by_expression(axes["d"], result)
    for label, ax in axes.items():
        letter(ax, label)
    axes["c"].set_title(plain(f"{len(result.cells)} cells in {conditions[0]}, {len(result.genes):,} genes"))
    study.save(fig, "kim_figure_1", data=[name])
else:
    study.lacks("UMI counts with spike-ins")

# %% [markdown]
# **a** The model, with the fitted parameters. Counts were divided by each batch's efficiency, so E[θ] E[γ]
# = 1, and counting noise shows up as capture loss. **b** Spike-ins set the technical curve, and genes lie
# above it. **c** The five terms. **d** The biological share of each gene, and its running mean.
#
# ## What came out

# %%
if name:
    shares = noise.quintile_shares(study)
    for condition, row in shares.iterrows():
        study.say(
            f"In {condition}, the biological share is {row['low']:.1f}% in the lowest fifth of the genes in "
            f"the table and {row['high']:.1f}% in the highest."
        )
    if study.dataset(name).standing == "subset":
        shorter = noise.decomposition(study, "umi", conditions[0]).genes
        top = shorter.nlargest(len(shorter) // 5, "molecules")["biological_fraction"].mean()
        study.say(
            "The table lacks the least expressed genes, so its fifths are not quite the paper's. "
            f"That matters: in a table of {len(shorter):,} well-expressed genes, the highest fifth has "
            f"{top:.1%} in {conditions[0]}."
        )
    mean = shares.mean()
    study.say(
        "The paper does not say which condition its figures are for. Ours are the mean over conditions."
    )
    study.claim("biological_share_low", mean["low"], data=[name], truth=mean["true_low"])
    study.claim("biological_share_high", mean["high"], data=[name], truth=mean["true_high"])
