# %% [markdown]
# # Kim et al., Figure 4: testing one gene for stochastic allelic expression
#
# **The claim.** Genes that look alike can differ in what lies behind them. Of three that are monoallelic in
# some cells, one varies more than technical noise explains, one does not, and one merely favours the same
# allele in every cell.
#
# **The method.** The paper compares a gene's mean allelic ratio with 10,000 simulated data sets that have
# only technical noise. scnoise's default instead takes each cell's total as given and asks whether it is
# split between the alleles more unevenly than pairs of spike-ins are. Both p-values are computed without
# simulation; the histograms are drawn to show the nulls. The genes are chosen by rule: the smallest p-value
# and the highest uncalled ratio among balanced genes, and the most expressed gene with over 95% from one
# allele.

# %% tags=["parameters"]
tier = "demo"
smoke = False

# %%
import logging

import matplotlib.pyplot as plt
import pandas as pd

from analysis.ase import fitted_null
from analysis.plots import ase as panels
from analysis.plots import style
from analysis.plots.common import plain
from analysis.replication import Notebook, ase

study = Notebook(tier, smoke)
logging.getLogger("analysis").setLevel("ERROR")  # the notebook of Figure 5 discusses the warnings
name, draws = ase.dataset(study), 500 if smoke else 10_000
study.say(ase.introduce(study))

# %%
rows = {}
if name:
    alleles, examples = ase.alleles(study), ase.examples(study)
    published, default = ase.tested(study, "published"), ase.tested(study, "default")
    fig, axes = plt.subplots(4, 3, figsize=(style.WIDTH, 7.4), height_ratios=[1.5, 1, 1, 1])
    for column, pattern in zip(
        axes.T, ("Most variable", "Looks monoallelic", "Fixed imbalance"), strict=True
    ):
        if (feature := examples.get(pattern)) is None:
            for ax in column:
                study.lacks("example of this pattern", ax)
            continue
        panels.allele_scatter(column[0], alleles, default, feature)
        column[0].set_title(f"{pattern}: {plain(feature)}")
        panels.cell_ratios(column[1], *panels.feature_counts(alleles, default, feature))
        paper, ours = (fitted_null(alleles[:, [feature]], result) for result in (published, default))
        nulls = [
            ("Published", published, paper.simulate(draws, rng=0), "Mean allelic ratio"),
            (
                "Default",
                default,
                ours.statistic(ours.simulate(draws, rng=0)),
                "Variation over its expectation",
            ),
        ]
        for ax, (procedure, result, simulated, label) in zip(column[2:], nulls, strict=True):
            observed, p_value = result.features.loc[feature, ["statistic", "p_value"]]
            panels.null_distribution(ax, simulated[:, 0], observed, label)
            ax.set_title(f"{procedure} null: P = {p_value:.2g}")
            rows[feature, procedure] = {"computed P": p_value, "simulated P": (simulated >= observed).mean()}
    study.save(fig, "kim_figure_4", data=[name])
    if default.null_too_wide:
        study.say(
            "Here the spike-ins overstate the alleles' noise (see Figure 5), so P-values are too large."
        )

# %% [markdown]
# From the top: both alleles in each cell; each cell's allelic ratio, with the threshold of 0.95; and the two
# nulls, with the observed statistic dashed. The computed p-values beside those of the simulations:

# %%
pd.DataFrame(rows).T
