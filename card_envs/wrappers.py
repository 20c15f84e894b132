"""For libraries that look for the action mask in the observation."""

from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces


def masked_space(observation_space: spaces.Space, actions: int) -> spaces.Dict:
    mask_space = spaces.Box(0, 1, (actions,), np.int8)
    return spaces.Dict(observation=observation_space, action_mask=mask_space)


class MaskInObservation(gymnasium.Wrapper, gymnasium.utils.RecordConstructorArgs):
    """Observations become `{"observation", "action_mask"}`, as in the PettingZoo env."""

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
