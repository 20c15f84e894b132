"""A clock that stands still while Numba compiles, for the CPU or for a GPU."""

import time
from typing import Any

import numpy as np
from numba.core import event


class _Clock(event.Listener):
    _depth, _stopped_at, _lost = 0, np.zeros(2), np.zeros(2)

    def read(self) -> np.ndarray:
        """The seconds on the wall and of the processor, since some moment."""
        return np.array([time.perf_counter(), time.process_time()]) - self._lost

    def on_start(self, event: Any) -> None:
        if not self._depth:
            self._stopped_at = self.read()
        self._depth += 1

    def on_end(self, event: Any) -> None:
        self._depth -= 1
        if not self._depth:
            self._lost = self._lost + self.read() - self._stopped_at


CLOCK = _Clock()
event.register("numba:compiler_lock", CLOCK)
