"""The moves of Spider Solitaire as text: `FROM TO COUNT` with columns from 1, and `deal`."""

import re
from collections.abc import Sequence

from card_envs.core.cards import ACE, KING, NAMES, next_in_suit, rank_of
from card_envs.core.checks import quoted
from card_envs.core.language import IllegalMove, as_typed

from . import rules
from .rules import SpiderState

_GAP = r"(?:[ ,]+| ?(?:->|[->→到、]) ?)"
_MOVE = re.compile(rf"([0-9]{{1,3}}){_GAP}([0-9]{{1,3}})(?:{_GAP}([0-9]{{1,3}}))?")


def move_text(actions: Sequence[int]) -> str:
    if actions[0] == rules.DEAL:
        return "deal"
    source, target, count = rules.move_of(int(actions[0]))
    return f"{source + 1} {target + 1} {count}"


def actions_for(state: SpiderState, move: str) -> list[int]:
    """Without a count, the cards that fit move."""
    text = as_typed(move)
    if text in ("deal", "d", "发牌"):
        _check_deal(state)
        return [rules.DEAL]
    numbers = _MOVE.fullmatch(text)
    if numbers is None:
        raise IllegalMove(
            f"{quoted(move)} is no move; a move is 'FROM TO COUNT', such as '3 6 1', or 'deal'",
            f"无法识别 {quoted(move)}：请输入“起始列 目标列 张数”（如 3 6 1），或发牌",
        )
    source, target = int(numbers[1]) - 1, int(numbers[2]) - 1
    _check_columns(state, source, target)
    count = int(numbers[3] or rules.natural_count(state, source, target) or state.tails[source])
    _check_count(state, source, count)
    if not rules.can_move(state, source, target, count):
        raise _does_not_fit(state, source, target, count)
    return [rules.move_action(source, target, count)]


def parts_of(state: SpiderState, move: str) -> tuple[int, int, int]:
    """The source, the target and the count of a legal move that is no deal."""
    return rules.move_of(actions_for(state, move)[0])


def _check_deal(state: SpiderState) -> None:
    if state.deals_left == 0:
        raise IllegalMove("the stock is empty", "牌已发完")
    if not rules.can_deal(state):
        empty = state.lengths.tolist().index(0) + 1
        raise IllegalMove(
            f"column {empty} is empty; fill every column before a deal",
            f"第 {empty} 列是空列，填满空列后才能发牌",
        )


def _check_columns(state: SpiderState, source: int, target: int) -> None:
    for column in (source, target):
        if not 0 <= column < rules.COLUMNS:
            raise IllegalMove(
                f"there is no column {column + 1}; the columns are 1 to {rules.COLUMNS}",
                f"没有第 {column + 1} 列，列号是 1 到 {rules.COLUMNS}",
            )
    if source == target:
        raise IllegalMove("cards must move to another column", "起始列和目标列不能相同")
    if state.lengths[source] == 0:
        raise IllegalMove(f"column {source + 1} is empty", f"第 {source + 1} 列是空列")


def _check_count(state: SpiderState, source: int, count: int) -> None:
    tail = state.tails[source]
    if count == 0:
        raise IllegalMove("a move takes at least one card", "至少要移动一张牌")
    if count > tail:
        raise IllegalMove(
            f"column {source + 1} can give at most {tail}, not {count}: cards move together only "
            "if they are face up and descend by one in one suit",
            f"第 {source + 1} 列最多只能移动 {tail} 张：一起移动的牌必须是同花色且依次递减的明牌",
        )


def _does_not_fit(state: SpiderState, source: int, target: int, count: int) -> IllegalMove:
    card, onto = state.columns[source, state.lengths[source] - count], state.last_cards[target]
    if rank_of(onto) == ACE:
        english, chinese = "nothing goes on an ace", "A 上不能放牌"
    elif rank_of(card) == KING:
        english, chinese = "a king goes only to an empty column", "K 只能移到空列"
    elif state.same_suit:
        higher = NAMES[next_in_suit(card)]
        english, chinese = f"it goes on {higher}", f"只能放在 {higher} 上"
    else:
        english, chinese = "it goes on a card one rank higher", "只能放在点数恰好大 1 的牌上"
    return IllegalMove(
        f"{NAMES[card]} cannot go on {NAMES[onto]}: {english}",
        f"{NAMES[card]} 不能放在 {NAMES[onto]} 上：{chinese}",
    )
