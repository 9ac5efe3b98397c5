# %% [markdown]
# # Cells are not equal
#
# The paper's model gives every cell the same capture rates. Real cells differ in size and depth, and the
# model can read that extra spread only as burstiness. scnoise's default therefore scales both capture rates
# by a size factor for each cell, wherever the data hold a whole transcriptome to estimate it from.
#
# ## The bias, by simulation
#
# Cells have log-normal sizes, and the size factors are estimated from their totals. Each study is fitted
# with the sampling parameters known, and with them estimated, as they must be in practice. Points are
# median errors over genes, and bars span the middle half.

# %% tags=["parameters"]
tier = "demo"
smoke = False

# %%
import numpy as np

from analysis.plots import style
from analysis.plots.common import dots
from analysis.plots.kinetics_figures import paired_triples, panels
from analysis.replication import Notebook
from analysis.replication import length_bias_sizes as steps

study = Notebook(tier, smoke)
study.require("showcase", "unspliced and spliced counts")
errors = steps.size_bias(study)
figure, axes = panels(3, height=2.3)
for cells, color, nudge in (("equal cells", style.ORANGE, -0.006), ("size factors", style.TEAL, 0.006)):
    rows = errors[errors["cells"] == cells]
    for ax, point in zip(axes, ("known", "estimated"), strict=False):
        by_cv = rows[rows["point"] == point].groupby("cv")["log10_b"].quantile([0.25, 0.5, 0.75]).unstack()
        bars = by_cv.diff(axis=1).iloc[:, 1:].T
        ax.errorbar(by_cv.index + nudge, by_cv[0.5], bars, fmt="o-", color=color, label=cells)
        ax.set(title=f"sampling point {point}", xlabel="CV of cell size")
    genes = rows.query("cv == 0.4 and point == 'known'")
    dots(axes[2], np.log10(genes["mean_unspliced"]), genes["log10_b"], color)
axes[2].set(title="CV 0.4, sampling point known", xlabel="log₁₀ mean unspliced")
for ax in axes:
    ax.axhline(0, color=style.GREY, linewidth=0.5)
axes[0].set_ylabel("error in log₁₀ b")
axes[0].legend()
figure.suptitle("Simulated cells of unequal size")
study.save(figure, "bias_unequal_cells", data=[])

# %% [markdown]
# The table has the median signed error of each estimate, and the median absolute error in log10 b.

# %%
table = errors.assign(absolute_b=errors["log10_b"].abs()).drop(columns="mean_unspliced")
table = table.groupby(["point", "cells", "cv"]).median()
without, with_sizes = (
    table.loc[("estimated", cells, 0.4), "log10_b"] for cells in ("equal cells", "size factors")
)
study.say(
    f"At CV 0.4, with the sampling point estimated, the median burst size is {10**without:.2f} times "
    f"the truth without size factors and {10**with_sizes:.2f} times with them."
)
table.round(3)

# %% [markdown]
# ## This tier's data

# %%
name = study.role("showcase")
if both := steps.with_and_without_sizes(study, name):
    equal, sized = both["equal"], both["sized"]
    study.save(
        paired_triples({("equal cells", "size factors"): [equal, sized]}), "bias_size_factors", data=[name]
    )
    shift = (sized.retained["log10_b"] - equal.retained["log10_b"]).median()
    before, after = ("({:.2f}, {:.2f})".format(*fit.sampling.point) for fit in (equal, sized))
    study.say(
        f"The size factors have a CV of {both['sizes'].std():.2f}. Using them moves (log10 C_u, log10 λ_s) "
        f"from {before} to {after}, and the median log10 b by {shift:+.2f}."
    )
else:
    study.lacks("whole transcriptome in its main data set")
