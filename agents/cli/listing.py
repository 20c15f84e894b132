"""`card-envs list`."""

import contextlib
import json
from collections.abc import Sequence
from dataclasses import asdict
from typing import Annotated

import typer
from rich.table import Table

from card_agents.kit import kit_for
from card_agents.kit.built_in import Method
from card_agents.players.catalog import built_in, numbered, searches
from card_agents.training.methods import methods
from card_agents.training.recipe import make_recipe, tuned_settings
from card_agents.training.settings import meanings
from card_envs.core.checks import BadInput
from card_envs.core.game import Game
from card_envs.registry import ENTRIES, bare_id, find, setup_for

from .console import output, plain


def list_envs(
    env_id: Annotated[
        str | None, typer.Argument(metavar="[ID]", help="One id, with its settings' values.")
    ] = None,
) -> None:
    """Show the env ids with their options and agents, and the methods with their settings."""
    if env_id:
        env_id = bare_id(env_id)
        for algo, method in _print_id(env_id).items():
            recipe = make_recipe(env_id, {}, algo)
            values = {name: json.dumps(each) for name, each in recipe.settings.items()}
            rows = [(k, values[k], meaning) for k, meaning in meanings(method.settings).items()]
            _print_rows(f"--algo {algo}: {method.about}, for {recipe.steps:,} steps", rows)
        return
    served: dict[tuple[str, Method], list[str]] = {}
    for each in ENTRIES:
        for algo, method in _print_id(each).items():
            served.setdefault((algo, method), []).append(setup_for(each).game.name)
    for (algo, method), games in sorted(served.items(), key=lambda item: item[0][0]):
        heading = f"--algo {algo}: {method.about}. For {', '.join(dict.fromkeys(games))}."
        _print_rows(heading, list(meanings(method.settings).items()))
    output.print("`card-envs list ID` shows the values that are tuned for an id.")


def _print_id(env_id: str) -> dict[str, Method]:
    setup = setup_for(env_id)
    game, seating = setup.game, {"seat": setup.seat, "opponent": setup.opponent}
    options = find(env_id).options | asdict(game) | (seating if game.seats > 1 else {})
    rows = [
        ("options", " ".join(f"{key}={value}" for key, value in options.items())),
        ("agents", ", ".join(built_in(game) | numbered(game) | searches(game))),
    ]
    if usable := _usable_methods(game):
        default = tuned_settings(env_id, game)[0]
        rows.append(("algos", ", ".join(f"{a} (default)" if a == default else a for a in usable)))
    _print_rows(env_id, rows)
    return usable


def _usable_methods(game: Game) -> dict[str, Method]:
    with contextlib.suppress(BadInput):
        kit_for(game).check_learnable(game)
        return methods(game)
    return {}


def _print_rows(heading: str, rows: Sequence[Sequence[str]]) -> None:
    table = Table.grid(padding=(0, 2), pad_edge=True)
    for row in rows:
        table.add_row(*map(plain, row))
    output.print(plain(heading), style="bold")
    output.print(table)
