"""Afterstate features: how a move changes the value network's outputs and hidden units.

The afterstate (Sutton and Barto, 2018) is the table after the move, with any card that the move
turns still unknown. We give the policy its evaluation as an input, and do not act greedily on it.
"""

from typing import Annotated

import numpy as np

from card_agents.games.spider.value_net import features, network
from card_agents.games.spider.value_net.network import LEARNED_HEADS, LOGIT, UNITS, accumulate
from card_envs.core.cards import rank_of
from card_envs.core.structs import Array, Int64, Struct, struct_type
from card_envs.jit import compiled, inlined, int64
from card_envs.spider import rules
from card_envs.spider.rules import COLUMNS, FULL_RUN, MOST_FACE_UP, SpiderState

AFTERSTATE_FEATURES = LEARNED_HEADS + UNITS
_VALUE_SCALE = np.float32(2 / LOGIT)
_TABLE_SCALE = np.float32(0.2)  # a table's own numbers are far larger than a move's changes
_NEW_SOURCE, _NEW_TARGET = COLUMNS, COLUMNS + 1

NetArrays = tuple[Array, Array, Array]
"""The fields of a `Net`, in its order. Unlike a struct, these can be tensors."""


class _Column(Struct):
    accumulator: Annotated[Array, np.int32, UNITS]
    rank_bit: Int64  # of its last card, or 0 if it shows none
    face_down: Int64


class Scratch(Struct):
    encoder: features.Encoder
    columns: Annotated[Array, _Column, COLUMNS + 2]  # the table's, then the two that a move makes
    accumulator: Annotated[Array, np.int32, UNITS]  # of the context and the table's columns
    cards: Annotated[Array, np.uint8, MOST_FACE_UP + FULL_RUN]


SCRATCH = struct_type(Scratch)


@inlined
def _copy(scratch: Scratch, at: int, state: SpiderState, column: int, first: int, end: int) -> int:
    """Copy some of a column's cards to `scratch.cards`, last first. Returns where they end."""
    for place in range(end - first):
        scratch.cards[at + place] = state.columns[column, end - 1 - place]
    return at + end - first


@compiled
def _set_column(scratch: Scratch, net: NetArrays, slot: int, face_down: int, cards: Array) -> None:
    column = scratch.columns[slot]
    features.encode_column(scratch.encoder, face_down, cards)
    accumulate(scratch.encoder, net[0], column.accumulator)
    column.rank_bit, column.face_down = 1 << rank_of(cards[0]) if len(cards) else 0, face_down


@inlined
def _set_first_cards(
    scratch: Scratch, net: NetArrays, slot: int, state: SpiderState, column: int, length: int
) -> None:
    face_down = state.face_down[column]
    end = _copy(scratch, 0, state, column, face_down, length)
    _set_column(scratch, net, slot, face_down, scratch.cards[:end])


@compiled
def _evaluate(
    scratch: Scratch, net: NetArrays, deals: int, runs: int, source: int, target: int, out: Array
) -> None:
    """The table with its columns `source` and `target` replaced by the two new ones."""
    rows, outputs, biases = net
    columns, empty, turned, last_ranks = scratch.columns, 0, 0, 0
    for place in range(COLUMNS):
        slot = _NEW_SOURCE if place == source else _NEW_TARGET if place == target else place
        column = columns[slot]
        last_ranks |= column.rank_bit
        empty += not column.rank_bit and not column.face_down
        turned += not column.rank_bit and column.face_down > 0
    landing = features.landing_feature(scratch.encoder, last_ranks)
    active = features.space_feature(empty, turned), landing, features.FINISHED + runs
    removed = columns[source].accumulator, columns[target].accumulator
    added = columns[_NEW_SOURCE].accumulator, columns[_NEW_TARGET].accumulator
    before, hidden = scratch.accumulator, out[LEARNED_HEADS:]
    for head in range(LEARNED_HEADS):
        value = network.forward(rows, outputs[head, deals], before, removed, added, active, hidden)
        out[head] = np.float32(value + biases[head, deals]) * _VALUE_SCALE


@compiled
def _evaluate_move(
    scratch: Scratch, net: NetArrays, state: SpiderState, action: int, out: Array
) -> None:
    source, target, count = rules.move_of(action)
    length, face_down = int64(state.lengths[source]), state.face_down[target]
    _set_first_cards(scratch, net, _NEW_SOURCE, state, source, length - count)
    end = _copy(scratch, 0, state, source, length - count, length)
    end = _copy(scratch, end, state, target, face_down, state.lengths[target])
    joins = rules.continues_run(scratch.cards[count - 1], state.last_cards[target])
    finishes = joins and count + state.tails[target] == FULL_RUN
    _set_column(scratch, net, _NEW_TARGET, face_down, scratch.cards[finishes * FULL_RUN : end])
    _evaluate(scratch, net, state.deals_left, state.runs + finishes, source, target, out)


@compiled
def encode_afterstates(
    scratch: Scratch, net: NetArrays, state: SpiderState, actions: Array, table: Array, moves: Array
) -> None:
    """Fill the end of `table` with its own numbers, and of each row of `moves` with the changes."""
    features.count_cards(scratch.encoder, state)
    features.encode_context(scratch.encoder, state)
    accumulate(scratch.encoder, net[0], scratch.accumulator)
    for column in range(COLUMNS):
        _set_first_cards(scratch, net, column, state, column, state.lengths[column])
        for unit in range(UNITS):
            scratch.accumulator[unit] += scratch.columns[column].accumulator[unit]
    now = table[len(table) - AFTERSTATE_FEATURES :]
    # Replacing the new columns by themselves leaves the table as it is.
    _evaluate(scratch, net, state.deals_left, state.runs, _NEW_SOURCE, _NEW_TARGET, now)
    for row, action in enumerate(actions):
        if action != rules.DEAL:
            change = moves[row][moves.shape[1] - AFTERSTATE_FEATURES :]
            _evaluate_move(scratch, net, state, action, change)
            for place in range(AFTERSTATE_FEATURES):
                change[place] -= now[place]
    for place in range(AFTERSTATE_FEATURES):
        now[place] *= _TABLE_SCALE
