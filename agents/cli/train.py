"""`card-envs train`."""

import contextlib
import shlex
import signal
import sys
import threading
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from rich.progress import BarColumn, Progress, TextColumn, TimeRemainingColumn

from card_agents.catalog import check_stored
from card_agents.runs.claiming import check_unused, create_folder, held
from card_agents.runs.folder import EVALUATION, RUN, RunFile, read_run
from card_agents.runs.storage import damaged, read_json
from card_agents.training.recipe import Recipe, check_length, make_recipe
from card_envs.core.checks import BadInput, trusted

from .arguments import Options, Trust, count_option, read_pairs
from .console import errors, output, plain
from .lineup import load_files
from .person import env_options
from .report import print_results

if TYPE_CHECKING:
    from card_agents.training.run import Run

_DEFAULT_ID = "TenAndHalf-v0"
_INTERRUPTED = 130


def train(
    env_id: Annotated[
        str | None, typer.Argument(metavar="[ID]", help=f"An env id. [default: {_DEFAULT_ID}]")
    ] = None,
    algo: Annotated[
        str | None, typer.Option(metavar="NAME", help="The method; `card-envs list` has all.")
    ] = None,
    steps: Annotated[int | None, count_option("The run's whole length.")] = None,
    minutes: Annotated[float | None, typer.Option(metavar="M", help="The same in time.")] = None,
    seed: Annotated[int | None, typer.Option(metavar="N", help="[default: 0]")] = None,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="The run's folder. [default: under runs/]")
    ] = None,
    resume: Annotated[Path | None, typer.Option(metavar="DIR", help="Go on with a run.")] = None,
    option: Options = None,
    setting: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="KEY=VALUE", help="A setting of the method."),
    ] = None,
    teacher: Annotated[
        str | None, typer.Option(metavar="NAME", help="The agent that `imitate` learns from.")
    ] = None,
    trust: Trust = False,
) -> None:
    """Train an agent, and evaluate it against the house player."""
    options = env_options(option, trust)
    changes = read_pairs("--set", setting) | ({"teacher": teacher} if teacher else {})
    if "teacher" in changes:
        changes["teacher"] = trusted(changes["teacher"], trust)
    load_files(each for each in (teacher, options.get("opponent")) if isinstance(each, str))
    command = shlex.join(["card-envs", "train", *[a for a in sys.argv[1:] if a != "train"]])
    if resume is None:
        recipe = make_recipe(
            env_id or _DEFAULT_ID, options, algo, seed or 0, changes, steps, minutes
        )
        _start(recipe, command, out)
        return
    recipe, commands = _recipe_of(resume, steps, minutes)
    given: dict[str, tuple[Any, Any]]
    given = {
        "ID": (env_id, recipe.env_id),
        "--algo": (algo, recipe.algo),
        "--seed": (seed, recipe.seed),
    }
    given["--out"] = (out and out.resolve(), resume.resolve())
    given |= {f"--option {k}": (value, recipe.env_options.get(k)) for k, value in options.items()}
    given |= {f"--set {k}": (value, recipe.settings.get(k)) for k, value in changes.items()}
    for flag, (new, kept) in given.items():
        if new not in (None, kept):
            raise BadInput(f"a resumed run keeps its {flag}; only its length may change")
    for name, stored, typed, flag in (
        ("opponent", recipe.env_options, options, "--option opponent=NAME"),
        ("teacher", recipe.settings, changes, "--teacher"),
    ):
        if typed.get(name) is None:
            check_stored(stored.get(name), recipe.game, f"it again with {flag}")
        else:
            stored[name] = typed[name]  # the same name, but perhaps trusted
    _resume(recipe, [*commands, command], resume)


def _recipe_of(folder: Path, steps: int | None, minutes: float | None) -> tuple[Recipe, list[str]]:
    read_run(folder)
    run = read_json(folder / RUN, RunFile)
    if steps is None and minutes is None:
        steps, minutes = run.steps, run.minutes
    else:
        check_length(steps, minutes)
    try:
        stored = run.env_id, run.env_options, run.algo, run.seed, run.settings
        return make_recipe(*stored, steps, minutes, resumed=True), run.commands
    except BadInput as error:
        raise damaged(folder / RUN, f"has a wrong value: {error}") from None


def _start(recipe: Recipe, command: str, out: Path | None) -> None:
    if out is not None:
        check_unused(out)
    run = _prepare(recipe, [command], None)
    folder = create_folder(f"{recipe.env_id}-{recipe.algo}", out)
    with held(folder):
        check_unused(folder)
        _carry_out(run, folder)


def _resume(recipe: Recipe, commands: list[str], folder: Path) -> None:
    with held(folder):
        run = _prepare(recipe, commands, folder)
        if run.progress >= 1 and (folder / EVALUATION).exists():
            for name in run.mend(folder):
                output.print(f"Wrote {name} again, from the checkpoint.")
            done = f"{run.position.steps:,} steps in {run.position.seconds / 60:.1f} minutes"
            output.print(
                plain(f"{folder} is finished: {done}. A larger --steps or --minutes goes on."),
                soft_wrap=True,
            )
            return
        _carry_out(run, folder)


def _prepare(recipe: Recipe, commands: list[str], resumed: Path | None) -> "Run":
    with errors.status("Starting"):
        from card_agents.training.run import Run

        return Run(recipe, commands, resumed)


def _carry_out(run: "Run", folder: Path) -> None:
    recipe = run.recipe
    output.print(plain(f"Training {recipe.algo} on {recipe.env_id} in {folder}"), soft_wrap=True)
    with contextlib.closing(run.trainer):
        with _stop_requests() as stop, _progress_bar(run) as show:
            run.train(folder, stop.is_set, show)
        if run.progress < 1:
            hint = f"card-envs train --resume {shlex.quote(str(folder))}"
            output.print(
                plain(f"Stopped after {run.position.steps:,} steps. Go on with: {hint}"),
                soft_wrap=True,
            )
            raise typer.Exit(_INTERRUPTED)
        result, findings = run.finish(folder)
    print_results([result])
    for name, value in findings.items():
        output.print(f"{name.replace('_', ' ')}: {value:,.6g}")
    output.print(plain(f"The agent is in {folder}"), soft_wrap=True)


@contextlib.contextmanager
def _stop_requests() -> Iterator[threading.Event]:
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
def _progress_bar(run: "Run") -> Iterator[Any]:
    """A bar in a terminal. A log gets a line for each point of the curve instead."""
    columns = BarColumn(20), TextColumn("{task.description}"), TimeRemainingColumn()
    points_shown = 0
    with Progress(*columns, console=errors, refresh_per_second=4) as progress:
        task = progress.add_task("", total=1)

        def show() -> None:
            nonlocal points_shown
            curve = run.position.curve
            text = (
                f"{run.progress:4.0%} {run.position.steps:,} steps, "
                f"reward {curve[-1]['mean_reward']:+.4f}, wins {curve[-1]['win_rate']:.1%}"
            )
            progress.update(task, completed=run.progress, description=text)
            if not errors.is_terminal and len(curve) > points_shown:
                errors.print(text)
            points_shown = len(curve)

        yield show
