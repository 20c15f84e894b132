"""What the search's value network is told about a position: a list of features, with repeats.

A stair is a stretch of face-up cards of which each could be put on the one before, so it is made
of runs. Its head is its highest card and its foot the lowest. Suits are never named, since they
are all alike.
"""

from typing import Annotated

import numpy as np

from card_envs.core.cards import card_of, rank_of, suit_of
from card_envs.core.layout import Layout
from card_envs.core.records import Array, Flag, Int64, Record
from card_envs.jit import compiled, inlined
from card_envs.spider.rules import (
    COLUMNS,
    DEALS,
    FIRST_FACE_DOWN,
    FULL_RUN,
    MOST_FACE_DOWN,
    RUNS_TO_WIN,
    SpiderState,
    continues_run,
    count_onto,
)

RANKS = FULL_RUN
KINDS = 4 * RANKS
DEPTHS = MOST_FACE_DOWN + 1

# Counts are capped, so that each of these is the number of levels told apart.
STAIR_COUNTS, RUN_COUNTS, COVERS, SHARES, SURPLUSES, GAPS = 7, 12, 3, 6, 7, 5
EMPTY_COUNTS, TURNED_COUNTS, LANDINGS, ORPHAN_COUNTS = 5, 4, 12, 16
ON_TABLE, ON_FACE_DOWN, ON_HIGHER, ON_LOWER = range(4)
BASES = 4

FEATURES = Layout()
# Of a column.
STAIRS = FEATURES.add("face_down, stairs", DEPTHS * STAIR_COUNTS)
RUNS = FEATURES.add("face_down, runs", DEPTHS * RUN_COUNTS)
LAST_RANK = FEATURES.add("base of last stair, last rank", BASES * RANKS)
LAST_WANTED = FEATURES.add("unseen cards that fit the last", SHARES)
LAST_SURPLUS = FEATURES.add("surplus of the last rank", SURPLUSES)
TAIL = FEATURES.add("tail length", FULL_RUN)
# Of each stair.
STAIR = FEATURES.add("stair")
HEAD = FEATURES.add("stairs on top, base, head rank", COVERS * BASES * RANKS)
HEAD_HOPE = FEATURES.add("stairs on top, base, unseen cards that take it", COVERS * BASES * SHARES)
HEAD_SURPLUS = FEATURES.add("stairs on top, surplus of cards that take it", COVERS * SURPLUSES)
STAIR_RUNS = FEATURES.add("stairs on top, base, runs", COVERS * BASES * STAIR_COUNTS)
FOOT = FEATURES.add("stairs on top, foot rank", COVERS * RANKS)
BURIED = FEATURES.add("stairs on top, cards", COVERS * FULL_RUN)
# Of each run.
RUN = FEATURES.add("run")
SPAN = FEATURES.add("head rank, length", RANKS * (RANKS + 1) // 2)
RUN_GAPS = FEATURES.add("ranks of its suit out of sight, length", GAPS * FULL_RUN)
RUN_COVER = FEATURES.add("stairs on top, length", COVERS * FULL_RUN)
# Of a position.
ROOM = FEATURES.add("empty columns, cards turned", EMPTY_COUNTS * TURNED_COUNTS)
LANDING = FEATURES.add("unseen cards with a place to go", LANDINGS)
FINISHED = FEATURES.add("finished runs", RUNS_TO_WIN + 1)
# Of all positions that can be reached without seeing a new card.
DEALS_LEFT = FEATURES.add("deals left", DEALS + 1)
FACE_DOWN = FEATURES.add("face-down cards", FIRST_FACE_DOWN // 3 + 1)
SUIT_GAPS = FEATURES.add("ranks of a suit out of sight", GAPS)
ORPHANS = FEATURES.add("cards with no higher one to go on", ORPHAN_COUNTS)
UNSEEN = FEATURES.add("unseen cards of a rank, rank", SHARES * RANKS)


class Census(Record):
    same_suit: Flag
    copies: Annotated[Array, np.int8, KINDS]  # of each card in the whole deck
    unseen: Annotated[Array, np.int8, KINDS]
    unseen_total: Int64
    unseen_of_rank: Annotated[Array, np.int64, RANKS + 1]
    shown_of_rank: Annotated[Array, np.int64, RANKS + 1]
    share: Annotated[Array, np.int64, RANKS + 1]  # the level of each rank among the unseen cards
    surplus: Annotated[Array, np.int64, RANKS + 1]  # of a rank's face-up cards over the next lower
    gaps: Annotated[Array, np.int64, 4]
    listed: Int64
    list: Annotated[Array, np.uint16, 1024]  # the features last listed


@inlined
def _note(census: Census, feature: int) -> None:
    census.list[census.listed] = feature
    census.listed += 1


@compiled
def take_census(census: Census, state: SpiderState) -> None:
    """Count the cards in sight and out of it."""
    for card in range(KINDS):
        census.unseen[card] = census.copies[card] - state.runs_of_suit[suit_of(card)]
    for column in range(COLUMNS):
        for place in range(state.face_down[column], state.lengths[column]):
            census.unseen[state.columns[column, place]] -= 1
    census.same_suit = state.same_suit
    census.unseen_total = 0
    for suit in range(4):
        census.gaps[suit] = 0
    for rank in range(RANKS):
        unseen = shown = 0
        for suit in range(4):
            card = card_of(rank, suit)
            in_sight = census.copies[card] - state.runs_of_suit[suit] - census.unseen[card]
            census.gaps[suit] = min(census.gaps[suit] + (in_sight <= 0), GAPS - 1)
            unseen += max(census.unseen[card], 0)
            shown += in_sight
        census.unseen_of_rank[rank], census.shown_of_rank[rank] = unseen, shown
        census.unseen_total += unseen
    for rank in range(1, RANKS):
        surplus = census.shown_of_rank[rank] - census.shown_of_rank[rank - 1]
        census.surplus[rank] = min(max(surplus + SURPLUSES // 2, 0), SURPLUSES - 1)
    for rank in range(RANKS):
        share = -(-2 * RANKS * census.unseen_of_rank[rank] // max(census.unseen_total, 1))
        census.share[rank] = min(share, SHARES - 1)


@compiled
def list_setting(census: Census, state: SpiderState) -> None:
    face_down = orphans = 0
    for column in range(COLUMNS):
        face_down += state.face_down[column]
    for rank in range(RANKS - 1):
        orphans += max(census.shown_of_rank[rank] - census.shown_of_rank[rank + 1], 0)
    _note(census, DEALS_LEFT + state.deals_left)
    _note(census, FACE_DOWN + min(face_down, FIRST_FACE_DOWN) // 3)
    _note(census, ORPHANS + min(orphans, ORPHAN_COUNTS - 1))
    for suit in range(4):
        _note(census, SUIT_GAPS + census.gaps[suit])
    for rank in range(RANKS):
        _note(census, UNSEEN + census.share[rank] * RANKS + rank)


@inlined
def room_feature(empty_columns: int, turned: int) -> int:
    level = min(empty_columns, EMPTY_COUNTS - 1)
    return ROOM + level * TURNED_COUNTS + min(turned, TURNED_COUNTS - 1)


@compiled
def landing_feature(census: Census, last_ranks: int) -> int:
    """`last_ranks` has a bit for each rank that ends a column."""
    welcome = 0
    for rank in range(RANKS - 1):
        welcome += census.unseen_of_rank[rank] * (last_ranks >> (rank + 1) & 1)
    return LANDING + welcome * LANDINGS // (census.unseen_total + 1)


@inlined
def _list_run(census: Census, head: int, length: int, cover: int) -> None:
    rank = rank_of(head)
    _note(census, RUN)
    _note(census, SPAN + rank * (rank + 1) // 2 + length - 1)
    _note(census, RUN_GAPS + census.gaps[suit_of(head)] * FULL_RUN + length - 1)
    _note(census, RUN_COVER + cover * FULL_RUN + length - 1)


@inlined
def _list_stair(census: Census, head: int, foot: int, runs: int, cover: int, base: int) -> None:
    setting = cover * BASES + base
    _note(census, STAIR)
    _note(census, HEAD + setting * RANKS + head)
    _note(census, HEAD_HOPE + setting * SHARES + census.share[head + 1])
    _note(census, HEAD_SURPLUS + cover * SURPLUSES + census.surplus[head + 1])
    _note(census, STAIR_RUNS + setting * STAIR_COUNTS + min(runs - 1, STAIR_COUNTS - 1))
    _note(census, FOOT + cover * RANKS + foot)
    _note(census, BURIED + cover * FULL_RUN + head - foot)


@inlined
def _list_end(census: Census, rank: int, base: int) -> None:
    _note(census, LAST_RANK + base * RANKS + rank)
    _note(census, LAST_WANTED + (census.share[rank - 1] if rank else 0))
    _note(census, LAST_SURPLUS + census.surplus[rank])


@compiled
def list_column(census: Census, face_down: int, cards: np.ndarray) -> None:
    """`cards` are the face-up ones, from the column's end inward."""
    stairs = runs = run_start = stair_start = runs_before_stair = 0
    for place in range(len(cards)):
        card, innermost = cards[place], place == len(cards) - 1
        if not innermost and continues_run(card, cards[place + 1]):
            continue
        cover = min(stairs, COVERS - 1)
        _list_run(census, card, place + 1 - run_start, cover)
        if runs == 0:
            _note(census, TAIL + place)
        runs, run_start = runs + 1, place + 1
        if innermost:
            base = ON_FACE_DOWN if face_down else ON_TABLE
        elif count_onto(card, cards[place + 1], census.same_suit) == 1:
            continue
        else:
            base = ON_HIGHER if rank_of(cards[place + 1]) > rank_of(card) else ON_LOWER
        foot = rank_of(cards[stair_start])
        _list_stair(census, rank_of(card), foot, runs - runs_before_stair, cover, base)
        if stairs == 0:
            _list_end(census, foot, base)
        stairs, stair_start, runs_before_stair = stairs + 1, place + 1, runs
    _note(census, STAIRS + face_down * STAIR_COUNTS + min(stairs, STAIR_COUNTS - 1))
    _note(census, RUNS + face_down * RUN_COUNTS + min(runs, RUN_COUNTS - 1))


def tidiness() -> np.ndarray:
    """A rough worth of each feature, in log odds of a win. Tuning starts from it."""
    run, stair, empty_column, finished_run, landing = -0.17, -0.05, 0.5, 0.25, 0.03
    face_down = -0.5 * np.arange(DEPTHS) ** 0.8
    by_column = np.repeat(face_down[:, None], STAIR_COUNTS, axis=1)
    by_column[1:, 0] = face_down[:-1] + run + stair  # a card that is about to turn
    by_column[0, 0] = empty_column
    worth = np.zeros(FEATURES.size, np.float32)
    worth[RUN], worth[STAIR] = run, stair
    worth[STAIRS : STAIRS + by_column.size] = by_column.ravel()
    worth[LANDING : LANDING + LANDINGS] = landing * np.arange(LANDINGS)
    worth[FINISHED : FINISHED + RUNS_TO_WIN + 1] = finished_run * np.arange(RUNS_TO_WIN + 1)
    return worth
