"""The sensible actions of a batch of tables, each with its facts."""

from typing import NamedTuple

import numpy as np

from card_agents.games.spider.search.planning import grove_for
from card_agents.games.spider.search.tree import Grove
from card_agents.games.spider.seeing import NO_TABLE, fits_mask
from card_agents.games.spider.value_net.network import Net
from card_envs.jit import compiled
from card_envs.spider import Spider, rules
from card_envs.spider.observation import read
from card_envs.spider.rules import SpiderState

from .facts import FACTS_SIZE, TABLE_FACTS, describe
from .outlook import OUTLOOK, describe_outlooks

_MOST_CHOICES = 64
_NEVER = -1e6


class Choices(NamedTuple):
    """End to end. A lost table may have none."""

    tables: np.ndarray
    """The facts of each table."""
    rows: np.ndarray
    """The table of each choice."""
    actions: np.ndarray
    facts: np.ndarray

    def spread(self, scores: np.ndarray) -> np.ndarray:
        """The choices' scores by table and action, with a far lower one for all other actions."""
        spread = np.full((len(self.tables), rules.ACTIONS), _NEVER, np.float32)
        spread[self.rows, self.actions] = scores
        return spread


@compiled
def _describe_all(
    state: SpiderState, observations: np.ndarray, masks: np.ndarray, out: Choices
) -> int:
    end = 0
    for row in range(len(masks)):
        if not (read(observations[row], state) and fits_mask(state, masks[row])):
            return -1
        actions = out.actions[end : end + _MOST_CHOICES]
        for _ in range(describe(state, masks[row], out.tables[row], actions, out.facts[end:])):
            out.rows[end] = row
            end += 1
    return end


@compiled
def _add_outlooks(
    grove: Grove, net: Net, state: SpiderState, observations: np.ndarray, out: Choices
) -> None:
    first = end = 0
    for row in range(len(observations)):
        while end < len(out.rows) and out.rows[end] == row:
            end += 1
        read(observations[row], state)
        actions, facts = out.actions[first:end], out.facts[first:end]
        describe_outlooks(grove, net, state, actions, out.tables[row], facts)
        first = end


def choices_in(
    game: Spider, observations: np.ndarray, masks: np.ndarray, net: Net | None = None
) -> Choices:
    """With a value network, its outlook follows the facts."""
    room, more = len(masks) * _MOST_CHOICES, 0 if net is None else OUTLOOK
    out = Choices(
        np.zeros((len(masks), TABLE_FACTS + more), np.float32),
        np.empty(room, np.int64),
        np.empty(room, np.int64),
        np.empty((room, FACTS_SIZE + more), np.float32),
    )
    if (end := _describe_all(game.blank_state(), observations, masks, out)) < 0:
        raise ValueError(NO_TABLE)
    out = Choices(out.tables, out.rows[:end], out.actions[:end], out.facts[:end])
    if net is not None:
        _add_outlooks(grove_for(game), net, game.blank_state(), observations, out)
    return out
