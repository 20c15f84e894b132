"""Two exact solvers. Both are depth-first AND/OR searches with a transposition table.

`solve` is minimax on win or loss with all hands open: the "double dummy" solver of
perfect-information Monte Carlo. `first_forced_win` proves a win with the hands hidden, by letting
an opponent play any unseen cards that it could hold and making the partner always pass.

`solve` counts seats from the one to act, and `first_forced_win` from the observer. `passes` is 1
if one seat has already passed on the move `to_beat`.
"""

from typing import Any

import numpy as np

from card_agents.games.dou_dizhu.going_out import move_going_out
from card_envs.core.chance import branch
from card_envs.core.structs import Array
from card_envs.dou_dizhu.actions import (
    ACTIONS,
    FIRST_BOMB,
    FIRST_OF_KIND,
    MAIN_CARDS,
    NOTHING,
    PAIR,
    PASS,
    SOLO_CHAIN,
    TRIO,
)
from card_envs.dou_dizhu.counts import JOKERS, SMALL, chain_starts, count, one, size, without
from card_envs.dou_dizhu.legal import TurnState, first_move, next_move
from card_envs.dou_dizhu.rules import SEATS, DouDizhuState, seat_after
from card_envs.jit import allocating, compiled, inlined, int64

PARTNER = -1  # stands in for the partner's number of cards
_UNKNOWN = -1
_ONE = np.uint64(1)
_CHAINS, _TRIOS, _PAIRS = FIRST_OF_KIND[[SOLO_CHAIN, TRIO, PAIR]]
# Ranges of actions, in the order in which they are tried.
_LEADS = np.array(
    [(_CHAINS, FIRST_BOMB), (_TRIOS, _CHAINS), (_PAIRS, _TRIOS), (0, _PAIRS), (FIRST_BOMB, ACTIONS)]
)


def new_transposition_table(slots: int = 2**15) -> np.ndarray:
    """Each slot holds a position's hash, with the result as its lowest bit. Give a power of two."""
    return np.zeros(slots, np.uint64)


@inlined
def _key(first: int, second: int, third: int, rest: int) -> Any:
    return branch(branch(branch(branch(0, first), second), third), rest)


@inlined
def _slot(table: Array, key: Any) -> Any:
    return key & np.uint64(len(table) - 1)


@inlined
def _probe(table: Array, key: Any) -> int:
    entry = table[_slot(table, key)]
    return int64(entry & _ONE) if entry | _ONE == key | _ONE else _UNKNOWN


@inlined
def _store(table: Array, key: Any, wins: bool) -> bool:
    table[_slot(table, key)] = key & ~_ONE | np.uint64(wins)
    return wins


@inlined
def trick_after(opening: int, to_beat: int, passes: int) -> tuple[int, int]:
    """The new `to_beat` and `passes`."""
    if opening != PASS:
        return opening, 0
    return (NOTHING, 0) if passes else (to_beat, 1)


@inlined
def _has_chain(hand: int) -> bool:
    return chain_starts(hand, 1, 5) | chain_starts(hand, 2, 3) | chain_starts(hand, 3, 2) != 0


@compiled
def _open_key(hands: tuple[int, ...], to_beat: int, rest: int) -> Any:
    """On a lead without chains only the order of the ranks counts, so their gaps are closed."""
    first, second, third = hands
    if to_beat != NOTHING or _has_chain(first) or _has_chain(second) or _has_chain(third):
        return _key(first, second, third, rest * ACTIONS + to_beat + 2)
    first, second, third, place = first & JOKERS, second & JOKERS, third & JOKERS, 0
    for rank in range(SMALL):
        first += count(hands[0], rank) * one(place)
        second += count(hands[1], rank) * one(place)
        third += count(hands[2], rank) * one(place)
        place += count(hands[0] | hands[1] | hands[2], rank) != 0
    return _key(first, second, third, rest * ACTIONS)


@compiled
def _next_in_order(turn: TurnState, opening: int, kickers: int) -> tuple[int, int]:
    """`next_move`, but a leader tries the kinds that shed more cards first, and bombs last."""
    if turn.to_beat != NOTHING:
        return next_move(turn, opening, kickers)
    stage = 0
    while opening != NOTHING and not _LEADS[stage, 0] <= opening < _LEADS[stage, 1]:
        stage += 1
    opening, kickers = next_move(turn, max(opening, _LEADS[stage, 0] - 1), kickers)
    while opening >= _LEADS[stage, 1] and stage + 1 < len(_LEADS):
        stage += 1
        opening, kickers = next_move(turn, _LEADS[stage, 0] - 1, 0)
    return opening, kickers


@compiled
def side_to_act_wins(
    table: Array,
    budget: Array,
    hands: tuple[int, ...],
    landlord: int,
    to_beat: int,
    passes: int,
    owed: int,
) -> bool:
    """A seat without cards only passes. The answer means nothing once `budget` is below zero.

    With `owed` above 0, the landlord's win counts only if so many more bombs are played, and
    is a loss otherwise. Below 0, the same holds for the peasants.
    """
    key = _open_key(hands, to_beat, (landlord * 2 + passes) * 64 + owed + 32)
    stored = _probe(table, key)
    if stored != _UNKNOWN:
        return stored == 1
    budget[0] -= 1
    turn = TurnState(hands[0], to_beat, int64(NOTHING), 0)
    owes = owed > 0 if landlord == 0 else owed < 0
    if budget[0] < 0 or (turn.hand and not owes and move_going_out(turn)[0] < ACTIONS):
        return True
    opening, kickers = _next_in_order(turn, NOTHING, 0)
    while opening < ACTIONS and budget[0] >= 0:
        later = hands[1], hands[2], turn.hand - MAIN_CARDS[opening] - kickers
        left = owed - np.sign(owed) * (FIRST_BOMB <= opening < PASS)
        if turn.hand and not later[2]:
            wins = left == 0
        else:
            then, passed = trick_after(opening, to_beat, passes)
            after = seat_after(landlord, 2)
            next_wins = side_to_act_wins(table, budget, later, after, then, passed, left)
            wins = next_wins == (landlord == 2)  # at 2, the next seat is the mover's partner
        if wins:
            return _store(table, key, True)
        opening, kickers = _next_in_order(turn, opening, kickers)
    return _store(table, key, False)


@allocating
def solve(states: Array, table: Array, landlord_wins: Array) -> None:
    """Who wins each state under perfect play. No state may be in the middle of a move."""
    budget = np.full(1, 2**62)
    for row in range(len(states)):
        state = states[row]
        if state.over:
            landlord_wins[row] = state.won[state.landlord]
            continue
        seat, after = state.seat, seat_after(state.seat, 1)
        hands = state.hands[seat], state.hands[after], state.hands[seat_after(seat, 2)]
        landlord, passes = (state.landlord - seat) % SEATS, int64(state.to_beat_by == after)
        wins = side_to_act_wins(table, budget, hands, landlord, state.to_beat, passes, 0)
        landlord_wins[row] = wins == (landlord == 0)


@compiled
def _is_forced_win(
    table: Array,
    budget: Array,
    cards: tuple[int, int, int],
    left: tuple[int, int],
    seat: int,
    to_beat: int,
    passes: int,
) -> bool:
    """Whether seat 0 goes out first, whichever unseen cards its opponents hold.

    `cards` are its hand, the unseen cards, and the bottom cards that the landlord must still hold.
    Each opponent's move costs one unit of `budget`. Once that is spent, such a move is a loss.
    """
    hand, unseen, known = cards
    if hand == 0:
        return True
    trick = ((to_beat + 1) * 4 + seat) * 2 + passes
    key = _key(hand, unseen, known, (trick * 32 + left[0] + 1) * 32 + left[1] + 1)
    stored = _probe(table, key)
    if stored != _UNKNOWN:
        return stored == 1
    held = left[seat - 1] if seat else size(hand)
    if held == PARTNER and to_beat == NOTHING:
        return False
    turn = TurnState(unseen if seat else hand, to_beat, int64(NOTHING), 0)
    opening, kickers = (int64(PASS), 0) if held == PARTNER else first_move(turn)
    while opening < ACTIONS:
        played = MAIN_CARDS[opening] + kickers
        length, rest, others = size(played), (hand - played, unseen, known), left
        if seat and played:
            if length > held:  # other kickers would not make it shorter, so skip them
                opening, kickers = next_move(turn, opening, 0)
                continue
            if size(without(played, known)) > held - size(known):
                opening, kickers = next_move(turn, opening, kickers)
                continue
            if length == held or budget[0] == 0:
                return _store(table, key, False)
            budget[0] -= 1
            rest = hand, unseen - played, without(known, played)
            others = (held - length, left[1]) if seat == 1 else (left[0], held - length)
        then, passed = trick_after(opening, to_beat, passes)
        wins = _is_forced_win(table, budget, rest, others, seat_after(seat, 1), then, passed)
        if wins == (seat == 0):  # seat 0 needs one winning move, and the others one refutation
            return _store(table, key, wins)
        opening, kickers = next_move(turn, opening, kickers)
    return _store(table, key, seat > 0)


@compiled
def first_forced_win(
    state: DouDizhuState, known: int, openings: Array, cards: Array, table: Array, budget: Array
) -> int:
    """The first of these moves of seat 0 that wins however the others' cards lie, or NOTHING."""
    hands, landlord = state.hands, state.landlord
    left = (
        PARTNER if landlord == 2 else size(hands[1]),
        PARTNER if landlord == 1 else size(hands[2]),
    )
    for move in range(len(openings)):
        rest = hands[0] - cards[move], hands[1] + hands[2], known
        to_beat, passes = trick_after(openings[move], state.to_beat, int64(state.to_beat_by == 1))
        if _is_forced_win(table, budget, rest, left, 1, to_beat, passes):
            return move
    return NOTHING
