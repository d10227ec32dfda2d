"""Moving and turning the game's bodies."""

import math
from itertools import pairwise
from typing import Any

from eqs.base.checks import Point
from eqs.geometry.geometry import Figure
from eqs.things.thing import Thing
from eqs.view.layers.scenery import is_static, outline
from eqs.view.paint.camera import Camera
from eqs.world import World

_NEAR = 10  # Pixels. A thing may be tiny on the screen, or have no shape at all.


def body_at(world: World, camera: Camera, pixel: Point) -> Any:
    """The body to take hold of there: a thing's, one that can move, or a lone static shape's."""
    world.refresh()
    gaps = {thing: math.dist(camera.to_screen(thing.position), pixel) for thing in world.things}
    if near := [thing for thing, gap in gaps.items() if gap <= _NEAR]:
        return min(near, key=gaps.__getitem__).body
    point = camera.to_world(pixel)
    for figure in sorted(world.geometry.figures(point, point), key=lambda each: not each.actor):
        if _is_loose(world, figure) and _encloses(outline(figure.core, camera), pixel):
            return figure.body
    return None


def _is_loose(world: World, figure: Figure) -> bool:
    body = figure.body
    if body in world.roster.by_body or not is_static(body):
        return True
    return len(body.shapes) == 1 and body is not figure.shape.space.static_body


def _encloses(edge: list[Point], pixel: Point) -> bool:
    x, y = pixel
    sides = [(x1 - x0) * (y - y0) - (y1 - y0) * (x - x0) for (x0, y0), (x1, y1) in pairwise(edge)]
    return min(sides) >= -1e-6 or max(sides) <= 1e-6


class Drag:
    """A body in hand. It is dragged, or with `turning` it turns to the pointer."""

    def __init__(self, world: World, body: Any, point: Point, turning: bool) -> None:
        self.body = body
        self.thing = world.roster.by_body.get(body)
        self._turning = turning
        self._position: Point = tuple(body.position)
        self._offset = self._position[0] - point[0], self._position[1] - point[1]
        # An actor faces the pointer. Anything else keeps the angle to it that it was taken at.
        self._twist = 0.0
        if self.thing is None or self.thing.team is None:
            self._twist = (self.thing.facing if self.thing else body.angle) - self._bearing(point)

    def pull(self, point: Point) -> None:
        if self._turning:
            put(self.body, self.thing, self._position, self._bearing(point) + self._twist)
        else:
            put(self.body, self.thing, (point[0] + self._offset[0], point[1] + self._offset[1]))

    def _bearing(self, point: Point) -> float:
        return math.atan2(point[1] - self._position[1], point[0] - self._position[0])


def put(body: Any, thing: Thing | None, position: Point, facing: float | None = None) -> None:
    """Set a body down at rest, where the physics engine finds it too."""
    if facing is not None and facing != (thing.facing if thing else body.angle):
        angle, body.angle = body.angle, facing
        if thing is not None and thing.facing != facing:  # Its facing was set apart from its body's.
            body.angle, thing.facing = angle, facing
    body.position = position
    if not is_static(body):
        body.velocity, body.angular_velocity = (0, 0), 0
    if body.space is not None:
        body.space.reindex_shapes_for_body(body)
