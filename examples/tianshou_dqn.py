"""Tianshou's DQN with action masks, on Dou Dizhu as the landlord against random play.

pip install tianshou
"""

from typing import Any

import gymnasium
import numpy as np
import torch
from tianshou.algorithm import DQN
from tianshou.algorithm.modelfree.dqn import DiscreteQLearningPolicy
from tianshou.algorithm.optim import AdamOptimizerFactory
from tianshou.data import Collector, VectorReplayBuffer
from tianshou.env import DummyVectorEnv
from tianshou.trainer import OffPolicyTrainerParams
from tianshou.utils.net.common import Net

import card_agents
import card_envs

ENV_ID, ENVS = "DouDizhuNoBidding-v0", 16
OPTIONS: dict[str, Any] = {"seat": 0, "opponent": "random", "on_illegal": "raise"}


def make_env() -> gymnasium.Env:
    return card_envs.MaskInObservation(gymnasium.make(ENV_ID, **OPTIONS), keys=("obs", "mask"))


def main() -> None:
    torch.manual_seed(0)
    np.random.seed(0)
    plain, envs = gymnasium.make(ENV_ID), DummyVectorEnv([make_env] * ENVS)
    envs.seed(1_000_000)
    inputs, actions = map(gymnasium.spaces.flatdim, (plain.observation_space, plain.action_space))
    net = Net(state_shape=inputs, action_shape=actions, hidden_sizes=[128])
    policy = DiscreteQLearningPolicy(model=net, action_space=plain.action_space, eps_training=0.1)
    algorithm = DQN(
        policy=policy,
        optim=AdamOptimizerFactory(lr=1e-3),
        n_step_return_horizon=20,
        target_update_freq=100,
    )
    collector = Collector(algorithm, envs, VectorReplayBuffer(50_000, ENVS), exploration_noise=True)

    def score() -> float:
        # The layers inside Tianshou's net are a plain module from observations to scores.
        return card_agents.evaluate(net.model, ENV_ID, env_options=OPTIONS).mean_reward

    before = score()
    algorithm.run_training(
        OffPolicyTrainerParams(
            training_collector=collector,
            max_epochs=1,
            epoch_num_steps=40_000,
            collection_step_num_env_steps=10 * ENVS,
            update_step_num_gradient_steps_per_sample=0.03,
            batch_size=128,
            show_progress=False,
        )
    )
    print(f"mean reward: {before:+.3f} before, {score():+.3f} after")


if __name__ == "__main__":
    main()
