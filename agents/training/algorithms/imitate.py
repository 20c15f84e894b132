"""Behaviour cloning (Pomerleau, 1989): an MLP learns a teacher's actions by cross-entropy.

A clone of the teacher's own games would never learn to recover from a mistake. So a share of the
actions played are random, while every label is the teacher's. That is noise injection as in DART
(Laskey et al., 2017), but with a fixed share. Each round's examples are fitted and then dropped.
"""

from collections.abc import Iterator

import numpy as np
import torch

from card_agents.evaluation.seeds import TUNING
from card_agents.players.catalog import make
from card_agents.players.policy import Policy
from card_agents.players.scripted import RandomAgent
from card_agents.training.recipe import Recipe
from card_envs.registry import make_vector, setup_for
from card_envs.seating.player import Player

from .supervised import Examples, SupervisedTrainer, concatenated

_CHECKED_ROLLOUTS = 8
_EXCLUDED = -1e9  # the logit of an illegal action


class _Demonstrations:
    """The teacher's decisions, in games where a share of the actions played are random."""

    def __init__(self, recipe: Recipe, seed: int, exploration: float) -> None:
        settings, options = recipe.settings, recipe.env_options
        self.steps, self.exploration = settings["n_steps"], exploration
        teacher = make(settings["teacher"], recipe.env_id, env_options=options)
        self.teacher = Player(teacher, role="the teacher")
        self.teacher.check_fit(recipe.game, setup_for(recipe.env_id, options).seat)
        self.explorer = RandomAgent(recipe.game, seed)
        self.env = make_vector(
            recipe.env_id, settings["envs"], autoreset_mode="same_step", **options
        )
        self.teacher.ask_for_logs(self.env.batch)
        self.rows = np.arange(settings["envs"])
        self.observations, self.info = self.env.reset(seed=seed)
        self.teacher.reset({row: seed + row for row in self.rows.tolist()})

    def collect(self) -> Examples:
        """Observations, masks and the teacher's actions."""
        steps = []
        for _ in range(self.steps):
            masks = self.info["action_mask"]
            taught = self.teacher.act(self.env.batch, self.rows)
            steps.append((self.observations, masks, taught))
            is_random = self.explorer.rng.random(len(taught)) < self.exploration
            actions = np.where(is_random, self.explorer.choose(self.observations, masks), taught)
            self.observations, _, terminated, truncated, self.info = self.env.step(actions)
            ended = np.flatnonzero(terminated | truncated).tolist()
            self.teacher.reset(dict.fromkeys(ended), autoreset=True)
        return concatenated(steps)


class ImitationTrainer(SupervisedTrainer):
    def __init__(self, recipe: Recipe, steps: int, device: str | None = None) -> None:
        super().__init__(recipe, steps, device)
        self.demonstrations = _Demonstrations(recipe, self.env_seed, self.settings["exploration"])
        self.network: torch.nn.Sequential = self.new_actor().to(self.device)
        self.optimizer = torch.optim.Adam(self.network.parameters())

    def collect(self, seeds: range) -> Examples:
        return self.demonstrations.collect()

    def losses(self, batch: Examples) -> Iterator[torch.Tensor]:
        taught = torch.from_numpy(batch[2]).to(self.device)
        yield torch.nn.functional.cross_entropy(self._logits(batch), taught)

    def probabilities(self, examples: Examples) -> torch.Tensor:
        return self._logits(examples).softmax(dim=1)

    def _logits(self, examples: Examples) -> torch.Tensor:
        observations, masks = (torch.from_numpy(each).to(self.device) for each in examples[:2])
        return self.network(observations).masked_fill(masks == 0, _EXCLUDED)

    def policy(self) -> Policy:
        return self.policy_of(self.network)

    def findings(self) -> dict[str, float]:
        """The share of the teacher's decisions, on deals not trained on, that the agent repeats."""
        seeds, policy = self.recipe.outside_pool(TUNING, self.settings["envs"]), self.policy()
        demonstrations = _Demonstrations(self.recipe.without_pool(), seeds.start, 0.0)
        rollouts = (demonstrations.collect() for _ in range(_CHECKED_ROLLOUTS))
        agreed = np.concatenate([policy.act(*inputs) == taught for *inputs, taught in rollouts])
        return {"agreement": float(agreed.mean()), "decisions_checked": len(agreed)}
