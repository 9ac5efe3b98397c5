# %% [markdown] tags=["needs-counts"]
# # Section S7.7: how the parameters are distributed
#
# Figure 3a, for all data sets: the log estimates of the genes that pass the default goodness-of-fit test,
# and the normal-inverse Gaussian law fitted to them by maximum likelihood. The law has four parameters and
# includes the normal one as a limit, so a good fit to one hump says little about mechanism.

# %% tags=["parameters"]
tier = "demo"
smoke = False

# %%
import pandas as pd
from matplotlib.patches import Patch

from analysis.plots import style
from analysis.plots.common import plain
from analysis.plots.kinetics import parameter_law
from analysis.plots.kinetics_figures import panels, triples
from analysis.replication import Notebook
from analysis.replication import length_bias as steps

study = Notebook(tier, smoke)
fits = {name: steps.scan(study, name) for name in steps.names(study)}
for batch, names in study.batches().items():
    figure = triples({name: fits[name] for name in names}, parameter_law, height=1.4)
    study.save(
        figure,
        f"bias_distributions_{batch}",
        data=names,
        alt="Histograms of the three estimates, with their fitted laws.",
    )

# %% [markdown]
# ## The laws of the v3 data sets, overlaid

# %%
if v3 := steps.names(study, "v3"):
    batches = dict.fromkeys(study.dataset(name).batch for name in v3)
    colors = {batch: style.SERIES[i % len(style.SERIES)] for i, batch in enumerate(batches)}
    figure, axes = panels(3, height=2.1)
    for name in v3:
        for ax, parameter in zip(axes, steps.PARAMETERS, strict=True):
            parameter_law(ax, fits[name], parameter, color=colors[study.dataset(name).batch])
    figure.legend(
        handles=[Patch(color=c, label=plain(b)) for b, c in colors.items()], loc="outside right upper"
    )
    study.save(figure, "bias_laws", data=v3, alt="The fitted laws of all v3 data sets, overlaid.")
else:
    study.lacks("10x v3 data set")

# %%
laws = pd.concat({name: steps.laws(study, name) for name in fits})
study.say(f"By AIC the law beats a normal one in {(laws['aic_gain'] > 0).sum()} of {len(laws)} cases.")
laws[["mode", "ks", "aic_gain"]].unstack().round(2)
