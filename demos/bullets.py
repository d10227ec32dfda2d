"""Bullets as real bodies. They are small enough to be clutter, so no query needs to be told of them."""

from pymunk import Body, ShapeFilter, Space, Vec2d

from demos.bodies import add_disc
from eqs import Thing

_MASS = 0.01
_ANY = ShapeFilter()


class Bullets:
    """All that are in flight. One flies straight until it hits something, so a level needs outer walls."""

    def __init__(self, space: Space, radius: float, speed: float, filter: ShapeFilter = _ANY) -> None:
        self.filter = filter
        self.space = space
        self.radius = radius
        self.speed = speed
        self.flying: dict[Body, Thing] = {}
        """Each bullet, and who fired it."""

    def fire(self, shooter: Thing, angle: float) -> None:
        way = Vec2d(1, 0).rotated(angle)
        body = add_disc(self.space, shooter.position + way * (shooter.size + self.radius), self.radius, _MASS)
        for shape in body.shapes:
            shape.filter = self.filter
        body.velocity = way * self.speed
        body.force = -self.space.gravity * _MASS
        self.flying[body] = shooter

    def land(self) -> list[tuple[Thing, Body]]:
        """Call after each step. Removes the bullets that hit, and returns each shooter and body hit."""
        hits = []
        for body, shooter in list(self.flying.items()):
            (shape,) = body.shapes
            touched = [hit.shape.body for hit in self.space.shape_query(shape) if not hit.shape.sensor]
            if struck := [other for other in touched if other and other is not shooter.body]:
                hits += [(shooter, other) for other in struck]
                self.space.remove(body, shape)
                del self.flying[body]
            else:
                body.force = -self.space.gravity * _MASS
        return hits
