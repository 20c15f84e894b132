"""A layer of a network in floats, with its sums in registers and in one order on any processor."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils

from .intrinsics import intrinsic


@intrinsic
def layer(typing: Any, units: Any, start: Any, inputs: Any, weights: Any) -> Any:
    """`units` become `start` plus each input times its row of `weights`, a record's field."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        to, first, given, rows = (
            context.make_array(kind)(context, builder, each)
            for kind, each in zip(signature.args, arguments, strict=True)
        )
        vector = ir.VectorType(ir.FloatType(), weights.shape[1])
        spread = ir.Constant(ir.VectorType(ir.IntType(32), vector.count), None)

        def row_of(array: Any, row: Any) -> Any:
            place = builder.mul(row, row.type(vector.count))
            return builder.bitcast(builder.gep(array.data, [place]), vector.as_pointer())

        zero = given.nitems.type(0)
        sums = cgutils.alloca_once_value(builder, builder.load(row_of(first, zero), align=4))
        with cgutils.for_range(builder, given.nitems) as loop:
            factor = builder.load(builder.gep(given.data, [loop.index]))
            factors = builder.insert_element(ir.Constant(vector, None), factor, ir.IntType(32)(0))
            factors = builder.shuffle_vector(factors, factors, spread)
            terms = builder.fmul(factors, builder.load(row_of(rows, loop.index), align=4))
            builder.store(builder.fadd(builder.load(sums), terms), sums)
        builder.store(builder.load(sums), row_of(to, zero), align=4)

    return types.void(units, start, inputs, weights), generate
