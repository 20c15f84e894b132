"""Wrappers for a single env."""

from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces
from gymnasium.envs.registration import EnvSpec, WrapperSpec
from gymnasium.wrappers import TimeLimit


def masked_space(observation_space: spaces.Space, actions: int) -> spaces.Dict:
    mask_space = spaces.Box(0, 1, (actions,), np.int8)
    return spaces.Dict(observation=observation_space, action_mask=mask_space)


class MaskInObservation(gymnasium.Wrapper, gymnasium.utils.RecordConstructorArgs):
    """Observations become `{"observation", "action_mask"}`, for libraries that look there."""

    def __init__(self, env: gymnasium.Env) -> None:
        gymnasium.utils.RecordConstructorArgs.__init__(self)
        gymnasium.Wrapper.__init__(self, env)
        self.observation_space = masked_space(
            env.observation_space, spaces.flatdim(env.action_space)
        )

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[dict[str, Any], dict[str, Any]]:
        observation, info = self.env.reset(seed=seed, options=options)
        return _with_mask(observation, info), info

    def step(self, action: Any) -> tuple[dict[str, Any], Any, bool, bool, dict[str, Any]]:
        observation, reward, terminated, truncated, info = self.env.step(action)
        return _with_mask(observation, info), reward, terminated, truncated, info


def _with_mask(observation: Any, info: dict[str, Any]) -> dict[str, Any]:
    return {"observation": observation, "action_mask": info["action_mask"].copy()}


class SeatTimeLimit(TimeLimit):
    """An id's own step limit, which counts one seat's steps even if the caller plays every seat."""

    def __init__(self, env: gymnasium.Env, max_episode_steps: int) -> None:
        super().__init__(env, max_episode_steps)
        core: Any = env.unwrapped
        core.set_step_limit(max_episode_steps)
        self._core = core

    def step(self, action: Any) -> tuple[Any, Any, bool, bool, dict[str, Any]]:
        observation, reward, terminated, _, info = self.env.step(action)
        return observation, reward, terminated, self._core.at_step_limit, info

    @property
    def spec(self) -> EnvSpec | None:  # type: ignore[override]
        spec = super().spec
        if spec is not None and spec.kwargs.get("opponent", "") is None:
            spec.additional_wrappers = OnlyForMake([_COUNT_BY_SEAT])
        return spec


def count_by_seat(env: gymnasium.Env) -> gymnasium.Env:
    """`gymnasium.make` puts a `TimeLimit` around an env without telling it, and then applies an
    id's registered wrappers. This one swaps that limit; one that a user adds later stays."""
    if type(env) is not TimeLimit:
        return env
    return SeatTimeLimit(env.env, env._max_episode_steps)


_COUNT_BY_SEAT = WrapperSpec("SeatTimeLimit", f"{__name__}:count_by_seat", {})


class OnlyForMake(tuple[WrapperSpec, ...]):
    """An id's registered wrappers. `gymnasium.make` takes a slice, and gets `count_by_seat`.

    `make_vec` refuses a native vector env unless their length is 0, and ours counts by seat itself.
    """

    def __len__(self) -> int:
        return 0

    def __getitem__(self, index: Any) -> Any:
        return (_COUNT_BY_SEAT,)[index]
