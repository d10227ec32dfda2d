"""Thousands of marks in one blit. Blitting each would cost more than running the query does."""

import functools
from typing import Annotated

import numba
import numpy as np
import pygame
from numpy.typing import NDArray

from eqs.base.compiled import Ints, Matrix, kernel
from eqs.view.paint import marks
from eqs.view.paint.marks import Mark

# Pixels as 0xAARRGGBB, by row and column; the sprites have one such image for each kind of mark.
_Image = Annotated[NDArray[np.uint32], numba.uint32[:, ::1]]
_Sprites = Annotated[NDArray[np.uint32], numba.uint32[:, :, ::1]]


def stamp(
    surface: pygame.Surface, kinds: tuple[Mark, ...], which: Ints, pixels: Matrix, radius: float
) -> None:
    """Put the mark `kinds[which[i]]` at each pixel."""
    if not len(pixels):
        return
    reach, area = marks.reach(radius), surface.get_clip()
    low = np.clip([pixels[:, axis].min() - reach - 1 for axis in (0, 1)], area.topleft, area.bottomright)
    high = np.clip([pixels[:, axis].max() + reach + 2 for axis in (0, 1)], area.topleft, area.bottomright)
    (left, top), (width, height) = low.astype(int).tolist(), (high - low).astype(int).tolist()
    if width and height:
        layer = np.zeros((height, width), np.uint32)
        _compose(_sprites(kinds, radius), which, pixels, left + reach, top + reach, layer)
        surface.blit(pygame.image.frombuffer(layer.data, (width, height), "BGRA"), (left, top))


@functools.lru_cache(maxsize=32)
def _sprites(kinds: tuple[Mark, ...], radius: float) -> _Sprites:
    side = 2 * marks.reach(radius)
    data = bytearray().join(pygame.image.tobytes(marks.sprite(kind, radius), "BGRA") for kind in kinds)
    return np.frombuffer(data, np.uint32).reshape(len(kinds), side, side)


@kernel
def _compose(sprites: _Sprites, which: Ints, pixels: Matrix, left: int, top: int, layer: _Image) -> None:
    """Where marks overlap, the more opaque pixel stays: alpha is the highest byte."""
    side, (height, width) = sprites.shape[1], layer.shape
    for i in range(len(pixels)):
        x, y = pixels[i, 0] - left, pixels[i, 1] - top
        if not (-side < x < width and -side < y < height):
            continue
        x0, y0, kind = round(x), round(y), which[i]
        for row in range(max(-y0, 0), min(side, height - y0)):
            for column in range(max(-x0, 0), min(side, width - x0)):
                # Unsigned, so that numba need not allow for indices that count from the end.
                at = np.uint64(y0 + row), np.uint64(x0 + column)
                layer[at] = max(layer[at], sprites[np.uint64(kind), np.uint64(row), np.uint64(column)])
