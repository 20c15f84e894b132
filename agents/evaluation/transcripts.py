"""The file of `--transcripts`: a line of JSON for each of an agent's open choices."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from card_envs.seating.opponents import is_the_house
from card_envs.seating.prompts import PROMPT_VERSION

from .analysis import open_choices
from .match import Match, PlayedGame
from .scoresheet import Scoresheet

FORMAT = 1
# JSON may leave these as they are, but a terminal would obey them, or a reader split a line there.
_UNSAFE = re.compile("[\x7f-\x9f\u2028-\u202e\u2066-\u2069]")


def transcripts(sheets: Sequence[Scoresheet]) -> bytes:
    games = ((sheet, sheet.games[key]) for sheet in sheets for key in sorted(sheet.games))
    return b"".join(line for sheet, game in games for line in _lines(sheet, game))


def _lines(sheet: Scoresheet, game: PlayedGame) -> Iterator[bytes]:
    """A tournament's has the rival's choices too."""
    match = sheet.match
    seats = range(match.setup.game.seats) if match.has_rival else game.seats
    unrecorded = set(seats) - {each["seat"] for each in game.chats}
    for choice in (*game.chats, *_as_chats(match, game, unrecorded)):
        if choice["seat"] in seats:
            holder = match.holder(game.seats, choice["seat"])
            version = sheet.prompt_versions[holder] or f"{PROMPT_VERSION}-en"
            about = {"agent": match.labels[holder].shown, "env_id": match.env_id, "seed": game.seed}
            line = {"format": FORMAT, **about, "prompt_version": version, **choice}
            text = json.dumps(line, ensure_ascii=False)
            yield _UNSAFE.sub(lambda each: f"\\u{ord(each[0]):04x}", text).encode() + b"\n"


def _as_chats(match: Match, game: PlayedGame, seats: set[int]) -> Iterator[dict[str, Any]]:
    """What a language model would have been asked in these seats, with the moves as answers."""
    if not seats:
        return
    setup = match.setup
    faces_the_house = not match.has_rival and is_the_house(setup.game, setup.opponent)
    for _, turn, move in open_choices(match.record(game), lambda number, seat: seat in seats):
        prompt = replace(turn, faces_the_house=faces_the_house).messages()
        messages = [*prompt, {"role": "assistant", "content": f"[{move}]"}]
        yield {"seat": turn.seat, "messages": messages, "move": move}
