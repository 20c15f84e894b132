"""Carries out one training run in this process, and shows how it goes."""

import contextlib
import json
import shlex
import signal
import threading
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NoReturn

import typer
from rich.progress import BarColumn, Progress, TextColumn, TimeRemainingColumn

from card_agents.catalog import runs_code
from card_agents.runs.storage import Status
from card_agents.training.launch import opened_run
from card_agents.training.recipe import Recipe
from card_envs.core.checks import Trusted

from .console import errors, output, plain
from .report import print_results

_INTERRUPTED = 130


def carry_out(
    recipe: Recipe, commands: list[str], folder: Path | None, resumes: bool, device: str | None
) -> None:
    with contextlib.ExitStack() as stack:
        with errors.status("Starting"):
            run, folder = stack.enter_context(opened_run(recipe, commands, folder, resumes, device))
        if run.is_finished(folder):
            for name in run.mend(folder):
                output.print(f"Wrote {name} again, from the checkpoint.")
            done = f"{run.position.steps:,} steps in {run.position.seconds / 60:.1f} minutes"
            say(f"{folder} is finished: {done}. A larger --steps or --minutes goes on.")
            return
        say(f"Training {recipe.algo} on {recipe.env_id} in {folder}")
        with stop_requests() as stop, progress_bars() as show:
            run.train(folder, stop.is_set, lambda: show("", run.status()))
        if run.progress < 1:
            leave_unfinished(f"Stopped after {run.position.steps:,} steps.", folder, recipe)
        result, findings = run.finish(folder)
    print_results([result])
    for name, value in findings.items():
        output.print(f"{name.replace('_', ' ')}: {value:,.6g}")
    say(f"The agent is in {folder}")


def say(text: str) -> None:
    output.print(plain(text), soft_wrap=True)


def leave_unfinished(text: str, folder: Path, recipe: Recipe) -> NoReturn:
    """A stored name never runs code, so the command gives such names again."""
    words = ["card-envs", "train", "--resume", str(folder)]
    words += [f"--network={recipe.network}"] if recipe.network else []
    for flag, name in [
        ("--option=opponent=", recipe.env_options.get("opponent")),
        ("--teacher=", recipe.settings.get("teacher")),
        ("--set=opponents=", recipe.settings.get("opponents")),
    ]:
        if runs_code(name, recipe.game):
            words.append(flag + (name if isinstance(name, str) else json.dumps(name)))
            names = name if isinstance(name, list) else [name]
            words += ["--trust"] * any(isinstance(each, Trusted) for each in names)
    say(f"{text} Go on with: {shlex.join(words)}")
    raise typer.Exit(_INTERRUPTED)


@contextlib.contextmanager
def stop_requests() -> Iterator[threading.Event]:
    """Ctrl-C or a polite kill ends the run after its update. A second one ends it at once."""
    stop = threading.Event()

    def request(number: int, frame: Any) -> None:
        if stop.is_set():
            raise KeyboardInterrupt
        stop.set()

    before = {number: signal.signal(number, request) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield stop
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


@contextlib.contextmanager
def progress_bars() -> Iterator[Callable[[str, Status], None]]:
    """A bar for each label in a terminal. A log gets a line for each point of a curve instead."""
    columns = BarColumn(20), TextColumn("{task.description}"), TimeRemainingColumn()
    tasks: dict[str, Any] = {}
    points_shown: dict[str, int] = {}
    with Progress(*columns, console=errors, refresh_per_second=4) as progress:

        def show(label: str, status: Status) -> None:
            if label not in tasks:
                tasks[label] = progress.add_task("", total=1)
            point = status.last_point
            text = (
                f"{label}{status.progress:4.0%} {status.steps:,} steps, "
                f"reward {point['mean_reward']:+.4f}, wins {point['win_rate']:.1%}"
            )
            for name in list(point)[list(point).index("win_rate") + 1 :]:
                text += f", {name.replace('_', ' ')} {point[name]:.3g}"
            progress.update(tasks[label], completed=status.progress, description=text)
            if not errors.is_terminal and status.points > points_shown.get(label, 0):
                errors.print(text)
            points_shown[label] = status.points

        yield show
