"""A pymunk space, mirrored in the geometry's tables."""

import functools
import math
import threading
from collections.abc import Collection
from typing import Any

import numpy as np
from pymunk import Body, Circle, Poly, Segment, Shape, Space, Vec2d, batch

from eqs.base import checks
from eqs.base.checks import Point
from eqs.base.compiled import Ints
from eqs.base.tolerance import FAR
from eqs.geometry.cores import Core, hull
from eqs.geometry.shapes import Motion, ShapeSet, TrackedBody
from physics_bridge import journal

_MOTIONS: dict[int, Motion] = {Body.STATIC: "static", Body.KINEMATIC: "kinematic", Body.DYNAMIC: "dynamic"}
_FIELDS = (
    batch.BodyFields.BODY_ID | batch.BodyFields.POSITION | batch.BodyFields.ANGLE | batch.BodyFields.VELOCITY
)


class Mirror:
    """`eqs.geometry.physics.Physics` for pymunk.

    A shape has a row while it is no sensor and both it and its body are in the space.
    """

    def __init__(self, space: Space) -> None:
        self.space = space
        self.shapes = ShapeSet()
        self._journal = journal.Journal(space)
        self.departing: Collection[Body] = self._journal.departing
        self._tracked: dict[Body, TrackedBody] = {}
        self._rows: dict[Shape, int] = {}
        self._slot_of_id: dict[int, int] = {}
        self._outside: dict[Body, TrackedBody] = {}  # Things whose bodies have yet to enter the space.
        self._unread = True
        self._ids = self._floats = b""
        self._moves = -1
        self._slots: Ints | None = None
        self._unlisted: list[Body] = []

    @property
    def gravity(self) -> Point:
        return self.space.gravity

    @property
    def slop(self) -> float:
        return self.space.collision_slop

    def adopt(self, body: Body, actor: bool, blocks: bool | None) -> int:
        checks.instance("body", body, Body, "pymunk.Body()")
        if body.space is not None and body.space is not self.space:
            raise ValueError(f"body is in another space than this world's: {body!r}")
        tracked = self._track(body)
        tracked.role = actor, blocks
        self._journal.changed[body] = None
        return tracked.slot

    def can_turn(self, body: Body) -> bool:
        return body.body_type == Body.DYNAMIC and body.moment < math.inf

    def disown(self, body: Body) -> None:
        self._tracked[body].role = None
        self._journal.changed[body] = None

    def take_departed(self) -> list[Body]:
        self._journal.settle()
        departed = [body for body, gone in self._journal.departing.items() if gone]
        for body in departed:
            del self._journal.departing[body]
        return departed

    def read_shapes(self) -> None:
        if self._journal.changed or self._journal.leaving or self._unread:
            self._read_changes()
        for body, tracked in self._outside.items():  # No journal hears of their shapes.
            if (outline := _solid_cores(body)) != tracked.outside:
                tracked.outside = outline
                self.shapes.classify(tracked, _MOTIONS[body.body_type])

    def refresh(self, poll: bool = True) -> None:
        self.read_shapes()
        if not (poll or self.shapes.unplaced or self._moves != journal.moves):
            return
        self._moves = journal.moves
        ids, floats = _read_poses(self.space)
        if ids != self._ids or self._slots is None:
            self._slots, self._unlisted = self._match(ids)
            self._ids, self._floats = ids, b""
        if self._unlisted:
            poses = np.empty((len(self._unlisted), len(_pose_columns())))
            poses[:, _pose_columns()] = [
                (*body.position, body.angle, *body.velocity) for body in self._unlisted
            ]
            floats += poses.tobytes()
        if floats != self._floats or self.shapes.unplaced:
            self._floats = floats
            self.shapes.move(self._slots, np.frombuffer(bytearray(floats)), _pose_columns())

    def _track(self, body: Body, slot: int | None = None) -> TrackedBody:
        if body not in self._tracked:
            self._tracked[body] = self.shapes.add_body(body, slot)
        return self._tracked[body]

    def _read_changes(self) -> None:
        self._journal.settle()
        changed, self._journal.changed = self._journal.changed, {}
        if self._unread:
            changed, self._unread = dict.fromkeys([*self.space.shapes, *self._tracked]), False
        touched: dict[TrackedBody, None] = {}
        shapes = {member: None for member in changed if isinstance(member, Shape)}
        for body in (member for member in changed if isinstance(member, Body)):
            shapes.update(dict.fromkeys(body.shapes))
            if body in self._tracked:
                touched[self._tracked[body]] = None
        for shape in shapes:
            if shape in self._rows:
                touched[self.shapes.remove_shape(self._rows.pop(shape))] = None
            if tracked := self._read(shape):
                touched[tracked] = None
        for tracked in touched:
            self._review(tracked)

    def _read(self, shape: Shape) -> TrackedBody | None:
        body = shape.body
        if shape.space is not self.space or body is None or body.space is not self.space or shape.sensor:
            return None
        if (core := core_of(shape)) is None:
            return None
        tracked = self._track(body)
        static = body.body_type == Body.STATIC
        self._rows[shape] = self.shapes.add_shape(shape, tracked, core, shape.filter, static)
        return tracked

    def _review(self, tracked: TrackedBody) -> None:
        body = tracked.source
        self._outside.pop(body, None)
        self._slots, tracked.outside = None, ()
        if tracked.role is None and not tracked.cores:
            del self._tracked[body]
            self._slot_of_id.pop(body.id, None)
            return self.shapes.remove_body(tracked)
        self._slot_of_id[body.id] = tracked.slot
        if body.space is not self.space:
            self._outside[body] = tracked
        return self.shapes.classify(tracked, _MOTIONS[body.body_type])

    def _match(self, ids: bytes) -> tuple[Ints, list[Body]]:
        """The slot, or -1, of each body that pymunk listed, followed by those of ours that it did not.

        It lists no body outside the space, nor, within a step, one that the step has woken.
        """
        bodies = self.shapes.bodies
        slots = [self._slot_of_id.get(each, -1) for each in np.frombuffer(ids, np.uintp).tolist()]
        missing = [] if len(slots) - slots.count(-1) == len(bodies) else sorted(bodies.keys() - set(slots))
        return np.array(slots + missing, np.int64), [bodies[slot].source for slot in missing]

    def __getstate__(self) -> dict[str, Any]:
        """A copy reads its own space afresh; only the things' slots must stay the same."""
        self._journal.settle()
        things = [each for _, each in sorted(self.shapes.bodies.items()) if each.role]
        return {
            "space": self.space,
            "things": [(each.source, each.slot, each.role) for each in things],
            # pymunk copies a shape with its body, but a body without its shapes.
            "outside": [shape for each in things for shape in each.source.shapes if shape.space is None],
            "departed": [body for body, gone in self._journal.departing.items() if gone],
        }

    def __setstate__(self, state: dict[str, Any]) -> None:
        Mirror.__init__(self, state["space"])
        for body, slot, role in state["things"]:
            self._track(body, slot).role = role
        self._journal.departing.update(dict.fromkeys(state["departed"], True))


def corners_of(shape: Shape) -> list[Vec2d]:
    """In its body's frame, as pymunk has them."""
    if isinstance(shape, Circle):
        return [shape.offset]
    if isinstance(shape, Segment):
        return [shape.a, shape.b]
    return shape.get_vertices() if isinstance(shape, Poly) else []


def core_of(shape: Shape) -> Core | None:
    """In its body's frame. None for a shape whose numbers are not finite."""
    corners = [(x, y) for x, y in corners_of(shape)]
    if not corners or not sum(abs(x) + abs(y) for x, y in corners) + abs(shape.radius) < FAR:
        return None
    # The hull mends clockwise, repeated and collinear vertices, all of which pymunk lets through.
    return Core(hull(corners), max(shape.radius, 0.0))


def _solid_cores(body: Body) -> tuple[Core, ...]:
    return tuple(filter(None, (core_of(shape) for shape in body.shapes if not shape.sensor)))


class _Buffers(threading.local):
    """pymunk never frees a Buffer, so all worlds share one for each thread."""

    def __init__(self) -> None:
        self.buffer = batch.Buffer()


_buffers = _Buffers()


def _read_poses(space: Space) -> tuple[bytes, bytes]:
    """The bodies' ids and poses. As bytes they are copies, and comparing them is quick."""
    buffer = _buffers.buffer
    buffer.clear()
    batch.get_space_bodies(space, _FIELDS, buffer)
    return buffer.int_buf()[:], buffer.float_buf()[:]


@functools.cache
def _pose_columns() -> Ints:
    """Where x, y, angle, vx and vy are among a body's floats, which differs between pymunk's versions."""
    space, body = Space(), Body(body_type=Body.KINEMATIC)
    body.position, body.angle, body.velocity = (0, 1), 2, (3, 4)
    space.add(body)
    return np.argsort(np.frombuffer(_read_poses(space)[1]))
