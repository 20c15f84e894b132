"""The moves of Jack Fishing as text."""

from ..checks import listed, quoted
from ..language import IllegalMove
from ..state import State
from .rules import ACTIONS, is_legal

MOVES = tuple(f"play {action + 1}" for action in range(ACTIONS))


def legal_moves(state: State) -> list[str]:
    return [move for action, move in enumerate(MOVES) if is_legal(state, action)]


def action_for(state: State, move: str) -> int:
    words, legal = " ".join(move.lower().split()), legal_moves(state)
    if words not in legal:
        raise IllegalMove(
            f"{quoted(move)} is no move here; the moves are {listed(legal)}",
            f"不能出 {quoted(move)}：只能出最上面的 {len(legal)} 张牌",
        )
    return MOVES.index(words)
