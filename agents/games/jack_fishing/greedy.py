"""The player who takes the most cards now."""

import numpy as np

from card_agents.agent import Agent
from card_envs.core.cards import JACK
from card_envs.jack_fishing.observation import ROW_LENGTH
from card_envs.jack_fishing.rules import ACTIONS, LONGEST_ROW, catch_size
from card_envs.jit import compiled

from .seeing import place_in_row, rank_in_hand


@compiled
def _worth(observation: np.ndarray, action: int) -> int:
    """Twice the catch, and one more for keeping the jacks."""
    rank, row_length = (
        rank_in_hand(observation, action),
        round(observation[ROW_LENGTH] * LONGEST_ROW),
    )
    match = place_in_row(observation, rank)
    return 2 * catch_size(rank, row_length, match) + (rank != JACK)


@compiled
def _choose_all(observations: np.ndarray, masks: np.ndarray, actions: np.ndarray) -> None:
    for row in range(len(actions)):
        most = -1
        for action in range(ACTIONS):
            worth = _worth(observations[row], action)
            if masks[row, action] and worth > most:
                most, actions[row] = worth, action


class GreedyAgent(Agent):
    """Takes the largest catch on offer, and on ties plays the first card that is no jack."""

    def choose(self, observations: np.ndarray, masks: np.ndarray) -> np.ndarray:
        actions = np.zeros(len(masks), np.int64)
        _choose_all(observations, masks, actions)
        return actions
