"""`card-envs evaluate`."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from card_agents.evaluation.figures import difference, sum_up
from card_agents.evaluation.match import Match, PlayedGame
from card_agents.evaluation.per_deal import per_deal_file
from card_agents.evaluation.playing import play
from card_agents.evaluation.scoresheet import Scoresheet
from card_agents.evaluation.terms import FEW_EPISODES, Terms
from card_agents.kit import kit_for
from card_agents.play.saving import save_evaluated
from card_agents.players.catalog.imported import load_files
from card_agents.players.catalog.names import read_pairs
from card_agents.storage.writing import check_free, write_new
from card_envs.core.checks import BadInput, notice, trusted
from card_envs.registry import setup_for

from . import arguments
from .lineup import all_that_fit, make_agents, write_errors_last
from .person import env_options
from .report import print_results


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
    agents = make_agents(trusted(names, trust), env_id, options, read_pairs("--set", setting))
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
        matches = terms.against_the_opponent(agents)
        if chart:
            _draw_chart(
                matches, chart, resumes=bool(checkpoint and any(checkpoint.glob("games-*")))
            )
        if save:
            save.mkdir(parents=True, exist_ok=True)

        def save_games(match: Match, games: list[PlayedGame]) -> None:
            try:
                if save:
                    save_evaluated(match, games, save)
            except OSError as error:
                on_write_error(error)

        sheets = [*map(Scoresheet, matches)]
        try:
            play(sheets, terms, [per_deal_file(per_deal)] if per_deal else [], save_games)
        finally:
            _report([sheet for sheet in sheets if sheet.is_whole], as_json)


def _report(sheets: list[Scoresheet], as_json: bool) -> None:
    results = [*map(sum_up, sheets)]
    differences = [None, *(difference(sheet, sheets[0]) for sheet in sheets[1:])]
    if results and as_json:
        pairs = zip(results, differences, strict=True)
        objects = [asdict(each) | {"difference": gain and asdict(gain)} for each, gain in pairs]
        print(json.dumps(objects, indent=2))
    elif results:
        print_results(results, differences)


def _draw_chart(matches: list[Match], path: Path, resumes: bool) -> None:
    if not (draw_charts := kit_for(matches[0].setup.game).chart):
        raise BadInput("--chart draws hit-or-stand charts, which only TenAndHalf-v0 has")
    path = path if path.suffix else path.with_suffix(".png")
    if not resumes:
        check_free(path)
    agents = {match.name: match.agent for match in matches}
    picture = draw_charts(agents, matches[0].setup, path.suffix[1:].lower())
    is_drawn = path.is_file() and path.read_bytes() == picture
    if not is_drawn and (written := write_new(path, picture)) != path:
        notice(f"{path} is another picture, so the chart is in {written}")
