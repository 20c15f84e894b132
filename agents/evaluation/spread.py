"""Runs an evaluation's spans of deals here, in other processes, or on a Ray cluster."""

from collections.abc import Iterator

from card_agents.cores import core_count

from .cluster import ray_connection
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
