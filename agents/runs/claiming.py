"""Gives each run a folder of its own."""

import contextlib
import itertools
import os
import sys
from collections.abc import Iterator
from pathlib import Path

from card_envs.core.checks import BadInput

from card_agents.files import is_draft
from card_agents.runs.folder import RUN
from card_agents.training.recipe import Plan

_RUNS = Path("runs")


def check_unused(folder: Path) -> None:
    if (folder / RUN).exists():
        raise BadInput(
            f"{folder} already holds a run; go on with --resume {folder}, or choose another --out"
        )
    if folder.exists() and (not folder.is_dir() or not all(map(is_draft, folder.iterdir()))):
        raise BadInput(f"{folder} exists and is no empty folder; choose another --out")


def create_folder(plan: Plan, out: Path | None) -> Path:
    if out is not None:
        out.mkdir(parents=True, exist_ok=True)
        return out
    _RUNS.mkdir(exist_ok=True)
    for number in itertools.count(1):
        folder = _RUNS / f"{plan.env_id}-{plan.algo}-{number}"
        with contextlib.suppress(FileExistsError):
            folder.mkdir()
            break
    return folder


@contextlib.contextmanager
def held(folder: Path) -> Iterator[None]:
    """Keep other runs out of the folder, where the system has locks that a kill releases."""
    if sys.platform == "win32":
        yield
        return
    import fcntl

    handle = os.open(folder, os.O_RDONLY)
    try:
        try:
            fcntl.flock(handle, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise BadInput(f"another process is training in {folder}") from None
        except OSError:
            pass  # some network file systems have no locks
        yield
    finally:
        os.close(handle)
