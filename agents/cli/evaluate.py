"""`card-envs evaluate`."""

import contextlib
import json
from dataclasses import asdict
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Annotated, Any

import typer
from rich.progress import Progress

from card_agents.catalog import built_in, make, settings_of
from card_agents.evaluation import Evaluation
from card_agents.evaluation.cluster import ray_connection
from card_agents.evaluation.job import Job
from card_agents.evaluation.match import Outcome
from card_agents.files import check_free, write_new
from card_agents.play.saving import save_evaluated
from card_envs.core.checks import BadInput, Misfit, check_known
from card_envs.registry import is_id, setup_for

from .arguments import EnvId, Options, Settings, count_option, read_pairs
from .console import errors
from .report import print_results

_SAVED_EPISODES = 100


def evaluate(
    env_id: EnvId,
    agent: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME…", help="Built-in agents or run folders. [default: all]"),
    ] = None,
    opponent: Annotated[
        str | None, typer.Option(metavar="NAME", help="[default: the house player]")
    ] = None,
    episodes: Annotated[int | None, count_option("How many deals.")] = None,
    seed: Annotated[int, typer.Option(metavar="N", help="The first deal's seed.")] = 0,
    option: Options = None,
    setting: Settings = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON, not tables.")] = False,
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
    workers: Annotated[
        int | None, typer.Option(metavar="N", help="Processes. [default: all for slow agents]")
    ] = None,
    ray: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="A Ray cluster; `local` starts one.")
    ] = None,
) -> None:
    """Put agents side by side on the same deals."""
    options = read_pairs("--option", option)
    names = agent or _all_that_fit(env_id, options)
    agents = _make_agents(names, env_id, options, read_pairs("--set", setting))
    episodes = _SAVED_EPISODES if save and episodes is None else episodes
    jobs = [Job(each, env_id, episodes, seed, opponent, options, bool(save)) for each in agents]
    if chart:
        _draw_chart(jobs, chart)
    if save:
        save.mkdir(parents=True, exist_ok=True)
    with ray_connection(ray) if ray else contextlib.nullcontext():
        results = _run(jobs, workers, ray, save)
    if as_json:
        print(json.dumps([asdict(result) for result in results], indent=2))
    else:
        print_results(results)


def one_flag_each(arguments: list[str]) -> list[str]:
    """Turn `ID --agent a b` into `ID --agent a --agent b`, the form that the parser knows."""
    rewritten: list[str] = []
    split = (word.split("=", 1) if word.startswith("--agent=") else [word] for word in arguments)
    for word in chain.from_iterable(split):
        is_the_id = is_id(word) and not any(map(is_id, rewritten))
        if rewritten[-2:-1] == ["--agent"] and not word.startswith("-") and not is_the_id:
            rewritten.append("--agent")
        rewritten.append(word)
    return rewritten


def _all_that_fit(env_id: str, options: dict[str, Any]) -> list[str]:
    setup, names = setup_for(env_id, options), []
    for name in built_in(setup.game):
        with contextlib.suppress(Misfit):
            make(name, env_id, env_options=options).check_fit(setup.game, setup.seat)
            names.append(name)
    return names


def _make_agents(
    names: list[str], env_id: str, options: dict[str, Any], settings: dict[str, Any]
) -> list[Any]:
    """Each agent gets those of the settings that it has."""
    game = setup_for(env_id, options).game
    known = {name: settings_of(name, game) for name in names}
    check_known("setting", settings, {key: None for keys in known.values() for key in keys})
    return [
        make(
            name,
            env_id,
            env_options=options,
            **{k: settings[k] for k in known[name] if k in settings},
        )
        for name in names
    ]


def _draw_chart(jobs: list[Job], path: Path) -> None:
    setup = jobs[0].match.setup
    if not (draw_charts := jobs[0].kit.chart):
        raise BadInput("--chart draws hit-or-stand charts, which only TenAndHalf-v0 has")
    path = path if path.suffix else path.with_suffix(".png")
    check_free(path)
    agents = {job.match.agent.name: job.match.agent for job in jobs}
    write_new(path, draw_charts(agents, setup, path.suffix[1:].lower()))


def _run(
    jobs: list[Job], workers: int | None, ray: str | None, save: Path | None
) -> list[Evaluation]:
    with Progress(console=errors, transient=True, disable=not errors.is_terminal) as progress:
        task = progress.add_task("Playing", total=sum(job.episodes for job in jobs))

        def watch(job: Job, outcome: Outcome) -> None:
            progress.advance(task, len(outcome.values["reward"]))
            if save:
                save_evaluated(job, outcome.games, save)

        return [job.run(workers, ray, partial(watch, job)) for job in jobs]
