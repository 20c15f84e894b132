"""The game tree of Ten and a Half, walked a layer at a time with the env's own rules.

Positions that look the same are merged within a layer, and the players answer a layer at once.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from card_envs.core.cards import KING, card_of
from card_envs.core.game import Game
from card_envs.core.state import take_states
from card_envs.jit import compiled
from card_envs.ten_and_half.observation import (
    BUST,
    CARDS_LEFT,
    LAYOUT,
    MOST_OF_A_VALUE,
    OTHER_TOTAL,
    OWN_TOTAL,
    observe,
    total_seen,
)
from card_envs.ten_and_half.rules import (
    DEALER,
    HIT,
    PLAYER,
    SEATS,
    STAND,
    STATE,
    VALUES,
    TenAndHalfState,
    apply,
    start,
)

# Gives the chance of a hit for each observation. None plays the best action instead.
Strategy = Callable[[np.ndarray], np.ndarray] | None

WIN, DRAW, LOSS = range(3)  # the columns of an array of odds, for the player
_TIE = 1e-12


class _Layer(NamedTuple):
    states: np.ndarray
    hit_chance: np.ndarray  # NaN where the best action is to be found
    parents: np.ndarray  # this and the rest have an entry for each edge to the next layer
    actions: np.ndarray
    chances: np.ndarray
    children: np.ndarray


class Tree:
    """All positions that can follow `roots`, with a strategy for each seat."""

    def __init__(self, roots: np.ndarray, strategies: Sequence[Strategy]) -> None:
        self.layers: list[_Layer] = []
        states = roots
        while len(states):
            hit_chance = _ask(states, strategies)
            parents, actions, chances, children = _edges(states, hit_chance)
            _, firsts, merged = np.unique(keys(children), return_index=True, return_inverse=True)
            self.layers.append(_Layer(states, hit_chance, parents, actions, chances, merged))
            states = take_states(children, firsts)
        self.odds = self._solve()

    def _solve(self) -> np.ndarray:
        """Fill in the best actions, standing on ties, and return the roots' odds."""
        odds = np.zeros((0, 3))
        for layer in reversed(self.layers):
            states, hit = layer.states, layer.hit_chance
            slots = 2 * layer.parents + layer.actions
            after = np.stack(
                [
                    np.bincount(slots, layer.chances * column[layer.children], 2 * len(states))
                    for column in odds.T
                ],
                axis=1,
            ).reshape(len(states), 2, 3)
            worth = after[:, :, WIN] - after[:, :, LOSS]
            gain = (worth[:, HIT] - worth[:, STAND]) * np.where(states["seat"] == PLAYER, 1, -1)
            np.copyto(hit, gain > _TIE, where=np.isnan(hit))
            odds = hit[:, None] * after[:, HIT] + (1 - hit[:, None]) * after[:, STAND]
            over, won = states["over"], states["won"][states["over"]]
            odds[over] = np.stack([won[:, PLAYER], ~won.any(axis=1), won[:, DEALER]], axis=1)
        return odds

    def decisions(self, seat: int) -> tuple[np.ndarray, np.ndarray]:
        """The positions in which `seat` acts, and its chance of a hit in each."""
        states = np.concatenate([layer.states for layer in self.layers], dtype=STATE)
        acts = ~states["over"] & (states["seat"] == seat)
        return states[acts], np.concatenate([layer.hit_chance for layer in self.layers])[acts]

    def reach(self, root_chances: np.ndarray, seat: int) -> np.ndarray:
        """The chance of meeting each of `decisions(seat)`, were `seat` to toss a coin."""
        found, chances = [], root_chances
        for layer in self.layers:
            own = layer.states["seat"] == seat
            found.append(chances[own & ~layer.states["over"]])
            hit = np.where(own, 0.5, layer.hit_chance)[layer.parents]
            taken = np.where(layer.actions == HIT, hit, 1 - hit)
            chances = np.bincount(layer.children, chances[layer.parents] * taken * layer.chances)
        return np.concatenate(found)


def openings(game: Game) -> tuple[np.ndarray, np.ndarray]:
    """The position after each first card, and its chance."""
    states = np.zeros(len(game.cards), STATE)
    states[:] = game.blank_state()
    states["stacked"], states["deck"][:, 0] = True, game.cards
    for state in states:
        start(state)
    return states, np.full(len(states), 1 / len(states))


def positions(game: Game, observations: np.ndarray) -> np.ndarray:
    """The positions in which the player sees `observations`."""
    states = np.zeros(len(observations), STATE)
    states[:] = game.blank_state()
    _read_observations(observations, states)
    return states


def observations_of(states: np.ndarray) -> np.ndarray:
    observations = np.zeros((len(states), LAYOUT.size), np.float32)
    _observe_all(states, observations)
    return observations


def keys(states: np.ndarray) -> np.ndarray:
    """A number that is equal for positions with the same future."""
    found = np.empty(len(states), np.int64)
    _fill_keys(states, found)
    return found


def _ask(states: np.ndarray, strategies: Sequence[Strategy]) -> np.ndarray:
    hit_chance = np.full(len(states), np.nan)
    for seat, strategy in enumerate(strategies):
        rows = np.flatnonzero(~states["over"] & (states["seat"] == seat))
        if strategy is not None and len(rows):
            hit_chance[rows] = strategy(observations_of(take_states(states, rows)))
    return hit_chance


def _edges(states: np.ndarray, hit_chance: np.ndarray) -> tuple[np.ndarray, ...]:
    live, left = ~states["over"], states["left"]
    standers = np.flatnonzero(live & (hit_chance != 1))
    hitters, values = np.nonzero(left * (live & (hit_chance != 0))[:, None])
    parents = np.concatenate([standers, hitters])
    actions = np.repeat([STAND, HIT], [len(standers), len(hitters)])
    card_chances = left[hitters, values] / left.sum(axis=1)[hitters]
    children = take_states(states, parents)
    _apply_all(children, actions, np.concatenate([np.zeros_like(standers), values]))
    return parents, actions, np.concatenate([np.ones(len(standers)), card_chances]), children


@compiled
def _apply_all(states: np.ndarray, actions: np.ndarray, values: np.ndarray) -> None:
    for row in range(len(states)):
        state = states[row]
        state.stacked, state.drawn = True, 0
        state.deck[0] = card_of(values[row] - 1 if values[row] else KING, 0)
        apply(state, actions[row])


@compiled
def _observe_all(states: np.ndarray, observations: np.ndarray) -> None:
    for row in range(len(states)):
        observe(states[row], states[row].seat, observations[row])


@compiled
def _read_observations(observations: np.ndarray, states: np.ndarray) -> None:
    for row in range(len(states)):
        seen, state = observations[row], states[row]
        state.totals[PLAYER] = total_seen(seen, OWN_TOTAL)
        state.totals[DEALER] = total_seen(seen, OTHER_TOTAL)
        for value in range(VALUES):
            state.left[value] = round(seen[CARDS_LEFT + value] * MOST_OF_A_VALUE[value])


@compiled
def _key(state: TenAndHalfState) -> int:
    if state.over:
        return -1 - state.won[PLAYER] - 2 * state.won[DEALER]
    key = 2 * state.seat + state.player_done
    for seat in range(SEATS):
        key = key * (BUST + 1) + min(state.totals[seat], BUST)
    for value in range(VALUES):
        key = key * (int(MOST_OF_A_VALUE[value]) + 1) + state.left[value]
    return key


@compiled
def _fill_keys(states: np.ndarray, found: np.ndarray) -> None:
    for row in range(len(states)):
        found[row] = _key(states[row])
