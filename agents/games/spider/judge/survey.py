"""A goal as the judge is shown it, and a count of where its cards lie.

Stairs, runs, heads and feet are as in the value network's features. A stair's cover is the number
of stairs on top of it, up to `DEEP`.
"""

from typing import Annotated

import numpy as np

from card_agents.games.spider.value_net.features import (
    KINDS,
    ON_FACE_DOWN,
    ON_HIGHER,
    ON_LOWER,
    ON_TABLE,
    RANKS,
)
from card_envs.core.cards import rank_of, suit_of
from card_envs.core.records import Array, Int32, Int64, Record, UInt8, record_type
from card_envs.jit import compiled, inlined, int64
from card_envs.spider.rules import CARDS, COLUMNS, MOST_FACE_UP, continues_run

DEEP, OUT_OF_SIGHT = 2, 99
SUITS = 4
# Tables by rank or card have a blank entry for the rank above the king. Index -1 finds it too.
_RANK_ROOM, _CARD_ROOM = RANKS + 1, KINDS + SUITS


class Sight(Record):
    value: Int32  # by the value network
    head: UInt8
    deals_left: UInt8
    runs: UInt8
    face_down: Annotated[Array, np.uint8, COLUMNS]
    face_up: Annotated[Array, np.uint8, COLUMNS]
    cards: Annotated[Array, np.uint8, CARDS]  # column after column, each from its end inward
    unseen: Annotated[Array, np.int8, KINDS]


SIGHT = record_type(Sight)


class Stair(Record):
    head: Int32
    foot: Int32
    runs: Int32
    base: Int32
    gap: Int32  # the ranks from its head up to the card below it


class Counts(Record):
    """Of stairs by their cover, unless said otherwise."""

    feet: Annotated[Array, np.int8, DEEP + 1, _RANK_ROOM]
    heads: Annotated[Array, np.int8, DEEP + 1, _RANK_ROOM]  # not those that lie on the table
    heads_on_table: Annotated[Array, np.int8, _RANK_ROOM]
    inner: Annotated[Array, np.int8, DEEP + 1, _RANK_ROOM]  # cards that are no feet
    foot_cards: Annotated[Array, np.int8, DEEP + 1, _CARD_ROOM]
    head_cards: Annotated[Array, np.int8, DEEP + 1, _CARD_ROOM]  # of runs
    unseen_ranks: Annotated[Array, np.int8, _RANK_ROOM]
    stairs: Annotated[Array, np.int8, COLUMNS]
    runs: Annotated[Array, np.int8, COLUMNS]
    tails: Annotated[Array, np.int8, COLUMNS]
    suit_runs: Annotated[Array, np.int8, SUITS]
    suit_cards: Annotated[Array, np.int8, SUITS, DEEP + 1]
    reach: Annotated[Array, np.int8, KINDS]  # the most cards of a run from this one up
    covers: Annotated[Array, np.int8, KINDS]  # the fewest stairs on a copy of it


class Survey(Record):
    empty: Int64
    turned: Int64
    unseen: Int64
    counts: Counts
    stairs: Annotated[Array, Stair, COLUMNS, MOST_FACE_UP]


@inlined
def _clear(counts: Counts) -> None:
    for cover in range(DEEP + 1):
        for rank in range(_RANK_ROOM):
            counts.feet[cover, rank] = counts.heads[cover, rank] = counts.inner[cover, rank] = 0
        for card in range(_CARD_ROOM):
            counts.foot_cards[cover, card] = counts.head_cards[cover, card] = 0
    for rank in range(_RANK_ROOM):
        counts.heads_on_table[rank] = counts.unseen_ranks[rank] = 0
    for card in range(KINDS):
        counts.reach[card], counts.covers[card] = 0, OUT_OF_SIGHT
    for suit in range(SUITS):
        counts.suit_runs[suit] = 0
        for cover in range(DEEP + 1):
            counts.suit_cards[suit, cover] = 0


@inlined
def _count_run(counts: Counts, head: int, length: int, stairs_on_top: int) -> None:
    cover = min(stairs_on_top, DEEP)
    counts.suit_runs[suit_of(head)] += 1
    counts.suit_cards[suit_of(head), cover] += length
    counts.head_cards[cover, head] += 1
    for below in range(length):
        card = head - SUITS * below
        counts.reach[card] = max(counts.reach[card], below + 1)
        counts.covers[card] = min(counts.covers[card], stairs_on_top)


@inlined
def _count_stair(counts: Counts, stair: Stair, cover: int) -> None:
    counts.feet[cover, rank_of(stair.foot)] += 1
    counts.foot_cards[cover, stair.foot] += 1
    counts.heads_on_table[rank_of(stair.head)] += stair.base == ON_TABLE
    counts.heads[cover, rank_of(stair.head)] += stair.base != ON_TABLE
    for rank in range(rank_of(stair.foot) + 1, rank_of(stair.head) + 1):
        counts.inner[cover, rank] += 1


@inlined
def _survey_column(survey: Survey, column: int, face_down: int, cards: np.ndarray) -> None:
    counts = survey.counts
    stairs = runs = run_start = stair_start = runs_before_stair = tail = 0
    for place in range(len(cards)):
        card, innermost = int64(cards[place]), place == len(cards) - 1
        if not innermost and continues_run(card, cards[place + 1]):
            continue
        _count_run(counts, card, place + 1 - run_start, stairs)
        tail, runs, run_start = tail or place + 1, runs + 1, place + 1
        gap = 0 if innermost else rank_of(cards[place + 1]) - rank_of(card)
        if gap == 1:
            continue
        stair = survey.stairs[column, stairs]
        stair.head, stair.foot = card, cards[stair_start]
        stair.runs, stair.gap = runs - runs_before_stair, gap
        if innermost:
            stair.base = ON_FACE_DOWN if face_down else ON_TABLE
        else:
            stair.base = ON_HIGHER if gap > 0 else ON_LOWER
        _count_stair(counts, stair, min(stairs, DEEP))
        stairs, stair_start, runs_before_stair = stairs + 1, place + 1, runs
    counts.stairs[column], counts.runs[column], counts.tails[column] = stairs, runs, tail
    survey.empty += not stairs and not face_down
    survey.turned += not stairs and face_down > 0


@compiled
def take_survey(survey: Survey, sight: Sight) -> None:
    _clear(survey.counts)
    survey.empty = survey.turned = survey.unseen = start = 0
    for card in range(KINDS):
        survey.counts.unseen_ranks[rank_of(card)] += max(sight.unseen[card], 0)
        survey.unseen += max(sight.unseen[card], 0)
    for column in range(COLUMNS):
        end = start + int64(sight.face_up[column])
        _survey_column(survey, column, sight.face_down[column], sight.cards[start:end])
        start = end
