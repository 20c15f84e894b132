"""Self-play for any game of several seats, with each legal action as a choice.

The actor sees its seat's observation. The critic sees every seat's, and is only used in training.
"""

import torch
from torch import Tensor, nn

from card_agents.players.policy import MlpPolicy, Policy

from .ppo import OwnPpo
from .rollouts import Offer, rows_where
from .trainer import layers, weights_of


class _Actor(nn.Sequential):
    def forward(self, seen: Tensor, legal: Tensor) -> Tensor:  # type: ignore[override]
        return super().forward(seen).flatten().index_select(0, legal)


class Critic(nn.Module):
    def __init__(self, inputs: int, widths: list[int], seats: int) -> None:
        super().__init__()
        self.table, self.seats = layers(inputs, *widths, seats), seats

    def forward(self, tables: Tensor, firsts: Tensor) -> Tensor:
        """By seat number, from tables that each count the seats from one of `firsts`."""
        places = (torch.arange(self.seats, device=firsts.device) - firsts[:, None]) % self.seats
        return self.table(tables).gather(1, places)


class SelfPlay(OwnPpo):
    adam_momentum = 0.0  # with momentum, the seats chase each other in circles

    def build(self) -> nn.Module:
        game, widths = self.recipe.game, self.settings["layers"]
        self.actor = _Actor(*layers(game.layout.size, *widths, game.actions))
        inputs = game.seats * (game.layout.size + 1)
        self.critic = Critic(inputs, widths, game.seats)
        return nn.ModuleDict({"actor": self.actor, "critic": self.critic})

    def offer(self, free: Tensor) -> Offer:
        masks, count = self.info["action_mask"], self.recipe.game.seats
        envs = rows_where(free & (masks.count_nonzero(dim=1) > 1))
        legal, seats = rows_where(masks[envs].flatten()), self.info["seat"][envs]
        games, actions = legal // masks.shape[1], legal % masks.shape[1]
        seen = self.observations[envs]
        others = (self.envs.seen_by(envs, (seats + n) % count) for n in range(1, count))
        to_act = seats[:, None] == torch.arange(count, device=seats.device)
        tables = torch.hstack([seen, *others, to_act])
        forced = masks.argmax(dim=1, keepdim=True)
        return Offer(envs, games, actions[:, None], forced, (seen, legal), (tables, seats))

    def policy(self) -> Policy:
        return MlpPolicy(self.recipe.game, weights_of(self.actor))
