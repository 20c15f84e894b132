"""`card-envs list`."""

import contextlib
from dataclasses import asdict

from rich.table import Table

from card_agents.catalog import built_in
from card_agents.kit import kit_for
from card_agents.training.recipe import methods
from card_envs.core.checks import BadInput
from card_envs.registry import ENTRIES, setup_for

from .console import output


def list_envs() -> None:
    """Show the env ids, with their default options and built-in agents."""
    for env_id, entry in ENTRIES.items():
        setup = setup_for(env_id)
        game, seating = setup.game, {"seat": setup.seat, "opponent": setup.opponent}
        options = entry.options | asdict(game) | (seating if game.seats > 1 else {})
        table = Table.grid("", "", padding=(0, 2), pad_edge=True)
        table.add_row("options", " ".join(f"{key}={value}" for key, value in options.items()))
        table.add_row("agents", ", ".join(built_in(game)))
        with contextlib.suppress(BadInput):
            kit_for(game).check_learnable(game)
            table.add_row("algos", ", ".join(methods(game)))
        output.print(env_id, style="bold")
        output.print(table)
