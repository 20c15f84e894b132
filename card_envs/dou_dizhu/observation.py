"""Dou Dizhu's observation: how it is written from a state, and how agents read it back.

Cards are 15 counts, from the 3 to the big joker, each divided by 4. Seats are relative: the
observer, the seat after it, the seat before it.
"""

from typing import NamedTuple

import numpy as np

from card_envs.core.game import Observation
from card_envs.core.layout import Layout
from card_envs.jit import compiled, inlined, int64
from card_envs.jit.intrinsics import write_quarters

from .actions import (
    FIRST_BID,
    HIGHEST_BID,
    KIND,
    KINDS,
    LENGTH,
    LONGEST_CHAIN,
    MAIN_CARDS,
    MAIN_PART,
    MOST_KICKERS,
    NOTHING,
    RANK,
)
from .counts import BIG, RANKS, WHOLE_DECK, one, size, without
from .legal import LARGEST_HAND, TurnState, kickers_missing
from .rules import LATEST, NOBODY, SEATS, DouDizhuState, seat_after, turn_of

NEXT, PREVIOUS = 1, 2  # seats, relative to the observer
BID_CHOICES = HIGHEST_BID + 1
MOST_DOUBLINGS = 15  # thirteen bombs, the rocket and a spring

# A main part is its kind, one-hot, then its lowest rank and its length.
PART_RANK = len(KINDS)
PART_LENGTH = PART_RANK + 1
PART = PART_LENGTH + 1

LAYOUT = Layout()
HAND = LAYOUT.add("hand", RANKS)
UNSEEN = LAYOUT.add("unseen", RANKS)
BOTTOM = LAYOUT.add("bottom", RANKS)
PLAYED = LAYOUT.add("played", SEATS * RANKS)
CARDS_LEFT = LAYOUT.add("cards_left", SEATS)
LANDLORD = LAYOUT.add("landlord", SEATS)
TO_ACT = LAYOUT.add("to_act", SEATS)
BIDS = LAYOUT.add("bids", SEATS * BID_CHOICES)
BID = LAYOUT.add("bid")
DOUBLINGS = LAYOUT.add("doublings")
LANDLORD_MOVES = LAYOUT.add("landlord_moves")
TO_BEAT_CARDS = LAYOUT.add("to_beat_cards", RANKS)
TO_BEAT_MAIN = LAYOUT.add("to_beat_main", PART)
TO_BEAT_BY = LAYOUT.add("to_beat_by", SEATS)
LATEST_CARDS = LAYOUT.add("latest_cards", LATEST * RANKS)
LATEST_PASSES = LAYOUT.add("latest_passes", LATEST)
CHOSEN_CARDS = LAYOUT.add("chosen_cards", RANKS)
CHOSEN_MAIN = LAYOUT.add("chosen_main", PART)
KICKERS_MISSING = LAYOUT.add("kickers_missing")


class Observed(NamedTuple):
    """The main fields of an observation as integers, with seats relative to the observer."""

    turn: TurnState
    unseen: int
    landlord: int
    to_beat_by: int
    cards_left: tuple[int, int, int]


@inlined
def _relative(other: int, seat: int) -> int:
    return NOBODY if other == NOBODY else seat_after(other - seat + SEATS, 0)


@inlined
def _unseen(state: DouDizhuState, seat: int) -> int:
    return WHOLE_DECK - state.hands[seat] - state.played[0] - state.played[1] - state.played[2]


@inlined
def _write_main(out: np.ndarray, field: int, main: int) -> None:
    out[field + KIND[main]] = 1
    out[field + PART_RANK] = RANK[main] * (1 / BIG)
    out[field + PART_LENGTH] = LENGTH[main] * (1 / LONGEST_CHAIN)


@inlined
def _write_seats(state: DouDizhuState, seat: int, out: np.ndarray) -> None:
    for place in range(SEATS):
        other = seat_after(seat, place)
        write_quarters(out, PLAYED + place * RANKS, state.played[other])
        out[CARDS_LEFT + place] = size(state.hands[other]) * (1 / LARGEST_HAND)
        out[LANDLORD + place] = other == state.landlord
        out[TO_ACT + place] = other == state.seat and not state.over
        out[TO_BEAT_BY + place] = other == state.to_beat_by
        if state.bids[other] != NOTHING:
            out[BIDS + place * BID_CHOICES + state.bids[other]] = 1


@inlined
def _write_moves(state: DouDizhuState, seat: int, out: np.ndarray) -> None:
    if state.to_beat_by != NOBODY:
        write_quarters(out, TO_BEAT_CARDS, state.to_beat_cards)
        _write_main(out, TO_BEAT_MAIN, state.to_beat)
    for age in range(LATEST):
        write_quarters(out, LATEST_CARDS + age * RANKS, max(state.latest[age], 0))
        out[LATEST_PASSES + age] = state.latest[age] == 0
    if state.main != NOTHING and seat == state.seat:
        write_quarters(out, CHOSEN_CARDS, MAIN_CARDS[state.main] + state.kickers)
        _write_main(out, CHOSEN_MAIN, state.main)
        out[KICKERS_MISSING] = kickers_missing(state.main, state.kickers) / MOST_KICKERS


@compiled
def observe(state: DouDizhuState, seat: int, out: np.ndarray) -> None:
    write_quarters(out, HAND, state.hands[seat])
    write_quarters(out, UNSEEN, _unseen(state, seat))
    if state.landlord != NOBODY:
        write_quarters(out, BOTTOM, state.bottom)
    out[BID] = state.bid * (1 / HIGHEST_BID)
    out[DOUBLINGS] = state.doublings * (1 / MOST_DOUBLINGS)
    out[LANDLORD_MOVES] = min(state.landlord_moves, 2) / 2  # two moves rule out a spring
    _write_seats(state, seat, out)
    _write_moves(state, seat, out)


@inlined
def observed_in(state: DouDizhuState) -> Observed:
    seat, hands = state.seat, state.hands
    left = size(hands[seat]), size(hands[seat_after(seat, 1)]), size(hands[seat_after(seat, 2)])
    landlord, to_beat_by = _relative(state.landlord, seat), _relative(state.to_beat_by, seat)
    return Observed(turn_of(state), _unseen(state, seat), landlord, to_beat_by, left)


@inlined
def read_number(observation: np.ndarray, field: int, most: int) -> int:
    return min(max(int64(observation[field] * most + 0.5), 0), most)


@compiled
def read_cards(observation: np.ndarray, field: int) -> int:
    cards = 0
    for rank in range(RANKS):
        cards += read_number(observation, field + rank, 4) * one(rank)
    return cards


def read_counts(observation: np.ndarray, name: str) -> np.ndarray:
    """A field of cards, with a row of 15 counts for each set of cards in it."""
    return np.rint(4 * observation[LAYOUT.fields[name]]).astype(np.int64).reshape(-1, RANKS)


@inlined
def _read_one_hot(observation: np.ndarray, field: int, length: int) -> int:
    for place in range(length):
        if observation[field + place]:
            return place
    return NOTHING


@inlined
def _read_main(observation: np.ndarray, field: int) -> int:
    kind = _read_one_hot(observation, field, PART_RANK)
    if kind == NOTHING:
        return NOTHING
    length = read_number(observation, field + PART_LENGTH, LONGEST_CHAIN)
    return MAIN_PART[kind, length, read_number(observation, field + PART_RANK, BIG)]


@compiled
def read_turn(observation: np.ndarray) -> TurnState:
    if _read_one_hot(observation, LANDLORD, SEATS) == NOBODY:
        to_beat = FIRST_BID + read_number(observation, BID, HIGHEST_BID)
    else:
        to_beat = _read_main(observation, TO_BEAT_MAIN)
    main, kickers = _read_main(observation, CHOSEN_MAIN), 0
    if main != NOTHING:
        kickers = without(read_cards(observation, CHOSEN_CARDS), MAIN_CARDS[main])
    return TurnState(read_cards(observation, HAND), to_beat, main, kickers)


@compiled
def read_observation(observation: np.ndarray) -> Observed:
    left = (
        read_number(observation, CARDS_LEFT, LARGEST_HAND),
        read_number(observation, CARDS_LEFT + 1, LARGEST_HAND),
        read_number(observation, CARDS_LEFT + 2, LARGEST_HAND),
    )
    landlord = _read_one_hot(observation, LANDLORD, SEATS)
    to_beat_by = _read_one_hot(observation, TO_BEAT_BY, SEATS)
    unseen = read_cards(observation, UNSEEN)
    return Observed(read_turn(observation), unseen, landlord, to_beat_by, left)


OBSERVATION = Observation(LAYOUT, observe)
