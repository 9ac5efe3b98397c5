# %% [markdown] tags=["needs-umi_spike_ins", "needs-smfish"]
# # Kim et al.'s method, on one gene
#
# How much of a gene's variation between cells is real? This page builds the answer from the counts up, in
# plain NumPy, and then checks it against `decompose` and against the microscope. Change the settings below
# and run it again (`make lab`).

# %% tags=["parameters"]
tier = "demo"
smoke = False

# %% tags=["hide-input"]
import logging

import matplotlib.pyplot as plt
import numpy as np

from analysis.plots import style
from analysis.plots.common import dots, plain
from analysis.replication import Notebook, noise

study = Notebook(tier, smoke)
logging.getLogger("analysis").setLevel("ERROR")
data = [study.role("umi_spike_ins")]
cells = noise.smfish_cells(study, "2i")
smfish = noise.smfish_cvs(study, "2i")["molecules"]

# %%
gene = smfish.index[-1]  # or any name in cells.var_names
kept = 1.0  # the share of counts to keep: try 0.2, as in a poorer experiment

# %% [markdown]
# ## 1. The counts
#
# Every cell received the same amount of some synthetic RNAs, the *spike-ins*. We put our gene beside the
# spike-in whose mean count is nearest to its own.

# %%
rng = np.random.default_rng(0)
cells.X = rng.binomial(np.rint(cells.X).astype(int), kept)
counts = cells.to_df()[gene]
added = cells.var["molecules"].dropna()
spikes = cells.to_df()[added.index]
twin = (spikes.mean() - counts.mean()).abs().idxmin()

# %% tags=["hide-input"]
fig, axes = plt.subplots(1, 2, figsize=(style.WIDTH, 2.2), sharex=True, sharey=True)
top = max(counts.max(), spikes[twin].max())
edges = np.arange(-0.5, top + top // 25 + 1, top // 25 + 1)
for ax, values, color in zip(axes, (counts, spikes[twin]), (style.GREY, style.ORANGE), strict=True):
    ax.hist(values, edges, color=color)
    title = f"{values.name}: mean {values.mean():.1f}, variance {values.var():.1f}"
    ax.set(xlabel="Count in a cell", ylabel="Cells", title=plain(title))
study.save(fig, "kim_walkthrough_counts", data=data, alt="Histograms of one gene and of one spike-in.")

# %% [markdown]
# The spike-in's spread is all technical. If the gene's is wider, the rest is biology.
#
# ## 2. How many molecules are caught?
#
# The mean count $m$ of a spike-in is proportional to the $x$ molecules added: $m = \eta\,x$. The slope $\eta$
# is the efficiency, and turns the gene's counts into molecules.

# %%
mean, variance = spikes.mean(), spikes.var()
eta = (added @ mean) / (added @ added)
molecules = counts.mean() / eta
print(f"{eta:.1%} of molecules are counted, so a cell has about {molecules:.0f} of {gene}.")

# %% [markdown]
# ## 3. The technical variance at any mean
#
# Catching molecules at random gives a variance proportional to $m$. Wells that differ in efficiency add one
# proportional to $m^2$. So variance over mean is a straight line:
#
# $$
# \frac{\text{variance}}{m} = a + c\,m
# $$

# %%
seen = mean > 0
c, a = np.polyfit(mean[seen], variance[seen] / mean[seen], 1)
m = counts.mean()
technical = a * m + c * m**2
print(f"a = {a:.2f}, c = {c:.3f}. Technical variance: {technical:.1f} of {counts.var():.1f}.")

# %% tags=["hide-input"]
fig, ax = plt.subplots(figsize=(3.8, 2.7))
grid = np.geomspace(mean[seen].min(), max(mean.max(), m), 50)
dots(ax, mean[seen], variance[seen] / mean[seen], style.ORANGE, label="Spike-ins")
ax.plot(grid, a + c * grid, color=style.TEAL, label="a + c m")
ax.plot([m, m], [technical / m, counts.var() / m], ":", color=style.BLACK)
ax.plot(m, counts.var() / m, "o", color=style.BLACK, label=plain(gene))
ax.set(xscale="log", xlabel="Mean count m", ylabel="Variance over mean")
ax.legend()
alt = "Variance over mean of the spike-ins with the fitted line, and the gene above it."
study.save(fig, "kim_walkthrough_curve", data=data, alt=alt)

# %% [markdown]
# The line looks curved because the axis is logarithmic. The dotted gap is the gene's biological variance.
#
# ## 4. Subtract
#
# The biological *share* is the gap over the whole variance. The biological *coefficient of variation* (CV) is
# the standard deviation of the true number of molecules, over its mean:
#
# $$
# \mathrm{CV}^2 = \frac{\text{variance} - a\,m - c\,m^2}{(1 + c)\,m^2}
# $$
#
# `decompose` does this for every gene. It fits the line within the limits that capture allows, and adds
# intervals and a test. We turn its batch correction off, since we made none.

# %%
from analysis.noise import decompose

gap = max(counts.var() - technical, 0)
print(f"By hand: share {gap / counts.var():.0%}, CV {np.sqrt(gap / (1 + c)) / m:.2f}")

result = decompose(cells, kind="umi", batch=None)
row = result.genes.loc[gene]
print(f"decompose: share {row.biological_fraction:.0%}, CV {row.biological_cv:.2f}", end=" ")
print(f"({row.biological_cv_low:.2f} to {row.biological_cv_high:.2f})")
print(f"Counted under the microscope (smFISH): CV {smfish.get(gene, np.nan):.2f}")

# %% [markdown]
# With `kept = 0.2` the share falls, because it describes the experiment as much as the gene. The CV describes
# the gene alone: it only becomes less certain.
#
# ## 5. From one gene to two alleles
#
# Suppose that the gene's molecules came equally from its two copies, or *alleles*, in every cell. Noise would
# still make one of them lead. The *allelic ratio* is the leader's share of a cell's counts. We simulate its
# mean over cells 1,000 times: that is the paper's null. Then we simulate one experiment in which each allele
# also varies on its own, and see whether it stands out.

# %%
from analysis.ase import allelic_ratio
from analysis.noise import simulate_counts

allele_cv = 0.7  # try 0.2, or a scarcer gene


def mean_ratios(cv, experiments):
    """The mean allelic ratio of each simulated experiment."""
    half, n = molecules / 2, experiments * cells.n_obs
    pairs = simulate_counts(result.noise, [half, half], n, variance=(cv * half) ** 2, rng=rng)
    return np.nanmean(allelic_ratio(*pairs.T).reshape(experiments, -1), axis=1)


null, (observed,) = mean_ratios(0, 1000), mean_ratios(allele_cv, 1)
p_value = (1 + np.sum(null >= observed)) / (1 + len(null))
print(f"Noise alone gives {null.mean():.2f}; varying alleles give {observed:.2f} (P = {p_value:.2g}).")

# %% [markdown]
# `stochastic_ase` asks this of every gene in real allele counts. The notebooks of Figures 3 to 5 use it.
