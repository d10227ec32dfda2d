"""Convex shapes in plain Python, and their form for the kernels."""

import functools
import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from eqs.base.checks import Point
from eqs.geometry.tables import CORNER, SHAPE, Probe


class Core(NamedTuple):
    """A convex shape: one corner, two, or more in anticlockwise order, grown by a radius."""

    corners: tuple[Point, ...]
    radius: float


def hull(points: Iterable[Point]) -> tuple[Point, ...]:
    """The convex hull, anticlockwise from its least corner. Points in line give two corners, or one.

    >>> hull([(0, 1), (1, 1), (1, 0), (0, 0), (0.5, 0)])
    ((0, 0), (1, 0), (1, 1), (0, 1))
    """
    ordered = sorted(set(points))
    if len(ordered) < 3:
        return tuple(ordered)
    corners: list[Point] = []
    for side in (ordered, reversed(ordered)):
        chain: list[Point] = []
        for x, y in side:
            while len(chain) > 1:
                (ax, ay), (bx, by) = chain[-2:]
                if (bx - ax) * (y - ay) > (by - ay) * (x - ax):
                    break
                chain.pop()
            chain.append((x, y))
        corners += chain[:-1]
    return tuple(corners)


def reach(cores: Iterable[Core]) -> float:
    """The radius about the origin that holds them all."""
    return max((math.hypot(*corner) + core.radius for core in cores for corner in core.corners), default=0.0)


def turned(core: Core, angle: float) -> Core:
    cos, sin = math.cos(angle), math.sin(angle)
    return Core(tuple((cos * x - sin * y, sin * x + cos * y) for x, y in core.corners), core.radius)


def corner_rows(core: Core) -> list[tuple[float, ...]]:
    rows: list[tuple[float, ...]] = []
    for (x, y), (next_x, next_y) in zip(core.corners, core.corners[1:] + core.corners[:1], strict=True):
        length = math.hypot(next_x - x, next_y - y)
        rows.append((x, y, (next_y - y) / (length or 1), (x - next_x) / (length or 1), length))
    return rows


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
    corners = np.array([row for core in cores for row in corner_rows(core)], CORNER)
    starts = np.cumsum([0, *map(len, outlines)], dtype=np.int64)
    return Probe(shapes, corners, starts, np.array(kinds, np.int64))
