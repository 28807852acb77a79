"""Sixteen floats at a time. numba does not vectorise short loops well, so these few operations are spelt out.

They compile to whatever the processor has, AVX or NEON. Lanes take + - * /, and a number stands for itself in every
lane. Arrays must be contiguous, and an offset counts items from an array's start. Nothing is bounds-checked.
"""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, lower_cast, models, register_model, type_callable

from scene_nodes.support.compiled import compiled

LANES = 16
_INT = ir.IntType(32)
_FLOATS, _INTS = ir.VectorType(ir.FloatType(), LANES), ir.VectorType(_INT, LANES)
_FAST = ("contract", "reassoc")


class _Lanes(types.Type):
    def __init__(self) -> None:
        super().__init__("lanes")


_LANES = _Lanes()


@register_model(_Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, _FLOATS)


@lower_cast(types.Number, _Lanes)
def _spread(context: Any, builder: Any, kind: Any, _: Any, number: Any) -> Any:
    first = builder.insert_element(_FLOATS(None), context.cast(builder, number, kind, types.float32), _INT(0))
    return builder.shuffle_vector(first, first, _INTS(None))


def _as_lanes(context: Any, builder: Any, signature: Any, arguments: Any) -> list[Any]:
    return [context.cast(builder, each, kind, _LANES) for each, kind in zip(arguments, signature.args, strict=True)]


def _define_operator(operation: Callable, instruction: str) -> None:
    type_callable(operation)(lambda _: lambda first, second: _LANES if _LANES in (first, second) else None)
    for kinds in ((_Lanes, _Lanes), (_Lanes, types.Number), (types.Number, _Lanes)):
        lower_builtin(operation, *kinds)(lambda *call: getattr(call[1], instruction)(*_as_lanes(*call)))


_define_operator(operator.add, "fadd")
_define_operator(operator.sub, "fsub")
_define_operator(operator.mul, "fmul")
_define_operator(operator.truediv, "fdiv")


def _llvm(builder: Any, name: str, result: Any, *arguments: Any, **options: Any) -> Any:
    kind = ir.FunctionType(result, [each.type for each in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, f"llvm.{name}"), arguments, **options)


def _of_each(name: str) -> Any:
    def function(_: Any, lanes: Any) -> tuple[Any, Callable]:
        return _LANES(_LANES), lambda _, builder, __, lanes: _llvm(builder, f"{name}.v{LANES}f32", _FLOATS, *lanes)

    return intrinsic(function)


absolute, floor, root = map(_of_each, ("fabs", "floor", "sqrt"))


@compiled
def aligned_empty(rows: int, columns: int) -> np.ndarray:
    """An array that starts on a cache line, so that no load of 16 floats straddles two."""
    spare = np.empty(rows * columns + LANES, np.float32)
    skipped = (LANES - np.int64(spare.ctypes.data) // 4 % LANES) % LANES
    return spare[skipped : skipped + rows * columns].reshape(rows, columns)


def _address(context: Any, builder: Any, signature: Any, arguments: Any, place: int = 0, count: int = LANES) -> Any:
    """Of `count` items, in the array that is the argument at `place`, from the offset that follows it."""
    data = context.make_array(signature.args[place])(context, builder, arguments[place]).data
    kind = ir.VectorType(context.get_data_type(signature.args[place].dtype), count)
    return builder.bitcast(builder.gep(data, [arguments[place + 1]]), kind.as_pointer())


@intrinsic
def load(_: Any, array: Any, offset: Any) -> tuple[Any, Callable]:
    """From float32, or from signed integers."""

    def emit(*call: Any) -> Any:
        values = call[1].load(_address(*call), align=1)
        return values if values.type == _FLOATS else call[1].sitofp(values, _FLOATS)

    return _LANES(array, types.intp), emit


@intrinsic
def store(_: Any, array: Any, offset: Any, lanes: Any) -> tuple[Any, Callable]:
    """To float32, or rounded towards zero to signed integers."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        kind = ir.VectorType(context.get_data_type(array.dtype), LANES)
        values = arguments[2] if kind == _FLOATS else builder.fptosi(arguments[2], kind)
        builder.store(values, _address(context, builder, signature, arguments), align=1)

    return types.void(array, types.intp, _LANES), emit


@intrinsic
def spread(_: Any, number: Any) -> tuple[Any, Callable]:
    """The number in every lane."""
    return _LANES(number), lambda *call: _as_lanes(*call)[0]


@intrinsic
def add_product(_: Any, total: Any, first: Any, second: Any) -> tuple[Any, Callable]:
    """total + first * second, in one step even where arithmetic is otherwise exact."""

    def emit(*call: Any) -> Any:
        return _llvm(call[1], f"fmuladd.v{LANES}f32", _FLOATS, *reversed(_as_lanes(*call)))

    return _LANES(total, first, second), emit


@intrinsic
def total_of(_: Any, lanes: Any) -> tuple[Any, Callable]:
    def emit(_: Any, builder: Any, __: Any, arguments: Any) -> Any:
        zero = ir.FloatType()(0)
        return _llvm(builder, f"vector.reduce.fadd.v{LANES}f32", zero.type, zero, *arguments, fastmath=_FAST)

    return types.float32(_LANES), emit


@intrinsic
def if_above(_: Any, value: Any, bound: Any, then: Any, otherwise: Any) -> tuple[Any, Callable]:
    """In each lane, `then if value > bound else otherwise`."""

    def emit(*call: Any) -> Any:
        value, bound, *choices = _as_lanes(*call)
        return call[1].select(call[1].fcmp_ordered(">", value, bound), *choices)

    return _LANES(value, bound, then, otherwise), emit


@intrinsic
def pixel_pairs(_: Any, image: Any, row: Any, places: Any, first: Any) -> tuple[Any, Callable]:
    """The six bytes of two neighbouring pixels, at each of 16 `places` from `first`. These count bytes from `row`."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        call, halves = (context, builder, signature, arguments), [_INTS(None), _INTS(None)]
        start = builder.bitcast(_address(*call), ir.IntType(8).as_pointer())
        offsets = builder.bitcast(_address(*call, 2), _INT.as_pointer())
        for lane in map(_INT, range(LANES)):
            pair = builder.gep(start, [builder.load(builder.gep(offsets, [lane]))])
            for half in range(2):  # Bytes 0 to 3 and 2 to 5, so that nothing past the pair is read.
                word = builder.bitcast(builder.gep(pair, [_INT(2 * half)]), _INT.as_pointer())
                halves[half] = builder.insert_element(halves[half], builder.load(word, align=1), lane)
        shifted = [builder.lshr(halves[byte // 3], _INTS(8 * (byte % 3 + byte // 3))) for byte in range(6)]
        samples = [builder.sitofp(builder.and_(each, _INTS(255)), _FLOATS) for each in shifted]
        return context.make_tuple(builder, signature.return_type, samples)

    return types.UniTuple(_LANES, 6)(image, types.intp, places, types.intp), emit


@intrinsic
def products(_: Any, first: Any, first_offset: Any, second: Any, second_offset: Any) -> tuple[Any, Callable]:
    """Of 32 pairs of int16, with two to a lane. A processor does these twice as fast as floats."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        call, wide = (context, builder, signature, arguments), ir.VectorType(_INT, 2 * LANES)
        each = builder.mul(
            *(builder.sext(builder.load(_address(*call, at, 2 * LANES), align=2), wide) for at in (0, 2))
        )
        even, odd = (builder.shuffle_vector(each, each, _INTS(list(range(at, 2 * LANES, 2)))) for at in (0, 1))
        return builder.sitofp(builder.add(even, odd), _FLOATS)

    return _LANES(first, types.intp, second, types.intp), emit
