"""Users' agents by name: `FILE.py:NAME` and `MODULE:NAME`."""

import inspect
import os
import re
import runpy
from collections.abc import Callable, Iterable
from functools import cache
from importlib import import_module
from operator import attrgetter
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from card_envs.core.checks import BadInput, agents_code, quoted
from card_envs.seating.models import needed_arguments

from .names import BEST_RESPONSE, CHAT_MODEL, split_name
from .siblings import modules_beside, refusing_others_modules, search_here_for

_NAME = re.compile(r"(?P<place>.+\.py|[^\W\d][\w.]*):(?P<member>[^\W\d][\w.]*)")


def is_imported(name: str) -> bool:
    return bool(_NAME.fullmatch(name)) and not name.startswith((BEST_RESPONSE, CHAT_MODEL))


def load_files(names: Iterable[str | None]) -> None:
    """Before the id is looked up, since a user's file may register it."""
    for given in names:
        name = given and split_name(given)[0].removeprefix(BEST_RESPONSE)
        if name and is_imported(name) and not os.path.isdir(name):
            load(name)


def maker_of(name: str) -> Callable[..., Any]:
    """What makes the player from its settings. A class, or a function of no arguments, is that."""
    found = load(name)
    if isinstance(found, type) or (inspect.isfunction(found) and not needed_arguments(found)):
        place = name.rpartition(":")[0]
        # A maker may unpickle a network, whose class is then looked up by its module's name.
        return modules_beside(_file_at(place))(found) if place.endswith(".py") else found
    return lambda: found


def load(name: str) -> Any:
    place, _, member = name.rpartition(":")
    with agents_code():
        members = _run_file(place) if place.endswith(".py") else _import(place)
    try:
        return attrgetter(member)(SimpleNamespace(**members))
    except AttributeError:
        raise BadInput(f"{place} has no {quoted(member)}") from None


def _file_at(place: str) -> Path:
    path = Path(place).expanduser().resolve()
    if not path.is_file():
        raise BadInput(f"there is no file {quoted(place)}")
    return path


def _run_file(place: str) -> dict[str, Any]:
    path = _file_at(place)
    return _run_once(path, path.stat().st_mtime_ns)


@cache
def _run_once(path: Path, version: int) -> dict[str, Any]:
    with refusing_others_modules(str(path), path.parent), modules_beside(path):
        # Under a name that cannot be imported, its classes travel to workers whole.
        return runpy.run_path(str(path), run_name=f"{path.stem}_agents")


def _import(module: str) -> dict[str, Any]:
    search_here_for(module)
    try:
        with refusing_others_modules(module, None):
            return vars(import_module(module))
    except ModuleNotFoundError as error:
        if not f"{module}.".startswith(f"{error.name}."):
            raise
        raise BadInput(f"there is no module {quoted(module)}") from None
