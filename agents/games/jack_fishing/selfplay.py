"""PPO for Jack Fishing, with an asymmetric critic and shaped rewards.

The critic also sees where the hidden jacks lie. A game lasts hundreds of turns, so training adds
potential-based shaping (Ng, Harada and Russell, 1999), where the potential is a seat's lead in
cards and in jacks. A seat that holds a jack is hard to finish off. Unlike theirs, our shaping is
undiscounted and the final potential is not zero, so it can change which policy is best.
"""

import torch
from torch import Tensor, nn

from card_agents.training.algorithms.ppo import CandidatePpo
from card_agents.training.algorithms.rollouts import Candidates, Inputs, rows_where
from card_agents.training.algorithms.selfplay import Critic
from card_agents.training.trainer import layers, weights_of
from card_envs.core.cards import JACK, rank_of
from card_envs.core.structs import Array
from card_envs.jack_fishing.rules import SEATS, pile_card
from card_envs.jit import compiled
from card_envs.jit.rows import for_rows

from .scorer import CARD_FEATURES, SHARED_FEATURES, CardScorer, card_features

_JACKS = 4
_NEAR = 8  # how many cards from the top of each pile the critic looks at
_PILE_FEATURES = _JACKS + _NEAR


@compiled
def _find_jacks(row: int, states: Array, features: Array) -> None:
    """For each pile, its thermometer-coded number of jacks, and which top cards are jacks."""
    for seat in range(SEATS):
        found = 0
        for depth in range(states[row].pile_sizes[seat]):
            if rank_of(pile_card(states[row], seat, depth)) == JACK:
                features[row, seat, found] = 1
                found += 1
                if depth < _NEAR:
                    features[row, seat, _JACKS + depth] = 1


class CardScorerPpo(CandidatePpo):
    def build(self) -> nn.Module:
        widths = self.settings["layers"]
        self.actor = layers(CARD_FEATURES, *widths, 1)
        self.critic = Critic(SHARED_FEATURES + SEATS * _PILE_FEATURES, widths, SEATS)
        self.potentials: Tensor | float = 0.0
        return nn.ModuleDict({"actor": self.actor, "critic": self.critic})

    def _jacks(self) -> Tensor:
        features = self.observations.new_zeros((self.envs.num_envs, SEATS, _PILE_FEATURES))
        for_rows(_find_jacks, len(features), self.envs.states(), features)
        return features

    def candidates(self, free: Tensor) -> Candidates:
        masks = self.info["action_mask"]
        envs = rows_where(free & (masks[:, 1] != 0))
        features = card_features(self.observations[envs], masks[envs])
        games, actions = masks[envs].nonzero(as_tuple=True)
        jacks, seats = self._jacks(), self.info["seat"][envs]
        state = [features[:, 0, :SHARED_FEATURES], jacks[envs, seats], jacks[envs, 1 - seats]]
        inputs = Inputs(envs, features[games, actions], games, (torch.hstack(state), seats))
        return Candidates(envs, inputs, actions[:, None], torch.zeros_like(self.queued))

    def policy(self) -> CardScorer:
        return CardScorer(self.game, weights_of(self.actor))

    def outcome(self, ended: Tensor) -> tuple[Tensor, Tensor]:
        cards = self.envs.states().field("pile_sizes").float()
        jacks = self._jacks()[:, :, :_JACKS].sum(dim=2)
        held = self.settings["card_bonus"] * cards.log1p() + self.settings["jack_bonus"] * jacks
        before, self.potentials = self.potentials, held - held.flip(1)
        return self.info["rewards"] + self.potentials - before, ended
