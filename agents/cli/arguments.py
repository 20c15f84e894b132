"""The arguments that several commands share."""

import json
import re
from decimal import Decimal
from pathlib import Path
from typing import Annotated, Any

import typer

from card_envs.core.checks import BadInput, quoted

EnvId = Annotated[str, typer.Argument(metavar="ID", help="An env id; `card-envs list` has all.")]
Options = Annotated[
    list[str] | None,
    typer.Option("--option", metavar="KEY=VALUE", help="An option of the env. May be repeated."),
]
Settings = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="KEY=VALUE", help="A setting of the agent. May be repeated."),
]

_WORDS = {"true": True, "false": False, "none": None, "null": None}
_LIST_OF_NAMES = re.compile(r"\[([^][]*)\]")
_COUNT = re.compile(r"\d{1,3}([,_]\d{3})+|\d+(\.\d+)?[eE]\+?\d{1,2}")


def count_option(help: str) -> Any:
    return typer.Option(metavar="N", help=help, parser=_read_count)


def _read_count(text: str) -> int:
    """As people write large numbers too: 1e6, 2.5e6, 1_000_000 or 1,000,000."""
    number = _count_in(text)
    return int(text) if number is None else number


def _count_in(text: str) -> int | None:
    number = Decimal(text.replace(",", "")) if _COUNT.fullmatch(text) else None
    return int(number) if number is not None and number == int(number) else None


def read_pairs(flag: str, pairs: list[str] | None) -> dict[str, Any]:
    values = {}
    for pair in pairs or ():
        key, equals, text = (part.strip() for part in pair.partition("="))
        if not (key and equals):
            raise BadInput(f"{flag} takes KEY=VALUE, not {quoted(pair)}")
        if key in values:
            raise BadInput(f"{flag} gives {quoted(key)} twice")
        values[key] = _read_value(text)
    return values


def _read_value(text: str) -> Any:
    if text.lower() in _WORDS:
        return _WORDS[text.lower()]
    if "," not in text and (count := _count_in(text)) is not None:
        return count
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        names = _LIST_OF_NAMES.fullmatch(text)
        return [each.strip(" '") for each in names[1].split(",")] if names else text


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
