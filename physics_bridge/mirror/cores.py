"""From pymunk's shapes to convex cores, and from cores to rows of corners."""

import math
from collections.abc import Iterable

from pymunk import Body, Circle, Poly, Segment, Shape, Vec2d

from eqs.base.convex import Core, hull
from eqs.base.tolerance import FAR

CornerRow = tuple[float, float, float, float, float]


def corners_of(shape: Shape) -> list[Vec2d]:
    """In its body's frame, as pymunk has them."""
    if isinstance(shape, Circle):
        return [shape.offset]
    if isinstance(shape, Segment):
        return [shape.a, shape.b]
    return shape.get_vertices() if isinstance(shape, Poly) else []


def core_of(shape: Shape) -> Core | None:
    """In its body's frame. None for a shape whose numbers are not finite."""
    corners = [(x, y) for x, y in corners_of(shape)]
    if not corners or not sum(abs(x) + abs(y) for x, y in corners) + abs(shape.radius) < FAR:
        return None
    # The hull mends clockwise, repeated and collinear vertices, all of which pymunk lets through.
    return Core(hull(corners), max(shape.radius, 0.0))


def solid_cores(body: Body) -> tuple[Core, ...]:
    return tuple(filter(None, (core_of(shape) for shape in body.shapes if not shape.sensor)))


def reach(cores: Iterable[Core]) -> float:
    """The radius about the origin that holds them all."""
    return max((math.hypot(*corner) + core.radius for core in cores for corner in core.corners), default=0.0)


def turned(core: Core, angle: float) -> Core:
    cos, sin = math.cos(angle), math.sin(angle)
    return Core(tuple((cos * x - sin * y, sin * x + cos * y) for x, y in core.corners), core.radius)


def corner_rows(core: Core) -> list[CornerRow]:
    rows = []
    for (x, y), (next_x, next_y) in zip(core.corners, core.corners[1:] + core.corners[:1], strict=True):
        length = math.hypot(next_x - x, next_y - y)
        rows.append((x, y, (next_y - y) / (length or 1), (x - next_x) / (length or 1), length))
    return rows
