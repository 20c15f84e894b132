"""Threads that share out the tables of a batch."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from itertools import pairwise
from typing import Any


class Workers:
    def __init__(self, threads: int, rows: int) -> None:
        self._threads, self._rows = min(threads, rows), rows
        bounds = [rows * part // self._threads for part in range(self._threads + 1)]
        self._spans = list(pairwise(bounds))
        self._pool: ThreadPoolExecutor | None = None

    def run(self, job: Callable[[int, int], None]) -> None:
        """Call `job(first, end)` on every span of rows. The calling thread takes one too."""
        if self._threads == 1:
            job(0, self._rows)
            return
        self._pool = self._pool or ThreadPoolExecutor(self._threads - 1, "card-envs")
        futures = [self._pool.submit(job, *span) for span in self._spans[1:]]
        try:
            job(*self._spans[0])
        finally:
            wait(futures)
        for future in futures:
            future.result()

    def close(self) -> None:
        if self._pool is not None:
            self._pool.shutdown()
            self._pool = None

    def __reduce__(self) -> tuple[Any, ...]:
        return Workers, (self._threads, self._rows)
