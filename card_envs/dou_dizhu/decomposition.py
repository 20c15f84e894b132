"""Hand decomposition: splits a hand into few and strong moves, by depth-first search over chains.

Every way to take chains out of the hand is tried. The rest falls into bombs, trios, pairs and
solos, and the lowest pairs and solos become kickers. A decomposition's cost is a heuristic: about
10 for each move that needs the lead, and less for a move that is likely to win the lead back.
"""

from typing import NamedTuple

import numpy as np

from card_envs.jit import compiled, inlined

from .actions import (
    COPIES,
    FIRST_OF_KIND,
    KIND,
    KIND_END,
    LENGTH,
    LENGTH_END,
    MAIN_CARDS,
    PLANE_WITH_SOLOS,
    RANK,
    SOLO_CHAIN,
    TRIO_CHAIN,
)
from .counts import CHAIN_RANKS, JOKERS, at_least, chain_starts, from_rank, lowest, size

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


class Decomposition(NamedTuple):
    cost: int
    moves: int
    chains: int
    bombs: int  # this and the rest are sets of ranks; the rocket counts as a bomb of small jokers
    trios: int
    pairs: int  # without those that go as kickers
    solos: int


@inlined
def _total(costs: np.ndarray, ranks: int) -> int:
    total = 0
    while ranks:
        total += costs[lowest(ranks)]
        ranks &= ranks - 1
    return total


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
def _give_trio_kicker(pairs: int, solos: int) -> tuple[int, int]:
    if not (pairs | solos) & CHAIN_RANKS:
        return pairs, solos
    if solos & CHAIN_RANKS and lowest(solos) <= lowest(pairs) + 2:
        return pairs, _drop_lowest(solos, 1)
    return _drop_lowest(pairs, 1), solos


@compiled
def _with_chains(chains: int, rest: int) -> Decomposition:
    cost = moves = 0
    bombs = at_least(rest, 4)
    trios = at_least(rest, 3) - bombs
    pairs = at_least(rest, 2) - at_least(rest, 3)
    solos = at_least(rest, 1) - at_least(rest, 2)
    cost += BOMB_COST * size(bombs)
    if solos & JOKERS == JOKERS:
        solos -= JOKERS
        bombs += JOKERS & -JOKERS
        cost += ROCKET_COST
    stack = chains
    while stack:
        chain = stack & TOP_CHAIN
        stack >>= CHAIN_BITS
        cost += CHAIN_COST[chain]
        moves += 1
        if KIND[chain] == TRIO_CHAIN:
            pairs, solos = _give_plane_kickers(LENGTH[chain], pairs, solos)
    for _ in range(size(trios)):
        pairs, solos = _give_trio_kicker(pairs, solos)
    cost += _total(TRIO_COST, trios) + _total(PAIR_COST, pairs) + _total(SOLO_COST, solos)
    moves += size(bombs + trios + pairs + solos)
    return Decomposition(cost, moves, chains, bombs, trios, pairs, solos)


@inlined
def _next_chain(cards: int, chain: int) -> int:
    while chain < CHAINS_END:
        starts = chain_starts(cards, COPIES[chain], LENGTH[chain])
        high_enough = from_rank(starts, RANK[chain])
        if high_enough:
            return chain + lowest(high_enough) - RANK[chain]
        chain = LENGTH_END[chain] if starts else KIND_END[chain]
    return CHAINS_END


@compiled
def decompose(hand: int) -> tuple[Decomposition, int]:
    """The cheapest decomposition of up to 20 cards, and the fewest moves that any has."""
    chains, chain = 0, FIRST_CHAIN
    best = _with_chains(chains, hand)
    fewest = best.moves
    while True:
        chain = _next_chain(hand, chain)
        if chain < CHAINS_END:
            chains = chains << CHAIN_BITS | chain
            hand -= MAIN_CARDS[chain]
            parts = _with_chains(chains, hand)
            fewest = min(fewest, parts.moves)
            if (parts.cost, parts.moves) < (best.cost, best.moves):
                best = parts
        elif chains:
            chain = chains & TOP_CHAIN
            chains >>= CHAIN_BITS
            hand += MAIN_CARDS[chain]
            chain += 1
        else:
            return best, fewest
