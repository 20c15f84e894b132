"""The arguments that several commands share."""

import json
from typing import Annotated, Any

import typer

from card_envs.checks import quoted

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


def read_pairs(flag: str, pairs: list[str] | None) -> dict[str, Any]:
    values = {}
    for pair in pairs or ():
        key, equals, text = (part.strip() for part in pair.partition("="))
        if not (key and equals):
            raise ValueError(f"{flag} takes KEY=VALUE, not {quoted(pair)}")
        if key in values:
            raise ValueError(f"{flag} gives {quoted(key)} twice")
        values[key] = _read_value(text)
    return values


def _read_value(text: str) -> Any:
    if text.lower() in _WORDS:
        return _WORDS[text.lower()]
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return text
