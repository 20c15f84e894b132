"""Plays several games at once, for agents that spend their time waiting for a server.

Each game runs in a thread, as it would one by one. Only one thread runs at a time, except inside
the `choose_move` of an agent that has asked for `concurrency`.
"""

import copy
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import takewhile
from queue import SimpleQueue
from typing import Any

from card_agents.players.wrapped import without_wrappers
from card_envs.seating.turns import concurrency_of

from .match import Deals, Keep, Match, Outcome
from .one_by_one import play_one_by_one


class _Stopped(BaseException):
    """Abandons a game, since another has failed."""


def play_in_threads(match: Match, work: Iterable[Deals], keep: Keep) -> None:
    games = [
        Deals(side, numbers[row : row + 1], decks and decks[row : row + 1])
        for side, numbers, decks in work
        for row in range(len(numbers))
    ]
    slots = {id(each): threading.Semaphore(concurrency_of(each)) for each in match.agents}
    running, stop = threading.Lock(), threading.Event()
    to_play = takewhile(lambda _: not stop.is_set(), games)
    ended: SimpleQueue[Outcome | None] = SimpleQueue()
    errors: list[BaseException] = []

    @contextmanager
    def letting_others_run(agent: Any) -> Iterator[None]:
        running.release()
        try:
            with slots[id(agent)]:
                if stop.is_set():
                    raise _Stopped
                yield
        finally:
            running.acquire()

    def play() -> None:
        with running:
            try:
                play_one_by_one(_with_own_agents(match), to_play, ended.put, letting_others_run)
            except BaseException as error:
                errors.append(error)
                stop.set()
        ended.put(None)

    # After Ctrl-C, nothing waits for a daemon's call, as it would for an executor's.
    threads = range(min(match.concurrency, len(games)))
    try:
        for _ in threads:
            threading.Thread(target=play, name="card-envs", daemon=True).start()
        for _ in threads:
            while outcome := ended.get():
                keep(outcome)
    finally:
        stop.set()
    if errors:
        raise errors[0]


def _with_own_agents(match: Match) -> Match:
    """An agent that is reset for each game cannot serve two at once, so it is copied."""

    def own(entrant: Any) -> Any:
        if isinstance(entrant, list | tuple):
            return [*map(own, entrant)]
        agent = without_wrappers(entrant)
        is_shared = concurrency_of(agent) > 1 or not hasattr(agent, "reset")
        return entrant if is_shared else copy.deepcopy(entrant)

    setup = replace(match.setup, opponent=own(match.setup.opponent))
    return replace(match, agent=own(match.agent), setup=setup)
