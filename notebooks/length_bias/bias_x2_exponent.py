# %% [markdown] tags=["needs-counts"]
# # Is capture proportional to length?
#
# The paper assumes λ_u = C_u L. Here the exponent in λ_u = C_u L^α is fitted too.
#
# The trend of mean count with length cannot tell α, because each gene's own burst size can absorb any
# trend. What tells it is the shape of the counts: a molecule that is captured twice looks different from
# two molecules. That is a faint signal, and anything else that changes the shape can mislead it. So
# simulations come first.
#
# ## Simulated studies
#
# Each has a true α of 1 or 0.5. In turn, the cells obey the model; true burst size falls as L^−0.4; cell
# size varies with CV 0.4 and the fit ignores it; it varies and the fit is given the true sizes; two cell
# types are pooled whose burst frequencies typically differ twofold; or each gene's capture rate is
# typically twofold off what its length predicts. Bars are 95% intervals.

# %% tags=["parameters"]
tier = "demo"
smoke = False

# %%
import pandas as pd

from analysis.plots.kinetics_figures import intervals, panels
from analysis.replication import Notebook, estimates, length_bias
from analysis.replication import length_bias_extensions as steps

study = Notebook(tier, smoke)
simulated = steps.simulated_exponents(study)
figure, axes = panels(2, columns=2, height=2.6)
for ax, (truth, table) in zip(axes, simulated.groupby("truth"), strict=True):
    intervals(ax, table["scenario"], table["exponent"], table["se"], reference=truth)
    ax.set(title=f"simulated with α = {truth:g}", xlabel="fitted α")
axes[1].set_yticklabels([])
study.save(figure, "bias_exponent_simulated", data=[], alt="The fitted exponent in six simulated scenarios.")
means = simulated.pivot_table("exponent", "scenario", "truth", sort=False)
means.round(2)

# %% [markdown]
# ## This tier's data
#
# Each data set is fitted as the paper would, with all cells as equals. The first of each batch is also fitted
# in whichever other ways it allows: with size factors, on its commonest cell type alone (with those size
# factors), and with the count of poly(A) tracts in place of length, whose `gain` in log-likelihood over
# length is given. An estimate without a bar is one that the data do not pin down.

# %%
names = length_bias.names(study)
firsts = [batch[0] for batch in study.batches().values()]
tables = {name: steps.exponents(study, name, name in firsts) for name in names}
fitted = pd.concat(tables, names=["data"]).reset_index()
figure, (ax,) = panels(1, columns=1, height=1 + 0.1 * len(fitted) + 0.1 * len(names))
intervals(ax, fitted["data"], fitted["exponent"], fitted["se"], reference=1, series=fitted["variant"])
ax.set_xlabel("fitted α")
study.save(figure, "bias_exponent", data=names, alt="The fitted exponent in each data set.")
if "poly(A) tracts" not in set(fitted["variant"]):
    study.lacks("data set with both counts and poly(A) tracts")
fitted.set_index(["data", "variant"]).round(2)

# %% [markdown]
# ## What can be concluded

# %%
equal = fitted[fitted["variant"] == "all cells"]
found = {
    row.data: estimates.normal(row.exponent, row.se).planted(
        (length_bias.planted(study, row.data) or {}).get("exponent")
    )
    for row in equal.itertuples()
}
study.claim("length_exponent", found)
below = (equal["exponent"] + 1.96 * equal["se"] < 1).sum()
study.say(
    f"With cells as equals, α runs from {equal['exponent'].min():.2f} to {equal['exponent'].max():.2f}, "
    f"and its interval lies below 1 in {below} of {len(equal)} data sets. In simulations with a true α of 1, "
    f"unequal cells gave {means.loc['unequal cells', 1.0]:.2f}, mixed cell types "
    f"{means.loc['mixed cell types', 1.0]:.2f} and scattered capture "
    f"{means.loc['capture scatters about length', 1.0]:.2f}."
)

# %% [markdown]
# The intervals allow for chance, not for a wrong model, and the simulations try only a few of the ways in
# which it can be wrong. An α below 1 says that the model with α = 1 fits worse. It does not by itself show
# that capture grows more slowly than length.
#
# A covariate that only roughly measures what drives capture pulls α down. The demo tier shows this: its
# capture follows length, and its tract counts scatter about length.
