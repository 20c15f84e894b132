"""Cards as small integers and as text. A card is `4 * rank + suit`, with the ace at rank 0."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence

from card_envs.jit import formula

from .checks import BadInput, plain_text, quoted

RANKS = ("A", "2", "3", "4", "5", "6", "7", "8", "9", "10", "J", "Q", "K")
SUITS = "SHCD"
SUIT_SYMBOLS = "♠♥♣♦"
ACE, TEN, JACK, KING = 0, 9, 10, 12
JOKER = 13  # the rank of both jokers
SMALL_JOKER, BIG_JOKER = 52, 53

NAMES = (*(rank + suit for rank in RANKS for suit in SUITS), "BJ", "RJ")
WITHOUT_JOKERS = tuple(range(52))
WITH_JOKERS = tuple(range(54))

_SEPARATORS = re.compile(r"[\s,;、]+")
_CHINESE_SUITS = (("黑桃",), ("红桃", "红心"), ("梅花", "草花"), ("方块", "方片"))


@formula
def card_of(rank: int, suit: int) -> int:
    return 4 * rank + suit


@formula
def rank_of(card: int) -> int:
    return card >> 2


@formula
def suit_of(card: int) -> int:
    return card & 3


@formula
def next_in_suit(card: int) -> int:
    return card + 4


def _spellings() -> dict[str, int]:
    spellings = {"BJ": SMALL_JOKER, "小王": SMALL_JOKER, "RJ": BIG_JOKER, "大王": BIG_JOKER}
    for card in WITHOUT_JOKERS:
        rank, suit = rank_of(card), suit_of(card)
        for rank_text in ("10", "T") if rank == TEN else (RANKS[rank],):
            for suit_text in (SUITS[suit], SUIT_SYMBOLS[suit], "♤♡♧♢"[suit], *_CHINESE_SUITS[suit]):
                spellings[rank_text + suit_text] = spellings[suit_text + rank_text] = card
    return spellings


_SPELLINGS = _spellings()


def card_words(text: str) -> list[str]:
    return [word for word in _SEPARATORS.split(plain_text(text)) if word]


def card_named(word: str) -> int | None:
    return _SPELLINGS.get(plain_text(word).strip().upper())


def deck_text(cards: Iterable[int]) -> str:
    return " ".join(NAMES[card] for card in cards)


def parse_deck(deck: str | Iterable[str], expected: Sequence[int]) -> list[int]:
    """Read a deck, top card first, and check that it has exactly the `expected` cards."""
    if isinstance(deck, str):
        words: list[str] = card_words(deck)
    elif isinstance(deck, Iterable) and not isinstance(deck, bytes | set | dict):
        words = list(deck)
    else:
        raise BadInput(f"a deck is text or a list of cards such as 'AS', not {quoted(deck)}")
    wanted = Counter(expected)
    places: dict[int, list[int]] = {card: [] for card in wanted}
    cards = []
    for place, word in enumerate(words, start=1):
        card = _parse_card(word, place)
        if card not in wanted:
            raise BadInput(f"card {place} of the deck, {NAMES[card]}, is not used in this game")
        places[card].append(place)
        cards.append(card)
    _check_counts(wanted, places)
    return cards


def _parse_card(word: object, place: int) -> int:
    card = card_named(word) if isinstance(word, str) else None
    if card is None:
        raise BadInput(
            f"card {place} of the deck, {quoted(word)}, is unknown; a card is a rank "
            "(A, 2 to 10, J, Q, K) with a suit (S, H, C, D), or a joker (BJ, RJ)"
        )
    return card


def _check_counts(wanted: Counter[int], places: dict[int, list[int]]) -> None:
    faults = [
        f"{NAMES[card]} is repeated (card {found[wanted[card]]} is one too many, "
        f"after card {found[wanted[card] - 1]})"
        for card, found in places.items()
        if len(found) > wanted[card]
    ][:3]
    missing = [card for card, found in places.items() if len(found) < wanted[card]]
    if missing:
        more = f" and {len(missing) - 8} others" if len(missing) > 8 else ""
        faults.append(f"it is missing {deck_text(missing[:8])}{more}")
    if faults:
        count = sum(map(len, places.values()))
        raise BadInput(
            f"the deck has {count} cards for a game of {wanted.total()}: {'; '.join(faults)}"
        )
