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
        self._sleepy = False
        self._pairs: Ints = _NO_PAIRS
        self._pairs_age = 0

    def mass(self, body: Body) -> float:
        kind = body.body_type
        if kind == Body.STATIC:
            raise ValueError(f"{body!r} cannot walk: it is static, not dynamic or kinematic")
        return body.mass if kind == Body.DYNAMIC and body.mass < math.inf else 0.0

    def start(self, walkers: Walkers, slot: int) -> None:
        self._pushes = grown(self._pushes, len(walkers))
        self._pushes[slot] = 0
        self._pairs_age = 0

    def timing(self, dt: float, resumed: bool) -> tuple[float, float]:
        journal = self._mirror.journal
        first, passed = journal.steps
        journal.steps = 0.0, 0.0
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
        doze = space.sleep_time_threshold / 2
        self._sleepy |= doze < math.inf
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
            doze,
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
                body.velocity = x, y
            elif kind == push.SPIN:
                body.angular_velocity = x
            elif kind == push.WEIGH:
                walkers[slot]["mass"] = self.mass(body) if body.body_type != Body.STATIC else 0.0
            elif body.space is space:
                their_x, their_y = body.force
                body.force = their_x + x, their_y + y

    def stop(self, walkers: Walkers, slot: int, body: Body, left: Point | None = None) -> None:
        row, stepped = self._pushes[slot], bool(self._mirror.journal.steps[1])
        if not stepped and (row["force_x"] or row["force_y"]) and any(body.force):
            body.force -= float(row["force_x"]), float(row["force_y"])
        if body.body_type != Body.STATIC:
            body.velocity = left or push.left_over(walkers, self._pushes, slot, *body.velocity, stepped)
            if walkers[slot]["turn_rate"] or (left and walkers[slot]["mass"]):  # A wheel would roll on.
                body.angular_velocity = 0.0

    def passes(self, walkers: Walkers) -> Ints:
        mirror = self._mirror
        passing, joints = mirror.journal.let_through, mirror.space.constraints
        if not passing and not joints:
            return _NO_PAIRS
        self._pairs_age -= 1
        if self._pairs_age < 0 or mirror.journal.newly_let_through:  # No event tells of joints.
            self._pairs_age, mirror.journal.newly_let_through = 24, False
            pairs: list[tuple[Any, Any]] = [
                (joint.a, joint.b) for joint in joints if not joint.collide_bodies
            ]
            for bodies in list(passing):
                if self._may_touch(*bodies):
                    pairs.append(bodies)
                else:
                    del passing[bodies]
            slots = [(mirror.slot_of(a), mirror.slot_of(b)) for a, b in pairs]
            self._pairs = np.array(sorted(pair(a, b) for a, b in slots if a >= 0 and b >= 0), np.int64)
        return self._pairs

    def _may_touch(self, a: Body, b: Body) -> bool:
        """A handler's word holds for one meeting. Routes go round scenery whatever it says."""
        slots, sizes = (self._mirror.slot_of(a), self._mirror.slot_of(b)), self._mirror.shapes.sizes
        if min(slots) < 0 or not all(self._mirror.shapes.bodies[slot].role for slot in slots):
            return False
        return bool(math.dist(a.position, b.position) < 2 * (sizes[slots[0]] + sizes[slots[1]]))

    @property
    def probe(self) -> bool:
        return may_have_handlers(self._mirror.space)

    @property
    def damping(self) -> float:
        return self._mirror.space.damping
