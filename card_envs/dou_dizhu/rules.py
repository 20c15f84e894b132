"""The rules of Dou Dizhu: the deal, the bidding, the order of play and the score.

`actions.py` lists the kinds of move, and `legal.py` says which of them a hand can make.
"""

from typing import Annotated

import numpy as np

from card_envs.core.chance import Stream, below
from card_envs.core.game import Rules
from card_envs.core.state import State, draw_rest
from card_envs.core.structs import Array, Flag, Int8, Int16, Int64
from card_envs.jit import compiled, formula, inlined, int64

from .actions import (
    ACTIONS,
    FIRST_BID,
    FIRST_BOMB,
    FIRST_KICKER,
    HIGHEST_BID,
    KICKER_COPIES,
    KICKERS,
    LENGTH_END,
    MAIN_CARDS,
    NOTHING,
    PASS,
    RANK,
    THE_ROCKET,
)
from .counts import (
    BITS,
    EVERY_RANK,
    JOKERS,
    RANK_OF_CARD,
    RANKS,
    at_least,
    count,
    one,
    size,
    without,
)
from .legal import TurnState, kicker_choices, kickers_missing, next_opening, ranks_held

SEATS = 3
CARDS = 54
DEALT = 51  # card i of these goes to seat i mod 3; the rest are the bottom cards
NOBODY = -1
LATEST = 6  # how many of the latest moves a state keeps


class DouDizhuState(State):
    bidding: Flag
    pays_score: Flag
    open_hands: Flag  # in an endgame, which hides no card and has no spring
    landlord: Int8  # NOBODY until the bidding ends
    bids: Annotated[Array, np.int8, SEATS]  # NOTHING for a seat that has not spoken
    bid: Int8  # the highest
    doublings: Int8
    landlord_moves: Int8
    to_beat_by: Int8
    to_beat: Int16  # this, `main` and `kickers` are as in `TurnState`
    main: Int16
    scores: Annotated[Array, np.int32, SEATS]
    # The rest are cards, packed as in `counts.py`.
    kickers: Int64
    to_beat_cards: Int64
    hands: Annotated[Array, np.int64, SEATS]
    played: Annotated[Array, np.int64, SEATS]
    bottom: Int64
    # The latest moves, newest first: 0 for a pass, and NOTHING before the first move.
    latest: Annotated[Array, np.int64, LATEST]


@inlined
def seat_after(seat: int, places: int) -> int:
    later = seat + places
    return later - SEATS if later >= SEATS else later


@inlined
def turn_of(state: DouDizhuState) -> TurnState:
    return TurnState(
        state.hands[state.seat], int64(state.to_beat), int64(state.main), state.kickers
    )


@inlined
def _count_cards(state: DouDizhuState) -> None:
    """Work out the hands from the deck and from what has been played."""
    for seat in range(SEATS):
        dealt = 0
        for place in range(seat, DEALT, SEATS):
            dealt += one(RANK_OF_CARD[state.deck[place]])
        state.hands[seat] = dealt - state.played[seat]
    state.bottom = 0
    for place in range(DEALT, CARDS):
        state.bottom += one(RANK_OF_CARD[state.deck[place]])
    if state.landlord != NOBODY:
        state.hands[state.landlord] += state.bottom


@inlined
def _clear_table(state: DouDizhuState) -> None:
    state.to_beat = NOTHING
    state.to_beat_by = NOBODY
    state.to_beat_cards = 0


@inlined
def _make_landlord(state: DouDizhuState, seat: int) -> None:
    state.landlord = state.seat = seat
    state.hands[seat] += state.bottom
    _clear_table(state)


@compiled
def start(state: DouDizhuState) -> None:
    draw_rest(state)
    for seat in range(SEATS):
        state.played[seat] = state.scores[seat] = 0
        state.bids[seat] = NOTHING
    for age in range(LATEST):
        state.latest[age] = NOTHING
    state.seat = state.bid = state.doublings = state.landlord_moves = state.kickers = 0
    state.landlord, state.open_hands = NOBODY, False
    state.main = NOTHING
    _count_cards(state)
    _clear_table(state)
    if state.bidding:
        state.to_beat = FIRST_BID
    else:
        state.bid = 1
        _make_landlord(state, 0)


@inlined
def is_legal(state: DouDizhuState, action: int) -> bool:
    turn = turn_of(state)
    if turn.main == NOTHING:
        return next_opening(turn.hand, turn.to_beat, action) == action
    if not FIRST_KICKER <= action < FIRST_BID:
        return False
    return count(kicker_choices(turn.hand, turn.main, turn.kickers), action - FIRST_KICKER) > 0


@compiled
def fill_mask(state: DouDizhuState, mask: np.ndarray) -> None:
    turn = turn_of(state)
    if turn.main != NOTHING:
        choices = kicker_choices(turn.hand, turn.main, turn.kickers)
        for rank in range(RANKS):
            mask[FIRST_KICKER + rank] = count(choices, rank)
        return
    action = next_opening(turn.hand, turn.to_beat, 0)
    while action < ACTIONS:
        if action < THE_ROCKET and not KICKERS[action]:
            # Such a move needs only its ranks, so all of its kind and length are marked at once.
            ranks, end = ranks_held(turn.hand, action) >> BITS * RANK[action], LENGTH_END[action]
            for place in range(RANKS):
                mask[np.uint64(action + place)] = count(ranks, place)
        else:
            mask[action], end = 1, action + 1
        action = next_opening(turn.hand, turn.to_beat, end)


@inlined
def _bid(state: DouDizhuState, bid: int) -> None:
    state.bids[state.seat] = bid
    state.bid = max(state.bid, bid)
    state.to_beat = FIRST_BID + state.bid
    if bid < HIGHEST_BID and state.seat < SEATS - 1:
        state.seat += 1
    elif state.bid == 0:
        state.over = True
    else:
        for seat in range(SEATS):
            if state.bids[seat] == state.bid:
                _make_landlord(state, seat)


@compiled
def _settle(state: DouDizhuState, landlord_won: bool) -> None:
    stake = state.bid << state.doublings
    state.over = True
    for seat in range(SEATS):
        is_landlord = seat == state.landlord
        state.won[seat] = is_landlord == landlord_won
        sign = 1 if state.won[seat] else -1
        state.scores[seat] = sign * stake * (2 if is_landlord else 1)
        state.rewards[seat] += state.scores[seat] if state.pays_score else sign


@inlined
def _springs_count(state: DouDizhuState) -> bool:
    return state.bidding and not state.open_hands


@inlined
def _is_spring(state: DouDizhuState) -> bool:
    landlord = state.landlord
    if state.seat != landlord:
        return state.landlord_moves == 1
    return state.played[seat_after(landlord, 1)] + state.played[seat_after(landlord, 2)] == 0


@inlined
def _end_turn(state: DouDizhuState, cards: int) -> None:
    for age in range(LATEST - 1, 0, -1):
        state.latest[age] = state.latest[age - 1]
    state.latest[0] = cards
    if state.hands[state.seat] == 0:
        state.doublings += _springs_count(state) and _is_spring(state)
        _settle(state, state.seat == state.landlord)
        return
    state.seat = seat_after(state.seat, 1)
    if state.seat == state.to_beat_by:
        _clear_table(state)


@inlined
def _play_chosen(state: DouDizhuState) -> int:
    cards = MAIN_CARDS[state.main] + state.kickers
    state.hands[state.seat] -= cards
    state.played[state.seat] += cards
    state.to_beat, state.to_beat_by, state.to_beat_cards = state.main, state.seat, cards
    state.doublings += state.main >= FIRST_BOMB
    state.landlord_moves += state.seat == state.landlord
    state.main, state.kickers = NOTHING, 0
    return cards


@compiled
def apply(state: DouDizhuState, action: int) -> None:
    if action >= FIRST_BID:
        _bid(state, action - FIRST_BID)
    elif action == PASS:
        _end_turn(state, 0)
    else:
        if action < PASS:
            state.main = action
        else:
            state.kickers += KICKER_COPIES[state.main] * one(action - FIRST_KICKER)
        if kickers_missing(state.main, state.kickers) == 0:
            _end_turn(state, _play_chosen(state))


@compiled
def _bombs_held(state: DouDizhuState, taker: int) -> int:
    """In all hands, once `taker` has the bottom cards too. It may be `NOBODY`."""
    bombs = 0
    for seat in range(SEATS):
        hand = state.hands[seat] + (state.bottom if seat == taker else 0)
        bombs += size(at_least(hand, 4)) + (hand & JOKERS == JOKERS)
    return bombs


@compiled
def forfeit(state: DouDizhuState) -> None:
    """A loss at the highest stake that the deal could still reach."""
    state.main, state.kickers = NOTHING, 0
    if state.landlord == NOBODY:
        # As another's peasant it would lose half as much, but that seat may gain more bombs.
        for taker in range(SEATS):
            doublings = _bombs_held(state, taker) - (taker != state.seat)
            state.doublings = max(state.doublings, doublings)
        state.bid = HIGHEST_BID
        _make_landlord(state, state.seat)
    else:
        state.doublings += _bombs_held(state, NOBODY)
    state.doublings += _springs_count(state)
    _settle(state, state.seat != state.landlord)


@formula
def is_hidden(state: DouDizhuState, seat: int, place: int) -> bool:
    """Whether the card at this place of the deck is hidden from the seat."""
    if state.open_hands:
        return False
    return place % SEATS != seat if place < DEALT else state.landlord == NOBODY


@compiled
def _pick(pool: int, ranks: int, stream: Stream) -> int:
    """A random card of these ranks, by rejection sampling. Bit i of the pool stands for card i."""
    while True:
        card = below(stream, CARDS)
        if pool >> card & 1 and count(ranks, RANK_OF_CARD[card]):
            return card


@compiled
def resample(state: DouDizhuState, stream: Stream) -> None:
    if state.open_hands:
        return
    pool = vacant = 0
    for place in range(CARDS):
        if is_hidden(state, state.seat, place):
            pool |= 1 << state.deck[place]
            vacant |= 1 << place
    # Each seat first gets back the ranks that it has shown by playing them.
    for places in range(1, SEATS):
        place = seat_after(state.seat, places)
        shown = without(state.played[place], state.bottom if place == state.landlord else 0)
        while shown:
            card = state.deck[place] = _pick(pool, shown, stream)
            shown -= one(RANK_OF_CARD[card])
            pool -= 1 << card
            vacant -= 1 << place
            place += SEATS
    for place in range(CARDS):
        if vacant >> place & 1:
            card = state.deck[place] = _pick(pool, EVERY_RANK, stream)
            pool -= 1 << card
    _count_cards(state)
    state.shuffler.position = stream.position


RULES = Rules(
    state=DouDizhuState,
    seats=SEATS,
    actions=ACTIONS,
    deck_size=CARDS,
    start=start,
    is_legal=is_legal,
    apply=apply,
    resample=resample,
    fill_mask=fill_mask,
    forfeit=forfeit,
)
STATE = RULES.state_type
