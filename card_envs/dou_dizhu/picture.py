"""Dou Dizhu as a picture: the viewer below, the next seat at the right, the last at the left.

A click on a card of the viewer's hand gives the spot (card,). Played cards are drawn without suits:
`view.hand` gives up suits in a fixed order, so showing them would leak what else a hand holds.
"""

from dataclasses import replace
from typing import NamedTuple

from card_envs.core.scene import LARGE, MEDIUM, MIDDLE, PALE, Card, Label, Scene, Size, fan
from card_envs.render.text import count_text, is_to_act, numbered_seat, seat_colour

from .actions import NOTHING
from .counts import RANK_NAMES, RANK_OF_CARD
from .rules import NOBODY, SEATS, DouDizhuState
from .view import bottom, half_chosen, hand, last_move, role, stake


class _Place(NamedTuple):
    middle: int
    label_y: int
    hand_y: int
    move_y: int
    size: Size
    step: int
    max_width: int


_PLACES = (
    _Place(MIDDLE, 462, 508, 352, LARGE, 44, 930),
    _Place(720, 124, 146, 248, MEDIUM, 24, 460),
    _Place(240, 124, 146, 248, MEDIUM, 24, 460),
)
_CARD_OF_RANK = {RANK_NAMES[rank]: card for card, rank in enumerate(RANK_OF_CARD.tolist())}


def scene(state: DouDizhuState, seat: int, spectator: bool) -> Scene:
    face_up = spectator or state.landlord != NOBODY
    shapes: Scene = [
        Label("Bottom cards", MIDDLE - 112, 52, colour=PALE, anchor="midright"),
        *fan(bottom(state) if face_up else [None] * 3, MIDDLE, 10, MEDIUM, 66),
        Label(f"Stake {stake(state)}", MIDDLE + 112, 52, colour=PALE),
    ]
    for after, place in enumerate(_PLACES):
        each = (seat + after) % SEATS
        shown = spectator or each == seat or state.open_hands
        shapes += [_name(state, each, place), *_latest(state, each, place, shown)]
        shapes += _hand(state, each, place, shown, clickable=each == seat)
    return shapes


def _name(state: DouDizhuState, seat: int, place: _Place) -> Label:
    details = [role(state, seat, "en"), count_text(len(hand(state, seat)), "en")]
    details.append(f"score {state.scores[seat]:+d}" if state.over else "")
    text = f"{numbered_seat(seat, 'en')}: {', '.join(filter(None, details))}"
    return Label(text, place.middle, place.label_y, 28, seat_colour(state, seat), "center")


def _hand(
    state: DouDizhuState, seat: int, place: _Place, shown: bool, clickable: bool
) -> list[Card]:
    cards = hand(state, seat)
    sides = cards if shown else [None] * len(cards)
    laid = fan(sides, place.middle, place.hand_y, place.size, place.step, place.max_width)
    if not clickable:
        return laid
    return [replace(shape, spot=(card,)) for shape, card in zip(laid, cards, strict=True)]


def _latest(state: DouDizhuState, seat: int, place: _Place, shown: bool) -> Scene:
    """A seat's last bid or move. The seat to act has none, but may have begun one."""
    if is_to_act(state, seat):
        move = half_chosen(state) if shown else None
    else:
        bid = state.bids[seat]
        move = last_move(state, seat) or (None if bid == NOTHING else f"bid {bid}")
    if not move:
        return []
    if move[0] not in RANK_NAMES:
        words = "No bid" if move == "bid 0" else move.capitalize()
        return [Label(words, place.middle, place.move_y + 42, 36, PALE, "center")]
    cards = [_CARD_OF_RANK[rank] for rank in reversed(move)]
    laid = fan(cards, place.middle, place.move_y, MEDIUM, 28, place.max_width)
    return [replace(card, suited=False, marked=seat == state.to_beat_by) for card in laid]
