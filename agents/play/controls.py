"""What the mouse means in a game's picture."""

from abc import ABC, abstractmethod
from typing import NamedTuple

from card_agents.play.bout import Bout
from card_agents.play.dialogue import own_module
from card_envs.core.game import Game
from card_envs.render.scene import Point, Scene, Spot

# The orders that the window carries out itself. Any other is a move.
HINT, UNDO, NEW_GAME, AUTO, FINISH = "Hint", "Undo", "New game", "Auto", "Finish"


class Choice(NamedTuple):
    """A button."""

    label: str
    order: str
    enabled: bool = True


class Controls(ABC):
    """Made anew after each move, so it holds only what the person has picked since."""

    instructions: str

    def __init__(self, bout: Bout) -> None:
        self.bout = bout

    @abstractmethod
    def choices(self) -> list[Choice]: ...

    @abstractmethod
    def press(self, spot: Spot | None, point: Point) -> str | None:
        """The order that a press on the table gives, if any."""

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
        return scene


def controls_for(game: Game) -> type[Controls]:
    return own_module(game, "controls").CONTROLS
