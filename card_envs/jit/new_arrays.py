"""NumPy arrays that compiled code makes for Python, several times as fast as Numba's own.

Only a function marked `@holding_the_gil` may call these.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.np.numpy_support import as_dtype

from .intrinsics import intrinsic

_DATA_OFFSET = object.__basicsize__  # NumPy's C API has an array's data as its first field


@intrinsic
def new_array(typing: Any, size: Any, kind: Any) -> Any:
    """Like `np.empty`. It is never freed unless `hand_over` gives it to Python."""
    array_type = types.Array(kind.dtype, 1, "C")

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        pointer, c_int, element = cgutils.voidptr_t, ir.IntType(32), as_dtype(kind.dtype)
        shape = builder.bitcast(cgutils.alloca_once_value(builder, arguments[0]), pointer)
        values = c_int(1), shape, pointer(None), pointer(None), c_int(element.num), c_int(0)
        prototype = ir.FunctionType(pointer, [each.type for each in values])
        constructor = cgutils.get_or_insert_function(builder.module, prototype, "numba_ndarray_new")
        instance = builder.call(constructor, values)
        with cgutils.if_unlikely(builder, cgutils.is_null(builder, instance)):
            context.call_conv.return_exc(builder)
        array, width = context.make_array(array_type)(context, builder), element.itemsize
        field = cgutils.pointer_add(builder, instance, _DATA_OFFSET, array.data.type.as_pointer())
        data, stride = builder.load(field), cgutils.intp_t(width)
        layout = {"shape": arguments[:1], "strides": [stride], "itemsize": stride}
        context.populate_array(array, data=data, meminfo=None, parent=instance, **layout)
        return array._getvalue()

    return array_type(types.intp, kind), generate


@intrinsic
def hand_over(typing: Any, array: Any) -> Any:
    """The Python object of a `new_array`. The caller takes over its only reference."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return context.make_array(array)(context, builder, arguments[0]).parent

    return types.Object(np.ndarray)(array), generate
