"""Measuring, wrapping and rendering text, in the font that comes with pygame."""

import bisect
import functools
import re
from itertools import accumulate

import pygame

from eqs.view.paint.colours import Colour

SMALL, BODY, TITLE = 17, 19, 25

_FINE = 3  # At small sizes the font's letters are unevenly spaced, so it is set large and scaled down.
_BLOCK = 32

_SPACE = re.compile(r"(?<!\d,) ")  # Not the one inside a point.
_BREAK = re.compile(r"(?<= )|(?<=\w\()(?!\))|(?<=[a-z]\.)")


@functools.lru_cache(maxsize=256)
def _glyphs(block: int, size: int) -> list[pygame.Surface]:
    """A run of characters, in white. No font is kept: one that outlives `pygame.font.quit()` crashes plain pygame."""
    pygame.font.init()
    font = pygame.font.Font(None, size * _FINE)
    chars = map(chr, range(block * _BLOCK, (block + 1) * _BLOCK))
    return [_glyph(font, char if char.isprintable() else " ") for char in chars]


def _glyph(font: pygame.font.Font, char: str) -> pygame.Surface:
    try:
        return font.render(char, True, "white")
    except (pygame.error, UnicodeError):  # It has no width, or is beyond what this pygame can set.
        return font.render(" ", True, "white")


def _letters(text: str, size: int) -> list[pygame.Surface]:
    return [_glyphs(code // _BLOCK, size)[code % _BLOCK] for code in map(ord, text)]


@functools.lru_cache(maxsize=1024)
def rendered(text: str, colour: Colour, size: int) -> pygame.Surface:
    letters = _letters(text or " ", size)
    *lefts, right = accumulate((letter.get_width() for letter in letters), initial=0)
    fine = pygame.Surface((right, letters[0].get_height()), pygame.SRCALPHA)
    fine.fill((255, 255, 255, 0))
    for letter, left in zip(letters, lefts, strict=True):
        fine.blit(letter, (left, 0), special_flags=pygame.BLEND_RGBA_MAX)
    image = pygame.transform.smoothscale(fine, (width(text, size), height(size)))
    image.fill(colour, special_flags=pygame.BLEND_RGB_MULT)
    return image


def height(size: int) -> int:
    return round(size * 0.72)


@functools.lru_cache(maxsize=4096)
def width(text: str, size: int) -> int:
    return sum(letter.get_width() for letter in _letters(text, size)) // _FINE


def _fitting(text: str, room: int, size: int) -> int:
    """How many of its first characters fit."""
    return bisect.bisect(range(1, min(len(text), room) + 1), room, key=lambda end: width(text[:end], size))


@functools.lru_cache(maxsize=1024)
def shortened(text: str, room: int, size: int) -> str:
    if width(text, size) <= room:
        return text
    return text[: _fitting(text, room - width("…", size), size)].rstrip() + "…"


@functools.lru_cache(maxsize=1024)
def wrapped(text: str, room: int, size: int, most: int) -> tuple[str, ...]:
    """Up to `most` lines, broken at spaces, or else inside a call. The last is shortened if need be."""
    lines: list[str] = []
    while len(lines) < most - 1 and width(text, size) > room:
        fits = max(_fitting(text, room, size), 1)
        end = max((found.start() for found in _SPACE.finditer(text, 0, fits + 1)), default=0)
        if end <= fits // 3:
            end = max((found.start() for found in _BREAK.finditer(text[:fits])), default=fits)
        lines.append(text[:end].rstrip())
        text = text[end:].lstrip()
    return (*lines, shortened(text, room, size))
