"""What the mouse means in a game's picture."""

from typing import NamedTuple

from card_agents.kit import kit_for
from card_envs.core.checks import BadInput
from card_envs.core.game import Game
from card_envs.render.scene import Point, Scene, Spot

from .bout import Bout

# The orders that the window carries out itself. Any other is a move.
HINT, UNDO, NEW_GAME, AUTO, FINISH = "Hint", "Undo", "New game", "Auto", "Finish"
_MOST_MOVE_BUTTONS = 5


class Choice(NamedTuple):
    """A button."""

    label: str
    order: str
    enabled: bool = True


class Controls:
    """Made anew after each move, so it holds only what the person has picked since.

    As it is, it offers a button for each legal move.
    """

    instructions = "Choose a move."

    def __init__(self, bout: Bout) -> None:
        self.bout = bout

    def choices(self) -> list[Choice]:
        # Another seat's moves would give its hand away.
        moves = self.bout.legal_moves() if self.bout.players[self.bout.seat] is None else []
        return [*(Choice(move, move) for move in moves), Choice(HINT, HINT)]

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
        return scene


def controls_for(game: Game) -> type[Controls]:
    if (own := kit_for(game).controls) is None and game.actions > _MOST_MOVE_BUTTONS:
        raise BadInput(
            f"{game.name} has more actions than a window has room for buttons, and no controls of "
            "its own; leave out --window to play in the terminal"
        )
    return own or Controls
