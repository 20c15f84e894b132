"""A goal position as the judge receives it, and the counts from which its features are made."""

from typing import Annotated

import numpy as np

from card_agents.games.spider.stairs import ON_TABLE, column_parser
from card_agents.games.spider.value_net.features import DISTINCT_CARDS, RANKS
from card_envs.core.cards import rank_of, suit_of
from card_envs.core.structs import Array, Int32, Int64, Struct, UInt8, struct_type
from card_envs.jit import compiled, inlined, int64
from card_envs.spider.rules import CARDS, COLUMNS, MOST_FACE_UP

DEEP = 2  # stairs at this depth or more are counted together
NOT_FACE_UP = 99
SUITS = 4
# Counts by rank or card end in zeros, which stand for the ranks above the king and below the ace.
_RANK_SLOTS, _CARD_SLOTS = RANKS + 1, DISTINCT_CARDS + SUITS


class Goal(Struct):
    value: Int32  # by the value network
    head: UInt8  # of the value network
    deals_left: UInt8
    runs: UInt8
    face_down: Annotated[Array, np.uint8, COLUMNS]
    face_up: Annotated[Array, np.uint8, COLUMNS]
    cards: Annotated[Array, np.uint8, CARDS]  # column after column, each from its end inward
    unseen: Annotated[Array, np.int8, DISTINCT_CARDS]


GOAL = struct_type(Goal)


class Stair(Struct):
    high: Int32
    low: Int32
    runs: Int32
    base: Int32
    gap: Int32  # the ranks from its high card up to the card below it


class Counts(Struct):
    """`lows` and `highs` count the stairs by their depth and the rank of that card."""

    lows: Annotated[Array, np.int8, DEEP + 1, _RANK_SLOTS]
    highs: Annotated[Array, np.int8, DEEP + 1, _RANK_SLOTS]  # not those that lie on the table
    highs_on_table: Annotated[Array, np.int8, _RANK_SLOTS]
    inner: Annotated[Array, np.int8, DEEP + 1, _RANK_SLOTS]  # a stair's cards but its lowest
    low_cards: Annotated[Array, np.int8, DEEP + 1, _CARD_SLOTS]
    high_cards: Annotated[Array, np.int8, DEEP + 1, _CARD_SLOTS]  # of runs, not of stairs
    unseen_ranks: Annotated[Array, np.int8, _RANK_SLOTS]
    stairs: Annotated[Array, np.int8, COLUMNS]
    runs: Annotated[Array, np.int8, COLUMNS]
    tails: Annotated[Array, np.int8, COLUMNS]
    suit_runs: Annotated[Array, np.int8, SUITS]
    suit_cards: Annotated[Array, np.int8, SUITS, DEEP + 1]
    reach: Annotated[Array, np.int8, DISTINCT_CARDS]  # the longest run from this card up
    depths: Annotated[Array, np.int8, DISTINCT_CARDS]  # of its least buried copy


class Table(Struct):
    empty: Int64
    turned: Int64
    unseen: Int64
    counts: Counts
    zeros: Counts  # never written, and copied to clear `counts`
    stairs: Annotated[Array, Stair, COLUMNS, MOST_FACE_UP]


@inlined
def _count_run(out: tuple[Table, int], depth: int, high: int, length: int) -> None:
    counts, level = out[0].counts, min(depth, DEEP)
    counts.suit_runs[suit_of(high)] += 1
    counts.suit_cards[suit_of(high), level] += length
    counts.high_cards[level, high] += 1
    for below in range(length):
        card = high - SUITS * below
        counts.reach[card] = max(counts.reach[card], below + 1)
        counts.depths[card] = min(counts.depths[card], depth)


@inlined
def _count_stair(
    out: tuple[Table, int], depth: int, high: int, low: int, runs: int, base: int, gap: int
) -> None:
    table, column = out
    counts, stair, level = table.counts, table.stairs[column, depth], min(depth, DEEP)
    stair.high, stair.low, stair.runs, stair.base, stair.gap = high, low, runs, base, gap
    counts.lows[level, rank_of(low)] += 1
    counts.low_cards[level, low] += 1
    counts.highs_on_table[rank_of(high)] += base == ON_TABLE
    counts.highs[level, rank_of(high)] += base != ON_TABLE
    for rank in range(rank_of(low) + 1, rank_of(high) + 1):
        counts.inner[level, rank] += 1


_parse_column = column_parser(_count_run, _count_stair)


@compiled
def parse_table(table: Table, goal: Goal) -> None:
    """The judge's stairs may mix suits under either building rule."""
    table.counts = table.zeros
    counts = table.counts
    table.empty = table.turned = table.unseen = start = 0
    for card in range(DISTINCT_CARDS):
        counts.depths[card] = NOT_FACE_UP
        counts.unseen_ranks[rank_of(card)] += max(goal.unseen[card], 0)
        table.unseen += max(goal.unseen[card], 0)
    for column in range(COLUMNS):
        face_down, end = goal.face_down[column], start + int64(goal.face_up[column])
        stairs, runs, tail = _parse_column((table, column), face_down, goal.cards[start:end], False)
        counts.stairs[column], counts.runs[column], counts.tails[column] = stairs, runs, tail
        table.empty += not stairs and not face_down
        table.turned += not stairs and face_down > 0
        start = end
