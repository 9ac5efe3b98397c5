"""A model's generating function as a table of nodes.

At steady state the molecules in a cell are the survivors of past bursts, so every model here has

    ln G(v_u, v_s) = W Σ_q w_q z_q / (1 − z_q),    z_q = A a_q v_u + B c_q v_s.

Node q stands for the bursts of one age: there are Poisson(W w_q) of them, each leaving a geometric number
of molecules, on average A a_q unspliced and B c_q spliced. The nodes (w, a, c) depend on one number, ρ.

A node function takes a table, reads the `request` in it, calls `put` for each node and returns their number.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba import extending, types

from analysis.compiled import callback, routine

Table = Any  # a pointer to rows of `COLUMNS` numbers
NodeFunction = Callable[[Table], int]
_SIGNATURE = types.int64(types.CPointer(types.float64))

W, A, C, DW, DA, DC = range(6)  # a node's w, a and c, then their derivatives in ln ρ
COLUMNS, MOST_NODES = 6, 2000


class Request(NamedTuple):
    """What nodes are wanted for. All but ρ only guide the quadrature, so that few nodes are enough."""

    rho: float
    burst_u: float  # A and B, thinned by the chance of detection
    burst_s: float
    most_u: float  # the counts to be reached
    most_s: float
    accuracy: float  # 1 is enough to search by; each further unit gains about three digits


RHO, BURST_U, BURST_S, MOST_U, MOST_S, ACCURACY = range(6)


@routine
def request(table: Table) -> Request:
    """The request, which stands in the first row until a node replaces it."""
    return Request(table[RHO], table[BURST_U], table[BURST_S], table[MOST_U], table[MOST_S], table[ACCURACY])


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
def _call(_: Any, function: Any, table: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        data = context.make_array(table)(context, builder, args[1]).data
        kind = ir.FunctionType(ir.IntType(64), [data.type])
        return builder.call(builder.inttoptr(args[0], kind.as_pointer()), [data])

    return types.int64(types.int64, table), generate


@routine
def fill_nodes(function: int, table: np.ndarray) -> int:
    """Call the node function at the `address` given."""
    return _call(function, table)  # type: ignore[call-arg]


def cumulants(nodes: NodeFunction, ratios: np.ndarray) -> np.ndarray:
    """(2, ratios, species): the first two factorial cumulants, Σ w a and 2 Σ w a², at W = A = B = 1."""
    fill, table = callback(nodes, _SIGNATURE).ctypes, np.empty((MOST_NODES, COLUMNS))
    out = np.empty((2, len(ratios), 2))
    for i, rho in enumerate(ratios):
        table[0] = Request(rho, 0.0, 0.0, 2.0, 2.0, 3.0)
        used = table[: fill(table.ctypes.data_as(fill.argtypes[0]))]
        out[:, i] = used[:, W] @ used[:, [A, C]], 2 * used[:, W] @ used[:, [A, C]] ** 2
    return out
