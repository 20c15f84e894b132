"""A dense float32 layer. It sums in a fixed order, so every processor gives the same bits."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils

from .intrinsics import intrinsic


@intrinsic
def layer(typing: Any, units: Any, bias: Any, inputs: Any, weights: Any) -> Any:
    """`units[:] = bias + inputs @ weights`, where `weights` is a struct's field of fixed shape."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        out, biases, given, rows = (
            context.make_array(kind)(context, builder, each)
            for kind, each in zip(signature.args, arguments, strict=True)
        )
        vector = ir.VectorType(ir.FloatType(), weights.shape[1])
        broadcast = ir.Constant(ir.VectorType(ir.IntType(32), vector.count), None)

        def row_of(array: Any, row: Any) -> Any:
            place = builder.mul(row, row.type(vector.count))
            return builder.bitcast(builder.gep(array.data, [place]), vector.as_pointer())

        zero = given.nitems.type(0)
        sums = cgutils.alloca_once_value(builder, builder.load(row_of(biases, zero), align=4))
        with cgutils.for_range(builder, given.nitems) as loop:
            factor = builder.load(builder.gep(given.data, [loop.index]))
            factors = builder.insert_element(ir.Constant(vector, None), factor, ir.IntType(32)(0))
            factors = builder.shuffle_vector(factors, factors, broadcast)
            terms = builder.fmul(factors, builder.load(row_of(rows, loop.index), align=4))
            builder.store(builder.fadd(builder.load(sums), terms), sums)
        builder.store(builder.load(sums), row_of(out, zero), align=4)

    return types.void(units, bias, inputs, weights), generate
