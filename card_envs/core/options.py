"""Turns an env's keyword arguments into a game and the settings of its tables."""

import re
from dataclasses import dataclass, fields
from functools import cached_property
from itertools import chain
from pkgutil import resolve_name
from typing import Any

from .cards import ALL_NAMES
from .checks import BadInput, check_choice, check_known, check_whole, trusted
from .game import Game, Observation, Rules

ON_ILLEGAL = ("lose", "ignore", "raise")
NO_POOL = {"num_deals": None, "first_deal": None}
"""The options of a pool, with the values that give none."""
_FIRST_DEAL, _MOST_DEALS = 1_000_000, 10**12
_CARD_NAME = re.compile(r"[\w+-]+")


@dataclass(frozen=True)
class Setup:
    game: Game
    seat: int | None
    opponent: Any
    on_illegal: str
    pool: range = range(0)
    """The seeds whose deals an env keeps to, if any. Nothing but an env does."""


def read_options(game: str | type[Game], options: dict[str, Any], trust: bool = False) -> Setup:
    """`game` is a class, or its name as "module:Class"."""
    game_type = _game_type(game)
    own = [field.name for field in fields(game_type)]
    chosen = game_type(**{name: options[name] for name in own if name in options})
    _check_members(chosen)
    seating = ["seat", "opponent"] if chosen.seats > 1 else []
    pooling = [] if NO_POOL.keys() & own else [*NO_POOL]  # a game's own option keeps its name
    check_known("option", options, [*own, *seating, "on_illegal", *pooling])
    seat, on_illegal = options.get("seat", 0), options.get("on_illegal", "lose")
    check_choice("seat", seat, (*range(chosen.seats), None))
    check_choice("on_illegal", on_illegal, ON_ILLEGAL)
    opponent = options.get("opponent", chosen.compiled_opponents[-1]) if seating else None
    pool = _read_pool(*map(options.get, pooling))
    return Setup(chosen, seat, trusted(opponent, trust), on_illegal, pool)


def _read_pool(count: Any = None, first: Any = None) -> range:
    if count is None:
        if first is not None:
            raise BadInput("first_deal is the first seed of a pool, so it needs num_deals too")
        return range(0)
    first = _FIRST_DEAL if first is None else check_whole("first_deal", first, 0, 2**63)
    return range(first, first + check_whole("num_deals", count, 1, _MOST_DEALS))


def _game_type(game: str | type[Game]) -> type[Game]:
    found = resolve_name(game) if isinstance(game, str) else game
    if not (isinstance(found, type) and issubclass(found, Game)):
        raise TypeError(f"{game!r} is no subclass of card_envs.new_game.Game")
    for name, kind in (("rules", Rules), ("observation", Observation)):
        if not isinstance(getattr(found, name, None), kind | property | cached_property):
            raise TypeError(f"{found.name} needs `{name} = {kind.__name__}(…)`")
    return found


def _check_members(game: Game) -> None:
    cards, names, seats = game.cards, game.card_names, game.rules.seats
    if len(cards) != game.rules.deck_size:
        raise TypeError(f"{game.name} needs as many `cards` as its rules' deck_size")
    if not all(card in range(min(len(names), len(ALL_NAMES))) for card in cards):
        raise TypeError(f"each of the `cards` of {game.name} must be an index into `card_names`")
    if names is not ALL_NAMES:
        used = [names[card] for card in set(cards)]
        if len({*map(str.upper, used)}) < len(used) or not all(map(_CARD_NAME.fullmatch, used)):
            raise TypeError(
                f"the `card_names` of {game.name} must differ in more than their case, and have "
                "only letters, digits, '+', '-' and '_'"
            )
    if game.seats != seats:
        raise TypeError(f"{game.name} has seats={game.seats}, but its rules have {seats}")
    if game.teams and (len(game.teams) < 2 or sorted(chain(*game.teams)) != [*range(seats)]):
        raise TypeError(f"{game.name} needs two `teams` or more, with each seat in one of them")
