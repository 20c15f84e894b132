"""Tells that a long job is moving. A short one says nothing."""

import sys
import time
from types import TracebackType

from card_envs.core.checks import notice

_QUIET_SECONDS, _SECONDS_BETWEEN_LINES = 3.0, 30.0


class Progress:
    """A line that is rewritten in a terminal, and elsewhere a notice now and then."""

    def __init__(self, what: str, total: int | None = None, quiet: bool = False) -> None:
        self._what, self._total, self._done, self._width = what, total, 0, 0
        self._due = float("inf") if quiet else time.monotonic() + _QUIET_SECONDS

    def advance(self, count: int) -> None:
        self._done += count
        if time.monotonic() < self._due:
            return
        line = (
            f"{self._done:,}" + (f" of {self._total:,}" if self._total else "") + f" {self._what}"
        )
        if sys.stderr and sys.stderr.isatty():
            self._due, self._width = time.monotonic() + 0.2, len(line)
            print(line, end="\r", file=sys.stderr, flush=True)
        else:
            self._due = time.monotonic() + _SECONDS_BETWEEN_LINES
            notice(line)

    def __enter__(self) -> "Progress":
        return self

    def __exit__(self, *error: type[BaseException] | BaseException | TracebackType | None) -> None:
        if self._width:
            print(" " * self._width, end="\r", file=sys.stderr, flush=True)
