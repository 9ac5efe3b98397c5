"""Vectors of eight doubles for Numba code.

The likelihood's inner loops are two to four vectors long, too short for the auto-vectoriser to pay off.
LLVM maps these onto whatever registers the processor has. Arrays are contiguous float64 and are indexed
flat, in doubles, without bounds checks.
"""

import operator
from typing import Any

import numpy as np
from llvmlite import ir
from numba import extending, types
from numba.extending import models, overload, register_model

from analysis.compiled import routine

intrinsic: Any = extending.intrinsic  # callers leave out the first argument, which its stubs do not know

LANES = 8
_VECTOR = ir.VectorType(ir.DoubleType(), LANES)


class _VectorType(types.Type):
    pass


_vector = _VectorType("float64x8")


@register_model(_VectorType)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, _VECTOR)


def _address(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    data = context.make_array(signature.args[0])(context, builder, args[0]).data
    return builder.bitcast(builder.gep(data, [args[1]]), _VECTOR.as_pointer())


def _shuffle(builder: Any, first: Any, second: Any, lanes: list[int]) -> Any:
    return builder.shuffle_vector(first, second, ir.Constant(ir.VectorType(ir.IntType(32), LANES), lanes))


@intrinsic
def load(_: Any, array: Any, index: Any) -> Any:
    """`load(array, index)`: the eight doubles from `index` on."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(_address(context, builder, signature, args), align=8)

    return _vector(array, types.intp), generate


@intrinsic
def store(_: Any, array: Any, index: Any, value: Any) -> Any:
    """`store(array, index, vector)`."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        builder.store(args[2], _address(context, builder, signature, args), align=8)

    return types.void(array, types.intp, _vector), generate


@intrinsic
def splat(_: Any, value: Any) -> Any:
    """`splat(number)`: that number in every lane."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        first = builder.insert_element(ir.Constant(_VECTOR, None), args[0], ir.IntType(32)(0))
        return _shuffle(builder, first, first, [0] * LANES)

    return _vector(types.float64), generate


@intrinsic
def lane(_: Any, vector: Any, index: Any) -> Any:
    """`lane(vector, index)`: one of its numbers."""
    return types.float64(
        _vector, types.intp
    ), lambda context, builder, signature, args: builder.extract_element(*args)


@intrinsic
def totals(_: Any, a: Any, b: Any, c: Any, d: Any) -> Any:
    """`totals(a, b, c, d)`: the sum of each vector, in lanes 0 to 3, and zeros in the rest."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        def fold(first: Any, second: Any, lanes: list[int], distance: int) -> Any:
            partners = [index + distance for index in lanes]
            return builder.fadd(*(_shuffle(builder, first, second, pick) for pick in (lanes, partners)))

        pairs = [0, 8, 2, 10, 4, 12, 6, 14]
        first, second = fold(args[0], args[1], pairs, 1), fold(args[2], args[3], pairs, 1)
        halves = fold(first, second, [0, 1, 8, 9, 4, 5, 12, 13], 2)
        return fold(halves, ir.Constant(_VECTOR, None), [0, 1, 2, 3, 8, 8, 8, 8], 4)

    return _vector(_vector, _vector, _vector, _vector), generate


def _define(symbol: Any, instruction: str) -> None:
    @intrinsic
    def apply(_: Any, left: Any, right: Any) -> Any:
        return _vector(_vector, _vector), lambda context, builder, signature, args: getattr(
            builder, instruction
        )(*args, flags=("contract",))

    @overload(symbol)
    def choose(left, right):  # type: ignore[no-untyped-def]  # Numba wants the lambda's exact signature
        return (lambda left, right: apply(left, right)) if left == right == _vector else None


for _symbol, _instruction in ((operator.add, "fadd"), (operator.sub, "fsub"), (operator.mul, "fmul")):
    _define(_symbol, _instruction)


@routine
def aligned(size: int) -> np.ndarray:
    """An uninitialised array that starts on a cache line, so that no vector straddles two."""
    spare = np.empty(size + LANES)
    skip = -np.int64(spare.ctypes.data >> 3) % LANES
    return spare[skip : skip + size]
