"""The positions that a search has met, and which of them to look at next."""

from typing import Annotated

import numpy as np

from card_envs.core.records import Array, Bits, Int64, Record
from card_envs.jit import compiled, inlined

NODE_BITS = 18
CAPACITY = 2**NODE_BITS


class Frontier(Record):
    size: Int64
    slot_mask: Bits
    heap: Annotated[Array, np.int64, CAPACITY]  # a priority, with the node in the low bits
    slots: Annotated[Array, np.uint32, 4 * CAPACITY]  # a hash set of the keys' high halves


@compiled
def reset(frontier: Frontier, nodes: int) -> None:
    """Make room for so many nodes, and no more: a small table stays in the processor's cache."""
    slots = 1
    while slots < 2 * nodes:
        slots *= 2
    for slot in range(slots):
        frontier.slots[slot] = 0
    frontier.size, frontier.slot_mask = 0, slots - 1


@inlined
def is_new(frontier: Frontier, key: np.uint64) -> bool:
    """Whether this is the first time that the key is asked about."""
    slot, mark = key & frontier.slot_mask, np.uint32(key >> np.uint64(32) | np.uint64(1))
    while frontier.slots[slot]:
        if frontier.slots[slot] == mark:
            return False
        slot = (slot + np.uint64(1)) & frontier.slot_mask
    frontier.slots[slot] = mark
    return True


@inlined
def _rise(heap: np.ndarray, place: int, entry: int) -> None:
    while place > 0 and heap[(place - 1) >> 1] < entry:
        heap[place] = heap[(place - 1) >> 1]
        place = (place - 1) >> 1
    heap[place] = entry


@inlined
def push(frontier: Frontier, node: int, priority: int) -> None:
    _rise(frontier.heap, frontier.size, priority << NODE_BITS | node)
    frontier.size += 1


@inlined
def pop(frontier: Frontier) -> int:
    heap, best = frontier.heap, frontier.heap[0]
    frontier.size -= 1
    hole = 0
    while 2 * hole + 1 < frontier.size:
        child = 2 * hole + 1 + (heap[2 * hole + 2] > heap[2 * hole + 1])
        heap[hole] = heap[child]
        hole = child
    _rise(heap, hole, heap[frontier.size])
    return best & (CAPACITY - 1)
