"""The agent `greedy`: a one-ply heuristic that scores each candidate move by its features."""

from typing import cast

import numpy as np

from card_agents.games.spider.value_net.features import RANKS
from card_agents.players.agent import Agent
from card_envs.spider import Spider

from . import features
from .candidates import candidates_in


def _gains(candidates: np.ndarray) -> np.ndarray:
    """A move and its reverse never both gain, so the agent comes to the deal, which gains 0."""
    feature = candidates.T
    joins = feature[features.JOINS] - feature[features.SPLITS]
    uncovers = feature[features.EMPTIES] == 0
    frees = uncovers & ((feature[features.LEAVES_FIT] == 0) | (feature[features.FILLS] == 1))
    gains = 8 * joins + 4 * feature[features.TURNS] + 2 * frees - feature[features.FILLS] - 0.5
    gains += feature[features.HIGH_RANK : features.HIGH_RANK + RANKS].argmax(axis=0) / 100
    return np.where(feature[features.IS_DEAL], 0, gains)


class GreedyAgent(Agent):
    """Continues a run, else turns a card, else uncovers one, else deals. High cards go first."""

    def choose(self, observations: np.ndarray, masks: np.ndarray) -> np.ndarray:
        candidates = candidates_in(cast(Spider, self.game), observations, masks)
        gains = candidates.scatter(_gains(candidates.features), self.game)
        return np.where(masks, gains, -np.inf).argmax(axis=1)
