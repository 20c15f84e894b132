"""One game of a vector env, as Stable-Baselines3's `get_attr` and `env_method` expect it."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
from gymnasium.envs.registration import EnvSpec

from card_envs.env import warn_of_unknown
from card_envs.one_game import OneGame
from card_envs.render.modes import METADATA
from card_envs.vector import CardVectorEnv

_VECTOR_ONLY = ("num_envs", "vectorization_mode", "autoreset_mode", "threads")


class SingleGame(OneGame):
    """It has what a single env has but `step`. Make it before a reset, so that it has a history."""

    def __init__(self, envs: CardVectorEnv, row: int, on_reset: Callable[[int], None]) -> None:
        self._envs, self.batch, self._row, self._on_reset = envs, envs.batch, row, on_reset
        self.batch.keep_logs()
        self.action_space = envs.single_action_space
        self.observation_space = envs.single_observation_space
        self.metadata, self.render_mode = METADATA, envs.render_mode

    @property
    def spec(self) -> EnvSpec | None:
        if (spec := self._envs.spec) is None:
            return None
        own = {key: value for key, value in spec.kwargs.items() if key not in _VECTOR_ONLY}
        return replace(spec, max_episode_steps=own.pop("max_episode_steps", None), kwargs=own)

    @property
    def np_random_seed(self) -> int:
        return int(self.batch.tables["seed"][self._row])

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[np.ndarray, dict[str, Any]]:
        warn_of_unknown(options or {}, ["deck", "position"])
        count = self._envs.num_envs
        only = {key: (options or {}).get(key) for key in ("deck", "position")}
        only["reset_mask"] = np.arange(count) == self._row
        observations, info = self._envs.reset(seed=[seed] * count, options=only)
        self._on_reset(self._row)
        own = {key: each[self._row] for key, each in info.items() if not key.startswith("_")}
        return observations[self._row], own

    def set_opponent(self, opponent: Any) -> None:
        self.batch.set_opponent(opponent, [self._row])

    def render(self) -> Any:
        return self._envs.render_one(self._row)
