"""Keeping a kinematic body out of the shapes that the solver would let it pass through."""

import math
from typing import Self

from pymunk import Body, Shape, Space, Vec2d

STEEPEST = math.cos(math.radians(55))
"""A surface that is steeper than this is a wall, not a slope."""

_MOST_TRIALS = 64
_ALMOST = 1 - 1e-7
"""A disc whose centre is exactly in line with a polygon's edge may be given a false contact."""


def solid_shapes(body: Body) -> list[Shape]:
    return [shape for shape in body.shapes if not shape.sensor and shape.space is not None]


class Sweep:
    """Tries moves with a body, and puts it back at the end of the `with` block."""

    def __init__(self, space: Space, body: Body) -> None:
        self._space = space
        self._body = body
        self._start = body.position
        self._shapes = solid_shapes(body)
        self.width = max((_extents(shape)[0] for shape in self._shapes), default=0.0)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self._body.position = self._start
        for shape in self._shapes:
            shape.cache_bb()

    def slide(self, move: Vec2d) -> Vec2d:
        """What is left of a move that slides along all in its way."""
        for _ in range(3):  # A corner has two walls, and the third turn confirms.
            hits = self._first_hits(self._start, move)
            if not hits:
                return move
            excess, normal = hits[0]
            move -= normal * excess
        return Vec2d(0, 0)

    def climb(self, move: Vec2d, down: Vec2d) -> Vec2d:
        """A level move, lifted over slopes and cut short at walls."""
        for _ in range(5):  # Two slopes and a wall, or a curve.
            hits = self._first_hits(self._start, move, down)
            if not hits:
                return move
            excess, normal = hits[0]
            if normal.dot(down) >= STEEPEST:
                move -= down * (excess / normal.dot(down))
            else:
                move *= 1 - excess / move.dot(normal)
        return Vec2d(0, 0)

    def drop(self, after: Vec2d, down: Vec2d, reach: float) -> tuple[float, Vec2d] | None:
        """How far the body can sink after a move, and the direction into what stops it within `reach`."""
        landing = None
        for _ in range(3):  # A trial that is deep in the floor may be right through the thin end of a ramp.
            hits = self._first_hits(self._start + after, down * reach)
            if not hits:
                break
            reach, _normal = landing = min((reach - excess / n.dot(down), n) for excess, n in hits)
            if reach < 1e-6 * self.width:
                break
        return landing

    def _first_hits(self, start: Vec2d, move: Vec2d, down: Vec2d | None = None) -> list[tuple[float, Vec2d]]:
        """For each of the first surfaces that a move meets: how far it goes beyond, and the way into it.

        Given `down`, all depth in the ground counts: at a crest, a level move sinks in without heading in.
        """
        body, width, length = self._body, self.width, move.length
        # Trials lie so close together that the body's centre cannot get past a thin wall unnoticed.
        trials = min(_MOST_TRIALS, math.ceil(3 * length / width)) if width else _MOST_TRIALS
        hits = []
        for trial in range(1, trials + 1):
            body.position = start + move * (trial / trials * _ALMOST)
            for shape in self._shapes:
                for hit in self._space.shape_query(shape):
                    if not _blocks(hit.shape, body, width):
                        continue
                    normal, points = hit.contact_point_set.normal, hit.contact_point_set.points
                    # The sign of a distance depends on the kinds of the two shapes.
                    depth = max((abs(point.distance) for point in points), default=0.0)
                    inward = move.dot(normal)
                    excess = depth + inward * (1 - trial / trials)
                    if down is None or normal.dot(down) < STEEPEST:
                        excess = min(inward, excess)
                    if excess > 1e-3 * length:
                        hits.append((excess, normal))
            if hits:
                break
        return hits


def _blocks(shape: Shape, walker: Body, width: float) -> bool:
    """Small loose bodies do not: the solver pushes them aside."""
    if shape.sensor or shape.body is None or shape.body is walker:
        return False
    return shape.body.body_type != Body.DYNAMIC or _extents(shape)[1] > width / 2


def _extents(shape: Shape) -> list[float]:
    """The shorter and the longer side of its bounding box."""
    box = shape.bb
    return sorted((box.right - box.left, box.top - box.bottom))
