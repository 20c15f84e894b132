"""The vector env with `device=`, which takes and gives torch tensors, and a wrapper for it."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib.util import find_spec
from typing import Any

import numpy as np
import torch
from gymnasium.vector import AutoresetMode, VectorEnv, VectorWrapper
from torch import Tensor

from card_envs.core.checks import BadInput, listed, quoted
from card_envs.core.options import Setup
from card_envs.engine.batch import Report
from card_envs.engine.gpu_tables import GpuTables
from card_envs.engine.kernels import DEAL_CHOSEN, STEP, STEP_OR_DEAL
from card_envs.engine.memory import check_fits_gpu
from card_envs.engine.table import TERMINATED, TRUNCATED
from card_envs.jit import arrays
from card_envs.jit.arrays import TensorStructs, only_where
from card_envs.jit.rows import for_rows
from card_envs.vector import CardVectorEnv, info_of

Seeds = int | Sequence[int | None] | None


class GpuFailure(BadInput):
    """A GPU is there, but it or its libraries do not work."""


@contextmanager
def gpu_failures(device: torch.device | str) -> Iterator[None]:
    """Turns an error into a `GpuFailure` of one line. CUDA's libraries raise every kind."""
    try:
        yield
    except BadInput:
        raise
    except Exception as error:
        cause = f"{type(error).__name__}: {error}".splitlines()[0]
        if isinstance(error, ImportError):
            cause += f" ({_install_command()} installs versions that fit)"
        raise GpuFailure(f"the GPU {quoted(str(device))} failed with {cause}") from error


def _install_command() -> str:
    extra = "cuda12" if (torch.version.cuda or "").startswith("12.") else "cuda"
    return f"pip install 'card-envs[{extra}]'"


def env_type(device: Any) -> type["TensorEnv"]:
    return GpuEnv if arrays.is_gpu(_read_device(device)) else TensorEnv


def why_no_gpu() -> str | None:
    """What keeps the games from running on a GPU."""
    if not torch.cuda.is_available():
        return "torch finds no GPU" if torch.version.cuda else "this torch was built without CUDA"
    if not find_spec("numba_cuda"):
        return f"the extra is missing: {_install_command()}"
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
    with gpu_failures(device):
        index = torch.cuda.current_device() if device.index is None else device.index
    if index >= torch.cuda.device_count():
        raise BadInput(
            f"there is no {quoted(str(name))}; the last GPU is {torch.cuda.device_count() - 1}"
        )
    return torch.device("cuda", index)


class TensorEnv(CardVectorEnv):
    """The games run on the CPU. The reward is float32."""

    _finals_are_dense = True

    def __init__(self, *arguments: Any, device: Any, **options: Any) -> None:
        self.device = _read_device(device)
        super().__init__(*arguments, **options)

    def reset(
        self, *, seed: Seeds = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        return _as_tensors(super().reset(seed=_as_numpy(seed), options=_as_numpy(options)))

    def step(self, actions: Any) -> tuple[Any, Any, Any, Any, dict[str, Any]]:
        observations, reward, *rest = super().step(_as_numpy(actions))
        return _as_tensors((observations, reward.astype(np.float32), *rest))

    def action_masks(self) -> Any:
        return torch.from_numpy(super().action_masks())

    def action_history(self, length: int) -> Any:
        return torch.from_numpy(super().action_history(length))

    def states(self) -> TensorStructs:
        kind, tables = self.batch.states().dtype, self.batch.tables
        rows = tables.view(np.uint8).reshape(len(tables), -1)[:, : kind.itemsize]
        return TensorStructs(torch.from_numpy(rows), kind)

    def observe(self, games: Tensor, seats: Tensor) -> Tensor:
        """The observation of one of `seats` in each of `games`, for a critic. It is not public."""
        out = games.new_zeros((len(games), self.batch.game.layout.size), dtype=torch.float32)
        for_rows(self.batch.compiled.observe_row, len(games), self.states(), games, seats, out)
        return out


class GpuEnv(TensorEnv):
    """The games run on a GPU, and a step only queues work there."""

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        with gpu_failures(self.device):
            self._tables = GpuTables(self.batch, self.device)
            self._tables.trial_launch()

    def _check_setup(self, setup: Setup) -> None:
        _check_opponent(setup.opponent, setup.game.compiled_opponents)
        with gpu_failures(self.device):
            check_fits_gpu(setup.game, self.num_envs, free_memory(self.device))
        self._strict = setup.on_illegal == "raise"
        super()._check_setup(setup)

    def reset(
        self, *, seed: Seeds = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        if seed is None and self._is_only_a_mask_tensor(options):
            assert options
            self.batch.check_ready()
            self._tables.run(DEAL_CHOSEN, options["reset_mask"].to(self.device, torch.int64))
        else:
            with self._tables.on_host():
                self.batch.tables["in_a_kernel"] = False
                self._deal(_as_numpy(seed), _as_numpy(options))
        report = self._tables.report()
        self._render_if_human()
        return report.observations, self._info(report)

    def _is_only_a_mask_tensor(self, options: Any) -> bool:
        mask = options.get("reset_mask") if isinstance(options, dict) else None
        if not isinstance(mask, Tensor) or len(options) > 1:
            return False
        return mask.dtype == torch.bool and mask.shape == (self.num_envs,)

    def step(self, actions: Any) -> tuple[Any, Any, Any, Any, dict[str, Any]]:
        numbers = self._checked(actions)
        self._tables.before_a_step()
        job = STEP_OR_DEAL if self._mode is AutoresetMode.NEXT_STEP else STEP
        report = self._tables.run(job, numbers)
        terminated, truncated = report.flags[TERMINATED], report.flags[TRUNCATED]
        info = self._info(report)
        if self._mode is AutoresetMode.SAME_STEP:
            self._reset_at_once(report, info, terminated, truncated)
        self._render_if_human()
        return report.observations, report.reward, terminated, truncated, info

    def _checked(self, actions: Any) -> Tensor:
        numbers = self._read_actions(actions)
        self.batch.check_ready()
        self._tables.raise_for_faults()
        if self._strict:
            self._tables.check(numbers)
        return numbers

    def begin_moves(self, firsts: Any, actions: Any) -> None:
        self._checked(firsts)
        self._tables.begin_moves(actions)

    def action_history(self, length: int) -> Any:
        if not self.batch.is_ready_for_history(length):
            with self._tables.on_host():
                self.batch.get_ready_for_history(length)
        return self._tables.action_history(length)

    def _deal_into(self, report: Report, finished: Tensor) -> None:
        self._tables.deal_into(report, finished)

    def _read_actions(self, actions: Any) -> Tensor:
        if not isinstance(actions, Tensor):
            actions = torch.from_numpy(self._numbers_in(actions))
        elif actions.shape != (self.num_envs,) or actions.is_floating_point():
            self._numbers_in(_as_numpy(actions))
        return actions.to(self.device, torch.int64).contiguous()

    def _info(self, report: Report) -> dict[str, Any]:
        present = torch.ones((5, self.num_envs), dtype=torch.bool, device=self.device)
        return info_of(report, present)

    def _render_if_human(self) -> None:
        if self.render_mode == "human":
            self.render()

    def action_masks(self) -> Any:
        self.batch.check_ready()
        return self._tables.report().masks.bool()

    def states(self) -> TensorStructs:
        self.batch.check_ready()
        return self._tables.states()

    def set_opponent(self, opponent: Any, rows: Any = slice(None), as_side: bool = False) -> None:
        _check_opponent(opponent, self.batch.game.compiled_opponents)
        with self._tables.on_host():
            super().set_opponent(opponent, rows, as_side)

    def render(self) -> tuple[Any, ...] | None:
        with self._tables.on_host():
            return super().render()


class RecordEpisodeStatistics(VectorWrapper):
    """Gymnasium's wrapper of this name, for tensors. A step never waits for a GPU.

    At every step, `info["_episode"]` marks the games that have just ended, and `info["episode"]`
    has their returns as "r" and their lengths as "l", with zeros for the other games.
    """

    def __init__(self, env: VectorEnv) -> None:
        super().__init__(env)
        if not isinstance(native := env.unwrapped, TensorEnv):
            raise BadInput("this wrapper needs an env with device=; use Gymnasium's for arrays")
        self._resets_at_once = env.metadata["autoreset_mode"] is AutoresetMode.SAME_STEP
        self._returns = torch.zeros(self.num_envs, dtype=torch.float64, device=native.device)
        self._lengths = torch.zeros_like(self._returns, dtype=torch.int64)
        self._awaiting_reset = torch.zeros_like(self._returns, dtype=torch.bool)
        self._totals = self._returns.new_zeros(3)  # of episodes, returns and lengths

    def reset(
        self, *, seed: Any = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        mask = (options or {}).get("reset_mask")
        result = self.env.reset(seed=seed, options=options)
        dealt = torch.as_tensor(True if mask is None else mask).to(self._awaiting_reset)
        for each in (self._returns, self._lengths, self._awaiting_reset):
            each.masked_fill_(dealt, 0)
        return result

    def step(self, actions: Any) -> tuple[Any, Any, Any, Any, dict[str, Any]]:
        observations, reward, terminated, truncated, info = self.env.step(actions)
        playing, finished = ~self._awaiting_reset, terminated | truncated
        self._returns += reward * playing
        self._lengths += playing
        ended = finished & playing
        returns, lengths = (only_where(ended, each) for each in (self._returns, self._lengths))
        self._totals += torch.stack([ended, returns, lengths]).sum(dim=1)
        self._returns -= returns
        self._lengths -= lengths
        if not self._resets_at_once:
            self._awaiting_reset = finished
        info |= {"episode": {"r": returns, "l": lengths}, "_episode": ended}
        return observations, reward, terminated, truncated, info

    def pop_statistics(self) -> dict[str, float]:
        """Of the episodes that have ended since the last call. It waits for a GPU."""
        count, returns, lengths = self._totals.tolist()
        self._totals.zero_()
        means = {"mean_return": returns / count, "mean_length": lengths / count} if count else {}
        return {"episodes": int(count), **means}


def free_memory(device: torch.device) -> int:
    """In bytes, including what torch's allocator has reserved and does not use."""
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


def _as_tensors(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _as_tensors(each) for key, each in value.items()}
    return tuple(map(_as_tensors, value)) if isinstance(value, tuple) else torch.from_numpy(value)


def _as_numpy(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _as_numpy(each) for key, each in value.items()}
    return value.numpy(force=True) if isinstance(value, Tensor) else value
