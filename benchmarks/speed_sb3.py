"""Timed runs of what a user of Stable-Baselines3 could pick, in the manner of `speed_ours.py`."""

import time
from collections.abc import Callable
from typing import Any

import gymnasium
import numpy as np
import torch
from speed_ours import Run, Work
from stable_baselines3 import PPO
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.vec_env import VecEnv, VecEnvWrapper, VecMonitor

import card_agents

_BLACKJACK = gymnasium.spaces.Box(0, 31, (3,), np.int64)  # PPO takes no tuple


def ours(envs: int) -> VecEnv:
    return card_agents.make_vec_env("TenAndHalf-v0", envs)


def sb3s_own(envs: int) -> VecEnv:
    def as_array(env: Any) -> Any:
        return gymnasium.wrappers.TransformObservation(env, np.array, _BLACKJACK)

    return make_vec_env("Blackjack-v1", envs, wrapper_class=as_array)


class _EnvPoolAdapter(VecEnvWrapper):
    """EnvPool ships none, but describes this one: deal at once, and keep the last observation."""

    venv: Any

    def __init__(self, pool: Any) -> None:
        pool.get_attr = lambda name: [None] * len(pool)  # the base class asks for render modes
        super().__init__(pool)

    def get_attr(self, attr_name: str, indices: Any = None) -> list[Any]:
        return [None] * self.num_envs

    def env_is_wrapped(self, wrapper_class: Any, indices: Any = None) -> list[bool]:
        return [False] * self.num_envs

    def seed(self, seed: int | None = None) -> list[None]:
        return []

    def reset(self) -> Any:
        return self.venv.reset()[0]

    def step_async(self, actions: np.ndarray) -> None:
        self._actions = actions

    def step_wait(self) -> Any:
        observations, reward, terminated, truncated, _ = self.venv.step(self._actions)
        infos: list[dict[str, Any]] = [{} for _ in range(self.num_envs)]
        if len(rows := np.flatnonzero(dones := terminated | truncated)):
            for row, last in zip(rows.tolist(), observations[rows], strict=True):
                infos[row]["terminal_observation"] = last
            observations[rows] = self.venv.reset(rows.astype(np.int32))[0]
        return observations, reward, dones, infos


def envpools(envs: int) -> VecEnv:
    import envpool

    pool = envpool.make_gymnasium("Blackjack-v1", num_envs=envs, num_threads=1, seed=0)
    return VecMonitor(_EnvPoolAdapter(pool))


def stepping(make: Callable[[int], VecEnv], envs: int, calls: int) -> Run:
    env, rng = make(envs), np.random.default_rng(0)
    env.reset()

    def run(choosing: bool) -> Work:
        start = time.process_time()
        for _ in range(calls):
            env.step(rng.integers(2, size=envs))
        return Work(envs * calls, 0, time.process_time() - start)

    run(True)
    return run


def training(make: Callable[[int], VecEnv], envs: int, calls: int) -> Run:
    """A whole run of PPO, from making the env on, with a network as small as that of `train.py`."""
    settings: dict[str, Any] = {"n_steps": 2, "batch_size": envs, "n_epochs": 1, "device": "cpu"}
    torch.set_num_threads(1)

    def run(choosing: bool) -> Work:
        start = time.process_time()
        model = PPO("MlpPolicy", make(envs), policy_kwargs={"net_arch": [64]}, **settings)
        model.learn(envs * calls)
        return Work(model.num_timesteps, 0, time.process_time() - start)

    return run
