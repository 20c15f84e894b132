"""Jack Fishing in a window."""

from dataclasses import replace

from card_agents.kit.controls import AUTO, FINISH, HINT, Choice, Controls
from card_envs.core.scene import Card, Point, Scene, Spot


class JackFishingControls(Controls):
    instructions = "Click a card to play it. Auto plays for you, and Finish does so at full speed."
    _suggested: Spot | None = None

    def choices(self) -> list[Choice]:
        first = Choice(HINT, HINT) if self.bout.state.hand_size > 1 else Choice("Play", "play 1")
        return [first, *(Choice(order, order, not self.bout.over) for order in (AUTO, FINISH))]

    def press(self, spot: Spot | None, point: Point) -> str | None:
        return f"play {spot[0]}" if spot else None

    def suggest(self, move: str) -> None:
        self._suggested = (int(move[-1]),)

    def decorate(self, scene: Scene) -> Scene:
        return [
            replace(shape, marked=True)
            if isinstance(shape, Card) and shape.spot and shape.spot == self._suggested
            else shape
            for shape in scene
        ]
