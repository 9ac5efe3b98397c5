# %% [markdown] tags=["needs-counts"]
# # Section S7.6: sampling landscapes, and how stable their optima are
#
# Figure 2c, for all data sets. Dark is a better fit, yellow the best 5% of the grid, and the cross the
# optimum. The yellow patch is a rank cut, not a confidence region. It runs along a diagonal because, when
# capture is low, the counts tell only the products λ_u b and λ_s b.

# %% tags=["parameters"]
tier = "demo"
smoke = False

# %%
import numpy as np
import pandas as pd

from analysis.kinetics.landscapes import resample_optimum
from analysis.plots import style
from analysis.plots.common import dots, plain
from analysis.plots.kinetics import landscape
from analysis.plots.kinetics_figures import panels
from analysis.replication import Notebook
from analysis.replication import length_bias as steps

study = Notebook(tier, smoke)
fits = {name: steps.scan(study, name) for name in steps.names(study)}
draws = study.setting("draws")
figure, axes = panels(len(fits), height=2.1)
for ax, (name, fit) in zip(axes, fits.items(), strict=True):
    landscape(ax, fit, colorbar=False)
    ax.set_title(plain(name))
study.save(
    figure, "bias_landscapes", data=list(fits), alt="The landscape of sampling points in each data set."
)

# %% [markdown] tags=["needs-showcase"]
# ## How many genes does the optimum need?
#
# Each dot is the optimum of a random set of genes, found by summing their stored divergences again. The
# last panel draws as many genes as there are, with replacement.

# %%
showcase = study.role("showcase")
fit = fits[showcase]
sizes = [n for n in (5, 10, 20, 40, 60) if n < fit.scan.votes.sum()] + [None]
figure, axes = panels(len(sizes), height=2.1)
jitter = np.random.default_rng(0).normal(0, 0.04, (draws, 2))
for ax, n in zip(axes, sizes, strict=True):
    landscape(ax, fit, colorbar=False)
    dots(ax, *(resample_optimum(fit, n, draws=draws).to_numpy() + jitter).T, style.BLACK, s=2)
    ax.set_title(f"{n} genes" if n else "all genes, resampled")
study.save(
    figure, "bias_resampled_optima", data=[showcase], alt="Best points of ever larger random sets of genes."
)

# %% [markdown]
# ## Each optimum, with its range over 95% of gene resamples

# %%
rows, widths = {}, []
for name, fit in fits.items():
    low, high = (
        resample_optimum(fit, draws=draws).quantile([0.025, 0.975], interpolation="nearest").to_numpy()
    )
    widths.append(high - low)
    rows[name] = [
        f"{x:.2f} ({a:.2f}, {b:.2f})" for x, a, b in zip(fit.sampling.point, low, high, strict=True)
    ]
c_u, lambda_s = 10 ** np.median(widths, axis=0)
study.say(f"In the median data set, that range is {c_u:.1f}-fold in C_u and {lambda_s:.1f}-fold in λ_s.")
table = pd.DataFrame(rows.values(), rows.keys(), ["log10_c_u", "log10_lambda_s"])
table.join(steps.optima(study, list(fits)).filter(like="true_"))
