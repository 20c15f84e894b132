"""The agent `equilibrium`: expectiminimax with a transposition table, for both seats.

No card is hidden, so this pure strategy is a Nash equilibrium. `tree.py` finds the same values, but
keeps every layer of the tree, which takes far more memory when both seats are free.
"""

from functools import cache

import numpy as np

from card_agents.players.agent import Agent, check_variant
from card_envs.core.chance import branch
from card_envs.core.game import Game
from card_envs.core.structs import Array
from card_envs.jit import compiled, holding_the_gil, int64
from card_envs.ten_and_half.rules import HIT, LIMIT, PLAYER, STAND, STATE, VALUES, apply

from .tree import TIE, key_of, positions, put_on_top

_SLOTS = 2**22  # for some 800,000 positions; a new one replaces any that has its slot
_EITHER = -1
_DEEPEST = 4 * LIMIT  # each seat takes fewer cards than LIMIT, and the dealer may stand between


@cache
def _table(game: Game) -> tuple[np.ndarray, np.ndarray]:
    """Keys plus one, and the player's values. All agents share it, and it fills as they play."""
    return np.zeros(_SLOTS, np.int64), np.zeros(_SLOTS)


@compiled
def _value(table: tuple[Array, Array], stack: Array, depth: int, only: int) -> float:
    """The player's at `stack[depth]`, after `only` this action or else the better one."""
    (keys, values), state, child = table, stack[depth], stack[depth + 1]
    if state.over:
        return np.float64(state.rewards[PLAYER])
    key = key_of(state) + 1
    slot = branch(key, 0) & np.uint64(_SLOTS - 1)
    if only == _EITHER and keys[slot] == key:
        return values[slot]
    stack[depth + 1] = state
    apply(child, STAND)
    stand, hit, cards = _value(table, stack, depth + 1, int64(_EITHER)), 0.0, 0
    for value in range(VALUES):
        if state.left[value]:
            stack[depth + 1], cards = state, cards + state.left[value]
            put_on_top(child, value)
            apply(child, HIT)
            hit += state.left[value] * _value(table, stack, depth + 1, int64(_EITHER))
    hit /= cards
    keys[slot], values[slot] = key, max(stand, hit) if state.seat == PLAYER else min(stand, hit)
    return values[slot] if only == _EITHER else hit if only == HIT else stand


@holding_the_gil
def _fill_values(table: tuple[Array, Array], stack: Array, states: Array, values: Array) -> None:
    for row in range(len(states)):
        stack[0] = states[row]
        for action in (STAND, HIT):
            values[row, action] = _value(table, stack, 0, action)


def action_values(game: Game, states: np.ndarray) -> np.ndarray:
    """The player's expected reward by state and action, if both seats play on perfectly."""
    values = np.empty((len(states), game.actions))
    _fill_values(_table(game), np.zeros(_DEEPEST, STATE), states, values)
    return values


class EquilibriumAgent(Agent):
    """It stands on ties."""

    plays_by_chance = False

    def choose(self, observations: np.ndarray, masks: np.ndarray) -> np.ndarray:
        states = positions(self.game, observations)
        stand, hit = action_values(self.game, states).T
        return np.where(states["seat"] == PLAYER, hit - stand, stand - hit) > TIE

    def check_fit(self, game: Game, seat: int | None) -> None:
        check_variant(self.game, game)
