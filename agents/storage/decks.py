"""Decks as a person gives them: as text, or as the name of a file."""

import os
import pickle
import re
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from itertools import chain
from pathlib import Path
from typing import Any

from card_envs.core.cards import card_named, card_words
from card_envs.core.checks import BadInput, notice, plain_text, quoted, with_context
from card_envs.core.decks import CHANCE, Deck, deck_text, parse_deck
from card_envs.core.game import Game
from card_envs.core.strict_json import read_json

from .text import read_text

LARGEST_DECK_FILE = 64 * 1024
_LARGEST_FILE_OF_DECKS = 64 * 1024 * 1024
_MOST_HEADINGS = 3
_MOST_DIGITS_OF_A_TITLE = 16  # enough for a date and a time, and half of what a deal has

Decks = str | os.PathLike[str] | Sequence[str | Sequence[str] | Mapping[str, Any]]

_COMMENT = re.compile(r"#[^\r\n]*")
_FACE_DOWN = re.compile(r"^\W*(##[\s,;]+)+(?=\S)(\S+)", re.MULTILINE)
# What surrounds cards in a program's list, a spreadsheet's export or a sentence.
_PUNCTUATION = re.compile(r"""["'“”‘’\[\](){}【】|。\x1a]|\.(?=\s|$)""")
_BRACKETS, _LINE_ENDS, _BARS = r"[\[\](){}【】]", r"[\r\n]", "[|;]"
# Between hands of ranks, the surest sign first.
_BETWEEN_HANDS = (_BRACKETS, _BARS, _LINE_ENDS, r"[\t/]", ",", r'["\']', r"\s")
_ONE_WORD_OR_PATH = re.compile(r"[^\s,;|，；、]+|.*([/\\].*|\.[A-Za-z]{2,4})")
_JSON_OBJECTS = re.compile(r'\s*\[?\s*\{\s*"[^"]*"\s*:')
_PART_OF_A_HAND = re.compile(r"(?:10|[2-9TJQKABRXD]){7}", re.IGNORECASE)
_PICKLE = b"\x80"  # how every protocol from 2 on begins


def read_deck(given: str, game: Game) -> str:
    """The deck in the env's notation, checked against the game's cards."""
    if os.path.exists(given):
        text = read_text(Path(given), "deck", LARGEST_DECK_FILE)
        with with_context(given):
            return _parse(text, game)
    if _ONE_WORD_OR_PATH.fullmatch(given):
        raise BadInput(
            f"there is no file {quoted(given)}; a deck is a file, or in quotes its "
            f"{len(game.cards)} cards with spaces or commas between them"
        )
    return _parse(given, game)


def read_decks(given: Decks, game: Game, trust: bool = False) -> list[Deck]:
    """A list of decks, or a file of them."""
    if isinstance(given, str | os.PathLike):
        source, (named, heading) = given, _in_file(Path(given), game, trust)
    else:
        source, named, heading = "decks", _numbered("deck", given), ""
    decks, tell_once = [], cache(notice)
    for place, deck in named.items():
        with with_context(place):
            if isinstance(deck, Mapping):
                deck = _from_object(deck, game)
            text = _parse(deck, game, tell_once, heading) if isinstance(deck, str) else deck
            decks.append(parse_deck(text, game))
    if not decks:
        raise BadInput(f"{source} holds no deck")
    return decks


def _numbered(word: str, decks: Any) -> dict[str, Any]:
    return {f"{word} {number}": deck for number, deck in enumerate(decks, 1)}


def _in_file(path: Path, game: Game, trust: bool) -> tuple[dict[str, Any], str]:
    """Its decks, each under the words that say where it stands, and its heading."""
    if path.is_file() and _is_pickle(path):
        return _numbered(f"{path}, deal", _unpickled(path, trust)), ""
    text = read_text(path, "file of decks", _LARGEST_FILE_OF_DECKS)
    if _JSON_OBJECTS.match(text):
        return _numbered(f"{path}, deal", _json_objects(text, str(path))), ""
    lines = _numbered(f"{path}, line", re.split(r"\r\n|\r|\n", text))
    named = {place: line for place, line in lines.items() if _words(line)}
    heading = ""
    for place, line in list(named.items())[:-1][:_MOST_HEADINGS]:
        if not _is_heading(_words(line), game):
            break
        notice(f"{place} has no card, and is taken for a heading")
        heading = named.pop(place)
    return named, heading


def _is_heading(words: list[str], game: Game) -> bool:
    """It numbers the columns, or else is too short to be a deal. Any other line must be one."""
    text = " ".join(words)
    if _PART_OF_A_HAND.search(text) or any(_is_card(word, game) for word in words):
        return False
    numbers = [int(number) for number in re.findall(r"\d{1,9}", text)]
    if len(numbers) > 1 and numbers == [*range(numbers[0], numbers[0] + len(numbers))]:
        return True
    return len(words) < len(game.cards) and sum(map(str.isdecimal, text)) <= _MOST_DIGITS_OF_A_TITLE


def _is_card(word: str, game: Game) -> bool:
    return card_named(word, game.card_names) is not None


def _is_pickle(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(1) == _PICKLE


def _unpickled(path: Path, trust: bool) -> list[Any]:
    if not trust:
        raise BadInput(
            f"{path} is a pickle, which runs any code that its maker chose when it loads; "
            "if you trust it, give --trust, or trust=True"
        )
    try:
        deals = pickle.loads(path.read_bytes())
    except (pickle.UnpicklingError, EOFError, ImportError, ValueError) as error:
        raise BadInput(f"cannot load {path}: {error}") from None
    if not isinstance(deals, list):
        raise BadInput(f"{path} holds no list of deals")
    return deals


def _json_objects(text: str, name: str) -> list[Any]:
    """A list of objects, one object, or an object on each line."""
    as_list = text if text.lstrip().startswith("[") else re.sub(r"\}\s*\{", "},\n{", f"[{text}]")
    try:
        return read_json(as_list)
    except BadInput as error:
        raise BadInput(f"{name} {error}") from None


def _from_object(deal: Mapping[str, Any], game: Game) -> list[str]:
    if not (deck := game.deck_of_hands(deal, ())):
        raise BadInput(f"{game.name} takes a deck as its cards, and no object with hands")
    return deck


def _words(text: str) -> list[str]:
    return card_words(_PUNCTUATION.sub(" ", _COMMENT.sub("", text)))


def _parse(text: str, game: Game, tell: Callable[[str], None] = notice, heading: str = "") -> str:
    if _JSON_OBJECTS.match(text):
        first, *others = _json_objects(text, "the deal")
        if others:
            raise BadInput(f"it holds {len(others) + 1:,} deals, and one is needed")
        return " ".join(_from_object(first, game))
    if any(_is_card(found[2], game) for found in _FACE_DOWN.finditer(text)):
        raise BadInput(
            "this is a table with cards face down; a deck names all cards, top one first"
        )
    text = plain_text(_COMMENT.sub("", text))
    has_suits = sum(_is_card(word, game) for word in _words(text)) > 2  # the jokers have none
    if not has_suits and (deck := _from_ranks(text, game, heading)):
        tell("the deal is read as a hand for each seat, from seat 0")
        return " ".join(deck)
    given = parse_deck(_PUNCTUATION.sub(" ", text), game)
    bracketed = _group_sizes(text, _BRACKETS)
    if places := _places_of_hands(bracketed, game):
        tell("the deal is read as a hand for each seat, from seat 0")
        cards = [card for _, card in sorted(zip(places, given.cards, strict=True))]
        return deck_text(given._replace(cards=cards), game)
    in_parts = [_group_sizes(text, between) for between in (_LINE_ENDS, _BARS)]
    if game.hand_places and (
        len(bracketed) > 1 or any(_may_be_hands(sizes, game) for sizes in in_parts)
    ):
        sizes = [len(hand) for hand in game.hand_places]
        raise BadInput(
            "these groups of cards may be hands, or one deck; put each hand in brackets, with "
            f"{' + '.join(map(str, sizes))} cards, or write the deck on one line, without groups"
        )
    if any(map(_are_ragged, [bracketed, *in_parts])):
        tell(
            "the cards are taken for one deck, top card first, and a new game is dealt from it; "
            "their groups are not read as the columns or hands of a game in progress"
        )
    return deck_text(given, game)


def _may_be_hands(sizes: list[int], game: Game) -> bool:
    are_miscounted = _are_ragged(sizes) and len(sizes) <= len(game.hand_places)
    return are_miscounted or bool(_places_of_hands(sizes, game))


def _are_ragged(sizes: list[int]) -> bool:
    """Text that was merely wrapped has lines of much the same length, but for its last."""
    return len(sizes) > 2 and (max(sizes) - min(sizes[:-1]) > 2 or sizes[-1] > max(sizes[:-1]))


def _groups(text: str, between: str) -> list[str]:
    groups = (" ".join(_words(group)) for group in re.split(between, text))
    return [group for group in groups if group]


def _group_sizes(text: str, between: str) -> list[int]:
    return [len(group.split()) for group in _groups(CHANCE.sub("", text), between)]


def _from_ranks(text: str, game: Game, heading: str) -> list[str] | None:
    for between in _BETWEEN_HANDS:
        groups, names = _groups(text, between), _groups(heading, between)
        if game.seats <= len(groups) <= max(game.seats + 1, len(names)):
            return game.deck_of_hands(groups, names)
    return game.deck_of_hands(_groups(text, _BRACKETS), ())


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
