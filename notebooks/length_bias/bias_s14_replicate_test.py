# %% [markdown] tags=["needs-replicated_cell_types"]
# # Sections S4.5.2 and S7.10.5: the replicate test, and genes modulated at constant mean
#
# The paper tests each parameter with Welch's test on four libraries a side. That ignores the pairing, since
# every library holds both cell types, and four values say little about a variance. scnoise's default takes
# the difference within each library and borrows variances across genes. It also allows for cell size,
# and each test uses its own test of fit.

# %% tags=["parameters"]
tier = "demo"
smoke = False

# %%
import pandas as pd

from analysis.plots import marginal, style
from analysis.plots.common import plain
from analysis.plots.kinetics_comparison import volcano
from analysis.plots.kinetics_figures import panels
from analysis.replication import Notebook
from analysis.replication import length_bias_cell_types as steps

study = Notebook(tier, smoke)
role = "replicated_cell_types"
design = study.role(role)
types = design.types[:2]
results = {way: steps.comparison(study, way) for way in ("published", "default")}
figure, axes = panels(6, height=2.2)
for row, (way, result) in zip(axes.reshape(2, 3), results.items(), strict=True):
    for ax, parameter in zip(row, ("b", "beta", "gamma"), strict=True):
        volcano(ax, result, parameter)
    row[1].set_title(f"{way} test")
study.save(
    figure,
    "bias_replicate_tests",
    data=design.datasets,
    alt="Volcano plots of the published and the default test.",
)

# %%
truth, rows = steps.planted_folds(study, role), {}
for way, result in results.items():
    tested = result.genes.dropna(subset="p_value")
    rows[way] = {
        "tested": len(tested),
        "called": len(result.changed),
        "at constant mean": tested["constant_mean"].sum(),
    }
    if truth is not None:
        differs = (truth.loc[tested.index] != 0).any(axis=1)
        rows[way] |= {"planted": differs.sum(), "planted and called": differs[result.changed.index].sum()}
study.say(f"Genes that differ between {types[0]} and {types[1]}:")
pd.DataFrame(rows).T

# %% [markdown]
# ## With nothing to find
#
# One cell type is split at random in each library, and the halves are tested as if they were two types.
# Every call is then false, so a 5% false discovery rate allows a call in about one such split of twenty.

# %%
null = steps.null_split(study)
p_values = null.genes["p_value"].dropna()
study.say(
    f"Between the halves of {types[0]}, {len(null.changed)} of {len(p_values):,} genes were called, and "
    f"{(p_values < 0.05).mean():.1%} fell below p = 0.05."
)

# %% [markdown]
# ## Different distributions, like means
#
# These are the default test's most significant genes among those whose spliced mean moves less than
# twofold, in the last library: observed counts, and fitted curves.

# %%
steady, library = results["default"].changed.query("constant_mean"), design.datasets[-1]
fits = [steps.default_groups(study, role).fits[name][library] for name in types]
symbols, by_size = steps.cells(study, role).var["symbol"], steady["change"].isin(["size", "both"])
for kind, chosen in (("size", by_size), ("frequency", steady["change"] == "frequency")):
    genes = steady.index[chosen][:6]
    study.say(f"Genes with a change in burst {kind}{' alone' * (kind == 'frequency')}: {chosen.sum()}.")
    if len(genes):
        figure, axes = panels(2 * len(genes), columns=4, height=1.6)
        for row, gene in zip(axes.reshape(-1, 2), genes, strict=True):
            for ax, species in zip(row, ("unspliced", "spliced"), strict=True):
                for fit, name, color in zip(fits, types, (style.ORANGE, style.TEAL), strict=True):
                    marginal(ax, fit, gene, species, color, name)
                ax.set(title=plain(symbols[gene]), ylim=(0, 1.35 * ax.get_ylim()[1]))
                ax.legend(fontsize=6, handlelength=0.8, loc="upper right", borderaxespad=0)
        study.save(
            figure,
            f"bias_constant_mean_{kind}",
            data=[library],
            alt=f"Counts of genes that differ in burst {kind}.",
        )
