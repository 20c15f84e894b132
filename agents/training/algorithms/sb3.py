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
_ALGORITHMS: dict[str, Any] = {"ppo": PPO, "a2c": A2C, "dqn": DQN, "qrdqn": QRDQN}
_DQN_STEPS_AT_ONCE = 32


class Sb3Trainer(Trainer):
    def __init__(self, recipe: Recipe, steps: int, device: str | None = None) -> None:
        super().__init__(recipe, steps, device)
        settings, self.progress = self.settings, 0.0
        algorithm = MaskablePPO if self.game.has_illegal_actions else _ALGORITHMS[recipe.algo]
        self.env = QuickVecEnv(recipe.env_id, settings["envs"], **recipe.env_options)
        arguments = {name: value for name, value in settings.items() if name not in _NOT_FOR_SB3}
        shape = {"n_quantiles": arguments.pop("n_quantiles")} if algorithm is QRDQN else {}
        # A user's network reads the observation itself, and only the critic keeps our layers.
        widths = {"pi": [], "vf": settings["layers"]} if recipe.network else settings["layers"]
        self.model: Any = algorithm(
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

    def _learn(self, progress: float) -> int:
        self.progress, before = progress, self.model.num_timesteps
        steps = self.settings.get("n_steps", _DQN_STEPS_AT_ONCE) * self.env.num_envs
        self.model.learn(steps, reset_num_timesteps=False, log_interval=None)
        logged = self.model.logger.name_to_value.items()
        self.measures = {k.removeprefix("train/"): float(v) for k, v in logged if "train/" in k}
        return self.model.num_timesteps - before

    def advance(self, progress: float) -> int:
        """Only PPO says how far its policy moves, so for the others we measure that."""
        self.progress, batch = progress, self.env.env.batch
        if not batch.ready:
            self.model.learn(0)  # deals the first games
        observations = torch.as_tensor(batch.report().observations, device=self.device)
        before = self._probabilities(observations).detach()
        steps = self._learn(progress)
        self.model.policy.set_training_mode(False)
        self.measures |= entropy_and_kl(before, self._probabilities(observations).detach())
        return steps

    def _probabilities(self, observations: Tensor) -> Tensor:
        return self.model.policy.get_distribution(observations).distribution.probs

    def policy(self) -> Policy:
        net = self.model.policy
        return self.policy_of(nn.Sequential(*net.mlp_extractor.policy_net, net.action_net))

    def close(self) -> None:
        self.env.close()


class PpoTrainer(Sb3Trainer):
    def __init__(self, recipe: Recipe, steps: int, device: str | None = None) -> None:
        check_whole("envs × n_steps", recipe.settings["envs"] * recipe.settings["n_steps"], 2)
        super().__init__(recipe, steps, device)

    def advance(self, progress: float) -> int:
        steps = self._learn(progress)
        self.measures["entropy"] = -self.measures["entropy_loss"]
        return steps


class DqnTrainer(Sb3Trainer):
    """DQN and QR-DQN. A checkpoint leaves the replay buffer out, so a resumed run fills it anew."""

    def __init__(self, recipe: Recipe, steps: int, device: str | None = None) -> None:
        super().__init__(recipe, steps, device)
        self.model.exploration_schedule = lambda _: self._exploration()

    def _exploration(self) -> float:
        fraction, last = self.model.exploration_fraction, self.model.exploration_final_eps
        return last if self.progress >= fraction else 1 - (1 - last) * self.progress / fraction

    def _probabilities(self, observations: Tensor) -> Tensor:
        """Of the policy that explores."""
        actions, share = self.game.actions, self._exploration()
        best = nn.functional.one_hot(self.model.policy(observations), actions)
        return best * (1 - share) + share / actions

    def policy(self) -> Policy:
        if isinstance(self.model, DQN):
            return self.policy_of(self.model.q_net.q_net)
        # An action's value is the mean of its quantiles, which the last layer can give at once.
        net = self.model.quantile_net.quantile_net
        weights, count = weights_of(net), self.settings["n_quantiles"]
        for name in (f"{len(net) - 1}.weight", f"{len(net) - 1}.bias"):
            weights[name] = weights[name].reshape(count, -1, *weights[name].shape[1:]).mean(axis=0)
        return MlpPolicy(self.game, weights)
