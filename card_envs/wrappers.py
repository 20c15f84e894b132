"""Wrappers for a single env."""

import sys
from collections.abc import Iterator
from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces
from gymnasium.envs.registration import EnvSpec, WrapperSpec
from gymnasium.wrappers import OrderEnforcing, PassiveEnvChecker, RecordEpisodeStatistics, TimeLimit

from card_envs.core.checks import BadInput

_KEYS = ("observation", "action_mask")


def masked_space(
    observation_space: spaces.Space, actions: int, keys: tuple[str, str] = _KEYS
) -> spaces.Dict:
    mask_space = spaces.Box(0, 1, (actions,), np.int8)
    return spaces.Dict([(keys[0], observation_space), (keys[1], mask_space)])


class MaskInObservation(gymnasium.Wrapper, gymnasium.utils.RecordConstructorArgs):
    """Observations become `{"observation", "action_mask"}`, for libraries that look there.

    `keys` has other names for the two, such as Tianshou's `("obs", "mask")`.
    """

    def __init__(self, env: gymnasium.Env, keys: tuple[str, str] = _KEYS) -> None:
        gymnasium.utils.RecordConstructorArgs.__init__(self, keys=keys)
        gymnasium.Wrapper.__init__(self, env)
        self._keys, actions = keys, spaces.flatdim(env.action_space)
        self.observation_space = masked_space(env.observation_space, actions, keys)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[dict[str, Any], dict[str, Any]]:
        observation, info = self.env.reset(seed=seed, options=options)
        return self.with_mask(observation, info["action_mask"]), info

    def step(self, action: Any) -> tuple[dict[str, Any], Any, bool, bool, dict[str, Any]]:
        observation, reward, terminated, truncated, info = self.env.step(action)
        return self.with_mask(observation, info["action_mask"]), reward, terminated, truncated, info

    def with_mask(self, observation: Any, mask: np.ndarray) -> dict[str, Any]:
        return dict(zip(self._keys, (observation, mask.copy()), strict=True))


class TupleObservation(gymnasium.ObservationWrapper, gymnasium.utils.RecordConstructorArgs):
    """Ten and a Half as `(own total, other total, phase)`, a key for a table of values.

    Totals are in half points, with 22 for bust. The phase is 0 for the player; for the dealer it is
    1, or 2 once the player is done.
    """

    def __init__(self, env: gymnasium.Env) -> None:
        gymnasium.utils.RecordConstructorArgs.__init__(self)
        gymnasium.ObservationWrapper.__init__(self, env)
        fields = getattr(env.unwrapped, "observation_fields", {})
        if "own_total" not in fields or env.observation_space != env.unwrapped.observation_space:
            raise BadInput("TupleObservation takes TenAndHalf-v0, with its own observations")
        self._totals = fields["own_total"], fields["other_total"]
        self._is_dealer, self._player_done = fields["is_dealer"].start, fields["player_done"].start
        sizes = (*(total.stop - total.start for total in self._totals), 3)
        self.observation_space = spaces.Tuple(list(map(spaces.Discrete, sizes)))

    def observation(self, observation: np.ndarray) -> tuple[int, int, int]:
        own, other = (int(observation[total].argmax()) for total in self._totals)
        return own, other, int(observation[self._is_dealer] * (1 + observation[self._player_done]))


class SeatTimeLimit(TimeLimit):
    """An id's own step limit, which counts one seat's steps even if the caller plays every seat."""

    _idle: gymnasium.Env | None = None
    """The wrappers inside, once they only pass steps on. They take a fifth of a step's time."""

    # Programs often change a `TimeLimit` through this attribute.
    @property
    def _max_episode_steps(self) -> int:
        return self._limit

    @_max_episode_steps.setter
    def _max_episode_steps(self, steps: int) -> None:
        core: Any = self.unwrapped
        core.set_step_limit(steps)
        self._limit, self._core = steps, core

    def step(self, action: Any) -> tuple[Any, Any, bool, bool, dict[str, Any]]:
        core = self._core
        if self.env is self._idle:
            result = core.step(action)
        else:
            result = self.env.step(action)
            self._idle = self.env if _only_passes_on(self.env) else None
        return (result[0], result[1], result[2], True, result[4]) if core.at_step_limit else result

    @property
    def spec(self) -> EnvSpec | None:  # type: ignore[override]
        spec = super().spec
        if spec is not None and spec.kwargs.get("opponent", "") is None:
            spec.additional_wrappers = OnlyForMake([_COUNT_BY_SEAT])
        return spec


def layers_of(env: gymnasium.Env) -> Iterator[gymnasium.Wrapper]:
    """From the outside in."""
    while isinstance(env, gymnasium.Wrapper):
        yield env
        env = env.env


def only_watches(layer: gymnasium.Wrapper) -> bool:
    """Whether it is known to change nothing but the step limit. A subclass is not."""
    monitor = getattr(sys.modules.get("stable_baselines3.common.monitor"), "Monitor", None)
    checkers = OrderEnforcing, PassiveEnvChecker
    return type(layer) in (*checkers, TimeLimit, SeatTimeLimit, RecordEpisodeStatistics, monitor)


def _only_passes_on(env: gymnasium.Env) -> bool:
    """After a step, whether the wrappers are `gymnasium.make`'s, and done with their checks."""
    if type(env) is OrderEnforcing:
        env = env.env
    if type(env) is PassiveEnvChecker and getattr(env, "checked_data_reuse", True):
        env = env.env
    return env is env.unwrapped


def count_by_seat(env: gymnasium.Env) -> gymnasium.Env:
    """`gymnasium.make` puts a `TimeLimit` around an env without telling it, and then applies an
    id's registered wrappers. This one swaps that limit; one that a user adds later stays."""
    if not isinstance(env, TimeLimit):  # importing RL Baselines3 Zoo makes it a subclass
        return env
    return SeatTimeLimit(env.env, env._max_episode_steps)


_COUNT_BY_SEAT = WrapperSpec("SeatTimeLimit", f"{__name__}:count_by_seat", {})


class OnlyForMake(tuple[WrapperSpec, ...]):
    """An id's `additional_wrappers`: one wrapper to `gymnasium.make`, and none to `make_vec`.

    This tuple is inconsistent on purpose, because Gymnasium leaves no honest way to have both:
    - `make` never tells an env its `max_episode_steps`, and always adds a plain `TimeLimit`. Only a
      registered wrapper runs after that, and so can swap it for one that counts by seat. `make`
      reads the wrappers by slicing.
    - `make_vec` refuses a native vector env if `len` finds any registered wrapper. Our vector env
      needs none, since it is told the limit and counts by seat itself.
    """

    def __len__(self) -> int:
        return 0

    def __getitem__(self, index: Any) -> Any:
        return (_COUNT_BY_SEAT,)[index]
