"""Learns a scripted agent's policy from its play."""

from typing import Any

import numpy as np
import torch

from card_agents.catalog import make
from card_agents.players.policy import MlpPolicy, Policy
from card_agents.players.scripted import RandomAgent
from card_agents.seeds import TUNING
from card_envs.core.checks import BadInput
from card_envs.engine.players import Calls, Player, are_legal
from card_envs.registry import make_vector, setup_for

from .recipe import Recipe
from .trainer import Trainer, entropy_and_kl, layers, weights_of

_CHECKED_ROLLOUTS = 8
_EXCLUDED = -1e9  # the logit of an illegal action


class _Lessons:
    """The teacher's decisions, in games where a share of the actions played are random."""

    def __init__(self, recipe: Recipe, seed: int, exploration: float) -> None:
        settings, options = recipe.settings, recipe.env_options
        self.steps, self.exploration = settings["n_steps"], exploration
        teacher = make(settings["teacher"], recipe.env_id, env_options=options)
        self.teacher = Player(teacher, 0, Calls.IN_BATCHES_IF_OFFERED)
        self.teacher.check_fit(recipe.game, setup_for(recipe.env_id, options).seat)
        self.explorer = RandomAgent(recipe.game, seed)
        self.env = make_vector(
            recipe.env_id,
            settings["envs"],
            autoreset_mode="same_step",
            **options,
        )
        if self.teacher.reads_history:
            self.env.batch.make_room_in_logs()
        self.rows = np.arange(settings["envs"])
        self.seen, self.info = self.env.reset(seed=seed)
        self.teacher.start_shared(seed)
        for row in self.rows.tolist():
            self.teacher.start_table(row, seed + row)

    def collect(self) -> list[np.ndarray]:
        """Observations, masks and the teacher's actions."""
        lessons = []
        for _ in range(self.steps):
            masks = self.info["action_mask"]
            taught = self.teacher.choose(self.rows, self.seen, masks, self.env.batch)
            if not (legal := are_legal(taught, masks)).all():
                last = np.flatnonzero(~legal)[-1]
                raise BadInput(f"the teacher's {self.teacher.refusal(taught[last], masks[last])}")
            lessons.append((self.seen, masks, taught))
            strays = self.explorer.rng.random(len(taught)) < self.exploration
            actions = np.where(strays, self.explorer.choose(self.seen, masks), taught)
            self.seen, _, terminated, truncated, self.info = self.env.step(actions)
            for row in np.flatnonzero(terminated | truncated).tolist():
                self.teacher.start_table(row, None)
        return [np.concatenate(column) for column in zip(*lessons, strict=True)]


class ImitationTrainer(Trainer):
    def __init__(self, recipe: Recipe, steps: int, device: str | None = None) -> None:
        super().__init__(recipe, steps, device)
        self.lessons = _Lessons(recipe, self.env_seed, self.settings["exploration"])
        self.network = layers(
            recipe.game.layout.size, *self.settings["layers"], recipe.game.actions
        ).to(self.device)
        self.optimizer = torch.optim.Adam(self.network.parameters())

    def advance(self, progress: float) -> int:
        lessons = self.lessons.collect()
        seen, masks, taught = (torch.from_numpy(each).to(self.device) for each in lessons)

        def logits(rows: Any) -> torch.Tensor:
            return self.network(seen[rows]).masked_fill(masks[rows] == 0, _EXCLUDED)

        first_step = slice(self.settings["envs"])
        before, losses = logits(first_step).detach().softmax(dim=1), []
        self.set_learning_rate(self.settings["learning_rate"] * (1 - progress))
        for _ in range(self.settings["n_epochs"]):
            for batch in torch.randperm(len(taught)).split(self.settings["batch_size"]):
                loss = torch.nn.functional.cross_entropy(logits(batch), taught[batch])
                self.optimizer.zero_grad()
                loss.backward()
                self.optimizer.step()
                losses.append(loss.detach())
        self.measures = entropy_and_kl(before, logits(first_step).detach().softmax(dim=1))
        self.measures["loss"] = torch.stack(losses).mean().item()
        return len(taught)

    def policy(self) -> Policy:
        return MlpPolicy(self.recipe.game, weights_of(self.network))

    def findings(self) -> dict[str, float]:
        """The share of the teacher's decisions, on deals not trained on, that the agent repeats."""
        lessons, policy = _Lessons(self.recipe, TUNING, 0.0), self.policy()
        rollouts = (lessons.collect() for _ in range(_CHECKED_ROLLOUTS))
        agreed = np.concatenate([policy.act(seen, masks) == a for seen, masks, a in rollouts])
        return {"agreement": float(agreed.mean()), "decisions_checked": len(agreed)}
