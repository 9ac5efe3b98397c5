"""Vectors of 64 bytes for Numba code: 8 doubles or 16 singles, each in a *lane*.

The likelihood's recursion is sequential, but the same for every parameter set and stratum of cells, so it
runs for many of them at once. LLVM maps these vectors onto whatever registers the processor has. They
take + − * /, with each other or with a number. Nothing here checks bounds.
"""

import operator
from typing import Any

import numpy as np
from llvmlite import ir
from numba import extending, types
from numba.core import cgutils
from numba.extending import lower_builtin, models, register_model, type_callable

intrinsic: Any = extending.intrinsic  # callers leave out the first argument, which its stubs do not know

Vector = Any
Vectors = Any  # a pointer, indexed in vectors
_BYTES = 64


def lanes(dtype: type) -> int:
    """How many numbers a vector holds."""
    return _BYTES // np.dtype(dtype).itemsize


def empty_vectors(count: int, dtype: type) -> np.ndarray:
    """(count, lanes), uninitialised, with each row on a cache line of its own as `vectors` requires."""
    spare = np.empty((count + 1) * _BYTES, np.uint8)
    skip = -spare.ctypes.data % _BYTES
    return spare[skip : skip + count * _BYTES].view(dtype).reshape(count, -1)


class _VectorType(types.Type):
    def __init__(self, number: Any) -> None:
        super().__init__(f"{number}_vector")
        self.number, self.lanes = number, 8 * _BYTES // number.bitwidth
        self.floats = ir.VectorType(ir.DoubleType() if number.bitwidth == 64 else ir.FloatType(), self.lanes)
        self.integers = ir.VectorType(ir.IntType(number.bitwidth), self.lanes)
        self.format = np.finfo(number.name)

    def constant(self, value: int) -> Any:
        return ir.Constant(self.integers, [value] * self.lanes)


@register_model(_VectorType)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: _VectorType) -> None:
        super().__init__(manager, vector, vector.floats)


def _as_vectors(context: Any, builder: Any, signature: Any, args: Any) -> list[Any]:
    """The arguments of a call that returns a vector, with each number copied into all lanes."""
    vector, first = signature.return_type, ir.IntType(32)(0)
    values = []
    for kind, value in zip(signature.args, args, strict=True):
        if kind != vector:
            number = context.cast(builder, value, kind, vector.number)
            value = builder.insert_element(ir.Constant(vector.floats, None), number, first)
            value = builder.shuffle_vector(value, value, ir.VectorType(first.type, vector.lanes)(None))
        values.append(value)
    return values


def _define(symbol: Any, instruction: str) -> None:
    @type_callable(symbol)
    def result_type(_: Any) -> Any:
        return lambda left, right: next(
            (kind for kind in (left, right) if isinstance(kind, _VectorType)), None
        )

    @lower_builtin(symbol, _VectorType, _VectorType)
    @lower_builtin(symbol, _VectorType, types.Number)
    @lower_builtin(symbol, types.Number, _VectorType)
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return getattr(builder, instruction)(
            *_as_vectors(context, builder, signature, args), flags=("contract",)
        )


for _name, _instruction in {"add": "fadd", "sub": "fsub", "mul": "fmul", "truediv": "fdiv"}.items():
    _define(getattr(operator, _name), _instruction)
    _define(getattr(operator, f"i{_name}"), _instruction)


@intrinsic
def vectors(_: Any, array: Any) -> Any:
    """`vectors(array)`: the rows of an array from `empty_vectors`, to read and write as vectors."""
    pointer = types.CPointer(_VectorType(array.dtype))

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        data = context.make_array(array)(context, builder, args[0]).data
        return builder.bitcast(data, context.get_value_type(pointer))

    return pointer(array), generate


@intrinsic
def splat(_: Any, like: Any, number: Any) -> Any:
    """`splat(like, number)`: that number in every lane of a vector of the kind of `like`."""
    return like(like, number), lambda *call: _as_vectors(*call)[1]


@intrinsic
def where_above(_: Any, vector: Any, threshold: Any, then: Any, otherwise: Any) -> Any:
    """`where_above(vector, threshold, then, otherwise)`, lane by lane. NaN is not above anything."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        values = _as_vectors(context, builder, signature, args)
        return builder.select(builder.fcmp_ordered(">", *values[:2]), *values[2:])

    return vector(vector, threshold, then, otherwise), generate


@intrinsic
def any_positive(_: Any, vector: Any) -> Any:
    """`any_positive(vector)`."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        positive = builder.fcmp_ordered(">", args[0], ir.Constant(vector.floats, None))
        return cgutils.is_not_null(builder, builder.bitcast(positive, ir.IntType(vector.lanes)))

    return types.boolean(vector), generate


@intrinsic
def rounded(_: Any, vector: Any) -> Any:
    """`rounded(vector)`: the nearest whole numbers."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        kind = ir.FunctionType(vector.floats, [vector.floats])
        name = f"llvm.rint.v{vector.lanes}f{vector.number.bitwidth}"
        return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), args)

    return vector(vector), generate


@intrinsic
def power_of_two(_: Any, vector: Any) -> Any:
    """`power_of_two(whole_numbers)`, which is 0 where a float cannot hold it."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        biased = builder.add(
            builder.fptosi(args[0], vector.integers), vector.constant(vector.format.maxexp - 1)
        )
        bits = builder.shl(biased, vector.constant(vector.format.nmant))
        lowest = ir.Constant(vector.floats, [float(vector.format.minexp)] * vector.lanes)
        held = builder.select(builder.fcmp_ordered(">=", args[0], lowest), bits, vector.constant(0))
        return builder.bitcast(held, vector.floats)

    return vector(vector), generate


@intrinsic
def binary_exponent(_: Any, vector: Any) -> Any:
    """`binary_exponent(vector)`: ⌊log2⌋ of positive numbers."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        biased = builder.lshr(builder.bitcast(args[0], vector.integers), vector.constant(vector.format.nmant))
        return builder.sitofp(builder.sub(biased, vector.constant(vector.format.maxexp - 1)), vector.floats)

    return vector(vector), generate
