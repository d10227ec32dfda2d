"""A surface, with the strokes that pictures are made of. All in pixels."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pygame

from eqs.base.checks import Point
from eqs.view.paint import marks, text
from eqs.view.paint.colours import Colour
from eqs.view.paint.marks import Mark

_DASH = 5
_NEAR = 8000


class TextLine(NamedTuple):
    text: str
    rect: pygame.Rect


class Control(NamedTuple):
    rect: pygame.Rect
    use: Callable[[float], object]
    """Takes how far across the rectangle the pointer is, from 0 to 1."""
    slides: bool


class Canvas:
    def __init__(self, surface: pygame.Surface) -> None:
        if not isinstance(surface, pygame.Surface):
            raise TypeError(f"surface must be a pygame.Surface, not {surface!r}")
        self.surface = surface
        self.written: list[TextLine] = []
        self.controls: list[Control] = []

    @property
    def area(self) -> pygame.Rect:
        return self.surface.get_clip()

    @contextmanager
    def within(self, area: pygame.Rect) -> Iterator[None]:
        before = self.area
        self.surface.set_clip(area.clip(before))
        try:
            yield
        finally:
            self.surface.set_clip(before)

    def write(self, words: str, colour: Colour, size: int = text.BODY, **where: Point) -> pygame.Rect:
        """`where` is one of a Rect's points: `topleft=(0, 0)`."""
        image = text.rendered(words, colour, size)
        rect = image.get_rect(**where)
        if self.surface.blit(image, rect) and words:
            self.written.append(TextLine(words, rect))
        return rect

    def control(self, rect: pygame.Rect, use: Callable[[float], object], slides: bool = False) -> None:
        self.controls.append(Control(rect.clip(self.area), use, slides))

    def box(self, rect: pygame.Rect, colour: Colour, rounding: int = 4, edge: int = 0) -> None:
        if rect.width > 0:
            pygame.draw.rect(self.surface, colour, rect, edge, border_radius=rounding)

    def mark(self, mark: Mark, at: Point, radius: float) -> None:
        if self.shows(at, radius):
            reach = marks.reach(radius)
            self.surface.blit(marks.sprite(mark, radius), (round(at[0]) - reach, round(at[1]) - reach))

    def paste(self, other: Canvas, rect: pygame.Rect) -> None:
        """The top of another canvas, with its text and its controls. Those that it covers are gone."""
        self.written = [each for each in self.written if not rect.colliderect(each.rect)]
        self.controls = [each for each in self.controls if not rect.contains(each.rect)]
        self.surface.blit(other.surface, rect, ((0, 0), rect.size))
        self.written += [TextLine(words, at.move(rect.topleft)) for words, at in other.written]
        self.controls += [each._replace(rect=each.rect.move(rect.topleft)) for each in other.controls]

    def shows(self, at: Point, margin: float = 0.0) -> bool:
        area = self.area
        return area.left - margin <= at[0] < area.right + margin and (
            area.top - margin <= at[1] < area.bottom + margin
        )

    def polygon(self, corners: Sequence[Point], colour: Colour, edge: Colour | None = None) -> None:
        if not _is_near(corners):
            corners = _clipped(corners, self.area.inflate(8, 8))
        if len(corners) > 2:
            pygame.draw.polygon(self.surface, colour, corners)
            if edge or any(a[0] != b[0] and a[1] != b[1] for a, b in pairwise(corners)):
                pygame.draw.aalines(self.surface, edge or colour, True, corners)

    def line(self, points: Sequence[Point], colour: Colour, width: int = 1, dashed: bool = False) -> None:
        area = self.area.inflate(8, 8)
        if width == 1 and not dashed and len(points) > 1 and _is_near(points):
            pygame.draw.aalines(self.surface, colour, False, points)
            return
        travelled = 0.0
        for leg in pairwise(points):
            inside = sorted(_clipped(leg, area), key=lambda point: math.dist(point, leg[0]))
            if not inside or not (length := math.dist(inside[0], inside[-1])):
                continue
            start, end = pygame.Vector2(inside[0]), pygame.Vector2(inside[-1])
            starts = np.arange(-(travelled % (2 * _DASH)), length, 2 * _DASH).tolist()
            for near, far in [(near, near + _DASH) for near in starts] if dashed else [(0, length)]:
                if far > 0:
                    ends = start.lerp(end, max(near, 0) / length), start.lerp(end, min(far / length, 1))
                    self._stroke(*ends, colour, width)
            travelled += length

    def _stroke(self, start: pygame.Vector2, end: pygame.Vector2, colour: Colour, width: int) -> None:
        if width == 1 or start == end:
            pygame.draw.aaline(self.surface, colour, start, end)
            return
        side = (end - start).normalize().rotate(90) * (width - 1) / 2
        quad = [start + side, end + side, end - side, start - side]
        pygame.draw.polygon(self.surface, colour, quad)
        pygame.draw.aalines(self.surface, colour, True, quad)


def _is_near(points: Sequence[Point]) -> bool:
    """Whether pygame's own clipping will do."""
    return all(-_NEAR < x < _NEAR and -_NEAR < y < _NEAR for x, y in points)


def _clipped(corners: Sequence[Point], area: pygame.Rect) -> Sequence[Point]:
    """The part of a polygon within the area. pygame would walk every row of one that is zoomed far in on."""
    if not np.isfinite(corners).all():
        return []
    for axis, sign, limit in ((0, -1, area.left), (0, 1, area.right), (1, -1, area.top), (1, 1, area.bottom)):
        beyond = [sign * (corner[axis] - limit) for corner in corners]
        if max(beyond, default=0) <= 0:
            continue
        kept: list[Point] = []
        for i, (x, y) in enumerate(corners):
            if (beyond[i - 1] > 0) != (beyond[i] > 0):
                (x0, y0), share = corners[i - 1], beyond[i - 1] / (beyond[i - 1] - beyond[i])
                kept.append((x0 + (x - x0) * share, y0 + (y - y0) * share))
            if beyond[i] <= 0:
                kept.append((x, y))
        corners = kept
    return corners
