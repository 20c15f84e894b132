"""Deals as the field writes them: hands of ranks without suits, and DouZero's card numbers."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from card_envs.core.cards import NAMES
from card_envs.core.checks import BadInput, listed, quoted

from . import positions
from .counts import RANK_NAMES
from .positions import BOTTOM, HAND
from .spelling import RANK_OF_CODE

POSITIONS = ("landlord", "landlord_down", "landlord_up")
"""DouZero's names for the seats, in order of play."""
_BOTTOM_KEY = "three_landlord_cards"
_SIZES = BOTTOM, HAND, HAND + BOTTOM
# What a column's name may say, the most specific first.
_DOWN = "down|下家"
_UP = r"(?<![a-z])up|上家"
_ASIDE = "three|bottom|底牌"
_LANDLORD = "landlord|地主"
_ROLES = _DOWN, _UP, _ASIDE, _LANDLORD


def deck_of_hands(
    game: Any, written: Sequence[str] | Mapping[str, Any], heading: Sequence[str]
) -> list[str] | None:
    """The deck for one of DouZero's deals, or for groups of ranks. None if they are neither."""
    if isinstance(written, Mapping):
        return deck_of(_douzeros_hands(written))
    written = _in_order_of_play(written, heading)
    hands = [positions.hand_in(group, *_SIZES) for group in written]
    if max(map(len, hands), default=0) < HAND:
        return None
    if not all(hands):
        raise BadInput(f"{quoted(written[hands.index('')])} is no hand of the ranks {RANK_NAMES}")
    sizes = list(map(len, hands))
    if sorted(sizes[:3]) == [HAND, HAND, HAND + BOTTOM] and sizes[3:] in ([], [3]):
        landlord = sizes.index(max(sizes))
        if landlord and not game.bidding:
            raise BadInput("without bidding the landlord is seat 0, so its 20 cards come first")
        bottom = hands[3] if hands[3:] else hands[landlord][HAND:]
        hands = [*hands[:3], bottom]
        hands[landlord] = _without(hands[landlord], bottom)
    elif sizes != [HAND, HAND, HAND, BOTTOM]:
        raise BadInput(
            "cards without suits go in hands, with brackets, bars or semicolons between them: "
            f"17 + 17 + 17 + 3 or 20 + 17 + 17 cards, not {' + '.join(map(str, sizes[:6]))}"
        )
    return deck_of(hands)


def _in_order_of_play(groups: Sequence[str], heading: Sequence[str]) -> Sequence[str]:
    """Columns with DouZero's names may come in any order. Its own has the last seat second."""
    roles = [next((r for r in _ROLES if re.search(r, name.lower())), "") for name in heading]
    if not {_DOWN, _UP} <= set(roles):
        return groups
    if len(roles) != len(groups) or _LANDLORD not in roles:
        raise BadInput(f"the heading {listed(heading)} does not name this line's groups one by one")
    return [groups[roles.index(role)] for role in (_LANDLORD, _DOWN, _UP, _ASIDE) if role in roles]


def _douzeros_hands(deal: Mapping[str, Any]) -> list[str]:
    hands = []
    for key, size in zip((*POSITIONS, _BOTTOM_KEY), (20, 17, 17, 3), strict=True):
        codes = deal.get(key)
        if not isinstance(codes, list | tuple | np.ndarray) or len(codes) != size:
            raise BadInput(f"{quoted(key)} must be a list of {size} card numbers")
        for code in codes:
            if not isinstance(code, int | float | np.integer) or code not in RANK_OF_CODE:
                raise BadInput(f"{quoted(code)} is no card; the numbers are {listed(RANK_OF_CODE)}")
        hands.append("".join(RANK_OF_CODE[code] for code in codes))
    return [_without(hands[0], hands[3]), *hands[1:]]


def _without(hand: str, bottom: str) -> str:
    if Counter(bottom) - Counter(hand):
        raise BadInput(f"the bottom cards, {bottom}, are not all among the landlord's 20")
    return "".join((Counter(hand) - Counter(bottom)).elements())


def deck_of(hands: Sequence[Sequence[str]]) -> list[str]:
    return [NAMES[card] for card in positions.deck_of(hands)]
