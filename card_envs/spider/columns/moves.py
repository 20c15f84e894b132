"""Column moves as text: `FROM TO`, which means the same in the complete game, and `deal`."""

from collections.abc import Sequence

from card_envs.core.language import IllegalMove
from card_envs.spider import moves, rules
from card_envs.spider.rules import LONGEST_MOVE

from .state import DEAL, ColumnsState


def move_text(actions: Sequence[int]) -> str:
    text = moves.move_text([actions[0] * LONGEST_MOVE])
    return text if actions[0] == DEAL else text.rpartition(" ")[0]


def actions_for(state: ColumnsState, move: str) -> list[int]:
    """A count may be given too, if it is the one that the move takes."""
    (complete,) = moves.actions_for(state, move)
    action, extra_cards = divmod(complete, LONGEST_MOVE)
    if action == DEAL or state.counts[action] == extra_cards + 1:
        return [action]
    if count := state.counts[action]:
        raise IllegalMove(
            f"here that move takes {count}, not {extra_cards + 1}; leave out the count",
            f"这一步须移动 {count} 张，而不是 {extra_cards + 1} 张；可以不写张数",
        )
    source = rules.move_of(complete)[0]
    if int(state.locked) >> source & 1:
        raise IllegalMove(
            f"column {source + 1} has just taken a sideways move, so only a move that gains may "
            "leave it",
            f"第 {source + 1} 列刚接受过一次平移，只有取得进展的着法才能从该列移牌",
        )
    raise IllegalMove(
        "this game leaves out that move, since it gains nothing here",
        "这一步在此没有进展，本玩法不允许",
    )
