# %% [markdown] tags=["needs-alleles"]
# # Kim et al., Supplementary Figure 10: simulated cells against real ones
#
# **The claim.** Cells simulated from the model have the means and the variability of the real ones.
#
# **The method.** For each allele we estimate a mean and a biological variance, simulate as many cells as were
# observed, and compare the moments of allele A's normalised counts. Both estimates come from the same data,
# so agreement under T+B checks the simulator and the estimators against each other. It does not show that the
# split into technical and biological noise is right.

# %% tags=["parameters"]
tier = "demo"
smoke = False

# %%
import logging

import matplotlib.pyplot as plt
import numpy as np

from analysis.plots import style
from analysis.plots.common import dots, identity
from analysis.replication import Notebook, ase, estimates

study = Notebook(tier, smoke)
logging.getLogger("analysis").setLevel("ERROR")  # the notebook of Figure 5 discusses the warnings
name = ase.dataset(study)
study.say(ase.introduce(study, name))

# %%
tables, logs = ase.simulations(study), {}
fig, axes = plt.subplots(1, 3, figsize=(style.WIDTH, 2.5))
for ax, (model, moment) in zip(axes, [("T+B", "mean"), ("T", "variance"), ("T+B", "variance")], strict=True):
    observed, simulated = tables["observed"][moment], tables[model][moment]
    seen = (observed > 0) & (simulated > 0)
    logs[model, moment] = np.log(observed[seen]), np.log(simulated[seen])
    dots(ax, observed[seen], simulated[seen])
    ax.set(xscale="log", yscale="log", xlabel=f"Observed {moment}", ylabel=f"Simulated {moment}")
    ax.set_title(f"{model}: {seen.sum():,} features")
    identity(ax)
alt = "Simulated against observed means and variances of each feature."
study.save(fig, "kim_simulation_against_data", data=[name], alt=alt)

# %% [markdown]
# Features with no count in the data or in the simulation are left out. Variances span many decades, so their
# correlation is high under any model that gets the means right. The ratio is the sharper check.

# %%
for model in ase.MODELS:
    observed, simulated = logs[model, "variance"]
    study.say(
        f"{model}: the median simulated variance is {np.exp((simulated - observed).median()):.2f} "
        f"times the observed one, and their logarithms correlate at {observed.corr(simulated):.3f}."
    )
if ase.tested(study, "published").null_too_wide:
    study.say(
        "Technical noise alone exceeds the observed variance, so these spike-ins and allele counts are "
        "not on one scale (see Figure 5). The verdict below says more about that than about the paper."
    )
study.claim("simulation_matches_variability", estimates.correlation(observed, simulated), data=[name])
