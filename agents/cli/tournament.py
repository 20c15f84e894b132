"""`card-envs tournament`."""

import json
from dataclasses import asdict

from card_agents.evaluation.job import Terms
from card_agents.evaluation.tournament import hold
from card_envs.core.checks import trusted

from . import arguments
from .arguments import read_pairs
from .lineup import all_that_fit, load_files, make_agents
from .report import print_standings


def tournament(
    env_id: arguments.EnvId,
    agent: arguments.Agents = None,
    episodes: arguments.Episodes = None,
    seed: arguments.FirstSeed = 0,
    decks: arguments.DecksFile = None,
    option: arguments.Options = None,
    setting: arguments.Settings = None,
    as_json: arguments.AsJson = False,
    workers: arguments.Workers = None,
    ray: arguments.Ray = None,
    trust: arguments.Trust = False,
) -> None:
    """Play every pair of agents from every side, and rate them."""
    options = read_pairs("--option", option)
    load_files(agent or ())
    names = list(dict.fromkeys(agent or all_that_fit(env_id, options, None)))
    agents = make_agents(trusted(names, trust), env_id, options, read_pairs("--set", setting))
    terms = Terms(
        env_id=env_id,
        episodes=episodes,
        seed=seed,
        env_options=options,
        workers=workers,
        ray=ray,
        decks=decks,
    )
    standings = hold(dict(zip(names, agents, strict=True)), terms)
    if as_json:
        print(json.dumps(asdict(standings), indent=2))
    else:
        print_standings(standings)
