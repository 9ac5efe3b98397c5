"""Our fits beside the ones that Gorin & Pachter deposited."""

from typing import Any

import numpy as np
import pandas as pd

from analysis.kinetics import log_likelihood
from analysis.replication import Study, step
from analysis.replication.length_bias import PARAMETERS, paper_fit


@step
def beside_authors(study: Study, name: str) -> dict[str, Any] | None:
    """Both sets of estimates at the authors' optimum; None if the tier lacks their fit.

    Returns
    -------
    dict
        Their sampling ``point``, and ``genes``: our gene table, with their estimates as ``their_log10_b`` and
        so on, and ``gain``, our log-likelihood less that of their parameters when both are scored exactly.
    """
    if (theirs := study.authors_fit(name)) is None:
        return None
    adata = study.counts(name)
    estimates = pd.DataFrame(theirs.estimates[theirs.optimum], theirs.genes.index, list(PARAMETERS))
    symbols = adata.var["symbol"].drop_duplicates(keep=False)
    symbols = symbols[symbols.isin(estimates.index)].iloc[: study.setting("genes")]
    estimates = estimates.loc[symbols].set_axis(symbols.index)
    point = tuple(theirs.points[theirs.optimum].tolist())
    ours = paper_fit(adata, list(symbols.index), at=point)
    genes = ours.genes.loc[ours.histograms.genes].join(estimates.add_prefix("their_"))
    scores = log_likelihood(ours, np.ascontiguousarray(estimates.loc[genes.index]), at=point)
    return {"point": point, "genes": genes.assign(gain=genes["log_likelihood"] - scores)}
