"""The exact best response to an agent, in a small game of two seats and zero sum."""

from typing import Any

import numpy as np

from card_envs.core.checks import BadInput, Misfit
from card_envs.core.game import Game
from card_envs.seating.turns import Turn, move_at, node_of
from card_envs.solving.game_tree import Node
from card_envs.solving.sequence_form import InformationSets, SequenceForm, sequence_form

from .agent import Agent, MoveAgent, check_variant
from .fixed_policy import fixed_policy
from .wrapped_view import NoFixedPolicy

_QUESTIONS = 10_000  # so that an agent that seldom plays by chance is found out too
_ROUNDING = 1e-4


def check_answers(game: Game, own: Game, seat: int | None, opponents_seats: list[int]) -> None:
    check_variant(own, game)
    if len(opponents_seats) == 1 and seat != 1 - opponents_seats[0]:
        raise Misfit(f"this best response plays seat {1 - opponents_seats[0]} alone")


def best_response(game: Game, agent: Any, seats: list[int], step_limit: int | None) -> Any:
    """To an agent that holds each of `seats` in turn.

    Its `gains` are what it earns above the game's value, by that agent's seat.
    """
    form, gains = sequence_form(game, step_limit), {}
    by_state: dict[str, int] = {}
    by_observation: dict[bytes, int] = {}
    is_ambiguous = False
    for seat in seats:
        sets, others = form.sets[seat], form.sets[1 - seat]
        plan = sets.realization_plan(_policy_in(sets, agent, form))
        if plan[1:][sets.masks.ravel() == 0].any():
            raise BadInput("the agent makes illegal actions, so it has no exploitability")
        reward, actions = others.best_response(form.payoffs_against(seat, plan))
        gains[seat] = reward + (form.value if seat == 0 else -form.value)
        by_state.update(zip(others.numbers, actions.tolist(), strict=True))
        for observation, action in zip(others.observations, actions.tolist(), strict=True):
            is_ambiguous |= by_observation.setdefault(observation.tobytes(), action) != action
    if is_ambiguous:
        return _ByInformationState(game, gains, by_state)
    return _ByObservation(game, gains, by_observation)


def _policy_in(sets: InformationSets, agent: Any, form: SequenceForm) -> np.ndarray:
    """Each set is asked about several times, in a random order."""
    if not sets.nodes:
        return np.zeros((0, sets.actions))
    at_node, count = getattr(agent, "policy_at_node", None), len(sets.nodes)
    times = 2 if at_node else max(_QUESTIONS // count, 2)
    rows = np.random.default_rng(0).permutation(times * count) % count
    if at_node:
        answers = np.array([at_node(sets.nodes[row], seed) for seed, row in enumerate(rows)])
    else:
        answers = fixed_policy(agent, form.most_steps)(sets.observations[rows], sets.masks[rows])
    policy = answers[np.unique(rows, return_index=True)[1]]
    if not np.allclose(answers, policy[rows], atol=_ROUNDING):
        raise NoFixedPolicy("the agent answers one position in two ways")
    return policy


class _Tabular:
    def __init__(self, game: Game, gains: dict[int, float], actions: dict[Any, int]) -> None:
        self.game, self.gains, self._actions = game, gains, actions

    def check_fit(self, game: Game, seat: int | None) -> None:
        check_answers(game, self.game, seat, [*self.gains])


class _ByObservation(_Tabular, Agent):
    plays_by_chance = False

    def choose(self, observations: np.ndarray, masks: np.ndarray) -> np.ndarray:
        actions = np.array([self._actions.get(each.tobytes(), -1) for each in observations])
        self.check_found(actions >= 0, masks)
        return np.maximum(actions, 0)


class _ByInformationState(_Tabular, MoveAgent):
    """For a game whose observations forget what a best response needs."""

    def choose_move(self, turn: Turn) -> str:
        return move_at(node_of(turn), self._action)

    def _action(self, node: Node) -> int:
        return self._actions[node.information_state(int(node.state.seat))]
