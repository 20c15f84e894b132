"""The candidate moves of a batch of tables, each with its features."""

from typing import Any, NamedTuple

import numpy as np

from card_agents.games.spider.observing import NO_TABLE, fits_mask
from card_agents.games.spider.value_net.features import DISTINCT_CARDS
from card_envs.core.cards import suit_of
from card_envs.core.game import Game
from card_envs.core.structs import Array
from card_envs.jit import compiled
from card_envs.jit.arrays import parts_of, starts_of, structs_beside, zeros_beside
from card_envs.jit.rows import for_rows
from card_envs.spider import Spider, rules
from card_envs.spider.columns import SpiderColumns
from card_envs.spider.columns.observation import read as read_columns
from card_envs.spider.observation import read

from .afterstates import AFTERSTATE_FEATURES, SCRATCH, NetArrays, encode_afterstates
from .features import MOVE_FEATURES, TABLE_FEATURES, encode_action, encode_table, list_candidates

_MOST_CANDIDATES = 64
_MASKED = -1e6
_INVALID = -1
Arrays = tuple[Array, ...]


class CandidateMoves(NamedTuple):
    """The candidates of all tables, concatenated. A lost table may have none."""

    tables: Any
    """The features of each table."""
    rows: Any
    """The table that each candidate belongs to."""
    actions: Any
    """As the complete game numbers them."""
    features: Any

    def scatter(self, scores: np.ndarray, game: Game) -> np.ndarray:
        """Arranges the scores by table and action. All other actions get a far lower score."""
        dense = np.full((len(self.tables), game.actions), _MASKED, np.float32)
        by_columns = isinstance(game, SpiderColumns)
        dense[self.rows, self.actions // (rules.LONGEST_MOVE if by_columns else 1)] = scores
        return dense


@compiled
def _list_row(
    row: int, observations: Array, masks: Array, options: tuple[int, ...], out: Arrays
) -> None:
    states, tables, listed, counts = out
    state = states[row]
    state.same_suit, state.deal_on_empty, _ = options
    if read(observations[row], state) and fits_mask(state, masks[row]):
        encode_table(state, tables[row])
        counts[row] = list_candidates(state, masks[row], listed[row])
    else:
        counts[row] = _INVALID


@compiled
def _list_column_moves(
    row: int, observations: Array, masks: Array, options: tuple[int, ...], out: Arrays
) -> None:
    """In this game the candidates are the legal moves."""
    states, tables, listed, counts = out
    state, mask = states[row], masks[row]
    state.same_suit, state.deal_on_empty, suits = options
    if not read_columns(observations[row], suits, state):
        counts[row] = _INVALID
        return
    encode_table(state, tables[row])
    for pair in range(len(mask)):
        if mask[pair] and counts[row] < _MOST_CANDIDATES:
            action = pair * rules.LONGEST_MOVE
            source, target, _ = rules.move_of(action)
            if action < rules.DEAL:
                action += max(rules.natural_count(state, source, target) - 1, 0)
            if rules.is_legal(state, action):
                listed[row, counts[row]] = action
                counts[row] += 1
    if counts[row] == 0 and not mask.all():
        counts[row] = _INVALID


@compiled
def _encode_row(row: int, states: Array, listed: Array, starts: Array, out: Arrays) -> None:
    tables, _, actions, features = out
    for candidate in range(starts[row], starts[row + 1]):
        actions[candidate] = listed[row, candidate - starts[row]]
        encode_action(states[row], actions[candidate], tables[row], features[candidate])


@compiled
def _add_afterstates(
    row: int, states: Array, scratch: Array, suits: int, net: NetArrays, starts: Array, out: Arrays
) -> None:
    tables, _, actions, features = out
    own, copies = slice(starts[row], starts[row + 1]), scratch[row].encoder.copies
    for card in range(DISTINCT_CARDS):
        copies[card] = rules.RUNS_TO_WIN // suits if suit_of(card) < suits else 0
    encode_afterstates(scratch[row], net, states[row], actions[own], tables[row], features[own])


def candidates_in(
    game: Spider, observations: Any, masks: Any, net: NetArrays | None = None
) -> CandidateMoves:
    """Takes arrays or tensors. With a value network, each row ends in its afterstate features."""
    count, more = len(masks), 0 if net is None else AFTERSTATE_FEATURES
    states = structs_beside(masks, count, rules.STATE)
    tables = zeros_beside(masks, (count, TABLE_FEATURES + more), np.float32)
    listed = zeros_beside(masks, (count, _MOST_CANDIDATES), np.int16)
    counts = zeros_beside(masks, count, np.int64)
    options = int(game.build == "same_suit"), int(game.deal_on_empty), game.suits
    list_row = _list_column_moves if isinstance(game, SpiderColumns) else _list_row
    for_rows(list_row, count, observations, masks, options, (states, tables, listed, counts))
    if (counts == _INVALID).any():
        raise ValueError(NO_TABLE)
    starts = starts_of(counts)
    total = int(starts[-1])
    features = zeros_beside(masks, (total, MOVE_FEATURES + more), np.float32)
    out = tables, parts_of(counts, total), zeros_beside(masks, total, np.int64), features
    for_rows(_encode_row, count, states, listed, starts, out)
    if net is not None:
        scratch = structs_beside(masks, count, SCRATCH)
        for_rows(_add_afterstates, count, states, scratch, game.suits, net, starts, out)
    return CandidateMoves(*out)
