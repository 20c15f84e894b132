"""The learning curve, as CSV and as a picture."""

import csv
import io
from pathlib import Path

from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter

from card_agents.evaluation import Evaluation
from card_agents.evaluation.intervals import UNBOUNDED
from card_agents.evaluation.results import Interval
from card_agents.kit import kit_for
from card_agents.storage.pictures import picture_of
from card_agents.storage.run_files import damaged, newest, read_json, write_file
from card_agents.storage.run_folder import CURVE_CSV, CURVE_PICTURE, RUN, RunFile
from card_agents.storage.text import read_text
from card_envs.core.game import Game

from .migration import figures_of

Point = dict[str, float]

_ALWAYS = {"steps", "seconds", "mean_reward", "win_rate"}
_LARGEST_CSV = 2**22


def point_of(result: Evaluation, steps: int, seconds: float, figures: tuple[str, ...]) -> Point:
    """The figures are exact where the game allows it."""
    return {
        "steps": steps,
        "seconds": round(seconds, 1),
        "mean_reward": result.exact.expected_reward if result.exact else result.mean_reward,
        "win_rate": result.exact.wins if result.exact else result.win_rate,
        **{name: result.figures[name].mean for name in figures},
    }


def bounds_of(game: Game) -> dict[str, Interval]:
    """The least and the most of each figure that a curve follows."""
    kit = kit_for(game)
    own = {name: kit.figure_bounds.get(name, UNBOUNDED) for name in kit.curve_figures}
    return {"mean_reward": game.reward_range, "win_rate": (0, 1), **own}


def read_csv(folder: Path) -> list[Point]:
    path = newest(folder / CURVE_CSV)
    rows = csv.DictReader(io.StringIO(read_text(path, "curve", _LARGEST_CSV), newline=None))
    try:
        curve = [
            {k: float(v) for k, v in row.items() if v != ""} for row in rows if any(row.values())
        ]
    except (ValueError, TypeError, csv.Error):
        raise damaged(path, f"has no row of numbers on line {rows.line_num}") from None
    if not curve or not all(point.keys() >= _ALWAYS for point in curve):
        raise damaged(path, f"needs rows with {', '.join(sorted(_ALWAYS))}")
    run = read_json(folder / RUN, RunFile)
    curve = [figures_of(point, run.format, run.algo) for point in curve]
    return sorted(curve, key=lambda point: point["steps"])


def _columns(curve: list[Point]) -> list[str]:
    return list(dict.fromkeys(name for point in reversed(curve) for name in point))


def write_csv(folder: Path, curve: list[Point]) -> None:
    text = io.StringIO()
    writer = csv.DictWriter(text, _columns(curve), lineterminator="\n")
    writer.writeheader()
    writer.writerows(curve)
    write_file(folder / CURVE_CSV, text.getvalue().encode())


def write_picture(folder: Path, curve: list[Point], title: str) -> None:
    names = [name for name in _columns(curve) if name not in ("steps", "seconds")]
    figure = Figure(figsize=(4.5 * len(names), 3.6), layout="constrained")
    figure.suptitle(title, parse_math=False)
    for axes, name in zip(figure.subplots(1, len(names)), names, strict=True):
        points = [(point["steps"], point[name]) for point in curve if name in point]
        axes.plot(*zip(*points, strict=True), ".-")
        axes.set(xlabel="steps", ylabel=name.replace("_", " "))
        axes.xaxis.set_major_formatter(EngFormatter())
        axes.grid(alpha=0.3)
    write_file(folder / CURVE_PICTURE, picture_of(figure))
