# %% [markdown] tags=["needs-control"]
# # Section S2: noise that ignores length does not help
#
# Could any technical noise remove the trends of Figure 1b? The paper says that two length-free models leave
# them as they are.
#
# For Bernoulli capture this follows from algebra. Unspliced counts stay negative binomial with b replaced
# by p_u b, so a constant p_u rescales every burst size alike. Length-free Poisson capture gives b = (σ²/μ −
# 1)/λ_u − 1, which keeps the order of the genes too. Here all four models are fitted to the same genes of
# one data set, each at its own grid optimum, with the default goodness-of-fit test.

# %% tags=["parameters"]
tier = "demo"
smoke = False

# %%
import pandas as pd

from analysis import plots
from analysis.plots.kinetics_figures import panels, triples
from analysis.replication import Notebook
from analysis.replication import length_bias as steps
from analysis.replication import length_bias_claims as claims

study = Notebook(tier, smoke)
name = study.role("control")
titles = {
    "none": "no noise",
    "bernoulli": "Bernoulli",
    "poisson": "length-free Poisson",
    "length": "length-biased Poisson",
}
fits = {title: steps.control(study, name, noise) for noise, title in titles.items()}
study.save(
    triples(fits, plots.length_trend),
    "bias_noise_models",
    data=[name],
    alt="The three estimates against gene length under four models of capture.",
)

# %%
figure, axes = panels(3, height=2.1)
for ax, title in zip(axes, list(fits)[1:], strict=True):
    plots.landscape(ax, fits[title], colorbar=False)
    ax.set_title(title)
study.save(
    figure,
    "bias_noise_model_landscapes",
    data=[name],
    alt="The landscape of sampling points under three models of capture.",
)

# %% [markdown]
# ## What came out
#
# The table has the slopes with their 95% intervals, and each model's log-likelihood, summed over genes,
# relative to no noise. The three noisy models have the same number of parameters.

# %%
claims.slopes(study, "length_free", {name: fits["length-free Poisson"]}, ["log10_b", "log10_gamma"])
scores = pd.DataFrame({title: fit.genes["log_likelihood"] for title, fit in fits.items()}).dropna().sum()
study.say(f"The model with the greatest likelihood is: {scores.idxmax()}.")
steps.slopes(fits).assign(log_likelihood=(scores - scores["no noise"]).round(1))
