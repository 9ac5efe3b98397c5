"""Level, power and interval coverage of `decompose` on simulated studies: the table of its manual page."""

import logging

import pandas as pd

from analysis.datasets.spike_in_demo import uniform_study
from analysis.noise import decompose

CV = 0.5
#: Cells in a study, and studies of that size.
SIZES = {54: 100, 1500: 20}


def row(kind: str, cells: int, studies: int) -> str:
    """One line of the table."""
    null, varying = [], []
    for seed in range(studies):
        null.append(decompose(uniform_study(kind, cells=cells, seed=seed), kind=kind, bootstrap=0).genes)
        varying.append(
            decompose(uniform_study(kind, cells=cells, cv=CV, lowest=30, seed=seed), kind=kind).genes
        )
    p, genes = pd.concat(null)["p_value"].dropna(), pd.concat(varying)
    any_call = sum((table["q_value"] < 0.05).any() for table in null)
    covered = (genes["biological_cv_low"] < CV) & (genes["biological_cv_high"] > CV)
    return (
        f"| {kind}, {cells:,} cells | {(p < 0.05).mean():.1%} | {(p < 0.001).mean():.2%} "
        f"| {any_call} of {studies} | {(genes['q_value'] < 0.05).mean():.0%} "
        f"| {genes['biological_cv'].median():.2f} | {covered.mean():.0%} |"
    )


if __name__ == "__main__":
    logging.disable(logging.WARNING)
    print("| simulated | P < 0.05 | P < 0.001 | studies with a false call | power | median CV | coverage |")
    print("|---" * 7 + "|")
    for kind in ("umi", "reads"):
        for cells, studies in SIZES.items():
            print(row(kind, cells, studies))
