"""Shows a table in the way that `render_mode` asks for. pygame loads with the first picture."""

import time
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from card_envs.core.cards import is_usual
from card_envs.core.checks import check_choice
from card_envs.core.game import Game
from card_envs.core.scene import HEIGHT, Card, Label, Scene
from card_envs.core.state import State

if TYPE_CHECKING:
    from .screen import Screen

METADATA: dict[str, Any] = {"render_modes": ["ansi", "rgb_array", "human"], "render_fps": 2}


class Renderer:
    def __init__(self, mode: str | None) -> None:
        check_choice("render_mode", mode, (None, *METADATA["render_modes"]))
        self.mode = mode
        self._screen: Screen | None = None
        self._dismissed = False

    def render(
        self, game: Game, state: State, seat: int, fps: float = METADATA["render_fps"]
    ) -> Any:
        if self.mode == "ansi":
            return game.text(state, seat, "en")
        scene = scene_of(game, state, seat, spectator=False)
        if self.mode == "rgb_array":
            from .paint import pixels

            return pixels(scene)
        if not self._dismissed:
            self._show(scene, game.name, 1 / fps)
        return None

    def _show(self, scene: Scene, title: str, seconds: float) -> None:
        from .screen import Screen

        screen = self._screen = self._screen or Screen(title)
        screen.show(scene)
        end = time.monotonic() + (seconds if screen.is_visible() else 0)
        while all(event.kind != "close" for event in screen.events(end - time.monotonic())):
            if time.monotonic() >= end:
                return
        self.close()
        self._dismissed = True

    def close(self) -> None:
        if self._screen is not None:
            self._screen.close()
            self._screen = None

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy has no window until it draws."""
        return Renderer, (self.mode,)


def scene_of(game: Game, state: State, seat: int, spectator: bool) -> Scene:
    """The game's picture, or else its text."""
    if (scene := game.picture(state, seat, spectator)) is not None:
        return with_names(scene, game)
    lines = game.text(state, None if spectator else seat, "en").splitlines()
    step = min(40, HEIGHT // (len(lines) + 1))
    return [Label(line, 24, step * (row + 1), step * 4 // 5) for row, line in enumerate(lines)]


def with_names(scene: Scene, game: Game) -> Scene:
    names = game.card_names
    return [
        replace(each, name=names[each.card])
        if isinstance(each, Card) and each.card is not None and not is_usual(each.card, names)
        else each
        for each in scene
    ]
