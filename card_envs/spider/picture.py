"""Spider Solitaire as a picture: finished runs and the stock above ten columns.

A column's card has the spot (column, the number of cards from it to the column's end), with
columns from 0. An empty column counts 0 cards.
"""

from card_envs.core.cards import KING, card_of
from card_envs.core.scene import (
    GOLD,
    HEIGHT,
    LARGE,
    PALE,
    SMALL,
    WIDTH,
    Card,
    Label,
    Scene,
    Size,
    Slot,
)

from .rules import COLUMNS, RUNS_TO_WIN, SpiderState
from .view import face_up_cards

STOCK = (-1, 0)

_PITCH = 95
_LEFT = (WIDTH - _PITCH * (COLUMNS - 1) - LARGE.width) // 2
_TOP, _BOTTOM = 78, HEIGHT - 4
_BACK_STEP, _TIGHT_BACK_STEP = 9, 4
_WIDEST_STEP, _LEAST_STEP = 28, 15
_SHORT = Size(LARGE.width, 60)
_NARROW = Size(LARGE.width // 2, 44)


def column_at(x: int) -> int:
    """The nearest column."""
    return min(max((x - _LEFT + (_PITCH - LARGE.width) // 2) // _PITCH, 0), COLUMNS - 1)


def scene(state: SpiderState, seat: int, spectator: bool) -> Scene:
    shapes = [*_finished_runs(state), *_stock(state)]
    for column in range(COLUMNS):
        shapes += _column(state, column)
    if state.over:
        result = "Won" if state.won[0] else "Lost"
        shapes.append(Label(result, 590, 32, 48, GOLD, "center"))
    return shapes


def _finished_runs(state: SpiderState) -> Scene:
    places = [_LEFT + 42 * run for run in range(RUNS_TO_WIN)]
    kings = [card_of(KING, suit) for suit in range(4) for _ in range(state.runs_of_suit[suit])]
    return [
        *(Slot(x, 6, SMALL) for x in places),
        *(Card(king, x, 6, SMALL, strip=16) for king, x in zip(kings, places, strict=False)),
        Label(f"Runs {state.runs}/{RUNS_TO_WIN}", places[-1] + 52, 32),
    ]


def _stock(state: SpiderState) -> Scene:
    right = WIDTH - _LEFT - SMALL.width
    return [
        Slot(right, 6, SMALL, STOCK),
        *(Card(None, right - 14 * deal, 6, SMALL, STOCK) for deal in range(state.deals_left)),
        Label(f"Deals left {state.deals_left}", right - 70, 32, anchor="midright"),
    ]


def _column(state: SpiderState, column: int) -> Scene:
    x, cards = _LEFT + _PITCH * column, face_up_cards(state, column)
    backs, length = int(state.face_down[column]), int(state.lengths[column])
    roomy = _TOP + backs * _BACK_STEP + (len(cards) - 1) * 20 + LARGE.height <= _BOTTOM
    back_step, size = (_BACK_STEP, LARGE) if roomy else (_TIGHT_BACK_STEP, _SHORT)
    shapes: Scene = [Label(str(column + 1), x + LARGE.width // 2, _TOP - 8, 18, PALE, "center")]
    if not length:
        shapes.append(Slot(x, _TOP, spot=(column, 0)))
    for place in range(backs):
        shapes.append(Card(None, x, _TOP + place * back_step, _SHORT, (column, length - place)))
    return shapes + _face_up(cards, column, x, _TOP + backs * back_step, size)


def _face_up(cards: list[int], column: int, x: int, top: int, size: Size) -> Scene:
    """Cards too many to read in one lane go down the left half, and on down the right."""
    rows = len(cards)
    if _step(rows, top, size) < _LEAST_STEP:
        rows, size = -(-rows // 2), _NARROW
    step = _step(rows, top, size)
    shapes: Scene = []
    for place, card in enumerate(cards):
        lane, row = divmod(place, rows)
        spot = (column, len(cards) - place)
        shapes.append(Card(card, x + lane * size.width, top + row * step, size, spot, step))
    return shapes


def _step(rows: int, top: int, size: Size) -> int:
    return min((_BOTTOM - top - size.height) // max(rows - 1, 1), _WIDEST_STEP)
