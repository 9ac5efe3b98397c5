# %% [markdown] tags=["needs-showcase"]
# # Figure 3: replicates agree, and chemistry is a matter of capture
#
# **Do the fitted parameters describe the cells, or the library?** If they are biology, a second animal should
# give the same values. So should a less efficient chemistry, once its poorer capture is allowed for.
#
# Gorin & Pachter find both. They also find that each parameter's values, across genes, follow one simple law.
# %% tags=["parameters"]
tier = "demo"
smoke = False

# %% tags=["hide-input"]
import pandas as pd

from analysis import plots
from analysis.plots import kinetics_comparison as pairs
from analysis.plots.common import letter, plain
from analysis.plots.kinetics_figures import bands
from analysis.replication import Notebook
from analysis.replication import length_bias as steps
from analysis.replication import length_bias_claims as claims

study = Notebook(tier, smoke)
showcase = study.role("showcase")
animals, chemistries = study.role("biological_replicates"), study.role("chemistry_pairs")

# %% [markdown]
# ## The model
#
# The model is that of [Figure 2](bias_fig2.ipynb): burst size $b$, splicing rate $\beta$ and degradation rate
# $\gamma$ for each gene, and capture rates for each library. The spliced counts have the mean $\mu_s$ and the
# squared coefficient of variation
#
# $$\begin{aligned} \mu_s &= \lambda_s b/\gamma, \\
# \mathrm{CV}_s^2 &= \frac{1}{\mu_s} + \frac{\gamma}{b} + \frac{\beta\gamma}{\beta + \gamma}. \end{aligned}$$
#
# Halve the capture rate $\lambda_s$, and the mean halves. Of the three terms of the noise only the first
# changes, and it doubles. A poorer chemistry therefore gives lower and noisier counts from the very same
# cells.

# %% [markdown] tags=["needs-biological_replicates"]
# ## The analysis: two animals
#
# Fit each library by itself, on the same genes, and correlate the estimates. These are the calls for your own
# data. The figure and the verdicts add `procedure="published"`, as in Figure 2.

# %% tags=["hide-input"]
one_animal, another = map(study.counts, animals[0])
genes = steps.genes(study, animals[0][0])
study.say(f"**The cells.** {study.describe(animals[0])}.")

# %%
from analysis import kinetics
from analysis.kinetics.differences import concordance

first = kinetics.fit(one_animal, genes=genes, landscape=False, progress=False)
second = kinetics.fit(another, genes=genes, landscape=False, progress=False)
concordance(first, second).round(2)

# %% [markdown]
# `correlation` asks whether the genes keep their order. `median_log2_fold` is a shift that all genes share.
# It mostly reflects the two sampling points, which are only loosely known, and does not affect the
# correlation. `within_error` is the share of genes whose two estimates agree within their 99% intervals.

# %% [markdown] tags=["needs-chemistry_pairs"]
# ## The analysis: two chemistries
#
# A shallow 10x v2 library says little about its own sampling point. The paper turns the question round: if
# the biology is the same as in a v3 library of the same tissue, which capture rates make it look so? It takes
# the point at which the two sets of log estimates $\theta$ are closest:
#
# $$\min_{C_u, \lambda_s} \sum_\text{genes} \lVert \theta_\text{v2} - \theta_\text{v3} \rVert^2$$
#
# `v2` and `v3` are results of `kinetics.fit(adata, procedure="published")`, which keeps every gene's fit at
# every point of its grid.

# %% tags=["hide-input"]
v2, v3 = (steps.scan(study, name) for name in chemistries[0])
study.say(f"**The cells.** {study.describe(chemistries[0])}.")

# %%
from analysis import kinetics
from analysis.kinetics.differences import concordance
from analysis.kinetics.landscapes import match_sampling

point = match_sampling(v2, v3)
print(f"v2 captures {10 ** (point[1] - v3.sampling.log10_lambda_s):.0%} as many spliced molecules as v3")
concordance(kinetics.refit(v2, at=point), v3).round(2)

# %% [markdown]
# ## The figure

# %% tags=["hide-input"]
fit = steps.scan(study, showcase)
points = steps.optima(study, steps.names(study, "v3") or [showcase]).assign(matched=False)
for old, partner in chemistries:
    c_u, lambda_s = steps.matched(study, old, partner).sampling.point
    row = {"batch": study.dataset(old).batch, "log10_c_u": c_u, "log10_lambda_s": lambda_s, "matched": True}
    points = pd.concat([points, pd.DataFrame(row, index=[old])])

figure, parts = bands(1.8, 2.3, 2.3)
laws, replicates, chemistry = (part.subplots(1, 3) for part in parts)
for law, replicate, parameter in zip(laws, replicates, steps.PARAMETERS, strict=True):
    plots.parameter_law(law, fit, parameter)
    if animals:
        pairs.agreement(replicate, *(steps.scan(study, name) for name in animals[0]), parameter, animals[0])
    else:
        study.lacks("biological replicates", replicate)
laws[1].set_title(plain(study.dataset(showcase).title))
moments = {"mean_spliced": "spliced mean", "cv2_spliced": "spliced CV²"}
for ax, (column, title) in zip(chemistry, moments.items(), strict=False):
    if chemistries:
        both = chemistries[0][::-1]
        pairs.statistic_agreement(ax, *(steps.expression(study, name)[column] for name in both), title, both)
    else:
        study.lacks("v2/v3 pair", ax)
pairs.optima(chemistry[2], points, fit.scan.points)
for ax, label in zip((laws[0], replicates[0], *chemistry), "abcde", strict=True):
    letter(ax, label)
used = [showcase, *points.index, *(name for pair in animals[:1] for name in pair)]
alt = "Histograms of the three estimates, two animals against each other, and v2 against v3 chemistry."
study.save(figure, "bias_figure_3", data=used, alt=alt)

# %% [markdown]
# **a** The log estimates of all retained genes, and the normal-inverse Gaussian law fitted to them: a bell
# curve that may be skewed and have heavy tails. **b** Two animals, with 99% intervals; ρ is the correlation.
# **c, d** Each gene's spliced mean and noise in v2 against v3; the dashed line is equality. **e** Circles are
# the best sampling points of v3 libraries, and triangles the matched points of v2 libraries.
#
# ## What came out
#
# Each claim is judged on every data set or pair of the paper's own that this tier has. A few hundred genes
# cannot show that a law fits closely, so the first claim needs the full data.

# %% tags=["hide-input"]
claims.laws(study)
study.claim("biological_replicate_correlation", claims.replicates(study, "biological"))
claims.chemistry_moments(study)
claims.chemistry_shifts(study)
