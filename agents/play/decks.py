"""A deck as a person gives it: as text, or as the name of a file."""

import os
import re
from itertools import chain
from pathlib import Path

from card_agents.files import read_text
from card_envs.core.cards import card_words, deck_text, parse_deck
from card_envs.core.checks import BadInput, notice, plain_text, quoted
from card_envs.core.game import Game

LARGEST_DECK_FILE = 64 * 1024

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


def _parse(text: str, game: Game) -> str:
    text = plain_text(_COMMENT.sub("", text))
    cards = parse_deck(_PUNCTUATION.sub(" ", text), game.cards)
    bracketed = _group_sizes(text, _BRACKETS)
    if places := _places_of_hands(bracketed, game):
        notice("the deal is read as a hand for each seat, from seat 0")
        return deck_text(card for _, card in sorted(zip(places, cards, strict=True)))
    in_parts = (_group_sizes(text, between) for between in (_LINE_ENDS, _BARS))
    if game.hand_places and (
        len(bracketed) > 1 or any(_places_of_hands(sizes, game) for sizes in in_parts)
    ):
        sizes = [len(hand) for hand in game.hand_places]
        notice(
            "the cards are taken for one deck, top card first, and not for hands; "
            f"hands go in brackets, with {' + '.join(map(str, sizes))} cards"
        )
    return deck_text(cards)


def _group_sizes(text: str, between: str) -> list[int]:
    sizes = (len(card_words(_PUNCTUATION.sub(" ", group))) for group in re.split(between, text))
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
