"""Platform levels, for the side view's trials and tests.

Whatever a stage's own units, all that goes in and comes out is in pixels with y up.
"""

import math
from itertools import pairwise
from random import Random
from typing import Any

from pymunk import Arbiter, Body, Circle, Poly, Segment, Shape, Space, Vec2d

from eqs import Gait, Thing
from eqs.base.checks import Point
from physics_bridge import PymunkWorld
from physics_bridge.versions import on_collision

GRAVITY = 900.0
ONE_WAY = 7
VIEWS = {"pixels": ((1, 0), (0, -1)), "metres": ((1 / 32, 0), (0, 1 / 32)), "askew": ((6, 8), (-8, 6))}
"""Where one pixel across and one pixel up go."""


class Stage:
    """A space with gravity, its world, and a game loop. `handler` is the one that makes platforms one-way."""

    def __init__(
        self, view: str = "pixels", rate: int = 60, substeps: int = 1, handler: str = "begin"
    ) -> None:
        self.across, self.up = (Vec2d(*way) for way in VIEWS[view])
        self.unit, self.rate, self.substeps = self.up.length, rate, substeps
        self.space = Space()
        self.space.gravity = -GRAVITY * self.up
        self.space.collision_slop = 0.01 if view == "metres" else 0.1 * self.unit
        on_collision(self.space, ONE_WAY, **{handler: self._hold_from_above})
        self.world = PymunkWorld(self.space, one_way=ONE_WAY)
        self.world.budget = None

    def _hold_from_above(self, arbiter: Arbiter, *_: object) -> bool:
        return bool(arbiter.normal.dot(self.up) > 0.5 * self.unit)

    def at(self, x: float, y: float) -> Vec2d:
        return self.across * x + self.up * y

    def pixels(self, point: Any) -> Point:
        vector = Vec2d(*point) / self.unit**2
        return vector.dot(self.across), vector.dot(self.up)

    def _add(self, shape: Shape, friction: float = 1.0, one_way: bool = False) -> Shape:
        shape.friction, shape.collision_type = friction, ONE_WAY * one_way
        self.space.add(shape)
        return shape

    def poly(self, *corners: Point, one_way: bool = False, body: Body | None = None) -> Shape:
        return self._add(
            Poly(body or self.space.static_body, [self.at(*each) for each in corners]), 1.0, one_way
        )

    def box(self, x0: float, y0: float, x1: float, y1: float, **options: Any) -> Shape:
        return self.poly((x0, y0), (x1, y0), (x1, y1), (x0, y1), **options)

    def line(self, a: Point, b: Point, radius: float = 0.0, one_way: bool = False) -> Shape:
        shape = Segment(self.space.static_body, self.at(*a), self.at(*b), radius * self.unit)
        return self._add(shape, 1.0, one_way)

    def body(
        self,
        x: float,
        feet: float,
        form: str = "box",
        kind: int = Body.DYNAMIC,
        size: Point = (24, 48),
        friction: float = 0.7,
        mass: float = 1.0,
    ) -> Body:
        """A box, a capsule, a disc, a wheel (a disc that rolls) or a figure (a box whose origin is at its feet)."""
        width, height = size[0], size[0] if form in ("disc", "wheel") else size[1]
        radius = width / 2 * self.unit
        body = Body(mass, mass * radius**2 / 2 if form == "wheel" else math.inf, kind)
        body.position = self.at(x, feet if form == "figure" else feet + height / 2)
        self.space.add(body)
        if form == "box":
            corners = [self.at(u * width / 2, h * height / 2) for u in (-1, 1) for h in (-1, 1)]
            self._add(Poly(body, corners), friction)
        elif form == "figure":
            self.box(-width / 2, 0, width / 2, height, body=body).friction = friction
        elif form == "capsule":
            end = self.at(0, (height - width) / 2)
            self._add(Poly(body, [-end, end], radius=radius), friction)
        else:
            self._add(Circle(body, radius), friction)
        return body

    def gait(self, speed: float = 120, **options: Any) -> Gait:
        lengths = {
            name: options.pop(name) * self.unit
            for name in ("accel", "step", "jump", "drop")
            if name in options
        }
        return Gait(speed * self.unit, **lengths, **options)

    def actor(
        self, x: float, feet: float = 0, gait: Gait | None = None, team: str = "guards", **body: Any
    ) -> Thing:
        return self.world.add(self.body(x, feet, **body), team=team, gait=gait or self.gait())

    def frame(self) -> None:
        for _ in range(self.substeps):
            self.space.step(1 / self.rate / self.substeps)
        self.world.update(1 / self.rate)


def furnish(stage: Stage, draw: Random, columns: int = 5, rows: int = 3) -> list[tuple[float, float, float]]:
    """Ground with pits, stairs and ramps under rows of platforms. Returns each flat top's ends and height."""
    tops, x, height = [], 0.0, 0.0
    while x < 160 * columns:
        end = x + draw.uniform(70, 220)
        if draw.random() < 0.3:  # Of tiles.
            end = x + 32 * (count := math.ceil((end - x) / 32))
            for tile in range(count):
                stage.box(x + 32 * tile, -90, x + 32 * tile + 32, height)
        else:
            stage.box(x, -90, end, height)
        tops.append((x, end, height))
        x, then = end, draw.choice(["pit", "pit", "ledge", "ramp", "stairs"])
        other = draw.uniform(-40, 40)
        if then == "pit":
            x += draw.uniform(30, 130)
        elif then == "ramp":
            x += abs(other - height) * draw.uniform(0.8, 3) + 1
            stage.poly((end, -90), (end, height), (x, other), (x, -90))
        elif then == "stairs":
            for stair in range(1, count := math.ceil(abs(other - height) / 6) + 1):
                stage.box(x, -90, x := x + 14, height + (other - height) * stair / count)
        height = other
    for row in range(rows):
        for column in range(columns):
            left, top = 160 * column + draw.uniform(0, 90), 85 + 75 * row + draw.uniform(-25, 25)
            right, make = (
                left + draw.uniform(30, 130),
                draw.choice(["solid", "solid", "one way", "one way", "line"]),
            )
            if make == "line":
                stage.line((left, top - 2), (right, top - 2), 2)
            else:
                stage.box(left, top - draw.uniform(6, 20), right, top, one_way=make == "one way")
            tops.append((left, right, top))
            if make == "solid" and draw.random() < 0.3:
                at, crate = draw.uniform(left, right - 24), draw.uniform(15, 50)
                stage.box(at, top, at + 24, top + crate)
                tops.append((at, at + 24, top + crate))
    return tops


def roughen(stage: Stage, draw: Random, tops: list[tuple[float, float, float]]) -> None:
    """Put hills of `Segment`s and loose crates on some of the wide tops that `furnish` gave, but not on the first."""
    for left, right, top in tops[1:]:
        luck = draw.random() if right - left > 90 else 1
        if luck < 0.2 and top < 50:
            height, radius = draw.uniform(5, 20), draw.choice([0, 1, 3])
            hill = [
                (left + (right - left) * k / 8, top + height * math.sin(math.pi * k / 8) ** 2)
                for k in range(9)
            ]
            for a, b in pairwise(hill):
                stage.line(a, b, radius)
        elif luck < 0.3 and top < 50:
            size = draw.uniform(16, 36)
            crate = stage.body(draw.uniform(left + 25, right - 25), top, size=(size, size), mass=2)
            crate.moment = 2 * (size * stage.unit) ** 2 / 6
