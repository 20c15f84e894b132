"""Hand decomposition: splits a hand into few and strong moves, by depth-first search over chains.

Every way to take chains out of the hand is tried. The rest falls into bombs, trios, pairs and
solos, and the lowest pairs and solos become kickers. A decomposition's cost is a heuristic: about
10 for each move that needs the lead, and less for a move that is likely to win the lead back.
"""

from typing import NamedTuple

import numpy as np

from card_envs.jit import compiled, inlined
from card_envs.jit.intrinsics import trailing_zeros

from .actions import (
    COPIES,
    FIRST_OF_KIND,
    KIND,
    LENGTH,
    MAIN_CARDS,
    PAIR_CHAIN,
    PLANE_WITH_SOLOS,
    RANK,
    SOLO_CHAIN,
    TRIO_CHAIN,
)
from .counts import CHAIN_RANKS, JOKERS, TWO, at_least, chain_starts, lowest, size

# The cost of each move. The first three tables are by rank, and the fourth by action. No script
# fits them, and they must not change: `rule` and the shipped networks' features depend on them.
SOLO_COST = np.array([12, 12, 12, 11, 11, 10, 10, 9, 8, 7, 5, 2, -3, -6, -9])
PAIR_COST = np.array([11, 11, 10, 10, 9, 8, 7, 6, 5, 3, 1, -2, -8])
TRIO_COST = np.array([9, 9, 8, 8, 7, 6, 5, 4, 3, 2, 0, -3, -11])
CHAIN_COST = np.maximum(9 - COPIES * LENGTH // 2 - RANK // 2 - COPIES, 0)
BOMB_COST = -12
ROCKET_COST = -20

FIRST_CHAIN = int(FIRST_OF_KIND[SOLO_CHAIN])
CHAINS_END = int(FIRST_OF_KIND[PLANE_WITH_SOLOS])
CHAIN_BITS = 8  # a decomposition's chains are a stack of actions in one integer
TOP_CHAIN = 2**CHAIN_BITS - 1
_FIRST_PLANE = int(FIRST_OF_KIND[TRIO_CHAIN])
_MOVE_BITS = 5
_MOST_MOVES = 2**_MOVE_BITS - 1
_CHAIN_KEY = (CHAIN_COST << _MOVE_BITS) + 1


class Decomposition(NamedTuple):
    cost: int
    moves: int
    chains: int
    bombs: int  # this and the rest are sets of ranks; the rocket counts as a bomb of small jokers
    trios: int
    pairs: int  # without those that go as kickers
    solos: int


# Loops over ranks would be mispredicted, so tables answer for a whole set, given as a bit a rank.
def _totals(costs: np.ndarray) -> np.ndarray:
    """The cost of each set of the low eight ranks, and then of each set of the others."""
    in_set = np.arange(256)[:, None] >> np.arange(8) & 1
    return (np.pad(costs, (0, 16 - len(costs))).reshape(2, 8) @ in_set.T).astype(np.int8).ravel()


def _chains_within(kind: int) -> np.ndarray:
    """For each set of the ranks from 3 to A, a bit for each chain of this kind that it holds."""
    chains = np.flatnonzero(kind == KIND)
    spans = (1 << LENGTH[chains]) - 1 << RANK[chains]
    is_held = np.arange(2**TWO)[:, None] & spans == spans
    return is_held @ (1 << np.arange(len(chains), dtype=np.int64))


_SOLO_TOTALS, _PAIR_TOTALS, _TRIO_TOTALS = map(_totals, (SOLO_COST, PAIR_COST, TRIO_COST))
_CHAINS_WITHIN = np.array([_chains_within(kind) for kind in (SOLO_CHAIN, PAIR_CHAIN, TRIO_CHAIN)])


@inlined
def _bits(ranks: int) -> int:
    ranks = (ranks | ranks >> 3) & 0x0303030303030303
    ranks = (ranks | ranks >> 6) & 0x000F000F000F000F
    ranks |= ranks >> 12
    return ranks & 0xFF | ranks >> 24 & 0xFF00


@inlined
def _total(totals: np.ndarray, ranks: int) -> int:
    return totals[_bits(ranks) & 255] + totals[256 + (_bits(ranks) >> 8)]


@inlined
def _drop_lowest(ranks: int, number: int) -> int:
    for _ in range(number):
        ranks &= ranks - 1
    return ranks


@inlined
def _give_plane_kickers(length: int, pairs: int, solos: int) -> tuple[int, int]:
    if size(solos & CHAIN_RANKS) >= length:
        return pairs, _drop_lowest(solos, length)
    if size(pairs & CHAIN_RANKS) >= length:
        return _drop_lowest(pairs, length), solos
    if size(pairs & CHAIN_RANKS) >= length // 2 and size(solos) >= length % 2:
        return _drop_lowest(pairs, length // 2), _drop_lowest(solos, length % 2)
    return pairs, solos


@inlined
def _give_trio_kicker(trios: int, pairs: int, solos: int) -> tuple[int, int]:
    """If there is a trio. It uses & and *, since branches would be mispredicted."""
    gives = (trios != 0) & ((pairs | solos) & CHAIN_RANKS != 0)
    solo = (solos & CHAIN_RANKS != 0) & (lowest(solos) <= lowest(pairs) + 2)
    return pairs & pairs - (gives & (not solo)), solos & solos - (gives & solo)


@inlined
def _without_chains(chains: int, rest: int) -> Decomposition:
    """Its cost and its moves leave out the chains."""
    bombs = at_least(rest, 4)
    trios = at_least(rest, 3) - bombs
    pairs = at_least(rest, 2) - at_least(rest, 3)
    solos = at_least(rest, 1) - at_least(rest, 2)
    rocket = solos & JOKERS == JOKERS
    cost = BOMB_COST * size(bombs) + ROCKET_COST * rocket
    solos, bombs = solos - JOKERS * rocket, bombs + (JOKERS & -JOKERS) * rocket
    planes = chains  # which were taken last, and so lie on top
    while planes & TOP_CHAIN >= _FIRST_PLANE:
        pairs, solos = _give_plane_kickers(LENGTH[planes & TOP_CHAIN], pairs, solos)
        planes >>= CHAIN_BITS
    pairs, solos = _give_trio_kicker(trios, pairs, solos)
    for _ in range(1, size(trios)):
        pairs, solos = _give_trio_kicker(trios, pairs, solos)
    cost += _total(_TRIO_TOTALS, trios) + _total(_PAIR_TOTALS, pairs) + _total(_SOLO_TOTALS, solos)
    moves = size(bombs + trios + pairs + solos)
    return Decomposition(cost, moves, chains, bombs, trios, pairs, solos)


@inlined
def _next_chain(cards: int, chain: int) -> int:
    """The first chain from `chain` on that the cards hold, or else `CHAINS_END`."""
    found = CHAINS_END
    if not chain_starts(cards, 1, 5) | chain_starts(cards, 2, 3) | chain_starts(cards, 3, 2):
        return found
    for copies in (3, 2, 1):
        first = FIRST_OF_KIND[SOLO_CHAIN + copies - 1]
        held = _CHAINS_WITHIN[copies - 1, _bits(at_least(cards, copies) & CHAIN_RANKS)]
        skipped = min(max(chain - first, 0), 63)
        found = first + skipped + trailing_zeros(held >> skipped) if held >> skipped else found
    return found


@compiled
def _search(hand: int) -> tuple[int, int, int, int]:
    """The best decomposition's key, chains and other cards, and the fewest moves that any has.

    A key orders decompositions by their cost, and then by their moves.
    """
    chains, chain, key_of_chains, fewest = 0, FIRST_CHAIN, 0, _MOST_MOVES
    best_key, best_chains, best_rest = 2**31, 0, 0
    while chain < CHAINS_END:
        parts = _without_chains(chains, hand)
        key = key_of_chains + (parts.cost << _MOVE_BITS) + parts.moves
        if key < best_key:
            best_key, best_chains, best_rest = key, chains, hand
        fewest = min(fewest, key & _MOST_MOVES)
        chain = _next_chain(hand, chain)
        while chain == CHAINS_END and chains:
            last, chains = chains & TOP_CHAIN, chains >> CHAIN_BITS
            hand, key_of_chains = hand + MAIN_CARDS[last], key_of_chains - _CHAIN_KEY[last]
            chain = _next_chain(hand, last + 1)
        chains = chains << CHAIN_BITS | chain
        hand, key_of_chains = hand - MAIN_CARDS[chain], key_of_chains + _CHAIN_KEY[chain]
    return best_key, best_chains, best_rest, fewest


@inlined
def least_cost(hand: int) -> int:
    return _search(hand)[0] >> _MOVE_BITS


@compiled
def decompose(hand: int) -> tuple[Decomposition, int]:
    """The cheapest decomposition of up to 20 cards, and the fewest moves that any has."""
    key, chains, rest, fewest = _search(hand)
    _, _, _, bombs, trios, pairs, solos = _without_chains(chains, rest)
    cost, moves = key >> _MOVE_BITS, key & _MOST_MOVES
    return Decomposition(cost, moves, chains, bombs, trios, pairs, solos), fewest
