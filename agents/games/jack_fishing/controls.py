"""Jack Fishing in a window."""

from card_agents.kit.controls import AUTO, FINISH, HINT, Choice, Controls
from card_envs.core.scene import Point, Spot


class JackFishingControls(Controls):
    instructions = "Click a card to play it. Auto plays for you, and Finish does so at full speed."

    def choices(self) -> list[Choice]:
        first = Choice(HINT, HINT) if self.bout.state.hand_size > 1 else Choice("Play", "play 1")
        return [first, *(Choice(order, order, not self.bout.over) for order in (AUTO, FINISH))]

    def press(self, spot: Spot | None, point: Point) -> str | None:
        return f"play {spot[0]}" if spot else None

    def suggest(self, move: str) -> None:
        self.marked = [(int(move[-1]),)]
