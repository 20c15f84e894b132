"""Plays an evaluation's deals here, in other processes, or on a Ray cluster."""

import pickle
import sys
from collections.abc import Iterable
from contextlib import ExitStack, closing
from functools import partial

import cloudpickle

from card_agents.processes import in_workers

from .cluster import ray_connection
from .lockstep import play_in_lockstep, suits_lockstep
from .match import Deals, Keep, Match, Outcome
from .one_by_one import OneByOne
from .side_by_side import play_side_by_side

_RETRIES = 10


def in_this_process(match: Match, work: Iterable[Deals], keep: Keep) -> None:
    if match.concurrency > 1:
        play_side_by_side(match, work, keep)
        return
    in_lockstep, loops = suits_lockstep(match), {}
    with ExitStack() as stack:
        for deals in work:
            if in_lockstep:
                play_in_lockstep(match, deals, keep)
                continue
            if deals.side not in loops:
                loops[deals.side] = stack.enter_context(closing(OneByOne(match, deals.side)))
            loops[deals.side].play(deals, keep)


def on_cores(match: Match, work: list[Deals], workers: int, keep: Keep) -> None:
    play = partial(_unpack_and_play, cloudpickle.dumps(match), sys.path)
    _keep_all(in_workers((partial(play, deals) for deals in work), workers), keep)


def on_ray(match: Match, work: list[Deals], address: str, keep: Keep) -> None:
    """Ray plays a lost worker's deals again elsewhere, to the same outcome."""
    with ray_connection(address) as ray:
        play = ray.remote(num_cpus=1, max_retries=_RETRIES)(_unpack_and_play)
        shared = ray.put(cloudpickle.dumps(match))

        def as_they_end(pending: list[object]) -> Iterable[list[Outcome]]:
            while pending:
                (ended,), pending = ray.wait(pending)
                try:
                    yield ray.get(ended)
                except ray.exceptions.RayTaskError as error:
                    raise error.cause from None

        _keep_all(as_they_end([play.remote(shared, sys.path, deals) for deals in work]), keep)


def _unpack_and_play(match: bytes, search_path: list[str], deals: Deals) -> list[Outcome]:
    """A worker that is used again lacks the folders of the agents that were loaded since."""
    sys.path += [folder for folder in search_path if folder not in sys.path]
    outcomes: list[Outcome] = []
    try:
        in_this_process(pickle.loads(match), [deals], outcomes.append)
    except Exception as error:
        vars(error)["finished_games"] = outcomes
        raise
    return outcomes


def _keep_all(results: Iterable[list[Outcome]], keep: Keep) -> None:
    try:
        for outcomes in results:
            for outcome in outcomes:
                keep(outcome)
    except Exception as error:
        for outcome in vars(error).pop("finished_games", ()):
            keep(outcome)
        raise
