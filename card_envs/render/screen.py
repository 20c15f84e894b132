"""The one window of a process. It can be resized, and it scales the picture to fit."""

import contextlib
import os
from typing import Literal, NamedTuple

import pygame

from card_envs.core.scene import HEIGHT, WIDTH, Point, Scene

from .paint import paint

_NO_DISPLAY = ("dummy", "offscreen")
_SHARE_OF_DESKTOP = 0.9


class Event(NamedTuple):
    kind: Literal["press", "move", "release", "close"]
    point: Point = (0, 0)
    """In the scene's coordinates."""


class Screen:
    def __init__(self, title: str, height: int = HEIGHT) -> None:
        self.title, self.height = title, height

    def open(self) -> pygame.Surface:
        # Otherwise SDL swallows SIGTERM.
        os.environ.setdefault("SDL_NO_SIGNAL_HANDLERS", "1")
        if window := pygame.display.get_surface():
            return window
        try:
            pygame.display.init()
            max_height = _SHARE_OF_DESKTOP * pygame.display.get_desktop_sizes()[0][1]
            scale = min(max_height / self.height, 1) if self.is_visible() else 1
            pygame.display.set_caption(self.title)
            return pygame.display.set_mode((WIDTH * scale, self.height * scale), pygame.RESIZABLE)
        except pygame.error as error:
            raise OSError(f"cannot open a window: {error}") from None

    def is_visible(self) -> bool:
        """Where there is no display, SDL draws into memory without complaint."""
        return pygame.display.get_driver() not in _NO_DISPLAY

    def show(self, scene: Scene) -> None:
        window, picture, area = self.open(), paint(scene, self.height), self._area()
        if area.size != picture.get_size():
            picture = pygame.transform.smoothscale(picture, area.size)
        window.fill("black")
        window.blit(picture, area)
        pygame.display.flip()

    def events(self, seconds: float) -> list[Event]:
        """What the mouse has done, after waiting up to `seconds` for anything to happen."""
        self.open()
        # To pygame, a timeout of 0 means no timeout.
        raw = [pygame.event.wait(max(round(1000 * seconds), 1)), *pygame.event.get()]
        return [event for event in map(self._translate, raw) if event]

    def wake(self) -> None:
        """End the wait in `events`, from any thread."""
        with contextlib.suppress(pygame.error):  # the window has been closed
            pygame.event.post(pygame.event.Event(pygame.USEREVENT))

    def close(self) -> None:
        pygame.display.quit()

    def _area(self) -> pygame.Rect:
        return pygame.Rect(0, 0, WIDTH, self.height).fit(self.open().get_rect())

    def _translate(self, event: pygame.event.Event) -> Event | None:
        if event.type == pygame.QUIT:
            return Event("close")
        if event.type == pygame.MOUSEMOTION:
            return Event("move", self._in_scene(event.pos))
        if event.type in (pygame.MOUSEBUTTONDOWN, pygame.MOUSEBUTTONUP) and event.button == 1:
            pressed = event.type == pygame.MOUSEBUTTONDOWN
            return Event("press" if pressed else "release", self._in_scene(event.pos))
        return None

    def _in_scene(self, position: Point) -> Point:
        area = self._area()
        scale = WIDTH / max(area.width, 1)
        return round((position[0] - area.x) * scale), round((position[1] - area.y) * scale)
