# %% [markdown]
# # Section S1: the solution and its moments
#
# Bursts arrive at rate $k = 1$ and hold a geometric number of molecules with mean $b$. A molecule made $t$
# ago is still unspliced with probability $e^{-\beta t}$, and is spliced but not yet degraded with
# probability $\beta (e^{-\gamma t} - e^{-\beta t})/(\beta - \gamma)$. A *generating function* packs a
# distribution into one expression, $G = \sum P(u, s) g_u^u g_s^s$, in the dummy variables $g$. With
# $v = g - 1$, that of one molecule is $1 + U(t)$, where
#
# $$U(t) = v_u e^{-\beta t} + v_s \beta \frac{e^{-\gamma t} - e^{-\beta t}}{\beta - \gamma}.$$
#
# A whole burst has the generating function $1/(1 - bU)$. Bursts are a Poisson process, so their contributions
# add in the logarithm:
#
# $$\ln G = \int_0^\infty \frac{bU}{1 - bU}\,dt.$$
#
# Sequencing turns each molecule into a Poisson number of UMIs, which replaces each $v$ by $e^{\lambda v} -
# 1$. Probabilities are the coefficients of $G$, and its derivatives at $v = 0$ give the paper's Table 1:
#
# | moment | without noise | with Poisson capture |
# |---|---|---|
# | $\mu_u$ | $b/\beta$ | $\lambda_u b/\beta$ |
# | $\mu_s$ | $b/\gamma$ | $\lambda_s b/\gamma$ |
# | $\sigma_u^2/\mu_u - 1$ | $b$ | $\lambda_u (1 + b)$ |
# | $\sigma_s^2/\mu_s - 1$ | $b\beta/(\beta + \gamma)$ | $\lambda_s (1 + b\beta/(\beta + \gamma))$ |
# | covariance | $b^2/(\beta + \gamma)$ | $\lambda_u \lambda_s b^2/(\beta + \gamma)$ |
#
# This notebook checks three routes against each other: the table, the numerical solution, and a simulation
# of bursts and molecules that knows nothing of either.

# %% tags=["parameters"]
tier = "demo"
smoke = False

# %%
import numpy as np
import pandas as pd

from analysis.kinetics import distribution
from analysis.kinetics.moments import Moments, moments
from analysis.kinetics.simulate import simulate_counts
from analysis.plots import style
from analysis.plots.common import dots, identity
from analysis.plots.kinetics_figures import panels
from analysis.replication import Notebook

study = Notebook(tier, smoke)
theta, capture, shape, cells = (1.0, 0.0, 0.3), (-0.7, -0.5), (80, 80), 200_000
solved = distribution(theta, shape, capture=capture)
counts = simulate_counts(theta, cells, capture=capture)
simulated = np.histogram2d(*counts, [np.arange(n + 1) for n in shape])[0] / cells


# %%
def moments_of(table):
    mean = np.average(states := np.indices(shape).reshape(2, -1), axis=1, weights=table.ravel())
    covariance = np.cov(states, aweights=table.ravel(), ddof=0)
    return Moments(*mean, *np.diag(covariance), covariance[0, 1])


routes = {
    "Table 1": moments(theta, "poisson", capture),
    "solution": moments_of(solved),
    "simulation": moments_of(simulated),
}
pd.DataFrame(routes.values(), routes.keys()).round(4)

# %%
figure, axes = panels(3, height=2.2)
for ax, species, other in zip(axes, ("unspliced", "spliced"), (1, 0), strict=False):
    ax.bar(range(20), simulated.sum(axis=other)[:20], color=style.LIGHT_GREY, label="simulation")
    ax.plot(solved.sum(axis=other)[:20], "o-", color=style.TEAL, label="solution")
    ax.set(xlabel=f"{species} UMIs", ylabel="probability", xticks=range(0, 20, 5))
axes[0].legend()
seen = simulated > 0
dots(axes[2], np.log10(solved[seen]), np.log10(simulated[seen]))
identity(axes[2])
axes[2].set(xlabel="log₁₀ P(u, s), solution", ylabel="log₁₀ P(u, s), simulation")
figure.suptitle("One simulated gene")
study.save(
    figure, "bias_solution", data=[], alt="Simulated counts of one gene against the solved distribution."
)
common = solved * cells >= 5
chi2 = cells * ((simulated - solved)[common] ** 2 / solved[common]).sum()
study.say(
    f"Over the {common.sum()} states expected at least five times, χ² is {chi2:.0f}; "
    "chance gives about one per state."
)
