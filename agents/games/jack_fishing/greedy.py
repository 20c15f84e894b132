"""The agent `greedy`: it maximizes the cards that this one turn takes."""

import numpy as np

from card_agents.players.agent import Agent
from card_envs.core.cards import JACK
from card_envs.jack_fishing.observation import ROW_LENGTH, place_in_row, rank_in_hand
from card_envs.jack_fishing.rules import ACTIONS, LONGEST_ROW, catch_size
from card_envs.jit import compiled


@compiled
def _score(observation: np.ndarray, action: int) -> int:
    """Twice the catch, plus one to break ties in favour of keeping a jack."""
    rank, length = rank_in_hand(observation, action), round(observation[ROW_LENGTH] * LONGEST_ROW)
    return 2 * catch_size(rank, length, place_in_row(observation, rank)) + (rank != JACK)


@compiled
def _choose_all(observations: np.ndarray, masks: np.ndarray, actions: np.ndarray) -> None:
    for row in range(len(actions)):
        best = -1
        for action in range(ACTIONS):
            score = _score(observations[row], action)
            if masks[row, action] and score > best:
                best, actions[row] = score, action


class GreedyAgent(Agent):
    """Takes the largest catch on offer, and on ties plays the first card that is no jack."""

    def choose(self, observations: np.ndarray, masks: np.ndarray) -> np.ndarray:
        actions = np.zeros(len(masks), np.int64)
        _choose_all(observations, masks, actions)
        return actions
