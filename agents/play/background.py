"""Lets an agent think while a window answers."""

import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import TypeVar

Result = TypeVar("Result")


def in_background(work: Callable[[], Result], when_done: Callable[[], None]) -> Future[Result]:
    """Unlike a pool's thread, this one does not keep the program from ending."""
    future: Future[Result] = Future()

    def run() -> None:
        try:
            future.set_result(work())
        except Exception as error:
            future.set_exception(error)
        when_done()

    threading.Thread(target=run, daemon=True).start()
    return future
