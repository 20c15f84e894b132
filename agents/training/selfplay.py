"""Self-play PPO for any game, with an asymmetric actor-critic.

One network plays all seats, and each legal action is a candidate move. The actor reads its own
seat's observation. The critic reads every seat's, and is used only in training. In a game of
one seat this is plain PPO.
"""

import copy

import torch
from torch import Tensor, nn

from card_agents.players.policy import Policy

from .ppo import CandidatePpo
from .rollouts import Candidates, Inputs, log_softmax_by_game, rows_where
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


def _logits(actor: nn.Module, inputs: Inputs) -> Tensor:
    """A candidate's only feature is its action."""
    scores = actor(inputs.positions)
    return scores.flatten().index_select(0, inputs.games * scores.shape[1] + inputs.moves)


class SelfPlay(CandidatePpo):
    actor: nn.Sequential
    _progress = 0.0
    adam_momentum = 0.0  # with momentum, the seats' strategies cycle instead of settling

    def build(self) -> nn.Module:
        game, widths = self.recipe.game, self.settings["layers"]
        self.actor = self.new_actor()
        inputs = game.seats * (game.layout.size + 1)
        self.critic = Critic(inputs, widths, game.seats)
        parts = {"actor": self.actor, "critic": self.critic}
        self.average = self.actor
        if self.settings["average_over"]:
            parts["average"] = self.average = copy.deepcopy(self.actor).requires_grad_(False)
        return nn.ModuleDict(parts)

    def advance(self, progress: float) -> int:
        elapsed, self._progress = progress - self._progress, progress
        steps = super().advance(progress)
        if span := self.settings["average_over"]:
            share = min(elapsed / span, 1)
            for old, new in zip(
                self.average.state_dict().values(), self.actor.state_dict().values(), strict=True
            ):
                old.lerp_(new, share)
        return steps

    def penalty(self, inputs: Inputs, log_probabilities: Tensor) -> Tensor | float:
        if not self.settings["magnet_coef"]:
            return 0.0
        with torch.no_grad():
            logits = _logits(self.average, inputs)
            magnet = log_softmax_by_game(logits, inputs.games, len(inputs.positions))
        divergence = log_probabilities.exp() * (log_probabilities - magnet)
        return self.settings["magnet_coef"] * divergence.sum()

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
        return _logits(self.actor, inputs)

    def policy(self) -> Policy:
        return self.policy_of(self.average)
