# %% [markdown]
# # Section S7.9: 10x v2 against v3
#
# A v2 library has lower means and higher CV² than a v3 library of the same tissue. Fitted without noise,
# the two seem to differ in biology. The paper instead takes biology as equal, and looks for the v2 sampling
# point that brings its parameters closest to the v3 ones. Genes must pass the default goodness-of-fit test.

# %% tags=["parameters"]
tier = "demo"
smoke = False

# %%
import numpy as np
import pandas as pd

from analysis.plots.kinetics_comparison import statistic_agreement
from analysis.plots.kinetics_figures import paired_triples, panels
from analysis.replication import Notebook
from analysis.replication import length_bias as steps

study = Notebook(tier, smoke)
pairs = [tuple(pair) for pair in study.role("chemistry_pairs")]
used = [name for pair in pairs for name in pair]
if not pairs:
    study.lacks("v2/v3 pair")

# %% [markdown]
# ## Means and noise
#
# The panels show every gene detected in both libraries. The claims use those that pass the expression filter
# in the v3 one: a sample CV² cannot exceed the number of cells, so it is too low for a barely detected gene.

# %%
if pairs:
    figure, axes = panels(2 * len(pairs), columns=4)
    ratios = []
    for row, (v2, v3) in zip(axes.reshape(-1, 2), pairs, strict=True):
        old, new = (steps.expression(study, name).filter(like="_spliced") for name in (v2, v3))
        for ax, column, title in zip(row, ("mean", "cv2"), ("spliced mean", "spliced CV²"), strict=True):
            statistic_agreement(ax, new[f"{column}_spliced"], old[f"{column}_spliced"], title, (v3, v2))
        ratios.append((old / new)[steps.expression(study, v3)["passed"] & (old["mean_spliced"] > 0)].median())
    study.save(figure, "bias_chemistry_moments", data=used)
    ratio = np.log10(pd.DataFrame(ratios)).median()
    for column in ("mean", "cv2"):
        truth = ratio.get(f"true_{column}_spliced")
        study.claim(f"v2_{column}_ratio", ratio[f"{column}_spliced"], data=used, truth=truth)

# %% [markdown]
# ## Parameters, before and after matching

# %%
if pairs:
    naive = {pair: [steps.noise_free(study, name) for name in pair] for pair in pairs}
    matched = {(v2, v3): [steps.matched(study, v2, v3), steps.scan(study, v3)] for v2, v3 in pairs}
    for fits, name, title in (
        (naive, "noise_free", "Without technical noise"),
        (matched, "matched", "After matching"),
    ):
        figure = paired_triples(fits)
        figure.suptitle(title)
        study.save(figure, f"bias_chemistry_{name}", data=used)
    study.claim("v2_matched_correlation", steps.correlations(matched).to_numpy().mean(), data=used)
    shifts = np.mean(
        [np.subtract(v2.sampling.point, v3.sampling.point) for v2, v3 in matched.values()], axis=0
    )
    truths = [[steps.planted(study, name) for name in pair] for pair in pairs]
    for axis, shift in zip(("c_u", "lambda_s"), shifts, strict=True):
        planted = [v2[f"log10_{axis}"] - v3[f"log10_{axis}"] for v2, v3 in truths if v2 and v3]
        study.claim(f"v2_shift_{axis}", shift, data=used, truth=np.mean(planted) if planted else None)
