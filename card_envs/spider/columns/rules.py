"""Spider by column moves: which of the complete game's moves are offered.

A move *gains* if it turns a card, makes a longer run, or takes a tail off a card that it does not
fit. Ranked in that order, gains cannot be undone. Any other move of a whole tail is *sideways*. It
locks its target until the next gain or deal, and no sideways move leaves a locked column. Each one
thus leaves fewer runs in the unlocked columns, and so no position comes twice.
"""

from typing import Any

import numpy as np

from card_envs.core.cards import suit_of
from card_envs.core.game import Rules
from card_envs.jit import compiled, inlined, int64
from card_envs.jit.intrinsics import assume, trailing_zeros
from card_envs.spider import rules as complete
from card_envs.spider.rules import COLUMNS, FULL_RUN, LONGEST_MOVE, NO_CARD

from .state import ACTIONS, DEAL, ColumnsState, describe_column


@inlined
def _action(source: int, target: int) -> int:
    return source * (COLUMNS - 1) + target - (target > source)


@inlined
def _joins(state: ColumnsState, source: int, target: int) -> bool:
    last, onto = state.last_cards[np.uint64(source)], state.last_cards[np.uint64(target)]
    return (suit_of(last) == suit_of(onto)) & (onto != NO_CARD)


@inlined
def _offer_fitting(state: ColumnsState, ranks: int, empty: int, splits: bool) -> None:
    """The moves onto cards. It uses & and |, since branches would be mispredicted."""
    spare = 0  # the unlocked columns with face-down cards, which can always fill an empty one
    for column in range(COLUMNS):
        spare |= int64(state.face_down[column] > 0) << column
    spare &= ~state.locked
    needs_no_filling = (state.deals_left == 0) | state.deal_on_empty
    for first in (0, COLUMNS // 2):
        pairs = complete.pairs_in_reach(state, ranks, first)
        while pairs:
            source, target = complete.lowest_pair(pairs, first)
            assume((source >= 0) & (target >= 0))
            pairs &= pairs - 1
            count = complete.fitting_count(state, source, target)
            joins = _joins(state, source, target)
            staying, onto = state.tails[source] - count, state.tails[target]
            all_filled = (empty == 0) & (count < state.lengths[source])
            can_fill = needs_no_filling | all_filled | (spare & ~(1 << target) != 0)
            goes_sideways = can_fill & (state.locked >> source & 1 == 0)
            whole = (staying == 0) & (goes_sideways | (state.resting >> source & 1 == 0))
            # Any other join would then have to be split again.
            finishes = joins & (count + onto == FULL_RUN)
            offered = finishes if splits else whole | joins & (onto > staying)
            state.counts[np.uint64(_action(source, target))] = count * offered


@inlined
def _offer_empty(state: ColumnsState, empty: int, splits: bool) -> None:
    """The moves into empty columns."""
    one_card = splits and not state.counts[DEAL]
    held = 0 if splits else state.locked & state.resting
    while empty:
        target = trailing_zeros(empty)
        empty &= empty - 1
        for source in range(COLUMNS):
            count = 1 if one_card else state.tails[source]
            offered = (count < state.lengths[source]) & (held >> source & 1 == 0)
            state.counts[np.uint64(_action(source, target))] |= count * offered


@compiled
def _offer_moves(state: ColumnsState) -> None:
    """Fill in `counts`, and end the game if it offers nothing."""
    for action in range(DEAL):
        state.counts[action] = 0
    state.counts[DEAL] = complete.can_deal(state)
    (ranks, empty), splits = complete.last_ranks(state), complete.must_split(state)
    _offer_fitting(state, ranks, empty, splits)
    _offer_empty(state, empty, splits)
    offered = np.int8(0)
    for action in range(ACTIONS):
        offered = np.int8(offered | state.counts[action])
    state.over = offered == 0


@compiled
def take_in(state: ColumnsState) -> None:
    """Derive all else from the complete game's fields."""
    state.locked = 0
    for column in range(COLUMNS):
        describe_column(state, column, 0)
    _offer_moves(state)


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
def _progress(state: ColumnsState) -> int:
    """What `complete.progress_of` gives, without a look at every card."""
    progress = complete.FIRST_FACE_DOWN + state.runs * LONGEST_MOVE
    for column in range(COLUMNS):
        links = int64(state.lengths[column]) - state.face_down[column] - state.run_counts[column]
        progress += links - state.face_down[column]
    return progress


@inlined
def apply(state: ColumnsState, action: int) -> None:
    runs = state.runs
    if action == DEAL:
        complete.deal(state)
        state.locked = 0
        for column in range(COLUMNS):
            kept = int64(state.lengths[column]) - 1
            describe_column(state, column, (state.runs == runs) * kept)
    else:
        source, target, _ = complete.move_of(action * LONGEST_MOVE)
        is_sideways = state.resting >> source & 1 and not _joins(state, source, target)
        state.locked = state.locked | 1 << target if is_sideways else 0
        kept = int64(state.lengths[target])
        complete.move(state, source, target, state.counts[action])
        describe_column(state, source, 0)
        describe_column(state, target, (state.runs == runs) * kept)
    _offer_moves(state)
    if state.shaped:
        complete.pay_for_progress(state, _progress(state))
    state.won[0] = state.runs == complete.RUNS_TO_WIN


RULES: Rules[Any] = Rules(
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
