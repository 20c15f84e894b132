"""Ten and a Half as text. All cards lie face up, so every seat sees the same."""

from ..cards import deck_text
from ..language import Language, say
from ..state import State
from .rules import DEALER, LIMIT, PLAYER


def hand(state: State, seat: int) -> list[int]:
    taken = state.deck[: state.drawn].tolist()
    return [card for i, card in enumerate(taken) if int(state.dealers_cards) >> i & 1 == seat]


def points(half_points: int) -> str:
    return f"{half_points / 2:g}"


def text(state: State, language: Language) -> str:
    names = {PLAYER: say(language, "Player", "玩家"), DEALER: say(language, "Dealer", "庄家")}
    lines = []
    for seat, name in names.items():
        total = state.totals[seat]
        bust = say(language, " (bust)", "（爆牌）") if total > LIMIT else ""
        lines.append(f"{name}  {points(total):>4}  {deck_text(hand(state, seat))}{bust}".rstrip())
    return "\n".join(lines)
