"""`card-envs train --seeds`: a run for each seed, and their mean."""

from collections.abc import Callable, Sequence
from dataclasses import asdict, replace
from pathlib import Path

from card_agents.evaluation.intervals import UNBOUNDED, estimate_over_runs
from card_agents.evaluation.results import Evaluation
from card_agents.kit import kit_for
from card_agents.runs.claiming import check_unused, create_folder, held
from card_agents.runs.folder import EVALUATION, SUMMARY, Findings, runs_in
from card_agents.runs.storage import read_json, write_json
from card_agents.training.recipe import Recipe, stored_recipe
from card_agents.training.side_by_side import Order, train_all

from .console import errors
from .one_run import leave_unfinished, progress_bars, say, stop_requests
from .report import print_seeds


def start(
    recipes: Sequence[Recipe],
    command: str,
    out: Path | None,
    device: str | None,
    load_files: Callable[[], None],
) -> None:
    """The same command again takes up the runs that it began."""
    begun = [stored_recipe(folder) for folder in runs_in(out)] if out else []
    if begun:
        recipes = [replace(each, deterministic=begun[0][0].deterministic) for each in recipes]
    if out and not (begun and all(recipe in recipes for recipe, _ in begun)):
        check_unused(out)
    earlier = {recipe.seed: commands for recipe, commands in begun}
    first = recipes[0]
    with errors.status("Starting"):
        from card_agents.training.run import Run

        Run(first, [], None, device).trainer.close()  # checks the input, and compiles for all
    parent = create_folder(f"{first.env_id}-{first.algo}", out)
    orders = [
        Order(each, [*earlier.get(each.seed, ()), command], parent / f"seed-{each.seed}")
        for each in recipes
    ]
    for recipe, commands, folder in orders:
        if recipe.seed not in earlier:
            check_unused(folder)
            folder.mkdir(exist_ok=True)
            recipe.write(folder, commands)
    carry_out(orders, parent, device, load_files)


def carry_out(
    orders: Sequence[Order], parent: Path, device: str | None, load_files: Callable[[], None]
) -> None:
    first = orders[0].recipe
    with held(parent):
        say(f"Training {first.algo} on {first.env_id} with {len(orders)} seeds in {parent}")
        (parent / SUMMARY).unlink(missing_ok=True)
        for recipe, commands, folder in orders:
            with held(folder):  # or a run that waits for a core would keep its old length
                recipe.write_length(folder, commands)
        with stop_requests() as stop, progress_bars() as show:
            train_all(
                *(orders, device, load_files, stop.is_set),
                show=lambda order, status: show(f"seed {order.recipe.seed}: ", status),
            )
        if stop.is_set():
            leave_unfinished("Stopped.", parent, first)
        _sum_up(orders, parent)
    say(f"The agents are in {parent}")


def _sum_up(orders: Sequence[Order], parent: Path) -> None:
    from card_agents.training import curve

    game = orders[0].recipe.game
    results = [read_json(order.folder / EVALUATION, Evaluation) for order in orders]
    points = [curve.point_of(each, 0, 0, kit_for(game).curve_figures) for each in results]
    bounds = curve.bounds_of(game)
    for order, point in zip(orders, points, strict=True):
        findings = read_json(order.folder / EVALUATION, Findings).findings
        point |= findings
        bounds |= dict.fromkeys(findings, UNBOUNDED)
    values = {name: [point[name] for point in points] for name in bounds}
    means = {name: estimate_over_runs(values[name], bounds[name]) for name in bounds}
    seeds = [order.recipe.seed for order in orders]
    figures = {name: asdict(means[name]) | {"runs": values[name]} for name in bounds}
    write_json(parent / SUMMARY, {"seeds": seeds, **figures})
    print_seeds(results[0], seeds, values, means)
