"""A run's log for TensorBoard."""

from pathlib import Path

from card_agents.storage.run_files import Stage
from card_agents.storage.run_folder import TENSORBOARD


class Board:
    """Follows `position`. Unless it is `wanted`, it writes nothing."""

    def __init__(self, folder: Path, position: Stage, wanted: bool) -> None:
        self._position, self._writer = position, None
        logged_before = any((folder / TENSORBOARD).glob("*tfevents*")) and position.steps
        self._points_noted = len(position.curve) if logged_before else 0
        if wanted:
            from torch.utils.tensorboard import SummaryWriter

            # What a killed run logged after its checkpoint is struck out.
            first = position.steps + 1 if logged_before else 0
            self._writer = SummaryWriter(str((folder / TENSORBOARD).absolute()), purge_step=first)

    def note_update(self, measures: dict[str, float], steps_a_second: float) -> None:
        if self._writer:
            named = {f"train/{name}": value for name, value in measures.items()}
            for name, value in (named | {"time/fps": steps_a_second}).items():
                self._writer.add_scalar(name, value, self._position.steps)

    def flush(self) -> None:
        if not self._writer:
            return
        for point in self._position.curve[self._points_noted :]:
            for name in point.keys() - {"steps", "seconds"}:
                self._writer.add_scalar(f"eval/{name}", point[name], point["steps"])
        self._points_noted = len(self._position.curve)
        self._writer.flush()

    def close(self) -> None:
        if self._writer:
            self._writer.close()
