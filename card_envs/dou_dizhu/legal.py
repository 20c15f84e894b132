"""Legal move generation.

A move is a pair: its `opening`, which is its first action (a main part, a pass or a bid), and its
packed kickers. Kickers are chosen from low to high, so each move has one sequence of actions.
"""

from typing import NamedTuple

from card_envs.jit import compiled, inlined

from .actions import (
    ACTIONS,
    COPIES,
    FIRST_BID,
    FIRST_BOMB,
    FIRST_KICKER,
    KICKER_COPIES,
    KICKERS,
    KIND_END,
    LENGTH,
    LENGTH_END,
    NEIGHBOURS,
    NOTHING,
    OTHER_RANKS,
    PASS,
    RANK,
    THE_ROCKET,
)
from .counts import (
    BIG,
    JOKERS,
    SMALL,
    at_least,
    chain_starts,
    count,
    from_rank,
    highest,
    lowest,
    one,
    size,
)

LARGEST_HAND = 20


class TurnState(NamedTuple):
    """The part of the state that decides which moves are legal."""

    hand: int  # with the cards of a half-chosen move still in it
    to_beat: int  # a main part, NOTHING on the lead, or the highest bid's action in the bidding
    main: int  # the main part of a half-chosen move, or NOTHING
    kickers: int  # its kickers so far


@inlined
def beats(main: int, to_beat: int) -> bool:
    if to_beat == NOTHING:
        return True
    return main > to_beat and (main >= FIRST_BOMB or main < LENGTH_END[to_beat])


@inlined
def _kicker_supply(hand: int, main: int) -> int:
    """How many kickers of each rank the hand has for this main part."""
    others = hand & OTHER_RANKS[main]
    if KICKER_COPIES[main] == 2:
        return at_least(others, 2)
    others -= at_least(others, 4)
    return others - (at_least(others, 3) & NEIGHBOURS[main])


@inlined
def _usable_kickers(supply: int) -> int:
    """How many of these kickers one move can take: it never takes both jokers."""
    return size(supply) - (supply & JOKERS == JOKERS)


@inlined
def kickers_missing(main: int, kickers: int) -> int:
    return KICKERS[main] - (size(kickers) >> (KICKER_COPIES[main] == 2))


@compiled
def kicker_choices(hand: int, main: int, kickers: int) -> int:
    """The ranks that can be the next kicker, and leave enough above them for the rest."""
    chosen = kickers >> (KICKER_COPIES[main] == 2)
    supply = from_rank(_kicker_supply(hand, main) - chosen, highest(chosen))
    if count(chosen, SMALL):
        supply = 0
    missing, choices = kickers_missing(main, kickers), 0
    while supply and _usable_kickers(supply) >= missing:
        rank = lowest(at_least(supply, 1))
        choices += one(rank)
        supply = from_rank(supply, rank + 1)
    return choices


@inlined
def ranks_held(hand: int, main: int) -> int:
    """The lowest rank of each main part of this kind and length that the hand holds."""
    copies, length = COPIES[main], LENGTH[main]
    return at_least(hand, copies) if length == 1 else chain_starts(hand, copies, length)


@inlined
def _next_main(hand: int, to_beat: int, main: int) -> int:
    """The first main part from `main` on that the hand can play, or else PASS."""
    main = max(main, to_beat + 1)
    while main < THE_ROCKET:
        if not beats(main, to_beat):
            main = FIRST_BOMB
        held = ranks_held(hand, main)
        high_enough = from_rank(held, RANK[main])
        if not high_enough:
            main = LENGTH_END[main] if held else KIND_END[main]
            continue
        main += lowest(high_enough) - RANK[main]
        if not KICKERS[main] or _usable_kickers(_kicker_supply(hand, main)) >= KICKERS[main]:
            return main
        main += 1
    return THE_ROCKET if main == THE_ROCKET and hand & JOKERS == JOKERS else PASS


@compiled
def next_opening(hand: int, to_beat: int, action: int) -> int:
    """The first action from `action` on that opens a legal move, or else ACTIONS."""
    if to_beat >= FIRST_BID:
        return FIRST_BID if action <= FIRST_BID else max(action, to_beat + 1)
    if action > PASS:
        return ACTIONS
    action = _next_main(hand, to_beat, action)
    return ACTIONS if action == PASS and to_beat == NOTHING else action


@inlined
def _with_lowest_kickers(hand: int, main: int, kickers: int) -> int:
    for _ in range(kickers_missing(main, kickers)):
        kickers += KICKER_COPIES[main] * one(lowest(kicker_choices(hand, main, kickers)))
    return kickers


@compiled
def next_move(turn: TurnState, opening: int, kickers: int) -> tuple[int, int]:
    """The legal whole move after this one. An opening of ACTIONS says that there is none."""
    while kickers != turn.kickers:
        rank = highest(kickers)
        kickers -= KICKER_COPIES[opening] * one(rank)
        higher = from_rank(kicker_choices(turn.hand, opening, kickers), rank + 1)
        if higher:
            kickers += KICKER_COPIES[opening] * one(lowest(higher))
            return opening, _with_lowest_kickers(turn.hand, opening, kickers)
    if turn.main != NOTHING:
        return ACTIONS, 0
    opening = next_opening(turn.hand, turn.to_beat, opening + 1)
    return opening, _with_lowest_kickers(turn.hand, opening, 0) if opening < PASS else 0


@compiled
def first_move(turn: TurnState) -> tuple[int, int]:
    if turn.main != NOTHING:
        return turn.main, _with_lowest_kickers(turn.hand, turn.main, turn.kickers)
    return next_move(turn, turn.main, turn.kickers)


@inlined
def next_action(turn: TurnState, opening: int, kickers: int) -> int:
    """The action that takes the turn one step toward this move."""
    if turn.main == NOTHING:
        return opening
    return FIRST_KICKER + lowest(at_least(kickers - turn.kickers, 1))


@compiled
def is_possible(turn: TurnState) -> bool:
    """Whether this turn can occur in a game. The other functions here assume that it can."""
    if not 0 < size(turn.hand) <= LARGEST_HAND or at_least(turn.hand, 2) & JOKERS:
        return False
    if turn.main == NOTHING:
        return turn.kickers == 0
    if next_opening(turn.hand, turn.to_beat, turn.main) != turn.main:
        return False
    chosen = 0
    for _ in range(KICKERS[turn.main]):
        if chosen == turn.kickers:
            return True
        rank = min(lowest(at_least(turn.kickers - chosen, 1)), BIG)
        if not count(kicker_choices(turn.hand, turn.main, chosen), rank):
            return False
        chosen += KICKER_COPIES[turn.main] * one(rank)
    return False
