# %% [markdown] tags=["needs-counts"]
# # Section S7.4: noise-free fits of every data set
#
# Figure 1b, for all data sets. Gold bars are 99% intervals, and grey genes fail the default goodness-of-fit
# test or sit at a parameter bound.

# %% tags=["parameters"]
tier = "demo"
smoke = False

# %%
from analysis.kinetics.trends import length_trends
from analysis.plots.kinetics import length_trend
from analysis.plots.kinetics_figures import triples
from analysis.replication import Notebook
from analysis.replication import length_bias as steps

study = Notebook(tier, smoke)
fits = {name: steps.noise_free(study, name) for name in steps.names(study)}
for batch, names in study.batches().items():
    study.save(
        triples({name: fits[name] for name in names}, length_trend),
        f"bias_noise_free_{batch}",
        data=names,
        alt="The three noise-free estimates against gene length in each data set.",
    )

# %% [markdown]
# ## Slopes on log10 length, with 95% intervals

# %%
rising = sum(length_trends(fit)["low"] > 0 for fit in fits.values())
study.say(
    f"Of {len(fits)} data sets, burst size rises with length, beyond its interval, in {rising['log10_b']}, "
    f"and the degradation rate in {rising['log10_gamma']}."
)
steps.slopes(fits)
