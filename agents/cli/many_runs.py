"""`card-envs train --seeds`: a run for each seed, and their mean."""

import os
import signal
import traceback
from concurrent.futures import BrokenExecutor
from contextlib import ExitStack
from dataclasses import asdict, dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

from card_agents.evaluation.cores import THREADS_VARIABLE, core_count
from card_agents.evaluation.intervals import UNBOUNDED, estimate_over_runs
from card_agents.evaluation.results import Evaluation
from card_agents.kit import kit_for
from card_agents.kit.tables import Table, show
from card_agents.processes import STOP_SIGNALS, handling, in_workers, stop_requests
from card_agents.storage.claiming import GO_ON, check_unused, create_folder, held
from card_agents.storage.run_files import read_json, write_json
from card_agents.storage.run_folder import EVALUATION, SUMMARY, runs_in
from card_agents.training.launch import train
from card_agents.training.new_or_resumed import check_kept, recipe_for
from card_agents.training.recipe import Recipe, in_step, stored_recipe
from card_envs.core.checks import BadInput
from card_envs.core.game import Game

from .console import errors, output, say
from .one_run import Log, leave_unfinished


def start(arguments: dict[str, Any], seeds: list[int], command: str, out: Path | None) -> None:
    """The same command again takes up the runs that it began."""
    recipes = [recipe_for(arguments | {"seed": seed})[0] for seed in seeds]
    begun = [stored_recipe(folder)[0] for folder in runs_in(out)] if out else []
    if begun:
        recipes = [replace(each, deterministic=begun[0].deterministic) for each in recipes]
    if out and not (begun and all(recipe in recipes for recipe in begun)):
        check_unused(out)
    first = recipes[0]
    with errors.status("Starting"):
        from card_agents.training.run import Run

        # This checks the input, and compiles for all.
        Run(first, [], None, arguments["device"]).trainer.close()
    parent = create_folder(f"{first.env_id}-{first.algo}", out)
    runs = {parent / f"seed-{each.seed}": each for each in recipes}
    _carry_out(runs, parent, command, arguments)


def resume(arguments: dict[str, Any], seeds: list[int] | None, command: str, parent: Path) -> None:
    runs = in_step({run: recipe_for(arguments | {"resume": run})[0] for run in runs_in(parent)})
    check_kept({"--seeds": (set(seeds) if seeds else None, {each.seed for each in runs.values()})})
    first, *others = runs.values()
    if not all(map(first.is_like, others)):
        raise BadInput(f"the runs in {parent} differ in more than their seeds; resume each alone")
    _carry_out(runs, parent, command, arguments | {"exact": first.exact})


def _carry_out(
    runs: dict[Path, Recipe], parent: Path, command: str, arguments: dict[str, Any]
) -> None:
    first, go_on = next(iter(runs.values())), parent / GO_ON
    workers, failures = min(core_count(), len(runs)), []
    process, here, cores = os.getpid(), Path.cwd(), core_count() // workers
    stop = partial(go_on.unlink, missing_ok=True)

    def train_one(run: Path, seed: int) -> str | None:
        if os.getpid() != process:
            os.chdir(here)
            os.environ[THREADS_VARIABLE] = str(cores)
            signal.signal(signal.SIGINT, signal.SIG_IGN)  # on Windows it is not inherited
        log = Log(command, lambda: not go_on.exists(), f"seed {seed}: ")
        return None if log.should_stop() else _failure_of(run, arguments | {"monitor": log})

    with held(parent), ExitStack() as stack:
        go_on.touch()
        stack.callback(stop)
        with stop_requests(stop):
            _write_recipes(runs, parent)
            tasks = [partial(train_one, folder, recipe.seed) for folder, recipe in runs.items()]
            with handling(STOP_SIGNALS, signal.SIG_IGN):  # which the workers inherit
                results = in_workers(tasks, workers)
            say(f"Training {first.algo} on {first.env_id} with {len(runs)} seeds in {parent}")
            try:
                failures = [*filter(None, results)]
            except (BrokenExecutor, KeyboardInterrupt):
                if go_on.exists():  # or else it is a second Ctrl-C
                    failures = [f"a run's process has died; go on with --resume {parent}"]
        if failures:
            raise BadInput("\n".join(failures))
        if not go_on.exists():
            leave_unfinished("Stopped.", parent, first)
        _sum_up(runs, parent)
    say(f"The agents are in {parent}")


def _write_recipes(runs: dict[Path, Recipe], parent: Path) -> None:
    """All at the start, so that a run which still waits for a core can be resumed too."""
    (parent / SUMMARY).unlink(missing_ok=True)
    begun = runs_in(parent)
    for folder, recipe in runs.items():
        if folder in begun:
            with held(folder):
                recipe.write_length(folder)
        else:
            check_unused(folder)
            folder.mkdir(exist_ok=True)
            recipe.write(folder, [])


def _failure_of(run: Path, arguments: dict[str, Any]) -> str | None:
    """Trains it, and returns why that failed, since an error would end the other runs too."""
    from joblib import parallel_config

    try:
        with parallel_config("loky"):  # or a worker's evaluations would get only threads
            partial(train, **arguments)(resume=run, out=None)
    except (BadInput, OSError) as error:
        return f"the run in {run} failed: {error}"
    except Exception:
        return f"the run in {run} failed:\n{traceback.format_exc()}"
    return None


@dataclass(frozen=True)
class _Final(Evaluation):
    """A run's `evaluation.json`."""

    findings: dict[str, float] = field(default_factory=dict)
    pool: "_Final | None" = None


def _sum_up(runs: dict[Path, Recipe], parent: Path) -> None:
    game, seeds = next(iter(runs.values())).game, [recipe.seed for recipe in runs.values()]
    results = [read_json(folder / EVALUATION, _Final) for folder in runs]
    on_pool = [each.pool for each in results if each.pool]
    pool = {"pool": _report_means(on_pool, game, seeds)} if on_pool else {}
    write_json(parent / SUMMARY, {"seeds": seeds, **_report_means(results, game, seeds), **pool})


def _report_means(results: list[_Final], game: Game, seeds: list[int]) -> dict[str, Any]:
    """Prints them, and returns them for the summary."""
    from card_agents.training import curve

    first, own = results[0], kit_for(game).curve_figures
    points = [curve.point_of(each, 0, 0, own) | each.findings for each in results]
    bounds = curve.bounds_of(game) | dict.fromkeys(first.findings, UNBOUNDED)
    values = {name: [point[name] for point in points] for name in bounds}
    means = {name: estimate_over_runs(values[name], bounds[name]) for name in bounds}
    source, columns = "Exact figures" if first.exact else f"{first.episodes:,} deals a run", []
    for name, mean in means.items():
        form = {"mean_reward": "+.4f", "win_rate": ".1%"}.get(name, ",.4g")
        cells = {f"seed {n}": f"{each:{form}}" for n, each in zip(seeds, values[name], strict=True)}
        columns.append(cells | {"mean": mean.text(form)})
    heading = f"{source}, and their mean with its 95% interval over the seeds:"
    show([first.title, heading, Table("", [n.replace("_", " ") for n in means], columns)], output)
    deals = {"deals": first.provenance["deals"]} if "deals" in first.provenance else {}
    return deals | {name: asdict(means[name]) | {"runs": values[name]} for name in bounds}
