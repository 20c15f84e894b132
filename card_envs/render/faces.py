"""The two sides of a card."""

from functools import lru_cache

import pygame

from card_envs.core.cards import ACE, BIG_JOKER, JACK, JOKER, RANKS, SUITS, rank_of, suit_of

from .glyphs import capitals, symbol
from .scene import WHITE, Colour, Size

_FINE = 3  # cards are drawn this many times too large, then shrunk, for smooth edges
_BLACK: Colour = (24, 26, 34)
_RED: Colour = (200, 28, 40)
_EDGE: Colour = (104, 108, 112)
_MARKED: Colour = (255, 232, 140)
_BLUE: Colour = (36, 72, 146)
_LIGHT_BLUE: Colour = (104, 142, 206)
_PARCHMENT: Colour = (246, 232, 196)
_BRASS: Colour = (206, 152, 34)

# For ranks 2 to 10: how far down the pips of the two outer files lie, and those of the middle one.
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
def face(card: int | None, size: Size, strip: int, suited: bool, marked: bool) -> pygame.Surface:
    sheet = pygame.Surface((size.width * _FINE, size.height * _FINE), pygame.SRCALPHA)
    sheet.fill((*_EDGE, 0))
    corner = max(size.width // 13, 3) * _FINE
    pygame.draw.rect(sheet, _MARKED if marked else WHITE, sheet.get_rect(), 0, corner)
    pygame.draw.rect(sheet, _EDGE, sheet.get_rect(), _FINE, corner)
    if card is None:
        _draw_back(sheet)
    elif rank_of(card) == JOKER:
        _draw_joker(sheet, _RED if card == BIG_JOKER else _BLACK)
    else:
        rank, suit = rank_of(card), SUITS[suit_of(card)]
        if not suited:
            _draw_rank_alone(sheet, rank)
        elif strip:
            _draw_stacked(sheet, rank, suit, strip * _FINE)
        else:
            _draw_classic(sheet, rank, suit)
    return pygame.transform.smoothscale(sheet, size)


def _ink(suit: str) -> Colour:
    return _RED if suit in "HD" else _BLACK


def _stamp(sheet: pygame.Surface, stamp: pygame.Surface, across: float, down: float) -> None:
    """Centre a stamp on a point given as shares of the card's width and height."""
    centre = (across * sheet.get_width(), down * sheet.get_height())
    sheet.blit(stamp, stamp.get_rect(center=centre))


def _stamp_twice(sheet: pygame.Surface, stamp: pygame.Surface, across: float, down: float) -> None:
    _stamp(sheet, stamp, across, down)
    _stamp(sheet, pygame.transform.flip(stamp, True, True), 1 - across, 1 - down)


def _draw_back(sheet: pygame.Surface) -> None:
    panel = sheet.subsurface(sheet.get_rect().inflate(-6 * _FINE, -6 * _FINE))
    panel.fill(_BLUE)
    width, height = panel.get_size()
    for x in range(-height, width, 9 * _FINE):
        pygame.draw.line(panel, _LIGHT_BLUE, (x, 0), (x + height, height), _FINE)
        pygame.draw.line(panel, _LIGHT_BLUE, (x + height, 0), (x, height), _FINE)


def _draw_joker(sheet: pygame.Surface, ink: Colour) -> None:
    width = sheet.get_width()
    for place, letter in enumerate("JOKER"):
        _stamp_twice(sheet, capitals(letter, 0.14 * width, ink, width), 0.16, 0.1 + 0.12 * place)
    _stamp(sheet, symbol("star", 0.5 * width, ink), 0.5, 0.5)


def _draw_rank_alone(sheet: pygame.Surface, rank: int) -> None:
    width = sheet.get_width()
    _stamp_twice(sheet, capitals(RANKS[rank], 0.26 * width, _BLUE, 0.3 * width), 0.2, 0.16)


def _draw_stacked(sheet: pygame.Surface, rank: int, suit: str, strip: int) -> None:
    """Rank and suit side by side, to be read while only the top strip shows."""
    width, ink = sheet.get_width(), _ink(suit)
    height = min(strip - 4 * _FINE, 17 * _FINE, 0.3 * width)
    sheet.blit(capitals(RANKS[rank], height, ink, 0.45 * width), (4 * _FINE, 2.5 * _FINE))
    pip = symbol(suit, height + _FINE, ink)
    sheet.blit(pip, pip.get_rect(topright=(width - 4 * _FINE, 2 * _FINE)))
    room = sheet.get_height() - strip
    pip = symbol(suit, min(0.56 * width, 0.8 * room), ink)
    sheet.blit(pip, pip.get_rect(center=(width / 2, strip + room / 2)))


def _draw_classic(sheet: pygame.Surface, rank: int, suit: str) -> None:
    width, ink = sheet.get_width(), _ink(suit)
    _stamp_twice(sheet, capitals(RANKS[rank], 0.2 * width, ink, 0.23 * width), 0.16, 0.12)
    _stamp_twice(sheet, symbol(suit, 0.17 * width, ink), 0.16, 0.28)
    if rank == ACE:
        _stamp(sheet, symbol(suit, 0.46 * width, ink), 0.5, 0.5)
    elif rank < JACK:
        _draw_pips(sheet, rank, symbol(suit, 0.17 * width, ink))
    else:
        _draw_court(sheet, rank, suit)


def _draw_pips(sheet: pygame.Surface, rank: int, pip: pygame.Surface) -> None:
    outer, middle = _PIPS[rank - 1]
    for across, depths in ((0.375, outer), (0.5, middle), (0.625, outer)):
        for depth in depths:
            turned = pygame.transform.flip(pip, False, depth > 0.5)
            _stamp(sheet, turned, across, 0.19 + 0.62 * depth)


def _draw_court(sheet: pygame.Surface, rank: int, suit: str) -> None:
    (width, height), ink = sheet.get_size(), _ink(suit)
    frame = sheet.get_rect().inflate(-0.58 * width, -0.26 * height)
    pygame.draw.rect(sheet, _PARCHMENT, frame)
    pygame.draw.rect(sheet, _BRASS, frame, _FINE)
    _stamp(sheet, symbol("crown", 0.28 * width, _BRASS), 0.5, 0.28)
    _stamp(sheet, capitals(RANKS[rank], 0.26 * width, ink, 0.32 * width), 0.5, 0.5)
    _stamp(sheet, symbol(suit, 0.22 * width, ink), 0.5, 0.74)
