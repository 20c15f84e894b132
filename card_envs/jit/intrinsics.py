"""Portable LLVM instructions that Numba lacks, or does not vectorize short loops into.

Writing observations and masks is most of the cost of a step. None of these checks bounds.
"""

from typing import Any

from llvmlite import ir
from numba import extending, types
from numba.core import cgutils

BLOCK = 16
_LINE = 64  # the bytes of a cache line

intrinsic: Any = extending.intrinsic  # callers leave out the first parameter

_BYTE, _INT, _FLOAT = ir.IntType(8), ir.IntType(32), ir.FloatType()


def _vector(element: Any, values: list[Any]) -> Any:
    return ir.Constant(ir.VectorType(element, len(values)), values)


def _address(context: Any, builder: Any, kind: Any, array: Any, index: Any, vector: Any) -> Any:
    data = context.make_array(kind)(context, builder, array).data
    return builder.bitcast(builder.gep(data, [index]), vector.as_pointer())


def _as_floats(builder: Any, integers: Any) -> Any:
    return builder.sitofp(integers, ir.VectorType(_FLOAT, integers.type.count))


@intrinsic
def write_quarters(typing: Any, out: Any, start: Any, packed: Any) -> Any:
    """`out[start + i]` becomes a quarter of the `i`th four bits of `packed`, for `i` below 15."""
    fields = BLOCK - 1

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        array, index, number = arguments
        low, high = (
            builder.trunc(builder.lshr(number, number.type(shift)), _INT) for shift in (0, 32)
        )
        halves = builder.insert_element(_vector(_INT, [0, 0]), low, _INT(0))
        halves = builder.insert_element(halves, high, _INT(1))
        lanes = builder.shuffle_vector(
            halves, halves, _vector(_INT, [i // 8 for i in range(BLOCK)])
        )
        lanes = builder.lshr(lanes, _vector(_INT, [4 * (i % 8) for i in range(BLOCK)]))
        lanes = _as_floats(builder, builder.and_(lanes, _vector(_INT, [15] * BLOCK)))
        lanes = builder.fmul(lanes, _vector(_FLOAT, [0.25] * BLOCK))
        # No register has 15 lanes, so two stores of 8 overlap by one.
        for first in (0, fields - 8):
            part = builder.shuffle_vector(lanes, lanes, _vector(_INT, [*range(first, first + 8)]))
            place = builder.add(index, index.type(first))
            address = _address(context, builder, signature.args[0], array, place, part.type)
            builder.store(part, address, align=4)

    return types.void(out, types.int64, types.int64), generate


@intrinsic
def write_block(typing: Any, out: Any, start: Any, source: Any, first: Any, most: Any) -> Any:
    """`out[start + i]` becomes `(source[first + i] + 1) / most` for a `BLOCK` of bytes."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        array, index, byte_array, byte_index, divisor = arguments
        block = ir.VectorType(_BYTE, BLOCK)
        address = _address(context, builder, signature.args[2], byte_array, byte_index, block)
        lanes = builder.zext(builder.load(address, align=1), ir.VectorType(_INT, BLOCK))
        lanes = _as_floats(builder, builder.add(lanes, _vector(_INT, [1] * BLOCK)))
        divisors = builder.insert_element(_vector(_FLOAT, [0.0]), divisor, _INT(0))
        divisors = builder.shuffle_vector(divisors, divisors, _vector(_INT, [0] * BLOCK))
        lanes = builder.fdiv(lanes, divisors)
        address = _address(context, builder, signature.args[0], array, index, lanes.type)
        builder.store(lanes, address, align=4)

    return types.void(out, types.int64, source, types.int64, types.float32), generate


@intrinsic
def write_bits(typing: Any, out: Any, start: Any, bits: Any) -> Any:
    """`out[start + i]` becomes bit `i` of `bits`, for a `BLOCK` of them."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        array, index, number = arguments
        lanes = builder.insert_element(_vector(_INT, [0]), builder.trunc(number, _INT), _INT(0))
        lanes = builder.shuffle_vector(lanes, lanes, _vector(_INT, [0] * BLOCK))
        lanes = builder.lshr(lanes, _vector(_INT, [*range(BLOCK)]))
        lanes = _as_floats(builder, builder.and_(lanes, _vector(_INT, [1] * BLOCK)))
        address = _address(context, builder, signature.args[0], array, index, lanes.type)
        builder.store(lanes, address, align=4)

    return types.void(out, types.int64, types.int64), generate


@intrinsic
def read_word(typing: Any, source: Any, start: Any) -> Any:
    """Eight bytes as one unsigned integer."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        array, index = arguments
        address = _address(context, builder, signature.args[0], array, index, ir.IntType(64))
        return builder.load(address, align=1)

    return types.uint64(source, types.int64), generate


@intrinsic
def trailing_zeros(typing: Any, number: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.cttz(arguments[0], ir.IntType(1)(0))

    return types.int64(types.int64), generate


@intrinsic
def leading_zeros(typing: Any, number: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.ctlz(arguments[0], ir.IntType(1)(0))

    return types.int64(types.int64), generate


@intrinsic
def assume(typing: Any, fact: Any) -> Any:
    """Let the compiler rely on something that is always true."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.assume(arguments[0])

    return types.void(types.boolean), generate


@intrinsic
def fetch_add(typing: Any, counters: Any, index: Any, amount: Any) -> Any:
    """Add to one of the int64 `counters` atomically, and return what it held."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        array, place, number = arguments
        address = _address(context, builder, signature.args[0], array, place, number.type)
        return builder.atomic_rmw("add", address, number, "acq_rel")

    return types.int64(counters, types.int64, types.int64), generate


@intrinsic
def prefetch_row(typing: Any, rows: Any, row: Any) -> Any:
    """Start to bring a row into the cache. Any row number is safe."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        array = context.make_array(rows)(context, builder, arguments[0])
        size = builder.extract_value(array.strides, 0)
        first = builder.mul(arguments[1], size)
        hints = _INT(0), _INT(2), _INT(1)  # for reading, into L2, as data
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, _INT, _INT, _INT])
        prefetch = builder.module.declare_intrinsic("llvm.prefetch", [cgutils.voidptr_t], kind)
        with cgutils.for_range_slice(builder, size.type(0), size, size.type(_LINE)) as (
            offset,
            _,
        ):
            line = cgutils.pointer_add(
                builder, array.data, builder.add(first, offset), kind.args[0]
            )
            builder.call(prefetch, [line, *hints])

    return types.void(rows, types.int64), generate
