"""One hand of Euchre. Seat 3 deals, and must name a trump if all others pass twice."""

from typing import Annotated

import numpy as np

from card_envs.new_game import (
    Array,
    Flag,
    Int8,
    State,
    Stream,
    allocating,
    compiled,
    deal_hidden,
    draw,
    rank_of,
    suit_of,
)

SEATS, SUITS, CARDS, HAND, DEALER, NONE = 4, 4, 24, 5, 3, -1
JACK = 2  # here a card is 4 × rank + suit, with the nine at rank 0 and the ace at rank 5
PASS, CALL, ALONE, TOGETHER, ACTIONS = 24, 25, 29, 30, 31  # before these, an action is a card
BIDDING, DISCARDING, DECLARING, PLAYING = range(4)
KITTY, DISCARD, FACE_UP = 4, 5, 6  # the holders after the four hands


class EuchreState(State):
    holder: Annotated[Array, np.int8, CARDS]
    played_by: Annotated[Array, np.int8, CARDS]
    trick: Annotated[Array, np.int8, SEATS]
    voids: Annotated[Array, np.int8, SEATS, SUITS]
    tricks: Annotated[Array, np.int8, 2]  # by team
    upcard: Int8
    phase: Int8
    passes: Int8
    trump: Int8
    maker: Int8
    leader: Int8
    alone: Flag


@compiled
def start(state: EuchreState) -> None:
    for place in range(CARDS):
        drawn = draw(state)
        card = SUITS * ((rank_of(drawn) + 5) % 13) + suit_of(drawn)
        state.holder[card] = place % SEATS if place < SEATS * HAND else KITTY
        if place == SEATS * HAND:
            state.upcard, state.holder[card] = card, FACE_UP
    state.played_by[:] = state.trick[:] = state.trump = state.maker = NONE
    state.voids[:] = state.tricks[:] = state.passes = state.leader = 0
    state.phase, state.alone = BIDDING, False


@compiled
def suit_in_play(card: int, trump: int) -> int:
    """The other jack of the trump's colour, the left bower, is a trump."""
    return trump if card == SUITS * JACK + (trump ^ 2) else card % SUITS


@compiled
def strength(card: int, trump: int, led: int) -> int:
    rank, suit = card // SUITS, suit_in_play(card, trump)
    if suit == trump:
        return 20 + (card % SUITS == trump) if rank == JACK else 10 + rank
    return rank if suit == led else NONE


@compiled
def is_legal(state: EuchreState, action: int) -> bool:
    if state.phase == BIDDING:
        if action == PASS:
            return state.passes < 2 * SEATS - 1
        is_upcards_suit = action - CALL == state.upcard % SUITS
        return CALL <= action < ALONE and is_upcards_suit == (state.passes < SEATS)
    if state.phase == DECLARING:
        return action >= ALONE
    if action >= CARDS or state.holder[action] != state.seat:
        return False
    if state.phase == DISCARDING:
        return action != state.upcard
    if state.seat == state.leader:
        return True
    led = suit_in_play(state.trick[state.leader], state.trump)
    for card in range(CARDS):
        if state.holder[card] == state.seat and suit_in_play(card, state.trump) == led:
            return suit_in_play(action, state.trump) == led
    return True


@compiled
def is_secret(state: EuchreState, action: int) -> bool:
    return state.phase == DISCARDING


@compiled
def next_seat(state: EuchreState, seat: int) -> int:
    """The partner of a maker who goes alone sits out."""
    seat = (seat + 1) % SEATS
    return (seat + 1) % SEATS if state.alone and seat == state.maker ^ 2 else seat


@compiled
def apply(state: EuchreState, action: int) -> None:
    if action == PASS:
        state.passes += 1
        state.seat = next_seat(state, state.seat)
    elif state.phase == BIDDING:
        state.trump, state.maker, state.phase = action - CALL, state.seat, DECLARING
        if state.passes < SEATS:
            state.holder[state.upcard], state.seat, state.phase = DEALER, DEALER, DISCARDING
    elif state.phase == DISCARDING:
        state.holder[action], state.seat, state.phase = DISCARD, state.maker, DECLARING
    elif state.phase == DECLARING:
        state.alone, state.phase = action == ALONE, PLAYING
        state.seat = state.leader = next_seat(state, DEALER)
    else:
        play(state, action)


@compiled
def play(state: EuchreState, card: int) -> None:
    seat, trump = state.seat, state.trump
    if seat == state.leader:  # the last trick has lain on the table until now
        state.trick[:] = NONE
    state.holder[card], state.played_by[card], state.trick[seat] = FACE_UP, seat, card
    led = suit_in_play(state.trick[state.leader], trump)
    if suit_in_play(card, trump) != led:
        state.voids[seat, led] = True
    state.seat = next_seat(state, seat)
    if state.seat != state.leader:
        return
    best = NONE
    for each, played in enumerate(state.trick):
        if played != NONE and strength(played, trump, led) > best:
            best, state.leader = strength(played, trump, led), each
    state.seat = state.leader
    state.tricks[state.leader % 2] += 1
    if sum(state.tricks) == HAND:
        taken = state.tricks[state.maker % 2]
        points = -2 if taken < 3 else 1 if taken < HAND else 4 if state.alone else 2
        for each in range(SEATS):
            state.rewards[each] += points if each % 2 == state.maker % 2 else -points
            state.won[each] = state.rewards[each] > 0
        state.over = True


@compiled
def is_hidden(state: EuchreState, seat: int, card: int) -> bool:
    holder = DEALER if state.holder[card] == DISCARD else state.holder[card]
    return holder not in (seat, FACE_UP) and card != state.upcard


@allocating
def resample(state: EuchreState, stream: Stream) -> None:
    """Nobody gets a card of a suit that they have failed to follow."""
    may_hold = np.zeros((FACE_UP, CARDS), np.bool_)
    for card in range(CARDS):
        suit, is_free = suit_in_play(card, state.trump), is_hidden(state, state.seat, card)
        for hand in range(FACE_UP):
            is_void = hand < SEATS and state.voids[hand, suit]
            may_hold[hand, card] = not is_void if is_free else hand == state.holder[card]
    deal_hidden(stream, state.holder, may_hold)
