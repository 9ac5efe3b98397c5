"""The cached steps on cells of unequal size."""

from typing import Any

import numpy as np
import pandas as pd

from analysis.kinetics import select_genes, simulate_dataset, size_factors
from analysis.replication import Study, step
from analysis.replication.length_bias import PARAMETERS, continuous_fit, genes


@step
def size_bias(study: Study) -> pd.DataFrame:
    """Errors of the log10 estimates in simulated cells of unequal size, one row per gene and fit.

    Size factors are estimated from the totals of all simulated genes. ``point`` says whether the sampling
    parameters were ``known`` or ``estimated``.
    """
    n_fitted, n_cells = (15, 200) if study.smoke else (150, 1500)
    tables = []
    for cv in (0.0, 0.4) if study.smoke else (0.0, 0.3, 0.4, 0.5):
        adata = simulate_dataset(2200, n_cells, size_cv=cv)
        selected, truth = select_genes([adata], n_fitted), adata.uns["truth"]
        true_point = (truth["log10_c_u"], truth["log10_lambda_s"])
        for cells, sizes in (("equal cells", None), ("size factors", size_factors(adata))):
            for point, at in (("known", true_point), ("estimated", None)):
                fitted = continuous_fit(adata, selected, sizes, at=at)
                errors = fitted.genes[list(PARAMETERS)] - adata.var.loc[selected, list(PARAMETERS)]
                off = dict(
                    zip(
                        ("log10_c_u", "log10_lambda_s"),
                        np.subtract(fitted.sampling.point, true_point),
                        strict=True,
                    )
                )
                mean = fitted.genes["mean_unspliced"]
                tables.append(errors.assign(cv=cv, cells=cells, point=point, mean_unspliced=mean, **off))
    return pd.concat(tables)


@step
def with_and_without_sizes(study: Study, name: str) -> dict[str, Any] | None:
    """A data set's ``sizes`` and its ``equal`` and ``sized`` fits; None if it is no whole transcriptome."""
    adata = study.counts(name)
    if (sizes := size_factors(adata)) is None:
        return None
    equal, sized = (continuous_fit(adata, genes(study, name), factors) for factors in (None, sizes))
    return {"sizes": sizes, "equal": equal, "sized": sized}
