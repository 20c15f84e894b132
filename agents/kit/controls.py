"""What the mouse means in a game's picture."""

from collections.abc import Collection
from dataclasses import replace
from typing import NamedTuple

from card_envs.core.scene import Card, Point, Scene, Slot, Spot

from .bout import Bout

# An order is what a click asks for. The window carries these out itself; any other is a move.
HINT, UNDO, RESTART, NEW_GAME = "Hint", "Undo", "Restart", "New game"
AUTO, FINISH = "Auto", "Finish"


class Choice(NamedTuple):
    """A button."""

    label: str
    order: str
    enabled: bool = True


class Controls:
    """Made anew after each move, so it holds only what the person has picked since.

    This base class offers a button for each legal move.
    """

    instructions = "Choose a move."
    marked: Collection[Spot] = ()

    def __init__(self, bout: Bout) -> None:
        self.bout = bout

    def choices(self) -> list[Choice]:
        return [*(Choice(move, move) for move in self.moves_on_offer()), Choice(HINT, HINT)]

    def moves_on_offer(self) -> list[str]:
        # Another seat's moves would give its hand away.
        return self.bout.legal_moves() if self.bout.players[self.bout.seat] is None else []

    def press(self, spot: Spot | None, point: Point) -> str | None:
        """The order that a press on the table gives, if any."""
        return None

    def drag(self, spot: Spot | None, point: Point) -> None:
        """The mouse has moved with its button down."""
        return

    def release(self, point: Point) -> str | None:
        return None

    def suggest(self, move: str) -> None:
        """Point out a hint on the table."""
        return

    def decorate(self, scene: Scene) -> Scene:
        """The picture with what has been picked."""
        return [
            replace(shape, marked=True)
            if isinstance(shape, Card | Slot) and shape.spot in self.marked
            else shape
            for shape in scene
        ]
