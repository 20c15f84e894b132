"""Jack Fishing as text."""

from ..cards import BIG_JOKER, NAMES, SMALL_JOKER
from ..language import Language, say
from ..state import State
from .rules import SEATS, cards_seen, pile_card


def hand(state: State, seat: int) -> list[int]:
    return [pile_card(state, seat, depth) for depth in range(cards_seen(state, seat))]


def row(state: State) -> list[int]:
    return state.row[: state.row_length].tolist()


def last_catch(state: State) -> list[int]:
    return state.row[state.row_length :][: state.last_catch].tolist()


def _named(cards: list[int], language: Language) -> str:
    jokers = {SMALL_JOKER: "小王", BIG_JOKER: "大王"} if language == "zh" else {}
    return " ".join(jokers.get(card, NAMES[card]) for card in cards)


def last_turn(state: State, language: Language) -> str:
    seat, card = state.last_seat, _named([state.last_card], language)
    line = say(language, f"Seat {seat} played {card}", f"座位 {seat} 出 {card}")
    if catch := _named(last_catch(state), language):
        line += say(language, f" and took {catch}", f"，钓走 {catch}")
    return line


def text(state: State, viewer: int | None, language: Language) -> str:
    lines = [last_turn(state, language)] if state.last_seat >= 0 else []
    lines.append(say(language, "Row     ", "桌面    ") + (_named(row(state), language) or "-"))
    for seat in range(SEATS):
        size = state.pile_sizes[seat]
        line = say(language, f"Seat {seat}  {size:>2} cards", f"座位 {seat}  {size:>2} 张")
        if viewer in (seat, None):
            for number, card in enumerate(hand(state, seat), start=1):
                line += f"  [{number}] {_named([card], language)}"
        lines.append(line)
    return "\n".join(lines)
