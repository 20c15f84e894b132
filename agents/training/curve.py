"""The learning curve, as CSV and as a picture."""

import csv
import io
from pathlib import Path

from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter

from card_agents.evaluation import Evaluation
from card_agents.runs.folder import CURVE_CSV, CURVE_PICTURE
from card_agents.runs.storage import write_file

Point = dict[str, float]


def point_of(result: Evaluation, steps: int, seconds: float) -> Point:
    """The figures are exact where the game allows it."""
    return {
        "steps": steps,
        "seconds": round(seconds, 1),
        "mean_reward": result.exact.expected_reward if result.exact else result.mean_reward,
        "win_rate": result.exact.wins if result.exact else result.win_rate,
    }


def write_csv(folder: Path, curve: list[Point]) -> None:
    text = io.StringIO()
    writer = csv.DictWriter(text, list(curve[0]), lineterminator="\n")
    writer.writeheader()
    writer.writerows(curve)
    write_file(folder / CURVE_CSV, text.getvalue().encode())


def write_picture(folder: Path, curve: list[Point], title: str) -> None:
    figure = Figure(figsize=(9, 3.6), layout="constrained")
    figure.suptitle(title, parse_math=False)
    for axes, name in zip(figure.subplots(1, 2), ("mean_reward", "win_rate"), strict=True):
        axes.plot([point["steps"] for point in curve], [point[name] for point in curve], ".-")
        axes.set(xlabel="steps", ylabel=name.replace("_", " "))
        axes.xaxis.set_major_formatter(EngFormatter())
        axes.grid(alpha=0.3)
    picture = io.BytesIO()
    figure.savefig(picture, format="png", dpi=100)
    write_file(folder / CURVE_PICTURE, picture.getvalue())
