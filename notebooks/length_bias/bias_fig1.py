# %% [markdown]
# # Figure 1: long genes have more unspliced counts
#
# Gorin & Pachter begin with an oddity. A gene's unspliced count climbs with its length and its spliced
# count does not. If the counts are taken at face value, the fitted burst sizes and degradation rates climb
# with length too, which no known biology explains.
#
# Panel a shows mean counts; orange genes pass the expression filter. Panel b fits the bursty model without
# technical noise to each gene by maximum likelihood. Gold bars are 99% intervals, grey genes fail the
# default goodness-of-fit test or sit at a parameter bound, and the line is the trend with its 95% interval.

# %% tags=["parameters"]
tier = "demo"
smoke = False

# %%
from analysis.kinetics.differences import short
from analysis.kinetics.trends import length_trends
from analysis.plots import kinetics as plots
from analysis.plots.common import letter, plain
from analysis.plots.kinetics_figures import bands
from analysis.replication import Notebook
from analysis.replication import length_bias as steps

study = Notebook(tier, smoke)
study.require("showcase", "unspliced and spliced counts")
showcase = study.role("showcase")
overview = study.role("overview") or [showcase]
fit = steps.noise_free(study, showcase)

# %%
figure, (top, bottom) = bands(3.6, 2.2)
axes = top.subplots(2, len(overview), sharex="col", squeeze=False)
for column, name in zip(axes.T, overview, strict=True):
    genes = steps.expression(study, name)
    for ax, species in zip(column, ("spliced", "unspliced"), strict=True):
        plots.mean_by_length(ax, genes["length"], genes[f"mean_{species}"], genes["passed"], species)
    column[0].set(title=plain(study.dataset(name).title), xlabel="")
row = bottom.subplots(1, 3)
for ax, parameter in zip(row, fit.parameters, strict=True):
    plots.length_trend(ax, fit, parameter)
row[1].set_title(f"{plain(study.dataset(showcase).title)}, fitted without technical noise")
letter(axes[0, 0], "a")
letter(row[0], "b")
study.save(figure, "bias_figure_1", data=[showcase, *overview])

# %% [markdown]
# ## What came out
#
# The claims are judged on the data set of panel b. Slopes are of log10 values on log10 length.

# %%
genes = steps.expression(study, showcase)
for species in ("unspliced", "spliced"):
    correlation = genes[genes[f"mean_{species}"] > 0].corr("spearman")["length"]
    truth = correlation.get(f"true_mean_{species}")
    study.claim(f"{species}_length_correlation", correlation[f"mean_{species}"], data=[showcase], truth=truth)
for parameter, slope in length_trends(fit)["slope"].items():
    study.claim(f"noise_free_slope_{short(parameter)}", slope, data=[showcase])
study.say(
    f"{len(fit.retained):,} of {len(fit.genes):,} genes are retained, in {fit.histograms.n_cells:,} cells."
)

# %% [markdown]
# One data set can mislead, so here are the same slopes, with their 95% intervals, in all those of panel a.

# %%
steps.slopes({name: steps.noise_free(study, name) for name in overview})
