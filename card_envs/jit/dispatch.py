"""Numba dispatchers with two forms: an entry point for Python, and a part for compiled callers.

Numba optimizes every function separately, wraps it for Python and turns it into machine code, and
does so again for each integer width and each literal that it is passed. Most of our functions are
only called by others. Doing that work for the outermost function alone halves the compile time.
"""

from collections.abc import Callable
from types import FunctionType, SimpleNamespace
from typing import Any

from numba.core import codegen, compiler, config, types
from numba.core.compiler_lock import global_compiler_lock
from numba.core.registry import CPUDispatcher

from . import checking
from .cache import DiskCache
from .fingerprint import fingerprint
from .mistakes import CompileError, explained, is_users

_OPTIONS = {"nopython": True, "nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}


class _Pipeline(compiler.Compiler):
    def compile_extra(self, func: Any) -> Any:
        try:
            return super().compile_extra(func)
        except Exception as error:
            if isinstance(error, CompileError) or not is_users(func):
                raise
            raise explained(error, func, self.state.args, self.state.flags.nrt) from None

    def define_pipelines(self) -> Any:
        # Numba numbers its symbols in each process, so code cached by two processes could hold
        # different functions of one name. Naming them by their contents prevents that.
        function = self.state.func_id
        function.unique_id = int(fingerprint(function.func, self.state.args)[:16], 16)
        (pipeline,) = super().define_pipelines()
        return [checking.with_checks(pipeline, self.state) if checking.is_on() else pipeline]


class _LinkOnlyLibrary(codegen.JITCodeLibrary):
    """LLVM code that is only ever linked into other code."""

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True

    def get_pointer_to_function(self, name: str) -> int:
        self._ensure_finalized()
        return 0

    @property
    def codegen(self) -> Any:
        return SimpleNamespace(set_env=lambda name, environment: None)


class _PartPipeline(_Pipeline):
    def define_pipelines(self) -> Any:
        state = self.state
        state.library = _LinkOnlyLibrary(state.targetctx.codegen(), state.func_id.func_qualname)
        return super().define_pipelines()


class Widening:
    """A mixin for a dispatcher, which then takes every narrow integer as an `int64`."""

    overloads: dict[Any, Any]

    def get_call_template(self, args: Any, kws: Any) -> Any:
        keywords = {name: _widened(kind) for name, kind in dict(kws).items()}
        template, parameters, args, kws = super().get_call_template(  # type: ignore[misc]
            tuple(map(_widened, args)), keywords
        )
        # Numba would choose among all signatures so far, including other games' states.
        template.cases = [self.overloads[tuple(args)].signature]
        return template, parameters, args, kws


class _Part(Widening, CPUDispatcher):
    pass


def _widened(kind: Any) -> Any:
    kind = types.unliteral(kind)
    return types.int64 if isinstance(kind, types.Integer) and kind.bitwidth < 64 else kind


class Compiled(CPUDispatcher):
    """Between compiled functions, every integer narrower than 64 bits is passed as an `int64`."""

    def __init__(
        self, py_func: Callable[..., Any], locals: Any = None, targetoptions: Any = None
    ) -> None:
        super().__init__(py_func, {}, _OPTIONS | targetoptions, pipeline_class=_Pipeline)
        self._cache = DiskCache(self)
        self._parts: dict[str, _Part] = {}

    @property
    def _numba_type_(self) -> Any:
        """The part that compiled callers link to."""
        version = fingerprint(self)
        if version not in self._parts:
            options = self.targetoptions | {"no_cpython_wrapper": True}
            copy = _copy(self.py_func, self.py_func.__globals__)
            self._parts[version] = _Part(copy, {}, options, pipeline_class=_PartPipeline)
        return types.Dispatcher(self._parts[version])

    @global_compiler_lock
    def compile(self, sig: Any) -> Any:
        # Our code cannot run as Python, so `NUMBA_DISABLE_JIT` holds only for the caller's own.
        disabled, config.DISABLE_JIT = config.DISABLE_JIT, 0
        try:
            return super().compile(sig)
        except CompileError as error:
            raise error.with_traceback(None) from None  # without Numba's hundred frames
        finally:
            config.DISABLE_JIT = disabled

    def add_overload(self, cres: Any) -> None:
        # `print` needs a part's environment, and only the entry point can register it.
        for environment in cres._find_referenced_environments():
            cres.codegen.set_env(environment.env_name, environment)
        super().add_overload(cres)

    def machine_code(self, *arguments: Any) -> Callable[..., Any]:
        """The entry point for these arguments' types. Calls to it skip Numba's type checks."""
        return self.compile(tuple(map(self.typeof_pyval, arguments)))

    def with_globals(self, namespace: dict[str, Any]) -> "Compiled":
        return Compiled(_copy(self.py_func, namespace), targetoptions=self.targetoptions)


class Formula(Compiled):
    def __call__(self, *arguments: Any) -> Any:
        return self.py_func(*arguments)


class Checked(Compiled):
    """Always compiles in the checked build, together with all that it calls."""

    def compile(self, sig: Any) -> Any:
        with checking.switched_on():
            return super().compile(sig)


def as_compiled(function: Any) -> Compiled:
    """Another package's functions may be plain Python, or decorated with `numba.njit`."""
    if isinstance(function, Compiled):
        return function
    return Compiled(getattr(function, "py_func", function), targetoptions={"_nrt": True})


def _copy(function: Any, namespace: dict[str, Any]) -> FunctionType:
    code, defaults, closure = function.__code__, function.__defaults__, function.__closure__
    return FunctionType(code, namespace, function.__name__, defaults, closure)
