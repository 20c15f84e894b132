"""New arrays for each step, in memory that the caller has let go of."""

import math
import weakref
from collections import deque
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

# The system takes larger blocks back when they are freed, and clears them when they are next used.
LARGE = 2**21
_SPARES = 2


def array_maker(shape: tuple[int, ...], kind: Any) -> Callable[[], np.ndarray]:
    """A function that does what `np.empty(shape, kind)` does."""
    kind = np.dtype(kind)
    is_large = math.prod(shape) * kind.itemsize >= LARGE
    return _Recycler(shape, kind) if is_large else partial(np.empty, shape, kind)


class _Recycler:
    def __init__(self, shape: tuple[int, ...], kind: np.dtype) -> None:
        self._shape, self._kind = shape, kind
        self._spares: deque[Any] = deque(maxlen=_SPARES)

    def __call__(self) -> np.ndarray:
        try:
            memory = self._spares.pop()
        except IndexError:
            memory = np.empty(math.prod(self._shape), self._kind).data
        # Every view and tensor of the result keeps `owner` alive, as its base is no array.
        owner = np.frombuffer(memory, self._kind)
        weakref.finalize(owner, self._spares.append, memory).atexit = False
        return owner.reshape(self._shape)

    def __reduce__(self) -> tuple[Any, ...]:
        return _Recycler, (self._shape, self._kind)
