"""Unequal cells: for each, a factor on the unspliced and one on the spliced capture rate.

Together they say how large or deeply sequenced a cell is, and what share of its counts is unspliced. Three
things keep them from measuring the genes in place of the cell:

- Each gene's counts are divided by its Fano factor before they are summed, so that no gene carries the total.
- Two halves of the genes give a total each. Only variation on which they agree is used.
- A sample's level comes from the ratio that most genes share, which a change in many genes does not move.
"""

from __future__ import annotations

import logging
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

import numpy as np
import pandas as pd

from analysis.compiled import kernel
from analysis.errors import InputError
from analysis.kinetics.counts.layers import Counts
from analysis.kinetics.counts.margins import SPECIES

if TYPE_CHECKING:
    from anndata import AnnData

logger = logging.getLogger(__name__)

SizeFactors: TypeAlias = str | pd.Series | pd.DataFrame | np.ndarray | None

FEWEST_GENES = 20  # among fewer, what they share cannot be told from their own biology
_STEADIEST_GENES = 1_000  # these set the samples' levels
_FEWEST_UMIS = 10  # that a gene must be expected to have in a sample, to have a say in its level
_LEAST_RELIABILITY, _LEAST_Z, _LEAST_SPREAD = 0.25, 4.0, 0.03
_SIZE, _SHARE = np.array([0.5, 0.5]), np.array([1.0, -1.0])  # in terms of the two log factors


class Factors(NamedTuple):
    """(cells, 2) `values`, and whether they allow for the cells' `size` and for their unspliced `share`."""

    values: np.ndarray
    size: bool
    share: bool


def cell_factors(adata: AnnData, *, layers: tuple[str, str] | None = None) -> pd.DataFrame:
    """Each cell's ``unspliced`` and ``spliced`` capture factor, as `fit` measures them by default.

    Each column has mean 1. They are equal if the counts do not measure the cells' unspliced share, and all
    ones if they do not measure their size either. To fit a few genes of a large data set, pass the factors
    of the whole as ``size_factors``.
    """
    return pd.DataFrame(measure(Counts.of(adata, layers)).values, adata.obs_names, SPECIES)


def size_factors(adata: AnnData) -> np.ndarray | None:
    """One factor a cell, with mean 1: the mean of its `cell_factors`. None if size cannot be measured."""
    factors = measure(Counts.of(adata))
    return factors.values.mean(axis=1) if factors.size else None


def choose_factors(counts: Counts, given: SizeFactors, samples: Sequence[np.ndarray] = ()) -> Factors:
    """The factors that the ``size_factors`` of `analysis.kinetics.fit` asks for, described in the log."""
    if given is None:
        factors, why = Factors(np.ones((counts.n_cells, 2)), False, False), "as asked"
    elif isinstance(given, str) and given == "auto":
        factors, why = measure(counts, samples), "as the counts do not measure a difference"
    else:
        values = _aligned(counts, given)
        factors, why = Factors(values, True, bool((values[:, 0] != values[:, 1]).any())), ""
    size = factors.values.mean(axis=1)
    if not factors.size:
        logger.info("Cells are taken as equal in size and in unspliced share, %s.", why)
    elif not factors.share:
        logger.info(
            "Size factors allow for each cell's size (CV %.2f); one factor serves both species.",
            size.std() / size.mean(),
        )
    else:
        logger.info(
            "Size factors allow for each cell's size (CV %.2f) and its unspliced share (SD %.2f in ln odds).",
            *(size.std() / size.mean(), np.std(np.log(factors.values + 1e-9) @ _SHARE)),
        )
    return factors


def _aligned(counts: Counts, given: SizeFactors) -> np.ndarray:
    """(cells, 2) from a column's name, a table by barcode, or one or two numbers for each row of the data."""
    adata = counts.adata
    if isinstance(given, str):
        if given not in adata.obs:
            raise InputError(f"size_factors is neither 'auto' nor a column of obs: {given!r}")
        given = adata.obs[given]
    if isinstance(given, pd.DataFrame) and set(given.columns) == set(SPECIES):
        given = given[list(SPECIES)]
    if isinstance(given, pd.Series | pd.DataFrame) and not given.index.equals(adata.obs_names):
        absent = counts.obs.index.difference(given.index)
        if len(absent) or not given.index.is_unique:
            fault = f"lacks {absent[0]!r}" if len(absent) else "repeats a barcode"
            raise InputError(f"size_factors is matched to each cell by barcode, but its index {fault}")
        given = given.reindex(adata.obs_names)
    table = pd.DataFrame(np.atleast_1d(np.asarray(given))).apply(pd.to_numeric, errors="coerce")
    if table.shape in ((adata.n_obs, 1), (adata.n_obs, 2)):
        values = table.to_numpy(dtype=float)[counts.kept][:, [0, -1]]
        if (np.isfinite(values) & (values >= 0)).all() and values.any(axis=0).all():
            return values
    raise InputError("size_factors must hold one non-negative number for each cell, or two")


def measure(counts: Counts, samples: Sequence[np.ndarray] = ()) -> Factors:
    """The factors that the counts support. `samples` has the positions of the cells that are fitted apart."""
    if np.count_nonzero(counts.per_gene.total.sum(axis=1)) < FEWEST_GENES:
        return Factors(np.ones((counts.n_cells, 2)), False, False)
    sample_of = np.zeros(counts.n_cells, dtype=np.int64)
    for number, rows in enumerate(samples):
        sample_of[rows] = number
    halves, sums = _weighted_totals(counts, sample_of)

    def centred(values: np.ndarray) -> np.ndarray:
        return values - _sample_means(values, sample_of)

    first, second = (centred(np.log(halves[..., half] + 0.25)) for half in (0, 1))
    share = _is_measured(first @ _SHARE, second @ _SHARE)
    if not share:  # both species then measure one thing
        halves = halves.sum(axis=1, keepdims=True)
        first, second = (centred(np.log(halves[..., half] + 0.25)) for half in (0, 1))
    size = share or _is_measured(first[:, 0], second[:, 0])

    values = np.ones((counts.n_cells, 2))
    if size:
        values *= np.exp(_shrunk(centred(np.log(halves.sum(axis=2) + 0.5)), first, second))
        values /= _sample_means(values, sample_of)
    if len(samples) > 1:
        values *= np.column_stack([_levels(one, np.bincount(sample_of)) for one in sums])[sample_of]
        values /= values.mean(axis=0)
        logger.info("Each group's depth is taken from the ratio of counts that most genes share.")
    return Factors(values, size, share)


def _sample_means(values: np.ndarray, sample_of: np.ndarray) -> np.ndarray:
    sums = np.column_stack([np.bincount(sample_of, column) for column in values.T])
    return (sums / np.bincount(sample_of)[:, None])[sample_of]


def _is_measured(first: np.ndarray, second: np.ndarray) -> bool:
    """Whether what two centred measurements share is real, worth allowing for, and not drowned in noise."""
    products = first * second
    shared = products.mean()
    return bool(
        shared > _LEAST_SPREAD**2
        and shared > _LEAST_Z * products.std() / np.sqrt(len(products))
        and shared > _LEAST_RELIABILITY * np.var((first + second) / 2)
    )


def _shrunk(logs: np.ndarray, first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """The best linear guess of the true log factors: Σ_true Σ_observed⁻¹ times the observed ones.

    The halves have independent noise, so their covariance is Σ_true.
    """
    true = (first.T @ second + second.T @ first) / 2
    root = np.linalg.cholesky(logs.T @ logs + 1e-9 * np.eye(logs.shape[1]))
    whiten = np.linalg.inv(root)
    reliabilities, axes = np.linalg.eigh(whiten @ true @ whiten.T)
    return logs @ (root @ (axes * np.clip(reliabilities, 0, 1)) @ axes.T @ whiten).T


@kernel
def _add_totals(
    matrix: tuple[np.ndarray, np.ndarray, np.ndarray],
    by_cell: bool,
    genes: tuple[np.ndarray, np.ndarray, np.ndarray],
    sample_of: np.ndarray,
    halves: np.ndarray,
    sums: np.ndarray,
) -> None:
    """Add one layer of a block to `halves` (cells, 2) and `sums` (samples, steady genes)."""
    (starts, places, counts), (weight, half, column) = matrix, genes
    for line in range(np.uint64(len(starts) - 1)):
        for entry in range(np.uint64(starts[line]), np.uint64(starts[line + np.uint64(1)])):
            place = np.uint64(places[entry])
            cell, gene = (line, place) if by_cell else (place, line)
            halves[cell, half[gene]] += weight[gene] * counts[entry]
            sums[sample_of[cell], column[gene]] += counts[entry]


def _weighted_totals(counts: Counts, sample_of: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each cell's totals (cells, species, halves), and each sample's counts (species, samples, genes)."""
    mean = counts.per_gene.total / counts.n_cells
    variance = np.maximum(counts.per_gene.squares / counts.n_cells - mean**2, mean)
    information = mean**2 / np.maximum(variance, 1e-300)  # 1/CV², the gene's part in the weighted total
    for _ in range(5):
        information = np.minimum(information, 1.5 * information.sum(axis=0) / FEWEST_GENES)
    weights = np.ascontiguousarray((information / np.maximum(mean, 1e-300)).T)
    ranks = np.argsort(np.argsort(-information.sum(axis=1), kind="stable"))
    half, column = (ranks % 2).astype(np.uint8), np.minimum(ranks, _STEADIEST_GENES).astype(np.uint16)

    halves = np.zeros((2, counts.n_cells, 2))
    sums = np.zeros((2, sample_of.max() + 1, _STEADIEST_GENES + 1))  # the last column takes all other genes
    for block in counts.blocks():
        for k, layer in enumerate(block.layers):
            matrix = layer.indptr, layer.indices, layer.data
            genes = weights[k, block.genes], half[block.genes], column[block.genes]
            by_cell = layer.format == "csr"
            _add_totals(matrix, by_cell, genes, sample_of[block.cells], halves[k, block.cells], sums[k])
    return halves.transpose(1, 0, 2), sums[..., :-1]


def _levels(sums: np.ndarray, cells: np.ndarray) -> np.ndarray:
    """The relative depth of samples, from their (samples, genes) counts of one species."""
    totals = sums.sum(axis=1) + 0.5
    logs = np.log((sums + 0.5) / totals[:, None])
    typical = np.median(logs, axis=0)
    enough = totals[:, None] * sums.sum(axis=0) / totals.sum() >= _FEWEST_UMIS
    shifts = [_commonest((row - typical)[genes]) for row, genes in zip(logs, enough, strict=True)]
    return totals / cells * np.exp(shifts)


def _commonest(values: np.ndarray) -> float:
    """The centre of the densest half of the values, which the other half cannot move. Zero for a few."""
    if len(values) < FEWEST_GENES // 2:
        return 0.0
    values, half = np.sort(values), len(values) // 2
    widths = values[half:] - values[:-half]
    centre = np.median(values[widths.argmin() :][: half + 1])
    return float(np.median(values[np.abs(values - centre) <= 1.5 * widths.min()]))
