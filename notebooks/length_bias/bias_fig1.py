# %% [markdown] tags=["needs-showcase"]
# # Figure 1: long genes have more unspliced counts
#
# A single-cell library catches two forms of each gene's RNA: *unspliced* pre-mRNA, which still has its
# introns, and *spliced* mRNA. Together they say something about how the gene is transcribed, provided that
# the counts can be taken at face value. **Can they?**
#
# Gorin & Pachter answer no. Unspliced counts climb with gene length and spliced counts do not. A model that
# believes the counts must then conclude that long genes have larger bursts and less stable mRNA, which
# other kinds of experiment do not find.
# %% tags=["parameters"]
tier = "demo"
smoke = False

# %% tags=["hide-input"]
from analysis import plots
from analysis.plots.common import letter, plain
from analysis.plots.kinetics_figures import bands
from analysis.replication import Notebook
from analysis.replication import length_bias as steps
from analysis.replication import length_bias_claims as claims

study = Notebook(tier, smoke)
showcase = study.role("showcase")
adata, genes = study.counts(showcase), steps.genes(study, showcase)
study.say(f"**The cells.** {study.describe(showcase)}, with {adata.n_obs:,} cells.")

# %% [markdown]
# ## The model
#
# A gene is silent most of the time. At random moments, $k$ times per unit of time on average, it fires a
# *burst* of unspliced molecules, $b$ of them on average. Each is spliced at the rate $\beta$, and the
# spliced mRNA is degraded at the rate $\gamma$:
#
# $$\text{gene} \xrightarrow{k} b \times U \xrightarrow{\beta} S \xrightarrow{\gamma} \varnothing$$
#
# A snapshot has no clock, so only $\beta/k$ and $\gamma/k$ can be known; we set $k = 1$. Across cells, the
# unspliced and spliced counts then have these means $\mu$, and this unspliced variance $\sigma_u^2$:
#
# $$\mu_u = \frac{b}{\beta}, \quad \mu_s = \frac{b}{\gamma}, \quad \frac{\sigma_u^2}{\mu_u} = 1 + b$$
#
# So the *spread* of the unspliced counts gives the burst size, and the two means then give the rates. The
# fit uses the whole distribution of the two counts, but these three equations are a good guide to what it
# will do. If something inflates a gene's unspliced counts, $b$ rises; and since $\mu_s$ has not changed,
# $\gamma$ must rise with it.
#
# ## The analysis
#
# `adata` holds raw counts in the layers `unspliced` and `spliced`, and each gene's length, introns included,
# in `adata.var["length"]`. For your own cells, start with `adata = analysis.io.read_counts("counts.h5ad")`.
# `genes` are those that pass the paper's expression filter, from `kinetics.select_genes([adata])`.
#
# `noise="none"` takes every UMI for one molecule and every molecule for one UMI. `procedure="published"`
# follows the paper in all else, such as treating all cells as the same size; leave it out for your own data.

# %%
from analysis import kinetics

fit = kinetics.fit(adata, genes=genes, noise="none", procedure="published", progress=False)
fit.retained[["length", "log10_b", "log10_beta", "log10_gamma"]].head().round(2)

# %% [markdown]
# Each row is a gene whose counts follow the model, and a `log10_b` of 0.3 means two molecules a burst. To see
# whether the estimates depend on length, draw a line through them on log scales. A slope of 0 is no
# dependence, and a slope of 1 is proportionality; `low` and `high` are its 95% interval.

# %%
from analysis.kinetics.trends import length_trends

length_trends(fit).round(2)

# %% [markdown]
# ## The figure

# %% tags=["hide-input"]
overview = study.role("overview") or [showcase]
fits = {name: steps.noise_free(study, name) for name in steps.names(study)}
figure, (top, bottom) = bands(3.6, 2.2)
axes = top.subplots(2, len(overview), sharex="col", squeeze=False)
for column, name in zip(axes.T, overview, strict=True):
    table = steps.expression(study, name)
    for ax, species in zip(column, ("spliced", "unspliced"), strict=True):
        plots.mean_by_length(ax, table["length"], table[f"mean_{species}"], table["passed"], species)
    column[0].set(title=plain(study.dataset(name).title), xlabel="")
row = bottom.subplots(1, 3)
for ax, parameter in zip(row, steps.PARAMETERS, strict=True):
    plots.length_trend(ax, fits[showcase], parameter)
row[1].set_title(f"{plain(study.dataset(showcase).title)}, fitted without technical noise")
letter(axes[0, 0], "a")
letter(row[0], "b")
alt = (
    "Mean spliced and unspliced counts against gene length, above the three noise-free estimates against it."
)
study.save(figure, "bias_figure_1", data=[showcase, *overview], alt=alt)

# %% [markdown]
# **a** Each dot is a gene; orange ones pass the expression filter. Compare the tilt of the two rows.
# **b** The estimates against length. Gold bars are 99% intervals, and grey genes were rejected: they do not
# follow the model, or an estimate sits at its limit. The authors' test of fit rejects even some genes that
# are drawn from the model itself, so the figures and verdicts use a corrected one. Their slopes therefore
# differ a little from the table above.
#
# ## What came out
#
# Each claim is judged on all of the paper's own data sets that this tier has, and not only on those in the
# figure. Open a claim to see each one. A data set that holds only selected genes describes that selection.

# %% tags=["hide-input"]
claims.counts_against_length(study)
claims.slopes(study, "noise_free", fits)

# %% [markdown]
# If the counts carry a technical bias, the cure is a model of that bias. That is [Figure 2](bias_fig2.ipynb).
