"""Exact policy evaluation by the performance difference lemma (Kakade and Langford, 2002).

A policy's value is the best response's, plus what each of its own choices changes, weighted by the
probability that it reaches that choice. So the game is solved once for an opponent, and each policy
then costs one forward pass, which asks it only about the positions that it reaches.
"""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from card_agents.players.wrapped_view import NoFixedPolicy
from card_envs.core.state import take_states
from card_envs.jit import compiled
from card_envs.ten_and_half.rules import HIT, PLAYER

from .tree import Strategy, Tree, keys, observations_of


class _Layer(NamedTuple):
    p_hit: np.ndarray  # for every position, by the best response or by the opponent
    own: np.ndarray  # the positions in which the seat acts; the next three have a row for each
    states: np.ndarray
    gains: np.ndarray
    standing: np.ndarray
    edges: tuple[np.ndarray, ...]  # only those that lead on to a choice of the seat's


class PolicyEvaluator:
    """`tree` has the best response in `seat`. Outcomes are that seat's P(win, draw, loss)."""

    def __init__(self, tree: Tree, root_probabilities: np.ndarray, seat: int) -> None:
        order = slice(None, None, 1 if seat == PLAYER else -1)
        self.best = (root_probabilities @ tree.root_outcomes)[order]
        self._roots, leads_on = root_probabilities, np.zeros(0, bool)
        self._layers: list[_Layer] = []
        for layer, gains, standing in [*zip(tree.layers, tree.gains, tree.standing, strict=True)][
            ::-1
        ]:
            kept = np.flatnonzero(leads_on[layer.children])
            leads_on = ~layer.states["over"] & (layer.states["seat"] == seat)
            own, parents = np.flatnonzero(leads_on), layer.parents[kept]
            leads_on[parents] = True
            children, hits = layer.children[kept], layer.actions[kept] == HIT
            edges = parents, hits, layer.probabilities[kept], children
            states = take_states(layer.states, own)
            values = gains[own, order], standing[own] * order.step
            self._layers.insert(0, _Layer(layer.p_hit, own, states, *values, edges))

    def action_values(self, states: np.ndarray) -> np.ndarray:
        """The seat's, by state and action, if it plays on as the best response does."""
        known, values = self._by_key
        wanted = keys(states)
        rows = np.searchsorted(known, wanted).clip(max=len(known) - 1)
        if (known[rows] != wanted).any():
            raise NoFixedPolicy("the opponent has played what its policy never does")
        return values[rows]

    @cached_property
    def _by_key(self) -> tuple[np.ndarray, np.ndarray]:
        parts = [(keys(each.states), each.standing, each.gains) for each in self._layers]
        known, standing, gains = map(np.concatenate, zip(*parts, strict=True))
        order, values = known.argsort(), [standing, standing + gains[:, 0] - gains[:, -1]]
        return known[order], np.stack(values, axis=1)[order]

    def outcomes(self, strategy: Strategy) -> np.ndarray:
        assert strategy
        total, reach = self.best.copy(), self._roots
        for layer, below in zip(self._layers, self._layers[1:], strict=False):
            p_hit, asked = layer.p_hit.copy(), np.flatnonzero(reach[layer.own])
            if len(rows := layer.own[asked]):
                p_hit[rows] = strategy(observations_of(take_states(layer.states, asked)))
                total += (reach[rows] * (p_hit[rows] - layer.p_hit[rows])) @ layer.gains[asked]
            above, reach = reach, np.zeros(len(below.p_hit))
            _pass_down(above, p_hit, layer.edges, reach)
        return total.clip(0, 1)  # rounding could leave a probability of 0 slightly below it


@compiled
def _pass_down(
    reach: np.ndarray, p_hit: np.ndarray, edges: tuple[np.ndarray, ...], below: np.ndarray
) -> None:
    parents, hits, probabilities, children = edges
    for edge, parent in enumerate(parents):
        taken = p_hit[parent] if hits[edge] else 1 - p_hit[parent]
        below[children[edge]] += reach[parent] * taken * probabilities[edge]
