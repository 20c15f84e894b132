"""`card-envs replay`."""

from pathlib import Path
from typing import Annotated

import typer

from card_agents.kit.bout import Bout
from card_agents.storage.record import Record, read_record
from card_envs.core.checks import BadInput
from card_envs.core.language import IllegalMove, Language

from . import person
from .showing import GifFile, Pace, Showing


def replay(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A game's record.")],
    check: Annotated[bool, typer.Option("--check", help="Print only the result.")] = False,
    pace: Pace = None,
    window: person.InWindow = False,
    gif: GifFile = None,
    lang: person.Lang = None,
) -> None:
    """Check the record of a game, and show it."""
    if check and (window or gif):
        raise BadInput("--check shows nothing, so it takes neither --window nor --gif")
    showing, record = Showing(lang, pace, window, gif), read_record(file)
    end = checked(record, file, showing.language)
    if check:
        showing.tell_ending(end)
    else:
        bout, seat = Bout(record), record.players.index(None) if None in record.players else 0
        showing.show(bout, bout.follow(record), seat)


def checked(record: Record, file: Path, language: Language) -> Bout:
    """The game at the record's end."""
    try:
        return Bout.after(record)
    except IllegalMove as error:
        raise BadInput(f"{file}: {error.reason(language)}") from None
