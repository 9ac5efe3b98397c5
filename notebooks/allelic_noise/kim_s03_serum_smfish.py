# %% [markdown]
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
from analysis.plots import noise_validation as panels
from analysis.replication import Notebook, noise

study = Notebook(tier, smoke)
available = "serum" in noise.conditions(study, "umi") and study.role("smfish")
data = [name for role in ("umi_spike_ins", "smfish", "pool_and_split") if (name := study.role(role))]

# %%
if available:
    found = noise.biological_cvs(study, "serum")
    z = noise.low_gene_z_scores(found)
    study.save(panels.smfish_figure(found["cv"], found["sd"], z, found["all"]), "kim_serum_smfish", data=data)
    if "Model III" not in z:
        study.lacks("pool-and-split controls, so model III is left out and panel c shows model II")
else:
    study.lacks("UMI counts of cells in serum with smFISH of the same genes")

# %% [markdown]
# The panels are those of Figure 2. A biological CV of zero means that the gene varies no more than the
# spike-ins predict. Its error bar is then too short, as the published bootstrap drops resamples that give
# zero.
#
# ## What came out

# %%
if available:
    cv = found["cv"]
    error = noise.smfish_error(cv, cv["smFISH"])
    low = noise.smfish_error(cv.head(noise.LOW_GENES), cv["smFISH"].head(noise.LOW_GENES))
    study.say(
        f"The decomposition differs from smFISH by a median of {error['Decomposition']:.0%} over all "
        f"{len(cv)} genes, and by {low['Decomposition']:.0%} over the {noise.LOW_GENES} least expressed. "
        f"For model II the figures are {error['Model II']:.0%} and {low['Model II']:.0%}; "
        f"for the total CV, with no noise model, {error['Total']:.0%} and {low['Total']:.0%}."
    )
    study.claim("smfish_agreement_serum", error["Decomposition"], data=data[:2], truth=0)

# %%
found["cv"].round(2) if available else None
