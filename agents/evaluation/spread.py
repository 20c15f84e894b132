"""Runs an evaluation's spans of deals here, in other processes, or on a Ray cluster."""

import contextlib
import os
from collections.abc import Iterator
from typing import Any

from ..cores import core_count
from .match import Match, Outcome

_RETRIES = 10


def on_cores(match: Match, spans: list[range], workers: int | None) -> Iterator[Outcome]:
    workers = min(workers or core_count(), len(spans))
    if workers == 1:
        return map(match.play, spans)
    from joblib import Parallel, delayed

    # Joblib starts fresh processes without running the caller's script again in them.
    pool = Parallel(workers, return_as="generator", max_nbytes=None, batch_size=1)
    return pool(delayed(match.play)(span) for span in spans)


def on_ray(match: Match, spans: list[range], address: str) -> Iterator[Outcome]:
    """Ray plays a lost worker's span again elsewhere, to the same outcome."""
    with ray_connection(address) as ray:
        play = ray.remote(num_cpus=1, max_retries=_RETRIES)(_play)
        shared = ray.put(match)
        for pending in [play.remote(shared, span) for span in spans]:
            try:
                yield ray.get(pending)
            except ray.exceptions.RayTaskError as error:
                raise error.cause from None


def _play(match: Match, span: range) -> Outcome:
    return match.play(span)


@contextlib.contextmanager
def ray_connection(address: str) -> Iterator[Any]:
    """A connection that is already open is used, and left open."""
    os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
    try:
        import ray
    except ImportError:
        raise ValueError(
            "Ray is not installed; install card-envs with its extra: pip install -e '.[ray]'"
        ) from None
    if ray.is_initialized():
        yield ray
        return
    local: dict[str, Any] = {}
    if address == "local":
        local = {"_node_ip_address": "127.0.0.1", "include_dashboard": False}
    ray.init(address, log_to_driver=False, logging_level="error", **local)
    try:
        yield ray
    finally:
        ray.shutdown()
