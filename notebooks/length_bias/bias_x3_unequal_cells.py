# %% [markdown]
# # How much of the bursting is cell size?
#
# The paper's model gives every cell the same capture rates. Real cells differ in size and in sequencing
# depth, and in the share of their counts that is unspliced. Each of these moves all of a cell's genes
# together. A model that fits one gene at a time cannot see that, and reads the extra spread as larger bursts.
#
# By default scnoise measures both for each cell, and multiplies the cell's two capture rates by them. This
# notebook checks that on simulated cells, and then asks what it changes in the paper's own.
#
# ## Where the truth is known
#
# A simulated panel of genes is fitted twice: with all cells taken as equal, and by default. The cells vary in
# size by the coefficient of variation (CV) shown, and in unspliced share by three quarters as much. Points
# are median errors over genes, and bars span the middle half.

# %% tags=["parameters"]
tier = "demo"
smoke = False

# %%
from analysis.plots import style
from analysis.plots.common import dots, identity, plain_log_ticks
from analysis.plots.kinetics_figures import panels
from analysis.replication import Notebook
from analysis.replication import length_bias_sizes as steps

study = Notebook(tier, smoke)
EQUAL, SIZE, BOTH = steps.VARIANTS
errors = steps.simulated_errors(study)
quartiles = errors.groupby(["cells", "cv"])["error"].quantile([0.25, 0.5, 0.75]).unstack()
figure, (ax,) = panels(1, columns=1, height=2.3)
for cells, color, nudge in ((EQUAL, style.ORANGE, -0.004), (BOTH, style.TEAL, 0.004)):
    rows = quartiles.loc[cells]
    ax.errorbar(
        rows.index + nudge, rows[0.5], rows.diff(axis=1).iloc[:, 1:].T, fmt="o-", color=color, label=cells
    )
ax.axhline(0, color=style.GREY, linewidth=0.5)
ax.set(title="Simulated cells", xlabel="CV of cell size", ylabel="error in log₁₀ burst size")
ax.legend(loc="upper left")
study.save(
    figure, "bias_unequal_cells", data=[], alt="The error in burst size against the spread of cell size."
)
without, allowed = (10 ** quartiles.loc[(cells, 0.4), 0.5] for cells in (EQUAL, BOTH))
study.say(
    f"At CV 0.4 the median burst size is {without:.2f} times the truth with equal cells, and {allowed:.2f} "
    "times by default."
)

# %% [markdown] tags=["needs-replicated_cell_types"]
# ## Do the cells differ?
#
# Take one cell type in one library, and split the genes into two halves. If genes varied independently, as
# the model assumes, a cell's total over one half would say nothing of its total over the other.

# %%
design = study.role(steps.ROLE)
halves = steps.half_totals(study)
shown = halves[halves["library"] == design.datasets[0]]
figure, axes = panels(2, columns=2, height=2.6)
for ax, what, label in zip(axes, ("total", "share"), ("UMIs", "unspliced share"), strict=True):
    dots(ax, shown[f"{what}_first"], shown[f"{what}_second"], style.BLACK)
    ax.set(xlabel=f"{label}, first half of the genes", ylabel=f"{label}, second half")
axes[0].set(xscale="log", yscale="log")
plain_log_ticks(axes[0])
study.save(
    figure,
    "bias_size_halves",
    data=design.datasets[:1],
    alt="Each cell's total and unspliced share in one half of the genes against the other.",
)
agreement = halves.groupby("library").corr(method="spearman")
totals, shares = (agreement[f"{what}_first"].xs(f"{what}_second", level=1) for what in ("total", "share"))
study.say(
    f"Each point is a cell of the type {design.types[0]}. Over the {len(totals)} libraries, the halves' rank "
    f"correlation is {totals.min():.2f} to {totals.max():.2f} for the total, and {shares.min():.2f} to "
    f"{shares.max():.2f} for the unspliced share."
)

# %% [markdown] tags=["needs-replicated_cell_types"]
# ## What allowing for it changes
#
# The factors come from the first half of the genes, and only the second half is fitted, so that no gene
# explains itself. Each library is fitted with equal cells, with one factor for size, and with a second for
# the unspliced share, each time at its own best capture rates. With size alone, differences in the share are
# read as noise of capture, which raises the capture rates and so lowers every burst size.

# %%
fits = steps.held_out_fits(study)
table = fits.groupby(["library", "cells"]).agg(
    median_log10_b=("log10_b", "median"),
    share_rejected=("status", lambda status: (status == "poor_fit").mean()),
    share_without_bursts=("status", lambda status: (status == "no_bursts").mean()),
    log_likelihood=("log_likelihood", "sum"),
)
figure, axes = panels(3, height=2.4)
sizes = fits.set_index(["library", "cells"], append=True)["log10_b"].unstack("cells")
dots(axes[0], sizes[EQUAL], sizes[BOTH], style.BLACK)
axes[0].set(xlabel=f"log₁₀ burst size, {EQUAL}", ylabel=f"log₁₀ burst size, {BOTH}")
identity(axes[0])
labels = {"median_log10_b": "median log₁₀ burst size", "share_rejected": "share of fits rejected"}
for ax, (column, label) in zip(axes[1:], labels.items(), strict=True):
    ax.plot(
        ["equal\ncells", "size", "size and\nshare"], table[column].unstack("library"), "o-", color=style.TEAL
    )
    ax.set(ylabel=label, title="a line for each library")
study.save(
    figure,
    "bias_size_factors",
    data=design.datasets,
    alt="Burst sizes and the share of rejected fits, with no, one and two factors for each cell.",
)
medians = table["median_log10_b"].unstack("cells")
folds, spread = 10 ** (medians[EQUAL] - medians[BOTH]), medians.max() - medians.min()
means = table.groupby("cells").mean()
study.say(
    f"With equal cells the median burst size is {folds.min():.1f} to {folds.max():.1f} times what it is with "
    f"both factors. The libraries' medians span {10 ** spread[EQUAL]:.1f}-fold with equal cells and "
    f"{10 ** spread[BOTH]:.1f}-fold with both factors. The test of fit rejects "
    f"{means.loc[EQUAL, 'share_rejected']:.0%} of the fits with equal cells and "
    f"{means.loc[BOTH, 'share_rejected']:.0%} with both factors, when "
    f"{means.loc[BOTH, 'share_without_bursts']:.0%} show no detectable bursts."
)
table.round(2)

# %% [markdown]
# ## What this does not show
#
# - **Which burst size is true.** No data here have a known one. The fits show how much of a gene's spread it
#   shares with other genes, which independent bursts cannot cause.
# - **That the shared spread is technical.** A larger cell may really make larger bursts. The default reports
#   the bursts of a cell of average size, and cannot tell a cell that holds more RNA from one that was
#   sequenced more deeply.
# - **That the rest is bursting.** Subtypes and cell states that move only some genes remain in it, so the
#   default's burst sizes may still be too large.
# - **That this holds for all genes.** The mirrored libraries hold 80 genes, which are not a random sample.
