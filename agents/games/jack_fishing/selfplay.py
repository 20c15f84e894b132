"""Self-play for Jack Fishing. A game lasts hundreds of turns, so each card won or lost counts.

Jacks count most, since a seat that holds one is hard to finish off.
"""

import numpy as np
from torch import nn

from card_agents.training.ppo import Decisions, Offer, OwnPpo, Step
from card_agents.training.selfplay import Critic
from card_agents.training.trainer import layers, weights_of
from card_envs.core.cards import JACK, rank_of
from card_envs.jack_fishing.rules import SEATS, pile_card
from card_envs.jit import compiled

from .scorer import CARD_FACTS, TABLE_FACTS, CardScorer, describe

_JACKS = 4
_NEAR = 8  # cards from the top of a pile
_PILE_FACTS = _JACKS + _NEAR


@compiled
def _find_jacks(states: np.ndarray, facts: np.ndarray) -> None:
    """For each pile, a one for each of its jacks, then for those near the top at their depth."""
    for row in range(len(states)):
        for seat in range(SEATS):
            found = 0
            for depth in range(states[row].pile_sizes[seat]):
                if rank_of(pile_card(states[row], seat, depth)) == JACK:
                    facts[row, seat, found] = 1
                    found += 1
                    if depth < _NEAR:
                        facts[row, seat, _JACKS + depth] = 1


class SelfPlayForCards(OwnPpo):
    """The critic also knows where the jacks lie."""

    def build(self) -> nn.Module:
        widths = self.settings["layers"]
        self.actor = layers(CARD_FACTS, *widths, 1)
        self.critic = Critic(TABLE_FACTS + SEATS * _PILE_FACTS, widths, SEATS)
        self.leads = np.zeros((self.settings["envs"], SEATS), np.float32)
        return nn.ModuleDict({"actor": self.actor, "critic": self.critic})

    def _jacks(self) -> np.ndarray:
        facts = np.zeros((self.envs.num_envs, SEATS, _PILE_FACTS), np.float32)
        _find_jacks(self.envs.batch.states(), facts)
        return facts

    def offer(self, free: np.ndarray) -> Offer:
        masks = self.info["action_mask"]
        envs = np.flatnonzero(free & (masks[:, 1] != 0))
        facts, seats = describe(self.observations[envs], masks[envs]), self.info["seat"][envs]
        games, actions = np.nonzero(masks[envs])
        jacks = self._jacks()
        tables = [facts[:, 0, :TABLE_FACTS], jacks[envs, seats], jacks[envs, 1 - seats]]
        inputs = (facts[games, actions],), (np.hstack(tables), seats)
        return Offer(envs, games, actions[:, None], np.zeros((len(masks), 1), int), *inputs)

    def policy(self) -> CardScorer:
        return CardScorer(self.recipe.game, weights_of(self.actor))

    def outcome(self, decisions: Decisions | None, ended: np.ndarray) -> Step:
        cards = self.envs.batch.states()["pile_sizes"].astype(np.float32)
        jacks = self._jacks()[:, :, :_JACKS].sum(axis=2)
        worth = self.settings["card_bonus"] * np.log1p(cards) + self.settings["jack_bonus"] * jacks
        before, self.leads = self.leads, worth - worth[:, ::-1]
        return Step(decisions, self.info["rewards"] + self.leads - before, ended)
