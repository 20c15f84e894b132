"""Expectiminimax by backward induction, over the graph of all positions of Ten and a Half.

The env's own rules build the graph, once for each variant. A forward pass asks each seat's policy
about the positions that play reaches. A backward pass averages over the cards and over those
answers, and elsewhere takes the better action. So one policy gives the best response to it, two
give their exact result, and none gives the equilibrium.
"""

from collections.abc import Callable, Mapping
from functools import cache
from typing import NamedTuple

import numpy as np

from card_envs.core.cards import KING, card_of
from card_envs.core.game import Game
from card_envs.jit import compiled, inlined, int64
from card_envs.ten_and_half.rules import HIT, PLAYER, STAND, STATE, VALUES, apply, start

from .keys import STAGE, all_cards_left, cards_left, key_of, keys_of, restore, seat_of

Policy = Callable[[np.ndarray], np.ndarray]  # the probability of a hit, by the positions' numbers

WIN, DRAW, LOSS = range(3)  # the player's outcomes, and the numbers of the three ends
_ENDS = 3
_STANDING = VALUES  # a position has a child for each value that a hit can draw, and then this one
_TIE = 1e-12  # action values closer than this differ only by rounding


class Graph:
    """A position's number is its place among the sorted keys."""

    def __init__(self, game: Game) -> None:
        dealt = np.full(len(game.cards), game.blank_state(), STATE)
        dealt["stacked"], dealt["deck"][:, 0] = 1, game.cards
        for state in dealt:
            start(state)
        waiting, layers, afters = np.unique(keys_of(dealt)), [np.arange(_ENDS, dtype=np.int64)], []
        while len(waiting):
            is_next = waiting >> STAGE == waiting[0] >> STAGE
            layers.append(waiting[is_next])
            afters.append(after := np.zeros((len(layers[-1]), VALUES + 1), np.int64))
            _expand(layers[-1], dealt[:2].copy(), after)
            waiting = np.sort(np.concatenate([waiting[~is_next], after[after >= _ENDS]]))
            waiting = waiting[np.diff(waiting, prepend=0) > 0]  # far quicker than `np.unique`
        self.keys = np.concatenate(layers)
        self.seats = seat_of(self.keys)
        self.layers = np.split(np.arange(len(self.keys)), np.cumsum([*map(len, layers)]))[1:-1]
        """All positions but the ends. One seat acts in a layer, and leads only to later ones."""
        self.children = np.zeros((len(self.keys), VALUES + 1), np.int32)
        for layer, after in zip(self.layers, afters, strict=True):
            goes_on = after.T >= _ENDS  # by column, the keys are nearly sorted and quick to find
            after.T[goes_on] = self.keys.searchsorted(after.T[goes_on])
            self.children[layer] = after
        self.openings = self.numbers(keys_of(dealt))
        """The position after each first card."""

    def numbers(self, keys: np.ndarray) -> np.ndarray:
        """0 for a key that no game reaches."""
        numbers = self.keys[:-1].searchsorted(keys)
        return np.where(self.keys[numbers] == keys, numbers, 0)

    def walk(self, policies: Mapping[int, Policy], starts: np.ndarray | None = None) -> "Walk":
        """From `starts`, or else the openings. A seat without a policy takes both actions."""
        p_hit, reach, layers = np.full(len(self.keys), np.nan), np.zeros(len(self.keys)), []
        np.add.at(reach, self.openings if starts is None else starts, 1)
        for layer in self.layers:
            if len(reached := layer[reach[layer] > 0]):
                if policy := policies.get(int(self.seats[reached[0]])):
                    p_hit[reached] = policy(reached)
                _pass_down(self.keys, self.children, reached, p_hit, reach)
                layers.append(reached)
        return Walk(p_hit, layers, reach)


graph_of = cache(Graph)


class Walk(NamedTuple):
    p_hit: np.ndarray  # NaN where no policy was asked
    layers: list[np.ndarray]  # the positions reached
    reach: np.ndarray  # in proportion to each position's probability, if a free seat tosses a coin


class Solution:
    """Of the positions in `layers`. A NaN in `p_hit` becomes the better action, or on a tie 0."""

    def __init__(self, graph: Graph, p_hit: np.ndarray, layers: list[np.ndarray]) -> None:
        self.graph, self.p_hit = graph, p_hit
        self.outcomes = np.eye(len(p_hit), _ENDS)
        """The player's P(win, draw, loss) from each position."""
        for layer in reversed(layers):
            _back_up(graph.keys, graph.children, layer, self.p_hit, self.outcomes)

    def of_the_game(self, seat: int) -> np.ndarray:
        """The seat's P(win, draw, loss) before the deal."""
        return self.outcomes[self.graph.openings].mean(axis=0)[:: 1 if seat == PLAYER else -1]

    def reward(self, seat: int) -> float:
        wins, _, losses = self.of_the_game(seat).tolist()
        return wins - losses

    def action_values(self, numbers: np.ndarray) -> np.ndarray:
        """The expected reward of the seat to act, by position and action."""
        values = np.empty((len(numbers), 2))
        _fill_action_values(self.graph.keys, self.graph.children, numbers, self.outcomes, values)
        return values


@compiled
def _expand(keys: np.ndarray, scratch: np.ndarray, after: np.ndarray) -> None:
    """Fill in the children's keys, for the cards that are left. An end's key is its number."""
    parent, child = scratch[0], scratch[1]
    for row in range(len(keys)):
        restore(keys[row], parent)
        for value in range(VALUES + 1):
            if value == _STANDING or parent.left[value]:
                scratch[1] = parent
                child.stacked, child.drawn = 1, 0
                child.deck[0] = card_of(value - 1 if value else KING, 0)
                apply(child, STAND if value == _STANDING else HIT)
                end = DRAW - int64(child.rewards[PLAYER])
                after[row, value] = end if child.over else key_of(child)


@compiled
def _pass_down(
    keys: np.ndarray, children: np.ndarray, layer: np.ndarray, p_hit: np.ndarray, reach: np.ndarray
) -> None:
    for number in layer:
        key, hit = keys[number], 0.5 if np.isnan(p_hit[number]) else p_hit[number]
        reach[children[number, _STANDING]] += reach[number] * (1 - hit)
        if hit:
            share = reach[number] * hit / all_cards_left(key)
            for value in range(VALUES):
                reach[children[number, value]] += share * cards_left(key, value)


@inlined
def _after_a_hit(key: int, children: np.ndarray, outcomes: np.ndarray) -> tuple[float, ...]:
    win = draw = loss = 0.0
    for value in range(VALUES):
        left, after = cards_left(key, value), outcomes[children[value]]
        win += left * after[WIN]
        draw += left * after[DRAW]
        loss += left * after[LOSS]
    cards = all_cards_left(key)
    return win / cards, draw / cards, loss / cards


@inlined
def _reward(key: int, outcomes: np.ndarray | tuple[float, ...]) -> float:
    """That of the seat to act."""
    return (outcomes[WIN] - outcomes[LOSS]) * (1 if seat_of(key) == PLAYER else -1)


@compiled
def _back_up(
    keys: np.ndarray,
    children: np.ndarray,
    layer: np.ndarray,
    p_hit: np.ndarray,
    outcomes: np.ndarray,
) -> None:
    for number in layer:
        key, stand = keys[number], outcomes[children[number, _STANDING]]
        hit = _after_a_hit(key, children[number], outcomes) if p_hit[number] else (0.0, 0.0, 0.0)
        if np.isnan(p_hit[number]):
            p_hit[number] = _reward(key, hit) - _reward(key, stand) > _TIE
        for end in range(_ENDS):
            outcomes[number, end] = p_hit[number] * hit[end] + (1 - p_hit[number]) * stand[end]


@compiled
def _fill_action_values(
    keys: np.ndarray,
    children: np.ndarray,
    numbers: np.ndarray,
    outcomes: np.ndarray,
    values: np.ndarray,
) -> None:
    for row, number in enumerate(numbers):
        key = keys[number]
        values[row, STAND] = _reward(key, outcomes[children[number, _STANDING]])
        values[row, HIT] = _reward(key, _after_a_hit(key, children[number], outcomes))
