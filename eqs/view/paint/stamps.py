"""Thousands of marks in one blit. Blitting each would cost more than running the query does."""

import functools
from collections.abc import Sequence

import numpy as np
import pygame
from numpy.typing import NDArray

from eqs.base.compiled import Ints, Matrix
from eqs.view.paint import marks
from eqs.view.paint.marks import Mark


def stamp(surface: pygame.Surface, kinds: Sequence[Mark], which: Ints, pixels: Matrix, radius: float) -> None:
    """Put the mark `kinds[which[i]]` at each pixel."""
    reach, area = marks.reach(radius), surface.get_clip()
    x, y = np.rint(pixels.T)
    shown = (abs(x - area.centerx) <= area.w / 2 + reach) & (abs(y - area.centery) <= area.h / 2 + reach)
    if not shown.any():
        return
    x, y = x[shown].astype(np.intp), y[shown].astype(np.intp)
    left, top = int(x.min()), int(y.min())
    width, height = int(x.max()) - left + 2 * reach, int(y.max()) - top + 2 * reach
    rows, columns, inks = _inked(tuple(kinds), radius)
    places = ((y - top) * width + (x - left))[:, None] + (rows * width + columns)
    layer = np.zeros(width * height, np.uint32)
    # Where marks overlap, the more opaque pixel stays: alpha is the highest byte.
    np.maximum.at(layer, places.ravel(), inks[which[shown]].ravel())
    surface.blit(pygame.image.frombuffer(layer.data, (width, height), "BGRA"), (left - reach, top - reach))


@functools.lru_cache(maxsize=32)
def _inked(kinds: tuple[Mark, ...], radius: float) -> tuple[Ints, Ints, NDArray[np.uint32]]:
    """The rows and columns that any of the marks touches, and each mark's 0xAARRGGBB there."""
    side = 2 * marks.reach(radius)
    data = b"".join(pygame.image.tobytes(marks.sprite(kind, radius), "BGRA") for kind in kinds)
    sprites = np.frombuffer(data, np.uint32).reshape(len(kinds), side, side)
    rows, columns = np.nonzero((sprites >> 24).any(axis=0))
    return rows, columns, np.ascontiguousarray(sprites[:, rows, columns])
