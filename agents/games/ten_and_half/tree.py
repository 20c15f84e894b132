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
from card_envs.core.chance import branch
from card_envs.core.game import Game
from card_envs.core.state import take_states
from card_envs.jit import compiled, inlined, int64
from card_envs.ten_and_half.observation import (
    BUST,
    CARDS_LEFT,
    IS_DEALER,
    LAYOUT,
    MOST_OF_A_VALUE,
    OTHER_TOTAL,
    OWN_TOTAL,
    PLAYER_DONE,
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
_KEY_BITS = 2**62 - 1  # makes the few negative keys fit an unsigned hash
TIE = 1e-12  # action values closer than this differ only by rounding


class _Layer(NamedTuple):
    states: np.ndarray
    p_hit: np.ndarray  # NaN where the best action is to be found
    parents: np.ndarray  # this and the rest have an entry for each edge to the next layer
    actions: np.ndarray
    probabilities: np.ndarray
    children: np.ndarray


class Tree:
    """All positions that can follow `roots`, with a strategy for each seat.

    With `tries_both`, the seat to act at a root takes its better action, whatever its strategy.
    """

    def __init__(
        self, roots: np.ndarray, strategies: Sequence[Strategy], tries_both: bool = False
    ) -> None:
        self.layers: list[_Layer] = []
        self.gains: list[np.ndarray] = []
        """For each layer's states, by how much a hit changes P(win, draw, loss) from standing."""
        self.standing: list[np.ndarray] = []
        """For each layer's states, the player's expected reward if the seat to act stands."""
        self.root_values = np.zeros((0, 2))
        """The player's expected reward, by root and action."""
        states = roots
        while len(states):
            p_hit = _hit_probabilities(states, () if tries_both and not self.layers else strategies)
            *edges, children = expand(states, p_hit)
            self.layers.append(_Layer(states, p_hit, *edges))
            states = children
        self.root_outcomes = self._backward_induction()

    def _backward_induction(self) -> np.ndarray:
        """Fill in the best actions, standing on ties. Returns each root's P(win, draw, loss)."""
        outcomes = np.zeros((0, 3))
        for layer in reversed(self.layers):
            states, hit = layer.states, layer.p_hit
            after = np.zeros((len(states), 2, 3))  # by state, action and outcome
            _add_up(layer[2:], outcomes, after)
            self.gains.insert(0, after[:, HIT] - after[:, STAND])
            self.root_values = q = after[:, :, WIN] - after[:, :, LOSS]
            self.standing.insert(0, q[:, STAND].copy())
            advantage = (q[:, HIT] - q[:, STAND]) * np.where(states["seat"] == PLAYER, 1, -1)
            np.copyto(hit, advantage > TIE, where=np.isnan(hit))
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
    states["stacked"], states["deck"][:, 0] = 1, game.cards
    for state in states:
        start(state)
    return states, np.full(len(states), 1 / len(states))


def positions(game: Game, observations: np.ndarray) -> np.ndarray:
    """The positions in which the seat to act sees `observations`."""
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


def expand(states: np.ndarray, p_hit: np.ndarray) -> tuple[np.ndarray, ...]:
    """The edges of a layer, as `_Layer` has them, and then the distinct states of the next."""
    most = len(states) * (VALUES + 1)
    edges = tuple(np.empty(most, kind) for kind in (np.int32, np.int8, np.float64, np.int32))
    children, child_keys = np.empty(most + 1, STATE), np.empty(most, np.int64)
    hash_table = np.zeros(1 << most.bit_length(), np.int32)
    count, distinct = _fill_edges(states, p_hit, edges, children, child_keys, hash_table)
    return *(each[:count] for each in edges), take_states(children, np.arange(distinct))


@inlined
def put_on_top(state: TenAndHalfState, value: int) -> None:
    """Let the next card that is drawn have this value."""
    state.stacked, state.drawn = 1, 0
    state.deck[0] = card_of(value - 1 if value > 0 else KING, 0)


@compiled
def _fill_edges(
    states: np.ndarray,
    p_hit: np.ndarray,
    edges: tuple[np.ndarray, ...],
    children: np.ndarray,
    child_keys: np.ndarray,
    hash_table: np.ndarray,
) -> tuple[int, int]:
    """The hash table is open-addressed, and holds a child's index plus 1."""
    parents, actions, probabilities, merged = edges
    count = distinct = 0
    for parent in range(len(states)):
        state, cards = states[parent], 0
        for value in range(VALUES):
            cards += state.left[value]
        for value in range(-1, -1 if state.over else VALUES):  # -1 stands, and the others hit
            if p_hit[parent] == (value < 0) or (value >= 0 and not state.left[value]):
                continue
            children[distinct] = state
            child = children[distinct]
            put_on_top(child, value)
            actions[count] = STAND if value < 0 else HIT
            apply(child, actions[count])
            key = child_keys[distinct] = key_of(child)
            slot = int64(branch(key & _KEY_BITS, 0) & np.uint64(len(hash_table) - 1))
            while hash_table[slot] and child_keys[hash_table[slot] - 1] != key:
                slot = (slot + 1) % len(hash_table)
            if not hash_table[slot]:
                distinct = hash_table[slot] = distinct + 1
            parents[count], merged[count] = parent, hash_table[slot] - 1
            probabilities[count] = 1.0 if value < 0 else state.left[value] / cards
            count += 1
    return count, distinct


@compiled
def _add_up(edges: tuple[np.ndarray, ...], outcomes: np.ndarray, after: np.ndarray) -> None:
    parents, actions, probabilities, children = edges
    for edge, child in enumerate(children):
        for outcome in range(3):
            after[parents[edge], actions[edge], outcome] += (
                probabilities[edge] * outcomes[child, outcome]
            )


@compiled
def _observe_all(states: np.ndarray, observations: np.ndarray) -> None:
    for row in range(len(states)):
        observe(states[row], states[row].seat, observations[row])


@compiled
def _read_observations(observations: np.ndarray, states: np.ndarray) -> None:
    for row in range(len(states)):
        observation, state = observations[row], states[row]
        state.seat, state.player_done = observation[IS_DEALER] > 0, observation[PLAYER_DONE] > 0
        state.totals[state.seat] = read_total(observation, OWN_TOTAL)
        state.totals[1 - state.seat] = read_total(observation, OTHER_TOTAL)
        for value in range(VALUES):
            state.left[value] = round(observation[CARDS_LEFT + value] * MOST_OF_A_VALUE[value])


@compiled
def key_of(state: TenAndHalfState) -> int:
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
        found[row] = key_of(states[row])
