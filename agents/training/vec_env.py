"""The native vector env as a Stable-Baselines3 `VecEnv`."""

import time
from collections.abc import Sequence
from typing import Any

import gymnasium
import numpy as np
from stable_baselines3.common.vec_env import VecEnv
from stable_baselines3.common.vec_env.base_vec_env import VecEnvIndices, VecEnvStepReturn

from card_envs.core.checks import BadInput, check_known
from card_envs.registry import make_vector

from .single_game import SingleGame

_INFO_KEYS = ("action_mask", "is_success", "illegal_action", "seat", "rewards")


class CardVecEnv(VecEnv):
    """A finished game's `info` has `episode`, so no `VecMonitor` is needed."""

    def __init__(self, env_id: str, n_envs: int, seed: int | None = None, **options: Any) -> None:
        if options.get("device") is not None:
            raise BadInput(
                "make_vec_env takes no device, since Stable-Baselines3 needs NumPy arrays; give "
                "device= to the model, or use gymnasium.make_vec(..., device=...) for tensors"
            )
        env = make_vector(env_id, n_envs, autoreset_mode="same_step", **options)
        self.env, self._games = env, [SingleGame(env, row) for row in range(n_envs)]
        self._started = time.time()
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
        self._returns[:], self._lengths[:] = 0, 0
        self.reset_infos = _split(info)
        return observations

    def step_async(self, actions: np.ndarray) -> None:
        self._actions = actions

    def step_wait(self) -> VecEnvStepReturn:
        observations, reward, terminated, truncated, info = self.env.step(self._actions)
        infos, dones = _split(info), terminated | truncated
        self._returns += reward
        self._lengths += 1
        if len(rows := np.flatnonzero(dones)):
            endings = zip(
                rows.tolist(),
                _split(info["final_info"], rows),
                (truncated & ~terminated)[rows].tolist(),
                self._returns[rows].tolist(),
                self._lengths[rows].tolist(),
                strict=True,
            )
            seconds = round(time.time() - self._started, 6)
            for row, last, was_truncated, total, length in endings:
                last["terminal_observation"] = info["final_obs"][row]
                last["TimeLimit.truncated"] = was_truncated
                last["episode"] = {"r": total, "l": length, "t": seconds}
                self.reset_infos[row], infos[row] = infos[row], last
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
        rows = list(self._get_indices(indices))
        # These two are far quicker for all games at once, and an opponent then plays in batches.
        if method_name == "action_masks":
            return list(self.env.action_masks()[rows])
        if method_name == "set_opponent" and indices is None:
            return [self.env.set_opponent(*args, **kwargs)] * self.num_envs
        results = [method(*args, **kwargs) for method in self.get_attr(method_name, rows)]
        if method_name == "reset":
            self._returns[rows], self._lengths[rows] = 0, 0
        return results

    def env_is_wrapped(
        self, wrapper_class: type[gymnasium.Wrapper], indices: VecEnvIndices = None
    ) -> list[bool]:
        """SB3 asks for `Monitor` to learn whether `info` has `episode`."""
        return [wrapper_class.__name__ == "Monitor" for _ in self._get_indices(indices)]


def _split(info: dict[str, np.ndarray], rows: Any = slice(None)) -> list[dict[str, Any]]:
    """A dict for each game, from a dict of arrays."""
    columns = (info[key][rows] for key in _INFO_KEYS)
    return [
        {
            "action_mask": mask,
            "is_success": success,
            "illegal_action": illegal,
            "seat": seat,
            "rewards": rewards,
            "TimeLimit.truncated": False,
        }
        for mask, success, illegal, seat, rewards in zip(
            *(column.tolist() if column.ndim == 1 else column for column in columns), strict=True
        )
    ]


class QuickVecEnv(CardVecEnv):
    """For our own runs, which read no `info`. A dict for each game costs more than its step."""

    def step_wait(self) -> VecEnvStepReturn:
        observations, reward, terminated, truncated, info = self.env.step(self._actions)
        infos: list[dict[str, Any]] = [{}] * self.num_envs
        # SB3 bootstraps from a truncated game's last observation, and from no other.
        for row in np.flatnonzero(truncated & ~terminated).tolist():
            infos[row] = {
                "terminal_observation": info["final_obs"][row],
                "TimeLimit.truncated": True,
            }
        return observations, reward.astype(np.float32), terminated | truncated, infos
