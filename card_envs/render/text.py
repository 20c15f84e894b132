"""How all games write cards and seats, so that they look alike and line up in both languages."""

from collections.abc import Iterable, Sequence

from rich.cells import cell_len, set_cell_size

from card_envs.core.cards import BIG_JOKER, NAMES, SMALL_JOKER
from card_envs.core.language import Language, say
from card_envs.core.scene import GOLD, WHITE, Colour
from card_envs.core.state import State

FACE_DOWN = "##"
_CHINESE_JOKERS = {SMALL_JOKER: "小王", BIG_JOKER: "大王"}


def cards_text(cards: Iterable[int], language: Language) -> str:
    return " ".join(say(language, NAMES[c], _CHINESE_JOKERS.get(c, NAMES[c])) for c in cards)


def count_text(cards: int, language: Language) -> str:
    return say(language, f"{cards} card{'' if cards == 1 else 's'}", f"{cards} 张")


def numbered_seat(seat: int, language: Language) -> str:
    return say(language, f"Seat {seat}", f"座位 {seat}")


def is_to_act(state: State, seat: int) -> bool:
    return bool(seat == state.seat and not state.over)


def turn_mark(state: State, seat: int) -> str:
    return "> " if is_to_act(state, seat) else "  "


def seat_colour(state: State, seat: int) -> Colour:
    return GOLD if is_to_act(state, seat) or state.won[seat] else WHITE


def aligned(rows: Sequence[Sequence[str]]) -> list[str]:
    """A table's rows as lines with aligned columns. An empty column is left out."""
    widths = [max(map(cell_len, column)) for column in zip(*rows, strict=True)]

    def line(row: Sequence[str]) -> str:
        cells = zip(row, widths, strict=True)
        return "  ".join(set_cell_size(cell, width) for cell, width in cells if width)

    return [line(row).rstrip() for row in rows]
