# %% [markdown] tags=["needs-alleles", "needs-gene_sets"]
# # Kim et al., Supplementary Note 8: what do the stochastic genes have in common?
#
# **The claim.** Nothing: the 427 genes with stochastic monoallelic expression are enriched for no function,
# transcription factor or histone mark.
#
# **The method.** Each gene set is tested for more called genes than chance gives, among the tested genes. The
# test has more power for well-expressed genes, so any set of such genes looks enriched in Fisher's test. We
# therefore also compare genes only within tenths of expression. The note itself was not available, and
# neither were its gene sets. Give your own as a GMT file under the role `gene_sets` of the manifest.

# %% tags=["parameters"]
tier = "demo"
smoke = False

# %%
import logging

import matplotlib.pyplot as plt

from analysis.ase import enrichment
from analysis.datasets.gene_set_demo import PLANTED
from analysis.plots import ase as panels
from analysis.plots import style
from analysis.replication import Notebook, ase

study = Notebook(tier, smoke)
logging.getLogger("analysis").setLevel("ERROR")  # the notebook of Figure 5 discusses the warnings
name, sets_name = ase.dataset(study), study.role("gene_sets")
study.say(ase.introduce(study, name))

# %%
sets, genes = study.load(sets_name), ase.by_gene(ase.tested(study, "default"))
called = genes.index[genes["called"]]
fisher = enrichment(called, genes.index, sets)
matched = enrichment(called, genes.index, sets, expression=genes["level"])
fig, axes = plt.subplots(1, 2, figsize=(style.WIDTH, 2.6), sharex=True)
for ax, table, title in zip(axes, (fisher, matched), ("Fisher's test", "At equal expression"), strict=True):
    panels.gene_sets(ax, table)
    ax.set_title(title)
alt = "The most enriched gene sets, with and without allowing for expression."
study.save(fig, "kim_enrichment", data=[name, sets_name], alt=alt)
study.say(
    f"Among the {len(called)} genes that the default test calls, {(fisher['q_value'] < 0.05).sum()} of "
    f"{len(sets)} sets are enriched by Fisher's test, and {(matched['q_value'] < 0.05).sum()} at equal "
    "expression (false discovery rate 5%, dashed)."
)
matched.head()

# %% [markdown]
# The claim concerns a narrower list: genes that the published procedure calls and whose mean allelic ratio is
# above 0.95. A short list gives little power, so finding nothing in it is weak evidence.

# %%
genes = ase.by_gene(ase.tested(study, "published"))
chosen = genes.index[genes["called"] & genes["monoallelic"]]
enriched = (enrichment(chosen, genes.index, sets, expression=genes["level"])["q_value"] < 0.05).sum()
study.say(f"That list holds {len(chosen)} genes.")
truth = float(PLANTED in sets) if study.dataset(sets_name).simulated else None
study.claim("enriched_gene_sets", enriched, data=[name, sets_name], truth=truth)
