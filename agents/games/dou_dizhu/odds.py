"""The chances that other seats can beat a move, with the unseen cards dealt at random.

Ranks are taken as independent of each other, which is near enough for a network's input.
"""

from math import comb

import numpy as np

from card_envs.dou_dizhu.actions import (
    COPIES,
    FIRST_BOMB,
    KICKER_COPIES,
    KICKERS,
    LENGTH,
    RANK,
    THE_ROCKET,
)
from card_envs.dou_dizhu.counts import BIG, RANKS, SMALL, TWO, count, size
from card_envs.dou_dizhu.legal import LARGEST_HAND
from card_envs.dou_dizhu.rules import SEATS
from card_envs.jit import compiled, inlined

MOST_UNSEEN = 37

# A seat's odds are two tables, by copies and rank: of holding them, and of holding a higher rank.
HOLDS, HOLDS_HIGHER = 0, 1
ODDS_SHAPE = (SEATS, 2, 5, RANKS)


def _chances_to_draw() -> np.ndarray:
    """By pool, cards drawn and copies in the pool: the chance of at least each number of them."""
    exactly = np.zeros((MOST_UNSEEN + 1, LARGEST_HAND + 1, 5, 5))
    for pool, drawn, copies, hits in np.ndindex(exactly.shape):
        if hits <= drawn <= pool and copies <= pool:
            ways = comb(copies, hits) * comb(pool - copies, drawn - hits)
            exactly[pool, drawn, copies, hits] = ways / comb(pool, drawn)
    return np.ascontiguousarray(exactly[..., ::-1].cumsum(axis=-1)[..., ::-1], np.float32)


AT_LEAST = _chances_to_draw()


@compiled
def fill_odds(odds: np.ndarray, known: int, pool: int, cards_left: int) -> None:
    """For a seat that holds the `known` cards, and the rest of its `cards_left` from `pool`."""
    chances = AT_LEAST[min(size(pool), MOST_UNSEEN), max(cards_left - size(known), 0)]
    for copies in range(1, 5):
        none_higher = 1.0
        for rank in range(BIG, -1, -1):
            holds = chances[count(pool, rank), max(copies - count(known, rank), 0)]
            odds[HOLDS, copies, rank] = holds
            odds[HOLDS_HIGHER, copies, rank] = 1 - none_higher
            none_higher *= 1 - holds


@inlined
def _rocket_chance(odds: np.ndarray) -> float:
    return odds[HOLDS, 1, SMALL] * odds[HOLDS, 1, BIG]


@inlined
def bomb_chance(odds: np.ndarray) -> float:
    no_bomb = (1 - odds[HOLDS, 4, 0]) * (1 - odds[HOLDS_HIGHER, 4, 0])
    return 1 - no_bomb * (1 - _rocket_chance(odds))


@compiled
def beating_chance(odds: np.ndarray, cards_left: int, main: int) -> float:
    """That the seat holds a higher move of this kind and length."""
    copies, length = COPIES[main], LENGTH[main]
    if main == THE_ROCKET:
        return 0.0
    if main >= FIRST_BOMB:
        return 1 - (1 - odds[HOLDS_HIGHER, 4, RANK[main]]) * (1 - _rocket_chance(odds))
    if copies * length + KICKERS[main] * KICKER_COPIES[main] > cards_left:
        return 0.0
    if length == 1:
        return odds[HOLDS_HIGHER, copies, RANK[main]]
    none = 1.0
    for start in range(RANK[main] + 1, TWO + 1 - length):
        holds = 1.0
        for rank in range(start, start + length):
            holds *= odds[HOLDS, copies, rank]
        none *= 1 - holds
    return 1 - none
