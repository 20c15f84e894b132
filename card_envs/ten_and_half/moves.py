"""The moves of Ten and a Half as text."""

from collections.abc import Sequence

from card_envs.core.checks import quoted
from card_envs.core.language import NO, YES, IllegalMove, as_typed

from .rules import HIT, STAND, TenAndHalfState

MOVES = ("stand", "hit")

_SPELLINGS = {
    **dict.fromkeys((*NO, "s", "stand", "停", "停牌"), STAND),
    **dict.fromkeys((*YES, "h", "hit", "要牌"), HIT),
}


def move_text(actions: Sequence[int]) -> str:
    return MOVES[actions[0]]


def actions_for(state: TenAndHalfState, move: str) -> list[int]:
    action = _SPELLINGS.get(as_typed(move))
    if action is None:
        raise IllegalMove(
            f"{quoted(move)} is no move; the moves are 'hit' (or y) and 'stand' (or n)",
            f"无法识别 {quoted(move)}：要牌请输入 y，停牌请输入 n",
        )
    return [action]
