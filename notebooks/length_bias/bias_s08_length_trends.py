# %% [markdown] tags=["needs-counts"]
# # Section S7.5: length-biased fits of every data set
#
# Figure 2b, for all data sets, each at its own grid optimum. Gold bars are 99% intervals, and grey genes
# fail the default goodness-of-fit test or sit at a parameter bound. The length-free control of this section
# is in the notebook on other noise models.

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
fits = {name: steps.scan(study, name) for name in steps.names(study)}
for batch, names in study.batches().items():
    study.save(
        triples({name: fits[name] for name in names}, length_trend),
        f"bias_length_trends_{batch}",
        data=names,
        alt="The three length-biased estimates against gene length in each data set.",
    )

# %% [markdown]
# ## Slopes on log10 length, with 95% intervals
#
# Only genes with enough counts are fitted. A short gene, which is captured poorly, has enough only if its
# bursts are large or frequent, so selection alone tilts the slope of b down and those of β/k and γ/k up.

# %%
falling = sum(length_trends(fit).loc["log10_b", "high"] < 0 for fit in fits.values())
study.say(f"Burst size falls with length, beyond its interval, in {falling} of {len(fits)} data sets.")
steps.slopes(fits)

# %% [markdown]
# The authors' own diagnostic weights each gene by its precision alone, which lets a few genes decide:

# %%
steps.slopes(fits, procedure="published")
