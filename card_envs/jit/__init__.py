"""Compiling with Numba: the decorators for all compiled code.

Compiled code checks no bounds, and signed overflow is undefined in it, as in C: wrap only in
`np.uint64`. With the variable `CARD_ENVS_CHECKED=1`, it raises for both instead.
"""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numpy as np

from .dispatch import Compiled, Formula

__all__ = ["allocating", "compiled", "formula", "holding_the_gil", "inlined", "int64"]

# For compiled code, in which `int` leaves an unsigned or narrow integer as it is.
int64: Callable[[Any], int] = cast(Any, np.int64)

Function = TypeVar("Function", bound=Callable[..., Any])


def compiled(function: Function) -> Function:
    """Compile `function` on first use. It may not create or return arrays."""
    return _compile(function, _nrt=False)


def inlined(function: Function) -> Function:
    """Like `compiled`, for a small function on a hot path that is worth copying into callers."""
    return _compile(function, _nrt=False, forceinline=True)


def formula(function: Function) -> Function:
    """Like `inlined`, but a call from Python runs the plain function and compiles nothing."""
    return _compile(function, Formula, _nrt=False, forceinline=True)


def holding_the_gil(function: Function) -> Function:
    """Like `compiled`, for a function that Python calls and that uses `new_arrays.py`."""
    return _compile(function, _nrt=False, nogil=False)


def allocating(function: Function) -> Function:
    """Like `compiled`, for a function that creates arrays or assigns one array to another."""
    return _compile(function, _nrt=True)


def _compile(function: Function, kind: type[Compiled] = Compiled, **options: Any) -> Function:
    return cast(Function, kind(function, targetoptions=options))
