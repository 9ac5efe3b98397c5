# %% [markdown]
# # Kim et al., Figure 5: how much allelic variation is biological?
#
# **The claim.** Only 17.8% of genes show stochastic allele-specific expression beyond technical noise, and
# only 6.4% of those that look monoallelic. Simulating technical and biological noise together reproduces the
# observed allelic ratios.
#
# **The method.** Every expressed feature is tested twice. The published procedure calls a gene when any SNP
# has P < 0.001. The default controls the false discovery rate at 5% and allows for the number of SNPs. The
# simulations give each allele its own estimated mean (T), and its biological variance too (T+B).

# %% tags=["parameters"]
tier = "demo"
smoke = False

# %%
import logging

import matplotlib.pyplot as plt

from analysis.plots import ase as panels
from analysis.plots import style
from analysis.plots.common import letter
from analysis.replication import Notebook, ase

study = Notebook(tier, smoke)
logging.getLogger("analysis").setLevel("ERROR")  # each warning is spelt out below
name = ase.dataset(study)
study.say(ase.introduce(study))

# %%
if name:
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
    left.legend(
        title="Genes in brackets", title_fontsize=7, loc="upper left", bbox_to_anchor=(0, -0.2), ncols=2
    )
    ratios = {model: tables[model]["mean_allelic_ratio"] for model in ("observed", *ase.MODELS)}
    panels.ratio_curves(right, molecules, ratios)
    letter(left, "a")
    letter(right, "b")
    study.save(fig, "kim_figure_5", data=[name])
    study.say(
        f"Of {len(paper):,} genes, the published procedure calls {paper['called'].mean():.1%} and the "
        f"default {ours['called'].mean():.1%}.\n\n*Published null.* {published.check.message}\n\n"
        f"*Default null.* {default.check.message}"
    )

# %% [markdown]
# ## Can these cells answer the question?
#
# Technical noise cannot exceed total noise. If alleles vary less than the spike-ins predict, the two are not
# on one scale, and a lack of calls says nothing about biology.

# %%
scaled = bool(name) and not (published.null_too_wide or default.null_too_wide)
if name and not scaled:
    study.say(
        f"**They cannot.** The spike-ins, seen in {(default.cells['status'] == 'ok').sum()} of "
        f"{len(default.cells)} cells, give {default.noise.counts_per_molecule:.0f} reads for each captured "
        "molecule. Allele counts hold only the reads over SNPs, and no effective lengths say what share that "
        "is. The table shows how the default's answer depends on it; no row is an estimate. We therefore "
        "leave unjudged the claims that rest on the level of the noise."
    )
elif name:
    study.say("Here they are on one scale.")
ase.sensitivity(study).round(2) if name and not scaled else None

# %% [markdown]
# ## The claims, by the published procedure

# %%
if name:
    planted, var = None, ase.alleles(study).var
    if "planted" in var:
        planted = (var.groupby("gene", observed=True)["planted"].first() == "stochastic")[paper.index]
        for procedure, genes in (("published procedure", paper), ("default", ours)):
            found = genes["called"] & planted
            study.say(
                f"The {procedure} finds {found.sum()} of the {planted.sum()} planted genes, and calls "
                f"{(genes['called'] & ~planted).sum()} others. The median gene that it misses has "
                f"{genes.loc[planted & ~found, 'level'].median():.1f} reads a cell."
            )
        study.say("So few reads can show nothing: a gene that is not called may well be stochastic.")
    mono = paper["monoallelic"]
    for claim, among in (("stochastic_ase_share", slice(None)), ("stochastic_monoallelic_share", mono)):
        truth = None if planted is None else 100 * planted[among].mean()
        study.claim(claim, 100 * paper["called"][among].mean(), data=[name], truth=truth)
    gap = (
        panels.binned(molecules, ratios["observed"])["mean"] - panels.binned(molecules, ratios["T+B"])["mean"]
    )
    study.say(f"Observed and T+B ratios differ by {gap.abs().median():.3f} in the median bin.")
    if scaled:
        study.claim("monoallelic_mostly_technical", 100 * (~paper["called"][mono]).mean(), data=[name])
        study.claim("simulation_matches_ratios", gap.abs().median(), data=[name])
