"""Threads that help the caller with a batch."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any


class Workers:
    def __init__(self, threads: int) -> None:
        self._threads = threads
        self._pool: ThreadPoolExecutor | None = None

    def run(self, job: Callable[..., None], *arguments: Any) -> None:
        """Call `job(*arguments, helps)` on every thread. It must return only when all is done."""
        if self._threads > 1:
            self._pool = self._pool or ThreadPoolExecutor(self._threads - 1, "card-envs")
            for _ in range(self._threads - 1):
                self._pool.submit(job, *arguments, True)
        job(*arguments, False)

    def close(self) -> None:
        if self._pool is not None:
            self._pool.shutdown()
            self._pool = None

    def __reduce__(self) -> tuple[Any, ...]:
        return Workers, (self._threads,)
