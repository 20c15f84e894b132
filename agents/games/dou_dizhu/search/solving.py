"""Two exact searches: who wins with all hands open, and whether a win is sure with them hidden.

Seats count from the one to act. `passes` says whether one seat has passed on the move `to_beat`.
"""

from typing import Any

import numpy as np

from card_agents.games.dou_dizhu.going_out import move_going_out
from card_envs.core.chance import branch
from card_envs.core.records import Array
from card_envs.dou_dizhu.actions import ACTIONS, MAIN_CARDS, NOTHING, PASS
from card_envs.dou_dizhu.counts import size, without
from card_envs.dou_dizhu.legal import Turn, first_move, next_move
from card_envs.dou_dizhu.rules import SEATS, DouDizhuState, seat_after
from card_envs.jit import compiled, inlined, int64

PARTNER = -1  # in place of a number of cards: this seat passes
_SLOTS = 2**15  # each holds a position's hash, with the answer as its lowest bit
_UNKNOWN = -1
_ONE = np.uint64(1)


def new_memory() -> np.ndarray:
    return np.zeros(_SLOTS, np.uint64)


@inlined
def _key(first: int, second: int, third: int, rest: int) -> Any:
    return branch(branch(branch(branch(0, first), second), third), rest)


@inlined
def _recall(memory: Array, key: Any) -> int:
    entry = memory[key % np.uint64(_SLOTS)]
    return int64(entry & _ONE) if entry | _ONE == key | _ONE else _UNKNOWN


@inlined
def _remember(memory: Array, key: Any, answer: bool) -> bool:
    memory[key % np.uint64(_SLOTS)] = key & ~_ONE | np.uint64(answer)
    return answer


@inlined
def _table_after(opening: int, to_beat: int, passes: int) -> tuple[int, int]:
    if opening != PASS:
        return opening, 0
    return (NOTHING, 0) if passes else (to_beat, 1)


@compiled
def _mover_wins(
    memory: Array, hands: tuple[int, int, int], landlord: int, to_beat: int, passes: int
) -> bool:
    key = _key(hands[0], hands[1], hands[2], (to_beat + 1) * 8 + landlord * 2 + passes)
    known = _recall(memory, key)
    if known != _UNKNOWN:
        return known == 1
    turn = Turn(hands[0], to_beat, int64(NOTHING), 0)
    if move_going_out(turn)[0] < ACTIONS:
        return True
    opening, kickers = first_move(turn)
    while opening < ACTIONS:
        later = hands[1], hands[2], turn.hand - MAIN_CARDS[opening] - kickers
        table, passed = _table_after(opening, to_beat, passes)
        next_wins = _mover_wins(memory, later, seat_after(landlord, 2), table, passed)
        if next_wins == (landlord == 2):  # then the next seat is the mover's partner
            return _remember(memory, key, True)
        opening, kickers = next_move(turn, opening, kickers)
    return _remember(memory, key, False)


@inlined
def _landlord_wins(memory: Array, state: DouDizhuState) -> bool:
    if state.over:
        return state.won[state.landlord] != 0
    seat, after = state.seat, seat_after(state.seat, 1)
    hands = state.hands[seat], state.hands[after], state.hands[seat_after(seat, 2)]
    landlord, passes = (state.landlord - seat) % SEATS, int64(state.to_beat_by == after)
    return _mover_wins(memory, hands, landlord, state.to_beat, passes) == (landlord == 0)


@compiled
def solve(states: Array, memory: Array, landlord_wins: Array) -> None:
    """With perfect play by all. No state is in the middle of a move."""
    for row in range(len(states)):
        landlord_wins[row] = _landlord_wins(memory, states[row])


@compiled
def _is_sure(
    memory: Array,
    budget: Array,
    cards: tuple[int, int, int],
    left: tuple[int, int],
    seat: int,
    to_beat: int,
    passes: int,
) -> bool:
    """Whether seat 0 goes out first, if its rivals can play any of the unseen cards.

    `cards` are its hand, the unseen cards, and those of them that the rival must hold. Each move
    of a rival uses up one of the `budget`, and without any it counts as a loss.
    """
    hand, unseen, shown = cards
    if hand == 0:
        return True
    table = ((to_beat + 1) * 4 + seat) * 2 + passes
    key = _key(hand, unseen, shown, (table * 32 + left[0] + 1) * 32 + left[1] + 1)
    known = _recall(memory, key)
    if known != _UNKNOWN:
        return known == 1
    held = left[seat - 1] if seat else size(hand)
    if held == PARTNER and to_beat == NOTHING:
        return False
    turn = Turn(unseen if seat else hand, to_beat, int64(NOTHING), 0)
    opening, kickers = (int64(PASS), 0) if held == PARTNER else first_move(turn)
    while opening < ACTIONS:
        played = MAIN_CARDS[opening] + kickers
        count, rest, others = size(played), (hand - played, unseen, shown), left
        if seat and played:
            if count > held:  # with any other kickers too
                opening, kickers = next_move(turn, opening, 0)
                continue
            if size(without(played, shown)) > held - size(shown):
                opening, kickers = next_move(turn, opening, kickers)
                continue
            if count == held or budget[0] == 0:
                return _remember(memory, key, False)
            budget[0] -= 1
            rest = hand, unseen - played, without(shown, played)
            others = (held - count, left[1]) if seat == 1 else (left[0], held - count)
        then, passed = _table_after(opening, to_beat, passes)
        if _is_sure(memory, budget, rest, others, seat_after(seat, 1), then, passed) != (seat > 0):
            return _remember(memory, key, seat == 0)
        opening, kickers = next_move(turn, opening, kickers)
    return _remember(memory, key, seat > 0)


@compiled
def first_sure_move(
    state: DouDizhuState, shown: int, openings: Array, cards: Array, memory: Array, budget: Array
) -> int:
    """The first of these moves of seat 0 that wins however the others' cards lie, or NOTHING."""
    hands, landlord = state.hands, state.landlord
    left = (
        PARTNER if landlord == 2 else size(hands[1]),
        PARTNER if landlord == 1 else size(hands[2]),
    )
    for move in range(len(openings)):
        rest = hands[0] - cards[move], hands[1] + hands[2], shown
        to_beat, passes = _table_after(openings[move], state.to_beat, int64(state.to_beat_by == 1))
        if _is_sure(memory, budget, rest, left, 1, to_beat, passes):
            return move
    return NOTHING
