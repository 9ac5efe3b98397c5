# %% [markdown]
# # Figure 2: capture that grows with gene length
#
# The paper's explanation is technical. An unspliced molecule can be primed at any internal poly(A) tract,
# and long genes have more of them. Each molecule then gives a Poisson number of UMIs, with mean λ_u = C_u L
# if it is unspliced and λ_s if it is spliced (panel a).
#
# C_u and λ_s are shared by all genes. Every gene is fitted at every point of a grid of the two, and the
# point with the least total divergence wins (panel c: the cross; yellow is the best 5% of the grid, and
# dots are the other v3 data sets' optima). Panels b and d show the fits there. As in the paper, all cells
# are taken to be of equal size. Grey genes fail the default goodness-of-fit test or sit at a parameter
# bound.

# %% tags=["parameters"]
tier = "demo"
smoke = False

# %%
from analysis.kinetics.differences import short
from analysis.kinetics.trends import length_trends
from analysis.plots import kinetics as plots
from analysis.plots import style
from analysis.plots.common import letter, plain
from analysis.plots.kinetics_figures import bands
from analysis.plots.kinetics_schematic import schematic
from analysis.replication import Notebook
from analysis.replication import length_bias as steps

study = Notebook(tier, smoke)
study.require("showcase", "unspliced and spliced counts")
showcase, v3 = study.role("showcase"), steps.names(study, "v3")
fit = steps.scan(study, showcase)
shown = list(dict.fromkeys([showcase, *v3]))
optima = steps.optima(study, shown)
optima.round(2)

# %%
figure, (top, middle, bottom) = bands(1.4, 2.2, 2.7)
schematic(drawing := top.subplots())
row = middle.subplots(1, 3)
for ax, parameter in zip(row, fit.parameters, strict=True):
    plots.length_trend(ax, fit, parameter)
row[1].set_title(f"{plain(study.dataset(showcase).title)}, fitted with length-biased capture")
left, right = bottom.subfigures(1, 2, width_ratios=(1, 1.15))
plots.landscape(grid := left.subplots(), fit)
others = optima.drop(showcase)
grid.scatter(others["log10_c_u"], others["log10_lambda_s"], 7, style.ORANGE, linewidths=0)
examples = right.subplots(2, 3).ravel()
for ax, gene in zip(examples, steps.example_genes(study, fit), strict=False):
    plots.gene_fit(ax, fit, gene, fit.genes.loc[gene, "symbol"])
    ax.set(xlabel="", ylabel="")
examples[4].set_xlabel("unspliced UMIs")
right.supylabel("spliced UMIs")
for ax, label in zip((drawing, row[0], grid, examples[0]), "abcd", strict=True):
    letter(ax, label)
study.save(figure, "bias_figure_2", data=shown)

# %% [markdown]
# ## Are the length trends gone?
#
# The model divides each gene's unspliced burstiness by its length, so it lowers the slopes of b and γ by
# about 1 whatever the data are. It removes a trend only if that trend was about 1 to begin with. The
# expression filter tilts the slopes as well: a short gene, being captured poorly, passes only if its bursts
# are large or frequent. On simulated data the planted slope is therefore that of the genes that were
# retained.

# %%
truth = steps.planted_slopes(study, showcase, fit)
for parameter, slope in length_trends(fit)["slope"].items():
    study.claim(f"length_biased_slope_{short(parameter)}", slope, data=[showcase], truth=truth[parameter])

# %% [markdown]
# The claims are judged on the data set of panel b. The others may differ; intervals are 95%.

# %%
steps.slopes({name: steps.scan(study, name) for name in shown})

# %% [markdown]
# ## Where are the optima, and does the model fit?
#
# The share of genes retained is a claim about the authors' own counts, so it uses their goodness-of-fit
# rule (`retained_published` in the table above).

# %%
if v3:
    medians = optima.loc[v3].median(numeric_only=True)
    inside = True
    for axis in ("c_u", "lambda_s"):
        truth = medians.get(f"true_log10_{axis}")
        study.claim(f"optimum_{axis}", medians[f"log10_{axis}"], data=v3, truth=truth)
        inside &= optima.loc[v3, f"log10_{axis}"].round(2).between(*study.published(f"optimum_{axis}").bounds)
    study.claim("optima_in_box", inside.mean(), data=v3)
else:
    study.lacks("10x v3 data set")
if study.dataset(showcase).standing == "original":
    study.claim("showcase_optimum", steps.grid_steps(fit, steps.PUBLISHED_OPTIMUM), data=[showcase])
study.claim("retained_share", optima["retained_published"].median(), data=shown)
