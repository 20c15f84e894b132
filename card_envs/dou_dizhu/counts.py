"""A multiset of cards packed into one 64-bit integer, with four bits for the count of each rank.

The 3 has the lowest bits. Adding and subtracting the integers adds and removes cards, and bit
tricks work on all ranks at once. With at most one card of each rank, it serves as a set of ranks.
"""

import numpy as np

from card_envs.core.cards import SMALL_JOKER, WITH_JOKERS, rank_of
from card_envs.jit import inlined, int64
from card_envs.jit.intrinsics import leading_zeros, trailing_zeros

RANK_NAMES = "3456789TJQKA2BR"
RANKS = len(RANK_NAMES)
KING, TWO, SMALL, BIG = map(RANK_NAMES.index, "K2BR")
RANK_OF_CARD = np.array(
    [
        (rank_of(card) - 2) % 13 if card < SMALL_JOKER else card - SMALL_JOKER + SMALL
        for card in WITH_JOKERS
    ]
)

BITS = 4
FIELD = 2**BITS - 1


def from_text(ranks: str) -> int:
    return sum(1 << BITS * RANK_NAMES.index(name) for name in ranks)


def to_text(cards: int) -> str:
    return "".join(name * (int(cards) >> BITS * i & FIELD) for i, name in enumerate(RANK_NAMES))


EVERY_RANK = from_text(RANK_NAMES)
CHAIN_RANKS = from_text(RANK_NAMES[:TWO])
JOKERS = from_text("BR")
WHOLE_DECK = 4 * EVERY_RANK - 3 * JOKERS
_LOW_HALVES = 0x0F0F0F0F0F0F0F0F
ONE_OF_EACH = 1 << BITS * np.arange(RANKS, dtype=np.int64)  # NumPy's default may have 32 bits


def from_counts(counts: np.ndarray) -> np.ndarray:
    return counts @ ONE_OF_EACH


def to_counts(cards: np.ndarray | int) -> np.ndarray:
    """The count of each rank, along a new last axis."""
    return np.expand_dims(cards, -1) // ONE_OF_EACH & FIELD


@inlined
def one(rank: int) -> int:
    return 1 << BITS * rank


@inlined
def count(cards: int, rank: int) -> int:
    return cards >> BITS * rank & FIELD


@inlined
def size(cards: int) -> int:
    """The product has the sum in its top byte. It overflows, so it is unsigned."""
    by_byte = (cards & _LOW_HALVES) + (cards >> BITS & _LOW_HALVES)
    return int64(np.uint64(by_byte) * np.uint64(0x0101010101010101) >> np.uint64(56))


@inlined
def at_least(cards: int, copies: int) -> int:
    """The ranks with at least that many copies. Adding 8 - copies sets their fields' top bits."""
    return (cards + (8 - copies) * EVERY_RANK) >> 3 & EVERY_RANK


@inlined
def without(cards: int, removed: int) -> int:
    """Saturating subtraction: no count falls below zero."""
    difference = (cards | 8 * EVERY_RANK) - removed
    return difference & 7 * (difference >> 3 & EVERY_RANK)


@inlined
def from_rank(cards: int, rank: int) -> int:
    """The cards of this rank and higher."""
    return cards & -one(rank)


@inlined
def lowest(cards: int) -> int:
    """The lowest rank of a set of ranks, or `RANKS` if it is empty."""
    return trailing_zeros(cards | one(RANKS)) >> 2


@inlined
def highest(cards: int) -> int:
    """The highest rank among the cards, or 0 if there are none."""
    return 63 - leading_zeros(cards | 1) >> 2


@inlined
def chain_starts(cards: int, copies: int, length: int) -> int:
    """The ranks from which `length` ranks in a row, within 3 to A, have that many copies."""
    starts = at_least(cards, copies) & CHAIN_RANKS
    for _ in range(length - 1):
        starts &= starts >> BITS
    return starts
