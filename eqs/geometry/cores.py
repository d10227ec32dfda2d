"""Convex shapes in plain Python, and their form for the kernels."""

import functools
import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from eqs.base.checks import Point
from eqs.base.compiled import Matrix, inner
from eqs.geometry.tables import CORNER, SHAPE, Corners, Probe


class Core(NamedTuple):
    """A convex shape: one corner, two, or more in anticlockwise order, grown by a radius."""

    corners: tuple[Point, ...]
    radius: float


def hull(points: Iterable[Point]) -> tuple[Point, ...]:
    """The convex hull, anticlockwise from its least corner. Points in line give two corners, or one.

    >>> hull([(0, 1), (1, 1), (1, 0), (0, 0), (0.5, 0)])
    ((0.0, 0.0), (1.0, 0.0), (1.0, 1.0), (0.0, 1.0))
    """
    given = np.array(list(points), np.float64).reshape(-1, 2)
    corners = np.empty((2 * len(given), 2))
    return tuple(map(tuple, corners[: convex_hull(given, corners)].tolist()))


@inner
def convex_hull(points: Matrix, corners: Matrix) -> int:
    """`hull`, by Andrew's monotone chain. It sorts `points`; `corners` needs twice their rows."""
    for i in range(1, len(points)):
        x, y, k = points[i, 0], points[i, 1], i
        while k and (points[k - 1, 0], points[k - 1, 1]) > (x, y):
            points[k, 0], points[k, 1], k = points[k - 1, 0], points[k - 1, 1], k - 1
        points[k, 0], points[k, 1] = x, y
    count, fixed, last = 0, 1, len(points) - 1
    for step in range(2 * last + 1):  # Out along the lower side, and back along the upper.
        x, y = points[last - abs(last - step), 0], points[last - abs(last - step), 1]
        while count > fixed:
            ax, ay, bx, by = (
                corners[count - 2, 0],
                corners[count - 2, 1],
                corners[count - 1, 0],
                corners[count - 1, 1],
            )
            if (bx - ax) * (y - ay) > (by - ay) * (x - ax):
                break
            count -= 1
        if not count or x != corners[count - 1, 0] or y != corners[count - 1, 1]:
            corners[count, 0], corners[count, 1], count = x, y, count + 1
        fixed = count if step == last else fixed
    return max(count - 1, min(count, 1))


@inner
def write_corners(points: Matrix, corners: Corners) -> None:
    """Give each of `corners` its point, and the normal and length of the edge to the next."""
    for k in range(len(corners)):
        corner, x, y = corners[k], points[k, 0], points[k, 1]
        dx, dy = points[(k + 1) % len(corners), 0] - x, points[(k + 1) % len(corners), 1] - y
        length = math.hypot(dx, dy)
        corner["x"], corner["y"], corner["length"] = x, y, length
        corner["nx"], corner["ny"] = (dy / length, -dx / length) if length else (0.0, 0.0)


def reach(cores: Iterable[Core]) -> float:
    """The radius about the origin that holds them all."""
    return max((math.hypot(*corner) + core.radius for core in cores for corner in core.corners), default=0.0)


def turned(core: Core, angle: float) -> Core:
    cos, sin = math.cos(angle), math.sin(angle)
    return Core(tuple((cos * x - sin * y, sin * x + cos * y) for x, y in core.corners), core.radius)


@functools.lru_cache(maxsize=64)
def probe_for_all(outline: tuple[Core, ...]) -> Probe:
    return build_probe([outline], [0])


def build_probe(outlines: list[tuple[Core, ...]], kinds: list[int]) -> Probe:
    cores = [core for outline in outlines for core in outline]
    shapes = np.zeros(len(cores), SHAPE)
    if cores:
        xs, ys = ([[corner[axis] for corner in core.corners] for core in cores] for axis in (0, 1))
        shapes["radius"] = radii = np.array([core.radius for core in cores])
        shapes["count"] = counts = np.array([len(core.corners) for core in cores])
        shapes["first"] = counts.cumsum() - counts
        shapes["x0"], shapes["x1"] = list(map(min, xs)) - radii, list(map(max, xs)) + radii
        shapes["y0"], shapes["y1"] = list(map(min, ys)) - radii, list(map(max, ys)) + radii
    corners = np.zeros(shapes["count"].sum(), CORNER)
    for core, first in zip(cores, shapes["first"].tolist(), strict=True):
        write_corners(np.array(core.corners, np.float64), corners[first : first + len(core.corners)])
    starts = np.cumsum([0, *map(len, outlines)], dtype=np.int64)
    return Probe(shapes, corners, starts, np.array(kinds, np.int64))
