"""A batch's tables on a GPU. Rare work, such as seeding, copies them back to the host's batch."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import torch
from numba.core.errors import NumbaError
from torch import Tensor

from card_envs.core.checks import BadInput
from card_envs.jit.arrays import TensorStructs
from card_envs.jit.rows import for_rows

from .batch import Batch, Report
from .kernels import DEAL_CHOSEN, FAULTS, OUTSIDE_THE_SPACE, REFUSED, REPORT, RULES_RAISED
from .table import FLAGS


class GpuTables:
    def __init__(self, batch: Batch, device: torch.device) -> None:
        self._batch, self._device, self._count = batch, device, len(batch.tables)
        self._tables = TensorStructs(self._host_bytes().to(device, copy=True), batch.tables.dtype)
        self._logs = torch.tensor(batch.logs, device=device)
        self._no_actions = torch.zeros(self._count, dtype=torch.int64, device=device)
        self._faults = _shared_with_host(FAULTS, device)

    def _host_bytes(self) -> Tensor:
        return torch.from_numpy(self._batch.tables.view(np.uint8).reshape(self._count, -1))

    @contextmanager
    def on_host(self) -> Iterator[None]:
        """Copy the tables to the host's batch, and copy its changes back afterwards."""
        self._host_bytes().copy_(self._tables.rows)
        self._batch.logs = self._logs.cpu().numpy().copy()
        try:
            yield
        finally:
            self._tables.rows.copy_(self._host_bytes())
            self._logs = torch.tensor(self._batch.logs, device=self._device)

    def before_a_step(self) -> None:
        self._batch.before_a_step()
        if self._logs.shape != self._batch.logs.shape:  # they are no longer wanted
            self._logs = self._logs.new_zeros(self._batch.logs.shape)

    def action_history(self, count: int) -> Tensor:
        out, no_rows = self._no_actions.new_empty((self._count, count)), self._no_actions[:0]
        self._launch(self._batch.compiled.write_history, self._tables, self._logs, no_rows, out)
        return out[..., None].view(torch.int32)

    def begin_moves(self, actions: Tensor) -> None:
        self._launch(self._batch.compiled.begin_move, self._tables, self._logs, actions)

    def states(self) -> TensorStructs:
        kind = self._batch.game.rules.state_type  # a table begins with its state
        return TensorStructs(self._tables.rows[:, : kind.itemsize], kind)

    def trial_launch(self) -> None:
        """Compile the step and run it at no table, so that a GPU that cannot run it fails now."""
        self.run(DEAL_CHOSEN)
        torch.cuda.current_stream(self._device).synchronize()

    def check(self, actions: Tensor) -> None:
        """`Batch.check` for `on_illegal="raise"`, which has to wait for the GPU."""
        self._launch(self._batch.compiled.check_row, self._tables, actions, self._faults)
        torch.cuda.current_stream(self._device).synchronize()
        if self._take_fault(REFUSED) is not None:
            with self.on_host():
                self._batch.check(actions.cpu().numpy())

    def raise_for_faults(self) -> None:
        """Raise for the faults that kernels have reported so far, without waiting for the GPU."""
        if (row := self._take_fault(RULES_RAISED)) is not None:
            self._batch.ready = False
            raise RuntimeError(
                f"game {row}: the rules raised an error on the GPU in an earlier step; "
                "play the same games with device='cpu' to see it"
            )
        if (row := self._take_fault(OUTSIDE_THE_SPACE)) is not None:
            raise ValueError(
                f"game {row}: an earlier step's action was outside the space, which is 0 to "
                f"{self._batch.game.actions - 1}, and counted as illegal"
            )

    def _take_fault(self, kind: int) -> int | None:
        faults = self._faults.numpy()
        if not (number := int(faults[kind])):
            return None
        faults[kind] = 0
        return number - 1

    def run(self, job: int, actions: Tensor | None = None) -> Report:
        game, new = self._batch.game, self._no_actions.new_zeros
        # A thread's writes to its own row are not coalesced, so it writes only nonzero values.
        observations = new((self._count, game.layout.size), dtype=torch.float32)
        masks = new((self._count, game.actions), dtype=torch.int8)
        return self._run(job, actions, observations, masks, new(self._count))

    def report(self) -> Report:
        return self.run(REPORT)

    def deal_into(self, report: Report, chosen: Tensor) -> None:
        """Deal at the `chosen` tables, and update the report's observations, masks and seats."""
        observations, masks = (each.masked_fill_(chosen[:, None], 0) for each in report[:2])
        self._run(DEAL_CHOSEN, chosen.long(), observations, masks, report.seats)

    def _run(
        self, job: int, actions: Tensor | None, observations: Tensor, masks: Tensor, seats: Tensor
    ) -> Report:
        reward = observations.new_empty(self._count)
        rewards = observations.new_empty((self._count, self._batch.game.seats))
        flags = observations.new_empty((FLAGS, self._count), dtype=torch.bool)
        out: tuple[Any, ...] = observations, masks, reward, rewards, seats, flags
        actions = self._no_actions if actions is None else actions
        body = self._batch.compiled.run_job
        self._launch(body, job, self._tables, actions, self._logs, out, self._faults)
        return Report(*out)

    def _launch(self, body: Any, *arguments: Any) -> None:
        try:
            for_rows(body, self._count, *arguments)
        except NumbaError as error:
            raise BadInput(
                f"{self._batch.game.name} does not compile for a GPU, where its functions can make "
                f"no arrays and call few of NumPy's:\n{error}"
            ) from error

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._faults = _shared_with_host(FAULTS, self._device)  # a copy is no longer shared


def _shared_with_host(size: int, device: torch.device) -> Tensor:
    """Pinned memory, into which a kernel writes directly."""
    return torch.zeros(size, dtype=torch.int64, device="cpu", pin_memory=device.type == "cuda")
