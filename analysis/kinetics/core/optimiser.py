"""Maximum likelihood for one gene, within bounds.

A trust-region method. Its curvature is the cells' summed squared scores, which come with the gradient
and are never indefinite, corrected by secant updates where the model does not fit the data.
"""

import math

import numpy as np

from analysis.compiled import routine
from analysis.kinetics.core.likelihood import Gene, Problem, evaluate
from analysis.kinetics.core.simd import LANES, aligned, load, store

# Rows of the optimiser's memory. Curvatures take LANES rows, and slopes one more for the gradient.
SLOPES, _TRIAL_SLOPES, _CURVATURE, _FACTOR = 0, 9, 18, 26
STEP, _TRIAL, _LOW, _HIGH, _MOVE, _HELD, _ROWS = range(34, 41)
GRADIENT = SLOPES + LANES


@routine
def optimiser_memory() -> np.ndarray:
    """Working space for `maximise`."""
    return aligned(_ROWS * LANES).reshape(_ROWS, LANES)


@routine
def copy_rows(source: np.ndarray, first: int, target: np.ndarray, to: int, rows: int) -> None:
    """Copy rows of `LANES` numbers."""
    for row in range(rows):
        store(target, (to + row) * LANES, load(source, (first + row) * LANES))


@routine
def _model_slope(m: np.ndarray, d: int, i: int) -> float:
    slope = m[GRADIENT, i]
    for j in range(d):
        slope -= m[_CURVATURE + i, j] * m[STEP, j]
    return slope


@routine
def _solve_free(m: np.ndarray, d: int) -> bool:
    """The move to the quadratic model's top with held entries fixed. False if the model has no top."""
    for i in range(d):
        m[_MOVE, i] = 0.0 if m[_HELD, i] else _model_slope(m, d, i)
        for j in range(d):
            m[_FACTOR + i, j] = 0.0 if m[_HELD, i] or m[_HELD, j] else m[_CURVATURE + i, j]
        m[_FACTOR + i, i] = 1.0 if m[_HELD, i] else m[_FACTOR + i, i] * (1 + 1e-11) + 1e-11
    for i in range(d):
        if not m[_FACTOR + i, i] > 0:
            return False
        for j in range(i + 1, d):
            ratio = m[_FACTOR + j, i] / m[_FACTOR + i, i]
            m[_MOVE, j] -= ratio * m[_MOVE, i]
            for k in range(i + 1, d):
                m[_FACTOR + j, k] -= ratio * m[_FACTOR + i, k]
    for i in range(d - 1, -1, -1):
        for j in range(i + 1, d):
            m[_MOVE, i] -= m[_FACTOR + i, j] * m[_MOVE, j]
        m[_MOVE, i] /= m[_FACTOR + i, i]
    return True


@routine
def _best_step(m: np.ndarray, d: int) -> float:
    """Maximise the quadratic model in its box, by active sets. Returns the gain; −1 if it is indefinite."""
    for i in range(d):
        m[STEP, i], m[_HELD, i] = 0.0, m[_LOW, i] == m[_HIGH, i]
    for _ in range(4 * d):
        if not _solve_free(m, d):
            return -1.0
        reach, blocking = 1.0, -1
        for i in range(d):
            room = (m[_HIGH, i] if m[_MOVE, i] > 0 else m[_LOW, i]) - m[STEP, i]
            if abs(room) < reach * abs(m[_MOVE, i]):
                reach, blocking = room / m[_MOVE, i], i
        for i in range(d):
            m[STEP, i] += reach * m[_MOVE, i]
        if blocking >= 0:
            m[STEP, blocking] = m[_HIGH, blocking] if m[_MOVE, blocking] > 0 else m[_LOW, blocking]
            m[_HELD, blocking] = 1.0
            continue
        pull, released = 1e-9, -1
        for i in range(d):
            if m[_HELD, i] and m[_LOW, i] < m[_HIGH, i]:
                inwards = _model_slope(m, d, i) * (1 if m[STEP, i] == m[_LOW, i] else -1)
                if inwards > pull:
                    pull, released = inwards, i
        if released < 0:
            break
        m[_HELD, released] = 0.0
    gain = 0.0
    for i in range(d):
        gain += m[STEP, i] * (m[GRADIENT, i] + _model_slope(m, d, i)) / 2
    return max(gain, 0.0)


@routine
def _learn(m: np.ndarray, d: int) -> None:
    """Powell's damped BFGS update of the curvature, from the step just tried."""
    expected = seen = 0.0
    for i in range(d):
        m[_MOVE, i] = m[GRADIENT, i] - _model_slope(m, d, i)
        m[_HELD, i] = m[GRADIENT, i] - m[_TRIAL_SLOPES + LANES, i]
        expected += m[STEP, i] * m[_MOVE, i]
        seen += m[STEP, i] * m[_HELD, i]
    if not (expected > 0 and math.isfinite(seen)):
        return
    trust = 1.0 if seen > 0.1 * expected else 0.9 * expected / (expected - seen)
    seen = trust * seen + (1 - trust) * expected
    for i in range(d):
        m[_HELD, i] = trust * m[_HELD, i] + (1 - trust) * m[_MOVE, i]
    for i in range(d):
        for j in range(d):
            m[_CURVATURE + i, j] += m[_HELD, i] * m[_HELD, j] / seen - m[_MOVE, i] * m[_MOVE, j] / expected


@routine
def maximise(
    gene: Gene, problem: Problem, x: np.ndarray, density: float, tolerance: float, m: np.ndarray
) -> tuple[float, float]:
    """Move `x` uphill until the next step promises less than `tolerance` in log-likelihood.

    Returns the log-likelihood at `x` and the gain still promised. Row `SLOPES` of `m` is left with the
    slopes at `x`, and row `STEP` with the step not taken.
    """
    lower, upper, trial, d = problem.lower, problem.upper, m[_TRIAL], 0
    for i in range(LANES):
        if lower[i] < upper[i]:
            x[i], d = min(max(x[i], lower[i]), upper[i]), i + 1
        trial[i], m[STEP, i] = x[i], 0.0
    value, gain, radius = evaluate(gene, problem, x, density, m[SLOPES:]), 0.0, 1.0
    copy_rows(m, SLOPES, m, _CURVATURE, d)
    for _ in range(200):
        for i in range(d):
            free = lower[i] < upper[i]
            m[_LOW, i] = max(lower[i] - x[i], -radius) if free else 0.0
            m[_HIGH, i] = min(upper[i] - x[i], radius) if free else 0.0
        gain = _best_step(m, d)
        if gain < 0:
            copy_rows(m, SLOPES, m, _CURVATURE, d)
            gain = _best_step(m, d)
        if gain < tolerance:
            break
        length = 0.0
        for i in range(d):
            trial[i], length = x[i] + m[STEP, i], max(length, abs(m[STEP, i]))
        achieved = evaluate(gene, problem, trial, density, m[_TRIAL_SLOPES:]) - value
        if achieved > 0 and length > 0.25:  # too far for what was learnt to hold
            copy_rows(m, _TRIAL_SLOPES, m, _CURVATURE, d)
        elif achieved > -3 * gain:
            _learn(m, d)
        if achieved > 0:
            value += achieved
            copy_rows(trial, 0, x, 0, 1)
            copy_rows(m, _TRIAL_SLOPES, m, SLOPES, LANES + 1)
        radius = min(max(radius, 2 * length), 1.0) if achieved > 0.2 * gain else 0.4 * length
    return value, gain
