"""Work in other processes, and stops that lose nothing and leave nothing running."""

import contextlib
import multiprocessing
import os
import pickle
import signal
import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from functools import cache, partial
from typing import Any, TypeVar

import cloudpickle

Result = TypeVar("Result")

STOP_SIGNALS = [each for each in signal.Signals if each.name in ("SIGINT", "SIGTERM", "SIGHUP")]


def in_workers(
    tasks: Iterable[Callable[[], Result]], workers: int, in_order: bool = False
) -> Iterator[Result]:
    """The tasks' results as they come. No worker outlives this process, however it ends."""
    from joblib import Parallel, delayed

    # Joblib starts fresh processes without running the caller's script again in them.
    pool = Parallel(
        workers,
        return_as="generator" if in_order else "generator_unordered",
        batch_size=1,
        max_nbytes=None,
        initializer=_end_with_parent,
        initargs=_lifeline()[:1],
    )
    return pool(delayed(task)() for task in tasks)


def packed(function: Callable[..., Result]) -> Callable[..., Result]:
    """For a worker that is used again, and lacks the folders of the code that was loaded since."""
    return partial(_unpack_and_call, cloudpickle.dumps(function), sys.path)


def _unpack_and_call(function: bytes, search_path: list[str], *arguments: Any) -> Any:
    sys.path += [folder for folder in search_path if folder not in sys.path]
    return pickle.loads(function)(*arguments)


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
def handling(signals: list[signal.Signals], handler: Any) -> Iterator[None]:
    with contextlib.ExitStack() as stack:
        for number in signals:
            stack.callback(signal.signal, number, signal.signal(number, handler))
        yield


def stop_requests(stop: Callable[[], None]) -> contextlib.AbstractContextManager[None]:
    """Ctrl-C, a polite kill or a closed terminal calls `stop`. A second Ctrl-C interrupts."""
    received: list[int] = []

    def request(number: int, frame: Any) -> None:
        if received and number == signal.SIGINT:
            raise KeyboardInterrupt
        received.append(number)
        stop()

    # `nohup` ignores SIGHUP so that the run goes on.
    return handling(
        [n for n in STOP_SIGNALS if n.name != "SIGHUP" or signal.getsignal(n) != signal.SIG_IGN],
        request,
    )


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
    fatal = [each for each in STOP_SIGNALS if is_main and signal.getsignal(each) == signal.SIG_DFL]
    try:
        with handling(fatal, interrupt):
            yield
    finally:
        if received:
            with contextlib.suppress(OSError):  # the terminal may be gone
                print(end="", flush=True)
            signal.raise_signal(received[0])
