"""Plays an evaluation's deals here, in other processes, or on a Ray cluster."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from itertools import chain
from typing import Any

from card_agents.processes import in_workers, packed
from card_envs.core.checks import BadInput, notice

from .concurrent_games import play_in_threads
from .cores import core_count
from .lockstep import play_in_lockstep
from .match import FEW_DEALS_AT_ONCE, Deals, Keep, Match, Outcome
from .one_by_one import play_one_by_one
from .terms import Terms

_RETRIES = 10


def _workers(match: Match, terms: Terms) -> int:
    calls_out = match.concurrency > 1 or match.chat_agents  # each process would add its calls
    return terms.workers or (core_count() if match.is_slow and not calls_out else 1)


def deals_in_a_piece(match: Match, terms: Terms) -> int:
    """A worker reports only when its piece is done, and a kill loses what it has not reported."""
    is_spread = _workers(match, terms) > 1 or terms.ray is not None
    if is_spread and match.is_checkpointed and not match.in_lockstep:
        return FEW_DEALS_AT_ONCE
    return match.deals_at_once


def spread(match: Match, work: list[Deals], terms: Terms, keep: Keep) -> None:
    workers = min(_workers(match, terms), len(work)) if len(work) > len(match.sides) else 1
    if match.concurrency > 1 and match.carries_state:
        raise BadInput("these wrappers carry state from game to game, so set concurrency=1")
    is_spread = workers > 1 or terms.ray is not None
    if is_spread and (match.carries_state or match.answers):
        why = "answers are kept as they come" if match.answers else "the wrappers carry state"
        notice(f"{why}, so one process plays all games")
        is_spread = False
    if not is_spread:
        _in_this_process(match, work, keep)
        return
    play = packed(partial(_outcomes, replace(match, decks=None)))  # each piece of work has its own
    tasks = (partial(play, deals) for deals in work)
    try:
        results = in_workers(tasks, workers) if terms.ray is None else _on_ray(play, work)
        for outcome in chain.from_iterable(results):
            keep(outcome)
    except Exception as error:
        for outcome in vars(error).pop("finished_games", ()):
            keep(outcome)
        raise


def _in_this_process(match: Match, work: list[Deals], keep: Keep) -> None:
    if match.concurrency > 1:
        play_in_threads(match, work, keep)
    elif match.in_lockstep:
        for deals in work:
            play_in_lockstep(match, deals, keep)
    else:
        play_one_by_one(match, work, keep)


def _on_ray(play: Callable[[Deals], Any], work: list[Deals]) -> Iterator[list[Outcome]]:
    """Ray plays a lost worker's deals again elsewhere, to the same outcome."""
    import ray

    call: Any = ray.remote(num_cpus=1, max_retries=_RETRIES)(lambda play, deals: play(deals))
    shared = ray.put(play)
    pending = [call.remote(shared, deals) for deals in work]
    while pending:
        (ended,), pending = ray.wait(pending)
        try:
            yield ray.get(ended)
        except ray.exceptions.RayTaskError as error:
            raise error.cause from None


def _outcomes(match: Match, deals: Deals) -> list[Outcome]:
    outcomes: list[Outcome] = []
    try:
        _in_this_process(match, [deals], outcomes.append)
    except Exception as error:
        vars(error)["finished_games"] = outcomes
        raise
    return outcomes
