"""The agents that look their action up in a solution. All of them stand on ties."""

from typing import Any

import numpy as np

from card_agents.players.agent import Agent, check_variant
from card_agents.players.best_response import check_answers
from card_envs.core.checks import Misfit
from card_envs.core.game import Game
from card_envs.solving.sequence_form import NotExact
from card_envs.ten_and_half.observation import IS_DEALER, PLAYER_DONE
from card_envs.ten_and_half.rules import PLAYER

from .keys import keys_seen
from .responses import MOST_STEPS, best_response, equilibrium, policy_of
from .solver import WIN, Solution, graph_of

_ONLY_PLAYER = "the agent 'optimal' plays seat 0 alone; seat 1 has 'equilibrium' and 'dealer'"


def _numbers(game: Game, observations: np.ndarray) -> np.ndarray:
    """A vector env also shows finished games, in which any action will do."""
    numbers = graph_of(game).numbers(keys_seen(observations))
    if not observations[numbers == 0, PLAYER_DONE].all():
        raise ValueError(
            "no game has this observation; pass it as the env gave it, "
            "to an agent made with the env's options"
        )
    return numbers


class OptimalAgent(Agent):
    """The best response to the documented dealer."""

    def choose(self, observations: np.ndarray, masks: np.ndarray) -> np.ndarray:
        if observations[:, IS_DEALER].any():
            raise Misfit(_ONLY_PLAYER)
        return self._solution().p_hit[_numbers(self.game, observations)] == 1

    def win_chance(self, observation: Any, action_mask: Any) -> float | None:
        """The exact probability, against the documented dealer."""
        number = _numbers(self.game, self.as_batch(observation, action_mask)[0])[0]
        return float(self._solution().outcomes[number, WIN]) if number else None

    def _solution(self) -> Solution:
        return best_response(self.game, PLAYER, "dealer")

    def check_fit(self, game: Game, seat: int | None) -> None:
        check_variant(self.game, game)
        if seat != PLAYER:
            raise Misfit(_ONLY_PLAYER)


class EquilibriumAgent(Agent):
    """Expectiminimax for both seats. No card is hidden, so it is a Nash equilibrium."""

    plays_by_chance = False

    def choose(self, observations: np.ndarray, masks: np.ndarray) -> np.ndarray:
        return equilibrium(self.game).p_hit[_numbers(self.game, observations)] == 1

    def check_fit(self, game: Game, seat: int | None) -> None:
        check_variant(self.game, game)


class BestResponseAgent(Agent):
    """To an agent that holds each of `seats` in turn, and plays perfectly where it never comes."""

    plays_by_chance = False

    def __init__(self, game: Game, agent: Any, seats: list[int], step_limit: int | None) -> None:
        super().__init__(game)
        if step_limit and step_limit <= MOST_STEPS:
            raise NotExact("the step limit may cut a game short")
        graph = graph_of(game)
        policy = policy_of(graph, agent)
        self.gains: dict[int, float] = {}
        self._hits = np.zeros(len(graph.keys), bool)
        for seat in seats:
            solution = Solution(graph, graph.walk({seat: policy}).p_hit, graph.layers)
            self.gains[seat] = equilibrium(game).reward(seat) - solution.reward(seat)
            self._hits |= (solution.p_hit == 1) & (graph.seats != seat)

    def choose(self, observations: np.ndarray, masks: np.ndarray) -> np.ndarray:
        return self._hits[_numbers(self.game, observations)]

    def check_fit(self, game: Game, seat: int | None) -> None:
        check_answers(game, self.game, seat, [*self.gains])
