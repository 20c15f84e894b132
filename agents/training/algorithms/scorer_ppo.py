"""PPO with an actor that scores moves from their features: a user's module, or by default ours."""

import copy
from abc import abstractmethod
from typing import Any, ClassVar

import torch
from torch import Tensor, nn

from card_agents.players.candidate_scorer import CandidateScorer, history_length, score_moves
from card_agents.players.catalog import load_network
from card_agents.training.trainer import weights_of

from .ppo import CandidatePpo, padded
from .rollouts import Inputs


class ScorerPpo(CandidatePpo):
    scorers: ClassVar[tuple[type[CandidateScorer], type[CandidateScorer]]]
    """The agents on engineered features and on raw ones."""

    @abstractmethod
    def default_actor(self, position_size: int, move_size: int) -> nn.Module: ...

    @abstractmethod
    def new_critic(self) -> nn.Module: ...

    def build(self) -> nn.Module:
        own, self.is_raw = self.recipe.network, self.settings.get("features") == "raw"
        self.scorer = self.scorers[self.is_raw]
        make = load_network(own) if own else self.default_actor
        self.actor = self.scorer.build_network(make, self.game, bool(own) and self.is_new)
        self.critic, self.history = self.new_critic(), history_length(self.actor)
        # A module may read exact numbers out of an observation, which bfloat16 would round.
        self.bfloat16 = self.bfloat16 and not self.is_raw and (not own or self._suits_bfloat16())
        return nn.ModuleDict({"actor": self.actor, "critic": self.critic})

    def _suits_bfloat16(self) -> bool:
        """Whether the actor runs in it, and is blind to the rows that pad its batches there."""
        actor = copy.deepcopy(self.actor).to(self.device)
        inputs = self.scorer.sample_inputs(self.game, self.history)
        inputs = [each.to(self.device) for each in inputs]
        for each in actor.parameters():  # a layer that starts at zero would hide the others
            each.data += each.new_ones(each.numel()).cumsum(0).sin().view_as(each) / 10
        try:
            plain, longer = score_moves(actor, *inputs), score_moves(actor, *map(padded, inputs))
            with torch.autocast(self.device.type, torch.bfloat16):
                scores = score_moves(actor, *map(self._for_networks, inputs))
            scores.sum().backward()
        except Exception:  # then it learns in float32, where a fault of its own shows again
            return False
        is_blind = (plain - longer[: len(plain)]).abs().max() <= 1e-4 * plain.abs().max()
        return bool(is_blind and longer.isfinite().all())

    def inputs(self, envs: Tensor, features: tuple[Tensor, ...], critic: Any) -> Inputs:
        """A position's row ends in its history, so that the two stay together in minibatches."""
        positions, moves, games = features
        if self.history:
            history = self.scorer.history_features(self.envs.action_history(self.history)[envs])
            self._history_shape = history.shape[1:]
            positions = torch.hstack([positions, history.flatten(1)])
        return Inputs(positions, moves, games, critic)

    def logits(self, inputs: Inputs) -> Tensor:
        positions, history = inputs.positions, None
        if self.history:
            parts = positions.tensor_split([-self._history_shape.numel()], dim=1)
            positions, history = (each.contiguous() for each in parts)
            history = history.unflatten(1, self._history_shape)
        return score_moves(self.actor, positions, inputs.moves, inputs.games, history)

    def policy(self) -> CandidateScorer:
        own = self.actor if self.recipe.network else None
        return self.scorer(self.game, weights_of(self.actor), network=own)
