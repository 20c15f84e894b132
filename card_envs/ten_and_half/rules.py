"""The rules of Ten and a Half. Totals are kept in half points."""

from typing import Annotated

import numpy as np

from card_envs.core.cards import TEN, rank_of
from card_envs.core.chance import Stream
from card_envs.core.game import Rules
from card_envs.core.state import State, declare_winner, draw, sort_cards
from card_envs.core.structs import Array, Bits, Flag
from card_envs.jit import compiled, inlined

SEATS = 2
PLAYER, DEALER = 0, 1
ACTIONS = 2
STAND, HIT = 0, 1

LIMIT = 21
VALUES = 11  # a card is worth a half (value 0) or 1 to 10 points


class TenAndHalfState(State):
    ten_is_half: Flag
    totals: Annotated[Array, np.uint8, SEATS]
    left: Annotated[Array, np.uint8, VALUES]  # the cards of each value still in the deck
    player_done: Flag
    dealers_cards: Bits  # bit i is set if the dealer took card i of the deck


@inlined
def value_of(card: int, ten_is_half: bool) -> int:
    rank = rank_of(card)
    return 0 if rank > TEN or (rank == TEN and ten_is_half) else rank + 1


@inlined
def _take_card(state: TenAndHalfState, seat: int) -> None:
    state.dealers_cards |= np.uint64(seat) << np.uint64(state.drawn)
    value = value_of(draw(state), state.ten_is_half)
    state.totals[seat] += max(2 * value, 1)
    state.left[value] -= 1


@inlined
def _settle(state: TenAndHalfState) -> None:
    player, dealer = state.totals[PLAYER], state.totals[DEALER]
    player_score = player if player <= LIMIT else -1
    dealer_score = dealer if dealer <= LIMIT else -1
    state.over = True
    if player_score != dealer_score:
        declare_winner(state, PLAYER if player_score > dealer_score else DEALER)


@inlined
def _let_dealer_finish(state: TenAndHalfState) -> None:
    state.player_done = True
    if state.totals[PLAYER] <= LIMIT and state.totals[DEALER] < LIMIT:
        state.seat = DEALER
    else:
        _settle(state)


@inlined
def _let_player_choose(state: TenAndHalfState) -> None:
    if state.totals[PLAYER] < LIMIT:
        state.seat = PLAYER
    else:
        _let_dealer_finish(state)


@inlined
def _let_dealer_answer(state: TenAndHalfState) -> None:
    if state.totals[DEALER] < LIMIT:
        state.seat = DEALER
    else:
        _let_player_choose(state)


@inlined
def start(state: TenAndHalfState) -> None:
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
def is_legal(state: TenAndHalfState, action: int) -> bool:
    return True


@inlined
def apply(state: TenAndHalfState, action: int) -> None:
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
def resample(state: TenAndHalfState, stream: Stream) -> None:
    sort_cards(state.deck[state.drawn :])
    state.stacked = 0
    state.shuffler.position = stream.position


RULES = Rules(
    state=TenAndHalfState,
    seats=SEATS,
    actions=ACTIONS,
    deck_size=52,
    start=start,
    is_legal=is_legal,
    apply=apply,
    resample=resample,
)
STATE = RULES.state_type
