"""The player who looks one move ahead."""

from typing import cast

import numpy as np

from card_agents.agent import Agent
from card_agents.games.spider.value_net.features import RANKS
from card_envs.spider import Spider

from . import facts
from .choices import choices_in


def _gains(choices: np.ndarray) -> np.ndarray:
    """No move gains if its reverse does, so the player moves on to the deal, which gains 0."""
    fact = choices.T
    joins = fact[facts.JOINS] - fact[facts.SPLITS]
    uncovers = fact[facts.EMPTIES] == 0
    frees = uncovers & ((fact[facts.LEAVES_FIT] == 0) | (fact[facts.FILLS] == 1))
    gains = 8 * joins + 4 * fact[facts.TURNS] + 2 * frees - fact[facts.FILLS] - 0.5
    gains += fact[facts.HEAD_RANK : facts.HEAD_RANK + RANKS].argmax(axis=0) / 100
    return np.where(fact[facts.IS_DEAL], 0, gains)


class GreedyAgent(Agent):
    """Continues a run, else turns a card, else uncovers one, else deals. High cards go first."""

    def choose(self, observations: np.ndarray, masks: np.ndarray) -> np.ndarray:
        choices = choices_in(cast(Spider, self.game), observations, masks)
        return np.where(masks, choices.spread(_gains(choices.facts)), -np.inf).argmax(axis=1)
