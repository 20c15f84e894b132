"""Turns an env's keyword arguments into a game and the settings of its tables."""

from dataclasses import dataclass, fields
from importlib import import_module
from typing import Any

from card_envs.core.checks import check_choice, check_known
from card_envs.core.game import Game
from card_envs.engine.table import ON_ILLEGAL
from card_envs.registry import find


@dataclass(frozen=True)
class Setup:
    game: Game
    seat: int | None
    opponent: Any
    on_illegal: str


def read_options(game_path: str, options: dict[str, Any]) -> Setup:
    module, _, class_name = game_path.partition(":")
    game_type: type[Game] = getattr(import_module(module), class_name)
    own = [field.name for field in fields(game_type)]
    seating = ["seat", "opponent"] if game_type.house_player else []
    check_known("option", options, [*own, *seating, "on_illegal"])
    game = game_type(**{name: options[name] for name in own if name in options})
    seat, on_illegal = options.get("seat", 0), options.get("on_illegal", "lose")
    check_choice("seat", seat, (*range(game.seats), None))
    check_choice("on_illegal", on_illegal, ON_ILLEGAL)
    return Setup(game, seat, options.get("opponent", game.house_player), on_illegal)


def setup_for(env_id: str, options: dict[str, Any] | None = None) -> Setup:
    entry = find(env_id)
    return read_options(entry.game, entry.options | dict(options or {}))
