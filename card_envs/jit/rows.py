"""Runs a compiled function for each row of some arrays, on the CPU or on a GPU."""

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np

from . import arrays
from .arrays import TensorStructs, is_tensor
from .dispatch import Compiled, as_compiled


def for_rows(body: Callable[..., None], count: int, *arguments: Any) -> None:
    """Call `body(row, *arguments)` for each row: in a loop, or on a GPU with a thread for each.

    The arguments are integers, arrays or contiguous tensors, `TensorStructs`, and plain tuples of
    these. The first tensor decides the device. No row may read what another writes.
    """
    first = next(filter(is_tensor, map(_rows_of, arguments)), None)
    if first is None:
        _loop_of(body)(count, arguments)
    elif arrays.is_gpu(first.device):
        from .gpu import launch

        launch(body, first.device, count, arguments)
    else:
        _loop_of(body)(count, _as_numpy(arguments))


def _rows_of(value: Any) -> Any:
    return value.rows if isinstance(value, TensorStructs) else value


def _as_numpy(value: Any) -> Any:
    if isinstance(value, TensorStructs):
        return value.rows.numpy().view(value.kind)[:, 0]
    if isinstance(value, tuple):
        return tuple(map(_as_numpy, value))
    return value.numpy() if is_tensor(value) else value


@cache
def _loop_of(body: Callable[..., None]) -> Compiled:
    compiled_body = as_compiled(body)

    def loop(count: int, arguments: tuple[np.ndarray, ...]) -> None:
        for row in range(count):
            compiled_body(row, *arguments)

    return Compiled(loop, targetoptions={"_nrt": False})
