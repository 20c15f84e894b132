"""`card-envs evaluate`."""

import json
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from card_agents.catalog.imported import load_files
from card_agents.evaluation.job import FEW_EPISODES, Job, Terms, limit_costs, play_all
from card_agents.evaluation.match import Outcome
from card_agents.evaluation.per_deal import per_deal_csv
from card_agents.evaluation.transcripts import keeping
from card_agents.files.writing import check_free, check_free_or_ours, write_new, write_whole
from card_agents.play.saving import save_evaluated
from card_envs.core.checks import BadInput, notice, trusted
from card_envs.registry import setup_for

from . import arguments
from .arguments import read_pairs
from .lineup import all_that_fit, make_agents, telling_what_is_kept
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
    resumes = bool(checkpoint and checkpoint.is_dir() and any(checkpoint.iterdir()))
    if per_deal and not (resumes and per_deal.is_file()):
        check_free(per_deal)
    load_files([*(agent or ()), *(opponent or ())])
    names = agent or all_that_fit(env_id, options, setup_for(env_id, options).seat)
    agents = make_agents(trusted(names, trust), env_id, options, read_pairs("--set", setting))
    opponents = opponent[0] if opponent and len(opponent) == 1 else opponent
    terms = Terms(
        env_id=env_id,
        episodes=episodes,
        seed=seed,
        env_options=env_options(option, trust, opponent=opponents),
        workers=workers,
        ray=ray,
        exact=exact,
        decks=decks,
        trust=trust,
        checkpoint=checkpoint,
        transcripts=transcripts,
        keeps_games=bool(save),
    )
    jobs = [Job(terms.entrant(each), terms) for each in agents]
    limit_costs(jobs)
    if chart:
        _draw_chart(jobs, chart, resumes)
    files = _Files(jobs, save, per_deal)
    with keeping(jobs), telling_what_is_kept(checkpoint):
        files.take_over_csv()
        try:
            play_all(jobs)
        finally:
            files.write_csv()
            _report([job for job in jobs if job.played.all()], as_json, paired)
    if files.failure:
        raise files.failure


class _Files:
    """The records and the CSV. A full disk is reported last, so that it costs no figure."""

    def __init__(self, jobs: list[Job], records: Path | None, csv: Path | None) -> None:
        self._jobs, self._csv, self._owns_csv = jobs, csv, False
        self.failure: OSError | None = None
        if records:
            records.mkdir(parents=True, exist_ok=True)
            for job in jobs:
                job.watchers.append(partial(self._save_games, job, records))

    def _save_games(self, job: Job, folder: Path, outcome: Outcome) -> None:
        try:
            save_evaluated(job, outcome.games, folder)
        except OSError as error:
            self.failure = error

    def _rows(self) -> bytes:
        tables = [job.per_deal() for job in self._jobs if job.values]
        return per_deal_csv(tables) if tables else b""

    def take_over_csv(self) -> None:
        if self._csv and self._csv.exists():
            for job in self._jobs:
                if job.played.all() and not job.needs_walk:
                    job.walk()  # for the column that it added in that try
            self._owns_csv = check_free_or_ours(self._csv, self._rows())

    def write_csv(self) -> None:
        try:
            if self._csv and (rows := self._rows()):
                (write_whole if self._owns_csv else write_new)(self._csv, rows)
                if not all(job.played.all() for job in self._jobs):
                    notice(f"{self._csv} has only the games that were finished")
        except OSError as error:
            self.failure = error


def _report(jobs: list[Job], as_json: bool, paired: bool) -> None:
    results = [job.sum_up() for job in jobs]
    differences = [None, *(job.gain_over(jobs[0]) for job in jobs[1:])]
    if results and as_json:
        objects = [asdict(result) for result in results]
        for each, figure in zip(objects, differences if paired else (), strict=False):
            each["difference"] = figure and asdict(figure)
        print(json.dumps(objects, indent=2))
    elif results:
        print_results(results, differences)


def _draw_chart(jobs: list[Job], path: Path, resumes: bool) -> None:
    if not (draw_charts := jobs[0].kit.chart):
        raise BadInput("--chart draws hit-or-stand charts, which only TenAndHalf-v0 has")
    path = path if path.suffix else path.with_suffix(".png")
    if resumes and path.exists():
        notice(f"{path} exists, and is left as it is")
        return
    check_free(path)
    agents = {job.name: job.match.agent for job in jobs}
    write_new(path, draw_charts(agents, jobs[0].match.setup, path.suffix[1:].lower()))
