"""The candidate moves of `greedy` and `trained`, and the features of the table and of a move."""

import numpy as np

from card_envs.core.cards import KING, rank_of
from card_envs.core.layout import Layout
from card_envs.jit import compiled, inlined
from card_envs.spider import rules
from card_envs.spider.rules import COLUMNS, DEAL, DEALS, FULL_RUN, SpiderState, continues_run

_LEVELS = 6  # a small count is one-hot, and is capped at this many levels

FEATURES = Layout()
EMPTY_COLUMNS = FEATURES.add("empty columns", _LEVELS)
DEALS_LEFT = FEATURES.add("deals left", DEALS + 1)
FACE_DOWN = FEATURES.add("face-down cards")
FINISHED = FEATURES.add("finished runs")
COVERED = FEATURES.add("runs that lie on something")
OPEN_MOVES = FEATURES.add("tails with a card to go on")
LAST_RANKS = FEATURES.add("different last ranks")
NEARLY_EMPTY = FEATURES.add("columns of one run")
FEWEST_UNDER = FEATURES.add("fewest cards and runs under a tail")
TABLE_FEATURES = FEATURES.size
IS_DEAL = FEATURES.add("is the deal")
COUNT = FEATURES.add("cards moved")
HIGH_RANK = FEATURES.add("highest rank moved", FULL_RUN)
LOW_RANK = FEATURES.add("lowest rank moved")
PLACES = FEATURES.add("cards that could take it")
UNSEEN_PLACES = FEATURES.add("unseen cards that could take it")
SPLITS = FEATURES.add("splits a run")
LEAVES_FIT = FEATURES.add("leaves a card that it fits")
TURNS = FEATURES.add("turns a card")
EMPTIES = FEATURES.add("empties a column")
SOURCE_FACE_DOWN = FEATURES.add("source's face-down cards", _LEVELS)
SOURCE_RUNS = FEATURES.add("source's runs left", _LEVELS)
SOURCE_STUCK = FEATURES.add("of them, those with nowhere to go", _LEVELS)
NEXT_MOVES = FEATURES.add("the run uncovered can move")
NEXT_TAKES = FEATURES.add("tails that fit the card uncovered")
NEXT_RANK = FEATURES.add("rank uncovered")
NEXT_TWINS = FEATURES.add("last cards of the rank uncovered")
FILLS = FEATURES.add("fills an empty column")
JOINS = FEATURES.add("continues a run")
NEW_TAIL = FEATURES.add("target's new tail")
FINISHES = FEATURES.add("finishes a run")
TARGET_FACE_DOWN = FEATURES.add("target's face-down cards")
TARGET_RUNS = FEATURES.add("target's runs")
TARGET_ALONE = FEATURES.add("target is one run")
TARGET_KING = FEATURES.add("target's tail starts with a king")
TARGET_MOVES = FEATURES.add("target's tail can move")
TARGET_TAKES = FEATURES.add("tails that fit the target")
MOVE_FEATURES = FEATURES.size


@inlined
def _set_level(out: np.ndarray, field: int, count: int) -> None:
    out[field + min(count, _LEVELS - 1)] = 1


@inlined
def _fits(state: SpiderState, card: int, onto: int) -> bool:
    return onto != rules.NO_CARD and rules.count_onto(card, onto, state.same_suit) == 1


@inlined
def _tail_high_card(state: SpiderState, column: int) -> int:
    return state.columns[column, state.lengths[column] - state.tails[column]]


@compiled
def _places_for(state: SpiderState, card: int) -> int:
    places = 0
    for onto in state.last_cards:
        places += _fits(state, card, onto)
    return places


@compiled
def _tails_for(state: SpiderState, card: int, but: int) -> int:
    tails = 0
    for column in range(COLUMNS):
        if column != but and state.lengths[column]:
            tails += _fits(state, _tail_high_card(state, column), card)
    return tails


@compiled
def _runs_within(state: SpiderState, column: int, length: int) -> tuple[int, int, bool]:
    """Up to `length`: the runs, how many have no card to go on, and whether the last has one."""
    cards, runs, stuck, fits = state.columns[column], 0, 0, False
    for place in range(state.face_down[column], length):
        if place == state.face_down[column] or not continues_run(cards[place], cards[place - 1]):
            fits = _places_for(state, cards[place]) > 0
            runs, stuck = runs + 1, stuck + (not fits)
    return runs, stuck, fits


@compiled
def encode_table(state: SpiderState, out: np.ndarray) -> None:
    empty, ranks, fewest = 0, 0, FULL_RUN
    for column in range(COLUMNS):
        if state.lengths[column] == 0:
            empty += 1
            continue
        runs, _, can_move = _runs_within(state, column, state.lengths[column])
        under = runs - 1 + state.face_down[column]
        rank_bit = 1 << rank_of(state.last_cards[column])
        out[FACE_DOWN] += state.face_down[column] / 20
        out[COVERED] += (runs - (state.face_down[column] == 0)) / 15
        out[OPEN_MOVES] += can_move / 3
        out[LAST_RANKS] += (ranks & rank_bit == 0) / 5
        out[NEARLY_EMPTY] += (under == 0) / 4
        ranks, fewest = ranks | rank_bit, min(fewest, under) if under else fewest
    _set_level(out, EMPTY_COLUMNS, empty)
    out[DEALS_LEFT + state.deals_left] = 1
    out[FINISHED], out[FEWEST_UNDER] = state.runs / 4, fewest / 6


@compiled
def _encode_source(state: SpiderState, source: int, count: int, out: np.ndarray) -> None:
    left, face_down = state.lengths[source] - count, state.face_down[source]
    runs, stuck, can_move = _runs_within(state, source, left)
    out[SPLITS] = count < state.tails[source]
    out[TURNS], out[EMPTIES] = 0 < left == face_down, left == 0
    _set_level(out, SOURCE_FACE_DOWN, face_down)
    _set_level(out, SOURCE_RUNS, runs)
    _set_level(out, SOURCE_STUCK, stuck)
    if left > face_down:
        card = state.columns[source, left - 1]
        out[LEAVES_FIT] = _fits(state, state.columns[source, left], card)
        out[NEXT_MOVES], out[NEXT_TAKES] = can_move, _tails_for(state, card, source)
        out[NEXT_RANK] = rank_of(card) / KING
        for other in state.last_cards:
            out[NEXT_TWINS] += rank_of(other) == rank_of(card)


@compiled
def _encode_target(
    state: SpiderState, source: int, target: int, count: int, out: np.ndarray
) -> None:
    if state.lengths[target] == 0:
        out[FILLS] = 1
        return
    onto = state.last_cards[target]
    runs, _, can_move = _runs_within(state, target, state.lengths[target])
    joins = continues_run(state.columns[source, state.lengths[source] - count], onto)
    tail = count + joins * state.tails[target]
    out[JOINS], out[NEW_TAIL], out[FINISHES] = joins, tail / 6, tail == FULL_RUN
    out[TARGET_FACE_DOWN], out[TARGET_RUNS] = state.face_down[target] / 3, runs / 3
    out[TARGET_ALONE] = state.tails[target] == state.lengths[target]
    out[TARGET_KING], out[TARGET_MOVES] = rank_of(_tail_high_card(state, target)) == KING, can_move
    out[TARGET_TAKES] = _tails_for(state, onto, source)


@compiled
def _encode_move(state: SpiderState, action: int, out: np.ndarray) -> None:
    source, target, count = rules.move_of(action)
    high = state.columns[source, state.lengths[source] - count]
    out[COUNT], out[HIGH_RANK + rank_of(high)] = count / 6, 1
    out[LOW_RANK], out[PLACES] = rank_of(state.last_cards[source]) / KING, _places_for(state, high)
    unseen = (rules.RUNS_TO_WIN - state.runs) * (rank_of(high) < KING)
    for column in range(COLUMNS):
        for place in range(state.face_down[column], state.lengths[column]):
            unseen -= rank_of(state.columns[column, place]) == rank_of(high) + 1
    out[UNSEEN_PLACES] = unseen / 4
    _encode_source(state, source, count, out)
    _encode_target(state, source, target, count, out)


@inlined
def _is_candidate(state: SpiderState, action: int, filling: bool) -> bool:
    """Prunes moves that only lead to cycles, and moves to any empty column but the first."""
    source, target, count = rules.move_of(action)
    staying = state.tails[source] - count
    if state.lengths[target]:
        high = state.columns[source, state.lengths[source] - count]
        lengthens = continues_run(high, state.last_cards[target]) and state.tails[target] > staying
        return not filling and (staying == 0 or lengthens)
    if count == state.lengths[source] or not state.lengths[:target].all():
        return False
    return count == 1 if filling else staying == 0


@compiled
def list_candidates(state: SpiderState, mask: np.ndarray, actions: np.ndarray) -> int:
    count, filling = 0, rules.must_split(state)
    for action in range(DEAL):
        legal = mask[action] and rules.is_legal(state, action)
        if legal and count < len(actions) - 1 and _is_candidate(state, action, filling):
            actions[count] = action
            count += 1
    actions[count] = DEAL
    return count + (mask[DEAL] != 0)


@compiled
def encode_action(state: SpiderState, action: int, table: np.ndarray, out: np.ndarray) -> None:
    """`table` holds the table's features, and `out` must start as zeros."""
    for feature in range(TABLE_FEATURES):
        out[feature] = table[feature]
    if action == DEAL:
        out[IS_DEAL] = 1
    else:
        _encode_move(state, action, out)
