# %% [markdown] tags=["needs-counts"]
# # Section S7.3: the length bias in every data set
#
# Figure 1a, for all data sets. Orange genes pass the expression filter. A data set that holds only selected
# genes has no grey ones, and its correlations describe that selection.

# %% tags=["parameters"]
tier = "demo"
smoke = False

# %%
import pandas as pd

from analysis.plots.common import plain
from analysis.plots.kinetics import mean_by_length
from analysis.plots.kinetics_figures import panels
from analysis.replication import Notebook
from analysis.replication import length_bias as steps

study = Notebook(tier, smoke)
correlations = {}
for batch, names in study.batches().items():
    figure, axes = panels(2 * len(names), columns=4, height=1.7)
    for row, name in zip(axes.reshape(-1, 2), names, strict=True):
        genes = steps.expression(study, name)
        for ax, species in zip(row, ("spliced", "unspliced"), strict=True):
            mean_by_length(ax, genes["length"], genes[f"mean_{species}"], genes["passed"], species)
            ax.set_title(plain(name))
            detected = genes[genes[f"mean_{species}"] > 0]
            correlations[name, species] = detected["length"].corr(detected[f"mean_{species}"], "spearman")
    study.save(
        figure,
        f"bias_expression_{batch}",
        data=names,
        alt="Mean counts against gene length in each data set.",
    )

# %% [markdown]
# ## Spearman correlation of mean count with length

# %%
table = pd.Series(correlations).unstack()
higher = (table["unspliced"] > table["spliced"]).sum()
study.say(f"The unspliced correlation is the higher one in {higher} of {len(table)} data sets.")
table.round(2)
