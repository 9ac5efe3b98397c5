"""Level, power and interval coverage of `decompose` on simulated studies: the table of its manual page."""

import logging
from typing import Any

import numpy as np
import pandas as pd
from anndata import AnnData

from analysis.datasets.spike_in_demo import uniform_study
from analysis.noise import Kind, decompose

CV = 0.5
CASES: dict[str, Kind] = {
    "UMIs": "umi",
    "UMIs, uneven pipetting": "umi",
    "UMIs, no spike-ins": "umi",
    "reads": "reads",
}
#: Cells in a study, and studies of that size.
SIZES = {54: 60, 1500: 10}


def study(case: str, **options: Any) -> AnnData:
    """A simulated study of one of `CASES`."""
    adata = uniform_study(CASES[case], **options)
    is_spike = adata.var["molecules"].notna().to_numpy()
    if case == "UMIs, uneven pipetting":
        rng = np.random.default_rng(options["seed"])
        adata.X[:, is_spike] = rng.binomial(adata.X[:, is_spike], rng.uniform(0.2, 1, (adata.n_obs, 1)))
    return adata[:, ~is_spike] if case == "UMIs, no spike-ins" else adata


def row(case: str, cells: int, studies: int) -> str:
    """One line of the table."""
    kind, null, varying = CASES[case], [], []
    for seed in range(studies):
        null.append(decompose(study(case, cells=cells, seed=seed), kind=kind, bootstrap=0).genes)
        varying.append(decompose(study(case, cells=cells, cv=CV, lowest=30, seed=seed), kind=kind).genes)
    p, genes = pd.concat(null)["p_value"].dropna(), pd.concat(varying)
    any_call = sum((table["q_value"] < 0.05).any() for table in null)
    covered = (genes["biological_cv_low"] < CV) & (genes["biological_cv_high"] > CV)
    return (
        f"| {case}, {cells:,} cells | {(p < 0.05).mean():.1%} | {(p < 0.001).mean():.2%} "
        f"| {any_call} of {studies} | {(genes['q_value'] < 0.05).mean():.0%} "
        f"| {genes['biological_cv'].median():.2f} | {covered.mean():.0%} |"
    )


if __name__ == "__main__":
    logging.disable(logging.WARNING)
    print("| simulated | P < 0.05 | P < 0.001 | studies with a false call | power | median CV | coverage |")
    print("|---" * 7 + "|")
    for case in CASES:
        for cells, studies in SIZES.items():
            print(row(case, cells, studies))
