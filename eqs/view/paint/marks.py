"""Small smooth sprites, each drawn once and then stamped by the thousand."""

import functools
import math
from collections.abc import Sequence
from itertools import pairwise
from typing import Literal, NamedTuple

import numpy as np
import pygame
from numpy.typing import NDArray

from eqs.base.compiled import Ints, Matrix
from eqs.view.paint.colours import GROUND, Colour

Shape = Literal[
    "disc", "ring", "barred", "cross", "plus", "triangle", "square", "dash", "diamond", "hexagon", "sights"
]

_FINE = 4  # Drawn this much larger, then scaled down.
_FAINTEST = 16  # The least alpha that is worth drawing.
_AT_ONCE = 512  # Marks. More would not stay in the processor's cache.
_STROKES: dict[Shape, list[list[tuple[float, float]]]] = {
    "cross": [[(-0.7, -0.7), (0.7, 0.7)], [(-0.7, 0.7), (0.7, -0.7)]],
    "plus": [[(-0.9, 0), (0.9, 0)], [(0, -0.9), (0, 0.9)]],
    "triangle": [[(0, -0.85), (0.85, 0.65), (-0.85, 0.65), (0, -0.85)]],
    "square": [[(-0.65, -0.65), (0.65, -0.65), (0.65, 0.65), (-0.65, 0.65), (-0.65, -0.65)]],
    "dash": [[(-0.8, 0), (0.8, 0)]],
    "diamond": [[(0, -1), (1, 0), (0, 1), (-1, 0), (0, -1)]],
    "hexagon": [[(math.cos(i * math.tau / 6), math.sin(i * math.tau / 6)) for i in range(7)]],
    "sights": [[(x / 2, y / 2), (x, y)] for x, y in ((1, 0), (0, 1), (-1, 0), (0, -1))],
    "ring": [[(math.cos(i * math.tau / 32), math.sin(i * math.tau / 32)) for i in range(33)]],
}
_STROKES["barred"] = [*_STROKES["ring"], _STROKES["cross"][1]]


class Mark(NamedTuple):
    shape: Shape
    colour: Colour
    bold: bool = False
    """Thick and edged in dark, to stand out from the items and on any game's ground."""
    size: float = 1.0
    """Its share of the radius that it is drawn at."""


def reach(radius: float) -> int:
    """From a sprite's corner to its centre."""
    return math.ceil(radius) + (3 if radius > 5 else 1)


@functools.lru_cache(maxsize=2048)
def sprite(mark: Mark, radius: float) -> pygame.Surface:
    side = 2 * reach(radius)
    fine = pygame.Surface((side * _FINE, side * _FINE), pygame.SRCALPHA)
    fine.fill((*mark.colour, 0))
    centre, size = side * _FINE / 2, radius * mark.size * _FINE
    if mark.shape == "disc":
        if radius > 3:
            pygame.draw.circle(fine, GROUND, (centre, centre), size + _FINE * 0.75)
        pygame.draw.circle(fine, mark.colour, (centre, centre), size)
    else:
        pens = (
            [(GROUND, 2.2), (mark.colour, 1.2)]
            if mark.bold
            else [(mark.colour, min(0.8, radius / 10 + 0.25))]
        )
        for colour, half_width in pens:
            for stroke in _STROKES[mark.shape]:
                points = [pygame.Vector2(point) * size + (centre, centre) for point in stroke]
                _stroke(fine, colour, points, half_width * _FINE)
    return pygame.transform.smoothscale(fine, (side, side))


def _stroke(surface: pygame.Surface, colour: Colour, points: list[pygame.Vector2], radius: float) -> None:
    """With a round pen: pygame's thick lines are thinner on the slant."""
    for start, end in pairwise(points):
        steps = math.ceil(start.distance_to(end)) + 1
        for step in range(steps + 1):
            pygame.draw.circle(surface, colour, start.lerp(end, step / steps), radius)


def stamp(
    surface: pygame.Surface, kinds: Sequence[Mark], mark_of: Ints, pixels: Matrix, radius: float
) -> None:
    """Put the mark `kinds[mark_of[i]]` at each pixel, in one blit: one for each would outlast the query."""
    margin, area = reach(radius), surface.get_clip()
    x, y = np.rint(pixels.T)
    shown = (abs(x - area.centerx) <= area.w / 2 + margin) & (abs(y - area.centery) <= area.h / 2 + margin)
    if not shown.any():
        return
    x, y = x[shown].astype(np.intp), y[shown].astype(np.intp)
    left, top = int(x.min()), int(y.min())
    width, height = int(x.max()) - left + 2 * margin, int(y.max()) - top + 2 * margin
    rows, columns, inks = _inked(tuple(kinds), radius)
    corners, offsets, mark_of = (y - top) * width + (x - left), rows * width + columns, mark_of[shown]
    layer = np.zeros(width * height, np.uint32)
    for first in range(0, len(corners), _AT_ONCE):
        places = corners[first : first + _AT_ONCE, None] + offsets
        # Where marks overlap, the more opaque pixel stays: alpha is the highest byte.
        np.maximum.at(layer, places.ravel(), inks.take(mark_of[first : first + _AT_ONCE], axis=0).ravel())
    surface.blit(pygame.image.frombuffer(layer.data, (width, height), "BGRA"), (left - margin, top - margin))


@functools.lru_cache(maxsize=32)
def _inked(kinds: tuple[Mark, ...], radius: float) -> tuple[Ints, Ints, NDArray[np.uint32]]:
    """The rows and columns that any of the marks touches, and each mark's 0xAARRGGBB there."""
    side = 2 * reach(radius)
    data = b"".join(pygame.image.tobytes(sprite(kind, radius), "BGRA") for kind in kinds)
    sprites = np.frombuffer(data, np.uint32).reshape(len(kinds), side, side)
    rows, columns = np.nonzero((sprites >> 24 >= _FAINTEST).any(axis=0))
    return rows, columns, np.ascontiguousarray(sprites[:, rows, columns])
