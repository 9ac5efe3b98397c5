"""The steps of a climb to the top of a likelihood, within bounds.

A trust-region method. Its curvature is the cells' summed squared scores, which come with the gradient
and are never indefinite, corrected by secant updates where the model does not fit the data. A climber
is told each result and proposes the next point, so that many can share one evaluation.
"""

import math
from typing import Any

import numpy as np

from analysis.compiled import routine
from analysis.kinetics.core.workspace import ENTRIES

Point = Any  # a record of `POINT`
Climber = Any  # a record of `CLIMBER`

CLIMBER = np.dtype(
    [
        ("job", int),  # −1 if idle
        ("entries", int),  # how many of x take part: up to the last that is free
        ("ridge", float),  # added to the curvature's diagonal, as a share of it, against rounding
        ("radius", float),  # of the box in which the quadratic model is trusted
        ("curvature", float, (ENTRIES, ENTRIES)),
        ("low", float, ENTRIES),  # the limits of the next step
        ("high", float, ENTRIES),
        ("held", int, ENTRIES),  # whether an entry of the step rests on a limit
        ("factor", float, (ENTRIES, ENTRIES)),  # the curvature, during elimination
        ("move", float, ENTRIES),
        ("expected_change", float, ENTRIES),  # of the gradient over a step
        ("seen_change", float, ENTRIES),
    ],
    align=True,
)
_MOST_EVALUATIONS = 200


@routine
def _model_slope(climber: Climber, best: Point, i: int) -> float:
    """The quadratic model's gradient at the end of the step."""
    slope = best.gradient[i]
    for j in range(climber.entries):
        slope -= climber.curvature[i, j] * best.step[j]
    return slope


@routine
def _solve_free(climber: Climber, best: Point) -> bool:
    """The move to the quadratic model's top with held entries fixed. False if the model has no top."""
    d, held, factor, move = climber.entries, climber.held, climber.factor, climber.move
    for i in range(d):
        move[i] = 0.0 if held[i] else _model_slope(climber, best, i)
        for j in range(d):
            factor[i, j] = 0.0 if held[i] or held[j] else climber.curvature[i, j]
        factor[i, i] = 1.0 if held[i] else factor[i, i] * (1 + climber.ridge) + 1e-11
    for i in range(d):
        if not factor[i, i] > 0:
            return False
        for j in range(i + 1, d):
            ratio = factor[j, i] / factor[i, i]
            move[j] -= ratio * move[i]
            for k in range(i + 1, d):
                factor[j, k] -= ratio * factor[i, k]
    for i in range(d - 1, -1, -1):
        for j in range(i + 1, d):
            move[i] -= factor[i, j] * move[j]
        move[i] /= factor[i, i]
    return True


@routine
def _best_step(climber: Climber, best: Point) -> float:
    """Maximise the quadratic model in its box, by active sets. Returns the gain; −1 if it is indefinite."""
    d, step, move, held, low, high = (
        climber.entries,
        best.step,
        climber.move,
        climber.held,
        climber.low,
        climber.high,
    )
    for i in range(d):
        step[i], held[i] = 0.0, low[i] == high[i]
    for _ in range(4 * d):
        if not _solve_free(climber, best):
            return -1.0
        reach, blocking = 1.0, -1
        for i in range(d):
            room = (high[i] if move[i] > 0 else low[i]) - step[i]
            if abs(room) < reach * abs(move[i]):
                reach, blocking = room / move[i], i
        for i in range(d):
            step[i] += reach * move[i]
        if blocking >= 0:
            step[blocking], held[blocking] = high[blocking] if move[blocking] > 0 else low[blocking], True
            continue
        pull, released = 1e-9, -1
        for i in range(d):
            if held[i] and low[i] < high[i]:
                inwards = _model_slope(climber, best, i) * (1 if step[i] == low[i] else -1)
                if inwards > pull:
                    pull, released = inwards, i
        if released < 0:
            break
        held[released] = False
    gain = 0.0
    for i in range(d):
        gain += step[i] * (best.gradient[i] + _model_slope(climber, best, i)) / 2
    return max(gain, 0.0)


@routine
def _learn(climber: Climber, best: Point, trial: Point) -> None:
    """Powell's damped BFGS update of the curvature, from the step just tried."""
    d, expected_change, seen_change = climber.entries, climber.expected_change, climber.seen_change
    expected = seen = 0.0
    for i in range(d):
        expected_change[i] = best.gradient[i] - _model_slope(climber, best, i)
        seen_change[i] = best.gradient[i] - trial.gradient[i]
        expected += best.step[i] * expected_change[i]
        seen += best.step[i] * seen_change[i]
    if not (expected > 0 and math.isfinite(seen)):
        return
    trust = 1.0 if seen > 0.1 * expected else 0.9 * expected / (expected - seen)
    seen = trust * seen + (1 - trust) * expected
    for i in range(d):
        seen_change[i] = trust * seen_change[i] + (1 - trust) * expected_change[i]
    for i in range(d):
        for j in range(d):
            climber.curvature[i, j] += seen_change[i] * seen_change[j] / seen
            climber.curvature[i, j] -= expected_change[i] * expected_change[j] / expected


@routine
def advance(
    climber: Climber, tops: Any, trial: Point, lower: np.ndarray, upper: np.ndarray, tolerance: float
) -> bool:
    """Take in the evaluated `trial`, and move it to the next point to try.

    The best point so far is ``tops[climber.job]``. Returns False once a step promises under `tolerance`.
    """
    best, d = tops[climber.job], climber.entries
    evaluations, accepted, afresh = best.evaluations + 1, True, True
    if evaluations == 1:
        climber.radius = 1.0
    else:
        achieved, length = trial.log_likelihood - best.log_likelihood, 0.0
        for i in range(d):
            length = max(length, abs(best.step[i]))
        accepted = achieved > 0
        afresh = accepted and length > 0.25  # too far for what was learnt to hold
        if not afresh and achieved > -3 * best.promised:
            _learn(climber, best, trial)
        as_promised = achieved > 0.2 * best.promised
        climber.radius = min(max(climber.radius, 2 * length), 1.0) if as_promised else 0.4 * length
    if accepted:
        tops[climber.job] = trial
    best.evaluations = evaluations

    for i in range(d):
        free = lower[i] < upper[i]
        climber.low[i] = max(lower[i] - best.x[i], -climber.radius) if free else 0.0
        climber.high[i] = min(upper[i] - best.x[i], climber.radius) if free else 0.0
    if not afresh:
        best.promised = _best_step(climber, best)
        afresh = best.promised < 0  # the learnt curvature has turned indefinite
    if afresh:
        for i in range(d):
            for j in range(d):
                climber.curvature[i, j] = best.squared_scores[i, j]
        best.promised = _best_step(climber, best)
    for i in range(d):
        trial.x[i] = best.x[i] + best.step[i]
    return best.promised >= tolerance and evaluations < _MOST_EVALUATIONS
