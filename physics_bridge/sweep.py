"""Keeping a kinematic body out of the shapes that the solver would let it pass through."""

import math

from pymunk import Body, Shape, Space, Vec2d

_MOST_TRIALS = 64


def solid_shapes(body: Body) -> list[Shape]:
    return [shape for shape in body.shapes if not shape.sensor and shape.space is not None]


def slide(space: Space, body: Body, wanted: tuple[float, float], seconds: float) -> Vec2d:
    """What is left of a velocity when the body, going on for `seconds`, slides along all in its way."""
    velocity = Vec2d(*wanted)
    shapes = solid_shapes(body)
    if not shapes:
        return velocity
    start = body.position
    width = max(_extents(shape)[0] for shape in shapes)
    try:
        for _ in range(3):  # A corner has two walls, and the third turn confirms.
            excess = _first_excess(space, body, shapes, start, velocity * seconds, width)
            if excess is None:
                return velocity
            velocity -= excess / seconds
        return Vec2d(0, 0)
    finally:
        body.position = start
        for shape in shapes:
            shape.cache_bb()


def _first_excess(
    space: Space, body: Body, shapes: list[Shape], start: Vec2d, move: Vec2d, width: float
) -> Vec2d | None:
    """The part of a move that lies beyond the first surface it meets."""
    # Trials lie so close together that the body's centre cannot get past a thin wall unnoticed.
    trials = min(_MOST_TRIALS, math.ceil(3 * move.length / width)) if width else _MOST_TRIALS
    for trial in range(1, trials + 1):
        body.position = start + move * (trial / trials)
        for shape in shapes:
            for hit in space.shape_query(shape):
                if not _blocks(hit.shape, body, width):
                    continue
                normal, points = hit.contact_point_set.normal, hit.contact_point_set.points
                depth = -min((point.distance for point in points), default=0.0)
                inward = move.dot(normal)
                excess = min(inward, depth + inward * (1 - trial / trials))
                if excess > 1e-3 * move.length:
                    return normal * excess
    return None


def _blocks(shape: Shape, walker: Body, width: float) -> bool:
    """Small loose bodies do not: the solver pushes them aside."""
    if shape.sensor or shape.body is None or shape.body is walker:
        return False
    return shape.body.body_type != Body.DYNAMIC or _extents(shape)[1] > width / 2


def _extents(shape: Shape) -> list[float]:
    """The shorter and the longer side of its bounding box."""
    box = shape.bb
    return sorted((box.right - box.left, box.top - box.bottom))
