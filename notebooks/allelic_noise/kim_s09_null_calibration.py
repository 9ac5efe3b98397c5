# %% [markdown] tags=["needs-read_spike_ins"]
# # Do the p-values of the stochastic ASE test hold?
#
# **The question.** The paper calls a SNP at P < 0.001, and so expects one false call in a thousand.
#
# **The method.** Two spike-ins added in equal amounts behave like two alleles that cannot differ
# biologically. We test every such pair, each against a fit that saw neither of its members. Pairs share
# spike-ins, so the shares are less certain than their number suggests. Two spike-ins also differ more in
# sequence than two alleles do, and these are not Kim et al.'s cells: the result bears on their method, and
# does not refute their 17.8%.

# %% tags=["parameters"]
tier = "demo"
smoke = False

# %%
import matplotlib.pyplot as plt
import pandas as pd

from analysis.plots import style
from analysis.plots.common import plain, quantiles
from analysis.replication import Notebook, ase_controls, noise

study = Notebook(tier, smoke)
colors = {"published": style.ORANGE, "default": style.TEAL}
groups = [(kind, condition) for kind in ("reads", "umi") for condition in noise.conditions(study, kind)]

# %%
rows = {}
fig, axes = plt.subplots(1, len(groups), figsize=(style.WIDTH, 2.3), sharey=True, squeeze=False)
for ax, (kind, condition) in zip(axes[0], groups, strict=True):
    label = f"{condition}, {'UMIs' if kind == 'umi' else kind}"
    for procedure, color in colors.items():
        check = ase_controls.spike_check(study, kind, condition, procedure)
        quantiles(ax, check.pairs["p_value"], color, procedure)
        shares = {f"P < {level} (%)": round(100 * check.share_below(level), 1) for level in (0.05, 0.001)}
        rows[label, procedure] = {"pairs": len(check.pairs), **shares, "verdict": check.verdict}
    ax.set_title(plain(label))
    ax.label_outer()
axes[0, -1].legend(loc="upper left")
alt = "P-values of spike-in pairs against a uniform sample, under the published and the default null."
study.save(fig, "kim_null_calibration", data=[study.role(noise.ROLES[kind]) for kind, _ in groups], alt=alt)
pd.DataFrame(rows).T

# %% [markdown]
# Points above the dashed line are p-values that are too small; those below 1e-8 are drawn at 8. The published
# null gives every captured molecule the same number of reads. In full-length protocols that number varies
# widely, so the null is too narrow there. UMIs remove that source of noise.

# %%
check = ase_controls.spike_check(study, "reads", ase_controls.first_condition(study), "published")
study.claim(
    "published_null_level", ase_controls.pair_share(check, 0.001), data=[study.role("read_spike_ins")]
)

# %% [markdown]
# ## Power, and alleles that vary together
#
# Spike-ins do not vary, but genes do. These genes are simulated on every tier: 54 cells, C1-like reads and a
# biological CV of 1. On the left the alleles burst independently and should be called. On the right they rise
# and fall together and should not. The published null fixes each allele's molecules, so it also calls a gene
# whose cells with few molecules show lopsided ratios by chance.

# %%
simulated = ase_controls.level_and_power(study).set_index(["case", "procedure", "molecules"])["share"]
fig, axes = plt.subplots(1, 2, figsize=(style.WIDTH, 2.4), sharey=True)
for ax, case in zip(axes, ("independent", "together"), strict=True):
    for procedure, color in colors.items():
        ax.plot(100 * simulated[case][procedure], "o-", color=color, label=procedure)
    ax.set(xscale="log", xlabel="Molecules of each allele", title=f"Simulated alleles: {case}")
axes[0].set_ylabel("Genes with P < 0.001 (%)")
axes[0].legend()
alt = "The share of simulated genes called, when alleles vary independently and together."
study.save(fig, "kim_level_and_power", data=[], alt=alt)
study.say(
    f"At 200 molecules the default finds {simulated['independent', 'default', 200]:.0%} of independent "
    f"alleles. Of those that vary together it calls at most {simulated['together']['default'].max():.1%}, "
    f"and the published test up to {simulated['together']['published'].max():.0%}."
)
