"""Cards as small integers and as text. A card is `4 * rank + suit`, with the ace at rank 0."""

import re
from collections.abc import Iterable, Sequence
from functools import cache

from card_envs.jit import formula

from .checks import plain_text

RANKS = ("A", "2", "3", "4", "5", "6", "7", "8", "9", "10", "J", "Q", "K")
SUITS = "SHCD"
SUIT_SYMBOLS = "♠♥♣♦"
ACE, TEN, JACK, KING = 0, 9, 10, 12
JOKER = 13  # the rank of both jokers
SMALL_JOKER, BIG_JOKER = 52, 53

NAMES = (*(rank + suit for rank in RANKS for suit in SUITS), "BJ", "RJ")
ALL_NAMES = (*NAMES, *(f"X{card}" for card in range(len(NAMES), 256)))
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


def _usual_spellings() -> dict[str, int]:
    spellings = {"BJ": SMALL_JOKER, "小王": SMALL_JOKER, "RJ": BIG_JOKER, "大王": BIG_JOKER}
    for card in WITHOUT_JOKERS:
        rank, suit = rank_of(card), suit_of(card)
        for rank_text in ("10", "T") if rank == TEN else (RANKS[rank],):
            for suit_text in (SUITS[suit], SUIT_SYMBOLS[suit], "♤♡♧♢"[suit], *_CHINESE_SUITS[suit]):
                spellings[rank_text + suit_text] = spellings[suit_text + rank_text] = card
    return spellings


def cards_named(cards: Iterable[int], names: Sequence[str] = NAMES) -> str:
    return " ".join(names[card] for card in cards)


def card_words(text: str) -> list[str]:
    return [word for word in _SEPARATORS.split(plain_text(text)) if word]


def card_named(word: str, names: Sequence[str] = NAMES) -> int | None:
    """A usual card may be spelt in any usual way, unless `names` gives it another name."""
    return _spellings_with(tuple(names)).get(plain_text(word).strip().upper())


@cache
def _spellings_with(names: tuple[str, ...]) -> dict[str, int]:
    own = {plain_text(name).upper(): card for card, name in reversed([*enumerate(names)])}
    usual = {card for card in range(len(names)) if is_usual(card, names)}
    return own | {word: card for word, card in _usual_spellings().items() if card in usual}


def is_usual(card: int, names: Sequence[str]) -> bool:
    return card < len(NAMES) and names[card] == NAMES[card]
