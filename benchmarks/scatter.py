"""A level of scattered shapes at a fixed density, with agents on its free ground."""

import math
from random import Random

from pymunk import Body, Circle, Poly, Segment, Shape, ShapeFilter, Space, Transform, Vec2d

RADIUS = 0.4
WALLS, ACTORS = 0b01, 0b10
_AREA_EACH = 36


class Level:
    def __init__(self, shapes: int, seed: int) -> None:
        self.random = Random(seed)
        self.side = math.sqrt(_AREA_EACH * shapes)
        self.space = Space()
        self.space.collision_slop = 0
        for make in self.random.choices([self._box, self._pillar, self._fence], [8, 1, 1], k=shapes):
            shape = make(self.anywhere(), self.random.uniform(0, math.pi))
            shape.filter = ShapeFilter(categories=WALLS)
            self.space.add(shape)

    def _box(self, at: Vec2d, angle: float) -> Shape:
        x, y = self._size(), self._size()
        pose = Transform.translation(*at) @ Transform.rotation(angle)
        return Poly(self.space.static_body, [(x, y), (-x, y), (-x, -y), (x, -y)], pose)

    def _pillar(self, at: Vec2d, angle: float) -> Shape:
        return Circle(self.space.static_body, self._size(), at)

    def _fence(self, at: Vec2d, angle: float) -> Shape:
        return Segment(self.space.static_body, at, at + Vec2d(3 * self._size(), 0).rotated(angle), 0)

    def _size(self) -> float:
        return self.random.uniform(0.25, 1.5)

    def anywhere(self) -> Vec2d:
        return Vec2d(self.random.random(), self.random.random()) * self.side

    def is_free(self, point: Vec2d) -> bool:
        return not self.space.point_query(point, 1, ShapeFilter())

    def free_point(self) -> Vec2d:
        return next(filter(self.is_free, iter(self.anywhere, None)))

    def add_agent(self) -> Body:
        """In a filter group of its own, so that pymunk's queries can leave it out."""
        body = Body(1, math.inf)
        body.position = self.free_point()
        shape = Circle(body, RADIUS)
        shape.filter = ShapeFilter(group=len(self.space.bodies) + 1, categories=ACTORS)
        self.space.add(body, shape)
        return body

    def threat_to(self, body: Body) -> tuple[float, float]:
        around = iter(lambda: body.position + Vec2d(14, 0).rotated(self.random.uniform(0, math.tau)), None)
        x, y = next(filter(self.is_free, around))
        return x, y

    def in_sight_of(self, body: Body, distance: float) -> Vec2d:
        walls = ShapeFilter(mask=WALLS)
        while True:
            point = body.position + Vec2d(distance, 0).rotated(self.random.uniform(0, math.tau))
            if self.is_free(point) and not self.space.segment_query_first(body.position, point, 0, walls):
                return point
            distance *= 0.999
