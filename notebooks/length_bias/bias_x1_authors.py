# %% [markdown]
# # Our fits beside the authors'
#
# Gorin & Pachter deposited their estimates. Here the same genes are fitted again at the sampling point that
# they chose, and both sets of parameters are scored with the same exact likelihood. Where the two differ,
# the score says which is the better fit. Orange genes are those on which ours gains more than one unit of
# log-likelihood.

# %% tags=["parameters"]
tier = "demo"
smoke = False

# %%
import numpy as np
import pandas as pd

from analysis.plots import style
from analysis.plots.common import dots, identity, plain
from analysis.plots.kinetics import NAMES
from analysis.plots.kinetics_figures import panels
from analysis.replication import Notebook, estimates
from analysis.replication import length_bias as steps
from analysis.replication.length_bias_authors import beside_authors

study = Notebook(tier, smoke)
found = {name: both for name in steps.names(study) if (both := beside_authors(study, name))}
if not found:
    study.stop("deposited fits")

# %%
rows, least = {}, {}
figure, axes = panels(3 * len(found), height=1.9)
for row, (name, both) in zip(axes.reshape(-1, 3), found.items(), strict=True):
    genes = both["genes"]
    better, kept = genes["gain"] > 1, genes[genes["status"] == "ok"]
    for ax, parameter in zip(row, steps.PARAMETERS, strict=True):
        for chosen, color in ((~better, style.BLACK), (better, style.ORANGE)):
            dots(ax, genes.loc[chosen, f"their_{parameter}"], genes.loc[chosen, parameter], color, s=5)
        identity(ax)
        ax.set(xlabel=f"their log₁₀ {NAMES[parameter]}", ylabel="ours")
    row[1].set_title(plain(name))
    columns = [*steps.PARAMETERS, *(f"their_{parameter}" for parameter in steps.PARAMETERS)]
    least[name] = estimates.bootstrap(lambda x: np.corrcoef(x.T).diagonal(3).min(), kept[columns].to_numpy())
    rows[name] = {
        "their optimum": "{:.2f}, {:.2f}".format(*both["point"]),
        "our optimum": "{:.2f}, {:.2f}".format(*steps.scan(study, name).sampling.point),
        "genes": len(genes),
        "ours better by 1": better.sum(),
        "theirs better by 1": (genes["gain"] < -1).sum(),
    }
study.save(figure, "bias_authors", data=list(found), alt="Our estimates against the deposited ones.")

# %% [markdown]
# ## What came out
#
# Correlations are over the genes that pass the default goodness-of-fit test. The optima need not agree if
# the authors' file used a coarser grid or stopped its optimiser early, as the example fits that come with
# Monod do.

# %%
study.claim("authors_fit_correlation", least)
pd.DataFrame.from_dict(rows, orient="index")
