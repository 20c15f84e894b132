"""Binds the shared step to one game.

Numba inlines only what it sees as constants. So each game gets a copy of the functions in
`step.py` and in the modules that call it, with its own rules as their global `game`.
"""

from collections import ChainMap
from collections.abc import Callable
from functools import cache
from types import ModuleType, SimpleNamespace
from typing import Any

import numpy as np

from card_envs.core.game import Game
from card_envs.core.structs import struct_type
from card_envs.jit.dispatch import Compiled, as_compiled

from . import kernels, loops, playouts, step
from .table import Table


@cache
def step_for(game_type: type[Game]) -> Any:
    """Those modules as one, for this game."""
    rules, house = game_type.rules, game_type.house_player
    game = ModuleType("game")
    modules = {each.__name__: vars(each) for each in (step, loops, playouts, kernels)}
    namespace: dict[str, Any] = {**ChainMap({"game": game}, *modules.values())}
    for name, value in namespace.items():
        if isinstance(value, Compiled) and value.py_func.__module__ in modules:
            namespace[name] = value.with_globals(namespace)
    functions: dict[str, Callable[..., Any]] = {
        "start": rules.start,
        "is_legal": rules.is_legal,
        "apply": rules.apply,
        "resample": rules.resample,
        "fill_mask": rules.fill_mask or namespace["default_fill_mask"],
        "forfeit": rules.forfeit or namespace["default_forfeit"],
        "observe": game_type.observation.observe,
        "house_action": namespace["random_action"],
    }
    if house:
        functions["choose"] = house.choose or house.choose_seen
        functions["house_action"] = namespace[
            "ask_by_state" if house.choose else "ask_by_observation"
        ]
    vars(game).update({name: as_compiled(function) for name, function in functions.items()})
    size = game_type.observation.layout.size
    vars(game).update(SEATS=rules.seats, ACTIONS=rules.actions, OBSERVATION_SIZE=size)
    return SimpleNamespace(**namespace)


@cache
def table_type(game_type: type[Game]) -> np.dtype:
    rules, house = game_type.rules, game_type.house_player
    return struct_type(
        Table,
        state=rules.state_type,
        seats=rules.seats,
        cards=rules.deck_size,
        mask_size=rules.actions if rules.seats > 1 else 1,
        observation_size=game_type.observation.layout.size if house and not house.choose else 1,
    )
