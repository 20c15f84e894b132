"""The observation of Spider by column moves: the same block of zeros and ones for each column."""

import numpy as np

from card_envs.core.cards import card_of, rank_of, suit_of
from card_envs.core.game import Observation
from card_envs.core.layout import Layout
from card_envs.jit import compiled, inlined, int64
from card_envs.spider.rules import (
    CARDS,
    COLUMNS,
    DEALS,
    FULL_RUN,
    LONGEST_MOVE,
    MOST_FACE_DOWN,
    RUNS_TO_WIN,
    SpiderState,
    continues_run,
    measure_tail,
)

from .state import BLOCK_SIZE, WORD_BITS, ColumnsState

_SUITS = 4
_RUNS_SHOWN = DEALS + 1  # as many as a column can have with one suit
_RUN_SIZE = FULL_RUN + _SUITS

BLOCK = Layout()
RUNS = BLOCK.add("runs", _RUNS_SHOWN * _RUN_SIZE)
RUN_COUNT = BLOCK.add("run_count", 7)
FACE_DOWN = BLOCK.add("face_down", MOST_FACE_DOWN)
DEALS_LEFT = BLOCK.add("deals_left", DEALS)
FINISHED = BLOCK.add("finished", RUNS_TO_WIN)
LOCKED = BLOCK.add("locked")
assert BLOCK.size == BLOCK_SIZE

LAYOUT = Layout()
for _column in range(COLUMNS):
    LAYOUT.add(f"column_{_column + 1}", BLOCK_SIZE)


@inlined
def _mark(words: np.ndarray, first: int, count: int) -> None:
    """Set `count` bits, which are at most a word's."""
    bits = (1 << count) - 1 << first % WORD_BITS
    words[first // WORD_BITS] |= bits & 2**WORD_BITS - 1
    words[min(first // WORD_BITS + 1, len(words) - 1)] |= bits >> WORD_BITS


@compiled
def describe_column(state: ColumnsState, column: int) -> None:
    """Bring its block up to date. That is kept in the state, since a move changes only two."""
    words, cards = state.blocks[column], state.columns[column]
    for word in range(len(words)):
        words[word] = 0
    face_down, end, runs = int64(state.face_down[column]), int64(state.lengths[column]), 0
    for place in range(end - 1, face_down - 1, -1):
        if place == face_down or not continues_run(cards[place], cards[place - 1]):
            if runs < _RUNS_SHOWN:
                first = RUNS + runs * _RUN_SIZE
                _mark(words, first + rank_of(cards[end - 1]), end - place)
                _mark(words, first + FULL_RUN + suit_of(cards[place]), 1)
            end, runs = place, runs + 1
    _mark(words, RUN_COUNT, min(runs, FACE_DOWN - RUN_COUNT))
    _mark(words, FACE_DOWN, face_down)
    _mark(words, DEALS_LEFT, int64(state.deals_left))
    if state.runs:
        for suit in range(_SUITS):
            first = suit * RUNS_TO_WIN // state.suits
            _mark(words, min(FINISHED + first, LOCKED), int64(state.runs_of_suit[suit]))


@inlined
def observe(state: ColumnsState, seat: int, out: np.ndarray) -> None:
    for column in range(COLUMNS):
        for word in range(BLOCK_SIZE // WORD_BITS):
            bits, first = state.blocks[column, word], column * BLOCK_SIZE + word * WORD_BITS
            for place in range(WORD_BITS):
                out[first + place] = bits & np.uint32(1 << place) != 0
        out[column * BLOCK_SIZE + LOCKED] = state.locked >> column & 1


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
            first, suit = RUNS + run * _RUN_SIZE, 0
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


OBSERVATION = Observation(LAYOUT, observe)
