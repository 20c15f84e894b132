"""Ten and a Half as text. All cards lie face up, so every seat sees the same."""

from card_envs.core.language import Language, say
from card_envs.render.text import aligned, cards_text, turn_mark

from .rules import LIMIT, PLAYER, SEATS, TenAndHalfState


def hand(state: TenAndHalfState, seat: int) -> list[int]:
    taken = state.deck[: state.drawn].tolist()
    return [card for i, card in enumerate(taken) if int(state.dealers_cards) >> i & 1 == seat]


def points(half_points: int) -> str:
    return f"{half_points / 2:g}"


def seat_name(seat: int, language: Language) -> str:
    return say(language, "Player", "玩家") if seat == PLAYER else say(language, "Dealer", "庄家")


def total_text(state: TenAndHalfState, seat: int, language: Language) -> str:
    total = points(state.totals[seat])
    bust = say(language, " (bust)", "（爆牌）") if state.totals[seat] > LIMIT else ""
    return say(language, f"total {total}", f"{total} 点") + bust


def text(state: TenAndHalfState, seat: int | None, language: Language) -> str:
    rows = [
        [
            turn_mark(state, each) + seat_name(each, language),
            total_text(state, each, language),
            cards_text(hand(state, each), language),
        ]
        for each in range(SEATS)
    ]
    return "\n".join(aligned(rows))
