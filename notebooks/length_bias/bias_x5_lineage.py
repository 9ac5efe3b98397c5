# %% [markdown] tags=["needs-lineage"]
# # Bursts along a lineage
#
# As a duct cell of the embryonic pancreas becomes a beta cell, hundreds of genes rise or fall. A gene can
# rise because its bursts of transcription grow, or because they come more often. Which is it?
#
# A mean count cannot say, since it is the product of the two:
#
# $$\text{mean spliced} \propto \frac{k\,b}{\gamma}$$
#
# Here $k$ is the burst frequency, $b$ the burst size and $\gamma$ the degradation rate. The spread of the
# counts can: larger bursts make cells more unlike each other, and more frequent ones do not. This notebook
# goes beyond the paper, which compares two cell types at a time. The `sample` tier uses real pancreas cells;
# the `demo` tier stands three simulated cell types in a row.

# %% tags=["parameters"]
tier = "demo"
smoke = False

# %% tags=["hide-input"]
import numpy as np

from analysis import kinetics, plots
from analysis.replication import Notebook

study = Notebook(tier, smoke)
name, stages = study.role("lineage").datasets[0], study.role("lineage").types
adata = study.counts(name)

# %% [markdown]
# ## Fit each stage
#
# `adata` holds unspliced and spliced counts, and `stages` lists the cell types in order. All stages are
# fitted with the same capture rates, so that their parameters can be compared.

# %%
cells = adata[adata.obs["cell_type"].isin(stages)].copy()
groups = kinetics.fit_groups(cells, group_by="cell_type", landscape=False, progress=False)
groups.cells.set_index("group").loc[stages, ["cells"]].T

# %% [markdown]
# ## Test for a trend
#
# The test fits a straight line through the stages to the log of each quantity. Its fold change is from the
# first stage to the last. A gene that is silent at one stage still has a mean there, though no burst size.

# %%
trend = kinetics.compare(groups, trend=stages)
trend.changed[["change", "log2_fold_mean", "log2_fold_size", "log2_fold_frequency", "q_value"]].head(10)

# %% tags=["hide-input"]
tested, fitted = (trend.genes["status"] == "ok").sum(), len(groups.fits[stages[0]]["all"].histograms.genes)
causes = trend.changed["change"].value_counts()
study.say(
    f"Of {fitted:,} fitted genes, {tested:,} could be tested and {len(trend.changed):,} follow a trend. The "
    f"simplest cause is burst frequency for {causes.get('frequency', 0)}, burst size for "
    f"{causes.get('size', 0)} and both for {causes.get('both', 0)}. For {causes.get('unresolved', 0)} the "
    "counts do not decide, as is usual for a gene that is off at one end. The rest involve splicing or "
    "degradation."
)

# %% [markdown]
# A gene that peaks midway has no trend. The test of any difference finds those too, and names the stage that
# stands out most.

# %%
anywhere = kinetics.compare(groups, among=stages)
midway = anywhere.changed.drop(trend.changed.index, errors="ignore")
midway[["group", "change", "log2_fold_mean", "q_value"]].head()

# %% [markdown]
# ## A control
#
# With the labels shuffled among the cells, there should be nothing to find.

# %%
cells.obs["shuffled"] = np.random.default_rng(0).permutation(cells.obs["cell_type"])
control = kinetics.fit_groups(cells, group_by="shuffled", at=groups.sampling.point, progress=False)
len(kinetics.compare(control, trend=stages).changed)

# %% [markdown]
# ## The figure

# %%
figure = plots.trend_figure(trend, symbols=adata.var["symbol"])

# %% tags=["hide-input"]
study.save(
    figure,
    "bias_lineage",
    data=[name],
    alt="Changes in burst size against burst frequency, heat maps of the top genes, and three genes.",
)

# %% [markdown]
# **a**, Each gene's change over the stages at which its bursts can be measured. On the diagonal, size and
# frequency cancel and the mean stays the same. **b**, The most significant genes that change in size, in
# frequency and in both, from top to bottom. A cross is a stage with too few counts, or a rejected fit. **c**,
# One gene of each kind, with 95% intervals.
#
# ## How far this goes
#
# - The model assumes that each stage is at steady state, and a lineage is not. A gene that is being switched
#   on has more unspliced RNA than its spliced count suggests, which reads as splicing or degradation.
# - Cells of one stage lie at different points of the lineage. A gene that changes fast within a stage varies
#   more between its cells, which reads as larger, rarer bursts.
# - There are no replicates, so a gene is called only if it stands out from the bulk of genes.
#
# So `size` here means that a gene's counts grow more uneven as they rise, and `frequency` that they do not.
# These are leads for an experiment, such as imaging the gene's transcription.
