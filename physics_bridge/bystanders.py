"""Under gravity there is no way round another actor, so a walker must stop short of it."""

import math
from operator import attrgetter
from typing import Any

from pymunk import BB, Circle, Shape, Space, Vec2d

from eqs import Thing
from physics_bridge.mirror import corners_of
from physics_bridge.sweep import solid_shapes

_LOOK = 0.2
"""Seconds between looks for the actors that are near enough to matter."""
_BERTH = 0.05
"""The gap that it keeps, as a share of its size."""
_GRAZE = 0.1
"""Closing on a shape at less than this share of the speed is only brushing past."""
_DISTANCE = attrgetter("distance")


class Bystanders:
    """The actors that one walker's shapes would collide with."""

    def __init__(self, space: Space, walker: Thing) -> None:
        self._space, self._world = space, walker.world
        self._body = walker.body
        self._size = walker.size
        self._look_in = 0.0
        self.nearest: Thing | None = None
        self._near: list[tuple[Shape, Shape, Thing, float]] = []
        """A shape of ours, one of an actor's, that actor, and the distance at which the two could touch."""

    def room(self, dx: float, dy: float, speed: float, span: float, lag: float) -> float:
        """How far it may go along (dx, dy) in `span` seconds that begin after a step of `lag`."""
        self._look_in -= span
        if self._look_in <= 0:
            self._look(2 * speed * (_LOOK + span + lag))
        room = math.inf
        for own, shape, actor, contact in self._near:
            body, other = self._body, actor.body
            here = body.position
            if shape.space is None or math.dist(here, other.position) > contact + 2 * speed * (span + lag):
                continue
            gap, normal = _separation(own, shape, here)
            closing = normal.x * dx + normal.y * dy
            if closing > _GRAZE:
                receding = other.velocity.dot(normal)
                gap += (receding - body.velocity.dot(normal)) * lag + min(receding, 0.0) * span
                self.nearest = actor
                room = min(room, max(0.0, gap - _BERTH * self._size) / closing)
        return room

    def _look(self, reach: float) -> None:
        body, things = self._body, self._world.roster.by_body
        self._look_in = _LOOK
        self._near = []
        box = BB.newForCircle(body.position, self._size + reach)
        carried = {body, *(end for joint in body.constraints for end in (joint.a, joint.b))}
        for own in solid_shapes(body):
            for shape in self._space.bb_query(box, own.filter):
                actor = None if shape.sensor or shape.body in carried else things.get(shape.body)
                if actor is not None and actor.team is not None:
                    self._near.append((own, shape, actor, (1 + _BERTH) * self._size + actor.size))


def _separation(own: Shape, other: Shape, centre: Vec2d) -> tuple[float, Vec2d]:
    """The gap between two convex shapes, and its direction from ours, whose body is at `centre`."""
    if isinstance(own, Circle):
        gap, normal = _from_corners(own, other, -1)
    elif isinstance(other, Circle):
        gap, normal = _from_corners(other, own, 1)
    else:
        gap, normal = min(_from_corners(own, other, -1), _from_corners(other, own, 1))
    # Once they touch, a corner may lie on either of two faces.
    return (gap, normal) if gap > 1e-9 else (0.0, -other.point_query(centre).gradient)


def _from_corners(shape: Any, to: Shape, sign: int) -> tuple[float, Vec2d]:
    """The least gap from a rounded corner of one shape to another, and that one's normal times `sign`."""
    body = shape.body
    nearest = min(
        (to.point_query(body.local_to_world(corner)) for corner in corners_of(shape)), key=_DISTANCE
    )
    return nearest.distance - shape.radius, nearest.gradient * sign
