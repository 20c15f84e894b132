"""The curves of several runs on one chart. Runs that differ in their seeds alone share a band."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, PercentFormatter

from card_agents.evaluation import Evaluation, evaluate
from card_agents.evaluation.intervals import UNBOUNDED, estimate_over_runs
from card_agents.kit import kit_for
from card_agents.storage.run_files import read_json
from card_agents.storage.run_folder import EVALUATION, runs_in
from card_envs.core.checks import BadInput, check_choice, listed, quoted
from card_envs.registry import setup_for

from . import curve
from .recipe import Recipe, stored_recipe

_AXES = {"steps": ("steps", 1, "steps"), "time": ("seconds", 60, "minutes of training")}


class _Run(NamedTuple):
    folder: Path
    recipe: Recipe
    points: list[curve.Point]


def chart_of(folders: Sequence[Path], by: str, name: str) -> Figure:
    check_choice("--by", by, tuple(_AXES))
    groups = _grouped([_read(folder, name) for folder in _all_runs(folders)])
    figure = Figure(figsize=(8, 4.6 + 0.2 * len(groups)), layout="constrained")
    axes, (column, unit, label) = figure.subplots(), _AXES[by]
    lines = [_draw_group(axes, group, column, unit, name) for group in groups]
    labels = _labels(groups)
    optima = {_optimum(group) for group in groups if name == "mean_reward"}
    for optimum in sorted(each for each in optima if each is not None):
        lines.append(axes.axhline(optimum, color="black", linestyle="--", linewidth=1))
        labels.append(f"optimum, {optimum:+.4f}")
    _focus(axes)
    axes.set(xlabel=label, ylabel=name.replace("_", " "))
    axes.set_title(", ".join(dict.fromkeys(g[0].recipe.env_id for g in groups)), parse_math=False)
    if by == "steps":
        axes.xaxis.set_major_formatter(EngFormatter())
    if name.endswith("_rate"):
        axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.grid(alpha=0.3)
    for text in figure.legend(lines, labels, loc="outside lower center", frameon=False).get_texts():
        text.set_parse_math(False)
    return figure


def _all_runs(folders: Sequence[Path]) -> list[Path]:
    def inside(folder: Path) -> list[Path]:
        deeper = [run for each in sorted(folder.glob("*/")) for run in runs_in(each)]
        return [*runs_in(folder), *deeper] or [folder]

    return list({run.resolve(): run for folder in folders for run in inside(folder)}.values())


def _read(folder: Path, name: str) -> _Run:
    recipe, points = stored_recipe(folder)[0], curve.read_csv(folder)
    if name not in points[-1]:
        known = listed(each for each in points[-1] if each not in ("steps", "seconds"))
        raise BadInput(f"the curve of {folder} has no {quoted(name)}; the choices are {known}")
    return _Run(folder, recipe, [point for point in points if name in point])


def _grouped(runs: list[_Run]) -> list[list[_Run]]:
    groups: list[list[_Run]] = []
    for run in runs:
        for group in groups:
            is_new = all(each.recipe.seed != run.recipe.seed for each in group)
            if is_new and group[0].recipe.is_like(run.recipe):
                group.append(run)
                break
        else:
            groups.append([run])
    return groups


def _draw_group(axes: Axes, group: list[_Run], column: str, unit: int, name: str) -> Any:
    """As far as every run of the group has come."""
    curves = [np.array([(p[column] / unit, p[name]) for p in run.points]).T for run in group]
    places = min((along for along, _ in curves), key=lambda along: along[-1])
    bounds = curve.bounds_of(group[0].recipe.game).get(name, UNBOUNDED)
    values = np.array([np.interp(places, *each) for each in curves])
    figures = [estimate_over_runs(each, bounds) for each in values.T]
    (line,) = axes.plot(places, [each.mean for each in figures], ".-")
    if len(group) > 1:
        lows, highs = np.array([each.interval for each in figures]).T
        axes.fill_between(places, lows, highs, color=line.get_color(), alpha=0.2, linewidth=0)
    return line


def _focus(axes: Axes) -> None:
    """Leave the untrained start out where it would flatten all that follows."""
    later = np.concatenate([np.asarray(line.get_ydata())[1:] for line in axes.lines])
    if later.size and 0 < (spread := np.ptp(later)) < np.ptp(axes.get_ylim()) / 5:
        axes.set_ylim(later.min() - spread / 2, later.max() + spread / 4)


def _labels(groups: list[list[_Run]]) -> list[str]:
    """The method, what sets a group apart from the others of that method, and its runs."""
    recipes = [group[0].recipe for group in groups]
    choices = [{"id": each.env_id} | each.env_options | each.settings for each in recipes]
    labels = []
    for group, recipe, own in zip(groups, recipes, choices, strict=True):
        peers = [f for f, r in zip(choices, recipes, strict=True) if r.algo == recipe.algo]
        apart = [f"{k}={v}" for k, v in own.items() if any(peer.get(k) != v for peer in peers)]
        folders = {run.folder.absolute().parent for run in group}
        if len(group) == 1:
            notes = [group[0].folder.resolve().name]
        else:
            notes = [folders.pop().name] if len(folders) == 1 else []
            notes.append(f"mean of {len(group)} seeds with its 95% interval")
        label = " ".join([recipe.algo, *apart[:3]])
        source = ", ".join(note for note in notes if note != recipe.algo)
        labels.append(f"{label} ({source})" if source else label)
    return labels


def _optimum(group: list[_Run]) -> float | None:
    recipe = group[0].recipe
    finished = [run.folder / EVALUATION for run in group if (run.folder / EVALUATION).exists()]
    opponent = setup_for(recipe.env_id, recipe.env_options).opponent
    if finished:
        exact = read_json(finished[0], Evaluation).exact
    elif kit_for(recipe.game).exact and opponent in recipe.game.compiled_opponents:
        exact = evaluate("random", recipe.env_id, episodes=1, env_options=recipe.env_options).exact
    else:
        exact = None
    return round(exact.optimal_reward, 6) if exact else None
