# %% [markdown]
# # Figure 3: replicates agree, and chemistry is a matter of capture
#
# If the parameters describe biology, they should be the same in a second animal, and the same under a less
# efficient chemistry once capture is allowed for.
#
# Panel a fits a normal-inverse Gaussian law to the log estimates. Panel b sets two biological replicates
# against each other, each at its own optimum, with 99% intervals. Panels c and d compare a 10x v2 library
# with a v3 library of the same tissue. In panel e, circles are v3 optima, and each triangle is the grid
# point at which a v2 library's parameters come closest to its v3 partner's. Only genes that pass the
# default goodness-of-fit test are used in a, b and e.

# %% tags=["parameters"]
tier = "demo"
smoke = False

# %%
import numpy as np
import pandas as pd

from analysis.kinetics.trends import parameter_laws
from analysis.plots import kinetics as plots
from analysis.plots import kinetics_comparison as pairs
from analysis.plots.common import letter, plain
from analysis.plots.kinetics_figures import bands
from analysis.replication import Notebook
from analysis.replication import length_bias as steps

study = Notebook(tier, smoke)
study.require("showcase", "unspliced and spliced counts")
showcase, v3 = study.role("showcase"), steps.names(study, "v3")
animals, chemistries = study.role("biological_replicates"), study.role("chemistry_pairs")
fit = steps.scan(study, showcase)
points = steps.optima(study, v3 or [showcase]).assign(matched=False)
for v2, partner in chemistries:
    point = steps.matched(study, v2, partner).sampling.point
    row = pd.DataFrame(
        [(study.dataset(v2).batch, *point, True)], [v2], ["batch", "log10_c_u", "log10_lambda_s", "matched"]
    )
    points = pd.concat([points, row])

# %%
figure, parts = bands(1.8, 2.3, 2.3)
laws, replicates, chemistry = (part.subplots(1, 3) for part in parts)
for ax, parameter in zip(laws, fit.parameters, strict=True):
    plots.parameter_law(ax, fit, parameter)
laws[1].set_title(plain(study.dataset(showcase).title))
for ax, parameter in zip(replicates, fit.parameters, strict=True):
    if animals:
        pairs.agreement(ax, *(steps.scan(study, name) for name in animals[0]), parameter, animals[0])
    else:
        study.lacks("biological replicates", ax)
for ax, column, title in zip(
    chemistry, ("mean_spliced", "cv2_spliced"), ("spliced mean", "spliced CV²"), strict=False
):
    if chemistries:
        both = chemistries[0][::-1]
        pairs.statistic_agreement(ax, *(steps.expression(study, name)[column] for name in both), title, both)
    else:
        study.lacks("v2/v3 pair", ax)
pairs.optima(chemistry[2], points, fit.scan.points)
for ax, label in zip((laws[0], replicates[0], *chemistry), "abcde", strict=True):
    letter(ax, label)
used = [showcase, *points.index, *np.ravel(animals[:1]).tolist()]
study.save(figure, "bias_figure_3", data=used)

# %% [markdown]
# ## What came out
#
# `ks` is the largest gap between the fitted and the observed distribution function, and `aic_gain` is
# positive where the law beats a plain normal one. The notebooks on replicates and on chemistry judge the
# other panels' claims over all pairs.

# %%
table = parameter_laws(fit)
study.claim("nig_fit", table["ks"].max(), data=[showcase])
table.round(3)
