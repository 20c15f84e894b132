"""Makes Gymnasium's `TimeLimit` count one seat's steps when the caller plays every seat.

`gymnasium.make` puts the wrapper around an env without telling it, and a registered wrapper of our
own would bar the native vector env. So the env looks for it among the callers of its `reset`.
"""

import inspect
from typing import Any

import gymnasium
from gymnasium.wrappers import TimeLimit


def enclosing_time_limit(env: gymnasium.Env) -> TimeLimit | None:
    frame = inspect.currentframe()
    while frame := frame and frame.f_back:
        if frame.f_code is TimeLimit.reset.__code__ and frame.f_locals["self"].unwrapped is env:
            return frame.f_locals["self"]
    return None


def set_steps_taken(time_limit: Any, steps: int) -> None:
    """To be called within a step, after which the wrapper adds one."""
    time_limit._elapsed_steps = steps - 1
