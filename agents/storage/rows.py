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
_of_a_stopped_call: list[Row] = []


@contextlib.contextmanager
def kept_in(
    file: str | os.PathLike[str] | None, is_start: Callable[[list[Row]], bool]
) -> Iterator[tuple[list[Row], Callable[[Row], None]]]:
    """The rows so far, and a function that adds one. However it ends, the next call has them."""
    if path := None if file is None else Path(file):
        rows = _begun(path, is_start)
    else:
        rows = [*_of_a_stopped_call] if is_start(_of_a_stopped_call) else []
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
        _of_a_stopped_call.clear()
    except BaseException:
        _of_a_stopped_call[:] = rows
        raise
    finally:
        save()


def _begun(path: Path, is_start: Callable[[list[Row]], bool]) -> list[Row]:
    if not path.is_file():
        check_free(path)
        return []
    rows = None
    with contextlib.suppress(ValueError, TypeError):
        lines = read_text(path, "data set", _LARGEST).split("\n")
        rows = [{**json.loads(line)} for line in lines if line.strip()]
    if rows is None or not is_start(rows):
        raise BadInput(f"{path} does not begin with the rows of this call; name another file")
    return rows
