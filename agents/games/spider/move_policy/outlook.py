"""What a value network makes of a table, and of the table after each move. Nothing is searched."""

from typing import Annotated

import numpy as np

from card_agents.games.spider.value_net.features import (
    FINISHED,
    Census,
    landing_feature,
    list_column,
    list_setting,
    room_feature,
    take_census,
)
from card_agents.games.spider.value_net.network import (
    FEATURE_SCALE,
    FINISH,
    FLOORS,
    ONE,
    UNITS,
    sum_listed,
)
from card_envs.core.cards import rank_of
from card_envs.core.records import Array, Int64, Record, record_type
from card_envs.jit import compiled, inlined, int64
from card_envs.spider import rules
from card_envs.spider.rules import COLUMNS, FULL_RUN, MOST_FACE_UP, SpiderState

# The network's values, if a card is turned next and if the next move is a deal; then its units.
OUTLOOK = FINISH + UNITS
_VALUE_UNIT = np.float32(2 / ONE)
_UNIT = np.float32(1 / FEATURE_SCALE)
_TABLE_SCALE = np.float32(0.2)  # a table's own numbers are far larger than a move's changes
_NONE = -1
_NEW_SOURCE, _NEW_TARGET = COLUMNS, COLUMNS + 1

NetArrays = tuple[Array, Array, Array]
"""The fields of a `Net`, in its order."""


class _Column(Record):
    units: Annotated[Array, np.int32, UNITS]  # its part of the hidden layer
    rank_bit: Int64  # of its last card, or 0 if it shows none
    face_down: Int64


class Desk(Record):
    """Room to work on one table."""

    census: Census
    columns: Annotated[Array, _Column, COLUMNS + 2]  # the table's, then the two that a move makes
    setting: Annotated[Array, np.int32, UNITS]
    units: Annotated[Array, np.int32, UNITS]
    cards: Annotated[Array, np.uint8, MOST_FACE_UP + FULL_RUN]


DESK = record_type(Desk)


@inlined
def _lay_out(desk: Desk, start: int, state: SpiderState, column: int, first: int, end: int) -> int:
    """Put some of a column's cards on the desk, the last of them first. Returns where they end."""
    for place in range(end - first):
        desk.cards[start + place] = state.columns[column, end - 1 - place]
    return start + end - first


@compiled
def _value_column(desk: Desk, net: NetArrays, number: int, face_down: int, cards: Array) -> None:
    column = desk.columns[number]
    list_column(desk.census, face_down, cards)
    sum_listed(desk.census, net[0], column.units)
    column.rank_bit, column.face_down = 1 << rank_of(cards[0]) if len(cards) else 0, face_down


@inlined
def _value_first_cards(
    desk: Desk, net: NetArrays, number: int, state: SpiderState, column: int, length: int
) -> None:
    face_down = state.face_down[column]
    end = _lay_out(desk, 0, state, column, face_down, length)
    _value_column(desk, net, number, face_down, desk.cards[:end])


@compiled
def _write_outlook(
    desk: Desk, net: NetArrays, deals_left: int, runs: int, source: int, target: int, out: Array
) -> None:
    features, outputs, biases = net
    units, empty, turned, last_ranks = desk.units, 0, 0, 0
    for unit in range(UNITS):
        units[unit] = desk.setting[unit] + features[FINISHED + runs, unit]
    for place in range(COLUMNS):
        number = _NEW_SOURCE if place == source else _NEW_TARGET if place == target else place
        column = desk.columns[number]
        last_ranks |= column.rank_bit
        empty += not column.rank_bit and not column.face_down
        turned += not column.rank_bit and column.face_down > 0
        for unit in range(UNITS):
            units[unit] += column.units[unit]
    room, landing = room_feature(empty, turned), landing_feature(desk.census, last_ranks)
    for unit in range(UNITS):
        level = units[unit] + features[room, unit] + features[landing, unit]
        units[unit] = max(level, FLOORS[unit])
        out[FINISH + unit] = np.float32(units[unit]) * _UNIT
    for head in range(FINISH):
        total = biases[head, deals_left]
        for unit in range(UNITS):
            total += units[unit] * outputs[head, deals_left, unit]
        out[head] = np.float32(total) * _VALUE_UNIT


@compiled
def _write_after(desk: Desk, net: NetArrays, state: SpiderState, action: int, out: Array) -> None:
    source, target, count = rules.move_of(action)
    length, face_down = int64(state.lengths[source]), state.face_down[target]
    _value_first_cards(desk, net, _NEW_SOURCE, state, source, length - count)
    end = _lay_out(desk, 0, state, source, length - count, length)
    end = _lay_out(desk, end, state, target, face_down, state.lengths[target])
    joins = rules.continues_run(desk.cards[count - 1], state.last_cards[target])
    finishes = joins and count + state.tails[target] == FULL_RUN
    _value_column(desk, net, _NEW_TARGET, face_down, desk.cards[finishes * FULL_RUN : end])
    _write_outlook(desk, net, state.deals_left, state.runs + finishes, source, target, out)


@compiled
def describe_outlooks(
    desk: Desk, net: NetArrays, state: SpiderState, actions: Array, table: Array, changes: Array
) -> None:
    """Fill the ends of `table` and of each action's row. A card that a move turns stays unknown."""
    take_census(desk.census, state)
    list_setting(desk.census, state)
    sum_listed(desk.census, net[0], desk.setting)
    for column in range(COLUMNS):
        _value_first_cards(desk, net, column, state, column, state.lengths[column])
    now = table[len(table) - OUTLOOK :]
    _write_outlook(desk, net, state.deals_left, state.runs, _NONE, _NONE, now)
    for choice, action in enumerate(actions):
        if action != rules.DEAL:
            change = changes[choice][changes.shape[1] - OUTLOOK :]
            _write_after(desk, net, state, action, change)
            for place in range(OUTLOOK):
                change[place] -= now[place]
    for place in range(OUTLOOK):
        now[place] *= _TABLE_SCALE
