"""Several runs at once, each in a process of its own."""

import contextlib
import multiprocessing
import os
import signal
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from multiprocessing.connection import wait
from pathlib import Path
from typing import Any, NamedTuple

from card_agents.evaluation.cores import THREADS_VARIABLE, core_count
from card_agents.runs.storage import Status
from card_envs.core.checks import BadInput

from .launch import opened_run
from .recipe import Recipe

_THREAD_VARIABLES = (THREADS_VARIABLE, "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS")
_SECONDS_BETWEEN_LOOKS = 0.2


class Order(NamedTuple):
    """A run to take up in a folder that already has its recipe."""

    recipe: Recipe
    commands: list[str]
    folder: Path


def train_all(
    orders: Sequence[Order],
    device: str | None,
    prepare: Callable[[], None],
    should_stop: Callable[[], bool],
    show: Callable[[Order, Status], None],
) -> None:
    """Each process calls `prepare` first. A run that fails lets the others go on, then raises."""
    at_once, waiting = min(core_count(), len(orders)), list(orders)
    running: dict[Any, tuple[Order, Any]] = {}
    failures: dict[Path, object] = {}
    told_to_stop = False
    try:
        while running or (waiting and not should_stop()):
            while waiting and len(running) < at_once and not should_stop():
                order = waiting.pop(0)
                pipe, process = _launch(order, device, prepare, core_count() // at_once)
                running[pipe] = order, process
            if should_stop() and not told_to_stop:
                told_to_stop = True
                for pipe in running:
                    _send(pipe, None)
            for pipe in wait(list(running), _SECONDS_BETWEEN_LOOKS):
                order, process = running[pipe]
                if isinstance(message := _receive(pipe), Status):
                    show(order, message)
                elif message:
                    failures[order.folder] = message
                else:
                    del running[pipe]
                    process.join()
                    if process.exitcode:
                        failures.setdefault(order.folder, f"it ended with {process.exitcode}")
    finally:
        for _, process in running.values():
            process.kill()
    if failures:
        raise BadInput("\n".join(f"the run in {k} failed: {why}" for k, why in failures.items()))


def _launch(
    order: Order, device: str | None, prepare: Callable[[], None], threads: int
) -> tuple[Any, Any]:
    context = multiprocessing.get_context("spawn")
    ours, theirs = context.Pipe()
    # A fresh recipe holds no game, whose class the new process may not know yet.
    arguments = order._replace(recipe=replace(order.recipe)), device, prepare, theirs
    process = context.Process(target=_train_one, args=arguments)
    with _inherited(threads), theirs:
        process.start()
    return ours, process


@contextlib.contextmanager
def _inherited(threads: int) -> Iterator[None]:
    """A new process keeps to its share of the cores, and leaves Ctrl-C and kills to this one."""
    variables = dict(os.environ)
    handlers = {
        each: signal.signal(each, signal.SIG_IGN) for each in (signal.SIGINT, signal.SIGTERM)
    }
    os.environ.update(dict.fromkeys(_THREAD_VARIABLES, str(threads)))
    try:
        yield
    finally:
        for name in _THREAD_VARIABLES:
            del os.environ[name]
        os.environ.update(variables)
        for number, handler in handlers.items():
            signal.signal(number, handler)


def _train_one(order: Order, device: str | None, prepare: Callable[[], None], pipe: Any) -> None:
    def should_stop() -> bool:
        """Also when the process that started this one is gone."""
        try:
            return bool(pipe.poll())
        except OSError:
            return True

    recipe, commands, folder = order
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # on Windows it is not inherited
    try:
        prepare()
        with opened_run(recipe, commands, folder, True, device) as (run, _):
            if run.is_finished(folder):
                run.mend(folder)
                return
            run.train(folder, should_stop, lambda: _send(pipe, run.status()))
            if run.progress >= 1 and not should_stop():
                run.finish(folder)
    except (BadInput, OSError) as error:
        _send(pipe, str(error))


def _send(pipe: Any, message: Any) -> None:
    with contextlib.suppress(OSError):
        pipe.send(message)


def _receive(pipe: Any) -> Any:
    """None once the other process has ended."""
    with contextlib.suppress(EOFError, OSError):
        return pipe.recv()
