# %% [markdown]
# # Section S7.8: technical and biological replicates
#
# Technical replicates are two libraries of one animal, and biological replicates come from different
# animals. Each library is fitted at its own grid optimum. Bars are 99% intervals at that point, and ρ is
# Pearson's correlation of the log estimates over genes that pass the default goodness-of-fit test in both.
# A shift away from the diagonal is mostly a difference between the two optima, which does not affect ρ.

# %% tags=["parameters"]
tier = "demo"
smoke = False

# %%
import numpy as np

from analysis.plots.kinetics_figures import paired_triples
from analysis.replication import Notebook, estimates
from analysis.replication import length_bias as steps
from analysis.replication import length_bias_claims as claims

study = Notebook(tier, smoke)


def show(kind):
    """Draw the pairs of one kind, and return their correlations."""
    found = claims.replicates(study, kind)
    figure = paired_triples({pair: [steps.scan(study, name) for name in pair] for pair in found})
    alt = f"The three estimates in each pair of {kind} replicates."
    study.save(figure, f"bias_{kind}_replicates", data=[name for pair in found for name in pair], alt=alt)
    return found


# %% [markdown] tags=["needs-technical_replicates"]
# ## Technical replicates

# %%
technical = show("technical")
study.claim("technical_replicate_correlation", technical)

# %% [markdown] tags=["needs-biological_replicates"]
# ## Biological replicates
#
# [Figure 3](bias_fig3.ipynb) has the verdict on these.

# %%
biological = show("biological")

# %% [markdown] tags=["needs-technical_replicates", "needs-biological_replicates"]
# ## Do technical replicates agree better?
#
# Correlations also rise with the number of cells and the depth of the genes, so this is a fair question
# only where both kinds of pair are alike in those.

# %%
within, between = (
    estimates.Estimate(*np.mean([one[:3] for one in kind.values()], axis=0))
    for kind in (technical, biological)
)
used = [name for pair in (*technical, *biological) for name in pair]
study.claim("technical_above_biological", estimates.difference(within, between), data=used)
