"""`card-envs evaluate`."""

import json
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from card_agents.evaluation.cluster import ray_connection
from card_agents.evaluation.job import Job, Terms, difference
from card_agents.evaluation.match import Outcome
from card_agents.evaluation.per_deal import per_deal_csv
from card_agents.files import check_free, write_new
from card_agents.play.saving import save_evaluated
from card_envs.core.checks import BadInput, trusted
from card_envs.registry import setup_for

from . import arguments
from .arguments import read_pairs
from .lineup import all_that_fit, load_files, make_agents
from .report import print_results

_SAVED_EPISODES = 100


def evaluate(
    env_id: arguments.EnvId,
    agent: arguments.Agents = None,
    opponent: Annotated[
        str | None, typer.Option(metavar="NAME", help="[default: the house player]")
    ] = None,
    episodes: arguments.Episodes = None,
    seed: arguments.FirstSeed = 0,
    decks: arguments.DecksFile = None,
    option: arguments.Options = None,
    setting: arguments.Settings = None,
    exact: Annotated[bool, typer.Option(help="Walk the game tree (Ten and a Half).")] = True,
    as_json: arguments.AsJson = False,
    paired: Annotated[
        bool, typer.Option("--paired", help="Put the differences into the JSON too.")
    ] = False,
    per_deal: Annotated[
        Path | None, typer.Option(metavar="FILE.csv", help="Write a row for each game.")
    ] = None,
    chart: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Draw hit-or-stand charts (Ten and a Half)."),
    ] = None,
    save: Annotated[
        Path | None,
        typer.Option(
            metavar="DIR", help=f"Keep a record of each game; {_SAVED_EPISODES} deals unless told."
        ),
    ] = None,
    workers: arguments.Workers = None,
    ray: arguments.Ray = None,
    trust: arguments.Trust = False,
) -> None:
    """Put agents side by side on the same deals."""
    options = read_pairs("--option", option)
    if per_deal:
        check_free(per_deal)
    load_files([*(agent or ()), opponent])
    names = agent or all_that_fit(env_id, options, setup_for(env_id, options).seat)
    agents = make_agents(trusted(names, trust), env_id, options, read_pairs("--set", setting))
    terms = Terms(
        env_id=env_id,
        episodes=_SAVED_EPISODES if save and episodes is None and not decks else episodes,
        seed=seed,
        opponent=opponent,
        env_options=options,
        workers=workers,
        ray=ray,
        exact=exact,
        decks=decks,
        trust=trust,
        keeps_games=bool(save),
    )
    jobs = [Job(each, terms) for each in agents]
    if chart:
        _draw_chart(jobs, chart)
    if save:
        save.mkdir(parents=True, exist_ok=True)
    with ray_connection(ray):
        played = [(job, job.play(partial(_save_games, job, save))) for job in jobs]
    if per_deal:
        write_new(per_deal, per_deal_csv(played))
    results = [job.sum_up(values) for job, values in played]
    differences = [None, *(difference(job, values, played[0][1]) for job, values in played[1:])]
    if as_json:
        objects = [asdict(result) for result in results]
        for each, figure in zip(objects, differences if paired else (), strict=False):
            each["difference"] = figure and asdict(figure)
        print(json.dumps(objects, indent=2))
    else:
        print_results(results, differences)


def _save_games(job: Job, folder: Path | None, outcome: Outcome) -> None:
    if folder:
        save_evaluated(job, outcome.games, folder)


def _draw_chart(jobs: list[Job], path: Path) -> None:
    setup = jobs[0].match.setup
    if not (draw_charts := jobs[0].kit.chart):
        raise BadInput("--chart draws hit-or-stand charts, which only TenAndHalf-v0 has")
    path = path if path.suffix else path.with_suffix(".png")
    check_free(path)
    agents = {job.name: job.match.agent for job in jobs}
    write_new(path, draw_charts(agents, setup, path.suffix[1:].lower()))
