"""Allelic ratios and monoallelic calls."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from anndata import AnnData
from scipy import sparse

from analysis.errors import InputError

LAYERS = ("allele_a", "allele_b")
#: An allelic ratio above this is called monoallelic.
MONOALLELIC = 0.95
MAX_COUNT = 2**31 - 1
#: Features are worked through in blocks of about this many counts.
BLOCK = 100_000


def allelic_ratio(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """The share of the more expressed allele, from 0.5 to 1. NaN where both counts are zero."""
    with np.errstate(invalid="ignore"):
        return np.maximum(a, b) / (a + b)


def mean_allelic_ratio(ratios: np.ndarray) -> np.ndarray:
    """The mean over the last axis, leaving out cells without counts. NaN where none has any."""
    seen = ~np.isnan(ratios)
    with np.errstate(invalid="ignore"):
        return np.where(seen, ratios, 0).sum(axis=-1) / seen.sum(axis=-1)


def summarise(a: np.ndarray, b: np.ndarray) -> pd.DataFrame:
    """The columns of `allelic_ratios`, from features x cells counts."""
    ratios = allelic_ratio(a, b)
    mean_a, mean_b, mean_ratio = a.mean(axis=1), b.mean(axis=1), mean_allelic_ratio(ratios)
    with np.errstate(invalid="ignore"):
        fraction = mean_a / (mean_a + mean_b)
    columns = {
        "cells": np.count_nonzero(a + b, axis=1),
        "mean_a": mean_a,
        "mean_b": mean_b,
        "fraction_a": fraction,
        "mean_allelic_ratio": mean_ratio,
        "monoallelic_cells": (ratios > MONOALLELIC).sum(axis=1),
        "monoallelic": mean_ratio > MONOALLELIC,
    }
    return pd.DataFrame(columns)


def allelic_ratios(alleles: AnnData) -> pd.DataFrame:
    """Describe each feature's allelic balance. No spike-ins are needed.

    Returns
    -------
    By feature: ``cells`` with counts; ``mean_a`` and ``mean_b``, raw counts per cell; ``fraction_a`` of all
    counts; ``mean_allelic_ratio``; ``monoallelic_cells``, whose ratio is above 0.95; and ``monoallelic``,
    whether the mean ratio is.
    """
    counts = AlleleCounts(alleles)
    table = pd.concat(summarise(*counts.block(rows)) for rows in counts.blocks())
    return table.set_axis(alleles.var_names.rename("feature"))


class AlleleCounts:
    """The checked layers of an allele AnnData, served as dense features x cells blocks."""

    def __init__(self, alleles: AnnData) -> None:
        if missing := [name for name in LAYERS if name not in alleles.layers]:
            found = ", ".join(name for name in alleles.layers if name) or "none"
            raise InputError(f"the allele counts lack the layer {missing[0]!r}; layers found: {found}")
        if not (alleles.obs_names.is_unique and alleles.var_names.is_unique):
            raise InputError("the names of the cells and of the features must be unique")
        self.a, self.b = (_checked(alleles.layers[name], name) for name in LAYERS)
        if not (self.a.count_nonzero() and self.b.count_nonzero()):
            raise InputError("each allele needs some counts, and one has none in any cell")

    def blocks(self) -> Iterator[slice]:
        """Ranges of features that together cover all."""
        features, cells = self.a.shape
        size = max(BLOCK // cells, 8)
        return (slice(start, start + size) for start in range(0, features, size))

    def block(self, rows: slice) -> tuple[np.ndarray, np.ndarray]:
        """Both alleles' counts of these features."""
        return self.a[rows].toarray().astype(float), self.b[rows].toarray().astype(float)


def _checked(layer: np.ndarray | sparse.sparray, name: str) -> sparse.csr_array:
    counts = sparse.csr_array(layer.T)
    values = counts.data
    if len(values) and not (values.min() >= 0 and values.max() <= MAX_COUNT):
        raise InputError(f"{name} has negative or missing values, or counts above {MAX_COUNT:,}")
    if values.dtype.kind == "f" and np.any(values != np.rint(values)):
        raise InputError(f"{name} has fractional values; the test needs raw counts, not normalised ones")
    return counts
