# %% [markdown] tags=["needs-umi_spike_ins", "needs-smfish"]
# # Kim et al., Figure 2: biological noise against smFISH
#
# ## The question
#
# Is what remains after subtracting technical noise really the biology? Single-molecule FISH (smFISH) counts a
# gene's mRNAs under the microscope and misses few, so it measures the variation between cells almost
# directly. For nine genes in embryonic stem cells grown in the medium 2i, the paper finds that the two agree.
# For the four least expressed, it finds its method nearer to smFISH than Grün et al.'s models II and III.
#
# ## The model
#
# The methods are compared by the coefficient of variation, $\mathrm{CV} = \sigma/\mu$, which does not depend
# on how many molecules are caught. Dividing the variance of Figure 1 by the squared mean count $m^2$ gives
#
# $$
# \mathrm{CV}^2_{\text{bio}} = \frac{\mathrm{CV}^2_{\text{total}} - a/m - c}{1 + c}
# $$
#
# where $a$ and $c$ come from spike-ins. For a scarce gene $a/m$ is nearly all of the total, so the answer is
# a small difference of large numbers. Resampling the cells gives its standard deviation $s$, and a method's
# distance from smFISH is
#
# $$
# z = |\mathrm{CV}_{\text{bio}} - \mathrm{CV}_{\text{smFISH}}| \,/\, s
# $$
#
# Grün et al. instead fit a negative binomial distribution to each gene, and ask which biological distribution
# would give it. **Our models II and III are a reconstruction** (`analysis.noise.deconvolve`): we had neither
# their text nor their code. Model III needs pool-and-split controls, which are equal portions of pooled RNA.

# %% tags=["parameters"]
tier = "demo"
smoke = False

# %% tags=["hide-input"]
import logging

from analysis.plots import noise_validation as panels
from analysis.replication import Notebook, noise, noise_claims

study = Notebook(tier, smoke)
logging.getLogger("analysis").setLevel("ERROR")
cells = noise.smfish_cells(study, "2i")
smfish = noise.smfish_cvs(study, "2i")["molecules"]

# %% [markdown]
# ## The analysis
#
# `cells` holds the cells in 2i that pass the paper's filters, and `smfish` the CV of each of the nine genes.
# That CV is of raw molecule counts, because UMI counts are not corrected for cell size either.

# %%
from analysis.noise import decompose

chosen = cells.var_names.isin(smfish.index) | cells.var["molecules"].notna()
nine = decompose(cells[:, chosen], kind="umi", procedure="published", bootstrap=1000)
columns = ["molecules", "total_cv", "biological_cv", "biological_cv_sd"]
nine.genes.reindex(smfish.index)[columns].assign(smFISH=smfish).round(2)

# %% tags=["hide-input"]
found = noise.biological_cvs(study, "2i", nine)
z = noise.low_gene_z_scores(found)
fig = panels.smfish_figure(found["cv"], found["sd"], z, found["all"])
alt = "Bars of the CV of nine genes by each method and by smFISH, and each method's distance from smFISH."
study.save(fig, "kim_figure_2", data=noise_claims.smfish_data(study), alt=alt)

# %% [markdown]
# **a** Total CV of the counts, biological CV by each method (± one s.d.), and smFISH. **b** Distance from
# smFISH for the four low genes: each gene, and the mean with its 95% interval. **c** All genes, against model
# III if the data has the controls for it and otherwise model II.
#
# ## What came out

# %% tags=["hide-input"]
noise_claims.judge_smfish(study, "2i", found)
noise_claims.judge_low_genes(study, z)
