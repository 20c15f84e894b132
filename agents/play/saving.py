"""Where records go."""

import contextlib
import os
from dataclasses import replace
from pathlib import Path

from card_agents.evaluation.match import Match, PlayedGame
from card_agents.players.catalog.names import split_name
from card_agents.storage.record import Record, read_record
from card_agents.storage.writing import FileInUse, as_file_name, check_free, write_new, write_whole
from card_envs.core.checks import BadInput

_LONGEST_NAME = 40


class RecordFile:
    """The file of one game, kept up to date. It takes a numbered name if `wanted` is in use."""

    def __init__(self, wanted: Path) -> None:
        self.path = wanted
        self._written: bytes | None = None

    @classmethod
    def taking_over(cls, path: Path) -> "RecordFile":
        file = cls(path.resolve() if path.is_symlink() else path)
        file._written = path.read_bytes()
        return file

    def save(self, record: Record) -> None:
        contents = record.encode()
        if not self._is_ours():
            self.path = write_new(self.path, contents)
        elif contents != self._written:
            try:
                write_whole(self.path, contents)
            except FileInUse:
                self.path = write_new(self.path, contents)
        self._written = contents

    def _is_ours(self) -> bool:
        with contextlib.suppress(OSError):
            return self._written is not None and self.path.read_bytes() == self._written
        return False


def save_path(given: str, env_id: str) -> Path:
    """What `--save` means: a new file, or a folder for files that are named after the id."""
    if os.path.isdir(given) or given.endswith(("/", os.sep)):
        return Path(given, f"{as_file_name(env_id)}.json")
    check_free(Path(given))
    return Path(given)


def save_evaluated(match: Match, games: list[PlayedGame], folder: Path) -> None:
    game, folders = match.setup.game, os.path.dirname(split_name(match.name)[0].rstrip("/"))
    short_name = as_file_name(match.name.removeprefix(folders).strip("/\\"))[:_LONGEST_NAME]
    for played in games:
        record = match.record(played)
        seats = f"-seat{'+'.join(map(str, played.seats))}" if game.seats > 1 else ""
        name = f"{as_file_name(match.env_id)}-{short_name}-seed{played.seed}{seats}.json"
        # A resumed evaluation comes with its earlier games again.
        if not (match.is_checkpointed and _has_game(folder / name, record)):
            write_new(folder / name, record.encode())


def _has_game(path: Path, record: Record) -> bool:
    """In any format, and under any names for its players."""
    with contextlib.suppress(BadInput):
        return replace(read_record(path), players=record.players) == record
    return False
