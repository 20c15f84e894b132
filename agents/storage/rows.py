"""A data set as a file of JSON lines."""

import contextlib
import json
import os
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from card_envs.core.checks import BadInput

from .text import read_text
from .writing import check_free, write_whole

FORMAT = 1
Row = dict[str, Any]

_SECONDS_BETWEEN_SAVES, _LARGEST = 2, 2**30


@contextlib.contextmanager
def kept_in(
    file: str | os.PathLike[str] | None, planned: list[Row]
) -> Iterator[tuple[list[Row], Callable[[Row], None]]]:
    """The rows that the file has, and a function that adds one. They are saved however it ends."""
    path = None if file is None else Path(file)
    rows = _begun(path, planned) if path else []
    saved, due = len(rows), 0.0

    def save() -> None:
        nonlocal saved, due
        if path and len(rows) > saved:
            path.parent.mkdir(parents=True, exist_ok=True)
            write_whole(path, "".join(f"{json.dumps(row)}\n" for row in rows).encode())
        saved, due = len(rows), time.monotonic() + _SECONDS_BETWEEN_SAVES

    def add(row: Row) -> None:
        rows.append(row)
        if time.monotonic() >= due:
            save()

    try:
        yield rows, add
    finally:
        save()


def _begun(path: Path, planned: list[Row]) -> list[Row]:
    if not path.is_file():
        check_free(path)
        return []
    with contextlib.suppress(ValueError, TypeError):
        lines = read_text(path, "data set", _LARGEST).split("\n")
        rows = [json.loads(line) for line in lines if line.strip()]
        if all(row | plan == row for row, plan in zip(rows, planned, strict=False)):
            return rows
    raise BadInput(f"{path} holds something other than the start of these rows; name another file")
