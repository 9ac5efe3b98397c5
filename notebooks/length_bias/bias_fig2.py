# %% [markdown] tags=["needs-showcase"]
# # Figure 2: capture that grows with gene length
#
# **Why would a long gene give more unspliced counts?** The 10x primer is a run of T's, meant for the poly(A)
# tail. But introns are full of runs of A's, and a primer can bind any of them. A long pre-mRNA offers more of
# these sites, so it is captured more often, and can even be captured twice and counted as two molecules.
#
# Gorin & Pachter add this to the model of [Figure 1](bias_fig1.ipynb), and report that the implausible trends
# with length go away.
# %% tags=["parameters"]
tier = "demo"
smoke = False

# %% tags=["hide-input"]
from analysis import plots
from analysis.plots import style
from analysis.plots.common import letter, plain
from analysis.plots.kinetics_figures import bands, slopes_by_model
from analysis.plots.kinetics_schematic import schematic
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
# Transcription is as before: bursts of $b$ molecules, splicing at the rate $\beta$ and degradation at the
# rate $\gamma$. Now each molecule gives a Poisson number of UMIs, usually none. The mean of that number is
# the *capture rate*: $\lambda_s$ for any spliced molecule, and for an unspliced one of a gene $L$ bases long,
#
# $$\lambda_u = C_u L.$$
#
# The counts that we see then have
#
# $$\begin{aligned} \mu_u &= \lambda_u b/\beta, \\ \mu_s &= \lambda_s b/\gamma, \\
# \sigma_u^2/\mu_u &= 1 + \lambda_u (1 + b). \end{aligned}$$
#
# Every gene has its own $b$, $\beta$ and $\gamma$, but the pair $(C_u, \lambda_s)$ belongs to the library.
# It is called the *sampling point*. One gene says next to nothing about it, because poor capture of large
# bursts looks much like good capture of small ones. Hundreds of genes together say more. The best point is
# the one at which the genes, each fitted as well as it can be, depart least from their counts:
#
# $$D = \sum_\text{genes} \sum_{u, s} f(u, s) \ln \frac{f(u, s)}{P(u, s)}$$
#
# Here $f$ is the share of cells with $u$ unspliced and $s$ spliced UMIs, and $P$ is the share that the model
# expects. The least *divergence* $D$ is the greatest likelihood.
#
# ## The analysis
#
# Length-biased capture is the default of `kinetics.fit`, which finds the sampling point and fits every gene
# there. This is the call for your own data; `landscape=False` only skips the map of panel c.

# %%
from analysis import kinetics

fit = kinetics.fit(adata, genes=genes, landscape=False, progress=False)
c_u, lambda_s = 10**fit.sampling.log10_c_u, 10**fit.sampling.log10_lambda_s
print(f"UMIs per spliced molecule: {lambda_s:.2f}")
print(f"UMIs per unspliced molecule of a 50 kb gene: {c_u * 50_000:.3f}")

# %% [markdown]
# Every gene's counts are then tested against its fitted distribution, and its `status` gives the outcome:
# `ok` passed, `poor_fit` did not, and `kinetics.statuses.MEANINGS` explains the others.

# %%
fit.genes.loc[genes, "status"].value_counts().to_frame("genes")

# %% [markdown]
# ## The figure
#
# The paper's procedure differs from that default in two ways. It takes the best of a grid of 20 × 21 points.
# And it treats all cells as the same size, which [they are not](bias_x3_unequal_cells.ipynb), so its point
# can lie some way from the one above. The figure and the verdicts follow the paper, with
# `kinetics.fit(adata, procedure="published")` and the corrected test of fit.

# %% tags=["hide-input"]
fits = {name: steps.scan(study, name) for name in steps.names(study)}
shown, others = fits[showcase], [name for name in steps.names(study, "v3") if name != showcase]
figure, (top, middle, bottom) = bands(1.4, 2.2, 2.7)
schematic(drawing := top.subplots())
row = middle.subplots(1, 3)
for ax, parameter in zip(row, steps.PARAMETERS, strict=True):
    plots.length_trend(ax, shown, parameter)
row[1].set_title(f"{plain(study.dataset(showcase).title)}, fitted with length-biased capture")
left, right = bottom.subfigures(1, 2, width_ratios=(1, 1.15))
plots.landscape(grid := left.subplots(), shown)
for name in others:
    grid.plot(*fits[name].sampling.point, "o", color=style.ORANGE, markersize=2)
examples = right.subplots(2, 3).ravel()
for ax, gene in zip(examples, steps.example_genes(study, shown), strict=False):
    plots.gene_fit(ax, shown, gene, shown.genes.loc[gene, "symbol"])
    ax.set(xlabel="", ylabel="")
    ax.set_xticks(ax.get_xticks()[[0, -1]], [ax.get_xticklabels()[i].get_text() for i in (0, -1)])
examples[4].set_xlabel("unspliced UMIs")
right.supylabel("spliced UMIs")
for ax, label in zip((drawing, row[0], grid, examples[0]), "abcd", strict=True):
    letter(ax, label)
alt = (
    "The capture model, the estimates against length, the landscape of sampling points, and six genes' fits."
)
study.save(figure, "bias_figure_2", data=[showcase, *others], alt=alt)

# %% [markdown]
# **a** The model. **b** The estimates against length, drawn as in Figure 1b. **c** The divergence at each
# sampling point: dark is better, yellow is the best 5% of the grid, the cross is the best point, and dots are
# those of the other 10x v3 data sets. **d** Observed against expected numbers of cells, for six genes.
# A dot's area is the cells observed, and its ring's those expected. Orange marks more cells than chance
# explains and teal fewer, so a pale panel, with dots that fill their rings, is a good fit.
#
# ## What came out
#
# ### Are the trends with length gone?
#
# The model divides each gene's unspliced spread by its length. That lowers the slopes of $b$ and $\gamma$
# whatever the data are, so it removes a trend only if the trend was of the right size to begin with. The
# expression filter tilts the slopes too: a short gene, being poorly captured, passes only if its bursts are
# large or frequent. On simulated data the planted slope is therefore that of the genes that were retained.

# %% tags=["hide-input"]
before = {name: steps.noise_free(study, name) for name in fits}
labels = {name: study.label(name) for name in fits}
figure = slopes_by_model({"counts at face value": before, "length-biased capture": fits}, labels)
alt = "Slopes of burst size, splicing and degradation on gene length in each data set, under both models."
study.save(figure, "bias_slopes", data=list(fits), alt=alt)
claims.slopes(study, "length_biased", fits)

# %% [markdown]
# ### Where are the best points, and does the model fit?
#
# The share of genes retained is a claim about the authors' own test of fit, so it is measured with that test.

# %% tags=["hide-input"]
claims.optima(study)
claims.retained_share(study)

# %% [markdown]
# The proportionality to length is an assumption, which [another notebook](bias_x2_exponent.ipynb) tests.
