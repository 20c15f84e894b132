"""The arguments that several commands share."""

from pathlib import Path
from typing import Annotated, Any

import typer

from card_agents.players.catalog.names import count_in

EnvId = Annotated[str, typer.Argument(metavar="ID", help="An env id; `card-envs list` has all.")]
Options = Annotated[
    list[str] | None,
    typer.Option("--option", metavar="KEY=VALUE", help="An option of the env. May be repeated."),
]
Settings = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="KEY=VALUE", help="A setting of the agent. May be repeated."),
]


def count_option(help: str) -> Any:
    return typer.Option(metavar="N", help=help, parser=_read_count)


def _read_count(text: str) -> int:
    number = count_in(text)
    return int(text) if number is None else number


Trust = Annotated[bool, typer.Option("--trust", help="Let a zip or a pickle run code as it loads.")]
Episodes = Annotated[int | None, count_option("How many deals.")]
FirstSeed = Annotated[int, typer.Option(metavar="N", help="The first deal's seed.")]
DecksFile = Annotated[
    Path | None,
    typer.Option("--decks", metavar="FILE", help="Your own deals, one a line, or as JSON."),
]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON, not tables.")]
Workers = Annotated[
    int | None, typer.Option(metavar="N", help="Processes. [default: all for slow agents]")
]
Ray = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="A Ray cluster; `local` starts one.")
]
Checkpoint = Annotated[
    Path | None,
    typer.Option(metavar="DIR", help="Keep finished games here, so that a rerun plays the rest."),
]
Transcripts = Annotated[
    Path | None,
    typer.Option(metavar="FILE.jsonl", help="Write each choice as a chat; 100 deals unless told."),
]
Opponents = Annotated[
    list[str] | None,
    typer.Option(
        metavar="NAME", help="For all other seats, or once for each. [default: the house player]"
    ),
]
Agents = Annotated[
    list[str] | None,
    typer.Option(metavar="NAME…", help="Names, folders, FILE.py:NAME or zips. [default: all]"),
]
