"""The memory in which the likelihood is evaluated, and how a gene's histograms are laid out in it.

A *pack* is as many strata as are evaluated together. With `width` strata in a pack, lane l holds stratum
``l % width`` at parameter point ``l // width``. The scan fills the lanes with points; a fit with few
starts fills them with strata.
"""

from typing import Any, NamedTuple

import numpy as np

from analysis.compiled import routine
from analysis.kinetics.core.simd import empty_vectors, lanes
from analysis.kinetics.models.nodes import COLUMNS, MOST_NODES, Request, address

ENTRIES = 8  # of a parameter vector; see `analysis.kinetics.core.likelihood`
COORDINATES = 6  # W, A, B, ρ, λ_u, λ_s
TERMS, RULE_TERMS = 8, 8  # vectors kept for each node, and for each direction

COUNT = len(Request._fields)  # where the number of nodes follows the request that they answer

# A parameter vector, and what is known there. The last three fields are the optimiser's.
POINT = np.dtype(
    [
        ("x", float, ENTRIES),
        ("log_likelihood", float),
        ("lost_cells", float),  # whose probability was too small to hold
        ("gradient", float, ENTRIES),
        ("squared_scores", float, (ENTRIES, ENTRIES)),  # the cells' gradients' outer products, summed
        ("step", float, ENTRIES),  # the next step uphill, not taken
        ("promised", float),  # the gain expected of it
        ("evaluations", float),
    ]
)
PACK = np.dtype([("rows", int), ("columns", int), ("first", int), ("states", int)])


class Precision(NamedTuple):
    """Probabilities are kept times 2^bits, which widens their range. Those under `floor` are lost."""

    dtype: type
    bits: float
    floor: float  # as kept
    tiny: float  # a chance of repeats that counts as 0


DOUBLE = Precision(np.float64, 938.0, 1e-290, 1e-300)
SINGLE = Precision(np.float32, 100.0, 1e-32 * 2.0**100, 1e-37)


class Workspace(NamedTuple):
    """Arrays from `empty_vectors` are described by what one row, a vector, holds."""

    # The problem
    node_function: int
    repeats: bool
    bits: float
    floor: float
    tiny: float
    width: int
    directions: np.ndarray  # the entries of x in which derivatives are wanted
    design: np.ndarray  # [pack, coordinate, entry]
    sizes: np.ndarray  # [pack, species], then the mean of each species over all strata
    # The gene: see `lay_out`
    packs: np.ndarray
    widths: np.ndarray  # (packs, rows): how far each row has observed states
    starts: np.ndarray  # (packs, rows + 1): where each row of the staircase under them starts
    pairs: np.ndarray  # (states, 2): the unspliced and spliced count, ordered by the latter within a pack
    cells: np.ndarray  # [state]
    places: np.ndarray  # (rows, columns): the index in `pairs` of the latest pack's states
    # One evaluation
    x: np.ndarray  # [entry]
    request: np.ndarray  # [field of a `Request`]
    served: np.ndarray  # the request that their nodes answer, then [COUNT]
    node_table: np.ndarray
    nodes: np.ndarray  # [node, column]
    terms: np.ndarray  # [node, term]: see `analysis.kinetics.core.series`
    rule: np.ndarray  # [direction, term]: the chain rule, from the series' derivatives to those in x
    chains: np.ndarray  # [column, node, R or T], after a column of zeros
    next_row: np.ndarray  # [column]
    molecules: np.ndarray  # [state of the staircase, field]; a field is P or one of its derivatives
    half_observed: np.ndarray  # the same, once unspliced molecules have become UMIs
    repeat_rows: np.ndarray
    table: np.ndarray  # [observed state, field]
    sums: np.ndarray


def pack_width(strata: int, points: int) -> int:
    """The strata of a pack, to fill the lanes that so many points leave."""
    return min(8 if points < 3 else 4, 1 << (strata - 1).bit_length())


def pack_order(sizes: np.ndarray, width: int) -> np.ndarray:
    """(packs, width): strata of like size, whose counts cover like states. −1 fills the last pack."""
    order = np.argsort(-sizes.prod(axis=1), kind="stable")
    return np.pad(order, (0, -len(order) % width), constant_values=-1).reshape(-1, width)


def workspace(
    problem: Any, shapes: np.ndarray, states: int, precision: Precision, width: int, directions: np.ndarray
) -> Workspace:
    """Memory for genes of these (rows, columns) and up to so many states. Most is never touched."""
    dtype, fields = precision.dtype, len(directions) + 1
    rows, columns = shapes.max(axis=0).tolist()
    area = int(shapes.prod(axis=1).max())
    strata = np.tile(pack_order(problem.sizes, width), lanes(dtype) // width)

    def filled(values: np.ndarray) -> np.ndarray:
        memory = empty_vectors(values.size // lanes(dtype), dtype)
        memory[:] = values.reshape(memory.shape)
        return memory

    mean_sizes = np.repeat(problem.sizes.mean(axis=0), lanes(dtype))
    spare = 4 * fields  # sums run four vectors at a time, and may pass an end
    counts = {
        "cells": states,
        "x": ENTRIES,
        "request": COUNT,
        "nodes": MOST_NODES * COLUMNS,
        "terms": MOST_NODES * TERMS,
        "rule": fields * RULE_TERMS,
        "chains": 2 * MOST_NODES * (columns + 1),
        "next_row": columns,
        "molecules": area * fields + spare,
        "half_observed": area * fields + spare,
        "repeat_rows": max(rows, columns) + 1,
        "table": min(area, states) * fields + spare,
        "sums": fields * fields + 3,
    }
    return Workspace(
        address(problem.nodes),
        problem.repeats,
        precision.bits,
        precision.floor,
        precision.tiny,
        width,
        directions,
        design=filled(np.moveaxis(problem.design[strata], 1, -1)),
        sizes=filled(np.r_[np.moveaxis(problem.sizes[strata], 1, -1).ravel(), mean_sizes]),
        packs=np.zeros(len(strata), PACK),
        widths=np.empty((len(strata), rows), int),
        starts=np.empty((len(strata), rows + 1), int),
        pairs=np.empty((states, 2), int),
        places=np.empty((rows, columns), np.int32),
        served=filled(np.zeros((COUNT + 1, lanes(dtype)))),
        node_table=np.empty((MOST_NODES, COLUMNS)),
        **{name: empty_vectors(count, dtype) for name, count in counts.items()},
    )


@routine
def lay_out(work: Workspace, p: int, first: int, spans: np.ndarray, states: np.ndarray) -> int:
    """Merge the histograms of pack p, whose strata have the `states` from ``spans[k, 0]`` to ``spans[k, 1]``.

    They are written from index `first` of ``work.pairs`` on. Returns the index after them.
    """
    widths, starts, places, cells = work.widths[p], work.starts[p], work.places, work.cells
    rows = columns = 0
    for k in range(len(spans)):
        for i in range(spans[k, 0], spans[k, 1]):
            u, s = states[i, 0], states[i, 1]
            while rows <= u:
                widths[rows] = 0
                rows += 1
            while widths[u] <= s:
                places[u, widths[u]] = -1
                widths[u] += 1
            places[u, s], columns = 0, max(columns, s + 1)

    # The recursion needs every state below an observed one: a staircase, widest at the top.
    widest = starts[0] = 0
    for u in range(rows - 1, -1, -1):
        widest = starts[u + 1] = max(widest, widths[u])
    end = first
    for s in range(columns):
        for u in range(rows):
            if starts[u + 1] <= s:
                break
            if s < widths[u] and places[u, s] == 0:
                places[u, s], work.pairs[end, 0], work.pairs[end, 1] = end, u, s
                for lane in range(cells.shape[1]):
                    cells[end, lane] = 0
                end += 1
    for u in range(rows):
        starts[u + 1] += starts[u]

    for k in range(len(spans)):
        for i in range(spans[k, 0], spans[k, 1]):
            for lane in range(k, cells.shape[1], work.width):
                cells[places[states[i, 0], states[i, 1]], lane] += states[i, 2]
    pack = work.packs[p]
    pack.rows, pack.columns, pack.first, pack.states = rows, columns, first, end - first
    return end
