"""The judge's input: dense features of the context, and of each column, rank and suit.

Unlike the value network's features, these relate each column to the others. The numbers in the
formulas only scale the features to about one. `stairs.py` defines stairs, depths and bases.
"""

from typing import Annotated

import numpy as np

from card_agents.games.spider.stairs import ON_FACE_DOWN, ON_HIGHER, ON_TABLE
from card_agents.games.spider.value_net.features import FACE_DOWN_COUNTS, RANKS
from card_agents.games.spider.value_net.network import DEAL_HEAD, LEARNED_HEADS, LOGIT
from card_envs.core.cards import KING, card_of, rank_of
from card_envs.core.structs import Array, Struct, struct_type
from card_envs.jit import compiled, inlined, int64
from card_envs.spider.rules import COLUMNS, DEALS

from .counts import DEEP, NOT_FACE_UP, SUITS, Goal, Stair, Table, parse_table

DETAILED_STAIRS = 3  # in each column; the deeper ones share three features
CONTEXT_FEATURES, RANK_FEATURES, SUIT_FEATURES = 27, 30, 17
SUMMARY_FEATURES, STAIR_FEATURES = 19, 27
COLUMN_FEATURES = SUMMARY_FEATURES + DETAILED_STAIRS * STAIR_FEATURES
FIRST_COLUMN = CONTEXT_FEATURES
FIRST_RANK = FIRST_COLUMN + COLUMNS * COLUMN_FEATURES
FIRST_SUIT = FIRST_RANK + RANKS * RANK_FEATURES
FEATURE_COUNT = FIRST_SUIT + SUITS * SUIT_FEATURES


class Encoding(Struct):
    table: Table
    features: Annotated[Array, np.float32, FEATURE_COUNT]


ENCODING = struct_type(Encoding)


@inlined
def _write(out: Encoding, start: int, features: tuple[float, ...]) -> int:
    for place in range(len(features)):
        out.features[start + place] = features[place]
    return start + len(features)


@inlined
def _one_hot(out: Encoding, start: int, which: int, choices: int) -> int:
    for place in range(choices):
        out.features[start + place] = place == which
    return start + choices


@inlined
def _any(count: int) -> float:
    return 1.0 * (count > 0)


@inlined
def _share(table: Table, unseen: int) -> float:
    """A share of the unseen cards, scaled so that an average rank has 0.5."""
    return unseen * (RANKS / 2 / max(table.unseen, 1))


@inlined
def _rank_share(table: Table, rank: int) -> float:
    return _share(table, table.counts.unseen_ranks[rank])


@inlined
def _encode_context(out: Encoding, goal: Goal) -> int:
    table, logit, face_down = out.table, goal.value / LOGIT, 0
    for column in range(COLUMNS):
        face_down += goal.face_down[column]
    at = _write(out, 0, (logit / 3, logit / (1 + abs(logit)), goal.runs / 3, face_down / 20))
    at = _write(out, at, (1.0 * (goal.head == DEAL_HEAD), goal.deals_left / 3, table.empty / 2))
    at = _one_hot(out, at, goal.head * (DEALS + 1) + goal.deals_left, LEARNED_HEADS * (DEALS + 1))
    at = _one_hot(out, at, min(table.empty, 3), 4)
    return _one_hot(out, at, min(table.turned, 3), 4)


@inlined
def _free_takers(table: Table, column: int, depth: int) -> int:
    """The number of other columns whose last card could take the stair."""
    above = rank_of(table.stairs[column, depth].high) + 1
    return table.counts.lows[0, above] - (rank_of(table.stairs[column, 0].low) == above)


@inlined
def _encode_shape(out: Encoding, at: int, stair: Stair) -> int:
    high, low, base = rank_of(stair.high), rank_of(stair.low), stair.base
    at = _write(out, at, (1.0, (high - low) / 5, (stair.runs - 1) / 3, _any(stair.runs == 1)))
    at = _write(out, at, (_any(high == KING), _any(low == 0), high / 6 - 1, _any(stair.gap == 2)))
    bases = _any(base == ON_TABLE), _any(base == ON_FACE_DOWN), _any(base == ON_HIGHER)
    return _write(out, at, bases)


@inlined
def _encode_high(out: Encoding, at: int, goal: Goal, stair: Stair, free_takers: int) -> int:
    """The cards that could take the stair, and the stairs that compete for them."""
    table, counts, high = out.table, out.table.counts, rank_of(stair.high)
    above, in_suit = high + 1, stair.high + SUITS
    at = _write(out, at, (_any(free_takers), _any(free_takers - 1), _rank_share(table, above)))
    covered = counts.inner[0, above] / 2, counts.lows[1, above] * 0.7, counts.lows[DEEP, above] / 2
    at = _write(out, at, covered)
    share = 2 * _share(table, goal.unseen[in_suit]) if high < KING else 0.0
    suited = _any(counts.low_cards[0, in_suit]), _any(counts.low_cards[1, in_suit]), share
    free = counts.highs[0, high] + counts.highs_on_table[high]
    buried = counts.highs[1, high] + counts.highs[DEEP, high]
    return _write(out, _write(out, at, suited), (free / 2, buried * 0.4))


@inlined
def _encode_low(out: Encoding, at: int, goal: Goal, stair: Stair) -> int:
    """The stairs and unseen cards that could go on the stair."""
    table, counts, low = out.table, out.table.counts, rank_of(stair.low)
    below, in_suit = low - 1, stair.low - SUITS
    free = counts.highs[0, below] + counts.highs_on_table[below]
    at = _write(out, at, (min(free, 2) * 0.7, counts.highs[1, below] / 2))
    suited = _any(counts.high_cards[0, in_suit] + counts.high_cards[1, in_suit])
    share = 2 * _share(table, goal.unseen[in_suit]) if low else 0.0
    return _write(out, at, (_rank_share(table, below), suited, share))


@inlined
def _encode_column(out: Encoding, at: int, goal: Goal, column: int) -> int:
    table, counts = out.table, out.table.counts
    stairs, face_down = int64(counts.stairs[column]), goal.face_down[column]
    kings = stuck = deep_cards = deep_free = deep_share = 0.0
    for depth in range(stairs):
        stair, free = table.stairs[column, depth], _free_takers(table, column, depth)
        above = rank_of(stair.high) + 1
        kings += above == RANKS and stair.base != ON_TABLE
        stuck += above < RANKS and free + counts.lows[1, above] + counts.inner[0, above] == 0
        if depth >= DETAILED_STAIRS:
            deep_cards, deep_free = deep_cards + above - rank_of(stair.low), deep_free + _any(free)
            deep_share += _rank_share(table, above)
    bottom = table.stairs[column, max(stairs - 1, 0)]
    is_home = stairs > 0 and not face_down and rank_of(bottom.high) == KING
    at = _one_hot(out, at, face_down, FACE_DOWN_COUNTS)
    at = _one_hot(out, at, stairs + 1 if stairs else int64(face_down > 0), 4)
    at = _write(out, at, (stairs / 3, counts.runs[column] / 5, counts.tails[column] / 6))
    at = _write(out, at, (kings, _any(is_home), stuck / 2))
    at = _write(out, at, (deep_cards / 8, deep_free / 2, deep_share / 2))
    for depth in range(DETAILED_STAIRS):
        if depth < stairs:
            stair, free = table.stairs[column, depth], _free_takers(table, column, depth)
            at = _encode_high(out, _encode_shape(out, at, stair), goal, stair, free)
            at = _encode_low(out, at, goal, stair)
        else:
            at = _one_hot(out, at, -1, STAIR_FEATURES)
    return at


@inlined
def _encode_rank(out: Encoding, at: int, rank: int) -> int:
    """The cards of the rank that could take a stair, and the stairs that need them."""
    table, counts, below = out.table, out.table.counts, rank - 1
    for depth in range(DEEP + 1):
        lows, highs, inner = counts.lows[depth], counts.highs[depth], counts.inner[depth]
        at = _write(out, at, (lows[rank] * 0.6, highs[below] * 0.6, inner[rank] * 0.4))
        at = _write(out, at, (lows[rank + 1] * 0.6, highs[rank] * 0.6, inner[below] * 0.4))
    share, share_below = _rank_share(table, rank), _rank_share(table, below)
    is_free = _any(counts.lows[0, rank])
    is_wanted = _any(counts.highs[0, below] + counts.highs_on_table[below])
    at = _write(out, at, (1.0 * counts.highs_on_table[below], 1.0 * counts.highs_on_table[rank]))
    at = _write(out, at, (share, share_below, _rank_share(table, rank + 1)))
    at = _write(out, at, (is_free, is_free * share_below, is_wanted * share))
    is_ace, is_king = _any(rank == 0), _any(rank == KING)
    return _write(out, at, (counts.lows[0, below] * 0.6, is_ace, is_king, rank / 6 - 1))


@inlined
def _encode_suit(out: Encoding, at: int, goal: Goal, suit: int) -> int:
    """How near the suit is to a finished run."""
    table, counts = out.table, out.table.counts
    unseen = missing = longest = pieces = joined = on_top = near_top = depths = deepest = 0
    share = 0.0
    for rank in range(RANKS):
        card = card_of(rank, suit)
        depth, reach = int64(counts.depths[card]), int64(counts.reach[card])
        unseen, longest = unseen + goal.unseen[card], max(longest, reach)
        if rank >= joined:
            pieces, joined = pieces + 1, rank + max(reach, 1)
        if depth == NOT_FACE_UP:
            missing, share = missing + 1, share + _share(table, goal.unseen[card])
        else:
            on_top, near_top = on_top + (depth == 0), near_top + (depth <= 1)
            depths, deepest = depths + depth, max(deepest, depth)
    cards = counts.suit_cards[suit]
    if unseen + cards[0] + cards[1] + cards[DEEP] == 0:
        return _one_hot(out, at, -1, SUIT_FEATURES)
    at = _write(out, at, (1.0, unseen / 13, cards[0] / 8, cards[1] / 8, cards[DEEP] / 8))
    at = _write(out, at, (counts.suit_runs[suit] / 5, longest / 6, pieces / 5, _any(pieces <= 3)))
    at = _write(out, at, (missing / 4, _any(missing == 0), _any(missing <= 1), share / 2))
    return _write(out, at, (on_top / 6, near_top / 8, depths / 8, deepest / 3))


@compiled
def encode(out: Encoding, goal: Goal) -> int:
    """Returns the number of features written."""
    parse_table(out.table, goal)
    at = _encode_context(out, goal)
    for column in range(COLUMNS):
        at = _encode_column(out, at, goal, column)
    for rank in range(RANKS):
        at = _encode_rank(out, at, rank)
    for suit in range(SUITS):
        at = _encode_suit(out, at, goal, suit)
    return at


@compiled
def _encode_rows(scratch: np.ndarray, goals: np.ndarray, rows: np.ndarray) -> None:
    for row in range(len(goals)):
        encode(scratch[0], goals[row])
        for place in range(FEATURE_COUNT):
            rows[row, place] = scratch[0].features[place]


def features_of(goals: np.ndarray) -> np.ndarray:
    rows = np.empty((len(goals), FEATURE_COUNT), np.float32)
    _encode_rows(np.zeros(1, ENCODING), goals, rows)
    return rows
