"""Finds an agent by its name."""

import contextlib
import inspect
import os
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from card_agents.kit import kit_for
from card_agents.players.agent import Agent
from card_agents.players.best_response import best_response
from card_agents.players.guest import check_wrapped_fit
from card_agents.players.ismcts import IsmctsAgent
from card_agents.players.own_network import MakeNetwork
from card_agents.players.scripted import HouseAgent, RandomAgent
from card_agents.players.trained import load_policy
from card_agents.players.wrapped import Wrapped, under_wrappers, without_wrappers
from card_agents.storage.run_folder import network_of
from card_envs.core.checks import (
    BadInput,
    Misfit,
    Trusted,
    agents_code,
    check_choice,
    check_known,
    check_whole,
    listed,
    quoted,
    trusted,
    without_secrets,
)
from card_envs.core.game import Game
from card_envs.registry import find, setup_for
from card_envs.seating.models import as_agent, is_a_model
from card_envs.seating.player import Player

from .chat_model import chat_model
from .entrants import Entrant, labelled
from .imported import is_imported, load, maker_of
from .names import BEST_RESPONSE, CHAT_MODEL, Label, split_name
from .sb3_zip import load_zip

Name = str | os.PathLike[str]

_HOW_A_SERVER_IS_CALLED = {"concurrency", "timeout", "max_retries"}


def make(
    name: Name,
    env_id: str,
    *,
    seed: int | None = None,
    env_options: dict[str, Any] | None = None,
    trust: bool = False,
    **settings: Any,
) -> Any:
    """The agent of this name, for the env `env_id`.

    A name is a built-in agent's, a run folder, `FILE.py:NAME`, `MODULE:NAME`, or with `trust` a
    Stable-Baselines3 zip. `settings` are the agent's own, such as a search's `nodes`.
    The name may give them too, as in `search@nodes=500`.
    """
    game = setup_for(env_id, env_options).game
    return entrant_named(trusted(name, trust), game, seed, env_id, **settings).agent


def agent_named(name: Name, game: Game, /, **settings: Any) -> Any:
    return entrant_named(name, game, **settings).agent


def entrant_named(
    name: Name, game: Game, seed: int | None = None, env_id: str | None = None, /, **settings: Any
) -> Entrant:
    """With `env_id`, a best response is that under the id's wrappers and step limit."""
    base, own = split_name(name)
    for key in own.keys() & settings.keys():
        raise BadInput(f"the setting {key} of {quoted(base)} is given twice")
    build = _builder(base, game, None if seed is None else check_whole("seed", seed, 0), env_id)
    known, text = _settings_of(build), str(os.fspath(base))
    settings = ({"seed": seed} if seed is not None and "seed" in known else {}) | own | settings
    # Whether a user's code gives a model shows only once it has run.
    is_for_a_model = "deterministic" not in known and (is_imported(text) or _is_zip(text))
    given = settings.pop("deterministic", None) if is_for_a_model else None
    check_choice("deterministic", given, (True, False, None))
    check_known(f"setting of {without_secrets(text)}:", settings, known)
    with agents_code():
        agent = as_agent(build(**settings))
    if text.startswith(CHAT_MODEL):
        settings = {key: settings[key] for key in settings.keys() - _HOW_A_SERVER_IS_CALLED}
        settings["base_url"] = agent.complete.base_url  # which may come from the environment
    if given is not None and not is_a_model(agent):
        raise BadInput(f"{text} is no model or torch module, so it has no setting 'deterministic'")
    settings |= {} if given is None else {"deterministic": given}
    label = Label(without_secrets(os.fspath(name)), _pinned(text, game), settings)
    return labelled(agent.sampling() if given is False else agent, label)


def _pinned(name: str, game: Game) -> str:
    """`trained` comes to mean another network, and its number never does."""
    if name.startswith(BEST_RESPONSE):
        return BEST_RESPONSE + _pinned(name.removeprefix(BEST_RESPONSE), game)
    versions = [*numbered(game)]
    return versions[kit_for(game).usual_trained(game)] if versions and name == "trained" else name


def built_in(game: Game) -> dict[str, Callable[..., Agent]]:
    agents: dict[str, Callable[..., Agent]] = {"random": RandomAgent}
    if game.house_player:
        agents[game.house_player.name] = HouseAgent
    agents |= kit_for(game).agents
    if versions := numbered(game):
        agents["trained"] = versions[_pinned("trained", game)]
    return agents


def numbered(game: Game) -> dict[str, Callable[..., Agent]]:
    """Each agent that has been `trained`, under a name that never comes to mean another."""
    folders = kit_for(game).trained.get(game.variant, ())
    return {f"trained-v{n}": partial(_from_folder, folder) for n, folder in enumerate(folders)}


def searches(game: Game) -> dict[str, Callable[..., Any]]:
    """The agents that read a `Turn`. They play only when they are named."""
    kit = kit_for(game)
    kinds = {"ismcts": IsmctsAgent, "solver": kit.endgame_agent}
    return {
        name: partial(kind, simulations=kit.simulations) for name, kind in kinds.items() if kind
    }


def _named(game: Game) -> dict[str, Callable[..., Any]]:
    return searches(game) | built_in(game) | numbered(game) | dict(kit_for(game).outside_agents)


def settings_of(name: Name, game: Game) -> list[str]:
    """Those that the name leaves open."""
    base, own = split_name(name)
    known, text = _settings_of(_builder(base, game, None)), os.fspath(base)
    found = load(text) if is_imported(text) and not os.path.isdir(text) else None
    known += ["deterministic"] * (_is_zip(text) or is_a_model(found))
    return [key for key in known if key not in own]


def runs_code(name: Any, game: Game) -> bool:
    """Whether this name, or one of this list, leads to an import, a pickle or a server."""
    if isinstance(name, list):
        return any(runs_code(each, game) for each in name)
    name, settings = split_name(name)
    if any(runs_code(each, game) for each in settings.values()):
        return True
    if not isinstance(name, str) or name in _named(game):
        return False
    if name.startswith(CHAT_MODEL):
        return True
    if name.startswith(BEST_RESPONSE):
        return runs_code(name.removeprefix(BEST_RESPONSE), game)
    if os.path.isdir(name):
        return bool(kit_for(game).agent_in_folder(Path(name)) or network_of(Path(name)))
    return is_imported(name) or _is_zip(name)


def check_stored(name: Any, game: Game, how_to_allow: str) -> None:
    """For a name from a record or a run folder."""
    for each in name if isinstance(name, list) else [name]:
        if runs_code(each, game):
            raise BadInput(
                f"the stored name {quoted(each)} would load code or pickles or call a server, "
                f"which a file may not ask for; if you trust it, give {how_to_allow}"
            )


def _builder(
    name: Name, game: Game, seed: int | None, env_id: str | None = None
) -> Callable[..., Any]:
    """What makes the agent from its settings."""
    kit, agents = kit_for(game), _named(game)
    if isinstance(name, str) and name in agents:
        return partial(agents[name], game, seed)
    text = os.fspath(name) if isinstance(name, os.PathLike) else name
    if isinstance(text, str):
        if text.startswith(CHAT_MODEL):
            return partial(chat_model, text.removeprefix(CHAT_MODEL))
        if text.startswith(BEST_RESPONSE):
            target = trusted(text.removeprefix(BEST_RESPONSE), isinstance(text, Trusted))
            return _responding_to(target, game, env_id)
        if os.path.isdir(text) and network_of(Path(text)):
            return partial(_with_own_network, text, game, seed)
        if os.path.isdir(text):
            build = kit.agent_in_folder(Path(text)) or partial(_from_folder, Path(text))
            return partial(build, game, seed)
        if _is_zip(text) and os.path.isfile(text):
            return partial(load_zip, text)
        if is_imported(text):
            return maker_of(text)
    raise BadInput(
        f"unknown agent {quoted(text)} for {game.variant}; the choices are {listed(agents)}, "
        "a training run's folder, FILE.py:NAME, MODULE:NAME, chat-model:MODEL, "
        "best-response:NAME, or a Stable-Baselines3 zip"
    )


def _responding_to(name: str, game: Game, env_id: str | None) -> Callable[..., Any]:
    """The settings are those of the agent that it answers."""

    def build(**settings: Any) -> Any:
        agent = entrant_named(name, game, None, env_id, **settings).agent
        if env_id is None:
            return best_response_to(agent, game)
        wrapped = under_wrappers(agent, env_id, game)
        return best_response_to(wrapped, game, step_limit=find(env_id).step_limit)

    build.__signature__ = inspect.signature(_builder(name, game, None))  # type: ignore[attr-defined]
    return build


def best_response_to(
    entrant: Any, game: Game, seat: int | None = None, step_limit: int | None = None
) -> Any:
    """The exact one, to the agent in `seat` or else in each seat that it can hold."""
    player, seats = Player(without_wrappers(entrant)), []
    check_fit = check_wrapped_fit if isinstance(entrant, Wrapped) else Player.check_fit
    for each in range(game.seats) if seat is None else ():
        with contextlib.suppress(Misfit):
            check_fit(player, game, each)
            seats.append(each)
    if not seats:
        check_fit(player, game, seat)
    seats = seats or [seat or 0]
    return (kit_for(game).best_response or best_response)(game, entrant, seats, step_limit)


def _is_zip(name: str) -> bool:
    return name.lower().endswith(".zip")


def _settings_of(build: Callable[..., Any]) -> list[str]:
    parameters = inspect.signature(build).parameters.values()
    return [
        each.name for each in parameters if each.kind not in (each.VAR_POSITIONAL, each.VAR_KEYWORD)
    ]


def _from_folder(
    folder: Path, game: Game, seed: int | None, deterministic: bool | None = None
) -> Agent:
    return load_policy(folder, seed, deterministic, game)


def _with_own_network(
    name: str,
    game: Game,
    seed: int | None,
    deterministic: bool | None = None,
    network: str | MakeNetwork | None = None,
) -> Agent:
    make = network_named(Path(name), network, isinstance(name, Trusted))
    return load_policy(Path(name), seed, deterministic, game, make)


def network_named(folder: Path, given: str | MakeNetwork | None, trust: bool) -> MakeNetwork:
    """The code of a run's own network: as it is `given` again, or as a trusted folder names it."""
    stored = network_of(folder) or ""
    if given is None and not (trust and is_imported(stored)):
        raise BadInput(
            f"the run in {folder} needs the code of its network, {quoted(stored)}, which a folder "
            "may not load by itself; name it again as network=FILE.py:NAME"
            + (", or trust the folder with --trust or trust=True" if is_imported(stored) else "")
        )
    return load_network(stored if given is None else given)


def load_network(network: str | MakeNetwork) -> MakeNetwork:
    if isinstance(network, str) and not is_imported(network):
        raise BadInput(f"a network is named as FILE.py:NAME or MODULE:NAME, not {quoted(network)}")
    return load(network) if isinstance(network, str) else network
