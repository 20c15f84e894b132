"""The native vector env as a Stable-Baselines3 `VecEnv`."""

import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import gymnasium
import numpy as np
from gymnasium.envs.registration import EnvSpec
from stable_baselines3.common.vec_env import VecEnv
from stable_baselines3.common.vec_env.base_vec_env import VecEnvIndices, VecEnvStepReturn

from card_envs.core.checks import BadInput, check_known
from card_envs.env import warn_of_unknown
from card_envs.one_game import OneGame
from card_envs.registry import make_vector
from card_envs.render.modes import METADATA
from card_envs.vector import CardVectorEnv

_INFO_KEYS = ("action_mask", "is_success", "illegal_action", "seat", "rewards")
_CUT_SHORT = "TimeLimit.truncated"
_VECTOR_ONLY = ("num_envs", "vectorization_mode", "autoreset_mode", "threads")


class _SingleGame(OneGame):
    """One game, as `get_attr` and `env_method` expect it: a single env without `step`.

    Make it before a reset, so that it has a history.
    """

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


class CardVecEnv(VecEnv):
    """A finished game's `info` has `episode`, so no `VecMonitor` is needed."""

    _at_reset: dict[str, np.ndarray]
    _masks: np.ndarray | None = None
    """Those of the last step, until they are handed out or a game is reset."""

    def __init__(self, env_id: str, n_envs: int, seed: int | None = None, **options: Any) -> None:
        if options.get("device") is not None:
            raise BadInput(
                "make_vec_env takes no device, since Stable-Baselines3 needs NumPy arrays; give "
                "device= to the model, or use gymnasium.make_vec(..., device=...) for tensors"
            )
        env = make_vector(env_id, n_envs, autoreset_mode="same_step", **options)
        self.env, self._started = env, time.time()
        self._games = [_SingleGame(env, row, self._forget) for row in range(n_envs)]
        super().__init__(n_envs, self.env.single_observation_space, self.env.single_action_space)
        self.metadata = dict(self.env.metadata)
        self._returns, self._lengths = np.zeros(n_envs), np.zeros(n_envs, np.int64)
        if seed is not None:
            self.seed(seed)

    def reset(self) -> np.ndarray:
        for each in self._options:
            check_known("reset option", each, ["deck", "position"])
        decks = [each.get("deck") for each in self._options]
        first, *others = (each.get("position") for each in self._options)
        if any(each != first for each in others):
            raise BadInput(
                "all games need the same position; env_method('reset') starts single ones"
            )
        options = {"decks": decks, "position": first}
        observations, info = self.env.reset(seed=self._seeds, options=options)
        self._reset_seeds()
        self._reset_options()
        self._forget(slice(None))
        self._at_reset = {key: info[key] for key in _INFO_KEYS}
        return observations

    def _forget(self, rows: int | slice) -> None:
        self._returns[rows], self._lengths[rows], self._masks = 0, 0, None

    @property
    def reset_infos(self) -> list[dict[str, Any]]:
        """Each game's `info` at its deal. Few callers read them, so they are kept as arrays."""
        kept = {key: each.copy() for key, each in self._at_reset.items()}
        return _split(kept) if kept else [{} for _ in range(self.num_envs)]

    @reset_infos.setter
    def reset_infos(self, blank: list[dict[str, Any]]) -> None:
        """For the base class, which begins with empty ones."""
        self._at_reset = {}

    def step_async(self, actions: np.ndarray) -> None:
        self._actions = actions

    def step_wait(self) -> VecEnvStepReturn:
        observations, reward, terminated, truncated, info = self.env.step(self._actions)
        rows = (dones := terminated | truncated).nonzero()[0]
        self._masks = info["action_mask"].view(bool).copy()
        self._returns += reward
        self._lengths += 1
        for key in _INFO_KEYS if len(rows) else ():
            self._at_reset[key][rows] = info[key].take(rows, axis=0)
            info[key][rows] = info["final_info"][key].take(rows, axis=0)
        infos = _split(info | {_CUT_SHORT: truncated & ~terminated})
        if len(rows):
            endings = zip(
                rows.tolist(),
                info["final_obs"][rows].tolist(),
                self._returns[rows].tolist(),
                self._lengths[rows].tolist(),
                strict=True,
            )
            seconds = round(time.time() - self._started, 6)
            for row, observation, total, length in endings:
                last = infos[row]
                last["terminal_observation"] = observation
                last["episode"] = {"r": total, "l": length, "t": seconds}
            self._returns[rows], self._lengths[rows] = 0, 0
        return observations, reward.astype(np.float32), dones, infos

    def close(self) -> None:
        self.env.close()

    def get_images(self) -> Sequence[np.ndarray | None]:
        return self.env.render()

    def render(self, mode: str | None = None) -> Any:
        return super().render(mode) if self.render_mode == "rgb_array" else self.env.render()

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        return [getattr(self._games[row], attr_name) for row in self._get_indices(indices)]

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        for row in self._get_indices(indices):
            setattr(self._games[row], attr_name, value)

    def env_method(
        self, method_name: str, *args: Any, indices: VecEnvIndices = None, **kwargs: Any
    ) -> list[Any]:
        # These two are far quicker for all games at once, and an opponent then plays in batches.
        if method_name == "action_masks":
            masks = self.env.action_masks() if self._masks is None else self._masks
            self._masks = None
            return list(masks if indices is None else masks[list(self._get_indices(indices))])
        if method_name == "set_opponent" and indices is None:
            return [self.env.set_opponent(*args, **kwargs)] * self.num_envs
        return [method(*args, **kwargs) for method in self.get_attr(method_name, indices)]

    def env_is_wrapped(
        self, wrapper_class: type[gymnasium.Wrapper], indices: VecEnvIndices = None
    ) -> list[bool]:
        """SB3 asks for `Monitor` to learn whether `info` has `episode`."""
        return [wrapper_class.__name__ == "Monitor" for _ in self._get_indices(indices)]


def _split(info: dict[str, np.ndarray]) -> list[dict[str, Any]]:
    """A dict for each game, from a dict of arrays. Copying one is quicker than building it."""
    flags = [key for key in ("is_success", "illegal_action", _CUT_SHORT) if key in info]
    blank = dict.fromkeys([*_INFO_KEYS, *flags], False)
    by_seat = np.array([blank | {"seat": seat} for seat in range(info["rewards"].shape[1])])
    infos = list(map(dict.copy, by_seat[info["seat"]].tolist()))
    for own, mask, rewards in zip(infos, info["action_mask"], info["rewards"], strict=True):
        own["action_mask"], own["rewards"] = mask, rewards
    for flag in flags:
        for row in info[flag].nonzero()[0].tolist():
            infos[row][flag] = True
    return infos


class QuickVecEnv(CardVecEnv):
    """For our own runs, which read no `info`. A dict for each game costs more than its step."""

    def step_wait(self) -> VecEnvStepReturn:
        observations, reward, terminated, truncated, info = self.env.step(self._actions)
        self._masks, infos = info["action_mask"].view(bool), [dict[str, Any]()] * self.num_envs
        # SB3 bootstraps from a truncated game's last observation, and from no other.
        for row in np.flatnonzero(truncated & ~terminated).tolist():
            infos[row] = {"terminal_observation": info["final_obs"][row], _CUT_SHORT: True}
        return observations, reward.astype(np.float32), terminated | truncated, infos
