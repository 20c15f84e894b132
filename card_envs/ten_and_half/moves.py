"""The moves of Ten and a Half as text."""

from ..checks import quoted
from ..language import IllegalMove

MOVES = ("stand", "hit")


def action_for(move: str) -> int:
    word = move.strip().lower()
    if word not in MOVES:
        raise IllegalMove(
            f"{quoted(move)} is no move; the moves are 'hit' and 'stand'",
            f"无法识别 {quoted(move)}：只能要牌或停牌",
        )
    return MOVES.index(word)
