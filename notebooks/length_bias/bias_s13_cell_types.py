# %% [markdown]
# # Section S7.10: cell types in detail
#
# Figure 4 for every pair of cell types and every library. Genes must pass the default goodness-of-fit test,
# but markers are drawn in any case: the first type's in orange, the second's in violet-red.

# %% tags=["parameters"]
tier = "demo"
smoke = False

# %%
from itertools import combinations

import numpy as np
import pandas as pd

from analysis import plots
from analysis.kinetics.differences import fold_changes
from analysis.plots import kinetics_comparison as pairs
from analysis.plots import style
from analysis.plots.common import plain
from analysis.plots.kinetics_figures import panels
from analysis.replication import Notebook, estimates, length_bias
from analysis.replication import length_bias_cell_types as steps

study = Notebook(tier, smoke)
roles = [role for role in steps.ROLES if study.role(role)]
used = [name for role in roles for name in study.role(role).datasets]
contrasts = {}
for role in roles:
    fits = steps.groups(study, role).fits
    for library, *types in steps.contrasts(study, role):
        contrasts[library, *types] = (
            [fits[name][library] for name in types],
            steps.markers(study, role, types),
        )

# %% [markdown] tags=["needs-cell_types"]
# ## S7.10.1: do cell types share a sampling point?
#
# The comparisons assume so. The cross is each type's own optimum and the dot is the whole library's.

# %%
design = study.role("cell_types")
library = design.datasets[0]
whole = length_bias.scan(study, library).sampling.point
scans = {name: steps.type_scan(study, name) for name in design.types}
figure, axes = panels(len(scans), height=2.2)
for ax, (name, fit) in zip(axes, scans.items(), strict=True):
    plots.landscape(ax, fit, colorbar=False)
    ax.plot(*whole, "o", color=style.BLACK)
    ax.set_title(plain(name))
study.save(
    figure,
    "bias_cell_type_landscapes",
    data=[library],
    alt="The landscape of sampling points of each cell type.",
)
away = [length_bias.grid_steps(fit, length_bias.optimum_and_draws(fit), whole) for fit in scans.values()]
farthest, *resampled = np.max(away, axis=0)
study.claim("cell_type_optima", estimates.from_draws(farthest, resampled), data=[library], truth=0)

# %% [markdown]
# ## S7.10.2 to S7.10.4: parameters, their covariation, and size against frequency

# %%
if contrasts:
    (levels, a), (changes, b) = (panels(3 * len(contrasts), height=1.8) for _ in range(2))
    modes, c = panels(len(contrasts), columns=4)
    for i, ((library, *types), (fits, markers)) in enumerate(contrasts.items()):
        folds = fold_changes(*fits)
        for j, (x, y) in enumerate(combinations(("b", "beta", "gamma"), 2)):
            pairs.agreement(
                a[3 * i + j], *fits, fits[0].parameters[j], [f"{t}, {library}" for t in types], markers
            )
            pairs.fold_pair(b[3 * i + j], folds, x, y, markers)
        pairs.size_against_frequency(c[i], folds["b"], folds["frequency"], markers, folds["retained"])
        for ax, gap in ((b[3 * i + 1], ": "), (c[i], "\n")):
            ax.set_title(plain(f"{library}{gap}{types[0]} → {types[1]}"))
    for figure, name in ((levels, "parameters"), (changes, "covariation"), (modes, "mechanisms")):
        study.save(figure, f"bias_cell_type_{name}", data=used, alt=f"The {name} of each pair of cell types.")

# %% [markdown]
# The correlation of the fold changes in β and γ, beside what estimation error alone gives between random
# halves of each type, and what remains when that error is taken out:

# %%
tables = {key: pair for role in roles for key, pair in steps.split_half(study, role).items()}
pd.DataFrame({key: steps.beta_gamma(*pair) for key, pair in tables.items()}).T.round(2)
