# %% [markdown]
# # Kim et al., Supplementary Note 4: batch effects
#
# **The claim.** All cells received the same spike-ins, yet by their spike-in counts they cluster by batch.
# The cause is efficiency: E[η], the transcripts seen per molecule, ranges from 0.0177 to 0.0361. Dividing
# each batch by its E[η] removes the effect.
#
# **The method.** Cells need more than 500 spike-in and 10,000 gene transcripts. E[η] is the slope of mean
# spike-in count on input, in each condition and batch. The paper does not describe its clustering; here
# Ward's method splits the cells in two on log(1 + count), and the split is compared with the batches.
#
# **The spike-in amount of Grün et al. is back-fitted.** We found no record of it, and chose the one constant
# that gives the paper's range. So only the ratio of the largest E[η] to the smallest is a test.

# %% tags=["parameters"]
tier = "demo"
smoke = False

# %%
import matplotlib.pyplot as plt

from analysis.plots import noise_validation as panels
from analysis.plots import style
from analysis.plots.common import letter
from analysis.replication import Notebook, noise

study = Notebook(tier, smoke)
name = study.role("umi_spike_ins")

# %%
if name:
    cells = noise.batch_effects(study)
    fig, axes = plt.subplots(1, 3, figsize=(style.WIDTH, 2.6))
    panels.batch_slopes(axes[0], cells["before"])
    for ax, stage, title in zip(axes[1:], cells, ["Raw counts", "Divided by E[η]"], strict=True):
        panels.batch_components(ax, cells[stage])
        ax.set_title(title)
    for ax, label in zip(axes, "abc", strict=True):
        letter(ax, label)
    fig.legend(*axes[1].get_legend_handles_labels(), loc="outside upper right", ncols=4)
    study.save(fig, "kim_batch_effects", data=[name])
else:
    study.lacks("UMI counts with spike-ins")

# %% [markdown]
# **a** Each cell's efficiency; bars are E[η]. **b, c** The cells by their spike-in counts, before and after.
#
# ## What came out

# %%
if name:
    obs = study.load(name).obs
    groups = cells["before"].groupby(["condition", "batch"])["eta"].agg(cells="size", eta="mean")
    study.say(
        "; ".join(
            f"{c}, batch {b}: {row.cells:.0f} cells, E[η] = {row.eta:.4f}"
            for (c, b), row in groups.iterrows()
        )
    )
    study.claim("grun_cells_kept", obs["kept"].sum(), data=[name])
    study.claim("grun_cells_pou5f1", obs["validation"].sum(), data=[name])
    planted = obs["true_eta"].max() / obs["true_eta"].min() if "true_eta" in obs else None
    study.claim("eta_ratio", groups["eta"].max() / groups["eta"].min(), data=[name], truth=planted)

# %%
if name and cells["before"]["batch"].nunique() != 2:
    study.lacks("pair of batches to compare with two clusters")
elif name:
    before, after = (noise.cluster_agreement(table, "batch") for table in cells.values())
    study.say(
        f"The two clusters agree with the batches for {before:.0%} of cells before the division and "
        f"{after:.0%} after; with the conditions, for "
        f"{noise.cluster_agreement(cells['before'], 'condition'):.0%} before. Chance is a little over 50%."
    )
    study.claim("batch_clustering_before", before, data=[name])
    study.claim("batch_clustering_after", after, data=[name], truth=0.5)
