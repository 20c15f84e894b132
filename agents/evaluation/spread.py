"""Runs an evaluation's batches of deals here, in other processes, or on a Ray cluster."""

from collections.abc import Callable, Iterator

from card_agents.cores import core_count

from .cluster import ray_connection
from .match import Deals, Match, Outcome

_RETRIES = 10

Count = Callable[[int], None]


def on_cores(
    match: Match, work: list[Deals], workers: int | None, count: Count
) -> Iterator[Outcome]:
    workers = min(workers or core_count(), len(work))
    if workers == 1:
        return (match.play(deals, count) for deals in work)
    from joblib import Parallel, delayed

    # Joblib starts fresh processes without running the caller's script again in them.
    pool = Parallel(workers, return_as="generator", max_nbytes=None, batch_size=1)
    return (_counted(each, count) for each in pool(delayed(match.play)(deals) for deals in work))


def on_ray(match: Match, work: list[Deals], address: str, count: Count) -> Iterator[Outcome]:
    """Ray plays a lost worker's deals again elsewhere, to the same outcome."""
    with ray_connection(address) as ray:
        play = ray.remote(num_cpus=1, max_retries=_RETRIES)(_play)
        shared = ray.put(match)
        for pending in [play.remote(shared, deals) for deals in work]:
            try:
                yield _counted(ray.get(pending), count)
            except ray.exceptions.RayTaskError as error:
                raise error.cause from None


def _play(match: Match, deals: Deals) -> Outcome:
    return match.play(deals)


def _counted(outcome: Outcome, count: Count) -> Outcome:
    count(outcome.values["reward"].size)
    return outcome
