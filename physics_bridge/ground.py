"""Driving a pymunk body.

A step moves bodies before it solves contacts, so a velocity set between steps would carry a body through
a door. A force is applied after the move and before the solver, which then has the last word.
"""

import math

from pymunk import Body, Shape, ShapeFilter, Space, Vec2d

from eqs import Thing
from eqs.base.checks import Point
from physics_bridge.bystanders import Bystanders
from physics_bridge.glide import Glider
from physics_bridge.ground_push import FRAME, Pusher
from physics_bridge.sweep import STEEPEST, solid_shapes

_RIPPLE = 0.025
"""A cruising body's speed may sag by this share before a push lifts it as far above."""


class GroundMotor:
    """One body under gravity: by force for a dynamic body, by checked velocity for a kinematic one."""

    def __init__(self, space: Space, thing: Thing) -> None:
        self._space = space
        self._body: Body = thing.body
        self._size = thing.size
        if self._body.body_type == Body.STATIC:
            raise ValueError(f"{thing!r} cannot walk: its body is static, not dynamic or kinematic")
        self._down, self._gravity = self._space.gravity.normalized_and_length()
        self.across: Point | None = (-self._down.y, self._down.x) if self._gravity else None
        self._kinematic = False
        self._step = 0.0
        self._position = self._velocity = self._ahead = self._wanted = (0.0, 0.0)
        self._boost = 0.0
        """Speed added to each push, to make up for what friction and damping take before the next."""
        self._order: tuple[float, float, float, float, Point] | None = None
        """The last push: its direction, the speed wanted, the speed given, and where it took effect."""
        self._pusher = Pusher(self._body)
        self.damped = self._owed = 0.0
        """While it cruises: the share of its speed that damping takes in a tick, and has taken so far."""
        self._upkeep = (0.0, 0.0)
        """The force that would give it that whole speed."""
        self._glider = Glider(self._space, self._body)
        self._bystanders = Bystanders(space, thing)
        self.held_up = False

    @property
    def blocker(self) -> Thing | None:
        return self._bystanders.nearest

    def locate(self) -> tuple[float, float, float, float]:
        body = self._body
        self._position = x, y = body.position
        self._kinematic = body.body_type != Body.DYNAMIC
        self._step = step = self._space.current_time_step
        if self._kinematic:
            return x, y, x, y
        self._velocity = vx, vy = body.velocity
        self._ahead = ahead_x, ahead_y = x + vx * step, y + vy * step
        return x, y, ahead_x, ahead_y

    def drive(self, dx: float, dy: float, speed: float, distance: float, dt: float) -> bool:
        span = dt if dt > self._step else self._step  # A brain may be ticked more often than the space.
        wanted = speed if distance > speed * span else distance / span
        if self._kinematic:
            self._glide(dx, dy, speed, wanted, span)
            return False
        if self.across is not None:
            dx, dy, walled = self._along_ground(dx, dy)
            wanted = self._short_of_actors(dx, dy, speed, wanted, span, self._step)
            if self.held_up:
                self._body.angular_velocity = self._boost = 0.0  # Either would carry it on.

        pusher = self._pusher
        if pusher.settle(self._velocity) and self._order is not None and not pusher.hedged:
            self._learn(self._order, speed, wanted, span)
        self._order = None
        given = wanted + self._boost
        # From standing to full speed takes a frame at least, which bounds the force.
        most = speed * (dt / FRAME if dt < 2 * FRAME else 2.0) + 2 * self._boost
        vx, vy = self._velocity
        if self.across is None:
            change_x, change_y = dx * given - vx, dy * given - vy
        else:
            if walled:
                most = self._gravity * span  # Any more than its weight would drive the body up the wall.
            change = given - (vx * dx + vy * dy)
            change_x, change_y = dx * change, dy * change

        change = math.hypot(change_x, change_y)
        exact = change < 1e-3 * speed
        if exact:
            self._body.activate()  # A slow body would otherwise fall asleep on the way.
        else:
            if change > most:
                change_x, change_y = change_x * most / change, change_y * most / change
            last_step = pusher.step
            pusher.push(change_x, change_y, self._velocity, self._step, span)
            exact = change <= most and pusher.step == last_step
        last, self._wanted = self._wanted, (dx * wanted, dy * wanted)
        if exact and self.across is None and self._may_cruise(last, speed, span):
            return True
        given = (vx + change_x) * dx + (vy + change_y) * dy
        self._order = dx, dy, min(wanted, given), given, self._ahead
        return False

    def _may_cruise(self, last: Point, speed: float, span: float) -> bool:
        """Whether only the space's damping has come between the body and the velocity last wanted."""
        damped = 1 - self._space.damping**span
        allowed = (2e-3 + 1.3 * abs(damped)) * speed
        if self._boost > allowed or math.dist(self._velocity, last) > allowed or damped > 0.2:
            return False
        self.damped, self._owed = damped, 0.0
        if damped:
            self._boost = max(0.0, damped) * math.hypot(*self._wanted) * (1 + self._step / span) / 2
            per_speed = self._body.mass / (max(self._pusher.step, self._step) or span)
            self._upkeep = self._wanted[0] * per_speed, self._wanted[1] * per_speed
        return True

    def cruise(self) -> None:
        self._owed += self.damped
        if self._owed > _RIPPLE:
            share = self._owed + _RIPPLE
            self._owed = -_RIPPLE
            self._pusher.add(self._upkeep[0] * share, self._upkeep[1] * share)

    def _learn(
        self, order: tuple[float, float, float, float, Point], speed: float, wanted: float, span: float
    ) -> None:
        """Set the boost from how far the last push took the body."""
        dx, dy, last_wanted, given, (from_x, from_y) = order
        x, y = self._ahead
        vx, vy = self._velocity
        short = last_wanted - ((x - from_x) * dx + (y - from_y) * dy) / span
        lost = given - (vx * dx + vy * dy)
        boost = min(self._boost + short, lost)
        if boost > self._boost + 0.01 * speed:
            # Only drag is made up for. Leaning harder on an obstacle would end in a lunge when it gives.
            fall = self._gravity * span
            rise = 0.0 if self._obstructed(dx, dy) else speed * max(0.1, span) + fall
            boost = min(boost, self._boost + rise, 2 * speed + 3 * fall)
        if wanted < last_wanted:
            boost *= math.sqrt(wanted / last_wanted)  # A slide's length goes with the square of its speed.
        self._boost = boost if boost > 0 else 0.0

    def _contacts(self) -> list[Point]:
        """The directions from the body into all that it touches."""
        normals: list[Point] = []
        self._body.each_arbiter(lambda arbiter: normals.append(arbiter.normal))
        return normals

    def _obstructed(self, dx: float, dy: float) -> bool:
        return bool(self._contacts()) if self.across is None else self._along_ground(dx, dy)[2]

    def _along_ground(self, dx: float, dy: float) -> tuple[float, float, bool]:
        """The direction turned to follow the ground underfoot, and whether a wall is in the way.

        A level push into a slope adds to its friction, and at 45 degrees jams a rough body for good.
        """
        down_x, down_y = self._down
        walled = False
        grounds = []
        for nx, ny in self._contacts():
            if nx * down_x + ny * down_y >= STEEPEST:
                grounds.append((nx * dx + ny * dy, nx, ny))
            elif nx * dx + ny * dy > STEEPEST:
                walled = True
        if not grounds:
            return dx, dy, walled
        _, nx, ny = max(grounds)
        return *_along(nx, ny, dx, dy), walled

    def _short_of_actors(
        self, dx: float, dy: float, speed: float, wanted: float, span: float, lag: float
    ) -> float:
        """As much of the wanted speed as runs into no actor."""
        allowed = self._bystanders.room(dx, dy, speed, span, lag) / span
        self.held_up = allowed < 0.05 * wanted
        return allowed if allowed < wanted else wanted

    def _glide(self, dx: float, dy: float, speed: float, wanted: float, span: float) -> None:
        if self.across is not None and wanted:
            way_x, way_y = _along(*self._glider.ground, dx, dy)
            level = way_x * dx + way_y * dy
            wanted = level * self._short_of_actors(way_x, way_y, speed, min(speed, wanted / level), span, 0.0)
        self._glider.go(dx, dy, wanted, span)

    def stop(self) -> None:
        body = self._body
        # The game may have added a force of its own since ours, with no step in between.
        still = body.position == self._position and body.velocity == self._velocity
        self._pusher.settle(
            self._velocity, unstepped=still and not self._obstructed(*Vec2d(*self._wanted).normalized())
        )
        if self._kinematic:
            self._glider.stop()
            return
        body.velocity = self._down * body.velocity.dot(self._down)
        if self.across is not None:
            body.angular_velocity = 0.0  # A wheel would roll on.

    def has_room(self, x: float, y: float) -> bool:
        own = solid_shapes(self._body)
        near = self._space.point_query((x, y), 0.95 * self._size, own[0].filter if own else ShapeFilter())
        return not any(_is_wall(hit.shape) for hit in near)

    def gap(self, other: Thing) -> float:
        here, there = self._body.position, other.body.position
        # Each distance runs from one body's surface to the other's centre, so both count the gap.
        return _distance(self._body, there) + _distance(other.body, here) - here.get_distance(there)


def _along(nx: float, ny: float, dx: float, dy: float) -> Point:
    """The direction along the surface with that normal which is nearest to (dx, dy)."""
    return (-ny, nx) if nx * dy - ny * dx > 0 else (ny, -nx)


def _is_wall(shape: Shape) -> bool:
    return not shape.sensor and shape.body is not None and shape.body.body_type == Body.STATIC


def _distance(body: Body, point: Point) -> float:
    shapes = solid_shapes(body) or [shape for shape in body.shapes if shape.space is not None]
    for shape in shapes:
        shape.cache_bb()  # The game may have moved the body since the last step.
    distances = (shape.point_query(point).distance for shape in shapes)
    return min(distances, default=body.position.get_distance(point))
