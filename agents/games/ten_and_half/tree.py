"""Expectimax by backward induction, over the whole game tree of Ten and a Half.

A forward pass expands the tree one depth at a time with the env's own rules. It merges equal
positions (transpositions) within a layer, and asks each seat's policy about a whole layer at once.
A backward pass then averages over the cards and over each fixed policy. Where a seat has no policy
it takes the better action, which gives that seat's best response.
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
    read_total,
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

# Gives the probability of a hit for each observation. None stands for the best response.
Strategy = Callable[[np.ndarray], np.ndarray] | None

WIN, DRAW, LOSS = range(3)  # the columns of an array of outcome probabilities, for the player
_TIE = 1e-12  # action values closer than this differ only by rounding


class _Layer(NamedTuple):
    states: np.ndarray
    p_hit: np.ndarray  # NaN where the best action is to be found
    parents: np.ndarray  # this and the rest have an entry for each edge to the next layer
    actions: np.ndarray
    probabilities: np.ndarray
    children: np.ndarray


class Tree:
    """All positions that can follow `roots`, with a strategy for each seat."""

    def __init__(self, roots: np.ndarray, strategies: Sequence[Strategy]) -> None:
        self.layers: list[_Layer] = []
        states = roots
        while len(states):
            p_hit = _hit_probabilities(states, strategies)
            parents, actions, probabilities, children = _edges(states, p_hit)
            _, firsts, merged = np.unique(keys(children), return_index=True, return_inverse=True)
            self.layers.append(_Layer(states, p_hit, parents, actions, probabilities, merged))
            states = take_states(children, firsts)
        self.root_outcomes = self._backward_induction()

    def _backward_induction(self) -> np.ndarray:
        """Fill in the best actions, standing on ties. Returns each root's P(win, draw, loss)."""
        outcomes = np.zeros((0, 3))
        for layer in reversed(self.layers):
            states, hit = layer.states, layer.p_hit
            slots = 2 * layer.parents + layer.actions
            by_edge = (layer.probabilities * column[layer.children] for column in outcomes.T)
            sums = [np.bincount(slots, each, 2 * len(states)) for each in by_edge]
            after = np.stack(sums, axis=1).reshape(len(states), 2, 3)  # by state, action, outcome
            q = after[:, :, WIN] - after[:, :, LOSS]
            advantage = (q[:, HIT] - q[:, STAND]) * np.where(states["seat"] == PLAYER, 1, -1)
            np.copyto(hit, advantage > _TIE, where=np.isnan(hit))
            outcomes = hit[:, None] * after[:, HIT] + (1 - hit[:, None]) * after[:, STAND]
            over, won = states["over"], states["won"][states["over"]]
            outcomes[over] = np.stack([won[:, PLAYER], ~won.any(axis=1), won[:, DEALER]], axis=1)
        return outcomes

    def decisions(self, seat: int) -> tuple[np.ndarray, np.ndarray]:
        """The positions in which `seat` acts, and its probability of a hit in each."""
        states = np.concatenate([layer.states for layer in self.layers], dtype=STATE)
        acts = ~states["over"] & (states["seat"] == seat)
        return states[acts], np.concatenate([layer.p_hit for layer in self.layers])[acts]

    def reach(self, root_probabilities: np.ndarray, seat: int) -> np.ndarray:
        """The reach probability of each of `decisions(seat)`, if `seat` acts uniformly."""
        found, reach = [], root_probabilities
        for layer in self.layers:
            own = layer.states["seat"] == seat
            found.append(reach[own & ~layer.states["over"]])
            hit = np.where(own, 0.5, layer.p_hit)[layer.parents]
            taken = np.where(layer.actions == HIT, hit, 1 - hit)
            reach = np.bincount(layer.children, reach[layer.parents] * taken * layer.probabilities)
        return np.concatenate(found)


def openings(game: Game) -> tuple[np.ndarray, np.ndarray]:
    """The position after each first card, and its probability."""
    states = np.full(len(game.cards), game.blank_state(), STATE)
    states["stacked"], states["deck"][:, 0] = True, game.cards
    for state in states:
        start(state)
    return states, np.full(len(states), 1 / len(states))


def positions(game: Game, observations: np.ndarray) -> np.ndarray:
    """The positions in which the player sees `observations`."""
    states = np.full(len(observations), game.blank_state(), STATE)
    _read_observations(observations, states)
    return states


def observations_of(states: np.ndarray) -> np.ndarray:
    observations = np.zeros((len(states), LAYOUT.size), np.float32)
    _observe_all(states, observations)
    return observations


def keys(states: np.ndarray) -> np.ndarray:
    """Transposition keys: equal for positions with the same future."""
    found = np.empty(len(states), np.int64)
    _fill_keys(states, found)
    return found


def _hit_probabilities(states: np.ndarray, strategies: Sequence[Strategy]) -> np.ndarray:
    p_hit = np.full(len(states), np.nan)
    for seat, strategy in enumerate(strategies):
        rows = np.flatnonzero(~states["over"] & (states["seat"] == seat))
        if strategy is not None and len(rows):
            p_hit[rows] = strategy(observations_of(take_states(states, rows)))
    return p_hit


def _edges(states: np.ndarray, p_hit: np.ndarray) -> tuple[np.ndarray, ...]:
    live, left = ~states["over"], states["left"]
    standers = np.flatnonzero(live & (p_hit != 1))
    hitters, values = np.nonzero(left * (live & (p_hit != 0))[:, None])
    parents = np.concatenate([standers, hitters])
    actions = np.repeat([STAND, HIT], [len(standers), len(hitters)])
    p_card = left[hitters, values] / left.sum(axis=1)[hitters]
    children = take_states(states, parents)
    _apply_all(children, actions, np.concatenate([np.zeros_like(standers), values]))
    return parents, actions, np.concatenate([np.ones(len(standers)), p_card]), children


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
        observation, state = observations[row], states[row]
        state.totals[PLAYER] = read_total(observation, OWN_TOTAL)
        state.totals[DEALER] = read_total(observation, OTHER_TOTAL)
        for value in range(VALUES):
            state.left[value] = round(observation[CARDS_LEFT + value] * MOST_OF_A_VALUE[value])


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
