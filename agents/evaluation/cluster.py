"""Connects to a Ray cluster, or starts one that stays on this machine."""

import contextlib
import os
import site
import socket
import tempfile
from collections.abc import Iterator, MutableMapping
from importlib import import_module
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from card_envs.core.checks import BadInput, quoted

from .cores import core_count

_SECONDS_TO_CONNECT = 5


@contextlib.contextmanager
def ray_connection(address: str) -> Iterator[None]:
    """A connection that is already open is used, and left open."""
    try:
        import ray
    except ImportError:
        raise BadInput(
            "Ray is not installed; install card-envs with its extra: pip install -e '.[ray]'"
        ) from None
    with contextlib.ExitStack() as stack:
        if not ray.is_initialized():
            settings: dict[str, Any] = {"log_to_driver": False, "logging_level": "error"}
            if address == "local":
                stack.enter_context(loopback_only())
                settings |= {"include_dashboard": False, "num_cpus": core_count()}
            elif address != "auto":
                _check_answers(address)
            ray.init(address, **settings)
            stack.callback(ray.shutdown)
        yield


@contextlib.contextmanager
def loopback_only() -> Iterator[None]:
    """A cluster started within this listens on 127.0.0.1, and calls no other address.

    Ray swaps 127.0.0.1 for the machine's outside address unless clusters are switched off. With
    usage statistics off it still reports that they are off, so it gets no URL for that. And it asks
    the clouds' metadata servers where it runs, unless a file in the home folder says so: hence a
    home of its own.
    """
    with tempfile.TemporaryDirectory() as home:
        Path(home, "ray_bootstrap_config.yaml").write_text("provider: {type: local}\n")
        variables = {
            "HOME": home,
            "USERPROFILE": home,
            "PYTHONUSERBASE": site.getuserbase(),
            "XDG_CACHE_HOME": os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"),
            "RAY_USAGE_STATS_ENABLED": "0",
            "RAY_USAGE_STATS_REPORT_URL": "none",
            "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
        }
        constants = vars(import_module("ray._private.ray_constants"))
        with _changed(os.environ, variables), _changed(constants, {"ENABLE_RAY_CLUSTER": False}):
            yield


@contextlib.contextmanager
def _changed(mapping: MutableMapping[str, Any], changes: dict[str, Any]) -> Iterator[None]:
    before = {key: mapping[key] for key in changes if key in mapping}
    mapping.update(changes)
    try:
        yield
    finally:
        for key in changes:
            mapping.pop(key, None)
        mapping.update(before)


def _check_answers(address: str) -> None:
    """Ray itself tries a wrong address for many minutes."""
    choices = "an address is HOST:PORT, ray://HOST:PORT, 'auto' or 'local'"
    try:
        parts = urlsplit(address if "://" in address else f"//{address}")
        if parts.hostname is None or parts.port is None:
            raise BadInput("it has no port")
        socket.create_connection((parts.hostname, parts.port), _SECONDS_TO_CONNECT).close()
    except (OSError, ValueError) as error:
        raise BadInput(f"no Ray cluster at {quoted(address)} ({error}); {choices}") from None
