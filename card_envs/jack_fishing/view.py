"""Jack Fishing as text."""

from card_envs.core.cards import JACK, rank_of
from card_envs.core.language import Language, say
from card_envs.render.text import aligned, cards_text, count_text, numbered_seat, turn_mark

from .rules import SEATS, JackFishingState, pile_card, visible_cards


def hand(state: JackFishingState, seat: int) -> list[int]:
    return [pile_card(state, seat, depth) for depth in range(visible_cards(state, seat))]


def row(state: JackFishingState) -> list[int]:
    return state.row[: state.row_length].tolist()


def last_catch(state: JackFishingState) -> list[int]:
    return state.row[state.row_length :][: state.last_catch].tolist()


def last_turn(state: JackFishingState, language: Language) -> str:
    """What the last turn did, without who did it."""
    card, catch = cards_text([state.last_card], language), cards_text(last_catch(state), language)
    if not catch:
        return say(language, f"plays {card}", f"出 {card}")
    if rank_of(state.last_card) == JACK:
        return say(language, f"plays {card} and fishes {catch}", f"出 {card}，钓走 {catch}")
    return say(language, f"matches {card} and takes {catch}", f"出 {card}，碰牌，收走 {catch}")


def _seat_row(state: JackFishingState, seat: int, shown: bool, language: Language) -> list[str]:
    cards = enumerate(hand(state, seat) if shown else [], start=1)
    return [
        turn_mark(state, seat) + numbered_seat(seat, language),
        count_text(state.pile_sizes[seat], language),
        "  ".join(f"[{number}] {cards_text([card], language)}" for number, card in cards),
    ]


def table(state: JackFishingState, viewer: int | None, language: Language) -> str:
    heading = say(language, "Row: ", "桌面：") + (cards_text(row(state), language) or "-")
    rows = [_seat_row(state, seat, viewer in (seat, None), language) for seat in range(SEATS)]
    return "\n".join([heading, *aligned(rows)])


def text(state: JackFishingState, seat: int | None, language: Language) -> str:
    lines = table(state, seat, language)
    if state.last_seat < 0:
        return lines
    return f"{numbered_seat(state.last_seat, language)} {last_turn(state, language)}\n{lines}"
