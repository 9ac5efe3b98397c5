"""Allelic ratios and monoallelic calls."""

import numpy as np
import pandas as pd
from anndata import AnnData

from analysis.ase.counts import AlleleCounts, Tally

#: An allelic ratio above this is called monoallelic.
MONOALLELIC = 0.95


def allelic_ratio(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """The share of the more expressed allele, from 0.5 to 1. NaN where both counts are zero."""
    with np.errstate(invalid="ignore"):
        return np.maximum(a, b) / (a + b)


def mean_allelic_ratio(ratios: np.ndarray) -> np.ndarray:
    """The mean over the last axis, leaving out cells without counts. NaN where none has any."""
    seen = ~np.isnan(ratios)
    with np.errstate(invalid="ignore"):
        return np.where(seen, ratios, 0).sum(axis=-1) / seen.sum(axis=-1)


def ratio_table(tally: Tally) -> pd.DataFrame:
    """The columns of `allelic_ratios`."""
    ratios, cells = allelic_ratio(tally.a, tally.b), tally.sum(1)
    sum_a, sum_b = tally.sum(tally.a), tally.sum(tally.b)
    with np.errstate(invalid="ignore"):
        columns = {
            "cells": cells.astype(int),
            "mean_a": sum_a / tally.observed,
            "mean_b": sum_b / tally.observed,
            "fraction_a": sum_a / (sum_a + sum_b),
            "mean_allelic_ratio": tally.sum(ratios) / cells,
            "monoallelic_cells": tally.sum(ratios > MONOALLELIC).astype(int),
        }
    return pd.DataFrame(columns).assign(monoallelic=columns["mean_allelic_ratio"] > MONOALLELIC)


def summarise(a: np.ndarray, b: np.ndarray) -> pd.DataFrame:
    """The columns of `allelic_ratios`, from features x cells counts."""
    return ratio_table(AlleleCounts.of_layers(a.T, b.T).tally)


def allelic_ratios(alleles: AnnData) -> pd.DataFrame:
    """Describe each feature's allelic balance. No spike-ins are needed.

    Returns
    -------
    By feature: ``cells`` with counts; ``mean_a`` and ``mean_b``, raw counts per cell; ``fraction_a`` of all
    counts; ``mean_allelic_ratio``; ``monoallelic_cells``, whose ratio is above 0.95; and ``monoallelic``,
    whether the mean ratio is.
    """
    return ratio_table(AlleleCounts.of(alleles).tally).set_axis(alleles.var_names.rename("feature"))
