"""A space's bodies and shapes as plain data, kept in step at a cost that follows what has changed."""

import itertools
import math
from collections.abc import Callable, Container, Sequence
from typing import Any

import numpy as np
from pymunk import Body, Circle, Poly, Segment, Shape, ShapeFilter, Space

from eqs.base import checks
from eqs.base.compiled import Floats, Ints, kernel
from eqs.saving.ledger import Cells, put
from physics_bridge.journal import Journal
from physics_bridge.mirror import batch_poses, core_of, corners_of, pose_columns
from physics_bridge.recording.archive import Writer
from physics_bridge.versions import shapes_of

_TYPES = {"static": Body.STATIC, "kinematic": Body.KINEMATIC, "dynamic": Body.DYNAMIC}
_NAMES = {number: name for name, number in _TYPES.items()}
POSE = 5
"""Its numbers: x, y, angle, vx and vy."""


def describe_body(body: Body, space: Space) -> dict[str, Any]:
    kind, inside = _NAMES[body.body_type], body.space is space
    if kind == "dynamic":
        return {"type": kind, "inside": inside, "mass": body.mass, "moment": body.moment}
    return {"type": kind, "inside": inside}


def make_body(told: dict[str, Any]) -> Body:
    """Its numbers are checked, as pymunk aborts the process on a mass that it dislikes."""
    if told["type"] != "dynamic":
        return Body(body_type=_TYPES[told["type"]])
    return Body(
        checks.not_negative("mass", told["mass"]),
        checks.not_negative("moment", told["moment"], infinite=True),
    )


def describe_shape(shape: Shape) -> dict[str, Any] | None:
    """None for one whose numbers are not finite, which no query sees."""
    if core_of(shape) is None:
        return None
    return {
        "type": "circle"
        if isinstance(shape, Circle)
        else "segment"
        if isinstance(shape, Segment)
        else "poly",
        "points": [[x, y] for x, y in corners_of(shape)],
        "radius": shape.radius,
        "sensor": shape.sensor,
        "filter": list(shape.filter),
        "collision_type": shape.collision_type,
        "friction": max(shape.friction, 0.0),
        "elasticity": max(shape.elasticity, 0.0),
    }


def make_shape(told: dict[str, Any], body: Body) -> Shape:
    first, *others = (checks.point("a corner", point) for point in told["points"])
    radius = checks.number("radius", told["radius"])
    shape: Shape
    if told["type"] == "circle":
        shape = Circle(body, radius, first)
    elif told["type"] == "segment":
        shape = Segment(body, first, others[0], radius)
    else:
        shape = Poly(body, [first, *others], radius=radius)
    shape.sensor, shape.filter = bool(told["sensor"]), ShapeFilter(*told["filter"])
    shape.collision_type = told["collision_type"]
    for name in ("friction", "elasticity"):
        setattr(shape, name, checks.not_negative(name, told[name], infinite=True))
    return shape


def pose_of(body: Body) -> list[float]:
    return [*body.position, body.angle, *body.velocity]


def set_pose(body: Body, pose: Sequence[float]) -> None:
    x, y, angle, vx, vy = pose
    body.angle, body.position, body.velocity = angle, (x, y), (vx, vy)
    if body.space is not None and math.isfinite(x + y + angle):
        body.space.reindex_shapes_for_body(body)


class SpaceWatch:
    """Writes the bodies that are in a space or are those of `things`, with their shapes and poses."""

    def __init__(self, space: Space, things: Callable[[], Container[Body]], writer: Writer) -> None:
        self.numbers: dict[Body, int] = {}
        """Each is also the row of its pose, so those of bodies that have gone are used again."""
        self.rows = 0
        self._free: list[int] = []
        self._by_id: dict[int, int] = {}
        self._space, self._things, self._writer = space, things, writer
        self._journal = Journal(space)
        self._journal.changed.update(dict.fromkeys([*space.bodies, *space.shapes]))
        self._serials = itertools.count(1)
        self._shapes: dict[Body, dict[Shape, int]] = {}
        self._body_of: dict[Shape, Body] = {}
        self._outside: dict[Body, None] = {}  # No journal hears of their shapes.
        self._ids: bytes | None = None
        # The numbers of the bodies in the order of `batch_poses`, then of the unlisted.
        self._listed: Ints = np.empty(0, np.int64)
        self._unlisted: list[Body] = []

    def take(self) -> None:
        journal = self._journal
        if journal.changed or journal.leaving or self._outside:
            journal.settle()
            changed, journal.changed = journal.changed | self._outside, {}
            journal.departing.clear()
            for body in [member for member in changed if isinstance(member, Body)]:
                changed.update(dict.fromkeys(self._body(body)))
            for shape in [member for member in changed if isinstance(member, Shape)]:
                self._shape(shape)
        space = self._space
        self._writer.put("space", [*space.gravity, space.collision_slop, space.damping])

    def take_joints(self) -> None:
        """Only those that keep two bodies from colliding, as routes pass what the walker carries."""
        joined = ((joint.a, joint.b) for joint in self._space.constraints if not joint.collide_bodies)
        pairs = ([self.numbers.get(body) for body in pair] for pair in joined)
        self._writer.put("joints", [pair for pair in pairs if None not in pair])

    def note(self, body: Body) -> None:
        """Look at a body now. No journal hears of a new mass, or of its becoming a thing's."""
        for shape in self._body(body):
            self._shape(shape)

    def _body(self, body: Body) -> list[Shape]:
        """Returns those of its shapes that need a look."""
        inside, was_outside = body.space is self._space, self._outside.pop(body, False) is None
        if not (inside or body in self._things()):
            if body in self.numbers:
                for shape in list(self._shapes[body]):
                    self._forget(shape)
                self._writer.drop(f"body/{self.numbers[body]}")
                self._free.append(self.numbers.pop(body))
                del self._shapes[body], self._by_id[body.id]
                self._ids = None
            return []
        if new := body not in self.numbers:
            self.numbers[body] = self._by_id[body.id] = self._free.pop() if self._free else self.rows
            self.rows, self._shapes[body] = max(self.rows, len(self.numbers)), {}
        if not inside:
            self._outside[body] = None
        self._writer.put(f"body/{self.numbers[body]}", describe_body(body, self._space))
        if inside and not (new or was_outside):
            return []
        self._ids = None
        return [*self._shapes[body], *shapes_of(body)]

    def _shape(self, shape: Shape) -> None:
        body = shape.body
        if body is not None and body not in self.numbers and body.space is self._space:
            return self.note(body)
        counts = body in self.numbers and (shape.space is self._space or body in self._outside)
        told = describe_shape(shape) if counts else None
        if shape in self._body_of and (told is None or self._body_of[shape] is not body):
            self._forget(shape)
        if told is not None and body is not None:
            if shape not in self._body_of:
                self._body_of[shape], self._shapes[body][shape] = body, next(self._serials)
            self._writer.put(f"shape/{self._shapes[body][shape]}", {**told, "body": self.numbers[body]})
        return None

    def _forget(self, shape: Shape) -> None:
        self._writer.drop(f"shape/{self._shapes[self._body_of.pop(shape)].pop(shape)}")

    def enter_poses(self, cells: Cells, start: int) -> None:
        """From `start` on, the cells have room for `rows` poses."""
        ids, floats = batch_poses(self._space)
        if ids != self._ids:
            listed = [self._by_id.get(each, -1) for each in np.frombuffer(ids, np.uintp).tolist()]
            missing = set(self._by_id.values()).difference(listed)
            self._unlisted = (
                [body for body in self.numbers if self.numbers[body] in missing] if missing else []
            )
            self._ids, self._listed = (
                ids,
                np.array([*listed, *map(self.numbers.get, self._unlisted)], np.int64),
            )
        if self._unlisted:
            poses = np.empty((len(self._unlisted), POSE))
            poses[:, pose_columns()] = list(map(pose_of, self._unlisted))
            floats += poses.tobytes()
        _enter_poses(cells, start, self._listed, np.frombuffer(bytearray(floats)), pose_columns())


@kernel
def _enter_poses(cells: Cells, start: int, rows: Ints, floats: Floats, columns: Ints) -> None:
    for i in range(len(rows)):
        for k in range(POSE if rows[i] >= 0 else 0):
            put(cells, start + rows[i] * POSE + k, floats[i * POSE + columns[k]])
