"""`card-envs play`."""

import contextlib
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import typer

from card_agents.kit import dialogue_for
from card_agents.play.saving import RecordFile, save_path
from card_agents.play.seating import Seating
from card_agents.play.series import Series
from card_agents.play.terminal import Terminal
from card_agents.players.catalog import check_stored
from card_agents.players.catalog.imported import load_files
from card_agents.players.catalog.names import Label, read_pairs, split_name
from card_agents.storage.decks import read_deck
from card_agents.storage.positions import read_position_argument
from card_agents.storage.record import Record, read_record
from card_agents.storage.writing import as_file_name
from card_envs.core.checks import BadInput
from card_envs.core.language import Language, say
from card_envs.registry import ENTRIES, bare_id, setup_for
from card_envs.render.text import aligned

from . import person
from .arguments import Opponents, Options, Settings, Trust
from .console import for_a_shell
from .replay import checked


def play(
    env_id: Annotated[
        str | None,
        typer.Argument(metavar="[ID]", help="Or its start. Without one, they are listed."),
    ] = None,
    opponent: Opponents = None,
    seat: person.Seat = None,
    seed: person.Seed = None,
    deck: person.Deck = None,
    position: Annotated[
        str | None, typer.Option(metavar="FILE|TEXT", help="Start from this position, as JSON.")
    ] = None,
    window: person.InWindow = False,
    pace: Annotated[
        float, typer.Option(metavar="SECONDS", help="The pause before an agent's move in a window.")
    ] = 0.6,
    save: person.Save = None,
    resume: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Go on with an unfinished record.")
    ] = None,
    option: Options = None,
    setting: Settings = None,
    lang: person.Lang = None,
    trust: Trust = False,
) -> None:
    """Play a game yourself, in the terminal or in a window."""
    language, env_id = person.read_language(lang), env_id and person.read_id(env_id)
    seed, pace = person.read_seed(seed), person.read_pace(pace)
    options = person.env_options(option, trust, seat=seat, opponent=opponent)
    load_files(opponent or ())
    settings, file = read_pairs("--set", setting), None
    if resume:
        record = read_record(resume)
        if env_id is not None and bare_id(env_id) != record.env_id:
            raise BadInput(f"the record is of {record.env_id}, not {env_id}")
        if deck or position or options.keys() - {"seat", "opponent"}:
            raise BadInput("a record has its own start and options, so --resume takes neither")
        seating, seat = _seated_again(record, options, settings)
        first = checked(replace(record, players=seating.players(seat)), resume, language)
        if first.over:
            raise BadInput(f"the game in {resume} is over; `card-envs replay` shows it")
        file = RecordFile.taking_over(resume) if resume.is_file() else None
    elif env_id:
        if deck is not None and position is not None:
            raise BadInput("give --deck or --position, not both")
        start = None if position is None else read_position_argument(position)
        seating = Seating(env_id, options, None, settings, start)
        first = seating.deal(seed, "" if deck is None else read_deck(deck, seating.game))
    else:
        _list_games(language)
        return
    save_as = None if save is None else save_path(save, seating.env_id)
    series = Series(seating, first, seed, save_as, file, partial(_leave, language=language))
    _run(series, language, pace if window else None)


def _list_games(language: Language) -> None:
    rows = [[each, dialogue_for(setup_for(each).game, language).title()] for each in ENTRIES]
    english = "Name one of these ids, or just its start, as in `card-envs play spider`:"
    person.tell(say(language, english, "请指定一个 id，或只写开头，如 `card-envs play spider`："))
    person.tell("\n".join(f"  {line}" for line in aligned(rows)))


def _seated_again(
    record: Record, options: dict[str, Any], settings: dict[str, Any]
) -> tuple[Seating, int]:
    """With the person's seat. What is given takes the place of what is recorded."""
    setup = setup_for(record.env_id, record.options | options)
    game, seat, players = setup.game, setup.seat or 0, record.players
    if None in players and options.get("seat") is None:
        seat = players.index(None)
    if game.seats > 1 and setup.seat is not None:  # where the id draws it, later games still do
        options = {"seat": seat} | options
    if game.seats > 1 and "opponent" not in options:
        others = (*players[seat + 1 :], *players[:seat])
        names = [_without(settings, name or game.compiled_opponents[-1]) for name in others]
        check_stored(names, game, "it as --opponent")
        options = options | {"opponent": names}
    return Seating(record.env_id, record.options | options, None, settings, record.position), seat


def _without(settings: dict[str, Any], name: str) -> str:
    base, own = split_name(name)
    return Label(name, base, {key: own[key] for key in own.keys() - settings.keys()}).full


def _run(series: Series, language: Language, window_pace: float | None) -> None:
    with contextlib.ExitStack() as leaving:
        if window_pace is None:
            person.forgive_bad_bytes()
            run = Terminal(series, language, person.tell, person.ask).run
        else:
            from card_agents.play.window import WINDOW_HEIGHT, Window

            screen = person.open_screen(series.bout.game.name, WINDOW_HEIGHT)
            leaving.callback(screen.close)
            run = Window(series, screen, window_pace).run
        series.save()
        leaving.callback(_leave, series, language)
        run()


def _leave(series: Series, language: Language) -> None:
    """An unfinished game is kept even without `--save`, and printed if no file can be written."""
    if series.file is None and series.is_worth_keeping:
        folder = Path(typer.get_app_dir("card-envs"), "unfinished")
        series.file = RecordFile(folder / f"{as_file_name(series.seating.env_id)}.json")
    if series.file is None:
        return
    try:
        series.save()
    except OSError:
        person.tell(say(language, "\nThe game cannot be saved:", "\n无法保存，记录如下："))
        person.tell(series.bout.record().encode().decode())
        raise
    path = for_a_shell(str(series.file.path))
    command = f"card-envs {'replay' if series.bout.over else 'play --resume'} {path}"
    person.tell(say(language, f"\nSaved: {command}", f"\n已保存：{command}"))
