"""PPO for Jack Fishing, with an asymmetric critic and shaped rewards.

The critic also sees where the hidden jacks lie. A game lasts hundreds of turns, so training adds
potential-based shaping (Ng, Harada and Russell, 1999), where the potential is a seat's lead in
cards and in jacks. A seat that holds a jack is hard to finish off. Unlike theirs, our shaping is
undiscounted and the final potential is not zero, so it can change which policy is best.
"""

import torch
from torch import Tensor, nn

from card_agents.training.algorithms.rollouts import Candidates, rows_where
from card_agents.training.algorithms.scorer_ppo import ScorerPpo
from card_agents.training.algorithms.selfplay import Critic
from card_agents.training.trainer import layers
from card_envs.core.cards import JACK, rank_of
from card_envs.core.structs import Array
from card_envs.jack_fishing.rules import SEATS, pile_card
from card_envs.jit import compiled
from card_envs.jit.rows import for_rows

from .scorer import SHARED_FEATURES, CardScorer, RawCardScorer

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


class Actor(nn.Sequential):
    def forward(self, positions: Tensor, moves: Tensor, games: Tensor) -> Tensor:  # type: ignore[override]
        return super().forward(torch.hstack([positions.index_select(0, games), moves]))


class CardScorerPpo(ScorerPpo):
    scorers = CardScorer, RawCardScorer
    potentials: Tensor | float = 0.0

    def default_actor(self, position_size: int, move_size: int) -> nn.Module:
        return Actor(*layers(position_size + move_size, *self.settings["layers"], 1))

    def new_critic(self) -> nn.Module:
        return Critic(SHARED_FEATURES + SEATS * _PILE_FEATURES, self.settings["layers"], SEATS)

    def _jacks(self) -> Tensor:
        features = self.observations.new_zeros((self.envs.num_envs, SEATS, _PILE_FEATURES))
        for_rows(_find_jacks, len(features), self.envs.states(), features)
        return features

    def candidates(self, free: Tensor) -> Candidates:
        masks = self.info["action_mask"]
        envs = rows_where(free & (masks[:, 1] != 0))
        observations, masks = self.observations[envs], masks[envs]
        engineered = CardScorer.features(observations, masks)
        features = self.scorer.features(observations, masks) if self.is_raw else engineered
        jacks, seats = self._jacks(), self.info["seat"][envs]
        state = torch.hstack([engineered[0], jacks[envs, seats], jacks[envs, 1 - seats]])
        inputs = self.inputs(envs, features, (state, seats))
        return Candidates(envs, inputs, masks.nonzero()[:, 1:], torch.zeros_like(self.queued))

    def outcome(self, ended: Tensor) -> tuple[Tensor, Tensor]:
        cards = self.envs.states().field("pile_sizes").float()
        jacks = self._jacks()[:, :, :_JACKS].sum(dim=2)
        held = self.settings["card_bonus"] * cards.log1p() + self.settings["jack_bonus"] * jacks
        before, self.potentials = self.potentials, held - held.flip(1)
        return self.info["rewards"] + self.potentials - before, ended
