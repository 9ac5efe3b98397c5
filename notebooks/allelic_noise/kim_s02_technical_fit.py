# %% [markdown] tags=["needs-umi_spike_ins"]
# # Kim et al., Supplementary Note 5: how well the model fits spike-ins
#
# **The claim.** The four parameters predict the variance of spike-ins over their whole range.
#
# **The method.** The published fit takes E[η] from mean counts, E[θ] from detection rates and the two
# variances from Fano factors. We compare each spike-in's variance with the prediction at its own mean, for
# UMIs and for full-length reads. Where the spike-ins reject the published fit, scnoise's default fits their
# variances directly, and both curves are drawn. The paper's own read counts are not public: each figure
# names its cells.

# %% tags=["parameters"]
tier = "demo"
smoke = False

# %%
import logging

import matplotlib.pyplot as plt
import pandas as pd

from analysis.plots import noise as panels
from analysis.plots import style
from analysis.plots.common import plain
from analysis.replication import Notebook, noise, noise_claims

study = Notebook(tier, smoke)
ratios, held_out = {}, {}
logging.getLogger("analysis.noise").setLevel("ERROR")  # the misfit that it warns of is the subject here


def examine(kind, unit, claim, judged):
    """Draw a row of panels for each condition, and judge the published fit on the first `judged` of them."""
    name, conditions = study.role(noise.ROLES[kind]), noise.conditions(study, kind)
    size = (style.WIDTH, 1.95 * len(conditions))
    fig, rows = plt.subplots(len(conditions), 4, figsize=size, squeeze=False, width_ratios=[1, 1, 1.3, 1])
    for axes, condition in zip(rows, conditions, strict=True):
        label = f"{condition}, {unit}"
        published = noise.decomposition(study, kind, condition)
        default = noise.decomposition(study, kind, condition, "default")
        panels.spike_response(axes[0], published)
        panels.detection(axes[1], published)
        panels.technical_fit(
            axes[2], default, published=None if default.estimator == "published" else published
        )
        panels.fraction_by_expression(axes[3], default)
        for ax in axes:
            ax.minorticks_off()
        axes[0].set_title(plain(label), loc="left", fontweight="bold")
        ratios[label, "published"] = noise.spike_variance_ratios(published).median()
        ratios[label, "default"] = noise.spike_variance_ratios(default).median()
        held_out[label] = noise.held_out(study, kind, condition)
    alt = "Mean count, detection and noise of the spike-ins against the fitted model, in each condition."
    study.save(fig, f"kim_technical_fit_{kind}", data=[name], alt=alt)
    noise_claims.judge_spike_variance(study, kind, claim, conditions[:judged])


# %% [markdown]
# ## UMIs
#
# From left to right: mean against input, detection against input (both with the published fit), CV² against
# mean, and the biological share of each gene's variance.

# %%
examine("umi", "UMIs", "umi_spike_variance", judged=2)

# %% [markdown] tags=["needs-read_spike_ins"]
# ## Full-length reads
#
# Each captured molecule is amplified by a factor of its own. That adds variance which detection rates cannot
# reveal. The claim is judged on the Fluidigm C1 cells, the protocol of the paper.

# %%
examine("reads", "reads", "read_spike_variance", judged=1)

# %% [markdown]
# ## Both fits
#
# Median observed over predicted variance, by input molecules. Above 1, technical variance is being counted as
# biological. For spike-ins seen in only a few cells, the median of a sample variance lies below its mean.

# %%
pd.DataFrame(ratios).T.round(2)

# %% [markdown]
# ## Does the test for biological variance hold its level?
#
# The paper has no such test; scnoise adds one. Spike-ins have no biological variance, so when a fifth of them
# at a time is tested against a fit to the others, about 5% should fall below P = 0.05.

# %%
fig, ax = plt.subplots()
panels.null_quantiles(ax, held_out)
alt = "P-values of held-out spike-ins against those of a uniform sample."
study.save(
    fig, "kim_held_out_spikes", data=list(filter(None, map(study.role, noise.ROLES.values()))), alt=alt
)
for label, p in held_out.items():
    study.say(f"{label}: {(p < 0.05).sum()} of {len(p)} below 0.05, and {(p < 0.001).sum()} below 0.001.")
