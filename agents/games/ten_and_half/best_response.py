"""The exact best response to any agent, by backward induction over the graph of all positions.

`tree.py` expands the game anew for each opponent. This graph is built once, and has each position
once, so that a learning curve can afford a best response at each of its points.
"""

from functools import cache
from typing import Any

import numpy as np

from card_agents.players.agent import Agent
from card_agents.players.best_response import check_answers
from card_envs.core.game import Game
from card_envs.core.state import take_states
from card_envs.engine.sequence_form import NotExact
from card_envs.ten_and_half.rules import ACTIONS, PLAYER, STATE

from .exact import MOST_STEPS, strategy_of
from .tree import TIE, expand, keys, observations_of, openings, positions


def _stages(states: np.ndarray) -> np.ndarray:
    """A number that every action raises."""
    within_a_card = np.where(states["player_done"], 2, states["seat"] == PLAYER)
    return within_a_card - 3 * states["left"].sum(axis=1, dtype=int)


class _Graph:
    """A position's number is its place among the sorted keys."""

    def __init__(self, game: Game) -> None:
        roots, self._root_chances = openings(game)
        waiting, ends, layers = roots, [], []
        while len(waiting):
            is_next = (stages := _stages(waiting)) == stages.min()
            own_keys, firsts = np.unique(keys(take_states(waiting, is_next)), return_index=True)
            states = take_states(waiting, np.flatnonzero(is_next)[firsts])
            parents, actions, chances, children, after = expand(
                states, np.full(len(states), np.nan)
            )
            edges = ACTIONS * parents + actions, chances.copy(), children.copy()
            layers.append((states, own_keys, keys(after), edges))
            ends.append(take_states(after, after["over"]))
            rest = take_states(waiting, ~is_next), take_states(after, ~after["over"])
            waiting = np.concatenate(rest, dtype=STATE)
        last = np.concatenate(ends, dtype=STATE)
        self.keys = np.unique(np.concatenate([keys(last), *(layer[1] for layer in layers)]))
        self._roots, self._ends = self.numbers(keys(roots)), np.zeros(len(self.keys))
        self._ends[self.numbers(keys(last))] = last["rewards"][:, PLAYER]
        self._layers = [
            (states, self.numbers(own), self.numbers(after), edges)
            for states, own, after, edges in layers
        ]
        self.seats = np.zeros(len(self.keys), np.int8)
        for states, own, *_ in self._layers:
            self.seats[own] = states["seat"]
        self.value = self.solve(np.full(len(self.keys), np.nan))[0]

    def numbers(self, wanted: np.ndarray) -> np.ndarray:
        return np.searchsorted(self.keys, wanted)

    def policy(self, seat: int, strategy: Any) -> np.ndarray:
        """The probability of a hit in the seat's positions that it can reach, and else NaN."""
        p_hit, is_reached = np.full(len(self.keys), np.nan), np.zeros(len(self.keys), bool)
        is_reached[self._roots] = True
        for states, own, after, (choices, _, children) in self._layers:
            if states["seat"][0] == seat and len(rows := np.flatnonzero(is_reached[own])):
                p_hit[own[rows]] = strategy(observations_of(take_states(states, rows)))
            is_taken = np.stack([p_hit[own] != 1, p_hit[own] != 0], 1) & is_reached[own, None]
            is_reached[after[children[is_taken.ravel()[choices]]]] = True
        return p_hit

    def solve(self, p_hit: np.ndarray) -> tuple[float, np.ndarray]:
        """The player's expected reward with the best action for each NaN, and where that hits."""
        values, hits = self._ends.copy(), np.zeros(len(self.keys), bool)
        for states, own, after, (choices, chances, children) in reversed(self._layers):
            stand, hit = np.bincount(choices, chances * values[after][children]).reshape(-1, 2).T
            hits[own] = (hit - stand if states["seat"][0] == PLAYER else stand - hit) > TIE
            chosen = np.where(np.isnan(p_hit[own]), hits[own], p_hit[own])
            values[own] = stand + chosen * (hit - stand)
        return float(self._root_chances @ values[self._roots]), hits


_graph = cache(_Graph)


class BestResponseAgent(Agent):
    """To an agent that holds each of `seats` in turn. It stands on ties."""

    plays_by_chance = False

    def __init__(self, game: Game, agent: Any, seats: list[int], step_limit: int | None) -> None:
        super().__init__(game)
        if step_limit and step_limit <= MOST_STEPS:
            raise NotExact("the step limit may cut a game short")
        strategy, graph = strategy_of(agent), _graph(game)
        self.gains: dict[int, float] = {}
        hits = np.zeros(len(graph.keys), bool)
        for seat in seats:
            reward, own_hits = graph.solve(graph.policy(seat, strategy))
            self.gains[seat] = graph.value - reward if seat == PLAYER else reward - graph.value
            hits |= own_hits & (graph.seats != seat)
        self._hits = graph.keys[hits]

    def choose(self, observations: np.ndarray, masks: np.ndarray) -> np.ndarray:
        wanted = keys(positions(self.game, observations))
        return np.searchsorted(self._hits, wanted, "right") > np.searchsorted(self._hits, wanted)

    def check_fit(self, game: Game, seat: int | None) -> None:
        check_answers(game, self.game, seat, [*self.gains])
