"""Finds an agent by its name."""

import inspect
import os
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from card_agents.agent import Agent
from card_agents.kit import kit_for
from card_agents.players.scripted import HouseAgent, RandomAgent
from card_agents.runs.folder import load_policy
from card_envs.core.checks import BadInput, check_known, check_whole, listed, quoted
from card_envs.core.game import Game
from card_envs.registry import setup_for

Name = str | os.PathLike[str]


def make(
    name: Name,
    env_id: str,
    *,
    seed: int | None = None,
    env_options: dict[str, Any] | None = None,
    **settings: Any,
) -> Agent:
    """A built-in agent, or the one in a training run's folder, for the env `env_id`.

    `settings` are the agent's own, such as a search's `nodes`.
    """
    game = setup_for(env_id, env_options).game
    build = _builder(name, game)
    check_known(f"setting of {os.fspath(name)}:", settings, _settings_of(build))
    agent = build(game, None if seed is None else check_whole("seed", seed, 0), **settings)
    agent.name = os.fspath(name)
    return agent


def built_in(game: Game) -> dict[str, Callable[..., Agent]]:
    agents: dict[str, Callable[..., Agent]] = {"random": RandomAgent}
    if game.house_player:
        agents[game.house_player.name] = HouseAgent
    agents |= kit_for(game).agents
    if folder := kit_for(game).trained.get(game.variant):
        agents["trained"] = partial(_from_folder, folder)
    return agents


def settings_of(name: Name, game: Game) -> list[str]:
    return _settings_of(_builder(name, game))


def with_agents(env_id: str, options: dict[str, Any]) -> dict[str, Any]:
    """Env options in which every opponent that the env does not know by name is an agent."""
    setup = setup_for(env_id, options)

    def resolve(opponent: Any) -> Any:
        if isinstance(opponent, list | tuple):
            return [resolve(each) for each in opponent]
        if isinstance(opponent, str | os.PathLike) and opponent not in known_to_env:
            return make(opponent, env_id, env_options=options)
        return opponent

    known_to_env = setup.game.compiled_opponents
    return options | {"opponent": resolve(setup.opponent)} if "opponent" in options else options


def _builder(name: Name, game: Game) -> Callable[..., Agent]:
    agents = built_in(game)
    if isinstance(name, str) and name in agents:
        return agents[name]
    if isinstance(name, str | os.PathLike) and os.path.isdir(name):
        return partial(_from_folder, Path(name))
    shown = os.fspath(name) if isinstance(name, os.PathLike) else name
    raise BadInput(
        f"unknown agent {quoted(shown)} for {game.variant}; the choices are {listed(agents)}, "
        "or a training run's folder"
    )


def _settings_of(build: Callable[..., Agent]) -> list[str]:
    return list(inspect.signature(build).parameters)[2:]


def _from_folder(folder: Path, game: Game, seed: int | None, deterministic: bool = True) -> Agent:
    return load_policy(folder, seed, deterministic, game)
