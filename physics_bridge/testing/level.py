"""What a drawing's signs are in pymunk."""

import math
import re

from pymunk import BB, Arbiter, Body, Circle, Poly, Shape, ShapeFilter, Space

from eqs.base.checks import Point
from physics_bridge.testing.drawing import Cell, Drawing
from physics_bridge.tilemap import tiles
from physics_bridge.versions import on_collision
from physics_bridge.world import PymunkWorld

_FENCE, _BUSH, _PLATFORM = 1 << 31, 1 << 30, 1 << 29
"""Categories and collision types, far from those that a test would choose for shapes of its own."""
_SLOPES = {"/": [(0, 1), (1, 1), (1, 0)], "\\": [(0, 0), (0, 1), (1, 1)]}
_PLANK = 0.2  # A platform's thickness, in cells.


def build(drawing: Drawing, gravity: Point) -> PymunkWorld:
    """A world with all the scenery but the doors."""
    space, size = Space(), drawing.size
    space.gravity, space.collision_slop = gravity, 0.01 * size
    tiles(space, drawing.rows, size)
    tiles(space, drawing.rows, size, "=", ShapeFilter(categories=_FENCE))
    for bush in tiles(space, drawing.rows, size, "~", ShapeFilter(categories=_BUSH)):
        bush.collision_type = _BUSH
    for sign, corners in _SLOPES.items():
        for c, r in drawing.letters.get(sign, ()):
            space.add(Poly(space.static_body, [((c + x) * size, (r + y) * size) for x, y in corners]))
    for r, row in enumerate(drawing.rows):
        for run in re.finditer("_+", row):
            box = BB(run.start() * size, r * size, run.end() * size, (r + _PLANK) * size)
            platform = Poly.create_box_bb(space.static_body, box)
            platform.collision_type = _PLATFORM
            space.add(platform)
    for shape in space.shapes:
        _roughen(space, shape)
    if "~" in drawing.letters:
        on_collision(space, _BUSH, begin=_let_through)
    if "_" in drawing.letters:
        on_collision(space, _PLATFORM, begin=_hold_from_above)
    everything = ShapeFilter.ALL_MASKS()
    sight, solid = ShapeFilter(mask=everything ^ _FENCE), ShapeFilter(mask=everything ^ _BUSH)
    return PymunkWorld(space, sight=sight, solid=solid, one_way=_PLATFORM)


def disc(space: Space, drawing: Drawing, radius: float, cell: Cell) -> Body:
    body = Body(1, math.inf)
    body.position = drawing.centre(cell)
    space.add(body, _roughen(space, Circle(body, radius)))
    return body


def door(space: Space, drawing: Drawing, cell: Cell) -> Body:
    body = Body(body_type=Body.STATIC)
    body.position = drawing.centre(cell)
    space.add(body, _roughen(space, Poly.create_box(body, (drawing.size, drawing.size))))
    return body


def _roughen(space: Space, shape: Shape) -> Shape:
    """Under gravity, so that a body stays where it stops on a slope."""
    shape.friction = 1.0 if any(space.gravity) else 0.0
    return shape


def _let_through(_arbiter: Arbiter, _space: Space, _data: object) -> bool:
    return False


def _hold_from_above(arbiter: Arbiter, space: Space, _data: object) -> bool:
    return arbiter.normal.dot(space.gravity.normalized()) < -0.5
