"""Jack Fishing as a picture: the row between two piles, with the viewer's below.

A click on a playable card gives the spot (number,), with the number of the move `play 1`.
"""

from dataclasses import replace

from card_envs.core.scene import LARGE, MEDIUM, MIDDLE, PALE, Card, Label, Scene, fan, pile
from card_envs.render.text import count_text, numbered_seat, seat_colour

from .rules import JackFishingState
from .view import hand, last_catch, row

_PILE_X, _HAND_X, _CATCH_MIDDLE = 48, 156, 710
_NEAR_Y, _ROW_Y, _FAR_Y = 462, 260, 70


def scene(state: JackFishingState, seat: int, spectator: bool) -> Scene:
    laid = fan(row(state), MIDDLE, _ROW_Y, LARGE, 94)
    if laid and not state.last_catch:
        laid[-1] = replace(laid[-1], marked=True)
    return [
        *_side(state, 1 - seat, near=False, shown=spectator),
        *laid,
        *_side(state, seat, near=True, shown=True),
    ]


def _side(state: JackFishingState, seat: int, near: bool, shown: bool) -> Scene:
    y, label_y = (_NEAR_Y, 610) if near else (_FAR_Y, 32)
    size, cards = int(state.pile_sizes[seat]), hand(state, seat) if shown else []
    name = f"{numbered_seat(seat, 'en')}: {count_text(size, 'en')}"
    name += ", wins" if state.won[seat] else ""
    shapes = pile(size - len(cards), _PILE_X, y, (1,) if near and not cards else None)
    shapes.append(Label(name, _PILE_X - 8, label_y, 32, seat_colour(state, seat)))
    for place, card in enumerate(cards):
        shapes.append(Card(card, _HAND_X + 94 * place, y, spot=(place + 1,) if near else None))
    if seat == state.last_seat and (catch := last_catch(state)):
        shapes += fan(catch, _CATCH_MIDDLE, y + 18, MEDIUM, 40, width=460)
        shapes.append(Label(f"took {len(catch)} cards", _CATCH_MIDDLE, label_y, 28, PALE, "center"))
    return shapes
