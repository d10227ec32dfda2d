"""The pymunk side of a level and its characters."""

from collections.abc import Sequence

from pymunk import BB, Body, Circle, Poly, ShapeFilter, Space, Vec2d

from physics_bridge import tiles

_GRIP = 0.3  # The share of the missing speed that one step makes up.
_WATER = 1 << 31  # A category.
SEES_OVER_WATER = ShapeFilter(mask=ShapeFilter.ALL_MASKS() ^ _WATER)


def add_level(space: Space, rows: Sequence[str], margin: float) -> None:
    """Its walls and water, and solid rock for `margin` all round: what lies beyond the edge is no place to hide."""
    tiles(space, rows)
    tiles(space, rows, solid="W", filter=ShapeFilter(categories=_WATER))
    width, height, far = len(rows[0]), len(rows), margin
    sides = [(-far, -far, width + far, 0), (-far, height, width + far, height + far)]
    sides += [(-far, 0, 0, height), (width, 0, width + far, height)]
    space.add(*(Poly.create_box_bb(space.static_body, BB(*side)) for side in sides))


def add_disc(space: Space, position: tuple[float, float], radius: float, mass: float = 1.0) -> Body:
    """A round body that never spins."""
    body = Body(mass, float("inf"))
    body.position = position
    space.add(body, Circle(body, radius))
    return body


def steer(body: Body, velocity: tuple[float, float], dt: float) -> None:
    """Push towards a velocity. Setting it would carry the body through doors, which a force never does."""
    body.force += (Vec2d(*velocity) - body.velocity) * body.mass * _GRIP / dt
