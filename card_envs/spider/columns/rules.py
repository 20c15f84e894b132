"""Spider by column moves: which of the complete game's moves are offered.

A move *gains* if it turns a card, makes a longer run, or takes a tail off a card that it does not
fit. Ranked in that order, gains cannot be undone. Any other move of a whole tail is *sideways*. It
locks its target until the next gain or deal, and no sideways move leaves a locked column. Each one
thus leaves fewer runs in the unlocked columns, and so no position comes twice.
"""

import numpy as np

from card_envs.core.cards import suit_of
from card_envs.core.game import Rules
from card_envs.jit import compiled, inlined, int64
from card_envs.jit.intrinsics import trailing_zeros
from card_envs.spider import rules as complete
from card_envs.spider.rules import COLUMNS, FULL_RUN, LONGEST_MOVE

from .observation import describe_column
from .state import ACTIONS, DEAL, ColumnsState


@inlined
def action_of(source: int, target: int) -> int:
    return source * (COLUMNS - 1) + target - (target > source)


@inlined
def _is_at_rest(state: ColumnsState, column: int) -> bool:
    """Whether the tail lies on the table or on a card that it fits."""
    cards, head = state.columns[column], int64(state.lengths[column] - state.tails[column])
    if head == state.face_down[column]:
        return head == 0
    return complete.count_onto(cards[head], cards[head - 1], state.same_suit) == 1


@inlined
def _joins(state: ColumnsState, source: int, target: int) -> bool:
    same_suit = suit_of(state.last_cards[source]) == suit_of(state.last_cards[target])
    return same_suit and state.lengths[target] > 0


@inlined
def _may_lock(state: ColumnsState, source: int, target: int) -> bool:
    """Whether some other column could then still fill the empty ones for a deal."""
    empty, can_fill = state.tails[source] == state.lengths[source], False
    for column in range(COLUMNS):
        empty |= state.lengths[column] == 0
        can_fill |= state.face_down[column] > 0 == state.locked >> column & 1 and column != target
    return can_fill or not empty or state.deals_left == 0 or state.deal_on_empty


@inlined
def _is_offered(state: ColumnsState, source: int, target: int, count: int, splits: bool) -> bool:
    """For a move onto a card."""
    joins, staying = _joins(state, source, target), state.tails[source] - count
    if splits:  # any other join would have to be split again
        return joins and count + state.tails[target] == FULL_RUN
    if joins or staying:
        return joins and state.tails[target] > staying
    if not _is_at_rest(state, source):
        return True
    return not state.locked >> source & 1 and _may_lock(state, source, target)


@compiled
def offer_moves(state: ColumnsState) -> None:
    """Fill in `counts`, and end the game if it offers nothing."""
    for action in range(DEAL):
        state.counts[action] = 0
    offered = can_deal = complete.can_deal(state)
    state.counts[DEAL], splits = can_deal * COLUMNS, complete.must_split(state)
    ranks, empty = complete.last_ranks(state)
    for first in (0, COLUMNS // 2):
        pairs = complete.pairs_in_reach(state, ranks, first)
        while pairs:
            source, target = complete.lowest_pair(pairs, first)
            pairs &= pairs - 1
            count = complete.fitting_count(state, source, target)
            if count and _is_offered(state, source, target, count, splits):
                state.counts[action_of(source, target)], offered = count, True
    for source in range(COLUMNS if empty else 0):
        count = 1 if splits and not can_deal else state.tails[source]
        is_locked = state.locked >> source & 1 and _is_at_rest(state, source)
        targets = empty if count < state.lengths[source] and (splits or not is_locked) else 0
        while targets:
            state.counts[action_of(source, trailing_zeros(targets))], offered = count, True
            targets &= targets - 1
    state.over = not offered


@compiled
def take_in(state: ColumnsState) -> None:
    """Derive all else from the complete game's fields."""
    state.locked = 0
    for column in range(COLUMNS):
        describe_column(state, column)
    offer_moves(state)


@compiled
def start(state: ColumnsState) -> None:
    complete.start(state)
    take_in(state)


@inlined
def is_legal(state: ColumnsState, action: int) -> bool:
    return state.counts[action] > 0


@inlined
def fill_mask(state: ColumnsState, mask: np.ndarray) -> None:
    for action in range(ACTIONS):
        mask[action] = state.counts[action] > 0


@inlined
def apply(state: ColumnsState, action: int) -> None:
    runs = state.runs
    if action == DEAL:
        complete.apply(state, complete.DEAL)
        take_in(state)
        return
    move = action * LONGEST_MOVE + state.counts[action] - 1
    source, target, _ = complete.move_of(move)
    is_sideways = _is_at_rest(state, source) and not _joins(state, source, target)
    complete.apply(state, move)
    if state.runs > runs:
        take_in(state)
        return
    state.locked = state.locked | 1 << target if is_sideways else 0
    describe_column(state, source)
    describe_column(state, target)
    offer_moves(state)


RULES = Rules(
    state=ColumnsState,
    seats=complete.SEATS,
    actions=ACTIONS,
    deck_size=complete.CARDS,
    start=start,
    is_legal=is_legal,
    apply=apply,
    resample=complete.resample,
    fill_mask=fill_mask,
    forfeit=complete.forfeit,
)
