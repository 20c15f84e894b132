"""A scene is a display list: the shapes of a picture, from back to front."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple, TypeAlias

WIDTH, HEIGHT = 960, 640
MIDDLE = WIDTH // 2

Colour: TypeAlias = tuple[int, int, int]
WHITE: Colour = (250, 249, 244)
PALE: Colour = (176, 214, 190)
GOLD: Colour = (255, 208, 84)

Point: TypeAlias = tuple[int, int]
# The id that a click on a shape reports. Each game's `picture.py` says what its numbers mean.
Spot: TypeAlias = tuple[int, ...]


class Size(NamedTuple):
    width: int
    height: int


LARGE, MEDIUM, SMALL = Size(86, 120), Size(60, 84), Size(38, 52)


@dataclass(frozen=True)
class Card:
    card: int | None
    """None is a card's back, so a hidden card never enters a scene."""
    x: int
    y: int
    size: Size = LARGE
    spot: Spot | None = None
    strip: int = 0
    """For cards that overlap downward: the height at the top that must hold rank and suit."""
    suited: bool = True
    marked: bool = False
    name: str = ""
    """Written on the face of a card that is none of the usual ones."""


@dataclass(frozen=True)
class Slot:
    """A place for a card."""

    x: int
    y: int
    size: Size = LARGE
    spot: Spot | None = None
    marked: bool = False


@dataclass(frozen=True)
class Label:
    """A line of Latin text, centred on `y`."""

    text: str
    x: int
    y: int
    height: int = 26
    colour: Colour = WHITE
    anchor: Literal["midleft", "center", "midright"] = "midleft"


@dataclass(frozen=True)
class Button:
    text: str
    x: int
    y: int
    size: Size
    enabled: bool = True


Shape: TypeAlias = Card | Slot | Label | Button
Scene: TypeAlias = list[Shape]


def covers(shape: Card | Slot | Button, point: Point) -> bool:
    return (
        0 <= point[0] - shape.x < shape.size.width and 0 <= point[1] - shape.y < shape.size.height
    )


def spot_at(scene: Scene, point: Point) -> Spot | None:
    """The spot of the frontmost card or slot at a point."""
    for shape in reversed(scene):
        if isinstance(shape, Card | Slot) and covers(shape, point):
            return shape.spot
    return None


def fan(
    cards: Sequence[int | None], middle: int, y: int, size: Size, step: int, width: int = WIDTH - 40
) -> list[Card]:
    """Cards from left to right, `step` apart, or closer if they would exceed `width`."""
    gaps = max(len(cards) - 1, 1)
    step = min(step, (width - size.width) // gaps)
    left = middle - (step * (len(cards) - 1) + size.width) // 2
    return [Card(card, left + place * step, y, size) for place, card in enumerate(cards)]


def pile(count: int, x: int, y: int, spot: Spot | None = None) -> Scene:
    """A face-down pile, with one card drawn for every six."""
    layers = range(-(-count // 6))
    return [Slot(x, y), *(Card(None, x - 2 * up, y - 2 * up, spot=spot) for up in layers)]
