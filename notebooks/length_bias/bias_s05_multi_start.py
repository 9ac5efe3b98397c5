# %% [markdown] tags=["needs-control"]
# # The multi-start control: is one start enough?
#
# A likelihood can have more than one peak. The control fits every gene at every point of a coarse sampling
# grid twice: as usual, and with nine more starts. A point above the diagonal is a fit that the extra
# starts improved. In the authors' own control, some single starts ended about a hundred times worse.
# This control tests scnoise's optimiser, which also starts each grid point from its neighbours.

# %% tags=["parameters"]
tier = "demo"
smoke = False

# %%
import numpy as np
import pandas as pd

from analysis.plots import style
from analysis.plots.common import dots, identity
from analysis.plots.kinetics_figures import panels
from analysis.replication import Notebook, estimates
from analysis.replication import length_bias as steps

study = Notebook(tier, smoke)
name = study.role("control")
once, often = (steps.multi_start(study, name, starts) for starts in (0, 9))
fitted = np.isfinite(once.scan.kld + often.scan.kld)
one, ten = once.scan.kld[fitted], often.scan.kld[fitted]
improved, gain = ten < 0.99 * one, once.histograms.n_cells * (one - ten)

# %%
figure, (left, right) = panels(2, columns=2, height=2.7)
dots(left, np.log10(ten[~improved]), np.log10(one[~improved]), style.GREY)
dots(left, np.log10(ten[improved]), np.log10(one[improved]), style.ORANGE, label="improved by over 1%")
identity(left)
left.set(xlabel="log₁₀ divergence, ten starts", ylabel="log₁₀ divergence, one start")
left.legend(loc="upper left")
right.hist(
    np.log10(np.maximum(gain, 1e-4)), np.arange(-4, max(np.log10(gain.max() + 1), 2) + 0.3, 0.25), log=True
)
right.set(xlabel="log₁₀ gain in log-likelihood (−4: none)", ylabel="fits")
study.save(
    figure,
    "bias_multi_start",
    data=[name],
    alt="Divergence with one start against ten, and a histogram of the gains.",
)

# %%
gene = np.nonzero(fitted)[1]  # a gene's fits at neighbouring points are alike, so genes are resampled
by_gene = pd.Series(~improved).groupby(gene).mean()
study.claim("single_start_suffices", estimates.bootstrap(np.mean, by_gene.to_numpy()), data=[name])
study.say(
    f"Of {len(gain):,} fits, {(gain > 1).sum()} gain more than one unit of log-likelihood. The optima are:"
)
points = [once.sampling.point, often.sampling.point]
pd.DataFrame(points, ["one start", "ten starts"], ["log10_c_u", "log10_lambda_s"]).round(2)
