"""Work in other processes, and stops that lose nothing and leave nothing running."""

import contextlib
import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from typing import Any, TypeVar

Result = TypeVar("Result")


def in_workers(tasks: Iterable[Callable[[], Result]], workers: int) -> Iterator[Result]:
    """The tasks' results as they come. No worker outlives this process, however it ends."""
    from joblib import Parallel, delayed

    # Joblib starts fresh processes without running the caller's script again in them.
    pool = Parallel(
        workers,
        return_as="generator_unordered",
        batch_size=1,
        max_nbytes=None,
        initializer=_end_with_parent,
        initargs=_lifeline()[:1],
    )
    return pool(delayed(task)() for task in tasks)


@cache
def _lifeline() -> tuple[Any, Any]:
    """A pipe into which nothing is written. The system closes it when this process ends."""
    return multiprocessing.Pipe(duplex=False)


def _end_with_parent(lifeline: Any) -> None:
    def wait() -> None:
        with contextlib.suppress(EOFError, OSError):
            lifeline.recv()
        os._exit(1)

    threading.Thread(target=wait, daemon=True).start()


@contextlib.contextmanager
def signals_as_interrupts() -> Iterator[None]:
    """`kill` and a closed terminal stop the work as Ctrl-C does, and only then end the process.

    A signal that the program ignores or handles itself is left alone.
    """
    received: list[int] = []

    def interrupt(number: int, frame: Any) -> None:
        received.append(number)
        if len(received) == 1:  # a second one must not cut the saving short
            raise KeyboardInterrupt

    is_main = threading.current_thread() is threading.main_thread()
    numbers = [each for each in signal.Signals if each.name in ("SIGTERM", "SIGHUP") and is_main]
    numbers = [each for each in numbers if signal.getsignal(each) == signal.SIG_DFL]
    for number in numbers:
        signal.signal(number, interrupt)
    try:
        yield
    finally:
        for number in numbers:
            signal.signal(number, signal.SIG_DFL)
        if received:
            with contextlib.suppress(OSError):  # the terminal may be gone
                print(end="", flush=True)
            signal.raise_signal(received[0])
