"""`card-envs tournament`."""

import json
from dataclasses import asdict
from typing import Annotated

import typer

from card_agents import evaluation
from card_agents.kit.tables import show
from card_agents.players.catalog.imported import load_files
from card_agents.players.catalog.names import read_pairs
from card_envs.core.checks import trusted

from . import arguments
from .console import output
from .lineup import all_that_fit, make_agents, write_errors_last


def tournament(
    env_id: arguments.EnvId,
    agent: arguments.Agents = None,
    episodes: arguments.Episodes = None,
    seed: arguments.FirstSeed = 0,
    decks: arguments.DecksFile = None,
    option: arguments.Options = None,
    setting: arguments.Settings = None,
    by: Annotated[
        str, typer.Option(metavar="win|reward", help="What takes a deal's point.")
    ] = "win",
    as_json: arguments.AsJson = False,
    transcripts: arguments.Transcripts = None,
    checkpoint: arguments.Checkpoint = None,
    workers: arguments.Workers = None,
    ray: arguments.Ray = None,
    trust: arguments.Trust = False,
) -> None:
    """Play every pair of agents from every side, and rate them."""
    options = read_pairs("--option", option)
    load_files(agent or ())
    names = list(dict.fromkeys(agent or all_that_fit(env_id, options, None)))
    agents = make_agents(trusted(names, trust), env_id, options, read_pairs("--set", setting))
    with write_errors_last() as on_write_error:
        standings = evaluation.tournament(
            agents,
            env_id,
            by=by,
            episodes=episodes,
            seed=seed,
            env_options=options,
            workers=workers,
            ray=ray,
            decks=decks,
            trust=trust,
            checkpoint=checkpoint,
            transcripts=transcripts,
            on_write_error=on_write_error,
        )
        if as_json:
            print(json.dumps(asdict(standings), indent=2))
        else:
            show(standings, output)
