"""The exact benchmark: an agent's true expected reward, and its regret."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any

import numpy as np

from card_agents.kit.advice import Advice, ranked
from card_agents.kit.built_in import Exact
from card_agents.players.wrapped import Wrapped, without_wrappers
from card_agents.players.wrapped_view import NoFixedPolicy, WrappedView
from card_envs.core.game import Game
from card_envs.core.options import Setup
from card_envs.jit import compiled
from card_envs.players.player import Player, stacked
from card_envs.players.turns import Turn
from card_envs.ten_and_half.dealer import choose_seen
from card_envs.ten_and_half.rules import ACTIONS, HIT, LIMIT, PLAYER, SEATS, STATE

from .policy_evaluation import PolicyEvaluator
from .tree import Strategy, Tree, openings

_ASKED_AT_ONCE, _ASKED_TWICE = 20_000, 2000
_MOST_STEPS = LIMIT  # each card adds half a point or more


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
    view = WrappedView(agent, _MOST_STEPS) if isinstance(agent, Wrapped) else None
    player = Player(without_wrappers(agent))
    if player.remembers or player.reads_table or player.history:
        raise NoFixedPolicy("an agent that remembers has no fixed policy")
    ask = _stated_chances if hasattr(player.agent, "action_probabilities") else _shown_hits

    def hit_chances(observations: np.ndarray) -> np.ndarray:
        chances = []
        for part in np.split(
            observations, range(_ASKED_AT_ONCE, len(observations), _ASKED_AT_ONCE)
        ):
            masks = np.ones((len(part), ACTIONS), np.int8)
            chances.append(ask(player, *(view.of(part, masks) if view else (part, masks))))
            count(len(part))
        return np.concatenate(chances)

    return hit_chances


def _as_taken(player: Player, observations: Any) -> Any:
    """Wrappers give a list of observations."""
    return (
        stacked(observations)
        if player.gets_batches and type(observations) is list
        else observations
    )


def _stated_chances(player: Player, observations: Any, masks: np.ndarray) -> np.ndarray:
    ask, observations = player.agent.action_probabilities, _as_taken(player, observations)
    answer = ask(observations, masks) if player.gets_batches else [*map(ask, observations, masks)]
    chances = np.asarray(answer, np.float64)
    is_shaped = chances.shape == masks.shape and (chances >= 0).all()
    if not (is_shaped and np.allclose(chances.sum(axis=1), 1, atol=1e-4)):
        raise ValueError("action_probabilities must give two chances that add up to 1")
    return chances[:, HIT] / chances.sum(axis=1)


def _shown_hits(player: Player, observations: Any, masks: np.ndarray) -> np.ndarray:
    def ask(part: slice) -> np.ndarray:
        own_masks = masks[part].copy()
        given = _as_taken(player, observations[part].copy())
        return player.ask(given, own_masks, np.arange(len(own_masks)))

    # A batch is asked again whole, since a network's rounding depends on the batch's size.
    again = (
        slice(None) if player.gets_batches else slice(None, None, -1 - len(masks) // _ASKED_TWICE)
    )
    player.reset({0: 0})  # an agent that counts its turns then gives itself away
    first, actions = ask(again), ask(slice(None))
    if (first != actions[again]).any():
        raise NoFixedPolicy("an agent that plays by chance must offer action_probabilities")
    return (actions == HIT).astype(np.float64)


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


def benchmark(
    agent: Any, setup: Setup, step_limit: int | None, count: Callable[[int], None]
) -> Exact | None:
    if step_limit and step_limit <= _MOST_STEPS:
        return None
    seats = range(SEATS) if setup.seat is None else [setup.seat]
    evaluator = _evaluator_against_named if isinstance(setup.opponent, str) else _evaluator
    try:
        own, other = strategy_of(agent, count), strategy_of(setup.opponent, count)
        by_seat = [evaluator(setup.game, seat, other) for seat in seats]
        outcomes = np.mean([each.outcomes(own) for each in by_seat], axis=0)
        best = np.mean([each.best for each in by_seat], axis=0)
    except NoFixedPolicy:
        return None
    wins, draws, losses = outcomes.tolist()
    reward, optimal = wins - losses, float(best[0] - best[-1])
    # Sums in another order may differ in the last digit, and a regret is never negative.
    return Exact(reward, wins, draws, losses, optimal, max(0.0, round(optimal - reward, 14)))
