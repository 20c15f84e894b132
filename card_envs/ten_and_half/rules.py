"""The rules of Ten and a Half. Totals are kept in half points."""

from typing import Any

import numpy as np

from card_envs.core.cards import TEN
from card_envs.core.state import State, declare_winner, draw, sort_cards, state_type
from card_envs.jit import compiled, inlined

SEATS = 2
PLAYER, DEALER = 0, 1
ACTIONS = 2
STAND, HIT = 0, 1

LIMIT = 21
VALUES = 11  # a card is worth a half (value 0) or 1 to 10 points

STATE = state_type(
    seats=SEATS,
    cards=52,
    fields=[
        ("ten_is_half", np.bool_),
        ("totals", np.uint8, (SEATS,)),
        ("left", np.uint8, (VALUES,)),  # the cards of each value still in the deck
        ("player_done", np.bool_),
        ("dealers_cards", np.uint64),  # bit i is set if the dealer took card i of the deck
    ],
)


@inlined
def value_of(card: int, ten_is_half: bool) -> int:
    rank = card >> 2
    return 0 if rank > TEN or (rank == TEN and ten_is_half) else rank + 1


@inlined
def _take_card(state: State, seat: int) -> None:
    state.dealers_cards |= np.uint64(seat) << np.uint64(state.drawn)
    value = value_of(draw(state), state.ten_is_half)
    state.left[value] -= 1
    state.totals[seat] += max(2 * value, 1)


@inlined
def _settle(state: State) -> None:
    player, dealer = state.totals[PLAYER], state.totals[DEALER]
    player_score = player if player <= LIMIT else -1
    dealer_score = dealer if dealer <= LIMIT else -1
    state.over = True
    if player_score != dealer_score:
        declare_winner(state, PLAYER if player_score > dealer_score else DEALER)


@inlined
def _let_dealer_finish(state: State) -> None:
    state.player_done = True
    if state.totals[PLAYER] <= LIMIT and state.totals[DEALER] < LIMIT:
        state.seat = DEALER
    else:
        _settle(state)


@inlined
def _let_player_choose(state: State) -> None:
    if state.totals[PLAYER] < LIMIT:
        state.seat = PLAYER
    else:
        _let_dealer_finish(state)


@inlined
def _let_dealer_answer(state: State) -> None:
    if state.totals[DEALER] < LIMIT:
        state.seat = DEALER
    else:
        _let_player_choose(state)


@inlined
def start(state: State) -> None:
    state.totals[PLAYER] = state.totals[DEALER] = 0
    for value in range(VALUES):
        state.left[value] = 4
    state.left[0] = 16 if state.ten_is_half else 12
    state.left[10] = 0 if state.ten_is_half else 4
    state.player_done = False
    state.dealers_cards = 0
    _take_card(state, PLAYER)
    _let_dealer_answer(state)


@inlined
def is_legal(state: State, action: int) -> bool:
    return True


@inlined
def fill_mask(state: State, mask: np.ndarray) -> None:
    mask[STAND] = mask[HIT] = 1


@inlined
def apply(state: State, action: int) -> None:
    if action == HIT:
        _take_card(state, state.seat)
    if state.seat == PLAYER:
        if action == HIT:
            _let_dealer_answer(state)
        else:
            _let_dealer_finish(state)
    elif not state.player_done:
        _let_player_choose(state)
    elif action == HIT:
        _let_dealer_finish(state)
    else:
        _settle(state)


@compiled
def forfeit(state: State) -> None:
    declare_winner(state, 1 - state.seat)


@compiled
def resample(state: State, stream: Any) -> None:
    sort_cards(state.deck[state.drawn :])
    state.stacked = False
    state.shuffler.position = stream.position
