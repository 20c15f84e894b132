"""`card-envs dataset`."""

from pathlib import Path
from typing import Annotated

import typer

from card_agents.evaluation import datasets
from card_agents.players.catalog.imported import is_imported, load, load_files
from card_envs.core.checks import trusted

from .advise import Estimator
from .arguments import EnvId, Options, Trust, count_option
from .console import say
from .person import env_options


def dataset(
    env_id: EnvId,
    rows: Annotated[int, count_option("How many positions.")],
    out: Annotated[Path, typer.Option(metavar="FILE.jsonl", help="A rerun continues this file.")],
    agent: Annotated[
        str | None, typer.Option(metavar="NAME", help="Who plays the games. [default: trained]")
    ] = None,
    seed: Annotated[int, typer.Option(metavar="N", help="Each gives other deals.")] = 0,
    option: Options = None,
    lang: Annotated[str, typer.Option(metavar="en|zh", help="That of the prompts.")] = "en",
    prompt: Annotated[
        str | None, typer.Option(metavar="short|FILE.py:NAME", help="[default: with the rules]")
    ] = None,
    endgames: Annotated[
        bool, typer.Option("--endgames", help="Dou Dizhu's open endgames, solved exactly.")
    ] = False,
    estimator: Estimator = None,
    trust: Trust = False,
) -> None:
    """Write positions with their prompts and the value of every move, for a language model."""
    load_files([agent, estimator])
    datasets.dataset(
        env_id,
        rows,
        agent=trusted(agent, trust),
        seed=seed,
        env_options=env_options(option, trust),
        language=lang,  # type: ignore[arg-type]
        prompt=load(prompt) if prompt and is_imported(prompt) else prompt,
        endgames=endgames,
        estimator=trusted(estimator, trust),
        out=out,
    )
    say(f"The rows are in {out}")
