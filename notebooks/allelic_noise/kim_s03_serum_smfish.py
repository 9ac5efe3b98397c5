# %% [markdown] tags=["needs-umi_spike_ins", "needs-smfish"]
# # Kim et al., Supplementary Figure 7: smFISH in serum
#
# **The claim.** The agreement with smFISH that Figure 2 shows for 2i also holds for cells grown in serum.
#
# **The method** is that of Figure 2, and models II and III are again our reconstruction. The paper leaves
# Notch1 out in serum; it is shown here where the data has it.

# %% tags=["parameters"]
tier = "demo"
smoke = False

# %%
from analysis.noise import decompose
from analysis.plots import noise_validation as panels
from analysis.replication import Notebook, noise, noise_claims

study = Notebook(tier, smoke)
cells = noise.smfish_cells(study, "serum")
chosen = cells.var_names.isin(noise.smfish_cvs(study, "serum").index) | cells.var["molecules"].notna()
nine = decompose(cells[:, chosen], kind="umi", procedure="published", bootstrap=1000)
found = noise.biological_cvs(study, "serum", nine)
fig = panels.smfish_figure(found["cv"], found["sd"], noise.low_gene_z_scores(found), found["all"])
alt = "Bars of the CV of nine genes in serum by each method and by smFISH."
study.save(fig, "kim_serum_smfish", data=noise_claims.smfish_data(study), alt=alt)

# %% [markdown]
# The panels are those of Figure 2. A biological CV of zero means that the gene varies no more than the
# spike-ins predict. Its error bar is then too short, as the published bootstrap drops resamples that give
# zero.
#
# ## What came out

# %%
noise_claims.judge_smfish(study, "serum", found)
found["cv"].round(2)
