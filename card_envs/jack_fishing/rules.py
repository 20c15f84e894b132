"""The rules of Jack Fishing."""

from typing import Annotated

import numpy as np

from card_envs.core.cards import JACK, JOKER, rank_of
from card_envs.core.chance import Stream, shuffle
from card_envs.core.game import Rules
from card_envs.core.state import State, declare_winner, draw, sort_cards
from card_envs.core.structs import Array, Flag, Int8, UInt8
from card_envs.jit import compiled, inlined

SEATS = 2
ACTIONS = 3  # action i plays the pile's card i, counted from 0 at the top
CARDS = 54
RANKS = JOKER + 1
LONGEST_ROW = RANKS  # no rank lies in the row twice
RING = 64  # a pile is a ring buffer, since cards leave at the top and come in at the bottom


class JackFishingState(State):
    hand_size: UInt8
    deals_halves: Flag
    piles: Annotated[Array, np.uint8, SEATS, RING]
    tops: Annotated[Array, np.uint8, SEATS]
    pile_sizes: Annotated[Array, np.uint8, SEATS]
    row: Annotated[Array, np.uint8, LONGEST_ROW + 1]
    row_length: UInt8
    last_seat: Int8  # who had the last turn, or -1
    last_card: UInt8
    last_catch: UInt8  # how many cards it took; they stay in `row`, past its end


@inlined
def _slot(state: JackFishingState, seat: int, depth: int) -> int:
    return (state.tops[seat] + depth) & (RING - 1)


@inlined
def pile_card(state: JackFishingState, seat: int, depth: int) -> int:
    return state.piles[seat, _slot(state, seat, depth)]


@inlined
def _put_under(state: JackFishingState, seat: int, card: int) -> None:
    state.piles[seat, _slot(state, seat, state.pile_sizes[seat])] = card
    state.pile_sizes[seat] += 1


@inlined
def _take_from_pile(state: JackFishingState, seat: int, depth: int) -> int:
    card = pile_card(state, seat, depth)
    for place in range(depth, 0, -1):
        state.piles[seat, _slot(state, seat, place)] = pile_card(state, seat, place - 1)
    state.tops[seat] = _slot(state, seat, 1)
    state.pile_sizes[seat] -= 1
    return card


@inlined
def catch_size(rank: int, row_length: int, match: int) -> int:
    """The size of a card's catch, itself included. `match` is as `_place_in_row` gives it."""
    if rank == JACK:
        return row_length + 1 if row_length > 0 else 0
    return row_length + 1 - match if match >= 0 else 0


@inlined
def _place_in_row(state: JackFishingState, rank: int) -> int:
    for place in range(state.row_length):
        if rank_of(state.row[place]) == rank:
            return place
    return -1


@inlined
def visible_cards(state: JackFishingState, seat: int) -> int:
    """How many of its top cards a seat may look at."""
    return min(state.hand_size, state.pile_sizes[seat]) if state.hand_size > 1 else 0


@compiled
def start(state: JackFishingState) -> None:
    for seat in range(SEATS):
        state.tops[seat] = state.pile_sizes[seat] = 0
    for place in range(CARDS):
        _put_under(state, place // (CARDS // 2) if state.deals_halves else place % 2, draw(state))
    state.row_length = state.last_catch = 0
    state.last_seat = -1


@inlined
def is_legal(state: JackFishingState, action: int) -> bool:
    return action < min(state.hand_size, state.pile_sizes[state.seat])


@inlined
def apply(state: JackFishingState, action: int) -> None:
    seat, length = state.seat, state.row_length
    card = _take_from_pile(state, seat, action)
    catch = catch_size(rank_of(card), length, _place_in_row(state, rank_of(card)))
    state.row[length] = card
    state.row_length = length + 1 - catch
    for place in range(length + 1 - catch, length + 1):
        _put_under(state, seat, state.row[place])
    state.last_seat, state.last_card, state.last_catch = seat, card, catch
    if state.pile_sizes[seat] == 0:
        declare_winner(state, 1 - seat)
    else:
        state.seat = 1 - seat


@compiled
def resample(state: JackFishingState, stream: Stream) -> None:
    """Shuffle all face-down cards, even those that a player with perfect recall could place."""
    seat, other = state.seat, 1 - state.seat
    visible = visible_cards(state, seat)
    own, others = state.pile_sizes[seat], state.pile_sizes[other]
    hidden = state.deck[: own - visible + others]
    for depth in range(others):
        hidden[depth] = pile_card(state, other, depth)
    for depth in range(visible, own):
        hidden[others + depth - visible] = pile_card(state, seat, depth)
    sort_cards(hidden)
    shuffle(stream, hidden)
    for depth in range(others):
        state.piles[other, _slot(state, other, depth)] = hidden[depth]
    for depth in range(visible, own):
        state.piles[seat, _slot(state, seat, depth)] = hidden[others + depth - visible]


RULES = Rules(
    state=JackFishingState,
    seats=SEATS,
    actions=ACTIONS,
    deck_size=CARDS,
    start=start,
    is_legal=is_legal,
    apply=apply,
    resample=resample,
)
