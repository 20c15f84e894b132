"""Trains the `MoveScorer` from its own games, by PPO over each table's list of choices."""

from typing import Any, NamedTuple

import numpy as np
import torch
from torch import nn

from card_agents.players.policy import Policy
from card_agents.training.recipe import Recipe
from card_agents.training.trainer import Trainer, layers, weights_of
from card_envs.registry import make_vector
from card_envs.spider.rules import DEAL

from .facts import FACTS, TABLE_FACTS, choices_in
from .scorer import MoveScorer


class _Step(NamedTuple):
    """One step of all the games."""

    tables: torch.Tensor
    rows: torch.Tensor
    facts: torch.Tensor
    chosen: torch.Tensor
    """An index into `rows` and `facts`, for each table that had a choice."""
    log_odds: torch.Tensor
    values: torch.Tensor
    rewards: torch.Tensor
    ended: torch.Tensor


def _highest(scores: torch.Tensor, rows: torch.Tensor, tables: int) -> torch.Tensor:
    """For each choice, the highest score at its table."""
    return scores.new_full((tables,), -np.inf).scatter_reduce(0, rows, scores, "amax")[rows]


def _log_softmax(scores: torch.Tensor, rows: torch.Tensor, tables: int) -> torch.Tensor:
    shifted = scores - _highest(scores.detach(), rows, tables)
    return shifted - scores.new_zeros(tables).index_add(0, rows, shifted.exp())[rows].log()


class MoveScorerTrainer(Trainer):
    def __init__(self, recipe: Recipe, steps: int) -> None:
        super().__init__(recipe, steps)
        self.actor = layers(FACTS.size, *self.settings["layers"], 1)
        self.critic = layers(TABLE_FACTS, *self.settings["layers"], 1)
        self.network = nn.ModuleList([self.actor, self.critic])
        self.optimizer = torch.optim.Adam(self.network.parameters(), fused=True)
        options: dict[str, Any] = recipe.env_options | {"reward": "shaped", "on_illegal": "lose"}
        self.env = make_vector(
            recipe.env_id,
            self.settings["envs"],
            autoreset_mode="same_step",
            max_episode_steps=self.settings["longest_game"],
            **options,
        )
        self.seen, self.info = self.env.reset(seed=self.env_seed)

    def advance(self, progress: float) -> int:
        with torch.no_grad():
            steps = [self._play() for _ in range(self.settings["n_steps"])]
            advantages = self._advantages(steps)
        self.set_learning_rate(self.settings["learning_rate"] * (1 - progress))
        scale = advantages.std() + 1e-8
        for _ in range(self.settings["n_epochs"]):
            for index in torch.randperm(len(steps)).tolist():
                self._learn(steps[index], advantages[index], scale, 1 - progress)
        return advantages.numel()

    def policy(self) -> Policy:
        return MoveScorer(self.recipe.game, weights_of(self.actor))

    def close(self) -> None:
        self.env.close()

    def _choices(self) -> list[torch.Tensor]:
        choices = choices_in(self.recipe.game, self.seen, self.info["action_mask"])
        return [torch.from_numpy(each.copy()) for each in choices]

    def _play(self) -> _Step:
        tables, rows, actions, facts = self._choices()
        log_odds = _log_softmax(self.actor(facts)[:, 0], rows, len(tables))
        drawn = log_odds - torch.empty_like(log_odds).exponential_().log()
        chosen = (drawn == _highest(drawn, rows, len(tables))).nonzero()[:, 0]
        # A game with no sensible action is lost. Its stock is empty, so a deal ends it at once.
        played = torch.full((len(tables),), DEAL).index_put((rows[chosen],), actions[chosen])
        self.seen, rewards, terminated, truncated, self.info = self.env.step(played.numpy())
        ended = terminated | truncated
        won = self.info["final_info"]["is_success"] & ended if ended.any() else 0
        rewards = np.where(ended, won, rewards - self.settings["step_cost"]).astype(np.float32)
        outcome = torch.from_numpy(rewards), torch.from_numpy(ended)
        values = self.critic(tables)[:, 0]
        return _Step(tables, rows, facts, chosen, log_odds[chosen], values, *outcome)

    def _advantages(self, steps: list[_Step]) -> torch.Tensor:
        gamma, decay = self.settings["gamma"], self.settings["gae_lambda"]
        next_values = self.critic(self._choices()[0])[:, 0]
        advantages = torch.zeros(len(steps) + 1, len(next_values))
        for index, step in reversed(list(enumerate(steps))):
            later = gamma * (next_values + decay * advantages[index + 1]) * ~step.ended
            advantages[index], next_values = step.rewards + later - step.values, step.values
        return advantages[:-1]

    def _learn(
        self, step: _Step, advantages: torch.Tensor, scale: torch.Tensor, time_left: float
    ) -> None:
        log_odds = _log_softmax(self.actor(step.facts)[:, 0], step.rows, len(advantages))
        ratio, clip = (log_odds[step.chosen] - step.log_odds).exp(), self.settings["clip_range"]
        gain = advantages[step.rows[step.chosen]] / scale
        objective = torch.minimum(ratio * gain, ratio.clamp(1 - clip, 1 + clip) * gain).sum()
        objective -= self.settings["ent_coef"] * time_left * (log_odds.exp() * log_odds).sum()
        error = (self.critic(step.tables)[:, 0] - step.values - advantages).square().sum()
        self.optimizer.zero_grad()
        ((error - objective) / len(advantages)).backward()
        self.optimizer.step()
