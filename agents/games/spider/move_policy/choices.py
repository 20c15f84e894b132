"""The sensible actions of a batch of tables, each with its facts."""

from typing import Any, NamedTuple

import numpy as np

from card_agents.games.spider.seeing import NO_TABLE, fits_mask
from card_agents.games.spider.value_net.features import KINDS
from card_envs.core.cards import suit_of
from card_envs.core.records import Array
from card_envs.jit import compiled
from card_envs.jit.arrays import parts_of, starts_of, structs_beside, zeros_beside
from card_envs.jit.rows import for_rows
from card_envs.spider import Spider, rules
from card_envs.spider.observation import read

from .facts import FACTS_SIZE, TABLE_FACTS, describe_choice, describe_table, list_sensible
from .outlook import DESK, OUTLOOK, NetArrays, describe_outlooks

_MOST_CHOICES = 64
_NEVER = -1e6
_UNSOUND = -1


class Choices(NamedTuple):
    """End to end. A lost table may have none."""

    tables: Any
    """The facts of each table."""
    rows: Any
    """The table of each choice."""
    actions: Any
    facts: Any

    def spread(self, scores: np.ndarray) -> np.ndarray:
        """The choices' scores by table and action, with a far lower one for all other actions."""
        spread = np.full((len(self.tables), rules.ACTIONS), _NEVER, np.float32)
        spread[self.rows, self.actions] = scores
        return spread


@compiled
def _list_choices(
    row: int, observations: Array, masks: Array, options: tuple[int, ...], out: tuple[Array, ...]
) -> None:
    states, tables, listed, counts = out
    state = states[row]
    state.same_suit, state.deal_on_empty = options
    if read(observations[row], state) and fits_mask(state, masks[row]):
        describe_table(state, tables[row])
        counts[row] = list_sensible(state, masks[row], listed[row])
    else:
        counts[row] = _UNSOUND


@compiled
def _describe_choices(
    row: int, states: Array, listed: Array, starts: Array, out: tuple[Array, ...]
) -> None:
    tables, _, actions, facts = out
    for choice in range(starts[row], starts[row + 1]):
        actions[choice] = listed[row, choice - starts[row]]
        describe_choice(states[row], actions[choice], tables[row], facts[choice])


@compiled
def _add_outlooks(
    row: int,
    states: Array,
    desks: Array,
    suits: int,
    net: NetArrays,
    starts: Array,
    out: tuple[Array, ...],
) -> None:
    tables, _, actions, facts = out
    own = slice(starts[row], starts[row + 1])
    for card in range(KINDS):
        desks[row].census.copies[card] = rules.RUNS_TO_WIN // suits if suit_of(card) < suits else 0
    describe_outlooks(desks[row], net, states[row], actions[own], tables[row], facts[own])


def choices_in(
    game: Spider, observations: Any, masks: Any, net: NetArrays | None = None
) -> Choices:
    """With a value network, its outlook follows the facts. All are arrays, or all are tensors."""
    count, more = len(masks), 0 if net is None else OUTLOOK
    states = structs_beside(masks, count, rules.STATE)
    tables = zeros_beside(masks, (count, TABLE_FACTS + more), np.float32)
    listed = zeros_beside(masks, (count, _MOST_CHOICES), np.int16)
    counts = zeros_beside(masks, count, np.int64)
    options = int(game.build == "same_suit"), int(game.deal_on_empty)
    for_rows(_list_choices, count, observations, masks, options, (states, tables, listed, counts))
    if (counts == _UNSOUND).any():
        raise ValueError(NO_TABLE)
    starts = starts_of(counts)
    total = int(starts[-1])
    facts = zeros_beside(masks, (total, FACTS_SIZE + more), np.float32)
    out = tables, parts_of(counts, total), zeros_beside(masks, total, np.int64), facts
    for_rows(_describe_choices, count, states, listed, starts, out)
    if net is not None:
        desks = structs_beside(masks, count, DESK)
        for_rows(_add_outlooks, count, states, desks, game.suits, net, starts, out)
    return Choices(*out)
