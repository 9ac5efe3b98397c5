# %% [markdown] tags=["needs-chemistry_pairs"]
# # Section S7.9: 10x v2 against v3
#
# A v2 library has lower means and higher CV² than a v3 library of the same tissue. Fitted without noise,
# the two seem to differ in biology. The paper instead takes biology as equal, and looks for the v2 sampling
# point that brings its parameters closest to the v3 ones. Genes must pass the default goodness-of-fit test.

# %% tags=["parameters"]
tier = "demo"
smoke = False

# %%
from analysis.plots.kinetics_comparison import statistic_agreement
from analysis.plots.kinetics_figures import paired_triples, panels
from analysis.replication import Notebook
from analysis.replication import length_bias as steps
from analysis.replication import length_bias_claims as claims

study = Notebook(tier, smoke)
pairs = [tuple(pair) for pair in study.role("chemistry_pairs")]
used = [name for pair in pairs for name in pair]

# %% [markdown]
# ## Means and noise
#
# Every gene that is detected in both libraries. [Figure 3](bias_fig3.ipynb) has the verdicts on these.

# %%
figure, axes = panels(2 * len(pairs), columns=4)
for row, (v2, v3) in zip(axes.reshape(-1, 2), pairs, strict=True):
    old, new = steps.expression(study, v2), steps.expression(study, v3)
    for ax, column, title in zip(row, ("mean", "cv2"), ("spliced mean", "spliced CV²"), strict=True):
        statistic_agreement(ax, new[f"{column}_spliced"], old[f"{column}_spliced"], title, (v3, v2))
study.save(figure, "bias_chemistry_moments", data=used, alt="Spliced mean and CV² in v2 against v3.")

# %% [markdown]
# ## Parameters without technical noise

# %%
naive = {pair: [steps.noise_free(study, name) for name in pair] for pair in pairs}
alt = "Noise-free estimates in v3 against v2."
study.save(paired_triples(naive), "bias_chemistry_noise_free", data=used, alt=alt)

# %% [markdown]
# ## Parameters after matching

# %%
matched = {(v2, v3): [steps.matched(study, v2, v3), steps.scan(study, v3)] for v2, v3 in pairs}
alt = "Estimates in v3 against those of v2 at its matched sampling point."
study.save(paired_triples(matched), "bias_chemistry_matched", data=used, alt=alt)
study.claim("v2_matched_correlation", {pair: claims.agreement(*fits) for pair, fits in matched.items()})
