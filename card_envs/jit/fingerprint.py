"""A hash of everything that Numba reads to compile a function, whichever package it is in.

It covers the function's bytecode and the value of every global and closure variable that it names,
recursively through the functions among those. It leaves out comments and docstrings. Numba's own
cache checks only the date of the function's file, and so misses a change in what it calls.
"""

import ast
import hashlib
import opcode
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

# These are hashed by their version, and their code is not followed.
_LIBRARIES = {"numba", "llvmlite", "numpy", *sys.stdlib_module_names}
# The modules of this package that shape the machine code of every function.
_COMPILER_MODULES = ("cache", "checking", "dispatch")
_READS_A_CONSTANT = frozenset(opcode.hasconst)


def fingerprint(*values: Any) -> str:
    digest = hashlib.sha256(_toolchain())
    for piece in _Walk().pieces([checking.is_on(), *values]):
        digest.update(piece if isinstance(piece, bytes) else f"{piece!r}\0".encode())
    return digest.hexdigest()


def code_used(functions: Any) -> list[CodeType]:
    """The bytecode of some functions, and of all that they may call."""
    walk = _Walk()
    for _ in walk.pieces(functions):
        pass
    return walk.code


@cache
def _toolchain() -> bytes:
    config: Any = numba.config
    versions = sys.version, numba.__version__, llvmlite.__version__, np.__version__
    settings = config.OPT, config.BOUNDSCHECK
    own_code = [_source(str(Path(__file__).with_stem(name))) for name in _COMPILER_MODULES]
    return hashlib.sha256(repr((versions, settings, own_code)).encode()).digest()


@cache
def _source(path: str) -> bytes:
    """A hash of a module's syntax tree, without its docstrings."""
    source = Path(path).read_bytes() if Path(path).is_file() else b""
    try:
        tree = ast.parse(source)
    except (SyntaxError, ValueError):  # an extension module
        return hashlib.sha256(source).digest()
    _remove_docstrings(tree)
    return hashlib.sha256(ast.dump(tree, annotate_fields=False).encode()).digest()


def _remove_docstrings(node: Any) -> None:
    if hasattr(node, "body"):
        node.body = [
            statement
            for statement in node.body
            if not (isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant))
        ]
        for statement in node.body:
            _remove_docstrings(statement)


@cache
def _without_docstring(code: CodeType) -> tuple[bytes, tuple[int, ...]]:
    """The bytecode with its constants renumbered by first use, and their original indices.

    A docstring is a constant that no instruction reads, but it shifts the indices of the others.
    """
    if len(code.co_consts) > 256:  # an index then spans several instructions
        return code.co_code, tuple(range(len(code.co_consts)))
    bytecode = bytearray(code.co_code)
    indices: dict[int, int] = {}
    for place in range(0, len(bytecode), 2):
        if bytecode[place] in _READS_A_CONSTANT:
            bytecode[place + 1] = indices.setdefault(bytecode[place + 1], len(indices))
    return bytes(bytecode), tuple(indices)


def is_library(module_name: str | None) -> bool:
    return (module_name or "").partition(".")[0] in _LIBRARIES


def names_in(code: CodeType) -> list[str]:
    inner = (each for each in code.co_consts if isinstance(each, CodeType))
    return [*code.co_names, *(name for each in inner for name in names_in(each))]


class _Walk:
    def __init__(self) -> None:
        self.visited: dict[int, tuple[int, Any]] = {}
        self.code: list[CodeType] = []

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
            self.code.append(value)
            bytecode, constants = _without_docstring(value)
            yield value.co_qualname, bytecode, value.co_names, value.co_varnames
            # The checked build has line numbers in its messages.
            yield value.co_exceptiontable, checking.is_on() and list(value.co_lines())
            yield from self.pieces([value.co_consts[index] for index in constants])
        elif isinstance(value, Dispatcher | _Intrinsic | FunctionType | type):
            yield from self._once(value)
        else:
            yield sorted(map(repr, value)) if isinstance(value, frozenset) else value

    def _once(self, value: Any) -> Iterator[Any]:
        if id(value) in self.visited:
            yield self.visited[id(value)][0]
            return
        self.visited[id(value)] = len(self.visited), value
        if isinstance(value, Dispatcher):
            yield sorted(value.targetoptions.items()), value.locals
            yield from self._function(value.py_func)
        elif isinstance(value, _Intrinsic):
            yield from self.pieces(value._defn)
        elif is_library(value.__module__):
            yield value.__module__, value.__qualname__
        else:
            # An `@overload` elsewhere in its module may define what Numba compiles for it.
            module = sys.modules.get(value.__module__)
            yield value.__qualname__, _source(getattr(module, "__file__", None) or "")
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
                # Dropping the name stops an endless walk through modules that import each other.
                yield from self.pieces(namespace[name], tuple(n for n in names if n != name))
