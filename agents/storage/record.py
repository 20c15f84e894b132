"""A game as a small JSON file."""

import json
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Annotated, Any

import msgspec

from card_envs.core.checks import BadInput, check_known, with_context, without_secrets
from card_envs.core.decks import deck_text, parse_deck
from card_envs.core.positions import as_read
from card_envs.registry import setup_for, stored_id

from .formats import decode
from .text import read_text

FORMAT = 2
LARGEST_RECORD = 1024 * 1024

# For each seat an agent's whole name, which has no key in it, or None for a person.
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
    position: dict[str, Any] | None = None
    """Where the game starts, in place of a deck."""
    seed: int = 0
    """Deals what the position leaves unknown."""

    def encode(self) -> bytes:
        return f"{self.text(indent=2)}\n".encode()

    def text(self, indent: int | None = None) -> str:
        fields: dict[str, Any] = {"format": FORMAT, "id": self.env_id, "options": self.options}
        fields["players"] = self.players
        if self.position:
            game = setup_for(self.env_id, self.options).game
            fields |= {"position": as_read(self.position, game), "seed": self.seed}
        else:
            fields["deck"] = self.deck
        fields["moves"] = self.moves
        if self.forfeit:
            fields["forfeit"] = True
        return json.dumps(fields, indent=indent)


class _Stored(msgspec.Struct, forbid_unknown_fields=True):
    format: int
    id: str
    moves: tuple[str, ...]
    deck: str | list[str] = ""
    position: dict[str, Any] | None = None
    seed: Annotated[int, msgspec.Meta(ge=0)] | None = None
    options: dict[str, Any] = msgspec.field(default_factory=dict)
    players: Players | None = None
    forfeit: bool = False


def read_record(path: Path) -> Record:
    return parse_record(read_text(path, "record", LARGEST_RECORD), str(path))


def parse_record(text: str, place: str) -> Record:
    """Check all but the moves, which only a replay can."""
    try:
        stored = decode(text, _Stored, FORMAT)
    except BadInput as error:
        raise BadInput(f"the record {place} {error}") from None
    with with_context(place):
        return _record_of(stored)


def _record_of(stored: _Stored) -> Record:
    env_id = stored_id(stored.id)
    check_known("option", stored.options, asdict(setup_for(env_id).game))
    game = setup_for(env_id, stored.options).game
    players = (None,) * game.seats if stored.players is None else stored.players
    if len(players) != game.seats:
        raise BadInput(f"'players' must list a name or null for each of {game.seats} seats")
    players = tuple(name and without_secrets(name) for name in players)
    record = Record(env_id, stored.options, players, "", stored.moves, stored.forfeit)
    if stored.deck and stored.position is stored.seed is None:
        return replace(record, deck=deck_text(parse_deck(stored.deck, game), game))
    if stored.deck or stored.position is None or stored.seed is None:
        raise BadInput("a record needs either a 'deck', or a 'position' with a 'seed'")
    with with_context("position"):
        position = getattr(game, "position_as_recorded", dict)(stored.position)
    return replace(record, position=as_read(position, game), seed=stored.seed)
