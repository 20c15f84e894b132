"""A deck as a person gives it: as text, or as the name of a file."""

import os
import re
from pathlib import Path

from card_envs.cards import deck_text, parse_deck
from card_envs.checks import quoted
from card_envs.game import Game

from .files import read_text

LARGEST_DECK_FILE = 64 * 1024

_COMMENT = re.compile(r"#[^\r\n]*")
# What surrounds cards in a program's list, a spreadsheet's export or a sentence.
_PUNCTUATION = re.compile(r"""["'“”‘’\[\]()|。\x1a]|\.(?=\s|$)""")
_ONE_WORD_OR_PATH = re.compile(r"[^\s,;，；、]+|.*([/\\].*|\.[A-Za-z]{2,4})")


def read_deck(given: str, game: Game) -> str:
    """The deck in the env's notation, checked against the game's cards."""
    if os.path.exists(given):
        text = read_text(Path(given), "deck", LARGEST_DECK_FILE)
        try:
            return _parse(text, game)
        except ValueError as error:
            raise ValueError(f"{given}: {error}") from None
    if _ONE_WORD_OR_PATH.fullmatch(given):
        raise ValueError(
            f"there is no file {quoted(given)}; a deck is a file, or in quotes its "
            f"{len(game.cards)} cards with spaces or commas between them"
        )
    return _parse(given, game)


def _parse(text: str, game: Game) -> str:
    return deck_text(parse_deck(_PUNCTUATION.sub(" ", _COMMENT.sub("", text)), game.cards))
