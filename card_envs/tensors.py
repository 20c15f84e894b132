"""The vector env with `device=`, which takes and gives torch tensors."""

from collections.abc import Sequence
from importlib.util import find_spec
from typing import Any

import numpy as np
import torch
from gymnasium.vector import AutoresetMode
from torch import Tensor

from card_envs.core.checks import BadInput, listed, quoted
from card_envs.core.options import Setup
from card_envs.engine.batch import Report
from card_envs.engine.gpu_tables import GpuTables
from card_envs.engine.kernels import DEAL_CHOSEN, STEP, STEP_OR_DEAL
from card_envs.engine.memory import check_fits_gpu
from card_envs.engine.table import ILLEGAL, SUCCESS, TERMINATED, TRUNCATED
from card_envs.jit import arrays
from card_envs.jit.arrays import Records
from card_envs.jit.rows import for_rows
from card_envs.vector import CardVectorEnv, info_of

Seeds = int | Sequence[int | None] | None


def env_type(device: Any) -> type["TensorEnv"]:
    return GpuEnv if arrays.is_gpu(_read_device(device)) else TensorEnv


def why_no_gpu() -> str | None:
    """What keeps the games from running on a GPU."""
    if not torch.cuda.is_available():
        return "torch finds no GPU" if torch.version.cuda else "this torch was built without CUDA"
    if not find_spec("numba_cuda"):
        return "the extra is missing: pip install 'card-envs[cuda]'"
    return None


def _read_device(name: Any) -> torch.device:
    try:
        device = torch.device(name)
    except (RuntimeError, TypeError):
        device = None
    if device is None or device.type not in ("cpu", "cuda"):
        raise BadInput(f"device cannot be {quoted(name)}; the choices are 'cpu', 'cuda', 'cuda:N'")
    if device.type == "cpu":
        return device
    if reason := why_no_gpu():
        raise BadInput(f"the games cannot run on {quoted(str(name))}, since {reason}")
    index = torch.cuda.current_device() if device.index is None else device.index
    if index >= torch.cuda.device_count():
        raise BadInput(
            f"there is no {quoted(str(name))}; the last GPU is {torch.cuda.device_count() - 1}"
        )
    return torch.device("cuda", index)


class TensorEnv(CardVectorEnv):
    """The games run on the CPU. The reward is float32, and in the same-step mode `final_obs` and
    `final_info` come at every step, as tensors with zeros for the games that go on."""

    def __init__(self, *arguments: Any, device: Any, **options: Any) -> None:
        self.device = _read_device(device)
        super().__init__(*arguments, **options)

    def reset(
        self, *, seed: Seeds = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        return _as_tensors(super().reset(seed=_as_numpy(seed), options=_as_numpy(options)))

    def step(self, actions: Any) -> tuple[Any, Any, Any, Any, dict[str, Any]]:
        seen, reward, terminated, truncated, info = super().step(_as_numpy(actions))
        if self._mode is AutoresetMode.SAME_STEP:
            finished, last_seen = terminated | truncated, np.zeros_like(seen)
            if "final_obs" in info:
                last_seen[finished] = np.stack(info["final_obs"][finished])
            last_info = info.get("final_info") or {k: np.zeros_like(v) for k, v in info.items()}
            info |= {"final_obs": last_seen, "_final_obs": finished.copy()}
            info |= {"final_info": last_info, "_final_info": finished}
        return _as_tensors((seen, reward.astype(np.float32), terminated, truncated, info))

    def action_masks(self) -> Any:
        return torch.from_numpy(super().action_masks())

    def states(self) -> Records:
        kind, tables = self.batch.states().dtype, self.batch.tables
        rows = tables.view(np.uint8).reshape(len(tables), -1)[:, : kind.itemsize]
        return Records(torch.from_numpy(rows), kind)

    def seen_by(self, games: Tensor, seats: Tensor) -> Tensor:
        """The observation of one of `seats` in each of `games`, for a critic. It is not public."""
        seen = games.new_zeros((len(games), self.batch.game.layout.size), dtype=torch.float32)
        for_rows(self.batch.compiled.observe_row, len(games), self.states(), games, seats, seen)
        return seen


class GpuEnv(TensorEnv):
    """The games run on a GPU, and a step only queues work there."""

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self._tables = GpuTables(self.batch, self.device)

    def _check_setup(self, setup: Setup) -> None:
        _check_opponent(setup.opponent, setup.game.compiled_opponents)
        check_fits_gpu(setup.game, self.num_envs, free_memory(self.device))
        self._strict = setup.on_illegal == "raise"
        super()._check_setup(setup)

    def reset(
        self, *, seed: Seeds = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        if seed is None and self._is_a_mask_alone(options):
            assert options
            self.batch.check_ready()
            self._tables.serve(DEAL_CHOSEN, options["reset_mask"].to(self.device, torch.int64))
        else:
            with self._tables.on_host():
                self.batch.tables["in_a_kernel"] = False
                self._deal(_as_numpy(seed), _as_numpy(options))
        report = self._tables.report()
        self._draw_for_a_human()
        return report.observations, self._info(report)

    def _is_a_mask_alone(self, options: Any) -> bool:
        mask = options.get("reset_mask") if isinstance(options, dict) else None
        if not isinstance(mask, Tensor) or len(options) > 1:
            return False
        return mask.dtype == torch.bool and mask.shape == (self.num_envs,)

    def step(self, actions: Any) -> tuple[Any, Any, Any, Any, dict[str, Any]]:
        numbers = self._read_actions(actions)
        self.batch.check_ready()
        self._tables.raise_for_faults()
        if self._strict:
            self._tables.check(numbers)
        job = STEP_OR_DEAL if self._mode is AutoresetMode.NEXT_STEP else STEP
        report = self._tables.serve(job, numbers)
        terminated, truncated = report.flags[TERMINATED], report.flags[TRUNCATED]
        info = self._info(report)
        if self._mode is AutoresetMode.SAME_STEP:
            finished = terminated | truncated
            last_info = {key: _only_where(finished, each) for key, each in info.items()}
            info["final_obs"] = _only_where(finished, report.observations)
            info |= {"_final_obs": finished.clone(), "final_info": last_info}
            info["_final_info"] = finished
            self._tables.deal_into(report, finished)
            report.flags[SUCCESS] &= ~finished
            report.flags[ILLEGAL] &= ~finished
        self._draw_for_a_human()
        return report.observations, report.reward, terminated, truncated, info

    def _read_actions(self, actions: Any) -> Tensor:
        if not isinstance(actions, Tensor):
            actions = torch.from_numpy(self._numbers_in(actions))
        elif actions.shape != (self.num_envs,) or actions.is_floating_point():
            self._numbers_in(_as_numpy(actions))
        return actions.to(self.device, torch.int64).contiguous()

    def _info(self, report: Report) -> dict[str, Any]:
        present = torch.ones((5, self.num_envs), dtype=torch.bool, device=self.device)
        return info_of(report, present)

    def _draw_for_a_human(self) -> None:
        if self.render_mode == "human":
            self.render()

    def action_masks(self) -> Any:
        self.batch.check_ready()
        return self._tables.report().masks.bool()

    def states(self) -> Records:
        self.batch.check_ready()
        return self._tables.states()

    def set_opponent(self, opponent: Any, rows: Any = slice(None)) -> None:
        _check_opponent(opponent, self.batch.game.compiled_opponents)
        with self._tables.on_host():
            super().set_opponent(opponent, rows)

    def render(self) -> tuple[Any, ...] | None:
        with self._tables.on_host():
            return super().render()


def free_memory(device: torch.device) -> int:
    """With what torch has taken and does not use."""
    idle = torch.cuda.memory_reserved(device) - torch.cuda.memory_allocated(device)
    return torch.cuda.mem_get_info(device)[0] + idle


def _check_opponent(opponent: Any, compiled: list[str]) -> None:
    if opponent is None:
        return
    for each in opponent if isinstance(opponent, list | tuple) else [opponent]:
        if not (isinstance(each, str) and each in compiled):
            raise BadInput(
                f"the opponent {quoted(each)} cannot run on a GPU; the choices there are "
                f"{listed(compiled)}, or None to play every seat yourself"
            )


def _only_where(chosen: Tensor, values: Tensor) -> Tensor:
    return values.masked_fill(~chosen.view(-1, *[1] * (values.ndim - 1)), 0)


def _as_tensors(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _as_tensors(each) for key, each in value.items()}
    return tuple(map(_as_tensors, value)) if isinstance(value, tuple) else torch.from_numpy(value)


def _as_numpy(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _as_numpy(each) for key, each in value.items()}
    return value.numpy(force=True) if isinstance(value, Tensor) else value
