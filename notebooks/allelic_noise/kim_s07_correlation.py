# %% [markdown] tags=["needs-alleles"]
# # Kim et al., Supplementary Note 9: alleles that rise and fall together
#
# **The claim.** The two alleles of a gene are correlated across cells more often than chance predicts, which
# points to factors that act on both.
#
# **The method.** The note was not available, so the test is ours: a one-sided permutation test of the rank
# correlation between the alleles' normalised counts. A poorly captured cell loses both alleles at once, so
# the test shuffles only among cells of similar library size. Differences between cell types or embryos also
# correlate the alleles, and count here as such factors.

# %% tags=["parameters"]
tier = "demo"
smoke = False

# %%
import matplotlib.pyplot as plt
import numpy as np

from analysis.plots import ase as panels
from analysis.plots import style
from analysis.replication import Notebook, ase, estimates

study = Notebook(tier, smoke)
name = ase.dataset(study)
study.say(ase.introduce(study, name))

# %%
alleles = ase.alleles(study)
level = (alleles.to_df("allele_a") + alleles.to_df("allele_b")).mean()
within, among_all = (ase.correlations(study, flag).query("status == 'ok'") for flag in (True, False))
fig, (spread, histogram, trend) = plt.subplots(1, 3, figsize=(style.WIDTH, 2.4))
spread.hist(within["correlation"], np.linspace(-1, 1, 51), color=style.TEAL)
spread.axvline(0, color=style.GREY, linestyle="--")
spread.set(xlabel="Correlation of the alleles", ylabel="Features")
histogram.hist(within["p_value"], np.linspace(0, 1, 21), color=style.TEAL)
histogram.axhline(len(within) / 20, color=style.GREY, linestyle="--")
histogram.set(xlabel="P-value", ylabel="Features")
for table, color, label in ((among_all, style.ORANGE, "all cells"), (within, style.TEAL, "similar size")):
    panels.curve(trend, level[table.index], table["p_value"] < 0.05, color, label)
trend.axhline(0.05, color=style.GREY, linestyle="--")
trend.set(xlabel=panels.COUNTS, ylabel="Share with P < 0.05", ylim=(-0.02, 1.02))
trend.legend(title="Shuffled among", title_fontsize=7, loc="upper left")
alt = "Correlations between alleles, their p-values, and the share significant by expression."
study.save(fig, "kim_allelic_correlation", data=[name], alt=alt)

# %% [markdown]
# Dashed lines show what independent alleles would give.

# %%
share = (within["p_value"] < 0.05).mean()
study.say(
    f"Of {len(within):,} features with each allele in at least five cells, {share:.1%} have P < 0.05 and "
    f"{(within['q_value'] < 0.05).mean():.1%} pass a false discovery rate of 5%. Shuffling among "
    f"all cells puts {(among_all['p_value'] < 0.05).mean():.1%} below P = 0.05."
)
study.claim("correlated_alleles", estimates.share(within["p_value"] < 0.05, scale=100), data=[name])
