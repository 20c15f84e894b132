"""The two sides of a card."""

from functools import lru_cache

import pygame

from card_envs.core.cards import ACE, BIG_JOKER, JACK, JOKER, RANKS, SUITS, rank_of, suit_of
from card_envs.core.scene import WHITE, Colour, Size

from .glyphs import capitals, symbol

_SCALE = 3  # supersampling: cards are drawn this much larger and then shrunk, for smooth edges
_BLACK: Colour = (24, 26, 34)
_RED: Colour = (200, 28, 40)
_EDGE: Colour = (104, 108, 112)
_MARKED: Colour = (255, 232, 140)
_BLUE: Colour = (36, 72, 146)
_LIGHT_BLUE: Colour = (104, 142, 206)
_PARCHMENT: Colour = (246, 232, 196)
_BRASS: Colour = (206, 152, 34)

# For ranks 2 to 10: the pips' heights in the two outer columns and in the middle one, 0 at the top.
_PIPS: tuple[tuple[tuple[float, ...], tuple[float, ...]], ...] = (
    ((), (0, 1)),
    ((), (0, 0.5, 1)),
    ((0, 1), ()),
    ((0, 1), (0.5,)),
    ((0, 0.5, 1), ()),
    ((0, 0.5, 1), (0.25,)),
    ((0, 0.5, 1), (0.25, 0.75)),
    ((0, 1 / 3, 2 / 3, 1), (0.5,)),
    ((0, 1 / 3, 2 / 3, 1), (1 / 6, 5 / 6)),
)


@lru_cache(maxsize=1024)
def face(
    card: int | str | None, size: Size, strip: int, suited: bool, marked: bool
) -> pygame.Surface:
    surface = pygame.Surface((size.width * _SCALE, size.height * _SCALE), pygame.SRCALPHA)
    surface.fill((*_EDGE, 0))
    corner = max(size.width // 13, 3) * _SCALE
    pygame.draw.rect(surface, _MARKED if marked else WHITE, surface.get_rect(), 0, corner)
    pygame.draw.rect(surface, _EDGE, surface.get_rect(), _SCALE, corner)
    if card is None:
        _draw_back(surface)
    elif isinstance(card, str):
        _draw_name(surface, card)
    elif rank_of(card) == JOKER:
        _draw_joker(surface, _RED if card == BIG_JOKER else _BLACK)
    else:
        rank, suit = rank_of(card), SUITS[suit_of(card)]
        if not suited:
            _draw_rank_alone(surface, rank)
        elif strip:
            _draw_stacked(surface, rank, suit, strip * _SCALE)
        else:
            _draw_classic(surface, rank, suit)
    return pygame.transform.smoothscale(surface, size)


def _suit_colour(suit: str) -> Colour:
    return _RED if suit in "HD" else _BLACK


def _blit(surface: pygame.Surface, glyph: pygame.Surface, across: float, down: float) -> None:
    """Centre a glyph on a point given as shares of the card's width and height."""
    centre = (across * surface.get_width(), down * surface.get_height())
    surface.blit(glyph, glyph.get_rect(center=centre))


def _blit_twice(surface: pygame.Surface, glyph: pygame.Surface, across: float, down: float) -> None:
    _blit(surface, glyph, across, down)
    _blit(surface, pygame.transform.flip(glyph, True, True), 1 - across, 1 - down)


def _draw_back(surface: pygame.Surface) -> None:
    panel = surface.subsurface(surface.get_rect().inflate(-6 * _SCALE, -6 * _SCALE))
    panel.fill(_BLUE)
    width, height = panel.get_size()
    for x in range(-height, width, 9 * _SCALE):
        pygame.draw.line(panel, _LIGHT_BLUE, (x, 0), (x + height, height), _SCALE)
        pygame.draw.line(panel, _LIGHT_BLUE, (x + height, 0), (x, height), _SCALE)


def _draw_joker(surface: pygame.Surface, colour: Colour) -> None:
    width = surface.get_width()
    for place, letter in enumerate("JOKER"):
        glyph = capitals(letter, 0.14 * width, colour, width)
        _blit_twice(surface, glyph, 0.16, 0.1 + 0.12 * place)
    _blit(surface, symbol("star", 0.5 * width, colour), 0.5, 0.5)


def _draw_name(surface: pygame.Surface, name: str) -> None:
    """Across the middle, and up the left edge, which still shows in a fan."""
    width, height = surface.get_size()
    _blit(surface, capitals(name, 0.2 * width, _BLUE, 0.64 * width), 0.6, 0.5)
    upright = pygame.transform.rotate(capitals(name, 0.13 * width, _BLUE, 0.9 * height), 90)
    surface.blit(upright, (0.05 * width, 0.05 * height))


def _draw_rank_alone(surface: pygame.Surface, rank: int) -> None:
    width = surface.get_width()
    _blit_twice(surface, capitals(RANKS[rank], 0.26 * width, _BLUE, 0.3 * width), 0.2, 0.16)


def _draw_stacked(surface: pygame.Surface, rank: int, suit: str, strip: int) -> None:
    """Rank and suit side by side, to be read while only the top strip shows."""
    width, colour = surface.get_width(), _suit_colour(suit)
    height = min(strip - 4 * _SCALE, 17 * _SCALE, 0.3 * width)
    surface.blit(capitals(RANKS[rank], height, colour, 0.45 * width), (4 * _SCALE, 2.5 * _SCALE))
    pip = symbol(suit, height + _SCALE, colour)
    surface.blit(pip, pip.get_rect(topright=(width - 4 * _SCALE, 2 * _SCALE)))
    rest = surface.get_height() - strip
    pip = symbol(suit, min(0.56 * width, 0.8 * rest), colour)
    surface.blit(pip, pip.get_rect(center=(width / 2, strip + rest / 2)))


def _draw_classic(surface: pygame.Surface, rank: int, suit: str) -> None:
    width, colour = surface.get_width(), _suit_colour(suit)
    _blit_twice(surface, capitals(RANKS[rank], 0.2 * width, colour, 0.23 * width), 0.16, 0.12)
    _blit_twice(surface, symbol(suit, 0.17 * width, colour), 0.16, 0.28)
    if rank == ACE:
        _blit(surface, symbol(suit, 0.46 * width, colour), 0.5, 0.5)
    elif rank < JACK:
        _draw_pips(surface, rank, symbol(suit, 0.17 * width, colour))
    else:
        _draw_court(surface, rank, suit)


def _draw_pips(surface: pygame.Surface, rank: int, pip: pygame.Surface) -> None:
    outer, middle = _PIPS[rank - 1]
    for across, depths in ((0.375, outer), (0.5, middle), (0.625, outer)):
        for depth in depths:
            turned = pygame.transform.flip(pip, False, depth > 0.5)
            _blit(surface, turned, across, 0.19 + 0.62 * depth)


def _draw_court(surface: pygame.Surface, rank: int, suit: str) -> None:
    (width, height), colour = surface.get_size(), _suit_colour(suit)
    frame = surface.get_rect().inflate(-0.58 * width, -0.26 * height)
    pygame.draw.rect(surface, _PARCHMENT, frame)
    pygame.draw.rect(surface, _BRASS, frame, _SCALE)
    _blit(surface, symbol("crown", 0.28 * width, _BRASS), 0.5, 0.28)
    _blit(surface, capitals(RANKS[rank], 0.26 * width, colour, 0.32 * width), 0.5, 0.5)
    _blit(surface, symbol(suit, 0.22 * width, colour), 0.5, 0.74)
