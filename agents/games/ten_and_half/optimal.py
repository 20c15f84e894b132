"""The agent `optimal`: the exact best response to the documented dealer, found by expectimax."""

from functools import cache
from typing import Any

import numpy as np

from card_agents.players.agent import Agent, check_variant
from card_envs.core.checks import Misfit
from card_envs.core.game import Game
from card_envs.ten_and_half.observation import IS_DEALER
from card_envs.ten_and_half.rules import PLAYER

from .exact import documented_dealer
from .tree import WIN, Tree, keys, positions

_ONLY_PLAYER = "the agent 'optimal' plays seat 0 alone; seat 1 has 'equilibrium' and 'dealer'"


@cache
def _solved(game: Game) -> dict[int, int]:
    """A transposition table that all agents share: the best action by a position's key."""
    return {}


class OptimalAgent(Agent):
    """Knows which cards are out, solves the rest of the game exactly, and stands on ties."""

    def choose(self, observations: np.ndarray, masks: np.ndarray) -> np.ndarray:
        if observations[:, IS_DEALER].any():
            raise Misfit(_ONLY_PLAYER)
        states, best = positions(self.game, observations), _solved(self.game)
        wanted = keys(states).tolist()
        if unsolved := {key: row for row, key in enumerate(wanted) if key not in best}:
            tree = Tree(states[list(unsolved.values())], (None, documented_dealer))
            solved, hits = tree.decisions(PLAYER)
            best.update(zip(keys(solved).tolist(), hits.astype(int).tolist(), strict=True))
        return np.array([best[key] for key in wanted])

    def win_chance(self, observation: Any, action_mask: Any) -> float:
        """The exact probability, against the documented dealer."""
        states = positions(self.game, self.as_batch(observation, action_mask)[0])
        return float(Tree(states, (None, documented_dealer)).root_outcomes[0, WIN])

    def check_fit(self, game: Game, seat: int | None) -> None:
        check_variant(self.game, game)
        if seat != PLAYER:
            raise Misfit(_ONLY_PLAYER)
