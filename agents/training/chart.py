"""Learning curves on one chart. Runs that differ in their seeds alone share a band."""

import os
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import EngFormatter, PercentFormatter

from card_agents.evaluation import Evaluation
from card_agents.evaluation.intervals import UNBOUNDED, estimate_over_runs
from card_agents.storage.pictures import Picture
from card_agents.storage.run_files import read_json
from card_agents.storage.run_folder import EVALUATION, runs_in
from card_envs.core.checks import BadInput, check_choice, listed, quoted

from . import curve
from .measuring import of_the_house_player
from .recipe import Recipe, stored_recipe

_AXES = {"steps": ("steps", 1, "steps"), "time": ("seconds", 60, "minutes of training")}
_STYLES = {"optimum": "--"}


class Curve(NamedTuple):
    path: Path
    recipe: Recipe | None
    """None for a user's own file."""
    points: list[curve.Point]

    def is_beside(self, other: "Curve") -> bool:
        """Whether they are different seeds of one experiment."""
        if self.recipe and other.recipe:
            return self.recipe.seed != other.recipe.seed and self.recipe.is_like(other.recipe)
        paths = self.path.absolute(), other.path.absolute()
        return paths[0].parent == paths[1].parent and all(p.match("seed-*.csv") for p in paths)


def plot(runs: Any, figure: str, by: str) -> Picture:
    check_choice("by", by, tuple(_AXES))
    is_one = isinstance(runs, str | os.PathLike) or hasattr(runs, "folder")
    given = [Path(getattr(each, "folder", each)) for each in ([runs] if is_one else runs)]
    groups: list[list[Curve]] = []
    for path in {run.resolve(): run for each in given for run in _inside(each)}.values():
        new = _read(path, figure, _AXES[by][0])
        if home := next((group for group in groups if all(map(new.is_beside, group))), None):
            home.append(new)
        else:
            groups.append([new])
    if not groups:
        raise BadInput("give at least one run to plot")
    return drawn(groups, [figure], by)


def drawn(groups: list[list[Curve]], names: list[str], by: str = "steps") -> Picture:
    """A panel for each of the named figures."""
    picture = Picture((max(8, 5 * len(names)), 4.4 + 0.2 * len(groups)), layout="constrained")
    recipes, (column, unit, label) = [group[0].recipe for group in groups], _AXES[by]
    picture.suptitle(", ".join({each.env_id: 0 for each in recipes if each}), parse_math=False)
    marks = [mark for group in groups for mark in _marks(group).items()]
    legend: list[tuple[Any, str]] = []
    for axes, name in zip(picture.subplots(1, len(names), squeeze=False)[0], names, strict=True):
        lines = [_draw_group(axes, group, column, unit, name) for group in groups]
        legend = legend or [*zip(lines, _labels(groups), strict=True)]
        for who, value in dict.fromkeys(marks if name == "mean_reward" else ()):
            line = axes.axhline(value, color="black", linestyle=_STYLES.get(who, ":"), linewidth=1)
            legend.append((line, f"{who}, {value:+.4f}"))
        if len(groups) > 1:
            _focus(axes)
        axes.set_xlabel(label)
        axes.set_ylabel(name.replace("_", " "), parse_math=False)
        axes.locator_params("x", nbins=6)
        if by == "steps":
            axes.xaxis.set_major_formatter(EngFormatter(sep=""))
        if name.endswith("_rate"):
            axes.yaxis.set_major_formatter(PercentFormatter(1))
        axes.grid(alpha=0.3)
    box = picture.legend(*zip(*legend, strict=True), loc="outside lower center", frameon=False)
    for text in box.get_texts():
        text.set_parse_math(False)
    return picture


def _inside(path: Path) -> list[Path]:
    def seeds(folder: Path) -> list[Path]:
        return [*runs_in(folder), *sorted(folder.glob("seed-*.csv"))]

    return [run for each in [path, *sorted(path.glob("*/"))] for run in seeds(each)] or [path]


def _read(path: Path, name: str, along: str) -> Curve:
    if path.is_file() or path.suffix.lower() == ".csv":
        return Curve(path, None, curve.read_columns(path, along, name))
    recipe, points = stored_recipe(path)[0], curve.read_csv(path)
    if name not in points[-1]:
        known = listed(curve.figures_in(points))
        raise BadInput(f"the curve of {path} has no {quoted(name)}; the choices are {known}")
    return Curve(path, recipe, points)


def _draw_group(axes: Axes, group: list[Curve], column: str, unit: int, name: str) -> Any:
    """Over the stretch that every run of the group has."""
    curves = [
        np.array([(p[column] / unit, p[name]) for p in run.points if name in p]).T for run in group
    ]
    places = min((along for along, _ in curves), key=lambda along: along[-1])
    places = places[places >= max(along[0] for along, _ in curves)]
    bounds = curve.bounds_of(recipe.game) if (recipe := group[0].recipe) else {}
    values = np.array([np.interp(places, *each) for each in curves])
    figures = [estimate_over_runs(each, bounds.get(name, UNBOUNDED)) for each in values.T]
    (line,) = axes.plot(places, [each.mean for each in figures], ".-"[len(places) > 100 :])
    if len(group) > 1 and figures:
        lows, highs = np.array([each.interval for each in figures]).T
        axes.fill_between(places, lows, highs, color=line.get_color(), alpha=0.2, linewidth=0)
    return line


def _focus(axes: Axes) -> None:
    """Leave the first tenth of each run off the scale where it would flatten all that follows."""
    curves = [np.transpose(line.get_xydata()) for line in axes.lines]
    later = np.concatenate([y[x > x.max(initial=0) / 10] for x, y in curves])
    if later.size and 0 < (spread := np.ptp(later)) < np.ptp(axes.get_ylim()) / 3:
        axes.set_ylim(later.min() - spread / 4, later.max() + spread / 8)


def _labels(groups: list[list[Curve]]) -> list[str]:
    """The method, what sets a group apart from the others of that method, and its runs."""
    recipes = [recipe for group in groups if (recipe := group[0].recipe)]
    labels, names = [], [group[0].path.stem for group in groups]
    for group in groups:
        path, recipe = group[0].path.resolve(), group[0].recipe
        if len(group) > 1:
            is_together = len({run.path.resolve().parent for run in group}) == 1
            notes = [path.parent.name] * is_together
            notes.append(f"mean of {len(group)} seeds with its 95% interval")
        else:
            name = path.name if recipe else path.stem
            notes = [name if names.count(path.stem) < 2 else f"{path.parent.name}/{name}"]
        label = _method(recipe, recipes) if recipe else notes.pop(0)
        source = ", ".join(note for note in notes if note != label.split(" ")[0])
        labels.append(f"{label} ({source})" if source else label)
    return labels


def _method(recipe: Recipe, recipes: list[Recipe]) -> str:
    own, *peers = (
        {"id": each.env_id} | each.env_options | each.settings
        for each in [recipe, *recipes]
        if each.algo == recipe.algo
    )
    apart = [f"{k}={v}" for k, v in own.items() if any(peer.get(k) != v for peer in peers)]
    return " ".join([recipe.algo, *apart[:3]])


def _marks(group: list[Curve]) -> dict[str, float]:
    """The rewards of the best play and of the house player's, where they are known exactly."""
    recipe, marks = group[0].recipe, {}
    if recipe and (house := of_the_house_player(recipe, 1)) and (exact := house.exact):
        marks = {"optimum": exact.optimal_reward, house.agent: exact.expected_reward}
    elif recipe and (result := group[0].path / EVALUATION).exists():
        exact = read_json(result, Evaluation).exact
        marks = {"optimum": exact.optimal_reward} if exact else {}
    return {who: round(value, 6) for who, value in marks.items()}
