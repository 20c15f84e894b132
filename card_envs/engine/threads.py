"""Threads that help the caller with a batch."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np

from .loops import TALLIES, give_up


class Threads:
    def __init__(self, threads: int) -> None:
        self._count = threads
        self._pool: ThreadPoolExecutor | None = None
        self._process = 0

    def run(self, step: Callable[..., None], *arguments: Any) -> None:
        """Call a game's copy of `loops.step` on every thread."""
        tally = np.zeros(TALLIES, np.int64)
        if self._count == 1:
            return step(*arguments, tally, False)
        errors = []

        def job(helps: bool) -> None:
            try:
                step(*arguments, tally, helps)
            except Exception as error:
                errors.append(error)
                give_up(tally)

        # A forked process inherits the pool without its threads, so jobs would pile up there.
        if self._pool is None or self._process != os.getpid():
            self._pool = ThreadPoolExecutor(self._count - 1, "card-envs")
            self._process = os.getpid()
        for _ in range(self._count - 1):
            self._pool.submit(job, True)
        job(False)
        if errors:
            self.close()  # which waits for the helpers
            raise errors[0]
        return None

    def close(self) -> None:
        if self._pool is not None and self._process == os.getpid():
            self._pool.shutdown()
        self._pool = None

    def __reduce__(self) -> tuple[Any, ...]:
        return Threads, (self._count,)
