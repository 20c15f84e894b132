"""`card-envs list`."""

import contextlib

from rich.table import Table

from card_agents.catalog import built_in
from card_agents.cli.console import output
from card_agents.kit import kit_for
from card_agents.training.recipe import methods
from card_envs.core.checks import BadInput
from card_envs.core.options import setup_for
from card_envs.registry import ENTRIES


def list_envs() -> None:
    """Show the env ids, with their default options and built-in agents."""
    for env_id, entry in ENTRIES.items():
        game = setup_for(env_id).game
        table = Table.grid("", "", padding=(0, 2), pad_edge=True)
        table.add_row("options", " ".join(f"{key}={value}" for key, value in entry.options.items()))
        table.add_row("agents", ", ".join(built_in(game)))
        with contextlib.suppress(BadInput):
            kit_for(game).check_learnable(game)
            table.add_row("algos", ", ".join(methods(game)))
        output.print(env_id, style="bold")
        output.print(table)
