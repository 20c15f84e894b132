"""Trains the `MoveScorer` on its own games, with each sensible move as a choice."""

import warnings
from functools import cached_property
from typing import Any, cast

import numpy as np
import torch
from torch import nn

from card_agents.games.spider.value_net.network import Net, value_weights
from card_agents.training.ppo import Decisions, Offer, OwnPpo, Step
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


class MoveScorerTrainer(OwnPpo):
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
        self.bonuses = np.zeros(self.settings["envs"])
        self.recent = np.zeros((self.settings["envs"], _LONGEST_CIRCLE))
        self.repeats = np.zeros(self.settings["envs"], int)
        return nn.ModuleList([self.actor, self.critic])

    @cached_property
    def value_net(self) -> Net | None:
        return self.policy().value_net

    def env_options(self) -> dict[str, Any]:
        limit = self.settings["longest_game"]
        return {"reward": "shaped", "on_illegal": "lose", "max_episode_steps": limit}

    def offer(self, free: np.ndarray) -> Offer:
        envs = np.flatnonzero(free & ~self._goes_in_circles())
        seen, masks = self.observations[envs], self.info["action_mask"][envs]
        tables, rows, actions, facts = choices_in(self.game, seen, masks, self.value_net)
        choosing, games = np.unique(rows, return_inverse=True)
        # An illegal action gives up the games that are left without a choice.
        forced = self.info["action_mask"].argmin(axis=1, keepdims=True)
        inputs = (facts.copy(),), (tables[choosing],)
        return Offer(envs[choosing], games, actions[:, None], forced, *inputs)

    def _goes_in_circles(self) -> np.ndarray:
        """A player that draws its moves gets out of a circle. The finished agent never would."""
        marks = (self.observations @ _MARKING)[:, None]
        self.repeats = ~self.finished * (self.repeats + (self.recent == marks).any(axis=1))
        self.recent = np.hstack([marks, self.recent[:, :-1]])
        return self.repeats >= self.settings["repeats"]

    def advance(self, progress: float) -> int:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", ".* ended on an illegal action")  # see `offer`
            return super().advance(progress)

    def outcome(self, decisions: Decisions | None, ended: np.ndarray) -> Step:
        settings, states = self.settings, self.envs.batch.states()
        bonuses = settings["run_bonus"] * states["runs"]
        bonuses += settings["turn_bonus"] * (FIRST_FACE_DOWN - states["face_down"].sum(axis=1))
        earned = self.info["rewards"][:, 0] - settings["step_cost"]
        rewards = np.where(ended, self.info["is_success"], earned) + bonuses - self.bonuses
        self.bonuses = bonuses
        return Step(decisions, rewards.astype(np.float32)[:, None], ended)

    def policy(self) -> MoveScorer:
        return MoveScorer(self.game, weights_of(self.actor))
