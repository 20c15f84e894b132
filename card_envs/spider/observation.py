"""The observation of Spider Solitaire, and how to rebuild a table from one."""

import numpy as np

from card_envs.core.game import Observation
from card_envs.core.layout import Layout
from card_envs.jit import compiled, inlined, int64
from card_envs.jit.intrinsics import BLOCK, write_block

from .rules import (
    CARDS,
    COLUMNS,
    DEALS,
    LONGEST_MOVE,
    MOST_FACE_DOWN,
    MOST_FACE_UP,
    NO_CARD,
    RUNS_TO_WIN,
    SpiderState,
    measure_tail,
)

LAYOUT = Layout()
FACE_UP_CARDS = LAYOUT.add("cards", CARDS)  # the columns end to end, so that none is ever cut off
FACE_DOWN = LAYOUT.add("face_down", COLUMNS)
FACE_UP = LAYOUT.add("face_up", COLUMNS)
TAIL = LAYOUT.add("tail", COLUMNS)
LAST_RANK = LAYOUT.add("last_rank", COLUMNS)
LAST_SUIT = LAYOUT.add("last_suit", COLUMNS)
DEALS_LEFT = LAYOUT.add("deals_left")
RUNS = LAYOUT.add("runs", 4)

_DISTINCT_CARDS = 52


def _shares(most: int) -> np.ndarray:
    """Each count up to `most` as a share of it. Looking one up is quicker than dividing."""
    return (np.arange(most + 1) / most).astype(np.float32)


def _by_card(values: np.ndarray) -> np.ndarray:
    return np.pad(values, (0, NO_CARD + 1 - _DISTINCT_CARDS))


_FACE_DOWN_VALUE = _shares(MOST_FACE_DOWN)
_FACE_UP_VALUE = _shares(MOST_FACE_UP)
_TAIL_VALUE = _shares(LONGEST_MOVE)
_RANK_VALUE = _by_card(np.repeat(_shares(13)[1:], 4))
_SUIT_VALUE = _by_card(np.tile(_shares(4)[1:], 13))
_DEALS_VALUE = _shares(DEALS)
_RUNS_VALUE = _shares(RUNS_TO_WIN)


@inlined
def _write_cards(state: SpiderState, out: np.ndarray) -> None:
    """Writes whole SIMD blocks. What spills past a column's end is overwritten later."""
    written = int64(FACE_UP_CARDS)
    for column in range(COLUMNS):
        cards, first = state.columns[column], int64(state.face_down[column])
        face_up = int64(state.lengths[column]) - first
        write_block(out, written, cards, first, _DISTINCT_CARDS)
        for done in range(BLOCK, face_up, BLOCK):
            write_block(out, written + done, cards, first + done, _DISTINCT_CARDS)
        written += face_up
    for place in range(BLOCK):
        out[np.uint64(written + place)] = 0


@inlined
def observe(state: SpiderState, seat: int, out: np.ndarray) -> None:
    _write_cards(state, out)
    for column in range(COLUMNS):
        face_down, length = np.uint64(state.face_down[column]), np.uint64(state.lengths[column])
        out[FACE_DOWN + column] = _FACE_DOWN_VALUE[face_down]
        out[FACE_UP + column] = _FACE_UP_VALUE[length - face_down]
        out[TAIL + column] = _TAIL_VALUE[state.tails[column]]
        out[LAST_RANK + column] = _RANK_VALUE[state.last_cards[column]]
        out[LAST_SUIT + column] = _SUIT_VALUE[state.last_cards[column]]
    out[DEALS_LEFT] = _DEALS_VALUE[state.deals_left]
    for suit in range(4):
        out[RUNS + suit] = _RUNS_VALUE[state.runs_of_suit[suit]]


@inlined
def _count(share: float, most: int) -> int:
    return int(share * most + 0.5)


@compiled
def read(observation: np.ndarray, state: SpiderState) -> bool:
    """Lay out the table that an observation shows, with aces of spades for the face-down cards.

    For any values from 0 to 1 it stays within bounds, and returns whether they make a table.
    """
    state.over = False
    state.deals_left = _count(observation[DEALS_LEFT], DEALS)
    state.runs = 0
    for suit in range(4):
        state.runs_of_suit[suit] = _count(observation[RUNS + suit], RUNS_TO_WIN)
        state.runs += state.runs_of_suit[suit]
    cards_read = 0
    cards_unread = state.deals_left * COLUMNS + state.runs * (CARDS // RUNS_TO_WIN)
    for column in range(COLUMNS):
        face_down = _count(observation[FACE_DOWN + column], MOST_FACE_DOWN)
        face_up = _count(observation[FACE_UP + column], MOST_FACE_UP)
        cards_unread += face_down
        if cards_read + face_up > CARDS or face_down > 0 == face_up:
            return False
        for place in range(face_down):
            state.columns[column, place] = 0
        for place in range(face_down, face_down + face_up):
            card = _count(observation[FACE_UP_CARDS + cards_read], _DISTINCT_CARDS) - 1
            state.columns[column, place] = max(card, 0)
            cards_read += 1
        state.face_down[column], state.lengths[column] = face_down, face_down + face_up
        measure_tail(state, column)
        if state.tails[column] > LONGEST_MOVE:
            return False
    return cards_read + cards_unread == CARDS


OBSERVATION = Observation(LAYOUT, observe)
