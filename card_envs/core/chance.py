"""Random numbers for compiled code: SplitMix64 streams, which no library upgrade can change.

Changing this file changes every seeded deal.
"""

from typing import Any

import numpy as np

from card_envs.jit import compiled, inlined, int64

from .structs import Bits, Struct


class Stream(Struct):
    position: Bits


_STRIDE = np.uint64(0x9E3779B97F4A7C15)
_HALF = np.uint64(32)


@inlined
def _scramble(bits: Any) -> Any:
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))


@inlined
def branch(key: Any, number: int) -> Any:
    """The position of the `number`th of the unrelated streams that grow from `key`."""
    return _scramble(_scramble(np.uint64(key) + _STRIDE) + np.uint64(number) * _STRIDE)


@inlined
def below(stream: Stream, bound: int) -> int:
    """An exactly uniform integer in `range(bound)`, by Lemire's method."""
    size = np.uint64(bound)
    while True:
        stream.position += _STRIDE
        product = (_scramble(stream.position) >> _HALF) * size
        fraction = product & np.uint64(0xFFFFFFFF)
        if fraction >= size or fraction >= (np.uint64(1) << _HALF) % size:
            return int64(product >> _HALF)


@compiled
def shuffle(stream: Stream, items: np.ndarray) -> None:
    for last in range(len(items) - 1, 0, -1):
        other = below(stream, last + 1)
        items[last], items[other] = items[other], items[last]
