"""Interned columns (hash consing): each is stored once, with all that is costly to work out.

A position is then ten indices into the pool. An index `n` up to `MOST_FACE_DOWN` stands for `n`
face-down cards alone: an empty column, or one whose last card has turned but is not yet known.
"""

from typing import Annotated

import numpy as np

from card_agents.games.spider.value_net.features import DISTINCT_CARDS, Encoder, encode_column
from card_agents.games.spider.value_net.network import UNITS, Net, accumulate
from card_envs.core.cards import rank_of
from card_envs.core.chance import branch
from card_envs.core.structs import Array, Bits, Flag, Int64, Struct, UInt8, UInt16
from card_envs.jit import compiled, inlined, int64
from card_envs.spider import rules
from card_envs.spider.rules import FULL_RUN, MOST_FACE_DOWN, SpiderState, continues_run, count_onto

EMPTY = 0
CAPACITY = 2**15
_JOIN_CACHE = 1024


class Column(Struct):
    key: Bits  # a position's key is the sum of its columns', as in Zobrist hashing
    has_accumulator: Flag
    card: UInt8  # the column's last
    rank_bit: UInt16
    whole_runs: UInt16  # bit n is set if moving the last n cards of the stair splits no run
    tail: UInt8
    stair: UInt8  # the length of the last stair
    # For a move of that stair's last n cards: their high card and runs, and what stays behind.
    highs: Annotated[Array, np.uint8, FULL_RUN + 1]
    runs: Annotated[Array, np.uint8, FULL_RUN + 1]
    tails_left: Annotated[Array, np.uint8, FULL_RUN + 1]
    without: Annotated[Array, np.uint16, FULL_RUN + 1]
    # This column with one more card on it, or EMPTY if that has not been made yet.
    with_card: Annotated[Array, np.uint16, DISTINCT_CARDS]
    accumulator: Annotated[Array, np.int32, UNITS]


class Pool(Struct):
    encoder: Encoder
    size: Int64
    cards: Annotated[Array, np.uint8, rules.MOST_FACE_UP + 2]
    join_cache: Annotated[Array, np.int64, _JOIN_CACHE]  # recent results of `with_cards`
    columns: Annotated[Array, Column, CAPACITY]


@inlined
def shows_a_card(column: int) -> bool:
    return column > MOST_FACE_DOWN


@inlined
def is_turning(column: int) -> bool:
    return EMPTY < column <= MOST_FACE_DOWN


@inlined
def _add_blank(pool: Pool) -> int:
    number = pool.size
    pool.size += 1
    column = pool.columns[number]
    column.key = branch(0, number)
    column.has_accumulator = False
    column.tail = column.stair = column.rank_bit = column.whole_runs = 0
    column.card = column.without[0] = 0
    for card in range(DISTINCT_CARDS):
        column.with_card[card] = EMPTY
    return number


@compiled
def clear(pool: Pool) -> None:
    pool.size = 0
    for slot in range(_JOIN_CACHE):
        pool.join_cache[slot] = 0
    for _ in range(MOST_FACE_DOWN + 1):
        _add_blank(pool)


@compiled
def _add(pool: Pool, below: int, card: int) -> None:
    number = _add_blank(pool)
    old, new = pool.columns[below], pool.columns[number]
    old.with_card[card] = number
    joins = shows_a_card(below) and continues_run(card, old.card)
    fits = shows_a_card(below) and count_onto(card, old.card, pool.encoder.same_suit) == 1
    new.card, new.rank_bit = card, 1 << rank_of(card)
    new.tail = old.tail + 1 if joins else 1
    new.stair = old.stair + 1 if fits else 1
    new.whole_runs = (int64(not joins) | int64(old.whole_runs) * fits) << 1
    new.highs[1], new.runs[1], new.without[1] = card, 1, below
    new.tails_left[1] = old.tail
    for count in range(1, new.stair):
        new.highs[count + 1] = old.highs[count]
        new.runs[count + 1] = old.runs[count] + (not joins)
        new.without[count + 1] = old.without[count]
        new.tails_left[count + 1] = old.tails_left[count]


@inlined
def with_card(pool: Pool, column: int, card: int) -> int:
    if pool.columns[column].with_card[card] == EMPTY:
        _add(pool, column, card)
    return pool.columns[column].with_card[card]


@compiled
def _join(pool: Pool, column: int, giver: int, count: int) -> int:
    for place in range(count, 0, -1):
        column = with_card(pool, column, pool.columns[giver].highs[place])
    return column


@inlined
def with_cards(pool: Pool, column: int, giver: int, count: int) -> int:
    """The column after the last `count` cards of the column `giver` are put on it."""
    query = (giver << 16 | column) << 4 | count
    slot = (giver * 167 + column * 29 + count) & _JOIN_CACHE - 1
    if pool.join_cache[slot] >> 16 != query:
        pool.join_cache[slot] = query << 16 | _join(pool, column, giver, count)
    return pool.join_cache[slot] & 0xFFFF


@compiled
def column_of(pool: Pool, state: SpiderState, place: int) -> int:
    column = int64(state.face_down[place])
    for row in range(state.face_down[place], state.lengths[place]):
        column = with_card(pool, column, state.columns[place, row])
    return column


@compiled
def encode_pooled(pool: Pool, column: int) -> None:
    count = 0
    while shows_a_card(column):
        pool.cards[count] = pool.columns[column].card
        column = pool.columns[column].without[1]
        count += 1
    encode_column(pool.encoder, column, pool.cards[:count])


@inlined
def with_accumulator(pool: Pool, net: Net, number: int) -> Column:
    """The column's struct. Its accumulator is computed when it is first needed."""
    column = pool.columns[number]
    if not column.has_accumulator:
        column.has_accumulator = True
        encode_pooled(pool, number)
        accumulate(pool.encoder, net.features, column.accumulator)
    return column
