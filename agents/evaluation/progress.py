"""Tells that a long job is moving. A short one says nothing."""

import time
from collections.abc import Callable
from contextlib import ExitStack
from functools import cached_property

from card_envs.core.checks import notice

_QUIET_SECONDS, _SECONDS_BETWEEN_LINES = 3.0, 30.0


class Progress(ExitStack):
    """A status line in a terminal, and elsewhere a notice now and then."""

    def __init__(self, what: str, total: int | None = None, quiet: bool = False) -> None:
        super().__init__()
        self._what, self._done = f"of {total:,} {what}" if total else what, 0
        self._due = float("inf") if quiet else time.monotonic() + _QUIET_SECONDS

    def advance(self, count: int) -> None:
        self._done += count
        if time.monotonic() >= self._due:
            show, pause = self._display
            show(f"{self._done:,} {self._what}")
            self._due = time.monotonic() + pause

    @cached_property
    def _display(self) -> tuple[Callable[[str], None], float]:
        from rich.console import Console
        from rich.live import Live

        if not (console := Console(stderr=True)).is_terminal:
            return notice, _SECONDS_BETWEEN_LINES
        line = Live(console=console, transient=True, redirect_stdout=False)
        return self.enter_context(line).update, 0.2
