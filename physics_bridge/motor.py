"""Driving pymunk's bodies, all at once where that is quicker."""

import math
from typing import Any

import numpy as np
from pymunk import Body, batch

from eqs.base.checks import Point
from eqs.base.compiled import Ints
from eqs.base.tables import grown
from eqs.steering.surroundings import pair
from eqs.steering.table import Walkers
from physics_bridge import push
from physics_bridge.mirror import Mirror, read_bodies
from physics_bridge.versions import may_have_handlers

_FRAME = 1 / 60
"""The length of step to reckon with until one has been seen."""
_FIELDS = (push.FORCE, batch.BodyFields.FORCE), (push.VELOCITY, batch.BodyFields.VELOCITY)
_NO_PAIRS = np.zeros(0, np.int64)
_NO_PUSH = np.zeros((), push.PUSH).item()
# Through a body, each use would also pass its `__getattr__` or `__setattr__`.
_FORCE, _VELOCITY, _MASS, _TYPE = (vars(Body)[name] for name in ("force", "velocity", "mass", "body_type"))


class PymunkMotors:
    """`eqs.steering.motors.Motors`: by force for a dynamic body, and by velocity for a kinematic one."""

    def __init__(self, mirror: Mirror) -> None:
        self._mirror = mirror
        self._pushes = np.zeros(0, push.PUSH)
        self._writes = np.zeros(0, push.WRITE)
        self._rows: Ints = np.zeros(0, np.int64)
        self._step = 0.0
        """How long the first step after an update has lately been. A force lasts for that one only."""
        self._passed = 0.0
        self._hedged = False
        """The last force was sized for a longer step than it got, so its falling short says nothing of drag."""
        self.probe = self._sleepy = False
        self._doze = math.inf
        self._pairs: Ints = _NO_PAIRS
        self._calls = -1

    def mass(self, body: Body) -> float:
        kind = _TYPE.fget(body)
        if kind == Body.STATIC:
            raise ValueError(f"{body!r} cannot walk: it is static, not dynamic or kinematic")
        mass: float = _MASS.fget(body)
        return mass if kind == Body.DYNAMIC and mass < math.inf else 0.0

    def start(self, walkers: Walkers, slot: int) -> None:
        self._pushes = grown(self._pushes, len(walkers))
        self._pushes[slot] = _NO_PUSH
        self._calls = -1

    def timing(self, dt: float, resumed: bool) -> tuple[float, float]:
        (first, passed), self._mirror.steps = self._mirror.steps, (0.0, 0.0)
        if first == passed == dt == self._step and not resumed:  # As in nearly every frame.
            self._hedged, self._passed = False, dt
            return dt, dt
        # A force that is sized for too short a step hurls the body, so a shorter step is believed only by degrees.
        if resumed:
            first = self._mirror.space.current_time_step
            self._step = max(first, self._step or min(dt, _FRAME)) if first else max(dt, _FRAME)
            passed = min(passed, dt)
        self._hedged = first < 0.9 * self._step
        if first and not resumed:
            self._step = max(first, self._step / 2)
        self._passed = passed
        return max(dt, self._step, min(passed, 3 * dt)), self._step

    def drive(self, walkers: Walkers, slots: Ints, span: float, gravity: Point) -> None:
        space, shapes = self._mirror.space, self._mirror.shapes
        if len(self._writes) < 3 * len(slots) or len(self._rows) < len(walkers):
            self._pushes, self._rows = grown(self._pushes, len(walkers)), grown(self._rows, len(walkers))
            self._writes = grown(self._writes, 3 * len(slots))
        x, y = gravity
        count, kinds = push.plan_writes(
            walkers,
            self._pushes,
            slots,
            shapes.poses,
            self._writes,
            self._step,
            span,
            self._passed,
            self._hedged,
            self._doze,
            x,
            y,
        )
        if not count:
            return
        writes = self._writes[:count]
        # A batch write wakes every sleeping body, and then loses its place among them.
        if count > 4 + len(shapes.bodies) // 40 and not self._sleepy:
            for kind, field in _FIELDS:
                if kinds & 1 << kind:
                    buffer = read_bodies(space, field)
                    push.write_batch(
                        writes, kind, self._mirror.listed, self._rows, np.frombuffer(buffer.float_buf())
                    )
                    batch.set_space_bodies(space, field, buffer)
            if kinds < 1 << push.SPIN:
                return
            writes = writes[writes["kind"] >= push.SPIN]
        for slot, kind, x, y in writes.tolist():
            body = shapes.bodies[slot].source
            if kind == push.VELOCITY:
                _VELOCITY.fset(body, (x, y))
            elif kind == push.SPIN:
                body.angular_velocity = x
            elif kind == push.WEIGH:
                walkers[slot]["mass"] = self.mass(body) if body.body_type != Body.STATIC else 0.0
            elif body not in self._mirror.outside:
                their_x, their_y = _FORCE.fget(body)
                _FORCE.fset(body, (their_x + x, their_y + y))

    def stop(self, walkers: Walkers, slot: int, body: Body, left: Point | None = None) -> None:
        stepped = bool(self._mirror.steps[1])
        force_x, force_y = (0.0, 0.0) if stepped else self._pushes.item(slot)[:2]
        if (force_x or force_y) and any(force := _FORCE.fget(body)):
            _FORCE.fset(body, force - (force_x, force_y))
        if _TYPE.fget(body) != Body.STATIC:
            vx, vy = _VELOCITY.fget(body)
            vx, vy, spins = push.left_over(walkers, self._pushes, slot, vx, vy, stepped)
            _VELOCITY.fset(body, left or (vx, vy))
            if spins or (left and walkers[slot]["mass"]):  # A wheel would roll on.
                body.angular_velocity = 0.0

    def passes(self, walkers: Walkers) -> Ints:
        """No event tells of the space's joints, handlers and sleep, so they are read every few calls."""
        self._calls += 1
        if self._calls % 4 and not self._mirror.newly_let_through:
            return self._pairs
        mirror, space = self._mirror, self._mirror.space
        self.probe, self._doze = may_have_handlers(space), space.sleep_time_threshold / 2
        self._sleepy |= self._doze < math.inf
        if not mirror.let_through and not space.constraints:
            self._pairs = _NO_PAIRS
        elif self._pairs is _NO_PAIRS or mirror.newly_let_through or self._calls % 24 == 0:
            self._pairs = self._read_pairs()
        mirror.newly_let_through = False
        return self._pairs

    def _read_pairs(self) -> Ints:
        mirror, passing = self._mirror, self._mirror.let_through
        pairs: list[tuple[Any, Any]] = [
            (joint.a, joint.b) for joint in mirror.space.constraints if not joint.collide_bodies
        ]
        for bodies in list(passing):
            if self._may_touch(*bodies):
                pairs.append(bodies)
            else:
                del passing[bodies]
        slots = [(mirror.slot_of(a), mirror.slot_of(b)) for a, b in pairs]
        return np.array(sorted(pair(a, b) for a, b in slots if a >= 0 and b >= 0), np.int64)

    def _may_touch(self, a: Body, b: Body) -> bool:
        """A handler's word holds for one meeting. Routes go round scenery whatever it says."""
        slots, sizes = (self._mirror.slot_of(a), self._mirror.slot_of(b)), self._mirror.shapes.sizes
        if min(slots) < 0 or not all(self._mirror.shapes.bodies[slot].role for slot in slots):
            return False
        return bool(math.dist(a.position, b.position) < 2 * (sizes[slots[0]] + sizes[slots[1]]))

    @property
    def damping(self) -> float:
        return self._mirror.space.damping
