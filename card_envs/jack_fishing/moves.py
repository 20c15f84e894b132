"""The moves of Jack Fishing as text."""

from collections.abc import Sequence

from card_envs.core.cards import card_named
from card_envs.core.checks import listed, quoted
from card_envs.core.language import IllegalMove, as_typed

from .rules import ACTIONS, JackFishingState, is_legal
from .view import hand

MOVES = tuple(f"play {action + 1}" for action in range(ACTIONS))


def move_text(actions: Sequence[int]) -> str:
    return MOVES[actions[0]]


def actions_for(state: JackFishingState, move: str) -> list[int]:
    """A card is named by its number, or by itself if the seat can see it."""
    word = as_typed(move).removeprefix("play").removeprefix("出").strip()
    legal = [text for action, text in enumerate(MOVES) if is_legal(state, action)]
    if f"play {word}" in legal:
        return [MOVES.index(f"play {word}")]
    if (card := card_named(word)) in (cards := hand(state, state.seat)):
        return [cards.index(card)]
    raise IllegalMove(
        f"{quoted(move)} is no move here; the moves are {listed(legal)}",
        f"不能出 {quoted(move)}：只能出最上面的 {len(legal)} 张牌",
    )
