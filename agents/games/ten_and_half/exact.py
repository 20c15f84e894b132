"""The exact benchmark: an agent's true expected reward, and its regret."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any

import numpy as np

from card_agents.kit.advice import Advice, ranked
from card_agents.kit.built_in import Exact
from card_agents.players.fixed_policy import fixed_policy
from card_agents.players.wrapped_view import NoFixedPolicy
from card_envs.core.game import Game
from card_envs.core.options import Setup
from card_envs.jit import compiled
from card_envs.players.turns import Turn
from card_envs.ten_and_half.dealer import choose_seen
from card_envs.ten_and_half.rules import ACTIONS, HIT, LIMIT, PLAYER, SEATS, STATE

from .policy_evaluation import PolicyEvaluator
from .tree import Strategy, Tree, openings

MOST_STEPS = LIMIT  # each card adds half a point or more


@compiled
def _fill_dealer_hits(observations: np.ndarray, mask: np.ndarray, hits: np.ndarray) -> None:
    for row in range(len(hits)):
        hits[row] = choose_seen(observations[row], mask) == HIT


def documented_dealer(observations: np.ndarray) -> np.ndarray:
    hits = np.empty(len(observations))
    _fill_dealer_hits(observations, np.ones(ACTIONS, np.int8), hits)
    return hits


def _coin(observations: np.ndarray) -> np.ndarray:
    return np.full(len(observations), 0.5)


def strategy_of(agent: Any, count: Callable[[int], None] = lambda asked: None) -> Strategy:
    """From an agent, or from a value of `opponent=`."""
    if isinstance(agent, list | tuple):
        return strategy_of(agent[0], count)
    if isinstance(agent, str):
        return _coin if agent == "random" else documented_dealer
    policy = fixed_policy(agent, MOST_STEPS, count)
    return lambda seen: policy(seen, np.ones((len(seen), ACTIONS), np.int8))[:, HIT]


def walk(game: Game, seat: int, other: Strategy) -> tuple[Tree, np.ndarray]:
    """The whole game's tree with the best response in `seat`, and the chance of each root."""
    roots, chances = openings(game)
    return Tree(roots, (None, other) if seat == PLAYER else (other, None)), chances


def exact_advice(turn: Turn, agent: Any, opponent: Any) -> Advice | None:
    """By default the seat plays on as well as it can, and the other follows the dealer's rule."""
    root = np.array([turn._table.state()], STATE)
    try:
        own, other = agent and strategy_of(agent), strategy_of(opponent or "dealer")
        tree = Tree(root, (own, other) if turn.seat == PLAYER else (other, own), tries_both=True)
    except NoFixedPolicy:
        return None
    return ranked(turn.legal_moves, tree.root_values[0] * (1 if turn.seat == PLAYER else -1))


def _evaluator(game: Game, seat: int, other: Strategy) -> PolicyEvaluator:
    return PolicyEvaluator(*walk(game, seat, other), seat)


_evaluator_against_named = lru_cache(SEATS)(_evaluator)  # each takes some 110 MB


def evaluator_for(
    setup: Setup, seat: int, count: Callable[[int], None] = lambda asked: None
) -> PolicyEvaluator:
    evaluator = _evaluator_against_named if isinstance(setup.opponent, str) else _evaluator
    return evaluator(setup.game, seat, strategy_of(setup.opponent, count))


def benchmark(
    agent: Any, setup: Setup, step_limit: int | None, count: Callable[[int], None]
) -> Exact | None:
    if step_limit and step_limit <= MOST_STEPS:
        return None
    seats = range(SEATS) if setup.seat is None else [setup.seat]
    try:
        own = strategy_of(agent, count)
        by_seat = [evaluator_for(setup, seat, count) for seat in seats]
        outcomes = np.mean([each.outcomes(own) for each in by_seat], axis=0)
        best = np.mean([each.best for each in by_seat], axis=0)
    except NoFixedPolicy:
        return None
    wins, draws, losses = outcomes.tolist()
    reward, optimal = wins - losses, float(best[0] - best[-1])
    # Sums in another order may differ in the last digit, and a regret is never negative.
    return Exact(reward, wins, draws, losses, optimal, max(0.0, round(optimal - reward, 14)))
