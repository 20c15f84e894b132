"""Exact figures: an agent's true expected reward, the regret of played games, and advice."""

from typing import Any

import numpy as np

from card_agents.kit.advice import Advice, ranked
from card_agents.kit.built_in import Exact
from card_agents.players.wrapped_view import NoFixedPolicy
from card_envs.core.options import Setup
from card_envs.core.state import take_states
from card_envs.engine.batch import Batch
from card_envs.seating.turns import Turn
from card_envs.ten_and_half.rules import SEATS, STATE

from .keys import keys_of
from .responses import MOST_STEPS, Count, best_response, policy_of
from .solver import Solution, graph_of


def benchmark(agent: Any, setup: Setup, step_limit: int | None, count: Count) -> Exact | None:
    if step_limit and step_limit <= MOST_STEPS:
        return None
    graph, outcomes, optima = graph_of(setup.game), [], []
    try:
        own = policy_of(graph, agent, count)
        for seat in range(SEATS) if setup.seat is None else [setup.seat]:
            best = best_response(setup.game, seat, setup.opponent, count)
            walk = graph.walk({seat: own, 1 - seat: best.p_hit.take})
            outcomes.append(Solution(graph, walk.p_hit, walk.layers).of_the_game(seat))
            optima.append(best.reward(seat))
    except NoFixedPolicy:
        return None
    wins, draws, losses = np.mean(outcomes, axis=0).clip(0, 1).tolist()
    reward, optimal = wins - losses, float(np.mean(optima))
    # Sums in another order may differ in the last digit, and a regret is never negative.
    return Exact(reward, wins, draws, losses, optimal, max(0.0, round(optimal - reward, 14)))


def regrets(
    setup: Setup, seat: int, dealt: Batch, actions: np.ndarray, rewards: np.ndarray
) -> tuple[np.ndarray, float]:
    """What the choices in each game of `dealt` gave away, and the seat's optimal reward.

    By the performance difference lemma (Kakade and Langford, 2002), the mean is the optimum less
    the agent's expected reward. It is free of the luck of the cards that came.
    """
    best, states = best_response(setup.game, seat, setup.opponent), dealt.states()
    lost, going = np.zeros(len(actions)), np.ones(len(actions), bool)
    for action in (*actions.T.astype(np.int64), np.full(len(actions), -1)):
        rows = np.flatnonzero(going & ~states["over"] & (states["seat"] == seat))
        numbers = best.graph.numbers(keys_of(take_states(states, rows)))
        if np.isnan(best.p_hit[numbers]).any():
            raise NoFixedPolicy("the opponent has played what its policy never does")
        values = best.action_values(numbers)
        going &= action >= 0
        # A game that stops at a choice was forfeited or cut short there.
        chosen = np.where(going[rows], values[np.arange(len(rows)), action[rows]], rewards[rows])
        lost[rows] += values.max(axis=1) - chosen
        dealt.advance(action.clip(0))
    return lost, best.reward(seat)


def exact_advice(turn: Turn, agent: Any, opponent: Any) -> Advice | None:
    """By default the seat plays on as well as it can, and the other follows the dealer's rule."""
    game, opponent = turn.world.game, opponent or "dealer"
    graph = graph_of(game)
    here = graph.numbers(keys_of(np.array([turn.world.state()], STATE)))
    if agent is None and isinstance(opponent, str):
        solution = best_response(game, turn.seat, opponent)
    else:
        agents = {turn.seat: agent, 1 - turn.seat: opponent}
        try:
            policies = {seat: policy_of(graph, it) for seat, it in agents.items() if it is not None}
            walk = graph.walk(policies, graph.children[here])
        except NoFixedPolicy:
            return None
        solution = Solution(graph, walk.p_hit, walk.layers)
    return ranked(turn.legal_moves, solution.action_values(here)[0])
