"""An agent as a policy for the solver, and the solution of the game against it."""

from collections.abc import Callable
from functools import cache, partial
from typing import Any

import numpy as np

from card_agents.players.fixed_policy import fixed_policy
from card_envs.core.game import Game
from card_envs.jit import compiled
from card_envs.ten_and_half.dealer import choose
from card_envs.ten_and_half.rules import ACTIONS, HIT, LIMIT, STATE

from .keys import observations_of, restore
from .solver import Graph, Policy, Solution, graph_of

MOST_STEPS = LIMIT  # each card adds half a point or more

Count = Callable[[int], None]


def policy_of(graph: Graph, agent: Any, count: Count = lambda asked: None) -> Policy:
    """From an agent, or from a value of `opponent=`."""
    if isinstance(agent, list | tuple):
        return policy_of(graph, agent[0], count)
    if isinstance(agent, str):
        return _coin if agent == "random" else partial(_documented_dealer, graph)
    ask = fixed_policy(agent, MOST_STEPS, count)

    def policy(numbers: np.ndarray) -> np.ndarray:
        masks = np.ones((len(numbers), ACTIONS), np.int8)
        return ask(observations_of(graph.keys[numbers]), masks)[:, HIT]

    return policy


def best_response(
    game: Game, seat: int, opponent: Any, count: Count = lambda asked: None
) -> Solution:
    """An opponent that is an agent is asked, and solved for, only where its own play leads."""
    if isinstance(opponent, str):
        return _against_named(game, seat, opponent)
    graph = graph_of(game)
    walk = graph.walk({1 - seat: policy_of(graph, opponent, count)})
    return Solution(graph, walk.p_hit, walk.layers)


@cache
def equilibrium(game: Game) -> Solution:
    graph = graph_of(game)
    return Solution(graph, np.full(len(graph.keys), np.nan), graph.layers)


@cache
def _against_named(game: Game, seat: int, opponent: str) -> Solution:
    graph = graph_of(game)
    p_hit, others = np.full(len(graph.keys), np.nan), np.flatnonzero(graph.seats != seat)
    p_hit[others] = policy_of(graph, opponent)(others)
    return Solution(graph, p_hit, graph.layers)


def _coin(numbers: np.ndarray) -> np.ndarray:
    return np.full(len(numbers), 0.5)


def _documented_dealer(graph: Graph, numbers: np.ndarray) -> np.ndarray:
    hits = np.empty(len(numbers))
    _fill_dealer_hits(graph.keys[numbers], np.zeros(1, STATE), hits)
    return hits


@compiled
def _fill_dealer_hits(keys: np.ndarray, scratch: np.ndarray, hits: np.ndarray) -> None:
    for row in range(len(keys)):
        restore(keys[row], scratch[0])
        hits[row] = choose(scratch[0]) == HIT
