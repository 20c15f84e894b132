"""Writes files atomically, and never replaces someone else's."""

import contextlib
import errno
import itertools
import os
import re
import time
from pathlib import Path

from card_envs.core.checks import BadInput

_DRAFT = ".draft"
_PAUSES = (0.01, 0.05, 0.2, 0.5)  # a virus scanner or a reader soon lets go


def check_free(path: Path) -> None:
    """Before the work is done, that its result can be written."""
    if path.exists() or path.is_symlink():
        raise BadInput(f"{path} already exists; name another file, or delete it first")
    folder = next(parent for parent in path.absolute().parents if parent.exists())
    if not (folder.is_dir() and os.access(folder, os.W_OK)):
        raise BadInput(f"cannot write {path}, since {folder} is not a folder that you may write in")


class FileInUse(PermissionError):
    """Windows lets nobody replace a file that a program has open."""


def is_draft(path: Path) -> bool:
    """Whether this is what a killed `write_whole` leaves."""
    return path.name.startswith(".") and path.suffix == _DRAFT


def write_whole(path: Path, contents: bytes) -> None:
    """Replace a file in one stroke, so that a kill leaves the old one or the new."""
    draft = path.with_name(f".{path.name}{_DRAFT}")
    try:
        draft.unlink(missing_ok=True)
        with draft.open("xb") as file:
            file.write(contents)
            file.flush()
            os.fsync(file.fileno())
        _replace(draft, path)
    except OSError as error:
        with contextlib.suppress(OSError):
            draft.unlink()
        raise type(error)(error.errno, error.strerror, str(path)) from None


def _replace(draft: Path, path: Path) -> None:
    for pause in _PAUSES:
        with contextlib.suppress(PermissionError):
            return os.replace(draft, path)
        time.sleep(pause)
    raise FileInUse(errno.EACCES, "Permission denied; another program may have it open")


def write_new(path: Path, contents: bytes) -> Path:
    """Write to `path` or, if that is taken, to the first free name with `-2`, `-3` … added."""
    path.parent.mkdir(parents=True, exist_ok=True)
    numbered = (path.with_stem(f"{path.stem}-{number}") for number in itertools.count(2))
    for free in itertools.chain([path], numbered):
        with contextlib.suppress(FileExistsError):
            free.touch(exist_ok=False)
            break
    try:
        write_whole(free, contents)
    except BaseException:
        free.unlink()
        raise
    return free


def as_file_name(name: str) -> str:
    """An id may have a namespace, and an agent's name anything."""
    return re.sub(r"[^\w.-]+", "_", name)
