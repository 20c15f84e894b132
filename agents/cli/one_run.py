"""Shows how one training run goes, and stops it when the user asks."""

import atexit
import contextlib
import gc
import json
import re
import threading
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, NoReturn

import typer
from rich.progress import BarColumn, Progress, TextColumn, TimeRemainingColumn

from card_agents.evaluation.results import side_by_side
from card_agents.kit.tables import show
from card_agents.players.catalog import runs_code
from card_agents.processes import stop_requests
from card_agents.storage.run_files import read_json
from card_agents.storage.run_folder import EVALUATION, Findings
from card_agents.training.launch import Monitor, train
from card_agents.training.measuring import of_the_house_player
from card_agents.training.new_or_resumed import AGENT_FLAGS
from card_agents.training.recipe import Recipe
from card_envs.core.checks import Trusted, without_secrets
from card_envs.registry import OWN_ENTRIES

from .console import errors, for_a_shell, output, say

if TYPE_CHECKING:
    from card_agents.training.run import Run

_INTERRUPTED = 130


def carry_out(arguments: dict[str, Any], command: str) -> None:
    bar = _Bar(command)
    with bar.starting:
        training = train(**arguments, monitor=bar)
    # The collections at exit take seconds with torch. A user's code may need them to close a file.
    if training._recipe.env_id in OWN_ENTRIES and not _flags_for_code(training._recipe):
        atexit.register(gc.freeze)
    if bar.was_finished:
        return
    if training.pool_evaluation:
        show(training.pool_evaluation, output)
    house = of_the_house_player(training._recipe, training.evaluation.episodes)
    show(side_by_side([training.evaluation, *filter(None, [house])]), output)
    for name, value in read_json(training.folder / EVALUATION, Findings).findings.items():
        output.print(f"{name.replace('_', ' ')}: {value:,.6g}")
    say(f"The agent is in {training.folder}")


@dataclass
class Log(Monitor):
    """Writes a line for each point of the curve."""

    label: str = ""
    _points: int = 0

    def show(self, run: "Run") -> None:
        if len(run.position.curve) > self._points:
            errors.print(self.label + _summary(run))
        self._points = len(run.position.curve)


class _Bar(Log):
    """In a terminal, a progress bar takes the place of those lines."""

    def __init__(self, command: str) -> None:
        self._stop = threading.Event()
        super().__init__(command, self._stop.is_set)
        self.starting, self.was_finished = errors.status("Starting"), False
        columns = BarColumn(20), TextColumn("{task.description}"), TimeRemainingColumn()
        self._progress = Progress(*columns, console=errors, refresh_per_second=4)
        self._task = self._progress.add_task("", total=1)

    @contextlib.contextmanager
    def training(self, run: "Run", folder: Path) -> Iterator[None]:
        self.starting.stop()
        with stop_requests(self._stop.set):
            say(f"Training {run.recipe.algo} on {run.recipe.env_id} in {folder}")
            with self._progress:
                yield
        if run.progress < 1:
            leave_unfinished(f"Stopped after {run.position.steps:,} steps.", folder, run.recipe)

    def show(self, run: "Run") -> None:
        self._progress.update(self._task, completed=run.progress, description=_summary(run))
        if not errors.is_terminal:
            super().show(run)

    def found_finished(self, run: "Run", folder: Path, mended: list[str]) -> None:
        self.starting.stop()
        self.was_finished = True
        for name in mended:
            say(f"Wrote {name} again, from the checkpoint.")
        done = f"{run.position.steps:,} steps in {run.position.seconds / 60:.1f} minutes"
        say(f"{folder} is finished: {done}. A larger --steps or --minutes goes on.")


def _summary(run: "Run") -> str:
    point = run.position.curve[-1]
    text = (
        f"{run.progress:4.0%} {run.position.steps:,} steps, "
        f"reward {point['mean_reward']:+.4f}, wins {point['win_rate']:.1%}"
    )
    for name in list(point)[list(point).index("win_rate") + 1 :]:
        text += f", {name.replace('_', ' ')} {point[name]:.3g}"
    return text


def leave_unfinished(text: str, folder: Path, recipe: Recipe) -> NoReturn:
    say(f"{text} Go on with: {resuming_command(folder, recipe)}")
    raise typer.Exit(_INTERRUPTED)


def resuming_command(folder: Path, recipe: Recipe) -> str:
    words = ["card-envs", "train", "--resume", str(folder), *_flags_for_code(recipe)]
    return " ".join(for_a_shell(without_secrets(each)) for each in words)


def _flags_for_code(recipe: Recipe) -> list[str]:
    """A stored name never runs code, so a command gives such names again."""
    words = [f"--network={recipe.network}"] if recipe.network else []
    for key, flag in AGENT_FLAGS.items():
        named = (recipe.env_options | recipe.settings).get(key)
        if runs_code(named, recipe.game):
            names: list[Any] = named if isinstance(named, list) else [named]
            words.append(flag + (named if isinstance(named, str) else _as_list(names)))
            words += ["--trust"] * any(isinstance(each, Trusted) for each in names)
    return words


def _as_list(names: list[str]) -> str:
    """Without quotes where it can be, since no two shells escape them alike."""
    return json.dumps(names) if re.search("[][,']", "".join(names)) else f"[{','.join(names)}]"
