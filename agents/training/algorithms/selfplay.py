"""Self-play PPO for any game, with an asymmetric actor-critic.

One network plays all seats, and each legal action is a candidate move. The actor reads its own
seat's observation. The critic reads every seat's, and is used only in training. In a game of
one seat this is plain PPO.

Policy gradients circle around an equilibrium. As in magnetic mirror descent (Sokota and others,
2023), a KL term therefore pulls the policy toward a magnet, which here is a moving average of the
actor's weights. That average is the agent.
"""

import copy

import torch
from torch import Tensor, nn

from card_agents.players.policy import Policy
from card_agents.training.recipe import Recipe
from card_agents.training.trainer import layers

from .ppo import CandidatePpo
from .rollouts import Candidates, Inputs, log_softmax_by_game, rows_where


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
    adam_momentum = 0.0  # with momentum and no magnet, the seats' strategies cycle

    def __init__(self, recipe: Recipe, steps: int, device: str | None = None) -> None:
        super().__init__(recipe, steps, device)
        self.average.load_state_dict(self.actor.state_dict())  # which `start_from` may have set
        self._updates = 0
        self._progress: float | None = None

    def build(self) -> nn.Module:
        self.actor = self.average = self.new_actor()
        inputs = self.game.seats * (self.game.layout.size + 1)
        self.critic = Critic(inputs, self.settings["layers"], self.game.seats)
        parts = {"actor": self.actor, "critic": self.critic}
        if self.settings["average_over"]:
            parts["average"] = self.average = copy.deepcopy(self.actor).requires_grad_(False)
        return nn.ModuleDict(parts)

    def advance(self, progress: float) -> int:
        steps = super().advance(progress)
        elapsed = 0 if self._progress is None else progress - self._progress
        self._progress, self._updates = progress, self._updates + 1
        if span := self.settings["average_over"]:
            # A new run starts with the plain mean, in which the untrained weights have no part.
            share = min(max(elapsed / span, self.is_new / self._updates), 1)
            latest = self.actor.state_dict()
            for name, mean in self.average.state_dict().items():
                # A user's buffer may count, or be a mask with infinities.
                mixes = mean.is_floating_point() and mean.isfinite().all()
                mean.copy_(mean.lerp(latest[name], share) if mixes else latest[name])
        return steps

    @torch.no_grad()
    def _magnet(self, inputs: Inputs) -> Tensor:
        logits = _logits(self.average.eval(), inputs)
        return log_softmax_by_game(logits, inputs.games, len(inputs.positions))

    def penalty(self, inputs: Inputs, log_probabilities: Tensor) -> Tensor | float:
        if self.average is self.actor or not (weight := self.settings["magnet_coef"]):
            return 0.0
        return weight * (log_probabilities.exp() * (log_probabilities - self._magnet(inputs))).sum()

    def candidates(self, free: Tensor) -> Candidates:
        masks, count = self.info["action_mask"], self.game.seats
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
