# %% [markdown] tags=["needs-snps"]
# # From SNPs to genes
#
# **The question.** The paper counts reads at SNPs and reports genes. If a gene is called whenever any of its
# SNPs is, genes with many SNPs get many chances. How much does that matter?
#
# **The method.** We compare two rules for calling a gene monoallelic: any SNP has a mean allelic ratio above
# 0.95, or the most expressed SNP has. For the test, we keep every cell's total at every SNP and split it anew
# between the alleles by coin tosses, so that each call against a binomial null is false. Splitting each SNP
# on its own is the worst case for the paper's rule, since neighbouring SNPs share reads. Where SNPs were
# selected for imbalance, as in the real sample, the shares are not prevalences.

# %% tags=["parameters"]
tier = "demo"
smoke = False

# %%
import logging

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

from analysis.plots import style
from analysis.replication import Notebook, ase, ase_controls

study = Notebook(tier, smoke)
logging.getLogger("analysis").setLevel("ERROR")
name = ase.dataset(study, "snps")
if "gene" not in ase.alleles(study, "snps").var:
    study.stop("SNP counts with genes")
study.say(ase.introduce(study, name))

# %%
genes = ase_controls.snp_rules(study)
calls = genes[["any", "top"]].join(genes[list(ase_controls.PROCEDURES)] < 0.05)
classes = pd.cut(genes["snps"], [0, 2, 4, 7, 15, np.inf], labels=["1-2", "3-4", "5-7", "8-15", "16+"])
by_class = calls.groupby(classes, observed=True)
shares = (100 * by_class.mean()).assign(genes=by_class.size()).rename_axis("SNPs")
fig, (left, right) = plt.subplots(1, 2, figsize=(style.WIDTH, 2.6))
ticks = [f"{label}\n({count:,})" for label, count in shares["genes"].items()]
for ax, column, color, label in [
    (left, "any", style.ORANGE, "any SNP"),
    (left, "top", style.TEAL, "most expressed SNP"),
    (right, "published", style.ORANGE, "any SNP (published)"),
    (right, "default", style.TEAL, "SNPs pooled (default)"),
]:
    ax.plot(ticks, shares[column], "o-", color=color, label=label)
right.axhline(5, color=style.GREY, linestyle="--")
for ax, label in ((left, "Monoallelic genes (%)"), (right, "False calls at P < 0.05 (%)")):
    ax.set(xlabel="SNPs in the gene (number of genes)", ylabel=label, ylim=(0, None))
    ax.legend()
alt = "Monoallelic and false calls against the number of SNPs in a gene, for each rule."
study.save(fig, "kim_snps_to_genes", data=[name], alt=alt)
study.say(
    f"In {genes['cells'].iloc[0]} cells and {len(genes):,} genes, {calls['any'].mean():.0%} are "
    f"monoallelic by any SNP and {calls['top'].mean():.0%} by the most expressed one. With no stochastic "
    f"gene at all, {calls['published'].mean():.1%} reach P < 0.05 by their best SNP and "
    f"{calls['default'].mean():.1%} with their SNPs pooled, as scnoise does by default."
)
shares.round(1)
