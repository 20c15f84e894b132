"""Trains `MoveScorer` by PPO (Schulman et al., 2017), with a softmax over the candidate moves.

Rewards are shaped, and a game that cycles counts as lost.
"""

import warnings
from functools import cached_property
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from card_agents.games.spider.run_folders import value_weights
from card_agents.training.algorithms.ppo import CandidatePpo
from card_agents.training.algorithms.rollouts import Candidates, Inputs, rows_where
from card_agents.training.recipe import Recipe
from card_agents.training.trainer import layers, weights_of
from card_envs.spider.observation import LAYOUT
from card_envs.spider.rules import FIRST_FACE_DOWN

from .afterstates import AFTERSTATE_FEATURES
from .candidates import candidates_in
from .features import MOVE_FEATURES, TABLE_FEATURES
from .scorer import VALUE_NET, MoveScorer

_LONGEST_CYCLE = 12
_PROJECTION = np.random.default_rng(0).random(LAYOUT.size)  # hashes an observation to one number


class MoveScorerTrainer(CandidatePpo):
    def build(self) -> nn.Module:
        source, widths = self.settings["value_net"], self.settings["layers"]
        more = AFTERSTATE_FEATURES if source else 0
        self.actor = layers(MOVE_FEATURES + more, *widths, 1)
        self.critic = layers(TABLE_FEATURES + more, *widths, 1)
        if source:
            # A resumed run has the value network in its checkpoint.
            run = source if self.is_new and source != "search" else None
            for name, array in value_weights(self.game, run).items():
                self.actor.register_buffer(VALUE_NET + name, torch.tensor(array))
        return nn.ModuleList([self.actor, self.critic])

    def __init__(self, recipe: Recipe, steps: int, device: str | None = None) -> None:
        super().__init__(recipe, steps, device)
        self.projection = torch.tensor(_PROJECTION, device=self.envs.device)
        self.bonuses = self.projection.new_zeros(self.envs.num_envs)
        self.recent = self.projection.new_zeros((self.envs.num_envs, _LONGEST_CYCLE))
        self.repeats = torch.zeros_like(self.bonuses)

    @cached_property
    def value_net(self) -> Any:
        net = self.policy().value_net
        return net and tuple(torch.tensor(each, device=self.envs.device) for each in net)

    def env_options(self) -> dict[str, Any]:
        limit = self.settings["longest_game"]
        return {"reward": "shaped", "on_illegal": "lose", "max_episode_steps": limit}

    def candidates(self, free: Tensor) -> Candidates:
        envs = rows_where(free & ~self._is_cycling())
        observed, masks = self.observations[envs], self.info["action_mask"][envs]
        tables, rows, actions, moves = candidates_in(self.game, observed, masks, self.value_net)
        choosing, games = rows.unique_consecutive(return_inverse=True)
        # An illegal action gives up the games that have no candidate or that cycle.
        forced = self.info["action_mask"].argmin(dim=1, keepdim=True)
        inputs = Inputs(choosing, moves, games, (tables[choosing],))
        return Candidates(envs[choosing], inputs, actions[:, None], forced)

    def _is_cycling(self) -> Tensor:
        """Sampling would escape a cycle, but the finished, deterministic agent never would."""
        hashes = (self.observations.double() @ self.projection)[:, None]
        self.repeats = ~self.finished * (self.repeats + (self.recent == hashes).any(dim=1))
        self.recent = torch.hstack([hashes, self.recent[:, :-1]])
        return self.repeats >= self.settings["repeats"]

    def advance(self, progress: float) -> int:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", ".* ended on an illegal action")  # see `candidates`
            return super().advance(progress)

    def outcome(self, ended: Tensor) -> tuple[Tensor, Tensor]:
        settings, states = self.settings, self.envs.states()
        turned = FIRST_FACE_DOWN - states.field("face_down").sum(dim=1, dtype=torch.float64)
        bonuses = settings["run_bonus"] * states.field("runs").double()
        bonuses += settings["turn_bonus"] * turned
        earned = self.info["rewards"][:, 0] - settings["step_cost"]
        rewards = torch.where(ended, self.info["is_success"], earned) + bonuses - self.bonuses
        self.bonuses = bonuses
        return rewards.float()[:, None], ended

    def policy(self) -> MoveScorer:
        return MoveScorer(self.game, weights_of(self.actor))
