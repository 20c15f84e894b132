"""Turns the arguments of `card_agents.train` into a checked recipe."""

import os
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np

from card_agents.players.catalog import check_stored, network_named
from card_agents.players.catalog.imported import load_files
from card_agents.players.own_network import MakeNetwork, name_of_network
from card_agents.storage.run_files import as_stored
from card_envs.core.checks import BadInput, check_choice, trusted
from card_envs.registry import bare_id

from .methods import methods
from .recipe import Recipe, changed, make_recipe, stored_recipe

DEFAULT_ID = "TenAndHalf-v0"
AGENT_FLAGS = {
    "opponent": "--option=opponent=",
    "teacher": "--teacher=",
    "opponents": "--set=opponents=",
}
"""The options and settings that name agents, with the flags that give them."""


def recipe_for(arguments: dict[str, Any]) -> tuple[Recipe, list[str]]:
    """With the commands that have worked on a resumed run so far."""
    given = SimpleNamespace(**arguments)
    check_choice("exact", given.exact, (True, False))
    steps, network = given.steps, given.network
    steps = int(steps) if isinstance(steps, float | np.integer) and steps % 1 == 0 else steps
    settings, options = _given(given.settings, given.trust), _given(given.env_options, given.trust)
    load_code(options | settings, network)
    if given.resume is None:
        env_id, seed = given.env_id or DEFAULT_ID, given.seed or 0
        recipe = make_recipe(env_id, options, given.algo, seed, settings, steps, given.minutes)
        commands: list[str] = []
        if network is not None:
            _check_takes_network(recipe)
    else:
        recipe, commands = stored_recipe(Path(given.resume), steps, given.minutes)
        kinds = methods(recipe.game)[recipe.algo].settings
        asked = changed(recipe.settings, settings, recipe.algo, kinds, ranges=False)
        check_kept(
            {"ID": (given.env_id and bare_id(given.env_id), recipe.env_id)}
            | {"--algo": (given.algo, recipe.algo), "--seed": (given.seed, recipe.seed)}
            | {f"--option {k}": (v, recipe.env_options.get(k)) for k, v in options.items()}
            | {f"--set {k}": (v, recipe.settings[k]) for k, v in asked.items()}
            | {"--network": (network and True, recipe.network and True)}
        )
        _allow_agents(recipe, options | settings)
        if recipe.network and not network:
            network_named(Path(given.resume), None, given.trust)  # raises unless it is trusted
        network = network or recipe.network
    return replace(
        recipe,
        network=name_of_network(network) if isinstance(network, str) else network,
        tensorboard=given.tensorboard or recipe.tensorboard,
        exact=given.exact and recipe.exact,
    ), commands


def load_code(given: dict[str, Any], network: str | MakeNetwork | None) -> None:
    """That of the agents which these options and settings name. It may register the id."""
    for named in (network, *map(given.get, AGENT_FLAGS)):
        names = named if isinstance(named, list) else [named]
        load_files(name for name in names if isinstance(name, str))


def check_kept(given: dict[str, tuple[Any, Any]]) -> None:
    for flag, (new, kept) in given.items():
        if new is not None and as_stored(new) != as_stored(kept):
            raise BadInput(f"a resumed run keeps its {flag}; only its length may change")


def _given(values: dict[str, Any] | None, trust: bool) -> dict[str, Any]:
    plain = _as_plain(values or {})
    return {k: trusted(v, trust) if k in AGENT_FLAGS else v for k, v in plain.items()}


def _as_plain(value: Any) -> Any:
    """A sweep's NumPy numbers, tuples and paths, as `run.json` will give them back."""
    if isinstance(value, dict):
        return {key: _as_plain(each) for key, each in value.items()}
    if isinstance(value, list | tuple | np.ndarray):
        return [_as_plain(each) for each in value]
    if isinstance(value, np.generic | os.PathLike):
        return value.item() if isinstance(value, np.generic) else os.fspath(value)
    if not isinstance(value, str | int | float | None):
        raise BadInput(
            f"a run folder cannot store a {type(value).__name__}; give an agent by its name, "
            "such as a run's folder or FILE.py:NAME"
        )
    return value


def _check_takes_network(recipe: Recipe) -> None:
    takers = [algo for algo, each in methods(recipe.game).items() if each.takes_network]
    if recipe.algo not in takers:
        raise BadInput(
            f"{recipe.algo} has a network of its own in {recipe.game.name}; "
            f"yours can be trained by {', '.join(takers)}"
        )


def _allow_agents(recipe: Recipe, given: dict[str, Any]) -> None:
    """A stored name that runs code counts only when the user has given it again."""
    for name, flag in AGENT_FLAGS.items():
        stored = recipe.env_options if name == "opponent" else recipe.settings
        if given.get(name) is None:
            check_stored(stored.get(name), recipe.game, f"it again with {flag}NAME")
        else:
            stored[name] = given[name]  # the same name, but perhaps trusted
