# %% [markdown] tags=["needs-showcase"]
# # Walk-through: one gene, from counts to bursts
#
# How can a table of counts, from cells that are all dead, tell how a gene fires? This notebook builds Gorin &
# Pachter's method on a single gene, by hand, and then checks the result against `kinetics.fit`.
#
# There are two things to change and run again: `gene`, in the first step, and `burst_factor`, in the third.
# `make lab` opens the notebook for that.
# %% tags=["parameters"]
tier = "demo"
smoke = False

# %% tags=["hide-input"]
from analysis import plots
from analysis.plots import style
from analysis.plots.kinetics_figures import counts_against_models, panels
from analysis.replication import Notebook
from analysis.replication import length_bias as steps

study = Notebook(tier, smoke)
showcase = study.role("showcase")
adata, whole_library = study.counts(showcase), steps.scan(study, showcase)
examples = steps.example_genes(study, whole_library)
study.say(f"**The cells.** {study.describe(showcase)}. Genes to try: {', '.join(examples)}.")

# %% [markdown]
# ## 1. The counts
#
# Each cell gives two numbers for the gene: $u$ UMIs from unspliced RNA and $s$ from spliced RNA.

# %%
import numpy as np
import pandas as pd

from analysis import kinetics

gene = examples[2]  # change this to another expressed gene of adata.var_names

u, s = (adata[:, gene].to_df(layer)[gene].astype(int) for layer in ("unspliced", "spliced"))
print(f"{gene}: unspliced mean {u.mean():.2f}, variance {u.var():.2f}; spliced mean {s.mean():.2f}")
pd.crosstab(u.rename("unspliced"), s.rename("spliced")).iloc[:6, :6]

# %% [markdown]
# The table counts the cells with each pair of values, and is all that the method uses. Had the molecules been
# made and counted one at a time, the variance would equal the mean. An excess means that they come in
# bunches: a cell that has just fired has many, and the others have few.
#
# ## 2. A first guess
#
# The model has a mean burst size $b$, a splicing rate $\beta$ and a degradation rate $\gamma$, with time in
# units of the wait between bursts. A molecule gives $\lambda_u$ UMIs on average if it is unspliced and
# $\lambda_s$ if it is spliced. The two means $\mu$ and the unspliced variance $\sigma_u^2$ then give the
# three unknowns:
#
# $$\begin{aligned} b &= \frac{\sigma_u^2/\mu_u - 1}{\lambda_u} - 1, \\
# \beta &= \lambda_u b/\mu_u, \\ \gamma &= \lambda_s b/\mu_s. \end{aligned}$$
#
# For now we borrow the capture rates from a fit of the whole library. The unspliced one is $C_u$ times the
# gene's length.

# %%
point = whole_library.sampling.point  # log10 of C_u and of λ_s
lambda_u = 10 ** point[0] * adata.var.loc[gene, "length"]
lambda_s = 10 ** point[1]


def parameters(b):
    """b, with the β and γ that give the observed means."""
    return b, lambda_u * b / u.mean(), lambda_s * b / s.mean()


guess = max((u.var() / u.mean() - 1) / lambda_u - 1, 0.1)
print("b = {:.1f}, β = {:.2f}, γ = {:.2f}".format(*parameters(guess)))

# %% [markdown]
# ## 3. What the model expects
#
# `kinetics.distribution` gives the probability $P(u, s)$ of every pair of counts. Here it is for our guess,
# and for a gene whose bursts are `burst_factor` times as large and as many times rarer. Both have the right
# means, so a test of differential expression could not tell them apart.

# %%
burst_factor = 5  # change this: try 0.2, 1.5 or 30


def probabilities(b):
    shape = (u.max() + 15, s.max() + 15)
    return kinetics.distribution(np.log10(parameters(b)), shape, capture=np.log10([lambda_u, lambda_s]))


models = {f"b = {b:.1f}": probabilities(b) for b in (guess, guess * burst_factor)}

# %% tags=["hide-input"]
alt = "Histograms of one gene's unspliced and spliced counts, with the curves of two burst sizes."
study.save(counts_against_models(u, s, models), "bias_walkthrough_counts", data=[showcase], alt=alt)

# %% [markdown]
# Larger, rarer bursts leave more cells with nothing and a few with a great deal.
#
# ## 4. The best fit
#
# To choose between such curves, ask how probable each makes the cells that we saw. The *log-likelihood* adds
# this up over the cells:
#
# $$\ell = \sum_\text{cells} \ln P(u, s)$$
#
# We try a range of burst sizes. `kinetics.fit` does the same more thoroughly: it moves all three parameters
# freely until $\ell$ can rise no further. `procedure="published"` makes it treat all cells alike, as we do.

# %%
sizes = guess * np.geomspace(1 / 4, 4, 41)
log_likelihood = pd.Series({b: np.log(probabilities(b)[u, s]).sum() for b in sizes})
print(f"by hand: b = {log_likelihood.idxmax():.1f}, ℓ = {log_likelihood.max():.1f}")

fit = kinetics.fit(adata, genes=[gene], at=point, procedure="published", progress=False)
best = fit.genes.loc[gene]
print(f"fitted:  b = {10 ** best['log10_b']:.1f}, ℓ = {best['log_likelihood']:.1f}")

# %% tags=["hide-input"]
figure, (left, right) = panels(2, columns=2, height=2.5)
left.semilogx(log_likelihood - best["log_likelihood"], base=2)
left.axhline(-1.92, color=style.GREY, linestyle="--", linewidth=0.8)
left.plot(10 ** best["log10_b"], 0, "x", color=style.ORANGE, markersize=6, markeredgewidth=1.6)
left.set(xlabel="burst size b", ylabel="log-likelihood, less the best", ylim=(-25, 2))
left.xaxis.set_major_formatter("{x:g}")
plots.gene_fit(right, fit, gene, colorbar=True)
alt = "The log-likelihood against burst size, and the observed against the expected cells at its peak."
study.save(figure, "bias_walkthrough_fit", data=[showcase], alt=alt)

# %% [markdown]
# **Left:** the cross is the fit, and the burst sizes above the dashed line make a 95% interval. **Right:**
# the best fit need not be a good one, so the cells observed (dots) are set against those expected (rings).
# Orange marks more cells than chance explains, and teal fewer. A gene that departs too far is a `poor_fit`.
#
# ## 5. What one gene cannot tell
#
# We borrowed the capture rates. Suppose that both were really three times lower, or three times higher.

# %%
rows = {}
for factor in (1 / 3, 1, 3):
    other = kinetics.refit(fit, at=np.add(point, np.log10(factor))).genes.loc[gene]
    rows[f"capture × {factor:.2g}"] = {"b": 10 ** other["log10_b"], "ℓ": other["log_likelihood"]}
pd.DataFrame(rows).T.round(1)

# %% [markdown]
# The burst size makes up for the capture rate, so the counts mostly tell the product of the two. $\ell$ may
# lean one way, but in one gene a small flaw of the model can lean it as far. Hundreds of genes together do
# better, which is how [Figure 2](bias_fig2.ipynb) finds the capture rates. Even so, an absolute burst size is
# much less certain than a ratio between cells of one library, as in [Figure 4](bias_fig4.ipynb).
