"""A game as a small JSON file."""

import json
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

from card_agents.files import read_text
from card_envs.core.cards import deck_text, parse_deck
from card_envs.core.checks import BadInput, check_choice, check_known, quoted
from card_envs.core.options import setup_for
from card_envs.registry import bare_id

FORMAT = 1
LARGEST_RECORD = 1024 * 1024

_REQUIRED = ("id", "deck", "moves")
_OPTIONAL = ("format", "options", "players", "forfeit")
_LINE = 96

# For each seat an agent's name, or None for a person.
Players = tuple[str | None, ...]


@dataclass(frozen=True)
class Record:
    env_id: str
    options: dict[str, Any]
    """The game's own options, without the seating."""
    players: Players
    deck: str
    moves: tuple[str, ...] = ()
    forfeit: bool = False
    """After the last move, the seat to act lost by an illegal action."""

    def encode(self) -> bytes:
        head = {"format": FORMAT, "id": self.env_id, "options": self.options}
        head |= {"players": self.players, "deck": self.deck}
        entries = [f'"{key}": {json.dumps(value)}' for key, value in head.items()]
        entries.append(f'"moves": {_in_lines(self.moves)}')
        if self.forfeit:
            entries.append('"forfeit": true')
        return ("{\n  " + ",\n  ".join(entries) + "\n}\n").encode()


def _in_lines(moves: tuple[str, ...]) -> str:
    lines: list[str] = []
    for move in map(json.dumps, moves):
        if lines and len(lines[-1]) + len(move) < _LINE:
            lines[-1] += f", {move}"
        else:
            lines.append(f"\n    {move}")
    return f"[{','.join(lines)}\n  ]" if lines else "[]"


def read_record(path: Path) -> Record:
    """Check all but the moves, which only a replay can."""
    text = read_text(path, "record", LARGEST_RECORD)
    try:
        return _record_of(_decode(text))
    except BadInput as error:
        raise BadInput(f"{path}: {error}") from None


def _decode(text: str) -> Any:
    try:
        return json.loads(text, object_pairs_hook=_each_key_once)
    except (ValueError, RecursionError) as error:
        raise BadInput(f"this is no record of a game, as it is not JSON: {error}") from None


def _each_key_once(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    entries: dict[str, Any] = {}
    for key, value in pairs:
        if key in entries:
            raise BadInput(f"{quoted(key)} is given twice")
        entries[key] = value
    return entries


def _record_of(entries: Any) -> Record:
    _check_outline(entries)
    env_id, options = bare_id(entries["id"]), entries.get("options", {})
    if not isinstance(options, dict):
        raise BadInput(f"'options' must be an object, not {quoted(options)}")
    check_known("option", options, [field.name for field in fields(setup_for(env_id).game)])
    game = setup_for(env_id, options).game
    forfeit = entries.get("forfeit", False)
    check_choice("'forfeit'", forfeit, (False, True))
    players = _players_of(entries.get("players", [None] * game.seats), game.seats)
    deck = deck_text(parse_deck(entries["deck"], game.cards))
    return Record(env_id, options, players, deck, _moves_of(entries["moves"]), forfeit)


def _check_outline(entries: Any) -> None:
    version = entries.get("format") if isinstance(entries, dict) else None
    if type(version) is not int or version < 1:
        raise BadInput(
            f"this is no record of a game: its 'format' must be a whole number, such as {FORMAT}, "
            f"not {quoted(version)}"
        )
    if version > FORMAT:
        raise BadInput(
            f"the record has format {quoted(version)}, and this card-envs reads up to format "
            f"{FORMAT}; upgrade card-envs"
        )
    for key in _REQUIRED:
        if key not in entries:
            raise BadInput(f"the record has no {key!r}")
    check_known("key", entries, _REQUIRED + _OPTIONAL)


def _players_of(names: Any, seats: int) -> Players:
    fits = isinstance(names, list) and len(names) == seats
    if not (fits and all(isinstance(name, str | None) for name in names)):
        raise BadInput(
            f"'players' must list an agent's name or null for each of {seats} seats, "
            f"not {quoted(names)}"
        )
    return tuple(names)


def _moves_of(moves: Any) -> tuple[str, ...]:
    if not isinstance(moves, list):
        raise BadInput(f"'moves' must be a list, not {quoted(moves)}")
    for number, move in enumerate(moves, start=1):
        if not isinstance(move, str):
            raise BadInput(f"move {number}, {quoted(move)}, must be text in quotes")
    return tuple(moves)
