# %% [markdown]
# # Is bursting the right model?
#
# The paper fits one model. Here each gene is fitted with six, and each gets an AIC weight: the share of the
# evidence that favours it among those six.
#
# | model | transcription | splicing | degradation |
# |---|---|---|---|
# | bursty | geometric bursts | exponential | exponential |
# | constitutive | steady | exponential | exponential |
# | extrinsic | steady, at a rate that differs between cells | exponential | exponential |
# | delay | geometric bursts | exponential | after a fixed time |
# | delayed_splicing | geometric bursts | after a fixed time | exponential |
# | cir | a fast-fluctuating rate (Cox-Ingersoll-Ross) | exponential | exponential |
#
# ## Can the models be told apart?
#
# Genes are simulated from each model in turn, at the capture rates of a 10x v3 library, and fitted at the
# true sampling point. A heavy diagonal means that the true model is found.

# %% tags=["parameters"]
tier = "demo"
smoke = False

# %%
import numpy as np

from analysis.kinetics.choice import SOURCES
from analysis.plots import style
from analysis.plots.kinetics_figures import panels
from analysis.replication import Notebook
from analysis.replication import length_bias_extensions as steps

study = Notebook(tier, smoke)
weights = steps.simulated_choices(study)
figure, (ax,) = panels(1, columns=1, height=2.8)
ax.imshow(weights, cmap=style.TEALS.reversed(), vmin=0, vmax=1, aspect=0.6)
for (i, j), weight in np.ndenumerate(weights):
    ax.text(j, i, f"{weight:.2f}", ha="center", va="center", color="white" if weight > 0.7 else style.BLACK)
ax.set_xticks(range(len(weights)), weights.columns, rotation=30, ha="right")
ax.set_yticks(range(len(weights)), weights.index)
ax.set(title="Mean AIC weight on simulated genes", xlabel="fitted", ylabel="simulated")
study.save(
    figure,
    "bias_model_confusion",
    data=[],
    alt="Mean weight of each fitted model on genes simulated from each model.",
)

# %% [markdown] tags=["needs-showcase"]
# ## This tier's data
#
# All models are fitted with equal cells at the bursty model's optimum, which favours that model. Unequal
# cells and mixed cell types can pass for extrinsic noise. The right panel splits each gene's spliced CV² by
# source: molecule counting (intrinsic), an unsteady rate of transcription (extrinsic) and capture
# (technical), averaged over the models by weight.

# %%
name = study.role("showcase")
genes = steps.choices(study, name).dropna(subset="best_model")
mean = genes.filter(like="weight_").mean().rename(lambda column: column.removeprefix("weight_"))
figure, (left, right) = panels(2, columns=2, height=2.3)
left.barh(mean.index[::-1], mean[::-1])
left.set_xlabel("mean AIC weight")
parts = genes[[f"cv2_{source}_spliced" for source in SOURCES]]
right.boxplot(parts.div(parts.sum(axis=1), axis=0), tick_labels=SOURCES, flierprops={"markersize": 2})
right.set_ylabel("share of spliced CV²")
study.save(
    figure,
    "bias_model_choice",
    data=[name],
    alt="Mean weight of each model, and the sources of spliced noise.",
)
decided = (genes.filter(like="weight_").max(axis=1) > 0.9).mean()
study.say(
    f"Over {len(genes):,} genes the {mean.idxmax()} model has the most weight, {mean.max():.2f} on average. "
    f"One model takes over 0.9 of the weight in {decided:.0%} of genes."
)
