# %% [markdown] tags=["needs-counts"]
# # Knee plots: which barcodes are cells
#
# Barcodes are ranked by their unspliced and spliced UMIs together. Cells form a plateau, and empty droplets
# fall off its edge. The authors set each threshold by eye, and the manifest holds their values. Where it
# has none, scnoise looks for the knee itself, and keeps every barcode of a matrix that has no empty
# droplets.

# %% tags=["parameters"]
tier = "demo"
smoke = False

# %%
import pandas as pd

from analysis.plots.common import plain
from analysis.plots.kinetics import knee
from analysis.plots.kinetics_figures import panels
from analysis.replication import Notebook
from analysis.replication import length_bias as steps

study = Notebook(tier, smoke)
barcodes = {name: steps.barcodes(study, name) for name in steps.names(study)}
barcodes = {name: found for name, found in barcodes.items() if found}  # not the authors' ready-filtered cells
if not barcodes:
    study.stop("counts of all barcodes")
figure, axes = panels(len(barcodes))
for ax, (name, found) in zip(axes, barcodes.items(), strict=True):
    knee(ax, found["totals"], found["threshold"])
    ax.set_title(plain(name))
study.save(figure, "bias_knees", data=list(barcodes), alt="UMIs against barcode rank in each data set.")

# %% [markdown]
# Cells without a usable label, where a data set has labels, are dropped after the threshold.

# %%
rows = {
    name: (len(found["totals"]), found["threshold"], found["knee"], study.counts(name).n_obs)
    for name, found in barcodes.items()
}
table = pd.DataFrame(rows.values(), rows.keys(), ["barcodes", "threshold", "automatic knee", "cells fitted"])
study.say(
    f"Of {table['barcodes'].sum():,} barcodes in all, {table['cells fitted'].sum():,} are fitted as cells."
)
table.astype("Int64").astype("string").fillna("none")
