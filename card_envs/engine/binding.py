"""Binds the shared step to one game.

Numba inlines only what it sees as constants. So each game gets a copy of the functions in
`step.py` and in the modules that call it, with its own rules as their global `game`.
"""

import dis
from collections import ChainMap
from collections.abc import Callable
from functools import cache
from types import ModuleType, SimpleNamespace
from typing import Any

import numpy as np

from card_envs.core.game import Game, HousePlayer, Rules, side_of
from card_envs.core.log import has_forgotten
from card_envs.core.state import draw
from card_envs.core.structs import struct_type
from card_envs.jit.dispatch import Compiled, as_compiled
from card_envs.jit.fingerprint import code_used

from . import determinization, kernels, loops, step, verdict
from .table import Table

_SIGNS_OF_THE_DECK = ("LOAD_ATTR", "deck"), ("LOAD_CONST", "deck")
# That the rules may use the shuffler, or rewind the deck.
_SIGNS_OF_CHANCE = (
    *(("LOAD_ATTR", "shuffler"), ("LOAD_CONST", "shuffler")),
    *(("STORE_ATTR", "drawn"), ("LOAD_CONST", "drawn")),
)


def step_for(game: Game) -> Any:
    """Those modules as one, for this game.

    Its `TABLE` is the game's type of that struct. `BOUND`, `LOWEST_REWARDS` and `MACHINE_STEP` are
    caches.
    """
    sides = tuple(min(side_of(game, seat)) for seat in range(game.seats))
    observation, size = game.observation, game.layout.size
    sizes = size, 0 if observation.writes_every_value else size
    return _bind(game.rules, observation.observe, sizes, game.house_player, sides)


def deck_may_replay(game: Game, log: np.ndarray) -> bool:
    """Whether the cards, as they lie after `resample`, can be a deck for the logged actions."""
    rules = step_for(game).game
    # A `resample` that leaves the deck alone has left the true deal there.
    return rules.RESAMPLES_DECK and not rules.USES_CHANCE and not has_forgotten(log)


@cache
def _bind(
    rules: Rules,
    observe: Any,
    sizes: tuple[int, int],
    house: HousePlayer | None,
    sides: tuple[int, ...],
) -> Any:
    game, (size, cleared) = ModuleType("game"), sizes
    namespace = _copies({"game": game}, verdict, step, loops, determinization, kernels)
    functions: dict[str, Callable[..., Any]] = {
        "start": rules.start,
        "is_legal": rules.is_legal,
        "is_secret": rules.is_secret or namespace["never_secret"],
        "apply": rules.apply,
        "resample": rules.resample,
        "fill_mask": rules.fill_mask or namespace["default_fill_mask"],
        "pay_forfeit": namespace["pay_default_forfeit"],
        "observe": observe,
        "house_action": namespace["random_action"],
    }
    if rules.forfeit:
        functions |= {"own_forfeit": rules.forfeit, "pay_forfeit": namespace["pay_own_forfeit"]}
    if house:
        functions["choose"] = house.choose or house.choose_seen
        functions["house_action"] = namespace[
            "ask_by_state" if house.choose else "ask_by_observation"
        ]
    vars(game).update({name: as_compiled(function) for name, function in functions.items()})
    vars(game).update(
        SEATS=rules.seats,
        ACTIONS=rules.actions,
        OBSERVATION_SIZE=size,
        CLEARED_SIZE=cleared,
        SIDE_OF=np.array(sides),
        HAS_TEAMS=len(set(sides)) < len(sides),
        HAS_SECRETS=rules.is_secret is not None,
        USES_CHANCE=_mentions(_SIGNS_OF_CHANCE, rules.start, rules.apply, rules.forfeit),
        RESAMPLES_DECK=_mentions(_SIGNS_OF_THE_DECK, rules.resample),
    )
    table = struct_type(
        Table,
        state=rules.state_type,
        seats=rules.seats,
        cards=rules.deck_size,
        mask_size=rules.actions if rules.seats > 1 else 1,
        observation_size=size if house and not house.choose else 1,
    )
    return SimpleNamespace(**namespace, TABLE=table, BOUND={}, LOWEST_REWARDS={}, MACHINE_STEP=None)


def bound(game: Game, module: ModuleType) -> Any:
    """A module of further functions that call the step, for this game."""
    if module not in (own := step_for(game)).BOUND:
        own.BOUND[module] = SimpleNamespace(**_copies(vars(own), module))
    return own.BOUND[module]


def _copies(given: dict[str, Any], *modules: ModuleType) -> dict[str, Any]:
    """The modules' globals, with their compiled functions copied to see `given` first."""
    namespace, names = {**ChainMap(given, *map(vars, modules))}, {each.__name__ for each in modules}
    for name, value in namespace.items():
        if isinstance(value, Compiled) and value.py_func.__module__ in names:
            namespace[name] = value.with_globals(namespace)
    return namespace


def _mentions(signs: tuple[tuple[str, str], ...], *functions: Any) -> bool:
    """Whether the bytecode of the functions, or of any that they call but `draw`, has a sign."""
    own = set(code_used(functions)) - set(code_used(draw))
    return any(
        (each.opname, each.argval) in signs for code in own for each in dis.get_instructions(code)
    )
