"""Stable-Baselines3's algorithms, a rollout at a time."""

from typing import Any

from sb3_contrib import MaskablePPO
from stable_baselines3 import DQN, PPO
from stable_baselines3.common.logger import Logger
from torch import nn

from card_agents.players.policy import MlpPolicy, Policy
from card_envs.core.checks import check_whole

from .recipe import Recipe
from .trainer import Trainer, weights_of
from .vec_env import CardVecEnv

_NOT_FOR_SB3 = ("envs", "layers", "learning_rate", "curve_episodes", "final_episodes")
_DQN_STEPS_AT_ONCE = 32


class _Sb3Trainer(Trainer):
    def __init__(self, recipe: Recipe, steps: int, algorithm: Any, **arguments: Any) -> None:
        super().__init__(recipe, steps)
        self.progress = 0.0
        self.env = CardVecEnv(recipe.env_id, self.settings["envs"], **recipe.env_options)
        self.model = algorithm(
            "MlpPolicy",
            self.env,
            learning_rate=lambda _: self.settings["learning_rate"] * (1 - self.progress),
            policy_kwargs={"net_arch": self.settings["layers"], "activation_fn": nn.ReLU},
            seed=self.env_seed % 2**32,
            device="cpu",  # these networks are too small to gain from a GPU
            **{name: value for name, value in self.settings.items() if name not in _NOT_FOR_SB3},
            **arguments,
        )
        self.model.set_logger(Logger(None, []))
        self.env.seed(self.env_seed)
        self.network, self.optimizer = self.model.policy, self.model.policy.optimizer

    def _learn(self, steps_each: int, progress: float) -> int:
        self.progress = progress
        self.model.learn(steps_each * self.env.num_envs, reset_num_timesteps=False)
        return steps_each * self.env.num_envs

    def close(self) -> None:
        self.env.close()


class PpoTrainer(_Sb3Trainer):
    def __init__(self, recipe: Recipe, steps: int) -> None:
        check_whole("envs × n_steps", recipe.settings["envs"] * recipe.settings["n_steps"], 2)
        super().__init__(recipe, steps, MaskablePPO if recipe.game.has_illegal_actions else PPO)

    def advance(self, progress: float) -> int:
        return self._learn(self.settings["n_steps"], progress)

    def policy(self) -> Policy:
        net = self.model.policy
        actor = nn.Sequential(*net.mlp_extractor.policy_net, net.action_net)
        return MlpPolicy(self.recipe.game, weights_of(actor))


class DqnTrainer(_Sb3Trainer):
    """A checkpoint leaves the replay buffer out, so a resumed run fills it anew."""

    def __init__(self, recipe: Recipe, steps: int) -> None:
        super().__init__(recipe, steps, DQN, train_freq=1, learning_starts=0)
        self.model.exploration_schedule = lambda _: self._exploration()

    def _exploration(self) -> float:
        fraction, last = (
            self.settings["exploration_fraction"],
            self.settings["exploration_final_eps"],
        )
        return last if self.progress >= fraction else 1 - (1 - last) * self.progress / fraction

    def advance(self, progress: float) -> int:
        return self._learn(_DQN_STEPS_AT_ONCE, progress)

    def policy(self) -> Policy:
        return MlpPolicy(self.recipe.game, weights_of(self.model.q_net.q_net))
