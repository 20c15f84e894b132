"""`card-envs evaluate`."""

import json
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from card_agents.evaluation.match import Match, PlayedGame
from card_agents.evaluation.over_seeds import Entry, entries
from card_agents.evaluation.per_deal import per_deal_file
from card_agents.evaluation.playing import play
from card_agents.evaluation.results import side_by_side
from card_agents.evaluation.terms import FEW_EPISODES, Terms
from card_agents.kit.tables import show
from card_agents.play.saving import save_evaluated
from card_agents.players.catalog.imported import load_files
from card_agents.players.catalog.names import read_pairs
from card_agents.storage.writing import check_free, write_new
from card_envs.core.checks import notice, trusted
from card_envs.registry import setup_for

from . import arguments
from .console import output
from .lineup import all_that_fit, make_agents, write_errors_last
from .person import env_options


def evaluate(
    env_id: arguments.EnvId,
    agent: arguments.Agents = None,
    opponent: arguments.Opponents = None,
    episodes: arguments.Episodes = None,
    seed: arguments.FirstSeed = 0,
    decks: arguments.DecksFile = None,
    option: arguments.Options = None,
    setting: arguments.Settings = None,
    exact: Annotated[bool, typer.Option(help="Walk the game tree (Ten and a Half).")] = True,
    as_json: arguments.AsJson = False,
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
            metavar="DIR", help=f"Keep a record of each game; {FEW_EPISODES} deals unless told."
        ),
    ] = None,
    transcripts: arguments.Transcripts = None,
    checkpoint: arguments.Checkpoint = None,
    workers: arguments.Workers = None,
    ray: arguments.Ray = None,
    trust: arguments.Trust = False,
) -> None:
    """Put agents side by side on the same deals."""
    options = read_pairs("--option", option)
    load_files([*(agent or ()), *(opponent or ())])
    names = agent or all_that_fit(env_id, options, setup_for(env_id, options).seat)
    make = partial(
        make_agents, env_id=env_id, options=options, settings=read_pairs("--set", setting)
    )
    with write_errors_last() as on_write_error:
        terms = Terms(
            env_id=env_id,
            episodes=episodes,
            seed=seed,
            env_options=env_options(option, trust, opponent=opponent),
            workers=workers,
            ray=ray,
            exact=exact,
            decks=decks,
            trust=trust,
            checkpoint=checkpoint,
            transcripts=transcripts,
            keeps_games=bool(save),
            on_write_error=on_write_error,
        )
        lineup = entries(trusted(names, trust), terms, make)
        sheets = [sheet for entry in lineup for sheet in entry.sheets]
        if chart:
            _draw_chart([sheet.match for sheet in sheets], terms, chart)
        if save:
            save.mkdir(parents=True, exist_ok=True)

        def save_games(match: Match, games: list[PlayedGame]) -> None:
            try:
                if save:
                    save_evaluated(match, games, save)
            except OSError as error:
                on_write_error(error)

        try:
            play(sheets, terms, [per_deal_file(per_deal)] if per_deal else [], save_games)
        finally:
            _report([each for each in lineup if all(s.is_whole for s in each.sheets)], as_json)


def _report(lineup: list[Entry], as_json: bool) -> None:
    results = [entry.result() for entry in lineup]
    differences = [None, *(entry.less(lineup[0]) for entry in lineup[1:])]
    if results and as_json:
        pairs = zip(results, differences, strict=True)
        objects = [asdict(each) | {"difference": gain and asdict(gain)} for each, gain in pairs]
        print(json.dumps(objects, indent=2))
    elif results:
        show(side_by_side(results, differences), output)


def _draw_chart(matches: list[Match], terms: Terms, path: Path) -> None:
    from card_agents.storage.pictures import check_type, picture_of  # matplotlib is slow to load

    path = path if path.suffix else path.with_suffix(".png")
    check_type(file_type := path.suffix[1:].lower())
    if not (terms.checkpoint and any(Path(terms.checkpoint).glob("games-*"))):
        check_free(path)
    picture = picture_of(terms.chart({match.name: match.agent for match in matches}), file_type)
    is_drawn = path.is_file() and path.read_bytes() == picture
    if not is_drawn and (written := write_new(path, picture)) != path:
        notice(f"{path} is another picture, so the chart is in {written}")
