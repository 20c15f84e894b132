"""The agents that `--agent` names, for the commands that take several."""

import contextlib
from collections.abc import Callable, Iterator
from itertools import chain
from typing import Any

from card_agents.kit import kit_for
from card_agents.players.catalog import built_in, entrant_named, make, settings_of
from card_agents.players.catalog.entrants import Entrant
from card_envs.core.checks import Misfit, check_known
from card_envs.registry import is_id, setup_for


def one_flag_each(arguments: list[str], flag: str) -> list[str]:
    """Turn `ID --agent a b` into `ID --agent a --agent b`, the form that the parser knows."""
    rewritten: list[str] = []
    split = (word.split("=", 1) if word.startswith(f"{flag}=") else [word] for word in arguments)
    for word in chain.from_iterable(split):
        is_the_id = is_id(word) and not any(map(is_id, rewritten))
        if rewritten[-2:-1] == [flag] and not word.startswith("-") and not is_the_id:
            rewritten.append(flag)
        rewritten.append(word)
    return rewritten


def all_that_fit(env_id: str, options: dict[str, Any], seat: int | None) -> list[str]:
    game, names = setup_for(env_id, options).game, []
    for name in built_in(game):
        if name in kit_for(game).only_when_named:
            continue
        with contextlib.suppress(Misfit):
            make(name, env_id, env_options=options).check_fit(game, seat)
            names.append(name)
    return names


def make_agents(
    names: list[str], env_id: str, options: dict[str, Any], settings: dict[str, Any]
) -> list[Entrant]:
    """Each agent gets those of the settings that it has."""
    game = setup_for(env_id, options).game
    known = {name: settings_of(name, game) for name in names}
    check_known("setting", settings, {key: None for keys in known.values() for key in keys})
    return [
        entrant_named(
            name,
            game,
            None,
            env_id,
            **{key: settings[key] for key in known[name] if key in settings},
        )
        for name in names
    ]


@contextlib.contextmanager
def write_errors_last() -> Iterator[Callable[[OSError], None]]:
    """A full disk is reported after the figures, so that it costs none."""
    errors: list[OSError] = []
    yield errors.append
    if errors:
        raise errors[0]
