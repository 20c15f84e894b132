"""The search's priority queue, a binary max-heap, and its transposition table."""

from typing import Annotated

import numpy as np

from card_envs.core.structs import Array, Bits, Int64, Struct
from card_envs.jit import compiled, inlined

NODE_BITS = 18
CAPACITY = 2**NODE_BITS


class Frontier(Struct):
    size: Int64
    slot_mask: Bits
    heap: Annotated[Array, np.int64, CAPACITY]  # a priority, with the node in the low bits
    transpositions: Annotated[Array, np.uint32, 4 * CAPACITY]  # the high halves of the keys


@compiled
def reset(frontier: Frontier, nodes: int) -> None:
    """Use no more slots than `nodes` need, since a small table stays in the processor's cache."""
    slots = 1
    while slots < 2 * nodes:
        slots *= 2
    for slot in range(slots):
        frontier.transpositions[slot] = 0
    frontier.size, frontier.slot_mask = 0, slots - 1


@inlined
def is_new(frontier: Frontier, key: np.uint64) -> bool:
    """Add a position's key to the transposition table, and tell whether it was missing."""
    slot, mark = key & frontier.slot_mask, np.uint32(key >> np.uint64(32) | np.uint64(1))
    while frontier.transpositions[slot]:
        if frontier.transpositions[slot] == mark:
            return False
        slot = (slot + np.uint64(1)) & frontier.slot_mask
    frontier.transpositions[slot] = mark
    return True


@inlined
def _sift_up(heap: np.ndarray, place: int, entry: int) -> None:
    while place > 0 and heap[(place - 1) >> 1] < entry:
        heap[place] = heap[(place - 1) >> 1]
        place = (place - 1) >> 1
    heap[place] = entry


@inlined
def push(frontier: Frontier, node: int, priority: int) -> None:
    _sift_up(frontier.heap, frontier.size, priority << NODE_BITS | node)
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
    _sift_up(heap, hole, heap[frontier.size])
    return best & (CAPACITY - 1)
