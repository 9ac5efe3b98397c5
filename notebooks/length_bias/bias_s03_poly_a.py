# %% [markdown] tags=["needs-poly_a"]
# # Figure S2: long genes have more poly(A) tracts
#
# Length is only a proxy. What an oligo(dT) primer binds is a run of A's, and the paper uses length because
# the two go together. A slope of 1 on log scales means that the count of tracts is proportional to length.

# %% tags=["parameters"]
tier = "demo"
smoke = False

# %%
import numpy as np

from analysis.plots.common import dots
from analysis.plots.kinetics import LENGTH
from analysis.plots.kinetics_figures import panels
from analysis.replication import Notebook, estimates

study = Notebook(tier, smoke)
name = study.role("poly_a")

# %%
table = study.load(name)[["length", "poly_a"]].dropna()
x, y = np.log10(table[table["poly_a"] > 0].to_numpy(dtype=float)).T
slope, intercept = np.polyfit(x, y, 1)
figure, (ax,) = panels(1, columns=2, height=2.7)
dots(ax, x, y)
ax.axline((x.mean(), intercept + slope * x.mean()), slope=slope)
ax.set(xlabel=LENGTH, ylabel="log₁₀ poly(A) tracts")
study.save(figure, "bias_poly_a", data=[name], alt="Poly(A) tracts against gene length.")
study.claim("poly_a_length_correlation", estimates.correlation(x, y), data=[name])
study.say(f"The slope is {slope:.2f} over {len(x):,} genes; {len(table) - len(x):,} more have no tract.")
