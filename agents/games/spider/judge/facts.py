"""What the judge is told: a row of numbers for the setting, and for each column, rank and suit.

Unlike the value network's features, these relate each column to the others. All are scaled to
about one.
"""

from typing import Annotated

import numpy as np

from card_agents.games.spider.value_net.features import (
    DEPTHS,
    ON_FACE_DOWN,
    ON_HIGHER,
    ON_TABLE,
    RANKS,
)
from card_agents.games.spider.value_net.network import DEAL, FINISH, ONE
from card_envs.core.cards import card_of, rank_of
from card_envs.core.records import Array, Record, record_type
from card_envs.jit import compiled, inlined, int64
from card_envs.spider.rules import COLUMNS, DEALS

from .survey import DEEP, OUT_OF_SIGHT, SUITS, Sight, Stair, Survey, take_survey

KING = RANKS - 1
STAIRS_TOLD = 3  # of a column's stairs; the deeper ones are summed up
SETTING_FACTS, STAIR_FACTS, OWN_FACTS, RANK_FACTS, SUIT_FACTS = 27, 27, 19, 30, 17
COLUMN_FACTS = OWN_FACTS + STAIRS_TOLD * STAIR_FACTS
FIRST_COLUMN = SETTING_FACTS
FIRST_RANK = FIRST_COLUMN + COLUMNS * COLUMN_FACTS
FIRST_SUIT = FIRST_RANK + RANKS * RANK_FACTS
FACTS = FIRST_SUIT + SUITS * SUIT_FACTS


class Sheet(Record):
    survey: Survey
    facts: Annotated[Array, np.float32, FACTS]


SHEET = record_type(Sheet)


@inlined
def _tell(sheet: Sheet, start: int, facts: tuple[float, ...]) -> int:
    for place in range(len(facts)):
        sheet.facts[start + place] = facts[place]
    return start + len(facts)


@inlined
def _tell_which(sheet: Sheet, start: int, which: int, choices: int) -> int:
    for place in range(choices):
        sheet.facts[start + place] = place == which
    return start + choices


@inlined
def _any(count: int) -> float:
    return 1.0 * (count > 0)


@inlined
def _hope(survey: Survey, unseen: int) -> float:
    """For a rank, a half if it has its share of the unseen cards."""
    return unseen * (RANKS / 2 / max(survey.unseen, 1))


@inlined
def _hope_of_rank(survey: Survey, rank: int) -> float:
    return _hope(survey, survey.counts.unseen_ranks[rank])


@inlined
def _tell_setting(sheet: Sheet, sight: Sight) -> int:
    survey, odds, face_down = sheet.survey, sight.value / ONE, 0
    for column in range(COLUMNS):
        face_down += sight.face_down[column]
    at = _tell(sheet, 0, (odds / 3, odds / (1 + abs(odds)), sight.runs / 3, face_down / 20))
    at = _tell(sheet, at, (1.0 * (sight.head == DEAL), sight.deals_left / 3, survey.empty / 2))
    at = _tell_which(sheet, at, sight.head * (DEALS + 1) + sight.deals_left, FINISH * (DEALS + 1))
    at = _tell_which(sheet, at, min(survey.empty, 3), 4)
    return _tell_which(sheet, at, min(survey.turned, 3), 4)


@inlined
def _free_takers(survey: Survey, column: int, depth: int) -> int:
    """The other columns that end in the rank above a stair's head."""
    above = rank_of(survey.stairs[column, depth].head) + 1
    return survey.counts.feet[0, above] - (rank_of(survey.stairs[column, 0].foot) == above)


@inlined
def _tell_shape(sheet: Sheet, at: int, stair: Stair) -> int:
    head, foot, base = rank_of(stair.head), rank_of(stair.foot), stair.base
    at = _tell(sheet, at, (1.0, (head - foot) / 5, (stair.runs - 1) / 3, _any(stair.runs == 1)))
    at = _tell(sheet, at, (_any(head == KING), _any(foot == 0), head / 6 - 1, _any(stair.gap == 2)))
    bases = _any(base == ON_TABLE), _any(base == ON_FACE_DOWN), _any(base == ON_HIGHER)
    return _tell(sheet, at, bases)


@inlined
def _tell_head(sheet: Sheet, at: int, sight: Sight, stair: Stair, free_takers: int) -> int:
    """What could take the stair, and the stairs that compete for that."""
    survey, counts, head = sheet.survey, sheet.survey.counts, rank_of(stair.head)
    above, in_suit = head + 1, stair.head + SUITS
    at = _tell(sheet, at, (_any(free_takers), _any(free_takers - 1), _hope_of_rank(survey, above)))
    covered = counts.inner[0, above] / 2, counts.feet[1, above] * 0.7, counts.feet[DEEP, above] / 2
    at = _tell(sheet, at, covered)
    hope = 2 * _hope(survey, sight.unseen[in_suit]) if head < KING else 0.0
    suited = _any(counts.foot_cards[0, in_suit]), _any(counts.foot_cards[1, in_suit]), hope
    free, buried = counts.heads[0, head] + counts.heads_on_table[head], counts.heads[1, head]
    return _tell(
        sheet, _tell(sheet, at, suited), (free / 2, (buried + counts.heads[DEEP, head]) * 0.4)
    )


@inlined
def _tell_foot(sheet: Sheet, at: int, sight: Sight, stair: Stair) -> int:
    """What the stair could take."""
    survey, counts, foot = sheet.survey, sheet.survey.counts, rank_of(stair.foot)
    below, in_suit = foot - 1, stair.foot - SUITS
    free = counts.heads[0, below] + counts.heads_on_table[below]
    at = _tell(sheet, at, (min(free, 2) * 0.7, counts.heads[1, below] / 2))
    suited = _any(counts.head_cards[0, in_suit] + counts.head_cards[1, in_suit])
    hope = 2 * _hope(survey, sight.unseen[in_suit]) if foot else 0.0
    return _tell(sheet, at, (_hope_of_rank(survey, below), suited, hope))


@inlined
def _tell_column(sheet: Sheet, at: int, sight: Sight, column: int) -> int:
    survey, counts = sheet.survey, sheet.survey.counts
    stairs, face_down = int64(counts.stairs[column]), sight.face_down[column]
    kings = stuck = deep_cards = deep_free = deep_hope = 0.0
    for depth in range(stairs):
        stair, free = survey.stairs[column, depth], _free_takers(survey, column, depth)
        above = rank_of(stair.head) + 1
        kings += above == RANKS and stair.base != ON_TABLE
        stuck += above < RANKS and free + counts.feet[1, above] + counts.inner[0, above] == 0
        if depth >= STAIRS_TOLD:
            deep_cards, deep_free = deep_cards + above - rank_of(stair.foot), deep_free + _any(free)
            deep_hope += _hope_of_rank(survey, above)
    bottom = survey.stairs[column, max(stairs - 1, 0)]
    is_home = stairs > 0 and not face_down and rank_of(bottom.head) == KING
    at = _tell_which(sheet, at, face_down, DEPTHS)
    at = _tell_which(sheet, at, stairs + 1 if stairs else int64(face_down > 0), 4)
    at = _tell(sheet, at, (stairs / 3, counts.runs[column] / 5, counts.tails[column] / 6))
    at = _tell(sheet, at, (kings, _any(is_home), stuck / 2))
    at = _tell(sheet, at, (deep_cards / 8, deep_free / 2, deep_hope / 2))
    for depth in range(STAIRS_TOLD):
        if depth < stairs:
            stair, free = survey.stairs[column, depth], _free_takers(survey, column, depth)
            at = _tell_head(sheet, _tell_shape(sheet, at, stair), sight, stair, free)
            at = _tell_foot(sheet, at, sight, stair)
        else:
            at = _tell_which(sheet, at, -1, STAIR_FACTS)
    return at


@inlined
def _tell_rank(sheet: Sheet, at: int, rank: int) -> int:
    """The cards of the rank that could take a stair, and the stairs that need them."""
    survey, counts, below = sheet.survey, sheet.survey.counts, rank - 1
    for cover in range(DEEP + 1):
        feet, heads, inner = counts.feet[cover], counts.heads[cover], counts.inner[cover]
        at = _tell(sheet, at, (feet[rank] * 0.6, heads[below] * 0.6, inner[rank] * 0.4))
        at = _tell(sheet, at, (feet[rank + 1] * 0.6, heads[rank] * 0.6, inner[below] * 0.4))
    hope, hope_below = _hope_of_rank(survey, rank), _hope_of_rank(survey, below)
    is_free = _any(counts.feet[0, rank])
    is_wanted = _any(counts.heads[0, below] + counts.heads_on_table[below])
    at = _tell(sheet, at, (1.0 * counts.heads_on_table[below], 1.0 * counts.heads_on_table[rank]))
    at = _tell(sheet, at, (hope, hope_below, _hope_of_rank(survey, rank + 1)))
    at = _tell(sheet, at, (is_free, is_free * hope_below, is_wanted * hope))
    return _tell(
        sheet, at, (counts.feet[0, below] * 0.6, _any(rank == 0), _any(rank == KING), rank / 6 - 1)
    )


@inlined
def _tell_suit(sheet: Sheet, at: int, sight: Sight, suit: int) -> int:
    """How near the suit is to a finished run."""
    survey, counts = sheet.survey, sheet.survey.counts
    unseen = missing = longest = pieces = joined = on_top = near_top = covers = deepest = 0
    hope = 0.0
    for rank in range(RANKS):
        card = card_of(rank, suit)
        cover, reach = int64(counts.covers[card]), int64(counts.reach[card])
        unseen, longest = unseen + sight.unseen[card], max(longest, reach)
        if rank >= joined:
            pieces, joined = pieces + 1, rank + max(reach, 1)
        if cover == OUT_OF_SIGHT:
            missing, hope = missing + 1, hope + _hope(survey, sight.unseen[card])
        else:
            on_top, near_top = on_top + (cover == 0), near_top + (cover <= 1)
            covers, deepest = covers + cover, max(deepest, cover)
    cards = counts.suit_cards[suit]
    if unseen + cards[0] + cards[1] + cards[DEEP] == 0:
        return _tell_which(sheet, at, -1, SUIT_FACTS)
    at = _tell(sheet, at, (1.0, unseen / 13, cards[0] / 8, cards[1] / 8, cards[DEEP] / 8))
    at = _tell(sheet, at, (counts.suit_runs[suit] / 5, longest / 6, pieces / 5, _any(pieces <= 3)))
    at = _tell(sheet, at, (missing / 4, _any(missing == 0), _any(missing <= 1), hope / 2))
    return _tell(sheet, at, (on_top / 6, near_top / 8, covers / 8, deepest / 3))


@compiled
def write_facts(sheet: Sheet, sight: Sight) -> int:
    """Gives their number."""
    take_survey(sheet.survey, sight)
    at = _tell_setting(sheet, sight)
    for column in range(COLUMNS):
        at = _tell_column(sheet, at, sight, column)
    for rank in range(RANKS):
        at = _tell_rank(sheet, at, rank)
    for suit in range(SUITS):
        at = _tell_suit(sheet, at, sight, suit)
    return at


@compiled
def _write_rows(sheets: np.ndarray, sights: np.ndarray, rows: np.ndarray) -> None:
    for row in range(len(sights)):
        write_facts(sheets[0], sights[row])
        for place in range(FACTS):
            rows[row, place] = sheets[0].facts[place]


def facts_of(sights: np.ndarray) -> np.ndarray:
    rows = np.empty((len(sights), FACTS), np.float32)
    _write_rows(np.zeros(1, SHEET), sights, rows)
    return rows
