"""The rules of Spider Solitaire.

A run is a stretch of face-up cards that descend by one in one suit. A column's tail is the run
at its end: any part of it may move, and at 13 cards it leaves the table.
"""

from typing import Annotated

import numpy as np

from card_envs.core.cards import next_in_suit, rank_of, suit_of
from card_envs.core.chance import Stream, shuffle
from card_envs.core.game import Rules
from card_envs.core.state import State, draw, draw_rest, sort_cards
from card_envs.core.structs import Array, Flag, UInt8
from card_envs.jit import compiled, inlined, int64
from card_envs.jit.intrinsics import trailing_zeros

SEATS = 1
CARDS = 104
COLUMNS = 10
DEALS = 5
FULL_RUN = 13
RUNS_TO_WIN = CARDS // FULL_RUN
LONGEST_MOVE = FULL_RUN - 1

FIRST_LENGTHS = np.array([6] * 4 + [5] * 6)
MOST_FACE_DOWN = 5
MOST_FACE_UP = (DEALS + 1) * FULL_RUN  # only a deal can put a card on one that is not higher
FIRST_FACE_DOWN = int(FIRST_LENGTHS.sum()) - COLUMNS
NO_CARD = 255

DEAL = COLUMNS * (COLUMNS - 1) * LONGEST_MOVE  # the actions below it are moves: see `move_action`
ACTIONS = DEAL + 1

RUN_REWARD = 1 / RUNS_TO_WIN
PROGRESS_REWARD = 1 / 128  # a power of two, so that a cycle's rewards cancel exactly

# The last ranks of all columns fit one integer, in a field each.
_FIELD_BITS = 6
_FIELD_TOP = 1 << _FIELD_BITS - 1
_EVERY_FIELD = sum(1 << _FIELD_BITS * column for column in range(COLUMNS))


class SpiderState(State):
    same_suit: Flag
    deal_on_empty: Flag
    shaped: Flag
    deals_left: UInt8
    runs: UInt8
    runs_of_suit: Annotated[Array, np.uint8, 4]
    progress: UInt8  # the potential of the shaped reward; without that reward it is not kept
    lengths: Annotated[Array, np.uint8, COLUMNS]  # with the face-down cards, which come first
    face_down: Annotated[Array, np.uint8, COLUMNS]
    tails: Annotated[Array, np.uint8, COLUMNS]  # the length of each column's tail
    last_cards: Annotated[Array, np.uint8, COLUMNS]  # NO_CARD for an empty column
    columns: Annotated[Array, np.uint8, COLUMNS, MOST_FACE_DOWN + MOST_FACE_UP]
    scratch: Annotated[Array, np.uint8, FIRST_FACE_DOWN + DEALS * COLUMNS]  # scratch for `resample`


@inlined
def move_action(source: int, target: int, count: int) -> int:
    pair = source * (COLUMNS - 1) + target - (target > source)
    return pair * LONGEST_MOVE + count - 1


@inlined
def move_of(action: int) -> tuple[int, int, int]:
    """The source, the target and the count of an action below `DEAL`."""
    pair, extra_cards = divmod(action, LONGEST_MOVE)
    source, other = divmod(pair, COLUMNS - 1)
    return source, other + (other >= source), extra_cards + 1


@inlined
def continues_run(card: int, below: int) -> bool:
    return next_in_suit(card) == below


@inlined
def count_onto(last_card: int, target_card: int, same_suit: bool) -> int:
    """The length of the run ending in `last_card` that fits `target_card`, or under 1 if none."""
    if same_suit and suit_of(last_card) != suit_of(target_card):
        return 0
    return rank_of(target_card) - rank_of(last_card)


@inlined
def may_deal(deal_on_empty: bool, empty_columns: int, cards_on_table: int) -> bool:
    return deal_on_empty or empty_columns == 0 or cards_on_table < COLUMNS


@inlined
def can_deal(state: SpiderState) -> bool:
    if state.deals_left == 0:
        return False
    empty_columns = cards_on_table = 0
    for column in range(COLUMNS):
        empty_columns += state.lengths[column] == 0
        cards_on_table += state.lengths[column]
    return may_deal(state.deal_on_empty, empty_columns, cards_on_table)


@inlined
def must_split(state: SpiderState) -> bool:
    """Whether each column is one run, so that only a split can fill an empty one for a deal."""
    covered = 0
    for column in range(COLUMNS):
        covered |= state.tails[column] < state.lengths[column]
    return not covered and state.deals_left > 0 and not state.deal_on_empty


@inlined
def can_move(state: SpiderState, source: int, target: int, count: int) -> bool:
    if not 1 <= count <= state.tails[source]:
        return False
    onto = state.last_cards[target]
    return onto == NO_CARD or count == count_onto(state.last_cards[source], onto, state.same_suit)


@inlined
def is_legal(state: SpiderState, action: int) -> bool:
    if action == DEAL:
        return can_deal(state)
    source, target, count = move_of(action)
    return can_move(state, source, target, count)


@inlined
def fitting_count(state: SpiderState, source: int, target: int) -> int:
    """How many cards of a tail can go on the target's last card, or 0."""
    count = count_onto(state.last_cards[source], state.last_cards[target], state.same_suit)
    return count if np.uint64(count) <= state.tails[source] else 0


@inlined
def natural_count(state: SpiderState, source: int, target: int) -> int:
    """The cards that fit. To an empty column that is the tail, or one card to allow a deal."""
    if state.lengths[target]:
        return fitting_count(state, source, target)
    return 1 if must_split(state) and not can_deal(state) else state.tails[source]


@inlined
def _targets_in_reach(ranks: int, card: int, tail: int) -> int:
    """The top bit of each column's field in `ranks` that is 1 to `tail` above the card's rank.

    This tests all columns at once: adding to a field carries into its top bit if it is high enough.
    """
    above = ranks + (_FIELD_TOP - 1 - rank_of(card)) * _EVERY_FIELD
    return above & ~(above - tail * _EVERY_FIELD) & _FIELD_TOP * _EVERY_FIELD


@inlined
def last_ranks(state: SpiderState) -> tuple[int, int]:
    """The last cards' ranks in a field each, and a bit for each empty column."""
    ranks = empty = 0  # an empty column counts as an ace, on which nothing goes
    for column in range(COLUMNS):
        card = int64(state.last_cards[column])
        ranks |= (rank_of(card) if card != NO_CARD else 0) << _FIELD_BITS * column
        empty |= int64(card == NO_CARD) << column
    return ranks, empty


@inlined
def pairs_in_reach(state: SpiderState, ranks: int, first: int) -> int:
    """For five sources from `first` on, a bit in the field of each target whose rank fits.

    They share one integer, and so the caller's one loop, since loop exits are mispredicted.
    """
    pairs = 0
    for source in range(first, first + COLUMNS // 2):
        card, tail = int64(state.last_cards[source]), int64(state.tails[source])
        pairs |= _targets_in_reach(ranks, card, tail) >> _FIELD_BITS - 1 - (source - first)
    return pairs


@inlined
def lowest_pair(pairs: int, first: int) -> tuple[int, int]:
    target, later = divmod(trailing_zeros(pairs), _FIELD_BITS)
    return first + later, target


@inlined
def fill_mask(state: SpiderState, mask: np.ndarray) -> None:
    ranks, empty = last_ranks(state)
    for first in (0, COLUMNS // 2):
        pairs = pairs_in_reach(state, ranks, first)
        while pairs:
            source, target = lowest_pair(pairs, first)
            pairs &= pairs - 1
            count = fitting_count(state, source, target)
            mask[np.uint64(move_action(source, target, max(count, 1)))] = count > 0
    while empty:
        target = trailing_zeros(empty)
        empty &= empty - 1
        for source in range(COLUMNS):
            for count in range(1, state.tails[source] + 1):
                mask[move_action(source, target, count)] = 1
    mask[DEAL] = can_deal(state)


@inlined
def _has_move(state: SpiderState) -> bool:
    """Assumes that some card is on the table."""
    for target in range(COLUMNS):
        found = state.lengths[target] == 0
        for source in range(COLUMNS):
            found |= fitting_count(state, source, target) > 0
        if found:
            return True
    return False


@inlined
def measure_tail(state: SpiderState, column: int) -> None:
    """Bring `tails` and `last_cards` up to date with a column's cards."""
    cards, length = state.columns[column], int64(state.lengths[column])
    first = length - 1
    while first > state.face_down[column] and continues_run(cards[first], cards[first - 1]):
        first -= 1
    state.tails[column] = length - first if length else 0
    state.last_cards[column] = cards[length - 1] if length else NO_CARD


@compiled
def _settle(state: SpiderState, column: int) -> None:
    """Turn up a face-down card at the column's end, and take a full run off it."""
    while True:
        if 0 < state.lengths[column] == state.face_down[column]:
            state.face_down[column] -= 1
        measure_tail(state, column)
        if state.tails[column] < FULL_RUN:
            return
        state.lengths[column] -= FULL_RUN
        state.runs_of_suit[suit_of(state.last_cards[column])] += 1
        state.runs += 1
        state.rewards[0] += RUN_REWARD


@inlined
def _put(state: SpiderState, column: int, card: int) -> None:
    state.columns[column, state.lengths[column]] = card
    state.lengths[column] += 1


@inlined
def move(state: SpiderState, source: int, target: int, count: int) -> None:
    state.lengths[source] -= count
    for place in range(count):
        _put(state, target, state.columns[source, state.lengths[source] + place])
    _settle(state, source)
    _settle(state, target)


@compiled
def deal(state: SpiderState) -> None:
    top = CARDS - state.deals_left * COLUMNS
    state.deals_left -= 1
    for column in range(COLUMNS):
        _put(state, column, state.deck[top + column])
        _settle(state, column)


@compiled
def progress_of(state: SpiderState) -> int:
    """The cards turned up, and the cards that continue a run, on the table or off it."""
    progress = FIRST_FACE_DOWN + state.runs * (FULL_RUN - 1)
    for column in range(COLUMNS):
        cards = state.columns[column]
        progress -= state.face_down[column]
        for place in range(state.face_down[column] + 1, state.lengths[column]):
            progress += continues_run(cards[place], cards[place - 1])
    return progress


@inlined
def pay_for_progress(state: SpiderState, progress: int) -> None:
    state.rewards[0] += PROGRESS_REWARD * (progress - state.progress)
    state.progress = progress


@compiled
def start(state: SpiderState) -> None:
    for column in range(COLUMNS):
        state.lengths[column] = 0
        for _ in range(FIRST_LENGTHS[column]):
            _put(state, column, draw(state))
        state.face_down[column] = state.lengths[column] - 1
        measure_tail(state, column)
    draw_rest(state)
    state.deals_left = DEALS
    state.runs = state.progress = 0
    for suit in range(4):
        state.runs_of_suit[suit] = 0


@inlined
def apply(state: SpiderState, action: int) -> None:
    if action == DEAL:
        deal(state)
    else:
        source, target, count = move_of(action)
        move(state, source, target, count)
    if state.shaped:
        pay_for_progress(state, progress_of(state))
    if state.runs == RUNS_TO_WIN:
        state.over = state.won[0] = True
    elif state.deals_left == 0:  # until then a deal is legal, or else a move to an empty column
        state.over = not _has_move(state)


@compiled
def forfeit(state: SpiderState) -> None:
    state.rewards[0] -= 1


@compiled
def _swap_hidden_with_scratch(state: SpiderState) -> int:
    """Exchange the deck's hidden cards with the first of `scratch`, and count them."""
    deck, scratch = state.deck, state.scratch
    count = first = 0
    for column in range(COLUMNS):
        for place in range(first, first + state.face_down[column]):
            deck[place], scratch[count] = scratch[count], deck[place]
            state.columns[column, place - first] = deck[place]
            count += 1
        first += FIRST_LENGTHS[column]
    for place in range(CARDS - state.deals_left * COLUMNS, CARDS):
        deck[place], scratch[count] = scratch[count], deck[place]
        count += 1
    return count


@compiled
def resample(state: SpiderState, stream: Stream) -> None:
    hidden = state.scratch[: _swap_hidden_with_scratch(state)]
    sort_cards(hidden)
    shuffle(stream, hidden)
    _swap_hidden_with_scratch(state)
    state.shuffler.position = stream.position


RULES = Rules(
    state=SpiderState,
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
