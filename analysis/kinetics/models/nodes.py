"""A model's generating function as a table of nodes, and the quadrature rules that give them.

At steady state the molecules in a cell are the survivors of past bursts, so every model here has

    ln G(v_u, v_s) = W Σ_q w_q z_q / (1 − z_q),    z_q = A a_q v_u + B c_q v_s.

Node q stands for the bursts of one age: there are Poisson(W w_q) of them, each leaving a geometric number
of molecules, on average A a_q unspliced and B c_q spliced. The nodes (w, a, c) depend on one number, ρ.

A node function, ``nodes(table, rho, size, density)``, calls `put` for each and returns how many there are.
`size` is the mean number of molecules detected from a fresh burst, and `density` sets the accuracy.
"""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba import extending, types

from analysis.compiled import callback, routine

Table = Any  # a pointer to rows of `COLUMNS` numbers
NodeFunction = Callable[[Table, float, float, float], int]
_SIGNATURE = types.int64(types.CPointer(types.float64), types.float64, types.float64, types.float64)

W, A, C, DW, DA, DC = range(6)  # a node's w, a and c, then their derivatives in ln ρ
COLUMNS = 6

_STEP, _MOST_PER_RULE = 8, 160
MOST_NODES = 40 * _MOST_PER_RULE
_POINTS, _WEIGHTS = np.zeros((2, _MOST_PER_RULE // _STEP + 1, _MOST_PER_RULE))
for _count in range(_STEP, _MOST_PER_RULE + 1, _STEP):
    _rule = np.polynomial.legendre.leggauss(_count)
    _POINTS[_count // _STEP, :_count], _WEIGHTS[_count // _STEP, :_count] = (_rule[0] + 1) / 2, _rule[1] / 2


class Rule(NamedTuple):
    """A Gauss-Legendre rule of `count` points in ln(1 + t/fast), which runs from 0 to `span`."""

    count: int  # type: ignore[assignment]
    fast: float
    span: float


@routine
def oldest(size: float, density: float) -> float:
    """The age, in lifetimes, beyond which a burst has left too little to matter."""
    return min(5 + 2 * density, 36.0) + math.log1p(size)


@routine
def ages(fast: float, end: float, size: float, density: float) -> Rule:
    """A rule over (0, end), with `density` points for each e-fold range of ages above `fast`."""
    density *= max(math.log1p(size) / 2.2, 1.0)  # a large burst dies out late, and abruptly in log age
    span = math.log1p(end / fast)
    return Rule(min((int(density * span / _STEP) + 1) * _STEP, _MOST_PER_RULE), fast, span)


@routine
def age(rule: Rule, q: int) -> tuple[float, float]:
    """A rule's point q and its weight."""
    stretched = rule.fast * math.exp(rule.span * _POINTS[rule.count // _STEP, q])
    return stretched - rule.fast, stretched * rule.span * _WEIGHTS[rule.count // _STEP, q]


@routine
def put(table: Table, q: int, w: float, a: float, c: float, dw: float, da: float, dc: float) -> None:
    """Write node q."""
    at = q * COLUMNS
    table[at + W], table[at + A], table[at + C] = w, a, c
    table[at + DW], table[at + DA], table[at + DC] = dw, da, dc


def address(nodes: NodeFunction) -> int:
    """Where a node function's machine code is. Only the models in use are ever compiled."""
    return callback(nodes, _SIGNATURE).address


@extending.intrinsic
def _call(_: Any, function: Any, table: Any, rho: Any, size: Any, density: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        values = [context.make_array(table)(context, builder, args[1]).data, *args[2:]]
        kind = ir.FunctionType(ir.IntType(64), [value.type for value in values])
        return builder.call(builder.inttoptr(args[0], kind.as_pointer()), values)

    return types.int64(types.int64, table, types.float64, types.float64, types.float64), generate


@routine
def fill_nodes(function: int, table: np.ndarray, rho: float, size: float, density: float) -> int:
    """Call the node function at the `address` given."""
    return _call(function, table, rho, size, density)  # type: ignore[call-arg]


def cumulants(nodes: NodeFunction, ratios: np.ndarray) -> np.ndarray:
    """(2, ratios, species): the first two factorial cumulants, Σ w a and 2 Σ w a², at W = A = B = 1."""
    fill, table = callback(nodes, _SIGNATURE).ctypes, np.empty((MOST_NODES, COLUMNS))
    out = np.empty((2, len(ratios), 2))
    for i, rho in enumerate(ratios):
        used = table[: fill(table.ctypes.data_as(fill.argtypes[0]), rho, 1.0, 7.0)]
        out[:, i] = used[:, W] @ used[:, [A, C]], 2 * used[:, W] @ used[:, [A, C]] ** 2
    return out
