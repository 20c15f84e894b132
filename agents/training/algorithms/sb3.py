"""Stable-Baselines3's algorithms, a rollout at a time."""

from typing import Any

import torch
from sb3_contrib import QRDQN, MaskablePPO
from stable_baselines3 import A2C, DQN, PPO
from stable_baselines3.common.logger import Logger
from torch import Tensor, nn

from card_agents.players.policy import MlpPolicy, Policy
from card_agents.training.recipe import Recipe
from card_agents.training.trainer import Trainer, entropy_and_kl, weights_of
from card_agents.training.vec_env import QuickVecEnv
from card_envs.core.checks import check_whole

_NOT_FOR_SB3 = ("envs", "layers", "learning_rate", "curve_episodes", "final_episodes")
_FOR_ITS_POLICY = ("n_quantiles",)
_DQN_STEPS_AT_ONCE = 32


class _Sb3Trainer(Trainer):
    def _build(self, algorithm: Any) -> None:
        recipe, settings, self.progress = self.recipe, self.settings, 0.0
        self.env = QuickVecEnv(recipe.env_id, settings["envs"], **recipe.env_options)
        arguments = {name: value for name, value in settings.items() if name not in _NOT_FOR_SB3}
        shape = {name: arguments.pop(name) for name in _FOR_ITS_POLICY if name in arguments}
        # A user's network reads the observation itself, and only the critic keeps our layers.
        widths = {"pi": [], "vf": settings["layers"]} if recipe.network else settings["layers"]
        self.model = algorithm(
            "MlpPolicy",
            self.env,
            learning_rate=lambda _: settings["learning_rate"] * (1 - self.progress),
            policy_kwargs={"net_arch": widths, "activation_fn": nn.ReLU, **shape},
            seed=self.env_seed % 2**32,
            device=self.device,
            **arguments,
        )
        if recipe.network:
            policy = self.model.policy
            policy.action_net = self.new_actor()[0].to(self.device)
            policy.optimizer = policy.optimizer_class(
                policy.parameters(), **policy.optimizer_kwargs
            )
        self.model.set_logger(Logger(None, []))
        self.env.seed(self.env_seed)
        self.network, self.optimizer = self.model.policy, self.model.policy.optimizer

    def _learn(self, steps_each: int, progress: float) -> int:
        self.progress, before = progress, self.model.num_timesteps
        self.model.learn(
            steps_each * self.env.num_envs, reset_num_timesteps=False, log_interval=None
        )
        logged = self.model.logger.name_to_value.items()
        self.measures = {k.removeprefix("train/"): float(v) for k, v in logged if "train/" in k}
        return self.model.num_timesteps - before

    def _learn_watched(self, steps_each: int, progress: float) -> int:
        """For the algorithms that do not say how far their policy moves."""
        self.progress, batch = progress, self.env.env.batch
        if not batch.ready:
            self.model.learn(0)  # deals the first games
        observations = torch.as_tensor(batch.report().observations, device=self.device)
        before = self._probabilities(observations).detach()
        steps = self._learn(steps_each, progress)
        self.model.policy.set_training_mode(False)
        self.measures |= entropy_and_kl(before, self._probabilities(observations).detach())
        return steps

    def _probabilities(self, observations: Tensor) -> Tensor:
        return self.model.policy.get_distribution(observations).distribution.probs

    def policy(self) -> Policy:
        net = self.model.policy
        return self.policy_of([*net.mlp_extractor.policy_net, net.action_net])

    def close(self) -> None:
        self.env.close()


class PpoTrainer(_Sb3Trainer):
    def __init__(self, recipe: Recipe, steps: int, device: str | None = None) -> None:
        super().__init__(recipe, steps, device)
        check_whole("envs × n_steps", self.settings["envs"] * self.settings["n_steps"], 2)
        self._build(MaskablePPO if recipe.game.has_illegal_actions else PPO)

    def advance(self, progress: float) -> int:
        steps = self._learn(self.settings["n_steps"], progress)
        self.measures["entropy"] = -self.measures["entropy_loss"]
        return steps


class A2cTrainer(_Sb3Trainer):
    def __init__(self, recipe: Recipe, steps: int, device: str | None = None) -> None:
        super().__init__(recipe, steps, device)
        self._build(A2C)

    def advance(self, progress: float) -> int:
        return self._learn_watched(self.settings["n_steps"], progress)


class DqnTrainer(_Sb3Trainer):
    """A checkpoint leaves the replay buffer out, so a resumed run fills it anew."""

    algorithm: Any = DQN

    def __init__(self, recipe: Recipe, steps: int, device: str | None = None) -> None:
        super().__init__(recipe, steps, device)
        self._build(self.algorithm)
        self.model.exploration_schedule = lambda _: self._exploration()

    def _exploration(self) -> float:
        fraction, last = (
            self.settings["exploration_fraction"],
            self.settings["exploration_final_eps"],
        )
        return last if self.progress >= fraction else 1 - (1 - last) * self.progress / fraction

    def _probabilities(self, observations: Tensor) -> Tensor:
        """Of the policy that explores."""
        actions, share = self.recipe.game.actions, self._exploration()
        best = nn.functional.one_hot(self.model.policy(observations), actions)
        return best * (1 - share) + share / actions

    def advance(self, progress: float) -> int:
        return self._learn_watched(_DQN_STEPS_AT_ONCE, progress)

    def policy(self) -> Policy:
        return MlpPolicy(self.recipe.game, weights_of(self.model.q_net.q_net))


class QrDqnTrainer(DqnTrainer):
    algorithm = QRDQN

    def policy(self) -> Policy:
        """An action's value is the mean of its quantiles, which the last layer can give at once."""
        net = self.model.quantile_net.quantile_net
        weights, count = weights_of(net), self.settings["n_quantiles"]
        for name in (f"{len(net) - 1}.weight", f"{len(net) - 1}.bias"):
            weights[name] = weights[name].reshape(count, -1, *weights[name].shape[1:]).mean(axis=0)
        return MlpPolicy(self.recipe.game, weights)
