"""Ten and a Half in a window."""

from card_agents.kit.controls import HINT, Choice, Controls
from card_envs.core.scene import Point, Spot
from card_envs.ten_and_half.picture import DECK


class TenAndHalfControls(Controls):
    instructions = "Come closer to 10.5 than the other side, but not over it."

    def choices(self) -> list[Choice]:
        return [Choice("Hit", "hit"), Choice("Stand", "stand"), Choice(HINT, HINT)]

    def press(self, spot: Spot | None, point: Point) -> str | None:
        return "hit" if spot == DECK else None
