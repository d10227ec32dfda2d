"""From the world's coordinates to a surface's pixels, and back."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence

import numpy as np
import pygame
from numpy.typing import ArrayLike

from eqs.base import checks
from eqs.base.checks import Point
from eqs.base.compiled import Matrix
from eqs.base.value import Value

Region = tuple[Point, Point]
"""A box in the world: its lowest corner and its highest."""

_FAR_APART = 1e4  # A game's function may round to whole pixels; over this distance that is lost.


class Camera(Value):
    """Maps the world's points to a surface's pixels. It is immutable.

    Args:
        scale: Pixels to one unit of the world.
        offset: The pixel at which the world's origin lies.
        y_up: Whether y runs up the picture.

    >>> Camera(scale=10, offset=(0, 600), y_up=True).to_screen((3, 2))
    (30.0, 580.0)
    """

    def __init__(self, scale: float = 1.0, offset: Point = (0.0, 0.0), y_up: bool = False) -> None:
        scale = checks.positive("scale", scale)
        self._axes: Matrix = np.diag([scale, -scale if checks.flag("y_up", y_up) else scale])
        self._offset = np.array(checks.point("offset", offset))

    @staticmethod
    def fit(region: Region, area: pygame.Rect | Sequence[int], y_up: bool = False) -> Camera:
        """Centres a `region`, the box `(low, high)`, in an `area` of pixels. See `Camera` for `y_up`."""
        low, high = (checks.point("region", end) for end in checks.pair("region", region, "(low, high)"))
        rect = pygame.Rect(area)
        spans = (high[0] - low[0], high[1] - low[1])
        if min(spans) < 0 or max(spans) == 0:
            raise ValueError(f"region must run from a low corner to a higher one, not {region!r}")
        scale = min(max(pixels, 1) / span for pixels, span in zip(rect.size, spans, strict=True) if span)
        camera = Camera(scale, y_up=y_up)
        x, y = camera.to_screen((low[0] + spans[0] / 2, low[1] + spans[1] / 2))
        return camera.panned((rect.centerx - x, rect.centery - y))

    @property
    def scale(self) -> float:
        """Pixels to one unit of the world."""
        return math.sqrt(abs(self._determinant()))

    @property
    def offset(self) -> Point:
        """The pixel at which the world's origin lies."""
        return self.to_screen((0, 0))

    @property
    def y_up(self) -> bool:
        """Whether y runs up the picture."""
        return self._determinant() < 0

    def to_screen(self, point: Point) -> Point:
        """The pixel at which a `point` lies."""
        x, y = self.pixels(point).tolist()
        return x, y

    def to_world(self, pixel: Point) -> Point:
        """The point that lies at a `pixel`."""
        x, y = self.points(pixel).tolist()
        return x, y

    def pixels(self, points: ArrayLike) -> Matrix:
        """`to_screen` for an (n, 2) array of `points`."""
        pixels: Matrix = np.asarray(points, np.float64) @ self._axes + self._offset
        return pixels

    def points(self, pixels: ArrayLike) -> Matrix:
        """`to_world` for an (n, 2) array of `pixels`."""
        (a, b), (c, d) = (self._axes / self._determinant()).tolist()  # `np.linalg.inv` takes far longer.
        points: Matrix = (np.asarray(pixels, np.float64) - self._offset) @ [[d, -b], [-c, a]]
        return points

    def region(self, area: pygame.Rect) -> Region:
        """The box of the world that holds all that an `area` of pixels shows."""
        corners = (area.topleft, area.topright, area.bottomleft, area.bottomright)
        return region_of([self.to_world(corner) for corner in corners])

    def panned(self, pixels: Point) -> Camera:
        """With the picture moved by that many `pixels`."""
        return self._with(self._axes, self._offset + pixels)

    def zoomed(self, factor: float, about: Point) -> Camera:
        """Magnified by a `factor`, with the pixel `about` staying where it is."""
        factor = checks.positive("factor", factor)
        return self._with(self._axes * factor, about + (self._offset - about) * factor)

    def _with(self, axes: Matrix, offset: Matrix) -> Camera:
        camera = Camera.__new__(Camera)
        camera._axes, camera._offset = axes, offset
        return camera

    def _determinant(self) -> float:
        a, b, c, d = self._axes.ravel().tolist()
        return float(a * d - b * c)

    def __eq__(self, other: object) -> bool:
        corners = (0, 0), (1, 0), (0, 1)
        return isinstance(other, Camera) and np.array_equal(self.pixels(corners), other.pixels(corners))

    def __hash__(self) -> int:
        return hash(self.to_screen((1, 1)))

    def __repr__(self) -> str:
        return f"Camera(scale={self.scale:g}, offset={self.offset}, y_up={self.y_up})"


CameraLike = Camera | Callable[[Point], Sequence[float]] | None


def as_camera(camera: CameraLike) -> Camera:
    """A game's own function from a point to a pixel may shift, scale, flip and turn."""
    if camera is None or isinstance(camera, Camera):
        return camera or Camera()
    if not callable(camera):
        raise TypeError(f"camera must be a Camera, or a function from a point to a pixel, not {camera!r}")
    probes = ((0.0, 0.0), (_FAR_APART, 0.0), (0.0, _FAR_APART))
    origin, *ends = np.array([checks.point("what camera returns", camera(point)) for point in probes])
    sampled = Camera()._with((np.array(ends) - origin) / _FAR_APART, origin)
    if sampled.scale == 0:
        raise ValueError(f"camera must give different points different pixels, which {camera!r} does not")
    return sampled


def region_of(points: ArrayLike) -> Region:
    corners = np.asarray(points)
    (x0, y0), (x1, y1) = corners.min(axis=0).tolist(), corners.max(axis=0).tolist()
    return (x0, y0), (x1, y1)
