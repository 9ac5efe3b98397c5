# %% [markdown]
# # Kim et al., Figure 2: biological noise against smFISH
#
# **The claim.** For nine genes in cells grown in 2i, the biological CV from the decomposition agrees with
# single-molecule FISH. For the four least expressed, it is nearer to smFISH than the negative binomial
# deconvolution of Grün et al. (models II and III), which overestimates their noise.
#
# **The method.** The cells are those that also pass the Pou5f1 filter. The decomposition and its bootstrap
# follow the published procedure. The smFISH CV is that of raw molecule counts, because UMI counts are not
# corrected for cell size either.
#
# **Models II and III are a reconstruction.** We had neither Grün et al.'s text nor their code, so a
# comparison with these models is a comparison with our reading of them. Model III needs pool-and-split
# controls.

# %% tags=["parameters"]
tier = "demo"
smoke = False

# %%

from analysis.plots import noise_validation as panels
from analysis.replication import Notebook, noise

study = Notebook(tier, smoke)
available = "2i" in noise.conditions(study, "umi") and study.role("smfish")
data = [name for role in ("umi_spike_ins", "smfish", "pool_and_split") if (name := study.role(role))]

# %%
if available:
    found = noise.biological_cvs(study, "2i")
    z = noise.low_gene_z_scores(found)
    study.save(panels.smfish_figure(found["cv"], found["sd"], z, found["all"]), "kim_figure_2", data=data)
    if "Model III" not in z:
        study.lacks("pool-and-split controls, so model III is left out and panel c shows model II")
else:
    study.lacks("UMI counts of cells in 2i with smFISH of the same genes")

# %% [markdown]
# **a** Total CV of the counts, biological CV by each method (± one s.d.), and smFISH. **b** Distance from
# smFISH for the four low genes: each gene, and the mean with its 95% interval. **c** All genes.
#
# ## What came out

# %%
if available:
    error = noise.smfish_error(found["cv"], found["cv"]["smFISH"])
    corrected = noise.smfish_error(found["cv"], found["area_corrected"]["area_corrected"])
    study.say(
        f"The decomposition differs from smFISH by a median of {error['Decomposition']:.0%} "
        f"({corrected['Decomposition']:.0%} if smFISH is corrected for cell area). Model II differs by "
        f"{error['Model II']:.0%}, and the total CV, with no noise model, by {error['Total']:.0%}."
    )
    study.claim("smfish_agreement_2i", error["Decomposition"], data=data[:2], truth=0)
    p_values = noise.nearer_p_values(z)
    study.claim("beats_model_ii", p_values["Model II"], data=data[:2])
    if "Model III" in p_values:
        study.claim("beats_model_iii", p_values["Model III"], data=data)

# %%
found["cv"].round(2) if available else None
