"""Self-play PPO for any game, with an asymmetric actor-critic.

One network plays all seats, and each legal action is a candidate move. The actor reads its own
seat's observation. The critic reads every seat's, and is used only in training. In a game of
one seat this is plain PPO.
"""

import torch
from torch import Tensor, nn

from card_agents.players.policy import Policy

from .ppo import CandidatePpo
from .rollouts import Candidates, rows_where
from .trainer import layers


class _Actor(nn.Sequential):
    def forward(self, observations: Tensor, legal: Tensor) -> Tensor:  # type: ignore[override]
        return super().forward(observations).flatten().index_select(0, legal)


class Critic(nn.Module):
    def __init__(self, inputs: int, widths: list[int], seats: int) -> None:
        super().__init__()
        self.seats = seats
        self.table = layers(inputs, *widths, seats)  # checkpoints store it under this name

    def forward(self, features: Tensor, first_seats: Tensor) -> Tensor:
        """Values by seat number. Each row of `features` counts the seats from its `first_seats`."""
        seats = torch.arange(self.seats, device=first_seats.device)
        places = (seats - first_seats[:, None]) % self.seats
        return self.table(features).gather(1, places)


class SelfPlay(CandidatePpo):
    actor: _Actor
    adam_momentum = 0.0  # with momentum, the seats' strategies cycle instead of settling

    def build(self) -> nn.Module:
        game, widths = self.recipe.game, self.settings["layers"]
        self.actor = _Actor(*self.new_actor())
        inputs = game.seats * (game.layout.size + 1)
        self.critic = Critic(inputs, widths, game.seats)
        return nn.ModuleDict({"actor": self.actor, "critic": self.critic})

    def candidates(self, free: Tensor) -> Candidates:
        masks, count = self.info["action_mask"], self.recipe.game.seats
        envs = rows_where(free & (masks.count_nonzero(dim=1) > 1))
        legal, seats = rows_where(masks[envs].flatten()), self.info["seat"][envs]
        games, actions = legal // masks.shape[1], legal % masks.shape[1]
        observations = self.observations[envs]
        others = (self.envs.observe(envs, (seats + n) % count) for n in range(1, count))
        to_act = seats[:, None] == torch.arange(count, device=seats.device)
        features = torch.hstack([observations, *others, to_act])
        forced = masks.argmax(dim=1, keepdim=True)
        return Candidates(
            envs, games, actions[:, None], forced, (observations, legal), (features, seats)
        )

    def policy(self) -> Policy:
        return self.policy_of(self.actor)
