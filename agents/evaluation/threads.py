"""Plays several games at once, for agents that spend their time waiting for a server.

Each game runs in a thread, as it would one by one. Only one thread runs at a time, except inside
the `choose_move` of an agent that has asked for `concurrency`.
"""

import copy
import threading
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import replace
from functools import partial
from queue import SimpleQueue
from typing import Any

from card_agents.players.wrapped import without_wrappers
from card_envs.seating.turns import concurrency_of

from .match import Deals, Keep, Match, Outcome
from .one_by_one import OneByOne


class _Stopped(BaseException):
    """Abandons a game, since another has failed."""


def play_in_threads(match: Match, work: Iterable[Deals], keep: Keep) -> None:
    waiting = deque(
        Deals(side, numbers[row : row + 1], decks and decks[row : row + 1])
        for side, numbers, decks in work
        for row in range(len(numbers))
    )
    slots = {id(each): threading.Semaphore(concurrency_of(each)) for each in match.agents}
    running, stop = threading.Lock(), threading.Event()
    ended: SimpleQueue[Outcome | BaseException | None] = SimpleQueue()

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

    def new_loop(side: int) -> OneByOne:
        loop = OneByOne(_with_own_agents(match), side)
        for player in loop.players:
            if player.queues and concurrency_of(player.agent) > 1:
                player.queues.while_asking = partial(letting_others_run, player.agent)
        return loop

    def play() -> None:
        loops: dict[int, OneByOne] = {}
        try:
            with running, ExitStack() as stack:
                while waiting and not stop.is_set():
                    if (deals := waiting.popleft()).side not in loops:
                        loops[deals.side] = stack.enter_context(closing(new_loop(deals.side)))
                    loops[deals.side].play(deals, ended.put)
        except BaseException as error:
            stop.set()
            ended.put(error)
        else:
            ended.put(None)

    # After Ctrl-C, nothing waits for a daemon's call.
    threads, errors = min(match.concurrency, len(waiting)), []
    for _ in range(threads):
        threading.Thread(target=play, name="card-envs", daemon=True).start()
    try:
        while threads:
            if isinstance(message := ended.get(), Outcome):
                keep(message)
            else:
                threads -= 1
                errors += [] if isinstance(message, _Stopped | None) else [message]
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
