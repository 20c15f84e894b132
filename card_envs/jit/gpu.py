"""Compiles our functions for a GPU with numba-cuda, and launches them on torch's tensors.

A kernel's arguments are flattened to integers: it rebuilds each array from an address and a shape.
That also works for structs, which tensors cannot hold, and saves wrapping each tensor at a launch.
"""

import operator
import warnings
from collections.abc import Callable, Iterator
from functools import cache, lru_cache
from importlib import metadata
from types import CellType, FunctionType, ModuleType
from typing import Any, NamedTuple

import numpy as np
import torch
from numba import cuda, from_dtype, types
from numba.core.dispatcher import Dispatcher
from numba.cuda.dispatcher import CUDADispatcher
from packaging.specifiers import SpecifierSet  # numba-cuda requires it

from .arrays import TensorStructs
from .dispatch import Compiled, Widening
from .fingerprint import is_library, names_in
from .intrinsics import intrinsic

_SUPPORTED = SpecifierSet(">=0.30.4,<0.31")  # as in pyproject.toml; we subclass its dispatcher
_THREADS_PER_BLOCK = 64


def launch(body: Callable[..., None], device: torch.device, count: int, arguments: Any) -> None:
    """Launch on torch's current stream, which orders the kernel with the caller's own work."""
    if not count:
        return
    numbers: list[int] = []
    kinds = _flatten(arguments, numbers)
    with torch.cuda.device(device):
        stream = torch.cuda.current_stream().cuda_stream
        blocks = -(-count // _THREADS_PER_BLOCK)
        _launcher(body, device, kinds, len(numbers), blocks, stream)(count, tuple(numbers))


@cache
def _kernel(body: Callable[..., None], device: torch.device, kinds: Any, size: int) -> Any:
    if (version := metadata.version("numba-cuda")) not in _SUPPORTED:
        raise ImportError(f"numba-cuda is {version}, and must be {_SUPPORTED}")
    device_body, unflatten = _translator(device).copy_of(body), _unflattener(_numba_type(kinds))

    def kernel(count: int, numbers: tuple[int, ...]) -> None:
        row = cuda.grid(1)
        if row < count:
            device_body(row, *unflatten(numbers))

    return cuda.jit(types.void(types.int64, types.UniTuple(types.int64, size)))(kernel)


@lru_cache(maxsize=256)
def _launcher(body: Any, device: Any, kinds: Any, size: int, blocks: int, stream: int) -> Any:
    kernel = _kernel(body, device, kinds, size)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".*Grid size")  # small batches are the caller's choice
        return kernel[blocks, _THREADS_PER_BLOCK, cuda.external_stream(stream) if stream else 0]


def _flatten(value: Any, numbers: list[int]) -> Any:
    """Append the value's integers to `numbers`, and return a description of its type."""
    if isinstance(value, torch.Tensor):
        assert value.is_contiguous()
        numbers += value.data_ptr(), *value.shape
        return _TensorType(value.dtype, value.ndim)
    if isinstance(value, TensorStructs):
        numbers += value.rows.data_ptr(), len(value.rows), value.rows.stride(0)
        return value.kind
    if isinstance(value, tuple):
        return tuple(_flatten(each, numbers) for each in value)
    numbers.append(operator.index(value))
    return int


class _TensorType(NamedTuple):
    kind: torch.dtype
    dimensions: int


def _numba_type(kind: Any) -> Any:
    if isinstance(kind, _TensorType):
        element = np.dtype(str(kind.kind).removeprefix("torch."))
        return types.Array(from_dtype(element), kind.dimensions, "C")
    if isinstance(kind, np.dtype):
        return types.Array(from_dtype(kind), 1, "A")
    return types.int64 if kind is int else types.Tuple(list(map(_numba_type, kind)))


def _unflattener(whole: Any) -> Any:
    """The reverse of `_flatten`, for compiled code."""

    @intrinsic
    def unflatten(typing: Any, numbers: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            each = (builder.extract_value(arguments[0], place) for place in range(len(numbers)))
            return _rebuild(context, builder, whole, each)

        return whole(numbers), generate

    return unflatten


def _rebuild(context: Any, builder: Any, kind: Any, numbers: Iterator[Any]) -> Any:
    if isinstance(kind, types.BaseTuple):
        parts = [_rebuild(context, builder, each, numbers) for each in kind]
        return context.make_tuple(builder, kind, parts)
    if not isinstance(kind, types.Array):
        return next(numbers)
    array, address = context.make_array(kind)(context, builder), next(numbers)
    shape = [next(numbers) for _ in range(kind.ndim)]
    item_size = address.type(context.get_abi_sizeof(context.get_data_type(kind.dtype)))
    strides = [item_size if kind.layout == "C" else next(numbers)]
    for length in shape[:0:-1]:
        strides.insert(0, builder.mul(strides[0], length))
    data = builder.inttoptr(address, array.data.type)
    context.populate_array(
        array, data=data, shape=shape, strides=strides, itemsize=item_size, meminfo=None
    )
    return array._getvalue()


class _DeviceFunction(Widening, CUDADispatcher):
    pass


class _LookupTable:
    """A global array, kept in global memory: ours exceed the 64 KiB of constant memory."""

    def __init__(self, array: np.ndarray, device: torch.device) -> None:
        self._bytes = torch.tensor(np.frombuffer(array.tobytes(), np.uint8), device=device)
        self.__cuda_array_interface__ = {
            "shape": array.shape,
            "typestr": array.dtype.str,
            "data": (self._bytes.data_ptr(), False),
            "version": 3,
        }


class _Translator:
    """Copies a function for one GPU, with all the functions and arrays that it names."""

    def __init__(self, device: torch.device) -> None:
        self._device = device
        self._copies: dict[int, tuple[Any, Any]] = {}

    def copy_of(self, value: Any, names: tuple[str, ...] = ()) -> Any:
        """`names` are those that the code at hand may look up in a module."""
        if id(value) in self._copies:
            return self._copies[id(value)][1]
        if isinstance(value, Dispatcher):
            return self._copy_function(value)
        if isinstance(value, np.ndarray) and value.dtype.kind in "biuf":
            self._copies[id(value)] = value, _LookupTable(value, self._device)
            return self._copies[id(value)][1]
        if isinstance(value, ModuleType) and not is_library(value.__name__):
            module = ModuleType(value.__name__)
            vars(module).update(self._looked_up(vars(value), names))
            return module
        return value

    def _copy_function(self, original: Any) -> Any:
        function, namespace = original.py_func, {"__name__": original.py_func.__module__}
        names = tuple(names_in(function.__code__))
        enclosed = (self.copy_of(cell.cell_contents, names) for cell in function.__closure__ or ())
        closure = tuple(map(CellType, enclosed))
        copy = FunctionType(function.__code__, namespace, None, function.__defaults__, closure)
        inlined = original.targetoptions.get("forceinline", False)
        kind = _DeviceFunction if isinstance(original, Compiled) else CUDADispatcher
        translated = kind(copy, {"device": True, "opt": True, "forceinline": inlined})
        self._copies[id(original)] = original, translated
        namespace.update(self._looked_up(function.__globals__, names))
        return translated

    def _looked_up(self, namespace: dict[str, Any], names: tuple[str, ...]) -> dict[str, Any]:
        return {
            name: self.copy_of(namespace[name], tuple(each for each in names if each != name))
            for name in names
            if name in namespace
        }


_translator = cache(_Translator)
