"""Gives each run a folder of its own."""

import contextlib
import itertools
from collections.abc import Iterator
from pathlib import Path

from filelock import FileLock, Timeout

from card_envs.core.checks import BadInput

from .run_folder import RUN, runs_in
from .writing import as_file_name, is_draft

_RUNS = Path("runs")
_LOCK = ".lock"
GO_ON = ".running"
"""Seeds train while their parent folder has this file."""


def is_leftover(path: Path) -> bool:
    return is_draft(path) or path.name in (_LOCK, GO_ON)


def check_unused(folder: Path) -> None:
    if (folder / RUN).exists() or runs_in(folder):
        raise BadInput(
            f"{folder} already holds a run; go on with --resume {folder}, or choose another --out"
        )
    if folder.exists() and not _is_empty(folder):
        raise BadInput(f"{folder} exists and is no empty folder; choose another --out")


def _is_empty(folder: Path) -> bool:
    """A kill may have come between making a seed's folder and writing its recipe."""
    return folder.is_dir() and all(
        is_leftover(each) or (each.match("seed-*") and _is_empty(each)) for each in folder.iterdir()
    )


def create_folder(name: str, out: Path | None) -> Path:
    if out is not None:
        out.mkdir(parents=True, exist_ok=True)
        return out
    _RUNS.mkdir(exist_ok=True)
    for number in itertools.count(1):
        folder = _RUNS / f"{as_file_name(name)}-{number}"
        with contextlib.suppress(FileExistsError):
            folder.mkdir()
            break
    return folder


@contextlib.contextmanager
def held(folder: Path, work: str = "training") -> Iterator[None]:
    """Keep other processes out of the folder."""
    try:
        lock = FileLock(folder / _LOCK).acquire(timeout=0)
    except Timeout:
        raise BadInput(f"another process is {work} in {folder}") from None
    try:
        with lock:
            yield
    finally:
        with contextlib.suppress(OSError):
            (folder / _LOCK).unlink()
