"""Ray RLlib's PPO with masks, as Dou Dizhu's landlord against random peasants.

pip install -e ".[ray]"
python examples/rllib_ppo.py [--ray ADDRESS] [--runners N]

Every node of the cluster needs card-envs installed.
"""

import argparse
from typing import Any

import gymnasium
import ray
from ray.rllib.algorithms.ppo import PPOConfig
from ray.rllib.core.columns import Columns
from ray.rllib.core.rl_module.apis import ValueFunctionAPI
from ray.rllib.core.rl_module.rl_module import RLModuleSpec
from ray.rllib.core.rl_module.torch import TorchRLModule
from ray.tune.registry import register_env
from torch import nn

import card_envs


def make_env(config: dict[str, Any]) -> gymnasium.Env:
    return card_envs.MaskInObservation(gymnasium.make("DouDizhuNoBidding-v0", **config))


class MaskedModule(TorchRLModule, ValueFunctionAPI):
    observation_space: Any
    action_space: Any

    def setup(self) -> None:
        size = self.observation_space["observation"].shape[0]
        self.actor, self.critic = (
            nn.Sequential(nn.Linear(size, 64), nn.ReLU(), nn.Linear(64, outputs))
            for outputs in (int(self.action_space.n), 1)
        )

    def _forward(self, batch: Any, **kwargs: Any) -> dict[str, Any]:
        seen = batch[Columns.OBS]
        logits = self.actor(seen["observation"]).masked_fill(seen["action_mask"] == 0, -1e9)
        return {Columns.ACTION_DIST_INPUTS: logits}

    def compute_values(self, batch: Any, embeddings: Any = None) -> Any:
        return self.critic(batch[Columns.OBS]["observation"]).squeeze(-1)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--ray", help="a cluster's address; by default Ray starts one here")
    parser.add_argument("--runners", type=int, default=2)
    parser.add_argument("--iterations", type=int, default=6)
    arguments = parser.parse_args()
    ray.init(arguments.ray)
    register_env("dou_dizhu", make_env)
    options = {"seat": 0, "opponent": "random", "on_illegal": "raise"}
    algorithm = (
        PPOConfig()
        .environment("dou_dizhu", env_config=options)
        .env_runners(num_env_runners=arguments.runners, num_envs_per_env_runner=16)
        .env_runners(sample_timeout_s=600)  # a new node first compiles the game
        .rl_module(rl_module_spec=RLModuleSpec(MaskedModule))
        .training(lr=3e-3, lambda_=0.9, num_epochs=4, minibatch_size=512, use_kl_loss=False)
        .training(train_batch_size_per_learner=6000)
        .reporting(metrics_num_episodes_for_smoothing=400)
        .debugging(seed=1_000_000)
        .build_algo()
    )
    results = [algorithm.train()["env_runners"] for _ in range(arguments.iterations)]
    before, after = (results[i]["episode_return_mean"] for i in (0, -1))
    print(f"mean reward: {before:+.3f} before, {after:+.3f} after")
    algorithm.stop()


if __name__ == "__main__":
    main()
