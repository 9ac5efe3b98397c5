# %% [markdown] tags=["needs-alleles", "needs-read_spike_ins"]
# # Kim et al., Supplementary Figure 11: monoallelic expression
#
# **The claim.** Nearly every SNP (99.4%) is monoallelic in at least one cell. Technical noise alone gives
# that for about half of them even when both alleles are equally expressed, and it makes up 40 to 100% of the
# variance of genes under one molecule a cell.
#
# **The method.** A cell is monoallelic when more than 95% of its counts come from one allele. We count the
# features with such a cell in the data, and in simulations that give both alleles their average mean. The
# technical share of variance is that of the full-length reads with spike-ins named under the figure.

# %% tags=["parameters"]
tier = "demo"
smoke = False

# %%
import logging

import matplotlib.pyplot as plt

from analysis.plots import ase as panels
from analysis.plots import style
from analysis.plots.common import dots, letter
from analysis.replication import Notebook, ase, ase_controls, estimates

study = Notebook(tier, smoke)
logging.getLogger("analysis").setLevel("ERROR")  # the notebooks of Figures 2 and 5 discuss the warnings
name, reads = ase.dataset(study), study.role("read_spike_ins")
study.say(ase.introduce(study, name))

# %%
fig, (share, ratios, bars) = plt.subplots(1, 3, figsize=(style.WIDTH, 2.5), width_ratios=[3, 3, 2])
genes = ase_controls.balanced_ratios(study)
technical = 100 * (1 - genes["biological_fraction"])
dots(share, genes["molecules"], technical, style.LIGHT_GREY)
panels.curve(share, genes["molecules"], technical, style.TEAL)
share.set(xlabel=panels.MOLECULES, ylabel="Technical share of variance (%)")
tables = ase.simulations(study)
observed = tables["observed"]
outliers = observed[observed["monoallelic"] & (observed["molecules"] >= observed["molecules"].quantile(0.9))]
dots(ratios, observed["molecules"], observed["mean_allelic_ratio"], style.GREY)
dots(ratios, outliers["molecules"], outliers["mean_allelic_ratio"], style.ORANGE)
ratios.set(xscale="log", xlabel=panels.MOLECULES, ylabel="Mean allelic ratio")
keys = {"observed": "observed", "T": "balanced T", "T+B": "balanced T+B"}
shares = {label: 100 * (tables[key]["monoallelic_cells"] > 0).mean() for label, key in keys.items()}
drawn = bars.bar(list(shares), list(shares.values()), color=[panels.MODEL_COLORS[key] for key in shares])
bars.bar_label(drawn, fmt="%.1f", fontsize=7)
bars.set(ylabel="Monoallelic in some cell (%)", ylim=(0, 108))
for ax, label in zip((share, ratios, bars), "abc", strict=True):
    letter(ax, label)
alt = "Technical share of variance and allelic ratio by expression, and the share of monoallelic features."
study.save(fig, "kim_monoallelic", data=[reads, name], alt=alt)

# %% [markdown]
# Orange marks the monoallelic features in the top tenth of expression. A fixed imbalance, as from imprinting
# or a male's single X chromosome, shows as one allele leading over all cells together.
#
# The paper's simulations round molecule numbers, so an allele under half a molecule is never seen and cannot
# be monoallelic. Ours round at random, which raises the simulated shares.

# %%
fixed = (outliers["fraction_a"] - 0.5).abs() > 0.4
study.say(f"{len(outliers)} features are marked; in {fixed.sum()} one allele gives over 90% of all counts.")
claims = ("monoallelic_snps", "monoallelic_snps_technical", "monoallelic_snps_biological")
for claim, key in zip(claims, keys.values(), strict=True):
    study.claim(claim, estimates.share(tables[key]["monoallelic_cells"] > 0, scale=100), data=[name])
scarce = technical[genes["molecules"] < 1]
study.claim("low_expression_technical_share", estimates.normal(scarce.mean(), scarce.sem()), data=[reads])
