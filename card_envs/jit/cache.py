"""Keeps machine code on disk. Whatever goes wrong with that costs only time."""

import hashlib
import logging
import os
import pickle
from functools import cache
from pathlib import Path
from typing import Any

import platformdirs
from numba.core import caching, compiler, serialize

from .fingerprint import fingerprint

_CHECKSUM_SIZE = hashlib.sha256().digest_size


def cache_folder() -> Path:
    if numbas := os.environ.get("NUMBA_CACHE_DIR"):
        return Path(numbas, "card-envs")
    return platformdirs.user_cache_path("card-envs", appauthor=False)


class DiskCache(caching.NullCache):
    """A file for each function and signature, named by their fingerprint."""

    def __init__(self, dispatcher: Any) -> None:
        self._dispatcher = dispatcher

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        target_context.refresh()
        try:
            contents = self._path(sig, target_context).read_bytes()
        except OSError:
            contents = b""
        checksum, payload = contents[:_CHECKSUM_SIZE], contents[_CHECKSUM_SIZE:]
        if checksum == hashlib.sha256(payload).digest():
            return compiler.CompileResult._rebuild(target_context, *pickle.loads(payload))
        _say_once(
            "compiling for first use, which can take half a minute; "
            f"later runs load the result from {cache_folder()}"
        )
        return None

    def save_overload(self, sig: Any, cres: Any) -> None:
        if cres.library.has_dynamic_globals:  # addresses that hold in this process alone
            return
        payload = serialize.dumps(cres._reduce())
        try:
            path = self._path(sig, cres.target_context)
            # A reader that meets half a file, or two writers' mix, goes by the checksum.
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
        key = fingerprint(self._dispatcher, sig, target_context.codegen().magic_tuple())
        return folder / f"{self._dispatcher.py_func.__name__.strip('<>')}-{key[:32]}.bin"


@cache
def _say_once(message: str) -> None:
    logging.getLogger("card_envs").warning("card-envs: %s", message)
