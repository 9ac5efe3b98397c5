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
from analysis.replication import Notebook
from analysis.replication import length_bias as steps

study = Notebook(tier, smoke)
means, used = {}, []
for kind in ("technical", "biological"):
    pairs = {
        tuple(pair): [steps.scan(study, name) for name in pair] for pair in study.role(f"{kind}_replicates")
    }
    if not pairs:
        study.lacks(f"{kind} replicates")
        continue
    names = [name for pair in pairs for name in pair]
    figure = paired_triples(pairs)
    figure.suptitle(f"{kind.capitalize()} replicates")
    study.save(figure, f"bias_{kind}_replicates", data=names)
    means[kind], used = np.mean(steps.correlations(pairs).to_numpy()), used + names
    study.claim(f"{kind}_replicate_correlation", means[kind], data=names)

# %% [markdown]
# ## Do technical replicates agree better?
#
# Correlations also rise with the number of cells and the depth of the genes, so this is a fair question
# only where both kinds of pair are alike in those.

# %%
if len(means) == 2:
    study.claim("technical_above_biological", means["technical"] - means["biological"], data=used)
else:
    study.lacks("replicates of both kinds")
