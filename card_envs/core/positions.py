"""What the games' written positions have in common."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from .checks import BadInput, check_known, plain_text, quoted, with_context
from .game import Game
from .log import entry_of
from .state import Position, State
from .strict_json import each_key_once, read_json

_STRAIGHT_QUOTES = str.maketrans("“”", '""')


def read_position(given: Any, game: Game) -> Position:
    """From a dict, the same as JSON, or a `Turn`."""
    if hasattr(given, "_position_in"):
        return given._position_in(game)
    with with_context("position"):
        return game.position_of(position_fields(given))


def as_read(given: Any, game: Game) -> dict[str, Any]:
    """A dict or its JSON, in a spelling that has one reading."""
    return read_position(given, game).as_read


def position_fields(given: Any) -> dict[str, Any]:
    if isinstance(given, str):
        try:
            given = read_json(plain_text(given).translate(_STRAIGHT_QUOTES))
        except BadInput as error:
            raise BadInput(f"{quoted(given)} {error}") from None
    if not isinstance(given, Mapping):
        raise BadInput(f"it must be a dict, or an object of JSON, and not {quoted(given)}")
    return each_key_once(given.items())


def check_keys(fields: Mapping[str, Any], needed: Collection[str], *optional: str) -> None:
    check_known("key", fields, [*needed, *optional])
    for key in needed:
        if key not in fields:
            raise BadInput(f"{key!r} is missing")


def cards_in(value: Any, name: str) -> str:
    """The text of some cards, which may be given as a list too."""
    plain = value.tolist() if isinstance(value, np.ndarray) else value
    parts = plain if isinstance(plain, list | tuple) else [plain]
    if not all(type(part) is int or isinstance(part, str | np.integer) for part in parts):
        raise BadInput(f"{name} must be cards as text, not {quoted(value)}")
    return " ".join(map(str, parts))


def list_in(value: Any, name: str) -> Sequence[Any]:
    if not isinstance(value, list | tuple):
        raise BadInput(f"{name} must be a list, not {quoted(value)}")
    return value


def dealt_from(game: Game, deck: Sequence[int]) -> Any:
    """The state at the start of a game with this deck."""
    state = game.blank_state()
    state.deck[:], state.stacked = deck, 1
    game.rules.start(state)
    return state


def position_after(game: Game, state: State, actions: Iterable[int], seat: int) -> Position:
    """Plays these legal, open actions on `state`."""
    log = []
    for action in actions:
        log.append(entry_of(action, int(state.seat), False))
        game.rules.apply(state, action)
    return Position(state, np.array(log, np.int32), seat)
