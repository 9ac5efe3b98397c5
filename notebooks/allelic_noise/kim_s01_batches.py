# %% [markdown] tags=["needs-umi_spike_ins"]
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
from analysis.replication import Notebook, noise, noise_claims

study = Notebook(tier, smoke)
name = study.role("umi_spike_ins")

# %%
cells = noise.batch_effects(study)
fig, axes = plt.subplots(1, 3, figsize=(style.WIDTH, 2.6))
panels.batch_slopes(axes[0], cells["before"])
for ax, stage, title in zip(axes[1:], cells, ["Raw counts", "Divided by E[η]"], strict=True):
    panels.batch_components(ax, cells[stage])
    ax.set_title(title)
for ax, label in zip(axes, "abc", strict=True):
    letter(ax, label)
fig.legend(*axes[1].get_legend_handles_labels(), loc="outside upper right", ncols=4)
alt = "Efficiency by batch, and cells that cluster by batch before division by it but not after."
study.save(fig, "kim_batch_effects", data=[name], alt=alt)

# %% [markdown]
# **a** Each cell's efficiency; bars are E[η]. **b, c** The cells by their spike-in counts, before and after.
#
# ## What came out

# %%
cells["before"].groupby(["condition", "batch"])["eta"].agg(cells="size", eta="mean").round(4)

# %%
noise_claims.judge_batches(study, cells)
