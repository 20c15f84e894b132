"""Text in pygame's built-in font, and suit symbols drawn as polygons."""

import math
from functools import lru_cache

import pygame

from card_envs.core.scene import Colour

Outline = list[tuple[float, float]]  # within the square from -1 to 1, with y downward

_ANGLES = [math.tau * step / 72 for step in range(72)]


def _disc(x: float, y: float, radius: float) -> Outline:
    return [(x + radius * math.cos(angle), y + radius * math.sin(angle)) for angle in _ANGLES]


def _heart() -> Outline:
    def depth(t: float) -> float:
        return 13 * math.cos(t) - 5 * math.cos(2 * t) - 2 * math.cos(3 * t) - math.cos(4 * t)

    return [(0.94 * math.sin(t) ** 3, -(depth(t) + 2.5) / 14.5) for t in _ANGLES]


_STEM: Outline = [(0, 0), (0.12, 0.7), (0.38, 1), (-0.38, 1), (-0.12, 0.7)]
_SPADE = [[(0.92 * x, -0.18 - 0.82 * y) for x, y in _heart()], _STEM]
_CLUB = [_disc(0, -0.55, 0.44), _disc(-0.52, 0.2, 0.44), _disc(0.52, 0.2, 0.44), _disc(0, 0, 0.25)]
_DIAMOND: Outline = [(0, -1), (0.78, 0), (0, 1), (-0.78, 0)]
_CROWN: Outline = [(-0.8, 0.6), (-1, -0.5), (-0.42, 0), (0, -0.8), (0.42, 0), (1, -0.5), (0.8, 0.6)]
_STAR: Outline = [
    (radius * math.sin(math.tau * corner / 10), -radius * math.cos(math.tau * corner / 10))
    for corner, radius in enumerate([1, 0.42] * 5)
]

_SYMBOLS = {
    "S": _SPADE,
    "H": [_heart()],
    "C": [*_CLUB, _STEM],
    "D": [_DIAMOND],
    "crown": [_CROWN],
    "star": [_STAR],
}


def symbol(name: str, size: float, colour: Colour) -> pygame.Surface:
    """A suit by its letter, a crown or a star."""
    surface = pygame.Surface((size, size), pygame.SRCALPHA)
    radius = (size - 1) / 2
    for outline in _SYMBOLS[name]:
        pygame.draw.polygon(
            surface, colour, [((x + 1) * radius, (y + 1) * radius) for x, y in outline]
        )
    return surface


@lru_cache(maxsize=512)
def lettering(text: str, height: int, colour: Colour) -> pygame.Surface:
    # No font is kept, since it would die when other code calls `pygame.quit`.
    pygame.font.init()
    return pygame.font.Font(None, height).render(text, True, colour)


def capitals(text: str, height: float, colour: Colour, widest: float) -> pygame.Surface:
    """Capitals or digits that are `height` tall, with no margin, and narrowed to fit."""
    surface = lettering(text, round(height * 2), colour)
    surface = surface.subsurface(surface.get_bounding_rect())
    width = min(surface.get_width(), round(widest))
    return pygame.transform.smoothscale(surface, (width, surface.get_height()))
