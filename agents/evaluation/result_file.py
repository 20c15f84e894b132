"""A file that is made from the finished games, and never replaces someone else's."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from card_agents.storage.writing import check_free, write_new, write_whole
from card_envs.core.checks import notice

from .scoresheet import Scoresheet


@dataclass
class ResultFile:
    path: Path
    contents: Callable[[Sequence[Scoresheet]], bytes]
    entries: Callable[[bytes], Any] = bytes.splitlines
    """What such contents say of each game."""
    _replaces: bool = False

    def claim(self, kept: Sequence[Scoresheet]) -> None:
        """An earlier try's file may be replaced, since the checkpoint has all that it says."""
        if self.path.is_file() and (known := self._contents(kept)):
            self._replaces = {*self.entries(self.path.read_bytes())} <= {*self.entries(known)}
        if not self._replaces:
            check_free(self.path)

    def write(self, sheets: Sequence[Scoresheet], on_error: Callable[[OSError], None]) -> None:
        try:
            if any(sheet.played.any() for sheet in sheets):
                (write_whole if self._replaces else write_new)(self.path, self._contents(sheets))
                if not all(sheet.played.all() for sheet in sheets):
                    notice(f"{self.path} has only the games that were finished")
        except OSError as error:
            on_error(error)

    def _contents(self, sheets: Sequence[Scoresheet]) -> bytes:
        begun = [sheet for sheet in sheets if sheet.played.any()]
        return self.contents(begun) if begun else b""
