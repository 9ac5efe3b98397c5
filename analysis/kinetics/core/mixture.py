"""Probabilities at given parameters: of whole tables of counts, and of the states that cells are in."""

import math
from collections.abc import Sequence

import numpy as np

from analysis.compiled import kernel
from analysis.errors import InputError
from analysis.kinetics.core.climbing import FINAL, Accuracy, pack_spans
from analysis.kinetics.core.evaluation import assign, tabulate
from analysis.kinetics.core.histograms import Histograms
from analysis.kinetics.core.likelihood import Problem
from analysis.kinetics.core.workspace import DOUBLE, Workspace, lay_out, pack_order, pack_width, workspace

MOST_COUNT, MOST_STATES = 5_000, 500_000
_TO_ROUNDING = 5.0  # an accuracy of the quadrature


@kernel
def _add_chances(
    work: Workspace,
    spans: np.ndarray,
    states: np.ndarray,
    shapes: np.ndarray,
    xs: np.ndarray,
    accuracy: float,
    shares: np.ndarray,
    out: np.ndarray,
) -> None:
    """To a state's row of `out`, add P and its derivatives in each stratum that has it, times its share."""
    fields = out.shape[1]
    for g in range(len(xs)):
        for k in range(work.x.shape[1] // work.width):
            assign(work, k, xs[g], shapes[g], 0.0 if k else accuracy)
        for p in range(len(work.packs)):
            lay_out(work, p, np.int64(0), spans[g, p], states)
            tabulate(work, p)
            for lane in range(work.width):
                for i in range(spans[g, p, lane, 0], spans[g, p, lane, 1]):
                    at = work.places[states[i, 0], states[i, 1]] * fields
                    chance = shares[p, lane] * work.table[at, lane]
                    out[i, 0] += chance
                    for field in range(1, fields):
                        out[i, field] += chance * work.table[at + field, lane]


def _chances(
    problem: Problem,
    xs: np.ndarray,
    spans: np.ndarray,
    states: np.ndarray,
    shapes: np.ndarray,
    shares: np.ndarray,
    accuracy: float,
    slopes: int,
) -> np.ndarray:
    """(states, 1 + slopes), as kept (see `Precision`). `spans` is (genes, strata, 2), into `states`."""
    width, out = pack_width(len(shares), 1), np.zeros((len(states), 1 + slopes))
    work = workspace(problem, shapes, int(shapes.prod(axis=1).max()), DOUBLE, width, np.arange(slopes))
    packed_shares = shares[pack_order(problem.sizes, width)]
    xs = np.ascontiguousarray(xs, dtype=float)
    _add_chances(
        work, pack_spans(spans, problem.sizes, width), states, shapes, xs, accuracy, packed_shares, out
    )
    return out


def mixtures(
    problem: Problem,
    xs: np.ndarray,
    shares: np.ndarray,
    shapes: np.ndarray,
    accuracy: float,
    *,
    slopes: bool = False,
) -> list[np.ndarray]:
    """For each gene, (rows, columns, 1): P(u, s) summed over strata with these `shares`.

    With `slopes`, three more entries give its derivatives in log10 (x, β, γ).
    """
    shapes = np.ascontiguousarray(shapes, dtype=np.int64)
    areas = shapes.prod(axis=1)
    ends = np.cumsum(areas)
    states = np.zeros((ends[-1], 3), np.int64)
    within = np.arange(ends[-1]) - np.repeat(ends - areas, areas)
    states[:, 0], states[:, 1] = np.divmod(within, np.repeat(shapes[:, 1], areas))
    spans = np.repeat(np.column_stack([ends - areas, ends])[:, None], len(shares), axis=1)
    out = (
        _chances(problem, xs, spans, states, shapes, shares.astype(float), accuracy, 3 * slopes)
        * 2**-DOUBLE.bits
    )
    return [part.reshape(*shape, -1) for part, shape in zip(np.split(out, ends[:-1]), shapes, strict=True)]


def probabilities(problem: Problem, x: np.ndarray, cells: np.ndarray, shape: Sequence[int]) -> np.ndarray:
    """P[u, s] for a parameter vector, over strata with these numbers of `cells`."""
    rows, columns = map(int, shape)
    if not (1 <= min(shape) <= max(shape) <= MOST_COUNT + 1 and rows * columns <= MOST_STATES):
        raise InputError(
            f"shape must be at most {MOST_COUNT + 1:,} a side and {MOST_STATES:,} in all, not {shape}"
        )
    [table] = mixtures(problem, x[None], cells / cells.sum(), np.array([[rows, columns]]), _TO_ROUNDING)
    return table[..., 0]


def marginals(
    problem: Problem, xs: np.ndarray, cells: np.ndarray, species: int, lengths: np.ndarray
) -> list[np.ndarray]:
    """For each gene, the law of one species' counts below its `lengths`: the other is left uncaptured."""
    only = np.arange(2) == species
    blind = problem._replace(sizes=problem.sizes * np.where(only, 1, 1e-30))
    tables = mixtures(blind, xs, cells / cells.sum(), np.where(only, lengths[:, None], 1), 1.0)
    return [table.ravel() for table in tables]


def log_chances(
    histograms: Histograms, problem: Problem, xs: np.ndarray, accuracy: Accuracy = FINAL
) -> np.ndarray:
    """ln P of each row of ``histograms.states``: the log-likelihood of any one cell in that state."""
    shares = np.ones(len(problem.sizes))
    kept = _chances(
        problem, xs, histograms.spans, histograms.states, histograms.shapes, shares, accuracy.quadrature, 0
    )
    return np.log(kept[:, 0]) - DOUBLE.bits * math.log(2)
