"""Trains the `MoveScorer` on its own games, with each sensible move as a choice."""

import warnings
from functools import cached_property
from typing import Any, cast

import numpy as np
import torch
from torch import Tensor, nn

from card_agents.games.spider.value_net.network import value_weights
from card_agents.training.ppo import CandidatePpo
from card_agents.training.recipe import Recipe
from card_agents.training.rollouts import Candidates, RolloutStep, Samples, rows_where
from card_agents.training.trainer import layers, weights_of
from card_envs.spider import Spider
from card_envs.spider.observation import LAYOUT
from card_envs.spider.rules import FIRST_FACE_DOWN

from .choices import choices_in
from .facts import FACTS_SIZE, TABLE_FACTS
from .outlook import OUTLOOK
from .scorer import VALUE_NET, MoveScorer

_LONGEST_CIRCLE = 12
_MARKING = np.random.default_rng(0).random(LAYOUT.size)  # sums an observation up in one number


class MoveScorerTrainer(CandidatePpo):
    def build(self) -> nn.Module:
        source, widths = self.settings["value_net"], self.settings["layers"]
        self.game, more = cast(Spider, self.recipe.game), OUTLOOK if source else 0
        self.actor = layers(FACTS_SIZE + more, *widths, 1)
        self.critic = layers(TABLE_FACTS + more, *widths, 1)
        if source:
            # A resumed run has the value network in its checkpoint.
            run = source if self.is_new and source != "search" else None
            for name, array in value_weights(self.game, run).items():
                self.actor.register_buffer(VALUE_NET + name, torch.tensor(array))
        return nn.ModuleList([self.actor, self.critic])

    def __init__(self, recipe: Recipe, steps: int, device: str | None = None) -> None:
        super().__init__(recipe, steps, device)
        self.marking = torch.tensor(_MARKING, device=self.envs.device)
        self.bonuses = self.marking.new_zeros(self.envs.num_envs)
        self.recent = self.marking.new_zeros((self.envs.num_envs, _LONGEST_CIRCLE))
        self.repeats = torch.zeros_like(self.bonuses)

    @cached_property
    def value_net(self) -> Any:
        net = self.policy().value_net
        return net and tuple(torch.tensor(each, device=self.envs.device) for each in net)

    def env_options(self) -> dict[str, Any]:
        limit = self.settings["longest_game"]
        return {"reward": "shaped", "on_illegal": "lose", "max_episode_steps": limit}

    def candidates(self, free: Tensor) -> Candidates:
        envs = rows_where(free & ~self._goes_in_circles())
        seen, masks = self.observations[envs], self.info["action_mask"][envs]
        tables, rows, actions, facts = choices_in(self.game, seen, masks, self.value_net)
        choosing, games = rows.unique_consecutive(return_inverse=True)
        # An illegal action gives up the games that are left without a choice.
        forced = self.info["action_mask"].argmin(dim=1, keepdim=True)
        return Candidates(
            envs[choosing], games, actions[:, None], forced, (facts,), (tables[choosing],)
        )

    def _goes_in_circles(self) -> Tensor:
        """A player that draws its moves gets out of a circle. The finished agent never would."""
        marks = (self.observations.double() @ self.marking)[:, None]
        self.repeats = ~self.finished * (self.repeats + (self.recent == marks).any(dim=1))
        self.recent = torch.hstack([marks, self.recent[:, :-1]])
        return self.repeats >= self.settings["repeats"]

    def advance(self, progress: float) -> int:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", ".* ended on an illegal action")  # see `candidates`
            return super().advance(progress)

    def outcome(self, samples: Samples | None, ended: Tensor) -> RolloutStep:
        settings, states = self.settings, self.envs.states()
        turned = FIRST_FACE_DOWN - states.field("face_down").sum(dim=1, dtype=torch.float64)
        bonuses = settings["run_bonus"] * states.field("runs").double()
        bonuses += settings["turn_bonus"] * turned
        earned = self.info["rewards"][:, 0] - settings["step_cost"]
        rewards = torch.where(ended, self.info["is_success"], earned) + bonuses - self.bonuses
        self.bonuses = bonuses
        return RolloutStep(samples, rewards.float()[:, None], ended)

    def policy(self) -> MoveScorer:
        return MoveScorer(self.game, weights_of(self.actor))
