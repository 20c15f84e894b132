"""A written position of Ten and a Half: both hands, with the player to act."""

import re
from collections.abc import Mapping
from itertools import accumulate
from typing import Any

from card_envs.core.cards import NAMES, SUITS, card_named, card_words, cards_named
from card_envs.core.checks import BadInput, quoted
from card_envs.core.positions import cards_in, check_keys, dealt_from, position_after
from card_envs.core.state import Position

from .rules import HIT, LIMIT, PLAYER, STAND, value_of
from .view import points

_RANK = "10|[2-9TJQKA]"


def position_of(game: Any, fields: Mapping[str, Any]) -> Position:
    """The dealer is taken to have drawn its cards in the first rounds."""
    check_keys(fields, ["player"], "dealer")
    words = [_words(cards_in(fields.get(key, ""), repr(key))) for key in ("player", "dealer")]
    cards, rest = _cards(game, words[0] + words[1])
    player, dealer = cards[: len(words[0])], cards[len(words[0]) :]

    def worth(card: int) -> int:
        return max(2 * value_of(card, game.ten_is_half), 1)

    if not player:
        raise BadInput("the player has a card from the start, so 'player' cannot be empty")
    for card, total in zip(player, accumulate(map(worth, player)), strict=True):
        if total >= LIMIT:
            raise BadInput(
                f"with {NAMES[card]} the player has {points(total)}, and no choice any more"
            )
    if len(dealer) > len(player):
        raise BadInput(
            f"the dealer's {NAMES[dealer[len(player)]]} is one card too many: while the player "
            "still chooses, the dealer takes at most one card for each of the player's"
        )
    if sum(map(worth, dealer[:-1])) >= LIMIT:  # they may have been written in any order
        dealer.sort(key=worth)
    if (total := sum(map(worth, dealer[:-1]))) >= LIMIT:
        raise BadInput(
            f"the dealer has {points(total)} without {NAMES[dealer[-1]]}, and so cannot take it"
        )
    deck, actions = [], []
    for number, card in enumerate(player):
        deck += [card, *dealer[number : number + 1]]
        is_asked = sum(map(worth, dealer[:number])) < LIMIT
        actions += [HIT] + [HIT if number < len(dealer) else STAND] * is_asked
    position = position_after(game, dealt_from(game, deck + rest), actions[1:], PLAYER)
    return position._replace(as_read={"player": cards_named(player), "dealer": cards_named(dealer)})


def _words(text: str) -> list[str]:
    """Ranks need no spaces between them."""
    words = card_words(text.upper())
    return [
        each
        for word in words
        for each in (re.findall(_RANK, word) if re.fullmatch(f"({_RANK})+", word) else [word])
    ]


def _cards(game: Any, words: list[str]) -> tuple[list[int], list[int]]:
    """The cards that the words name, and the rest of the deck. A bare rank gets a free suit."""
    rest, cards = list(game.cards), [0] * len(words)
    for place, word in sorted(enumerate(words), key=lambda each: card_named(each[1]) is None):
        spellings = [word + suit for suit in SUITS] if re.fullmatch(_RANK, word) else [word]
        meant = sorted({*game.cards} & {*map(card_named, spellings)})
        if not meant:
            raise BadInput(
                f"{quoted(word)} is no card of this game; a card is a rank (A, 2 to 10, J, Q, K), "
                "with or without a suit (S, H, C, D)"
            )
        if not (free := [card for card in meant if card in rest]):
            raise BadInput(f"{quoted(word)} is given more often than the deck has it")
        cards[place] = free[0]
        rest.remove(free[0])
    return cards, rest
