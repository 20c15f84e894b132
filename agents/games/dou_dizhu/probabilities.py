"""The probability that a seat can beat a move, if the unseen cards are dealt uniformly.

The count of each rank is hypergeometric. We treat the ranks as independent, which is near enough
for a network's input.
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

# A seat's `holdings` are two tables of probabilities, by copies and rank: that it holds at least
# that many copies of the rank, and that it holds as many of some higher rank.
HOLDS, HOLDS_HIGHER = 0, 1
HOLDINGS_SHAPE = (SEATS, 2, 5, RANKS)


def _hypergeometric_tails() -> np.ndarray:
    """P(at least k copies are drawn), by pool size, cards drawn, copies in the pool, and k."""
    exactly = np.zeros((MOST_UNSEEN + 1, LARGEST_HAND + 1, 5, 5))
    for pool, drawn, copies, hits in np.ndindex(exactly.shape):
        if hits <= drawn <= pool and copies <= pool:
            ways = comb(copies, hits) * comb(pool - copies, drawn - hits)
            exactly[pool, drawn, copies, hits] = ways / comb(pool, drawn)
    return np.ascontiguousarray(exactly[..., ::-1].cumsum(axis=-1)[..., ::-1], np.float32)


AT_LEAST = _hypergeometric_tails()


@compiled
def fill_holdings(holdings: np.ndarray, known: int, pool: int, cards_left: int) -> None:
    """For a seat that holds the `known` cards, and the rest of its `cards_left` from `pool`."""
    tails = AT_LEAST[min(size(pool), MOST_UNSEEN), max(cards_left - size(known), 0)]
    for copies in range(1, 5):
        none_higher = 1.0
        for rank in range(BIG, -1, -1):
            holds = tails[count(pool, rank), max(copies - count(known, rank), 0)]
            holdings[HOLDS, copies, rank] = holds
            holdings[HOLDS_HIGHER, copies, rank] = 1 - none_higher
            none_higher *= 1 - holds


@inlined
def _p_rocket(holdings: np.ndarray) -> float:
    return holdings[HOLDS, 1, SMALL] * holdings[HOLDS, 1, BIG]


@inlined
def p_bomb(holdings: np.ndarray) -> float:
    no_bomb = (1 - holdings[HOLDS, 4, 0]) * (1 - holdings[HOLDS_HIGHER, 4, 0])
    return 1 - no_bomb * (1 - _p_rocket(holdings))


@compiled
def p_beats(holdings: np.ndarray, cards_left: int, main: int) -> float:
    """The probability that the seat holds a higher move of this kind and length."""
    copies, length = COPIES[main], LENGTH[main]
    if main == THE_ROCKET:
        return 0.0
    if main >= FIRST_BOMB:
        return 1 - (1 - holdings[HOLDS_HIGHER, 4, RANK[main]]) * (1 - _p_rocket(holdings))
    if copies * length + KICKERS[main] * KICKER_COPIES[main] > cards_left:
        return 0.0
    if length == 1:
        return holdings[HOLDS_HIGHER, copies, RANK[main]]
    none = 1.0
    for start in range(RANK[main] + 1, TWO + 1 - length):
        holds = 1.0
        for rank in range(start, start + length):
            holds *= holdings[HOLDS, copies, rank]
        none *= 1 - holds
    return 1 - none
