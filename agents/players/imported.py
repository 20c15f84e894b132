"""Users' agents by name: `FILE.py:NAME` and `MODULE:NAME`."""

import inspect
import os
import re
import runpy
import sys
from collections.abc import Callable
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any

from card_envs.core.checks import BadInput, agents_code, quoted
from card_envs.engine.models import needed_arguments

_NAME = re.compile(r"(?P<place>.+\.py|[^\W\d][\w.]*):(?P<member>[^\W\d][\w.]*)")


def is_imported(name: str) -> bool:
    return bool(_NAME.fullmatch(name))


def maker_of(name: str) -> Callable[..., Any]:
    """What makes the player from its settings. A class, or a function of no arguments, is that."""
    found = load(name)
    if isinstance(found, type) or (inspect.isfunction(found) and not needed_arguments(found)):
        return found
    return lambda: found


def load(name: str) -> Any:
    place, _, member = name.rpartition(":")
    with agents_code():
        members = _run_file(place) if place.endswith(".py") else _import(place)
    first, *others = member.split(".")
    if first not in members:
        raise BadInput(f"{place} has no {quoted(first)}")
    found = members[first]
    for attribute in others:
        if not hasattr(found, attribute):
            raise BadInput(f"{place} has no {quoted(member)}")
        found = getattr(found, attribute)
    return found


def _run_file(place: str) -> dict[str, Any]:
    path = Path(place).expanduser().resolve()
    if not path.is_file():
        raise BadInput(f"there is no file {quoted(place)}")
    return _run_once(path, path.stat().st_mtime_ns)


@cache
def _run_once(path: Path, version: int) -> dict[str, Any]:
    _search_too(str(path.parent))
    # Under a name that cannot be imported, its classes travel to workers whole.
    return runpy.run_path(str(path), run_name=f"{path.stem}_agents")


def _import(module: str) -> dict[str, Any]:
    _search_too(os.getcwd())
    try:
        return vars(import_module(module))
    except ModuleNotFoundError as error:
        if not f"{module}.".startswith(f"{error.name}."):
            raise
        raise BadInput(f"there is no module {quoted(module)}") from None


def _search_too(folder: str) -> None:
    """As Python does for a script, but last, so that no installed package is hidden."""
    if folder not in sys.path:
        sys.path.append(folder)
