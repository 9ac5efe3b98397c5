"""Labels that a gene had no part in, so that it can be tested for a difference between clusters.

Clusters are chosen to differ. Fitted to the labels that it helped to choose, a gene would differ between them
even in one population. So the cells are clustered again without each fold of the genes, and that fold is
fitted to those labels. Splitting each count in two would not do: both parts come from the same bursts.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from analysis.kinetics.assignment.search import Found
from analysis.kinetics.core.histograms import Histograms
from analysis.kinetics.counts.layers import Counts
from analysis.kinetics.counts.strata import Strata
from analysis.kinetics.counts.tally import tally
from analysis.kinetics.estimation.data import MEANS, Data

_PRICE_SWEEPS = 10


def held_out_data(
    counts: Counts,
    whole: Data,
    stratum: np.ndarray,
    found: Found,
    replicate: np.ndarray,
    samples: list[np.ndarray],
) -> list[Data]:
    """The data of each sample of cells, which is one replicate of one cluster, with genes on held-out labels.

    `whole` is the data of all cells, whose strata the samples keep.
    """
    genes, labels = whole.histograms.genes, found.labels
    blocks = replicate.astype(np.int64) * len(whole.histograms.sizes) + stratum
    others = genes[~np.isin(genes, np.concatenate([fold for fold, _ in found.held_out]))]
    parts = [(fold, with_sizes_of(labels, scores, blocks)) for fold, scores in found.held_out]

    def strata(rows: np.ndarray) -> Strata:
        present, of_cell = np.unique(stratum[rows], return_inverse=True)
        return Strata(of_cell, whole.histograms.sizes[present])

    tallied = []
    for names, own in [*parts, (others, labels)] if len(others) else parts:
        members = [
            np.flatnonzero((own == labels[rows[0]]) & (replicate == replicate[rows[0]])) for rows in samples
        ]
        tallied.append(
            tally(
                counts, counts.adata.var_names.get_indexer(names), [(rows, strata(rows)) for rows in members]
            )
        )
    apart = []
    for pieces in zip(*tallied, strict=True):
        histograms, table = _gathered(pieces, genes), whole.table.loc[genes].copy()
        table[MEANS] = histograms.means
        apart.append(Data(table, histograms, whole.settings))
    return apart


def with_sizes_of(labels: np.ndarray, scores: np.ndarray, blocks: np.ndarray) -> np.ndarray:
    """Labels by `scores`, such that each cluster has as many cells of each block as it has in `labels`.

    All genes of a cluster then have the same number of cells of each size, and can stand in one fit.
    """
    found = np.empty_like(labels)
    for block in np.unique(blocks):
        rows = np.flatnonzero(blocks == block)
        clusters, sizes = np.unique(labels[rows], return_counts=True)
        found[rows] = clusters[_filled(scores[np.ix_(rows, clusters)], sizes)]
    return found


def _filled(scores: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """Fill clusters of given sizes: each is given a price at which about that many cells prefer it."""
    labels, prices = np.full(len(scores), len(sizes) - 1), np.zeros(len(sizes))
    for cluster in list(range(len(sizes))) * _PRICE_SWEEPS if len(sizes) > 1 else ():
        lead = scores[:, cluster] - np.delete(scores - prices, cluster, axis=1).max(axis=1)
        prices[cluster] = np.sort(lead)[::-1][sizes[cluster] - 1 : sizes[cluster] + 1].mean()
    net, free = scores - prices, np.arange(len(scores))
    for cluster, size in enumerate(sizes[:-1]):
        order = np.argsort(net[free, cluster + 1 :].max(axis=1) - net[free, cluster], kind="stable")
        labels[free[order[:size]]], free = cluster, free[order[size:]]
    return labels


def _gathered(parts: Sequence[Histograms], genes: np.ndarray) -> Histograms:
    """The histograms of different genes in the same strata as one, in the order of `genes`."""
    lengths = np.concatenate([np.diff(part.offsets) for part in parts])
    names, states = (np.concatenate([getattr(part, name) for part in parts]) for name in ("genes", "states"))
    whole = replace(parts[0], genes=names, offsets=np.r_[0, np.cumsum(lengths)], states=states)
    by_name = np.argsort(names)
    return whole.take(by_name[np.searchsorted(names[by_name], genes)])
