"""Convex shapes in plain Python."""

from collections.abc import Iterable
from typing import NamedTuple

from eqs.base.checks import Point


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
