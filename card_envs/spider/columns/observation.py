"""The observation of Spider by column moves: the same block of zeros and ones for each column."""

from typing import Any

import numpy as np

from card_envs.core.cards import card_of
from card_envs.core.game import Observation
from card_envs.core.layout import Layout
from card_envs.jit import compiled, inlined
from card_envs.jit.intrinsics import BLOCK, write_bits
from card_envs.spider.rules import (
    CARDS,
    COLUMNS,
    DEALS,
    FULL_RUN,
    LONGEST_MOVE,
    MOST_FACE_DOWN,
    RUNS_TO_WIN,
    SpiderState,
    measure_tail,
)

from .state import RUN_SIZE, SUITS, THREE_RUNS, ColumnsState

_RUNS_SHOWN = DEALS + 1  # as many as a column can have with one suit
_RUNS_COUNTED = _RUNS_SHOWN + 1

COLUMN = Layout()
RUNS = COLUMN.add("runs", _RUNS_SHOWN * RUN_SIZE)
RUN_COUNT = COLUMN.add("run_count", _RUNS_COUNTED)
FACE_DOWN = COLUMN.add("face_down", MOST_FACE_DOWN)
LOCKED = COLUMN.add("locked")
DEALS_LEFT = COLUMN.add("deals_left", DEALS)
FINISHED = COLUMN.add("finished", RUNS_TO_WIN)
BLOCK_SIZE = COLUMN.size

LAYOUT = Layout()
for _column in range(COLUMNS):
    LAYOUT.add(f"column_{_column + 1}", BLOCK_SIZE)


@inlined
def _ones(count: int) -> int:
    return (1 << count) - 1


@inlined
def _part(bits: int, first: int) -> int:
    """The bits from `first` on, which may lie before the lowest."""
    return bits >> min(first, 63) if first >= 0 else (bits & _ones(BLOCK)) << min(-first, BLOCK)


@inlined
def observe(state: ColumnsState, seat: int, out: np.ndarray) -> None:
    shared, sets = _ones(state.deals_left) << DEALS_LEFT - RUN_COUNT, RUNS_TO_WIN // state.suits
    for suit in range(SUITS):
        shared |= _ones(state.runs_of_suit[suit]) << FINISHED - RUN_COUNT + suit * sets
    for column in range(COLUMNS):
        near, far = state.run_bits[column, 0], state.run_bits[column, 1]
        rest = shared | _ones(min(state.run_counts[column], _RUNS_COUNTED))
        rest |= _ones(state.face_down[column]) << FACE_DOWN - RUN_COUNT
        rest |= (state.locked >> column & 1) << LOCKED - RUN_COUNT
        for place in range(0, BLOCK_SIZE, BLOCK):
            bits = _part(near, place) | _part(far, place - THREE_RUNS)
            write_bits(out, column * BLOCK_SIZE + place, bits | _part(rest, place - RUN_COUNT))


@inlined
def _count(observation: np.ndarray, first: int, size: int) -> int:
    count = 0
    for place in range(first, first + size):
        count += observation[place] > 0
    return count


@compiled
def read(observation: np.ndarray, suits: int, state: SpiderState) -> bool:
    """Lay out the cards that an observation shows, on a state of zeros.

    For any values it stays within bounds, and returns whether they make a table.
    """
    state.deals_left = _count(observation, DEALS_LEFT, DEALS)
    state.runs, sets = _count(observation, FINISHED, RUNS_TO_WIN), RUNS_TO_WIN // suits
    for suit in range(suits):
        state.runs_of_suit[suit] = _count(observation, FINISHED + suit * sets, sets)
    for column in range(COLUMNS):
        block = observation[column * BLOCK_SIZE :]
        length = state.face_down[column] = _count(block, FACE_DOWN, MOST_FACE_DOWN)
        for run in range(_RUNS_SHOWN - 1, -1, -1):
            first, suit = RUNS + run * RUN_SIZE, 0
            for each in range(suits):
                suit = each if block[first + FULL_RUN + each] else suit
            for rank in range(FULL_RUN - 1, -1, -1):
                if block[first + rank]:
                    state.columns[column, length] = card_of(rank, suit)
                    length += 1
        state.lengths[column] = length
        measure_tail(state, column)
        if 0 < length == state.face_down[column] or state.tails[column] > LONGEST_MOVE:
            return False
    return state.lengths.sum() + state.deals_left * COLUMNS + state.runs * FULL_RUN <= CARDS


OBSERVATION: Observation[Any] = Observation(LAYOUT, observe, writes_every_value=True)
