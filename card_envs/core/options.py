"""Turns an env's keyword arguments into a game and the settings of its tables."""

from dataclasses import dataclass, fields
from pkgutil import resolve_name
from typing import Any

from .checks import check_choice, check_known, trusted
from .game import Game, Observation, Rules

ON_ILLEGAL = ("lose", "ignore", "raise")


@dataclass(frozen=True)
class Setup:
    game: Game
    seat: int | None
    opponent: Any
    on_illegal: str


def read_options(game: str | type[Game], options: dict[str, Any], trust: bool = False) -> Setup:
    """`game` is a class, or its name as "module:Class"."""
    game_type = _game_type(game)
    own = [field.name for field in fields(game_type)]
    seating = ["seat", "opponent"] if game_type.rules.seats > 1 else []
    check_known("option", options, [*own, *seating, "on_illegal"])
    chosen = game_type(**{name: options[name] for name in own if name in options})
    if len(chosen.cards) != chosen.rules.deck_size:
        raise TypeError(f"{chosen.name} needs as many `cards` as its rules' deck_size")
    seat, on_illegal = options.get("seat", 0), options.get("on_illegal", "lose")
    check_choice("seat", seat, (*range(chosen.seats), None))
    check_choice("on_illegal", on_illegal, ON_ILLEGAL)
    opponent = options.get("opponent", chosen.compiled_opponents[-1]) if seating else None
    return Setup(chosen, seat, trusted(opponent, trust), on_illegal)


def _game_type(game: str | type[Game]) -> type[Game]:
    found = resolve_name(game) if isinstance(game, str) else game
    if not (isinstance(found, type) and issubclass(found, Game)):
        raise TypeError(f"{game!r} is no subclass of card_envs.new_game.Game")
    for name, kind in (("rules", Rules), ("observation", Observation)):
        if not isinstance(getattr(found, name, None), kind):
            raise TypeError(f"{found.name} needs `{name} = {kind.__name__}(…)`")
    return found
