"""A set of cards as one integer: four bits count each rank, with the 3 lowest.

Sets add and subtract as numbers do. A set with at most one of each rank serves as a set of ranks.
"""

import numpy as np

from card_envs.core.cards import SMALL_JOKER, WITH_JOKERS, rank_of
from card_envs.jit import inlined, int64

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


@inlined
def one(rank: int) -> int:
    return 1 << BITS * rank


@inlined
def count(cards: int, rank: int) -> int:
    return cards >> BITS * rank & FIELD


@inlined
def _sum_of_fields(fields: int, ones: int, top: int) -> int:
    """Multiplying by a one in each field adds all up in the top one. It wraps, so is unsigned."""
    product = np.uint64(fields) * np.uint64(ones)
    return int64(product >> np.uint64(top))


@inlined
def size(cards: int) -> int:
    by_byte = (cards & _LOW_HALVES) + (cards >> BITS & _LOW_HALVES)
    return _sum_of_fields(by_byte, 0x0101010101010101, 56)


@inlined
def at_least(cards: int, copies: int) -> int:
    """The ranks with that many copies: adding 8 - copies carries those into a field's top bit."""
    return (cards + (8 - copies) * EVERY_RANK) >> 3 & EVERY_RANK


@inlined
def without(cards: int, removed: int) -> int:
    """Subtract, but to no fewer than none of a rank."""
    difference = (cards | 8 * EVERY_RANK) - removed
    return difference & 7 * (difference >> 3 & EVERY_RANK)


@inlined
def from_rank(cards: int, rank: int) -> int:
    """The cards of this rank and higher."""
    return cards & -one(rank)


@inlined
def lowest(cards: int) -> int:
    """The lowest rank of a set of ranks, or `RANKS` if it is empty."""
    ranks_below = ((cards & -cards) - 1) & EVERY_RANK
    return _sum_of_fields(ranks_below, EVERY_RANK, BITS * BIG) & FIELD


@inlined
def highest(cards: int) -> int:
    """The highest rank among the cards, or 0 if there are none."""
    rank = BIG
    while rank > 0 and not count(cards, rank):
        rank -= 1
    return rank


@inlined
def chain_starts(cards: int, copies: int, length: int) -> int:
    """The ranks from which `length` ranks in a row, within 3 to A, have that many copies."""
    starts = at_least(cards, copies) & CHAIN_RANKS
    for _ in range(length - 1):
        starts &= starts >> BITS
    return starts
