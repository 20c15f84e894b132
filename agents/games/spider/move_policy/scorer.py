"""The network of `trained`: it scores each move by its facts, and searches nothing."""

import numpy as np

from card_agents.players.policy import Policy, run_layers

from .facts import choices_in


class MoveScorer(Policy):
    kind = "spider_moves"

    def logits(self, observations: np.ndarray, masks: np.ndarray) -> np.ndarray:
        choices = choices_in(self.game, observations, masks)
        return choices.spread(run_layers(self.weights, "", choices.facts)[:, 0])
