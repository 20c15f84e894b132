"""Threads that help the caller with a batch."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any


class Threads:
    def __init__(self, threads: int) -> None:
        self._count = threads
        self._pool: ThreadPoolExecutor | None = None
        self._process = 0

    def run(self, job: Callable[..., None], *arguments: Any) -> None:
        """Call `job(*arguments, helps)` on every thread. It must return only when all is done."""
        if self._count > 1:
            # A forked process inherits the pool without its threads, so jobs would pile up there.
            if self._pool is None or self._process != os.getpid():
                self._pool = ThreadPoolExecutor(self._count - 1, "card-envs")
                self._process = os.getpid()
            for _ in range(self._count - 1):
                self._pool.submit(job, *arguments, True)
        job(*arguments, False)

    def close(self) -> None:
        if self._pool is not None and self._process == os.getpid():
            self._pool.shutdown()
        self._pool = None

    def __reduce__(self) -> tuple[Any, ...]:
        return Threads, (self._count,)
