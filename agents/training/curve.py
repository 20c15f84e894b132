"""The learning curve, and its CSV file."""

import csv
import io
import math
import re
from pathlib import Path

from card_agents.evaluation import Evaluation
from card_agents.evaluation.intervals import UNBOUNDED
from card_agents.evaluation.results import Interval
from card_agents.kit import kit_for
from card_agents.storage.run_files import newest, read_json, write_file
from card_agents.storage.run_folder import CURVE_CSV, RUN, RunFile
from card_agents.storage.text import read_text
from card_envs.core.checks import BadInput, listed, plain_text, quoted
from card_envs.core.game import Game

from .migration import figures_of

Point = dict[str, float]

_ALWAYS = ("steps", "seconds", "mean_reward", "win_rate")
_MOST_TITLE_LINES = 10
_LARGEST_CSV = 2**26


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


def _read(path: Path, names: tuple[str, ...], all_columns: bool) -> list[Point]:
    """The rows below the first that has these names, in their order. An empty cell is left out."""
    lines = io.StringIO(read_text(path, "curve", _LARGEST_CSV), newline=None).readlines()
    # Where a spreadsheet parts the cells by semicolons, a comma is the decimal point.
    headers = (
        (number, mark, [cell.strip(' "\n').lower() for cell in line.split(mark)])
        for number, line in enumerate(lines[:_MOST_TITLE_LINES], 1)
        for mark in ",;\t"
    )
    found = next((each for each in headers if {*map(str.lower, names)} <= {*each[2]}), None)
    if not found:
        raise BadInput(f"the curve {path} needs a first line with the columns {listed(names)}")
    (first, mark, header), points = found, []
    for number, line in enumerate(lines[first:], first + 1):
        cells = next(csv.reader([line], delimiter=mark, skipinitialspace=True))
        row = dict(zip(header, cells, strict=False))
        wanted = {name: row.get(name.lower(), "") for name in (header if all_columns else names)}
        try:
            if any(cells[len(header) :]):
                raise ValueError("it has more cells than there are columns")
            point = {k: _number(v, mark) for k, v in wanted.items() if v.strip()}
        except ValueError as error:
            raise BadInput(f"line {number} of the curve {path} cannot be read: {error}") from None
        points.append({name: value for name, value in point.items() if math.isfinite(value)})
    if not (points := [point for point in points if point.keys() >= {*names}]):
        raise BadInput(f"the curve {path} needs rows with {listed(names)}")
    return sorted(points, key=lambda point: point[names[0]])


def _number(cell: str, mark: str) -> float:
    text = plain_text(cell).strip().replace("−", "-")
    if mark == ";" and re.fullmatch(r"-?[1-9]\d{0,2}[.,]\d{3}", text):
        raise ValueError(f"{quoted(cell)} may have thousands or decimals; part the cells by commas")
    try:
        return float(text.replace(",", ".") if mark == ";" else text)
    except ValueError:
        raise ValueError(f"{quoted(cell)} is not a plain number") from None


def read_csv(folder: Path) -> list[Point]:
    points, run = _read(newest(folder / CURVE_CSV), _ALWAYS, True), read_json(folder / RUN, RunFile)
    return [figures_of(point, run.format, run.algo) for point in points]


def read_columns(path: Path, along: str, name: str) -> list[Point]:
    """From a user's own file, whose other columns may hold anything."""
    points = _read(path, (along, name), False)
    if len({point[along] for point in points}) < len(points):
        raise BadInput(f"the curve {path} has the same {along} twice; give each run its own file")
    return points


def figures_in(curve: list[Point]) -> list[str]:
    return [name for name in _columns(curve) if name not in ("steps", "seconds")]


def _columns(curve: list[Point]) -> list[str]:
    return list(dict.fromkeys(name for point in reversed(curve) for name in point))


def write_csv(folder: Path, curve: list[Point]) -> None:
    text = io.StringIO()
    writer = csv.DictWriter(text, _columns(curve), lineterminator="\n")
    writer.writeheader()
    writer.writerows(curve)
    write_file(folder / CURVE_CSV, text.getvalue().encode())
