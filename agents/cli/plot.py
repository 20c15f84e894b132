"""`card-envs plot`."""

from pathlib import Path
from typing import Annotated

import typer

from card_agents.storage.writing import check_free, write_new, write_whole

from .console import say

_CREATOR = "drawn by card-envs plot"


def plot(
    runs: Annotated[
        list[Path], typer.Argument(metavar="RUN…", help="Run folders, folders of them, or CSVs.")
    ],
    out: Annotated[Path, typer.Option(metavar="FILE", help="A PNG, SVG or PDF file.")],
    by: Annotated[str, typer.Option(metavar="steps|time", help="The horizontal axis.")] = "steps",
    figure: Annotated[
        str, typer.Option(metavar="NAME", help="A column of curve.csv, such as win_rate.")
    ] = "mean_reward",
) -> None:
    """Draw the learning curves of runs on one chart."""
    from card_agents.storage.pictures import is_by, picture_of  # matplotlib is slow to load
    from card_agents.training import chart

    out = out if out.suffix else out.with_suffix(".png")
    if not (is_ours := is_by(_CREATOR, out)):
        check_free(out)
    picture = picture_of(chart.plot(runs, figure, by), out.suffix[1:].lower(), _CREATOR)
    if is_ours:
        write_whole(out, picture)
    say(f"Wrote {out if is_ours else write_new(out, picture)}")
