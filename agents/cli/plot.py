"""`card-envs plot`."""

from pathlib import Path
from typing import Annotated

import typer

from card_agents.storage.writing import check_free, write_new

from .one_run import say


def plot(
    runs: Annotated[
        list[Path], typer.Argument(metavar="RUN…", help="Run folders, or folders of them.")
    ],
    out: Annotated[Path, typer.Option(metavar="FILE", help="A new PNG, SVG or PDF file.")],
    by: Annotated[str, typer.Option(metavar="steps|time", help="The horizontal axis.")] = "steps",
    figure: Annotated[
        str, typer.Option(metavar="NAME", help="A column of curve.csv, such as win_rate.")
    ] = "mean_reward",
) -> None:
    """Draw the learning curves of runs on one chart."""
    from card_agents.storage.pictures import picture_of  # matplotlib is slow to load
    from card_agents.training.chart import chart_of

    out = out if out.suffix else out.with_suffix(".png")
    check_free(out)
    picture = picture_of(chart_of(runs, by, figure), out.suffix[1:].lower())
    say(f"Wrote {write_new(out, picture)}")
