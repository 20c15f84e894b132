"""Setuptools, with one addition that lets type checkers see an editable install.

The folder `agents/` installs as `card_agents`, since a top-level `agents` would overwrite the files
of the package openai-agents. In an editable install setuptools renames it with an import hook,
which no type checker runs. So this also puts links of the right names on the path.
"""

import base64
import hashlib
import zipfile
from pathlib import Path
from typing import Any

from setuptools import build_meta
from setuptools.build_meta import *  # noqa: F403

_LINKS = Path(__file__).resolve().with_name(".links")
_FOLDERS = {"card_envs": "card_envs", "card_agents": "agents"}


def build_editable(wheel_directory: str, *arguments: Any, **keywords: Any) -> str:
    name = build_meta.build_editable(wheel_directory, *arguments, **keywords)
    try:
        _LINKS.mkdir(exist_ok=True)
        for package, folder in _FOLDERS.items():
            (_LINKS / package).unlink(missing_ok=True)
            (_LINKS / package).symlink_to(Path("..", folder), target_is_directory=True)
    except OSError:  # Windows allows links only in its developer mode; the hook still works
        return name
    _add_file(Path(wheel_directory, name), "card_envs_links.pth", _pth_line(str(_LINKS)))
    return name


def _pth_line(folder: str) -> bytes:
    """In ASCII, the only encoding that every Python reads there. Python 3.11 takes the locale's,
    which may lack the path's letters, and does not start if that fails."""
    line = folder if folder.isascii() else f"import sys; sys.path.append({folder!a})"
    return f"{line}\n".encode("ascii")


def _add_file(wheel: Path, name: str, contents: bytes) -> None:
    with zipfile.ZipFile(wheel) as archive:
        files = {each: archive.read(each) for each in archive.namelist()}
    digest = base64.urlsafe_b64encode(hashlib.sha256(contents).digest()).decode().rstrip("=")
    record = next(each for each in files if each.endswith(".dist-info/RECORD"))
    files[record] += f"{name},sha256={digest},{len(contents)}\n".encode()
    with zipfile.ZipFile(wheel, "w") as archive:
        for each, data in ({name: contents} | files).items():
            archive.writestr(each, data)
