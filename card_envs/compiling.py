"""The decorator for all compiled code, with a disk cache that cannot go stale.

Numba's own cache misses a change in a function called from another file, and wants to write
beside the source. Here each module caches in a folder of the user's, named after the contents of
the module and of every module of ours that it imports.
"""

import functools
import hashlib
import os
import re
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from types import ModuleType
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])

_PACKAGE = Path(__file__).parent
_IMPORT = re.compile(r"^from (\.+|card_envs\.?)([\w.]*) import (\([^)]*\)|.*)", re.MULTILINE)


def compiled(function: Function) -> Function:
    """Compile `function` on first use. It may not allocate, and so counts no references."""
    return _compile(function, _nrt=False)


def inlined(function: Function) -> Function:
    """Like `compiled`, for a small function on a hot path that is worth copying into callers."""
    return _compile(function, _nrt=False, forceinline=True)


def allocating(function: Function) -> Function:
    """Like `compiled`, for a function that creates arrays or assigns one array to another."""
    return _compile(function)


def _compile(function: Function, **options: Any) -> Function:
    dispatcher = numba.njit(nogil=True, error_model="numpy", **options)(function)
    folder = _cache_folder(function.__module__)
    if folder is not None and not numba.config.DISABLE_JIT:  # type: ignore[attr-defined]
        settings: Any = numba.config
        users_folder, settings.CACHE_DIR = settings.CACHE_DIR, str(folder)
        try:
            dispatcher.enable_caching()
        finally:
            settings.CACHE_DIR = users_folder
    return cast(Function, dispatcher)


@functools.cache
def _cache_folder(module_name: str) -> Path | None:
    root = _cache_root()
    if root is None or not module_name.startswith(("card_envs.", "card_agents.")):
        return None
    module = sys.modules[module_name]
    held = [value for value in vars(module).values() if isinstance(value, ModuleType)]
    ours = [module, *(each for each in held if each.__name__.startswith("card_envs."))]
    digest = hashlib.sha256(numba.__version__.encode())
    for path in sorted(_with_imports({Path(str(each.__file__)) for each in ours})):
        digest.update(_read(path)[0])
    return root / f"{module_name}-{digest.hexdigest()[:16]}"


def _with_imports(paths: set[Path]) -> set[Path]:
    while added := {imported for path in paths for imported in _read(path)[1]} - paths:
        paths = paths | added
    return paths


@functools.cache
def _read(path: Path) -> tuple[bytes, list[Path]]:
    """A source file's contents, and the modules of ours that it imports."""
    source = path.read_bytes()
    candidates = []
    for start, module, names in _IMPORT.findall(source.decode()):
        base = path.parents[len(start) - 1] if start.startswith(".") else _PACKAGE
        target = base.joinpath(*module.split("."))
        candidates += [target, *(target / name for name in re.findall(r"\w+", names))]
    files = (candidate.with_suffix(".py") for candidate in candidates)
    return source, [file for file in files if file.is_file()]


@functools.cache
def _cache_root() -> Path | None:
    for folder in _cache_candidates():
        try:
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            tempfile.TemporaryFile(dir=folder).close()
        except OSError:
            continue
        # The cache holds machine code, so another user's folder is never trusted.
        if not hasattr(os, "getuid") or folder.stat().st_uid == os.getuid():
            return folder
    return None


def _cache_candidates() -> Iterator[Path]:
    for variable in ("NUMBA_CACHE_DIR", "XDG_CACHE_HOME", "LOCALAPPDATA"):
        if os.environ.get(variable):
            yield Path(os.environ[variable], "card-envs")
    home = Path(os.path.expanduser("~"))
    if home.is_absolute():
        yield home / ".cache" / "card-envs"
    yield Path(tempfile.gettempdir(), f"card-envs-{os.getuid() if hasattr(os, 'getuid') else 0}")
