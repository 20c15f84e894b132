"""A hash of all that Numba reads to compile a function, whichever package it is in.

That is the function's code, and the value of every global and closure variable that the code names,
and so on through the functions among those. Numba's own cache looks at one file's date.
"""

import hashlib
import sys
from collections.abc import Iterator
from enum import EnumMeta
from functools import cache
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import llvmlite
import numba
import numpy as np
from numba.core import types
from numba.core.dispatcher import Dispatcher
from numba.core.extending import _Intrinsic

from . import checking

# Their versions stand for their contents.
_LIBRARIES = {"numba", "llvmlite", "numpy", *sys.stdlib_module_names}


def fingerprint(*values: Any) -> str:
    digest = hashlib.sha256(_toolchain())
    for piece in _Walk().pieces([checking.is_on(), *values]):
        digest.update(piece if isinstance(piece, bytes) else f"{piece!r}\0".encode())
    return digest.hexdigest()


def functions_used(function: Any) -> list[Dispatcher]:
    """A compiled function, and all those that it may call."""
    walk = _Walk()
    for _ in walk.pieces(function):
        pass
    return [value for _, value in walk.met.values() if isinstance(value, Dispatcher)]


@cache
def _toolchain() -> bytes:
    config: Any = numba.config
    versions = sys.version, numba.__version__, llvmlite.__version__, np.__version__
    settings = config.OPT, config.BOUNDSCHECK
    own_code = [path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py"))]
    return hashlib.sha256(repr((versions, settings, own_code)).encode()).digest()


@cache
def _source(module_name: str) -> bytes:
    path = Path(getattr(sys.modules.get(module_name), "__file__", None) or "")
    return hashlib.sha256(path.read_bytes()).digest() if path.is_file() else b""


def is_library(module_name: str | None) -> bool:
    return (module_name or "").partition(".")[0] in _LIBRARIES


def names_in(code: CodeType) -> list[str]:
    inner = (each for each in code.co_consts if isinstance(each, CodeType))
    return [*code.co_names, *(name for each in inner for name in names_in(each))]


class _Walk:
    def __init__(self) -> None:
        self.met: dict[int, tuple[int, Any]] = {}

    def pieces(self, value: Any, names: tuple[str, ...] = ()) -> Iterator[Any]:
        """`names` are those that the code at hand may look up in a module."""
        if isinstance(value, tuple | list):
            yield len(value), getattr(value, "_fields", None)
            for each in value:
                yield from self.pieces(each, names)
        elif isinstance(value, np.ndarray | np.generic):
            yield value.dtype, value.shape, value.flags.c_contiguous
            yield value.tobytes()
        elif isinstance(value, ModuleType):
            yield value.__name__
            if not is_library(value.__name__):
                yield from self._looked_up(vars(value), names)
        elif isinstance(value, types.BaseTuple):
            yield getattr(value, "fields", None)
            yield from self.pieces(value.types)
        elif isinstance(value, CodeType):
            yield value.co_qualname, value.co_code, value.co_names, value.co_varnames
            yield value.co_exceptiontable, checking.is_on() and list(value.co_lines())
            yield from self.pieces(value.co_consts)
        elif isinstance(value, Dispatcher | _Intrinsic | FunctionType | type):
            yield from self._once(value)
        else:
            yield sorted(map(repr, value)) if isinstance(value, frozenset) else value

    def _once(self, value: Any) -> Iterator[Any]:
        if id(value) in self.met:
            yield self.met[id(value)][0]
            return
        self.met[id(value)] = len(self.met), value
        if isinstance(value, Dispatcher):
            yield sorted(value.targetoptions.items()), value.locals
            yield from self._function(value.py_func)
        elif isinstance(value, _Intrinsic):
            yield from self.pieces(value._defn)
        elif is_library(value.__module__):
            yield value.__module__, value.__qualname__
        else:
            # A class or plain function can mean more to Numba than it shows, through `@overload`.
            yield value.__qualname__, _source(value.__module__)
            if isinstance(value, FunctionType):
                yield from self._function(value)
            else:
                yield getattr(value, "_fields", None), getattr(value, "_field_defaults", None)
                yield list(value) if isinstance(value, EnumMeta) else None

    def _function(self, function: Any) -> Iterator[Any]:
        names = tuple(dict.fromkeys(names_in(function.__code__)))
        enclosed = [cell.cell_contents for cell in function.__closure__ or ()]
        yield function.__module__
        yield from self.pieces([function.__code__, function.__defaults__, *enclosed], names)
        yield from self._looked_up(function.__globals__, names)

    def _looked_up(self, namespace: dict[str, Any], names: tuple[str, ...]) -> Iterator[Any]:
        for name in names:
            if name in namespace:
                yield name
                # Leaving the name out ends the walk through modules that import each other.
                yield from self.pieces(namespace[name], tuple(n for n in names if n != name))
