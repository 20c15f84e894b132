"""Deals hidden cards uniformly under constraints, by counting the deals that remain possible.

`ways[room]` is the number of ways to deal the first cards into hands with that much room, with
`room` written as a number that has a digit for each group of hands. Hands that may hold the same
cards form one group, which keeps that table small.
"""

import numpy as np

from card_envs.jit import allocating, inlined

from .chance import Stream, below
from .structs import Array

_MOST_WAYS = 2**24
_STEPS = 2**32  # of a random fraction


@allocating
def deal_hidden(stream: Stream, holders: Array, may_hold: Array) -> None:
    """Give the cards new holders, so that every deal that `may_hold` allows is equally likely.

    `holders[card]` is a hand's number, and `may_hold[hand, card]` says whether that hand may get
    the card. Each hand keeps its size. A card stays put unless `may_hold` has a row for its holder.
    """
    hands = len(may_hold)
    cards = np.zeros(len(holders), np.int64)
    count, room = 0, np.zeros(hands, np.int64)
    for card in range(len(holders)):
        if 0 <= holders[card] < hands and not _is_fixed(may_hold, card, holders[card]):
            cards[count] = card
            room[holders[card]] += 1
            count += 1
    # Each group goes by the number of its first hand.
    group_of, group_room = np.zeros(hands, np.int64), np.zeros(hands, np.int64)
    for hand in range(hands):
        while _differ(may_hold[hand], may_hold[group_of[hand]], cards[:count]):
            group_of[hand] += 1
        group_room[group_of[hand]] += room[hand]
    strides = np.ones(hands + 1, np.int64)
    for group in range(hands):
        strides[group + 1] = strides[group] * (group_room[group] + 1)
        if strides[group + 1] > _MOST_WAYS:
            raise ValueError("deal_hidden cannot count the deals of so many unlike hands")
    ways, left = _count_ways(may_hold, cards, strides, group_room), strides[hands] - 1
    if ways[left] == 0:
        raise ValueError("deal_hidden finds no deal that `may_hold` allows")
    for card in cards[:count][::-1]:
        pick, chosen = ways[left] * below(stream, _STEPS) / _STEPS, 0
        for hand in range(hands):
            group = group_of[hand]
            if pick >= 0 and room[hand] and may_hold[hand, card] and ways[left - strides[group]]:
                pick -= ways[left - strides[group]] * room[hand] / group_room[group]
                chosen = hand
        holders[card] = chosen
        left -= strides[group_of[chosen]]
        room[chosen] -= 1
        group_room[group_of[chosen]] -= 1


@inlined
def _is_fixed(may_hold: Array, card: int, holder: int) -> bool:
    """Leaving out a card that only its holder may have makes the table several times smaller."""
    for hand in range(len(may_hold)):  # noqa: SIM110
        if (may_hold[hand, card] != 0) != (hand == holder):
            return False
    return True


@allocating
def _differ(first: Array, second: Array, cards: Array) -> bool:
    for card in cards:  # noqa: SIM110
        if (first[card] != 0) != (second[card] != 0):
            return True
    return False


@allocating
def _count_ways(may_hold: Array, cards: Array, strides: Array, group_room: Array) -> Array:
    ways, digits = np.zeros(strides[-1]), np.zeros(len(may_hold), np.int64)
    ways[0], dealt = 1, 0
    for room in range(1, len(ways)):
        lowest = 0
        while digits[lowest] == group_room[lowest]:  # counts up, as an odometer does
            dealt -= digits[lowest]
            digits[lowest], lowest = 0, lowest + 1
        digits[lowest] += 1
        dealt += 1
        for group in range(len(digits)):
            if digits[group] and may_hold[group, cards[dealt - 1]]:
                ways[room] += ways[room - strides[group]]
    return ways
