"""New arrays for each step, in memory that the caller has let go of."""

import math
import sys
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


class RowMaker:
    """Gives each chosen row as an array of its own, and None in place of the others.

    Making an array costs more than a quick game's step, so those of an earlier call are filled
    again if nothing else refers to any of them.
    """

    def __init__(self) -> None:
        self._spares: deque[Any] = deque([(np.empty(0), 0)] * _SPARES, _SPARES)

    def __call__(self, chosen: np.ndarray, source: np.ndarray) -> np.ndarray:
        """At least one row is chosen."""
        (views, unused), rows = self._spares[0], chosen.nonzero()[0]
        if len(rows) <= len(views) <= 2 * len(rows) and _references_to(views) == unused:
            source.take(rows, axis=0, out=views[0].base[: len(rows)], mode="clip")
        else:
            views = np.fromiter(source.take(rows, axis=0), object, len(rows))
            unused = _references_to(views)
        self._spares.append((views, unused))
        objects = np.empty(len(chosen), object)
        objects[rows] = views[: len(rows)]
        return objects

    def __reduce__(self) -> tuple[Any, ...]:
        return RowMaker, ()


def _references_to(views: np.ndarray) -> int:
    """A view of one of them refers to their base."""
    return sum(map(sys.getrefcount, views.tolist())) + sys.getrefcount(views[0].base)
