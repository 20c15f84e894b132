"""Decks as a person gives them: as text, or as the name of a file."""

import os
import re
from collections.abc import Callable, Sequence
from functools import cache
from itertools import chain
from pathlib import Path
from typing import Any

from card_agents.files import read_text
from card_envs.core.cards import card_named, card_words, deck_text, parse_deck
from card_envs.core.checks import BadInput, notice, plain_text, quoted
from card_envs.core.game import Game

LARGEST_DECK_FILE = 64 * 1024
_LARGEST_FILE_OF_DECKS = 64 * 1024 * 1024

Decks = str | os.PathLike[str] | Sequence[str | Sequence[str]]

_COMMENT = re.compile(r"#[^\r\n]*")
# What surrounds cards in a program's list, a spreadsheet's export or a sentence.
_PUNCTUATION = re.compile(r"""["'“”‘’\[\](){}【】|。\x1a]|\.(?=\s|$)""")
_BRACKETS, _LINE_ENDS, _BARS = r"[\[\](){}【】]", r"[\r\n]", "[|;]"
_ONE_WORD_OR_PATH = re.compile(r"[^\s,;，；、]+|.*([/\\].*|\.[A-Za-z]{2,4})")


def read_deck(given: str, game: Game) -> str:
    """The deck in the env's notation, checked against the game's cards."""
    if os.path.exists(given):
        text = read_text(Path(given), "deck", LARGEST_DECK_FILE)
        try:
            return _parse(text, game)
        except BadInput as error:
            raise BadInput(f"{given}: {error}") from None
    if _ONE_WORD_OR_PATH.fullmatch(given):
        raise BadInput(
            f"there is no file {quoted(given)}; a deck is a file, or in quotes its "
            f"{len(game.cards)} cards with spaces or commas between them"
        )
    return _parse(given, game)


def read_decks(given: Decks, game: Game) -> list[list[int]]:
    """A list of decks, or a file with one on each line."""
    if isinstance(given, str | os.PathLike):
        lines = re.split(
            r"\r\n|\r|\n", read_text(Path(given), "file of decks", _LARGEST_FILE_OF_DECKS)
        )
        named: dict[str, Any] = {
            f"{given}, line {number}": line for number, line in enumerate(lines, 1) if _words(line)
        }
        for place, line in list(named.items())[:1]:
            if len(named) > 1 and all(card_named(word) is None for word in _words(line)):
                notice(f"{place} has no card, and is taken for a heading")
                del named[place]
    else:
        named = {f"deck {number}": deck for number, deck in enumerate(given, 1)}
    decks, tell_once = [], cache(notice)
    for place, deck in named.items():
        try:
            text = _parse(deck, game, tell_once) if isinstance(deck, str) else deck
            decks.append(parse_deck(text, game.cards))
        except BadInput as error:
            raise BadInput(f"{place}: {error}") from None
    if not decks:
        raise BadInput(
            f"{given if isinstance(given, str | os.PathLike) else 'decks'} holds no deck"
        )
    return decks


def _words(text: str) -> list[str]:
    return card_words(_PUNCTUATION.sub(" ", _COMMENT.sub("", text)))


def _parse(text: str, game: Game, tell: Callable[[str], None] = notice) -> str:
    text = plain_text(_COMMENT.sub("", text))
    cards = parse_deck(_PUNCTUATION.sub(" ", text), game.cards)
    bracketed = _group_sizes(text, _BRACKETS)
    if places := _places_of_hands(bracketed, game):
        tell("the deal is read as a hand for each seat, from seat 0")
        return deck_text(card for _, card in sorted(zip(places, cards, strict=True)))
    in_parts = (_group_sizes(text, between) for between in (_LINE_ENDS, _BARS))
    if game.hand_places and (
        len(bracketed) > 1 or any(_places_of_hands(sizes, game) for sizes in in_parts)
    ):
        sizes = [len(hand) for hand in game.hand_places]
        tell(
            "the cards are taken for one deck, top card first, and not for hands; "
            f"hands go in brackets, with {' + '.join(map(str, sizes))} cards"
        )
    return deck_text(cards)


def _group_sizes(text: str, between: str) -> list[int]:
    sizes = (len(_words(group)) for group in re.split(between, text))
    return [size for size in sizes if size]


def _places_of_hands(sizes: list[int], game: Game) -> list[int]:
    """The place in the deck of each card, if the groups have the sizes of the game's hands.

    Cards that are set aside come after the hands, or else at the end of one of them.
    """
    hands = [list(places) for places in game.hand_places[: game.seats]]
    aside = [place for places in game.hand_places[game.seats :] for place in places]
    ways = [[*hands, aside]]
    ways += [[*hands[:seat], hand + aside, *hands[seat + 1 :]] for seat, hand in enumerate(hands)]
    for groups in ways if hands else ():
        if sizes == list(map(len, groups)):
            return list(chain(*groups))
    return []
