"""Turns a scene into pixels. This needs no display."""

import numpy as np
import pygame

from card_envs.core.scene import (
    GOLD,
    HEIGHT,
    WHITE,
    WIDTH,
    Button,
    Card,
    Colour,
    Label,
    Scene,
    Slot,
)

from .faces import face
from .glyphs import lettering

_FELT: Colour = (26, 104, 66)
_SLOT: Colour = (74, 146, 108)
_BELOW_TABLE: Colour = (22, 42, 34)
_BUTTON: Colour = (52, 122, 86)
_IDLE_BUTTON: Colour = (36, 60, 50)
_IDLE_TEXT: Colour = (108, 132, 120)
_MARGIN = 12


def paint(scene: Scene, height: int = HEIGHT) -> pygame.Surface:
    """A greater `height` leaves room below the table."""
    surface = pygame.Surface((WIDTH, height), depth=32)
    surface.fill(_BELOW_TABLE)
    surface.fill(_FELT, (0, 0, WIDTH, HEIGHT))
    for shape in scene:
        match shape:
            case Card():
                card = shape.name or shape.card
                side = face(card, shape.size, shape.strip, shape.suited, shape.marked)
                surface.blit(side, (shape.x, shape.y))
            case Slot():
                colour = GOLD if shape.marked else _SLOT
                pygame.draw.rect(surface, colour, ((shape.x, shape.y), shape.size), 2, 6)
            case Label():
                _paint_label(surface, shape)
            case Button():
                _paint_button(surface, shape)
    return surface


def pixels(scene: Scene, height: int = HEIGHT) -> np.ndarray:
    """A new array of height × width × RGB."""
    flat = np.frombuffer(pygame.image.tobytes(paint(scene, height), "RGB"), np.uint8)
    return flat.reshape(height, WIDTH, 3).copy()


def _paint_label(surface: pygame.Surface, label: Label) -> None:
    text = lettering(label.text, label.height, label.colour)
    if text.get_width() > WIDTH - 2 * _MARGIN:
        text = pygame.transform.smoothscale(text, (WIDTH - 2 * _MARGIN, text.get_height()))
    surface.blit(text, text.get_rect(**{label.anchor: (label.x, label.y)}))


def _paint_button(surface: pygame.Surface, button: Button) -> None:
    area = pygame.Rect((button.x, button.y), button.size)
    pygame.draw.rect(surface, _BUTTON if button.enabled else _IDLE_BUTTON, area, 0, 7)
    text = lettering(button.text, 24, WHITE if button.enabled else _IDLE_TEXT)
    if text.get_width() > area.width - 4:
        text = pygame.transform.smoothscale(text, (area.width - 4, text.get_height()))
    surface.blit(text, text.get_rect(center=area.center))
