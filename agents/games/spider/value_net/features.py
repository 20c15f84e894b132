"""The value network's input: a sparse list of active features, which may repeat.

Most features describe one column, so that a move changes only those of two columns. None names a
suit, since the suits are interchangeable. `stairs.py` defines stairs, depths and bases.
"""

from typing import Annotated

import numpy as np

from card_agents.games.spider.stairs import BASES, column_parser
from card_envs.core.cards import card_of, rank_of, suit_of
from card_envs.core.layout import Layout
from card_envs.core.structs import Array, Flag, Int64, Struct
from card_envs.jit import compiled, inlined
from card_envs.spider import rules
from card_envs.spider.rules import COLUMNS, FIRST_FACE_DOWN, FULL_RUN, RUNS_TO_WIN, SpiderState

RANKS = FULL_RUN
DISTINCT_CARDS = 4 * RANKS
FACE_DOWN_COUNTS = rules.MOST_FACE_DOWN + 1

# Each count is one-hot, and is capped at this many levels.
STAIR_COUNTS, RUN_COUNTS, DEPTHS, SHARES, SURPLUSES, GAPS = 7, 12, 3, 6, 7, 5
EMPTY_COUNTS, TURNED_COUNTS, LANDINGS, ORPHAN_COUNTS = 5, 4, 12, 16

FEATURES = Layout()
# Of a column.
STAIRS = FEATURES.add("face_down, stairs", FACE_DOWN_COUNTS * STAIR_COUNTS)
RUNS = FEATURES.add("face_down, runs", FACE_DOWN_COUNTS * RUN_COUNTS)
LAST_RANK = FEATURES.add("base of last stair, last rank", BASES * RANKS)
LAST_FITS = FEATURES.add("unseen cards that fit the last", SHARES)
LAST_SURPLUS = FEATURES.add("surplus of the last rank", SURPLUSES)
TAIL = FEATURES.add("tail length", FULL_RUN)
# Of each stair.
STAIR = FEATURES.add("stair")
HIGH_RANK = FEATURES.add("depth, base, high rank", DEPTHS * BASES * RANKS)
HIGH_TAKERS = FEATURES.add("depth, base, unseen cards that take it", DEPTHS * BASES * SHARES)
HIGH_SURPLUS = FEATURES.add("depth, surplus of cards that take it", DEPTHS * SURPLUSES)
STAIR_RUNS = FEATURES.add("depth, base, runs", DEPTHS * BASES * STAIR_COUNTS)
LOW_RANK = FEATURES.add("depth, low rank", DEPTHS * RANKS)
STAIR_LENGTH = FEATURES.add("depth, cards", DEPTHS * FULL_RUN)
# Of each run.
RUN = FEATURES.add("run")
SPAN = FEATURES.add("high rank, length", RANKS * (RANKS + 1) // 2)
RUN_GAPS = FEATURES.add("ranks of its suit out of sight, length", GAPS * FULL_RUN)
RUN_DEPTH = FEATURES.add("depth, length", DEPTHS * FULL_RUN)
# Of a position.
SPACE = FEATURES.add("empty columns, cards turned", EMPTY_COUNTS * TURNED_COUNTS)
LANDING = FEATURES.add("unseen cards with a place to go", LANDINGS)
FINISHED = FEATURES.add("finished runs", RUNS_TO_WIN + 1)
# The context, which stays the same until a new card is seen.
DEALS_LEFT = FEATURES.add("deals left", rules.DEALS + 1)
FACE_DOWN = FEATURES.add("face-down cards", FIRST_FACE_DOWN // 3 + 1)
SUIT_GAPS = FEATURES.add("ranks of a suit out of sight", GAPS)
ORPHANS = FEATURES.add("cards with no higher one to go on", ORPHAN_COUNTS)
UNSEEN = FEATURES.add("unseen cards of a rank, rank", SHARES * RANKS)


class Encoder(Struct):
    """The card counts that features depend on, and a buffer of the active features."""

    same_suit: Flag
    copies: Annotated[Array, np.int8, DISTINCT_CARDS]  # of each card in the whole deck
    unseen: Annotated[Array, np.int8, DISTINCT_CARDS]
    unseen_total: Int64
    unseen_of_rank: Annotated[Array, np.int64, RANKS + 1]
    face_up_of_rank: Annotated[Array, np.int64, RANKS + 1]
    share: Annotated[Array, np.int64, RANKS + 1]  # a rank's share of the unseen cards, as a level
    surplus: Annotated[Array, np.int64, RANKS + 1]  # in face-up cards, over the next lower rank
    gaps: Annotated[Array, np.int64, 4]  # by suit, the ranks with no face-up card
    active_count: Int64
    active: Annotated[Array, np.uint16, 1024]


@inlined
def _activate(encoder: Encoder, feature: int) -> None:
    encoder.active[encoder.active_count] = feature
    encoder.active_count += 1


@compiled
def count_cards(encoder: Encoder, state: SpiderState) -> None:
    for card in range(DISTINCT_CARDS):
        encoder.unseen[card] = encoder.copies[card] - state.runs_of_suit[suit_of(card)]
    for column in range(COLUMNS):
        for place in range(state.face_down[column], state.lengths[column]):
            encoder.unseen[state.columns[column, place]] -= 1
    encoder.same_suit = state.same_suit
    encoder.unseen_total = 0
    for suit in range(4):
        encoder.gaps[suit] = 0
    for rank in range(RANKS):
        unseen = face_up = 0
        for suit in range(4):
            card = card_of(rank, suit)
            in_sight = encoder.copies[card] - state.runs_of_suit[suit] - encoder.unseen[card]
            encoder.gaps[suit] = min(encoder.gaps[suit] + (in_sight <= 0), GAPS - 1)
            unseen += max(encoder.unseen[card], 0)
            face_up += in_sight
        encoder.unseen_of_rank[rank], encoder.face_up_of_rank[rank] = unseen, face_up
        encoder.unseen_total += unseen
    for rank in range(1, RANKS):
        surplus = encoder.face_up_of_rank[rank] - encoder.face_up_of_rank[rank - 1]
        encoder.surplus[rank] = min(max(surplus + SURPLUSES // 2, 0), SURPLUSES - 1)
    for rank in range(RANKS):
        share = -(-2 * RANKS * encoder.unseen_of_rank[rank] // max(encoder.unseen_total, 1))
        encoder.share[rank] = min(share, SHARES - 1)


@compiled
def encode_context(encoder: Encoder, state: SpiderState) -> None:
    face_down = orphans = 0
    for column in range(COLUMNS):
        face_down += state.face_down[column]
    for rank in range(RANKS - 1):
        orphans += max(encoder.face_up_of_rank[rank] - encoder.face_up_of_rank[rank + 1], 0)
    _activate(encoder, DEALS_LEFT + state.deals_left)
    _activate(encoder, FACE_DOWN + min(face_down, FIRST_FACE_DOWN) // 3)
    _activate(encoder, ORPHANS + min(orphans, ORPHAN_COUNTS - 1))
    for suit in range(4):
        _activate(encoder, SUIT_GAPS + encoder.gaps[suit])
    for rank in range(RANKS):
        _activate(encoder, UNSEEN + encoder.share[rank] * RANKS + rank)


@inlined
def space_feature(empty_columns: int, turned: int) -> int:
    level = min(empty_columns, EMPTY_COUNTS - 1)
    return SPACE + level * TURNED_COUNTS + min(turned, TURNED_COUNTS - 1)


@compiled
def landing_feature(encoder: Encoder, last_ranks: int) -> int:
    """The share of unseen cards that fit a last card. `last_ranks` has a bit for each rank."""
    landing_cards = 0
    for rank in range(RANKS - 1):
        landing_cards += encoder.unseen_of_rank[rank] * (last_ranks >> (rank + 1) & 1)
    return LANDING + landing_cards * LANDINGS // (encoder.unseen_total + 1)


@inlined
def _encode_run(encoder: Encoder, depth: int, high: int, length: int) -> None:
    rank = rank_of(high)
    _activate(encoder, RUN)
    _activate(encoder, SPAN + rank * (rank + 1) // 2 + length - 1)
    _activate(encoder, RUN_GAPS + encoder.gaps[suit_of(high)] * FULL_RUN + length - 1)
    _activate(encoder, RUN_DEPTH + min(depth, DEPTHS - 1) * FULL_RUN + length - 1)


@inlined
def _encode_stair(
    encoder: Encoder, depth: int, high_card: int, low_card: int, runs: int, base: int, gap: int
) -> None:
    high, low, depth = rank_of(high_card), rank_of(low_card), min(depth, DEPTHS - 1)
    place = depth * BASES + base
    _activate(encoder, STAIR)
    _activate(encoder, HIGH_RANK + place * RANKS + high)
    _activate(encoder, HIGH_TAKERS + place * SHARES + encoder.share[high + 1])
    _activate(encoder, HIGH_SURPLUS + depth * SURPLUSES + encoder.surplus[high + 1])
    _activate(encoder, STAIR_RUNS + place * STAIR_COUNTS + min(runs - 1, STAIR_COUNTS - 1))
    _activate(encoder, LOW_RANK + depth * RANKS + low)
    _activate(encoder, STAIR_LENGTH + depth * FULL_RUN + high - low)
    if depth == 0:
        _activate(encoder, LAST_RANK + base * RANKS + low)
        _activate(encoder, LAST_FITS + (encoder.share[low - 1] if low else 0))
        _activate(encoder, LAST_SURPLUS + encoder.surplus[low])


_parse_column = column_parser(_encode_run, _encode_stair)


@compiled
def encode_column(encoder: Encoder, face_down: int, cards: np.ndarray) -> None:
    """`cards` are the face-up ones, from the column's end inward."""
    stairs, runs, tail = _parse_column(encoder, face_down, cards, encoder.same_suit)
    if tail:
        _activate(encoder, TAIL + tail - 1)
    _activate(encoder, STAIRS + face_down * STAIR_COUNTS + min(stairs, STAIR_COUNTS - 1))
    _activate(encoder, RUNS + face_down * RUN_COUNTS + min(runs, RUN_COUNTS - 1))


def heuristic_weights() -> np.ndarray:
    """A rough linear evaluation, in log odds of a win. Training starts from it."""
    run, stair, empty_column, finished_run, landing = -0.17, -0.05, 0.5, 0.25, 0.03
    face_down = -0.5 * np.arange(FACE_DOWN_COUNTS) ** 0.8
    by_column = np.repeat(face_down[:, None], STAIR_COUNTS, axis=1)
    by_column[1:, 0] = face_down[:-1] + run + stair  # a card that is about to turn
    by_column[0, 0] = empty_column
    weights = np.zeros(FEATURES.size, np.float32)
    weights[RUN], weights[STAIR] = run, stair
    weights[STAIRS : STAIRS + by_column.size] = by_column.ravel()
    weights[LANDING : LANDING + LANDINGS] = landing * np.arange(LANDINGS)
    weights[FINISHED : FINISHED + RUNS_TO_WIN + 1] = finished_run * np.arange(RUNS_TO_WIN + 1)
    return weights
