"""A deck as text: its cards from the top one on, and the seed of any chance after the shuffle."""

import hashlib
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from .cards import card_named, card_words, cards_named, is_usual
from .checks import BadInput, listed, plain_text, quoted
from .game import Game

CHANCE = re.compile(r"chance:([0-9a-f]{16})", re.IGNORECASE)


class Deck(NamedTuple):
    cards: list[int]
    chance: int | None = None
    """Where `state.shuffler` stands after the shuffle, in a game that goes on to use it."""

    @property
    def shuffler_position(self) -> int:
        """Without `chance` the cards decide it, so that a deck always gives the same game."""
        if self.chance is not None:
            return self.chance
        return int.from_bytes(hashlib.sha256(bytes(self.cards)).digest()[:8])


def deck_text(deck: Deck, game: Game) -> str:
    chance = "" if deck.chance is None else f" chance:{deck.chance:016x}"
    return cards_named(deck.cards, game.card_names) + chance


def parse_deck(deck: str | Iterable[str], game: Game) -> Deck:
    """Read a deck, and check that it has exactly the game's cards."""
    if isinstance(deck, str):
        words: list[str] = card_words(deck)
    elif isinstance(deck, Iterable) and not isinstance(deck, bytes | set | dict):
        words = list(deck)
    else:
        raise BadInput(f"a deck is text or a list of cards such as 'AS', not {quoted(deck)}")
    chance = None
    if words and (found := CHANCE.fullmatch(plain_text(str(words[-1])).strip())):
        chance, words = int(found[1], 16), words[:-1]
    wanted, names = Counter(game.cards), game.card_names
    places: dict[int, list[int]] = {card: [] for card in wanted}
    cards = []
    for place, word in enumerate(words, start=1):
        card = card_named(word, names) if isinstance(word, str) else None
        if card is None:
            raise BadInput(f"card {place} of the deck, {quoted(word)}, is unknown; {_help(game)}")
        if card not in wanted:
            raise BadInput(f"card {place} of the deck, {names[card]}, is not used in this game")
        places[card].append(place)
        cards.append(card)
    _check_counts(wanted, places, names)
    return Deck(cards, chance)


def _help(game: Game) -> str:
    cards, names = sorted(set(game.cards)), game.card_names
    if all(is_usual(card, names) for card in cards):
        return (
            "a card is a rank (A, 2 to 10, J, Q, K) with a suit (S, H, C, D), or a joker (BJ, RJ)"
        )
    return f"the cards are {listed(names[card] for card in cards)}"


def _check_counts(wanted: Counter[int], places: dict[int, list[int]], names: Sequence[str]) -> None:
    faults = [
        f"{names[card]} is repeated (card {found[wanted[card]]} is one too many, "
        f"after card {found[wanted[card] - 1]})"
        for card, found in places.items()
        if len(found) > wanted[card]
    ][:3]
    missing = [card for card, found in places.items() if len(found) < wanted[card]]
    if missing:
        more = f" and {len(missing) - 8} others" if len(missing) > 8 else ""
        faults.append(f"it is missing {cards_named(missing[:8], names)}{more}")
    if faults:
        count = sum(map(len, places.values()))
        raise BadInput(
            f"the deck has {count} cards for a game of {wanted.total()}: {'; '.join(faults)}"
        )
