"""A check of the test for biological variance on the data at hand."""

from dataclasses import replace

import numpy as np
import pandas as pd
from anndata import AnnData

from analysis.noise.experiment import prepare
from analysis.noise.features import Features
from analysis.noise.model import Kind
from analysis.noise.scaling import size_factors
from analysis.noise.variability import variability_p_values

FOLDS = 5


def held_out_p_values(adata: AnnData, *, kind: Kind, batch: str | None = "auto") -> pd.Series:
    """Test each spike-in as if it were a gene, against a null fitted to other spike-ins.

    Spike-ins have no biological variance, so these p-values should be uniform or larger. Arguments are
    those of `decompose`. Spike-ins that were never detected get NaN.
    """
    data = prepare(adata, kind=kind, batch=batch, procedure="default", needs_spikes=True)
    fold = np.argsort(np.argsort(data.molecules, kind="stable")) % FOLDS
    p_values = pd.Series(np.nan, data.spikes.names.rename("spike"), name="p_value")
    for held in (fold == k for k in range(FOLDS)):
        spikes = data.spikes
        if kind == "reads":
            depth = size_factors(spikes.counts[:, ~held])
            spikes = replace(spikes, depth=np.where(depth > 0, depth, spikes.depth))
        p_values[held] = variability_p_values(_select(spikes, held), _select(spikes, ~held))
    return p_values


def _select(features: Features, chosen: np.ndarray) -> Features:
    return replace(
        features,
        names=features.names[chosen],
        counts=features.counts[:, chosen],
        length=features.length[chosen],
    )
