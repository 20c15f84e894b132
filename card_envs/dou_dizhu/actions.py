"""The action space: the main part of each move, then pass, a kicker of each rank, and the bids.

A move's main part gives its rank, and its kickers are the extra cards, as the 4 in 3334. Main parts
are ordered by kind, length and rank, with bombs and the rocket last. The arrays are by action.
"""

from typing import NamedTuple

import numpy as np

from .counts import BITS, CHAIN_RANKS, FIELD, RANK_NAMES, RANKS, SMALL, TWO, from_text


class Kind(NamedTuple):
    english: str
    chinese: str
    copies: int  # of each rank in the main part
    lengths: range = range(1, 2)
    kickers: int = 0  # for each rank in the main part
    kicker_copies: int = 0


KINDS = (
    Kind("solo", "单张", 1),
    Kind("pair", "对子", 2),
    Kind("trio", "三张", 3),
    Kind("trio with a solo", "三带一", 3, kickers=1, kicker_copies=1),
    Kind("trio with a pair", "三带一对", 3, kickers=1, kicker_copies=2),
    Kind("chain of solos", "顺子", 1, range(5, 13)),
    Kind("chain of pairs", "连对", 2, range(3, 11)),
    Kind("chain of trios", "飞机", 3, range(2, 7)),
    Kind("plane with solos", "飞机带单", 3, range(2, 6), kickers=1, kicker_copies=1),
    Kind("plane with pairs", "飞机带对", 3, range(2, 5), kickers=1, kicker_copies=2),
    Kind("four with two solos", "四带二", 4, kickers=2, kicker_copies=1),
    Kind("four with two pairs", "四带两对", 4, kickers=2, kicker_copies=2),
    Kind("bomb", "炸弹", 4),
    Kind("rocket", "王炸", 1, range(2, 3)),
)
SOLO, PAIR, TRIO = 0, 1, 2
SOLO_CHAIN, PAIR_CHAIN, TRIO_CHAIN, PLANE_WITH_SOLOS = 5, 6, 7, 8
BOMB, ROCKET = 12, 13
LONGEST_CHAIN = 12
MOST_KICKERS = 5
HIGHEST_BID = 3


def _lowest_ranks(kind: int, length: int) -> range:
    if kind == ROCKET:
        return range(SMALL, SMALL + 1)
    if kind == SOLO:
        return range(RANKS)
    return range(TWO + 1 if length == 1 else TWO + 1 - length)


_MAIN_PARTS = [
    (kind, length, rank)
    for kind in range(len(KINDS))
    for length in KINDS[kind].lengths
    for rank in _lowest_ranks(kind, length)
]

NOTHING = -1
PASS = len(_MAIN_PARTS)
FIRST_KICKER = PASS + 1
FIRST_BID = FIRST_KICKER + RANKS
ACTIONS = FIRST_BID + HIGHEST_BID + 1


def _by_action(values: list[int]) -> np.ndarray:
    return np.array(values + [0] * (ACTIONS - PASS), np.int64)


KIND = _by_action([kind for kind, _, _ in _MAIN_PARTS])
LENGTH = _by_action([length for _, length, _ in _MAIN_PARTS])
RANK = _by_action([rank for _, _, rank in _MAIN_PARTS])
COPIES = _by_action([KINDS[kind].copies for kind, _, _ in _MAIN_PARTS])
KICKERS = _by_action([KINDS[kind].kickers * length for kind, length, _ in _MAIN_PARTS])
KICKER_COPIES = _by_action([KINDS[kind].kicker_copies for kind, _, _ in _MAIN_PARTS])

_SPANS = _by_action([from_text(RANK_NAMES[rank:][:length]) for _, length, rank in _MAIN_PARTS])
MAIN_CARDS = _SPANS * COPIES
OTHER_RANKS = ~(_SPANS * FIELD)  # a bit mask of the ranks outside the main part
NEIGHBOURS = (_SPANS << BITS | _SPANS >> BITS) & CHAIN_RANKS & OTHER_RANKS

# One past the last action of the same kind, and one past the last of the same kind and length.
KIND_END = np.searchsorted(KIND[:PASS], KIND, side="right")
_SHAPES = KIND * (LONGEST_CHAIN + 1) + LENGTH
LENGTH_END = np.searchsorted(_SHAPES[:PASS], _SHAPES, side="right")

FIRST_OF_KIND = np.searchsorted(KIND[:PASS], np.arange(len(KINDS)))
FIRST_BOMB = int(FIRST_OF_KIND[BOMB])
THE_ROCKET = int(FIRST_OF_KIND[ROCKET])

MAIN_PART = np.full((len(KINDS), LONGEST_CHAIN + 1, RANKS), NOTHING, np.int16)
MAIN_PART[KIND[:PASS], LENGTH[:PASS], RANK[:PASS]] = np.arange(PASS)
