"""Measuring, wrapping and rendering text, in the font that comes with pygame."""

import bisect
import functools
import re

import pygame

from eqs.view.paint.colours import Colour

SMALL, BODY, TITLE = 16, 18, 24

_BREAK = re.compile(r"(?<=[ (])")
_fonts: dict[int, pygame.font.Font] = {}


def _font(size: int) -> pygame.font.Font:
    try:
        _fonts[size].size("")
    except (KeyError, pygame.error):  # A font does not outlive `pygame.quit()`.
        pygame.font.init()
        _fonts[size] = pygame.font.Font(None, size)
    return _fonts[size]


def _printable(text: str) -> str:
    return text if text.isprintable() else "".join(char if char.isprintable() else " " for char in text)


@functools.lru_cache(maxsize=1024)
def rendered(text: str, colour: Colour, size: int) -> pygame.Surface:
    return _font(size).render(_printable(text), True, colour)


def width(text: str, size: int) -> int:
    return _font(size).size(_printable(text))[0]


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
    """Up to `most` lines, broken after spaces and opening brackets. The last is shortened if need be."""
    lines: list[str] = []
    while len(lines) < most - 1 and width(text, size) > room:
        fits = max(_fitting(text, room, size), 1)
        end = max((found.start() for found in _BREAK.finditer(text[: fits + 1])), default=fits)
        lines.append(text[:end].rstrip())
        text = text[end:].lstrip()
    return (*lines, shortened(text, room, size))
