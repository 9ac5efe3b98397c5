"""Columns and rows of a count table that are neither cells nor features, told by their numbers alone."""

import logging
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from analysis.io.containers.values import BLOCK

log = logging.getLogger(__name__)

_EDGE = 8  # how many summaries may stand together at one end of a table
_EVIDENCE = 5  # distinct values that a line needs before its agreement with a formula is more than chance
_FORMULAS: dict[str, Callable[..., Any]] = {
    "mean": np.mean,
    "median": np.median,
    "largest": np.max,
    "standard deviation": partial(np.std, ddof=1),
    "variance": partial(np.var, ddof=1),
    "number above zero": np.count_nonzero,
}

Finding = Iterator[tuple[int, str]]  # positions of lines, each with what it is


def without_summaries(counts: Any, cells: pd.Index, features: pd.Index) -> tuple[np.ndarray, np.ndarray]:
    """Which cells and which features of a cells x features matrix to keep. The others are logged."""
    counts = sparse.csr_matrix(counts)
    is_cell = _kept(counts, cells, "cells", (_sums, _statistics, _never_zero, _unrelated, _fractions))
    counts = counts if is_cell.all() else counts[is_cell]
    return is_cell, _kept(counts.T, features, "features", (_sums, _statistics, _fractions))


def _kept(
    matrix: Any, names: pd.Index, what: str, tests: tuple[Callable[[np.ndarray], Finding], ...]
) -> np.ndarray:
    """Test the rows of `matrix` on a sample of its columns, anew after each find: one can hide another."""
    wanted = int(np.clip(BLOCK // 8 // max(matrix.shape[0], 1), 30, 500))
    filled = np.flatnonzero(matrix.getnnz(axis=0))
    lines = np.nan_to_num(matrix[:, filled[:: len(filled) // wanted + 1]].toarray().astype(float))
    keep = np.ones(len(lines), dtype=bool)
    while keep.sum() > 2 and lines.shape[1] >= _EVIDENCE:
        rest = lines[keep]
        found = next((finding for test in tests for finding in test(rest)), None)
        if found is None:
            break
        line = np.flatnonzero(keep)[found[0]]
        keep[line] = False
        log.warning("Left %r out of the %s: %s.", names[line], what, found[1])
    return keep


def _ends(n: int) -> np.ndarray:
    return np.flatnonzero((np.arange(n) < _EDGE) | (np.arange(n) >= n - _EDGE))


def _is_telling(line: np.ndarray) -> bool:
    return len(np.unique(line[line != 0])) >= _EVIDENCE


def _sums(lines: np.ndarray) -> Finding:
    """Totals and subtotals: the sum of a run of other lines, and so a difference of two running sums."""
    weighted = lines @ np.random.default_rng(0).uniform(1, 2, lines.shape[1])
    running = np.r_[0, np.cumsum(weighted)]
    if (weighted < 0).any():
        return
    exact = np.array_equal(lines, np.rint(lines))
    for line in dict.fromkeys([*np.argsort(-weighted)[: 2 * _EDGE], *_ends(len(lines))]):
        if not _is_telling(lines[line]):
            continue
        slack = weighted[line] * (1e-7 if exact else 1e-3)
        stops = np.minimum(np.searchsorted(running, running + weighted[line] - slack), len(lines))
        misses = np.abs(running[stops] - running - weighted[line])
        starts = np.flatnonzero((misses <= slack) & ((stops <= line) | (np.arange(len(running)) > line)))
        beside = (stops[starts] == line) | (starts == line + 1) | (starts == 0)
        for start in starts[np.lexsort((misses[starts], ~beside))][:4]:
            run = lines[start : stops[start]]
            if run.any(axis=1).sum() > 1 and np.allclose(
                run.sum(axis=0), lines[line], rtol=0 if exact else 1e-2, atol=0.1
            ):
                yield line, "it is the sum of others"


def _statistics(lines: np.ndarray) -> Finding:
    """A line near either end that a formula gives from those further in, to the digits that it shows."""
    n = len(lines)
    inner = [(line, lines[:line]) for line in range(max(n - _EDGE, 3), n)]
    inner += [(line, lines[line + 1 :]) for line in range(min(_EDGE, n - 3))]
    for line, others in inner:
        if not _is_telling(values := lines[line]):
            continue
        digits = next((d for d in range(3) if np.array_equal(values, values.round(d))), 3)
        few = np.argsort(-values)[:2]  # a cheap first look
        for name, formula in _FORMULAS.items():
            agrees = (
                np.allclose(formula(others[:, part], axis=0), values[part], rtol=0, atol=0.51 / 10**digits)
                for part in (few, slice(None))
            )
            if all(agrees):
                yield line, f"it holds the {name} of the others"


def _has_cells_as_lines(lines: np.ndarray) -> bool:
    """Features differ far more in their totals than cells do; otherwise the table may be transposed."""
    logs = np.log1p(np.abs(lines))  # so that one line of lengths does not set the features' levels

    def spread(axis: int) -> float:
        totals = np.expm1(logs.mean(axis=axis)) * lines.shape[axis]
        return float(np.ptp(np.quantile(np.log1p(totals), [0.2, 0.8])))

    return len(lines) > 3 and spread(axis=0) > spread(axis=1)


def _never_zero(lines: np.ndarray) -> Finding:
    """Every cell misses many of the features that few cells have. Lengths, ids and averages miss none."""
    detected = np.count_nonzero(lines, axis=0)
    rare = lines[:, (detected > 0) & (3 * detected <= len(lines))]
    if rare.shape[1] >= 4 * _EVIDENCE and _has_cells_as_lines(lines):
        share = (rare != 0).mean(axis=1)
        if 0 < (share > 0.8).sum() == (share == 1).sum() <= 2 * _EDGE:
            yield int(share.argmax()), "it has a value for every rare feature, as no cell does"


def _unrelated(lines: np.ndarray) -> Finding:
    """Cells agree on which features are abundant. Lengths and ids, at either end of the table, do not."""
    if lines.shape[1] < 4 * _EVIDENCE or not _has_cells_as_lines(lines):
        return
    logs = np.log1p(np.abs(lines))
    typical, totals = logs.mean(axis=0), lines.sum(axis=1)

    def agreement(line: int) -> float:
        filled = lines[line] != 0
        own, others = logs[line, filled], typical[filled] - logs[line, filled] / len(lines)
        if filled.sum() < 4 * _EVIDENCE or not np.ptp(others):
            return np.nan
        return float(np.corrcoef(own, others)[0, 1]) if np.ptp(own) else 0.0

    usual = pd.Series(map(agreement, range(0, len(lines), len(lines) // 50 + 1))).dropna()
    for line in _ends(len(lines)) if len(usual) > 3 and usual.median() > 0.6 else ():
        if (lines[line].all() or totals[line] > 5 * np.median(totals)) and agreement(
            line
        ) < usual.median() / 2:
            yield line, "its values bear no relation to the counts, as lengths or ids do not"


def _fractions(lines: np.ndarray) -> Finding:
    """Mostly fractions at either end of a table that otherwise has whole numbers alone."""
    shares = (lines != np.rint(lines)).sum(axis=1) / np.maximum(np.count_nonzero(lines, axis=1), 1)
    found = np.flatnonzero(shares)
    if 0 < 3 * len(found) < len(lines) and np.isin(found, _ends(len(lines))).all():
        for line in found.tolist():
            if shares[line] > 0.8 and _is_telling(lines[line]):
                yield line, "it holds fractions, where the counts are whole numbers"
