"""Self-play PPO for any game, with an asymmetric actor-critic.

One network plays all seats, and each legal action is a candidate move. The actor reads its own
seat's observation. The critic reads every seat's, and is used only in training. In a game of
one seat this is plain PPO.
"""

import torch
from torch import Tensor, nn

from card_agents.players.policy import Policy

from .ppo import CandidatePpo
from .rollouts import Candidates, Inputs, rows_where
from .trainer import layers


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
    actor: nn.Sequential
    adam_momentum = 0.0  # with momentum, the seats' strategies cycle instead of settling

    def build(self) -> nn.Module:
        game, widths = self.recipe.game, self.settings["layers"]
        self.actor = self.new_actor()
        inputs = game.seats * (game.layout.size + 1)
        self.critic = Critic(inputs, widths, game.seats)
        return nn.ModuleDict({"actor": self.actor, "critic": self.critic})

    def candidates(self, free: Tensor) -> Candidates:
        masks, count = self.info["action_mask"], self.recipe.game.seats
        envs = rows_where(free & (masks.count_nonzero(dim=1) > 1))
        games, actions = masks[envs].nonzero(as_tuple=True)
        observations, seats = self.observations[envs], self.info["seat"][envs]
        others = (self.envs.observe(envs, (seats + n) % count) for n in range(1, count))
        to_act = seats[:, None] == torch.arange(count, device=seats.device)
        features = torch.hstack([observations, *others, to_act])
        inputs = Inputs(observations, actions, games, (features, seats))
        return Candidates(envs, inputs, actions[:, None], masks.argmax(dim=1, keepdim=True))

    def logits(self, inputs: Inputs) -> Tensor:
        """A candidate's only feature is its action."""
        scores = self.actor(inputs.positions)
        return scores.flatten().index_select(0, inputs.games * scores.shape[1] + inputs.moves)

    def policy(self) -> Policy:
        return self.policy_of(self.actor)
