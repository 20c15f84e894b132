"""Self-play for Jack Fishing. A game lasts hundreds of turns, so each card won or lost counts.

Jacks count most, since a seat that holds one is hard to finish off.
"""

import torch
from torch import Tensor, nn

from card_agents.training.ppo import CandidatePpo
from card_agents.training.rollouts import Candidates, RolloutStep, Samples, rows_where
from card_agents.training.selfplay import Critic
from card_agents.training.trainer import layers, weights_of
from card_envs.core.cards import JACK, rank_of
from card_envs.core.records import Array
from card_envs.jack_fishing.rules import SEATS, pile_card
from card_envs.jit import compiled
from card_envs.jit.rows import for_rows

from .scorer import CARD_FACTS, TABLE_FACTS, CardScorer, describe

_JACKS = 4
_NEAR = 8  # cards from the top of a pile
_PILE_FACTS = _JACKS + _NEAR


@compiled
def _find_jacks(row: int, states: Array, facts: Array) -> None:
    """For each pile, a one for each of its jacks, then for those near the top at their depth."""
    for seat in range(SEATS):
        found = 0
        for depth in range(states[row].pile_sizes[seat]):
            if rank_of(pile_card(states[row], seat, depth)) == JACK:
                facts[row, seat, found] = 1
                found += 1
                if depth < _NEAR:
                    facts[row, seat, _JACKS + depth] = 1


class SelfPlayForCards(CandidatePpo):
    """The critic also knows where the jacks lie."""

    def build(self) -> nn.Module:
        widths = self.settings["layers"]
        self.actor = layers(CARD_FACTS, *widths, 1)
        self.critic = Critic(TABLE_FACTS + SEATS * _PILE_FACTS, widths, SEATS)
        self.leads: Tensor | float = 0.0
        return nn.ModuleDict({"actor": self.actor, "critic": self.critic})

    def _jacks(self) -> Tensor:
        facts = self.observations.new_zeros((self.envs.num_envs, SEATS, _PILE_FACTS))
        for_rows(_find_jacks, len(facts), self.envs.states(), facts)
        return facts

    def candidates(self, free: Tensor) -> Candidates:
        masks = self.info["action_mask"]
        envs = rows_where(free & (masks[:, 1] != 0))
        facts, seats = describe(self.observations[envs], masks[envs]), self.info["seat"][envs]
        games, actions = masks[envs].nonzero(as_tuple=True)
        jacks = self._jacks()
        tables = [facts[:, 0, :TABLE_FACTS], jacks[envs, seats], jacks[envs, 1 - seats]]
        inputs = (facts[games, actions],), (torch.hstack(tables), seats)
        return Candidates(envs, games, actions[:, None], torch.zeros_like(self.queued), *inputs)

    def policy(self) -> CardScorer:
        return CardScorer(self.recipe.game, weights_of(self.actor))

    def outcome(self, samples: Samples | None, ended: Tensor) -> RolloutStep:
        cards = self.envs.states().field("pile_sizes").float()
        jacks = self._jacks()[:, :, :_JACKS].sum(dim=2)
        worth = self.settings["card_bonus"] * cards.log1p() + self.settings["jack_bonus"] * jacks
        before, self.leads = self.leads, worth - worth.flip(1)
        return RolloutStep(samples, self.info["rewards"] + self.leads - before, ended)
