"""The state of Spider by column moves: the complete game's, and what is derived from it."""

from typing import Annotated

import numpy as np

from card_envs.core.cards import rank_of, suit_of
from card_envs.core.structs import Array, Int8, Int16
from card_envs.jit import inlined, int64
from card_envs.jit.intrinsics import assume
from card_envs.spider.rules import COLUMNS, FULL_RUN, SpiderState, continues_run, count_onto

DEAL = COLUMNS * (COLUMNS - 1)  # the actions below it are moves, by source and then target
ACTIONS = DEAL + 1

SUITS = 4
RUN_SIZE = FULL_RUN + SUITS  # a run as bits: one for each rank that it holds, and one for its suit
THREE_RUNS = 3 * RUN_SIZE
_TWO_RUNS = 2 * RUN_SIZE
_TWO_RUNS_MASK = 2**_TWO_RUNS - 1


class ColumnsState(SpiderState):
    suits: Int8
    locked: Int16  # a bit for each column that has taken a sideways move since the last gain
    resting: Int16  # a bit for each whose tail lies on the table, or on a card that it fits
    counts: Annotated[Array, np.int8, ACTIONS]  # the cards that each action moves; 0 if illegal
    run_counts: Annotated[Array, np.int8, COLUMNS]
    run_bits: Annotated[Array, np.int64, COLUMNS, 2]  # its last three runs, and the next three


@inlined
def describe_column(state: ColumnsState, column: int, kept: int) -> None:
    """Bring its runs up to date. If it has only taken cards, `kept` is its length before that."""
    assume(column >= 0)
    cards, face_down = state.columns[column], int64(state.face_down[column])
    near, far, runs, rests = 0, 0, 0, face_down == 0
    if kept:
        near, far = state.run_bits[column, 0], state.run_bits[column, 1]
        runs, rests = state.run_counts[column], state.resting >> column & 1 == 1
    for place in range(max(kept, face_down), int64(state.lengths[column])):
        card, below = cards[np.uint64(place)], cards[np.uint64(max(place - 1, 0))]
        starts = (runs == 0) | (not continues_run(card, below))
        far = (far & _TWO_RUNS_MASK) << RUN_SIZE | near >> _TWO_RUNS if starts else far
        near = (near & _TWO_RUNS_MASK) << RUN_SIZE if starts else near
        near |= 1 << rank_of(card) | 1 << FULL_RUN + suit_of(card)
        rests = count_onto(card, below, state.same_suit) == 1 if starts & (runs > 0) else rests
        runs += starts
    state.run_bits[column, 0], state.run_bits[column, 1] = near, far
    state.run_counts[column] = runs
    state.resting = state.resting & ~(1 << column) | int64(rests) << column
