"""Parses a column's face-up cards into runs and stairs, for the features of both networks.

A stair is a stretch of cards of which each could be put on the one before. Its suits may be mixed,
so it consists of one or more runs: 9♠ 8♠ 7♥ is one stair of two runs, with the high card 9♠ and
the low card 7♥. A stair's depth is the number of stairs on top of it, and its base is what it lies
on: the table, a face-down card, a higher card, or a card that is not higher.
"""

from collections.abc import Callable
from typing import Any

from card_envs.core.cards import rank_of
from card_envs.core.structs import Array
from card_envs.jit import inlined, int64
from card_envs.spider.rules import continues_run, count_onto

BASES = 4
ON_TABLE, ON_FACE_DOWN, ON_HIGHER, ON_LOWER = range(BASES)


def column_parser(on_run: Callable[..., None], on_stair: Callable[..., None]) -> Callable[..., Any]:
    """The callbacks are compiled into the parser, so that it needs no list of what it finds."""

    @inlined
    def parse(out: Any, face_down: int, cards: Array, same_suit: bool) -> tuple[int, int, int]:
        """`cards` run from the column's end inward. Counts stairs, runs and the tail's cards."""
        stairs = runs = run_start = stair_start = runs_before_stair = tail = 0
        for place in range(len(cards)):
            card, innermost = int64(cards[place]), place == len(cards) - 1
            if not innermost and continues_run(card, cards[place + 1]):
                continue
            on_run(out, stairs, card, place + 1 - run_start)
            tail, runs, run_start = tail or place + 1, runs + 1, place + 1
            if innermost:
                gap, base = 0, ON_FACE_DOWN if face_down else ON_TABLE
            elif count_onto(card, cards[place + 1], same_suit) == 1:
                continue
            else:
                gap = rank_of(cards[place + 1]) - rank_of(card)
                base = ON_HIGHER if gap > 0 else ON_LOWER
            on_stair(out, stairs, card, cards[stair_start], runs - runs_before_stair, base, gap)
            stairs, stair_start, runs_before_stair = stairs + 1, place + 1, runs
        return stairs, runs, tail

    return parse
