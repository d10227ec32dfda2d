"""Measuring, wrapping and rendering text, in the font that comes with pygame."""

import bisect
import functools
import re

import pygame

from eqs.view.paint.colours import Colour

SMALL, BODY, TITLE = 17, 19, 25

_FINE = 3  # At small sizes the font's letters are unevenly spaced, so it is set large and scaled down.

_SPACE = re.compile(r"(?<!\d,) ")  # Not the one inside a point.
_BREAK = re.compile(r"(?<= )|(?<=\w\()(?!\))|(?<=[a-z]\.)")


@functools.cache
def _font(size: int) -> pygame.font.Font:
    pygame.font.init()
    return pygame.font.Font(None, size * _FINE)


def reopen_fonts() -> None:
    """Begin each picture with this. Nothing tells of `pygame.font.quit()`, and an older font then crashes."""
    _font.cache_clear()


def _printable(text: str) -> str:
    return text if text.isprintable() else "".join(char if char.isprintable() else " " for char in text)


@functools.lru_cache(maxsize=1024)
def rendered(text: str, colour: Colour, size: int) -> pygame.Surface:
    fine = _font(size).render(_printable(text) or " ", True, colour)
    return pygame.transform.smoothscale(fine, (width(text, size), height(size)))


def height(size: int) -> int:
    return round(size * 0.72)


@functools.lru_cache(maxsize=4096)
def width(text: str, size: int) -> int:
    return _font(size).size(_printable(text))[0] // _FINE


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
