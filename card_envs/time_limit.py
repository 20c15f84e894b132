"""The step limit of an id of several seats, which counts one seat's steps in self-play too.

`gymnasium.make` puts a `TimeLimit` around an env without telling it. So such an id registers a
wrapper, which is applied next and swaps that one. A `TimeLimit` that a user adds is left alone.
"""

from typing import Any

import gymnasium
from gymnasium.envs.registration import EnvSpec, WrapperSpec
from gymnasium.wrappers import TimeLimit


class SeatTimeLimit(TimeLimit):
    """Truncates when the seat to act has made `max_episode_steps` steps of its own."""

    def step(self, action: Any) -> tuple[Any, Any, bool, bool, dict[str, Any]]:
        observation, reward, terminated, truncated, info = self.env.step(action)
        core: Any = self.unwrapped
        self._elapsed_steps = core.steps_taken()
        truncated = truncated or self._elapsed_steps >= self._max_episode_steps
        return observation, reward, terminated, truncated, info

    @property
    def spec(self) -> EnvSpec | None:  # type: ignore[override]
        spec = super().spec
        if spec is not None and spec.kwargs.get("opponent", "") is None:
            spec.additional_wrappers = SEAT_TIME_LIMIT
        return spec


def count_by_seat(env: gymnasium.Env) -> gymnasium.Env:
    return SeatTimeLimit(env.env, env._max_episode_steps) if type(env) is TimeLimit else env


class _ForSingleEnvs(tuple[WrapperSpec, ...]):
    """`make_vec` refuses the native vector env unless an id's wrappers have a length of 0. That env
    counts by seat itself, and `make` takes a slice of them, which is whole."""

    def __len__(self) -> int:
        return 0


SEAT_TIME_LIMIT = _ForSingleEnvs([WrapperSpec("SeatTimeLimit", f"{__name__}:count_by_seat", {})])
