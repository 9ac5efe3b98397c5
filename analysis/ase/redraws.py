"""Counts in which nothing is to be found: each cell's real total, split anew between the alleles."""

from dataclasses import replace

import numpy as np
from anndata import AnnData

from analysis.ase.counts import LAYERS, AlleleCounts


def redrawn(counts: AlleleCounts, theta: np.ndarray | None, rng: np.random.Generator) -> AlleleCounts:
    """Beta-binomial counts at each feature's own fraction and at logit ρ = `theta`; binomial without it."""
    tally, lengths = counts.tally, np.diff(counts.starts)
    p = np.repeat(tally.sum(tally.a) / np.maximum(tally.sum(tally.n), 1), lengths)
    totals, entries = counts.entries[:, 1] + counts.entries[:, 2].astype(np.int64), counts.entries.copy()
    if theta is not None:
        varies = (totals > 1) & (p > 0) & (p < 1)  # a single count is drawn with the mean fraction anyway
        size = np.repeat(np.exp(-theta), lengths)[varies]
        p[varies] = rng.beta(p[varies] * size, (1 - p[varies]) * size)
    entries[:, 1] = rng.binomial(totals, p)
    entries[:, 2] = totals - entries[:, 1]
    return replace(counts, entries=entries)


def redraw_binomially(alleles: AnnData, rng: int | np.random.Generator | None = 0) -> AnnData:
    """A negative control: the same cells, totals and fixed imbalances, with nothing stochastic left.

    Each count is given to allele A with its feature's overall fraction, whatever its cell.
    """
    counts = redrawn(AlleleCounts.of(alleles), None, np.random.default_rng(rng))
    split = counts.entries[:, 1:]
    if (missing := ~split.any(axis=1, keepdims=True)).any():
        split = np.where(missing, np.nan, split)
    layers = {name: counts.layer(values).tocsr() for name, values in zip(LAYERS, split.T, strict=True)}
    return AnnData(obs=alleles.obs.copy(), var=alleles.var.copy(), layers=layers)
