# %% [markdown]
# # Kim et al., Figure 3: technical noise makes balanced genes look monoallelic
#
# **The claim.** A gene that expresses both alleles equally still shows an allelic ratio of 0.9 to 1 below one
# molecule a cell, and the ratio does not fall to its true 0.5 even at 1,000 molecules.
#
# **The method.** The allelic ratio of a cell is the share of its more expressed allele. For panel c we fit
# the published model to full-length reads with spike-ins, share each gene's molecules equally between two
# independent alleles, and simulate cells with technical noise only (T), or with the gene's biological
# variance too (T+B). Fractions of a molecule are rounded at random, so that the scarcest genes are seen at
# all.

# %% tags=["parameters"]
tier = "demo"
smoke = False

# %%
import logging

import matplotlib.pyplot as plt

from analysis.plots import ase as panels
from analysis.plots import ase_design, style
from analysis.plots.common import letter, plain
from analysis.replication import Notebook, ase, ase_controls

study = Notebook(tier, smoke)
logging.getLogger("analysis").setLevel("ERROR")  # the notebooks of Figures 2 and 5 discuss the warnings
hybrids, reads = ase.dataset(study), study.role("read_spike_ins")
study.say(ase.introduce(study))

# %%
fig, axes = plt.subplot_mosaic("aaaccc;xxyyzz", figsize=(style.WIDTH, 5))
ase_design.cross(axes["a"])
examples = ase.examples(study) if hybrids else {}
if hybrids:
    alleles, result = ase.alleles(study), ase.tested(study, "default")
for key, pattern in zip("xyz", ("Most variable", "Fixed imbalance", "Correlated"), strict=True):
    if pattern in examples:
        panels.allele_scatter(axes[key], alleles, result, examples[pattern])
        axes[key].set_title(f"{pattern}: {plain(examples[pattern])}")
    else:
        study.lacks("example of this pattern", axes[key])
if reads:
    genes = ase_controls.balanced_ratios(study)
    panels.ratio_curves(axes["c"], genes["molecules"], {model: genes[model] for model in ase.MODELS})
    axes["c"].set_title(f"Balanced alleles, {plain(ase_controls.first_condition(study))} noise")
else:
    study.lacks("full-length reads with spike-ins", axes["c"])
for key, label in zip("axc", "abc", strict=True):
    letter(axes[key], label)
study.save(fig, "kim_figure_3", data=[name for name in (hybrids, reads) if name])

# %% [markdown]
# Panel b shows the hybrid cells, and panel c the noise of the full-length reads named under the figure.
#
# The published simulation draws capture and sequencing efficiency anew for each allele, although real alleles
# share a cell. That choice alone keeps the ratio above 0.5 at high expression.

# %%
if reads:
    low = genes[genes["molecules"] < 1]
    study.say(f"{len(low):,} of {len(genes):,} genes have less than one molecule a cell.")
    study.claim("low_expression_allelic_ratio", low["T"].mean(), data=[reads])
    study.claim("high_expression_allelic_ratio", ase_controls.technical_ratio(study, 1000), data=[reads])
