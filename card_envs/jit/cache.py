"""The compile cache: machine code on disk. Any failure of it costs only the time to compile."""

import atexit
import hashlib
import logging
import os
import pickle
import time
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import platformdirs
from numba.core import caching, compiler, serialize

from .fingerprint import fingerprint

_CHECKSUM_SIZE = hashlib.sha256().digest_size
_KEY_LENGTH = 32
_SECONDS_KEPT_UNUSED = 30 * 24 * 3600


def cache_folder() -> Path:
    if parent := os.environ.get("NUMBA_CACHE_DIR"):
        return Path(parent, "card-envs")
    return platformdirs.user_cache_path("card-envs", appauthor=False)


class DiskCache(caching.NullCache):
    """A file for each function and signature, named by their fingerprint.

    A file's modification time is the time of its last use.
    """

    def __init__(self, dispatcher: Any) -> None:
        self._dispatcher = dispatcher

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        target_context.refresh()
        contents = b""
        with suppress(OSError):
            path = self._path(sig, target_context)
            contents = path.read_bytes()
            os.utime(path)
        checksum, payload = contents[:_CHECKSUM_SIZE], contents[_CHECKSUM_SIZE:]
        if checksum == hashlib.sha256(payload).digest():
            with suppress(ImportError):  # Numba imports the function's module, if it has one
                return compiler.CompileResult._rebuild(target_context, *pickle.loads(payload))
        _say_once(
            "compiling for first use, which can take half a minute; "
            f"later runs load the result from {cache_folder()}"
        )
        return None

    def save_overload(self, sig: Any, cres: Any) -> None:
        if cres.library.has_dynamic_globals:  # their addresses are valid only in this process
            return
        payload = serialize.dumps(cres._reduce())
        try:
            path = self._path(sig, cres.target_context)
            # No lock is needed: the checksum exposes a partial or interleaved write.
            path.write_bytes(hashlib.sha256(payload).digest() + payload)
        except OSError as error:
            _say_once(
                f"cannot keep compiled code in {cache_folder()} ({error.strerror}), so the next "
                "run compiles again; set NUMBA_CACHE_DIR to use another folder"
            )

    def _path(self, sig: Any, target_context: Any) -> Path:
        folder = cache_folder()
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        # The files are code, so another user's are never trusted.
        if hasattr(os, "getuid") and folder.stat().st_uid != os.getuid():
            raise PermissionError(0, "it belongs to another user")
        _prune_at_exit(folder)
        key = fingerprint(self._dispatcher, sig, target_context.codegen().magic_tuple())
        return folder / f"{self._dispatcher.py_func.__name__.strip('<>')}-{key[:_KEY_LENGTH]}.bin"


@cache
def _prune_at_exit(folder: Path) -> None:
    """By then this process has marked every file that it needs as used."""
    atexit.register(_remove_unused, folder.absolute())


def _remove_unused(folder: Path) -> None:
    cutoff = time.time() - _SECONDS_KEPT_UNUSED
    with suppress(OSError):
        for path in folder.glob(f"*-{'?' * _KEY_LENGTH}.bin"):
            with suppress(OSError):  # another process may be pruning too
                if path.stat().st_mtime < cutoff:
                    path.unlink()


@cache
def _say_once(message: str) -> None:
    logging.getLogger("card_envs").warning("card-envs: %s", message)
