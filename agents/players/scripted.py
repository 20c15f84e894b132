"""The agents that are written once for all games: `random`, and each game's house player."""

from typing import Any

import numpy as np

from .agent import Agent


class RandomAgent(Agent):
    """Uniform among the legal actions."""

    def choose(self, observations: np.ndarray, masks: np.ndarray) -> np.ndarray:
        counted = np.cumsum(masks != 0, axis=1, dtype=np.int16)
        return (counted > self.rng.integers(counted[:, -1])[:, None]).argmax(axis=1)

    def action_probabilities(self, observation: Any, action_mask: Any) -> np.ndarray:
        legal = np.asarray(action_mask) != 0
        return legal / legal.sum(axis=-1, keepdims=True)


class HouseAgent(Agent):
    """The policy that the env runs for `opponent=`, reached through the observation."""

    plays_by_chance = False
    is_the_house = True

    def choose(self, observations: np.ndarray, masks: np.ndarray) -> np.ndarray:
        assert self.game.house_player
        choose_seen = self.game.house_player.choose_seen
        actions = np.fromiter(map(choose_seen, observations, masks), np.int64, len(masks))
        self.check_found(actions >= 0, masks)
        return np.maximum(actions, 0)
