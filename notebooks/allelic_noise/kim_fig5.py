# %% [markdown]
# # Kim et al., Figure 5: how much allelic variation is biological?
#
# ## The question
#
# Earlier studies took every gene that showed one allele in a cell for a case of random monoallelic
# expression. Testing each gene against technical noise, the paper finds stochastic allelic expression in only
# 17.8% of genes, and in only 6.4% of those that look monoallelic. Its 54 cells' allele counts are not public,
# so we ask the question of other hybrid cells, where part of the answer is known.
#
# ## The model
#
# As in Figure 4, $\rho$ measures how much an allele's share differs between cells, from 0 to 1. It need not
# take any silencing. Genes are transcribed in bursts, and if the alleles burst independently, $k_A$ and $k_B$
# times in the life of an mRNA, then
#
# $$
# \rho = \frac{1}{1 + k_A + k_B}
# $$
#
# So nearly every gene has some $\rho > 0$, and the share of genes that a test calls depends on its null and
# on its power. We use two nulls:
#
# | null | a call means | risk |
# |---|---|---|
# | binomial | $\rho > 0$ | a molecule that is counted twice also gives that |
# | like expression | $\rho$ is above that of a typical gene | what all genes do goes unseen |
#
# The paper's null, from spike-ins, lies between them.

# %% tags=["parameters"]
tier = "demo"
smoke = False

# %% tags=["hide-input"]
import logging

import matplotlib.pyplot as plt

from analysis.plots import ase as panels
from analysis.plots import noise_hybrids, style
from analysis.plots.common import letter
from analysis.replication import Notebook, ase, ase_claims, hybrids

study = Notebook(tier, smoke)
logging.getLogger("analysis").setLevel("ERROR")

# %% [markdown] tags=["needs-x_inactivation"]
# ## X inactivation as the positive control
#
# Each female cell has silenced one X chromosome at random, so a sound test must call the genes on X. For a
# negative control we keep every total and toss the coins again; then it must call nothing. `clones` holds an
# AnnData for each clone, with UMI counts in the layers `allele_a` and `allele_b`.

# %% tags=["hide-input"]
name, clones = study.role("x_inactivation"), hybrids.clones(study)
largest = next(iter(clones))
study.say(ase.introduce(study, name))

# %%
from analysis.ase import redraw_binomially, stochastic_ase

results = {
    null: {clone: stochastic_ase(cells, kind="umi", null=null) for clone, cells in clones.items()}
    for null in ("expression", "binomial")
}
control = stochastic_ase(redraw_binomially(clones[largest]), kind="umi", null="binomial")

# %% tags=["hide-input"]
calls, genes = hybrids.calls(clones, results), results["expression"][largest].features
on_x = hybrids.on_x(clones[largest])
fig, (left, *others) = plt.subplots(1, 3, figsize=(style.WIDTH, 2.8), width_ratios=[1.2, 1, 1])
noise_hybrids.by_chromosome(left, genes, "rho", on_x)
panels.curve(left, genes["mean_a"] + genes["mean_b"], genes["null_rho"], style.TEAL, "Typical gene")
left.set(ylabel="ρ", ylim=(-0.03, 1.03), title="The largest clone")
for ax, (null, title) in zip(others, hybrids.NULLS.items(), strict=True):
    noise_hybrids.shares_called(ax, calls[calls["null"] == null])
    ax.set_title(title)
for ax, label in zip((left, *others), "abc", strict=True):
    letter(ax, label)
fig.legend(*left.get_legend_handles_labels(), loc="outside upper center", ncols=3)
alt = "Genes on X have a far higher ρ than others, and nearly all are called under either null."
study.save(fig, "kim_figure_5", data=[name], alt=alt)
study.say(
    f"Against genes of like expression, the test calls {hybrids.in_words(calls, 'expression')}. Against "
    f"binomial sampling it calls {hybrids.in_words(calls, 'binomial')}. With the coins tossed again it calls "
    f"{control.features['called'].sum()} of {len(control.features):,}. The median ρ is "
    f"{genes.loc[on_x, 'rho'].median():.2f} on X and {genes.loc[~on_x, 'rho'].median():.2f} elsewhere."
)

# %% [markdown]
# **a** Each gene's ρ. **b, c** The share of genes called in each clone under either null, at a false
# discovery rate of 5%.
#
# Two panels of `analysis.plots` show the same for any result: every gene against the null, and the cells of
# one gene, here the strongest call.

# %%
from analysis import plots

result = results["expression"][largest]
fig, (left, right) = plt.subplots(1, 2, figsize=(style.WIDTH, 2.8))
plots.rho_by_expression(left, result)
plots.allele_shares(right, result, result.table["z_score"].idxmax())

# %% tags=["hide-input"]
alt = "Most genes have a ρ near the null's. The strongest call shows one allele only in nearly every cell."
study.save(fig, "kim_strongest_call", data=[name], alt=alt)

# %% [markdown] tags=["needs-allele_time_course"]
# ## In embryonic stem cells
#
# These are the nearest public relatives of the paper's cells. On day 0 both X chromosomes are active, so X is
# no different from the rest. By the last day of differentiation some cells have begun to silence one.

# %% tags=["hide-input"]
study.say(ase.introduce(study, study.role("allele_time_course")))
stem_calls = hybrids.time_course(study)
study.say(
    f"On the first and the last day, the test calls {hybrids.in_words(stem_calls, 'expression')} against "
    f"genes of like expression, but {hybrids.in_words(stem_calls, 'binomial')} against binomial sampling. "
    "A gap so wide is what several UMIs from one molecule would give; counts alone cannot tell that from "
    "bursts. The typical gene then sets so high a bar that even X inactivation is hard to see."
)
stem_calls.set_index(["null", "cells", "genes"]).unstack("genes")

# %% [markdown]
# ## What this does and does not say about 17.8%
#
# **It tests the paper's argument.** Where the X genes are called and the redrawn counts are not, the method
# finds stochastic allelic expression that is really there. If few other genes come near the X genes, then
# looking monoallelic is rarely a sign of being so, as the paper says. Only real cells count for this:
# simulated ones show that the code finds what was planted.
#
# **It neither confirms nor refutes the number.** The share of genes called is not a property of the cells
# alone. It changes with the null, as above, and grows with the number of cells and counts. The paper's cells
# are of another kind, were measured by reads, and were tested against spike-ins. A binomial share that lands
# near 17.8% is a coincidence. To compare experiments, compare ρ.

# %% [markdown] tags=["needs-alleles"]
# ## The paper's procedure, with spike-ins
#
# It calls a gene when any of its SNPs has P < 0.001. The default controls the false discovery rate at 5%.
#
# ```python
# stochastic_ase(alleles, spikes, kind="reads", procedure="published")
# ```

# %% tags=["hide-input"]
study.say(ase.introduce(study, ase.dataset(study)))
published, default = ase.tested(study, "published"), ase.tested(study, "default")
paper, ours, tables = ase.by_gene(published), ase.by_gene(default), ase.simulations(study)
molecules, features = tables["observed"]["molecules"], published.features
both = paper["called"] & paper["monoallelic"]
rules = [
    (features["monoallelic"], f"Ratio above 0.95 ({paper['monoallelic'].sum():,})", style.BLACK, "-"),
    (tables["T"]["monoallelic"].where(tables["T"]["cells"] > 0), "The same under T", style.TEAL, ":"),
    (features["called"], f"Published test ({paper['called'].sum():,})", style.ORANGE, "-"),
    (features["called"] & features["monoallelic"], f"Both ({both.sum():,})", style.DARK_GOLD, "-"),
    (default.features["called"], f"Default test ({ours['called'].sum():,})", style.VIOLET, "-"),
]
fig, (left, right) = plt.subplots(1, 2, figsize=(style.WIDTH, 3.3))
for values, label, color, line in rules:
    panels.curve(left, molecules, values, color, label, line)
left.set(xlabel=panels.MOLECULES, ylabel="Share of features", ylim=(-0.02, 1.02))
left.legend(title="Genes in brackets", title_fontsize=7, loc="upper left", bbox_to_anchor=(0, -0.2), ncols=2)
ratios = {model: tables[model]["mean_allelic_ratio"] for model in ("observed", *ase.MODELS)}
panels.ratio_curves(right, molecules, ratios)
letter(left, "a")
letter(right, "b")
alt = "The share of features that look monoallelic or are called, and allelic ratios, against expression."
study.save(fig, "kim_figure_5_spike_ins", data=[ase.dataset(study)], alt=alt)
study.say(
    f"Of {len(paper):,} genes, the published procedure calls {paper['called'].mean():.1%} and the "
    f"default {ours['called'].mean():.1%}.\n\n*Published null.* {published.check.message}\n\n"
    f"*Default null.* {default.check.message}"
)

# %% [markdown]
# T is simulated with each allele's own mean and technical noise only, and T+B with its biological variance
# too.
#
# ### Can these cells answer the question?
#
# Technical noise cannot exceed total noise. If alleles vary less than the spike-ins predict, the two are not
# on one scale, and a lack of calls says nothing about biology.

# %% tags=["hide-input"]
ase_claims.describe_scale(study)

# %% [markdown]
# ### What came out

# %% tags=["hide-input"]
ase_claims.judge_calls(study)
ase_claims.judge_simulated_ratios(
    study, *(panels.binned(molecules, ratios[model])["mean"] for model in ("observed", "T+B"))
)
