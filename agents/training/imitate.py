"""Learns a scripted agent's policy from its play."""

import gymnasium
import numpy as np
import torch

from card_agents.catalog import make, with_agents
from card_agents.players.policy import MlpPolicy, Policy
from card_agents.players.scripted import RandomAgent
from card_agents.seeds import TUNING
from card_agents.training.recipe import Plan
from card_agents.training.trainer import Trainer, layers, weights_of
from card_envs.core.options import setup_for
from card_envs.engine.players import Player

_CHECKED_ROLLOUTS = 8
_EXCLUDED = -1e9  # the logit of an illegal action


class _Lessons:
    """The teacher's decisions, in games where a share of the actions played are random."""

    def __init__(self, plan: Plan, seed: int, exploration: float) -> None:
        settings, options = plan.settings, plan.env_options
        self.steps, self.exploration = settings["n_steps"], exploration
        self.teacher = Player(make(settings["teacher"], plan.env_id, env_options=options), 0, True)
        self.teacher.check_fit(plan.game, setup_for(plan.env_id, options).seat)
        self.explorer = RandomAgent(plan.game, seed)
        self.env = gymnasium.make_vec(
            plan.env_id,
            settings["envs"],
            autoreset_mode="same_step",
            **with_agents(plan.env_id, options),
        )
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
            taught = self.teacher.choose(self.rows, self.seen, masks)
            lessons.append((self.seen, masks, taught))
            strays = self.explorer.rng.random(len(taught)) < self.exploration
            actions = np.where(strays, self.explorer.choose(self.seen, masks), taught)
            self.seen, _, terminated, truncated, self.info = self.env.step(actions)
            for row in np.flatnonzero(terminated | truncated).tolist():
                self.teacher.start_table(row, None)
        return [np.concatenate(column) for column in zip(*lessons, strict=True)]


class ImitationTrainer(Trainer):
    def __init__(self, plan: Plan, steps: int) -> None:
        super().__init__(plan, steps)
        self.lessons = _Lessons(plan, self.env_seed, self.settings["exploration"])
        self.network = layers(plan.game.layout.size, *self.settings["layers"], plan.game.actions)
        self.optimizer = torch.optim.Adam(self.network.parameters())

    def advance(self, progress: float) -> int:
        seen, masks, taught = map(torch.from_numpy, self.lessons.collect())
        self.set_learning_rate(self.settings["learning_rate"] * (1 - progress))
        for _ in range(self.settings["n_epochs"]):
            for batch in torch.randperm(len(taught)).split(self.settings["batch_size"]):
                logits = self.network(seen[batch]).masked_fill(masks[batch] == 0, _EXCLUDED)
                self.optimizer.zero_grad()
                torch.nn.functional.cross_entropy(logits, taught[batch]).backward()
                self.optimizer.step()
        return len(taught)

    def policy(self) -> Policy:
        return MlpPolicy(self.plan.game, weights_of(self.network))

    def findings(self) -> dict[str, float]:
        """The share of the teacher's decisions, on deals not trained on, that the agent repeats."""
        lessons, policy = _Lessons(self.plan, TUNING, 0.0), self.policy()
        rollouts = (lessons.collect() for _ in range(_CHECKED_ROLLOUTS))
        agreed = np.concatenate([policy.act(seen, masks) == a for seen, masks, a in rollouts])
        return {"agreement": float(agreed.mean()), "decisions_checked": len(agreed)}
