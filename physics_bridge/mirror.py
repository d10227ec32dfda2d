"""A pymunk space, mirrored in the geometry's tables."""

import functools
import math
import threading
from collections.abc import Collection, Iterable
from typing import Any

import numpy as np
from pymunk import Body, Circle, Poly, Segment, Shape, Space, Vec2d, batch

from eqs.base import checks
from eqs.base.compiled import Ints, kernel
from eqs.base.tables import grown
from eqs.base.tolerance import FAR
from eqs.geometry.cores import Core, hull
from eqs.geometry.shapes import Motion, ShapeSet, TrackedBody
from eqs.geometry.tables import ANGLE, POSE, VX, Y
from physics_bridge import journal
from physics_bridge.versions import shapes_of

_MOTIONS: dict[int, Motion] = {Body.STATIC: "static", Body.KINEMATIC: "kinematic", Body.DYNAMIC: "dynamic"}
_SCATTER = 0x2545F4914F6CDD1D  # Any odd number with its bits well mixed.
_POLLED_FOR_ONE, _POLLED_FOR_NOTHING = 25, 125
"""In bodies polled: the time that it takes to read one pose alone, and to begin a poll."""
_POSITION, _ANGLE = (vars(Body)[name].fget for name in ("position", "angle"))  # Past a body's `__getattr__`.
_POSE_SIZE = len(POSE)
_FIELDS = (
    batch.BodyFields.BODY_ID | batch.BodyFields.POSITION | batch.BodyFields.ANGLE | batch.BodyFields.VELOCITY
)


class Mirror(journal.Journal):
    """`eqs.geometry.physics.Physics` for pymunk: a journal that acts on its own notes.

    A shape has a row while it is no sensor and both it and its body are in the space.
    """

    def __init__(self, space: Space, one_way: frozenset[int]) -> None:
        super().__init__(space)
        self._one_way, self._columns = one_way, pose_columns()
        self.shapes = ShapeSet()
        self._tracked: dict[int, TrackedBody] = {}  # By the body's id, as the journal names it.
        self._rows: dict[Shape, tuple[TrackedBody, int]] = {}
        self._body_ids: Ints = np.zeros(0, np.int64)  # By slot; 0 for a free one.
        self._poses: Any = None  # Those of the shapes, flat, in the form that Python writes quickest.
        self.outside: dict[Body, TrackedBody] = {}  # Things whose bodies have yet to enter the space.
        self._unread = True
        self.listed: Ints = np.zeros(0, np.int64)
        """The slot, or -1, of each body in the order of pymunk's batches, as of the last refresh."""
        self._ids: bytes | None = None  # pymunk's own ids of those.
        self._unlisted: list[TrackedBody] = []
        self._stirred: object = None  # The journal's dict when all was current; None calls for a poll.
        self._moves = 0  # The journal's count at that time.
        self._most_alone = 0  # From this many poses or velocities, a poll is quicker than reading each.
        self._glanced_in, self._glances = journal.stirred, 0  # Poses read singly since that dict began.

    def adopt(self, body: Body, actor: bool, blocks: bool | None) -> int:
        checks.instance("body", body, Body, "pymunk.Body()")
        if body.space is not None and body.space is not self.space:
            raise ValueError(f"body is in another space than this world's: {body!r}")
        tracked = self._track(body)
        tracked.role = actor, blocks
        self.changed[body] = None
        return tracked.slot

    def can_turn(self, body: Body) -> bool:
        return body.body_type == Body.DYNAMIC and body.moment < math.inf

    def is_slippery(self, body: Body) -> bool:
        return body.body_type == Body.DYNAMIC and all(shape.friction < 0.1 for shape in body.shapes)

    def joined(self, body: Body) -> list[int]:
        if not self.space.constraints:
            return []
        joints = (
            each for each in body.constraints if not each.collide_bodies and each in self.space.constraints
        )
        others = (each.b if each.a is body else each.a for each in joints)
        return [
            slot for other in others if other.body_type != Body.STATIC and (slot := self.slot_of(other)) >= 0
        ]

    def slot_of(self, body: Body) -> int:
        """-1 for a body that has had no shapes here and is no thing's."""
        return tracked.slot if (tracked := self._tracked.get(id(body))) else -1

    def disown(self, body: Body) -> None:
        self._tracked[id(body)].role = None
        self.changed[body] = None

    def take_departed(self) -> list[Body]:
        self.settle()
        departed = [body for body, gone in self.departing.items() if gone]
        for body in departed:
            del self.departing[body]
        return departed

    def sensors(self) -> list[Core]:
        cores = (
            (core_of(shape), shape.body)
            for shape in self.space.shapes
            if shape not in self._rows and shape.sensor
        )
        return [
            Core(tuple(map(body.local_to_world, core.corners)), core.radius)
            for core, body in cores
            if core and body
        ]

    def read_shapes(self) -> None:
        if self.changed or self.leaving or self._unread:
            self._read_changes()
        for body, tracked in self.outside.items():  # No journal hears of their shapes.
            if (outline := _solid_cores(body)) != tracked.outside:
                tracked.outside = outline
                self.shapes.edits += 1
                self.shapes.classify(tracked, _MOTIONS[body.body_type])

    def follow(self) -> bool:
        stirred = journal.stirred
        if stirred is not self._stirred or journal.unwatched or self.changed:
            return False
        if stirred:
            if len(stirred) >= self._most_alone:
                return False
            journal.stirred = self._stirred = {}
            self._moves = journal.moves
            while stirred:  # Another thread's setter may still add to it.
                key, angle = stirred.popitem()
                if tracked := self._tracked.get(key):
                    # The position has to be read, as a turn about an off-centre mass moves it.
                    poses, row, self.shapes.moved = self._poses, tracked.slot * _POSE_SIZE, True
                    poses[row], poses[row + Y] = _POSITION(tracked.source)
                    poses[row + ANGLE] = _ANGLE(tracked.source) if angle is None else angle
                elif tracked := self._tracked.get(-key):
                    self.shapes.poses[tracked.slot, VX:], self.shapes.moved = tracked.source.velocity, True
        return True

    def read_poses(self, slots: Collection[int]) -> None:
        if self._unread:
            return self.refresh()
        if self.changed:
            self._read_changes()
        if self._glanced_in is not journal.stirred:
            self._glanced_in, self._glances = journal.stirred, 0
        self._glances += 2 * len(slots)
        if self._glances >= self._most_alone:
            return self._poll()
        return self._read_poses(map(self.shapes.bodies.__getitem__, slots))

    def refresh(self, poll: bool = True, actors: bool = True) -> None:
        if self.changed or self.leaving or self._unread or self.outside:
            self.read_shapes()
        if (poll or self._moves != journal.moves or self._stirred is None) and not self.follow():
            self._poll()
        shapes = self.shapes
        if shapes.moved or shapes.unplaced or (actors and shapes.lagging):
            shapes.place(actors)

    def _read_poses(self, bodies: Iterable[TrackedBody]) -> None:
        for tracked in bodies:
            body, self.shapes.moved = tracked.source, True
            self.shapes.poses[tracked.slot] = *body.position, body.angle, *body.velocity

    def _poll(self) -> None:
        """Read every body's pose."""
        if journal.stirred:
            journal.stirred = {}
        self._moves, self._stirred = journal.moves, journal.stirred
        buffer = read_bodies(self.space, _FIELDS)
        if (ids := buffer.int_buf()[:]) != self._ids:
            self._ids, (self.listed, self._unlisted) = ids, self._match(ids)
            self._most_alone = (len(self.listed) + _POLLED_FOR_NOTHING) // _POLLED_FOR_ONE
        self.shapes.take_poses(self.listed, np.frombuffer(buffer.float_buf()), self._columns)
        if self._unlisted:
            self._read_poses(self._unlisted)

    def _track(self, body: Body, slot: int | None = None) -> TrackedBody:
        if (tracked := self._tracked.get(id(body))) is None:
            self._tracked[id(body)] = tracked = self.shapes.add_body(body, slot)
            self._body_ids, self._poses = (
                grown(self._body_ids, tracked.slot + 1),
                self.shapes.poses.ravel().data,
            )
            self._body_ids[tracked.slot], self._ids, self._stirred = body.id, None, None
        return tracked

    def _read_changes(self) -> None:
        if self.leaving:
            self.settle()
        changed, self.changed = self.changed, {}
        if self._unread:
            bodies = (tracked.source for tracked in self._tracked.values())
            changed, self._unread = dict.fromkeys([*self.space.shapes, *bodies]), False
        elif not changed:
            return
        touched: dict[TrackedBody, None] = {}
        shapes: dict[Any, bool | None] = changed.copy()
        for body in changed:
            if isinstance(body, Body):
                self._stirred = None  # It may have joined pymunk's list, or lost its velocity with its type.
                del shapes[body]
                shapes.update(dict.fromkeys(shapes_of(body)))
                if id(body) in self._tracked:
                    touched[self._tracked[id(body)]] = None
        for shape, only_filter in shapes.items():
            if known := self._rows.get(shape):
                if only_filter and self.shapes.refilter(known[1], shape.filter):
                    continue
                del self._rows[shape]
                self.shapes.remove_shape(*known)
                touched[known[0]] = None
            if tracked := self._read(shape):
                touched[tracked] = None
        self.shapes.write()
        for tracked in touched:
            self._review(tracked)

    def _read(self, shape: Shape) -> TrackedBody | None:
        body = shape.body
        if shape.space is not self.space or body is None or body.space is not self.space or shape.sensor:
            return None
        points, radius = _points_of(shape), shape.radius
        if not points or not sum(map(abs, points), abs(radius)) < FAR:
            return None
        tracked = self._track(body)
        one_way = bool(self._one_way) and shape.collision_type in self._one_way
        static = body.body_type == Body.STATIC
        row = self.shapes.add_shape(shape, tracked, points, radius, shape.filter, static, one_way)
        self._rows[shape] = tracked, row
        return tracked

    def _review(self, tracked: TrackedBody) -> None:
        body, is_outside = tracked.source, tracked.source.space is not self.space
        self.outside.pop(body, None)
        tracked.outside = ()
        if tracked.role is None and not tracked.rows and is_outside:
            del self._tracked[id(body)]
            self._body_ids[tracked.slot], self._ids, self._stirred = 0, None, None
            return self.shapes.remove_body(tracked)
        if is_outside:
            self.outside[body] = tracked
        return self.shapes.classify(tracked, _MOTIONS[body.body_type])

    def _match(self, ids: bytes) -> tuple[Ints, list[TrackedBody]]:
        """The slot, or -1, of each body that pymunk listed, and those of ours that it did not.

        It lists no body outside the space, nor, within a step, one that the step has woken.
        """
        bodies, slots = self.shapes.bodies, np.frombuffer(ids, np.uintp).astype(np.int64)
        if _find_slots(
            self._body_ids, np.empty(4 << len(self._body_ids).bit_length(), np.int64), slots
        ) == len(bodies):
            return slots, []
        return slots, [bodies[slot] for slot in bodies.keys() - set(slots.tolist())]

    def __getstate__(self) -> dict[str, Any]:
        """A copy reads its own space afresh; only the things' slots must stay the same."""
        self.settle()
        things = [each for _, each in sorted(self.shapes.bodies.items()) if each.role]
        return {
            "space": self.space,
            "one_way": self._one_way,
            "things": [(each.source, each.slot, each.role) for each in things],
            # pymunk copies a shape with its body, but a body without its shapes.
            "outside": [shape for each in things for shape in shapes_of(each.source) if shape.space is None],
            "settings": (self.gravity, self.slop),  # The space may be whole only later.
            "steps": self.steps,
            "let_through": self.let_through,
            "departed": [body for body, gone in self.departing.items() if gone],
        }

    def __setstate__(self, state: dict[str, Any]) -> None:
        Mirror.__init__(self, state["space"], state["one_way"])
        self._copied_shapes = state["outside"]  # In pymunk 6, a body does not keep its shapes alive.
        for body, slot, role in state["things"]:
            self._track(body, slot).role = role
        self.departing.update(dict.fromkeys(state["departed"], True))
        self.gravity, self.slop = state["settings"]
        self.steps, self.let_through = state["steps"], state["let_through"]


def corners_of(shape: Shape) -> list[Vec2d]:
    """In its body's frame, as pymunk has them."""
    if isinstance(shape, Circle):
        return [shape.offset]
    if isinstance(shape, Segment):
        return [shape.a, shape.b]
    return shape.get_vertices() if isinstance(shape, Poly) else []


def _points_of(shape: Shape) -> list[float]:
    points: list[float] = []
    for corner in corners_of(shape):
        points.extend(corner)
    return points


def core_of(shape: Shape) -> Core | None:
    """In its body's frame. None for a shape whose numbers are not finite."""
    corners = corners_of(shape)
    if not corners or not sum(abs(x) + abs(y) for x, y in corners) + abs(shape.radius) < FAR:
        return None
    return Core(hull(corners), max(shape.radius, 0.0))


def _solid_cores(body: Body) -> tuple[Core, ...]:
    return tuple(filter(None, (core_of(shape) for shape in shapes_of(body) if not shape.sensor)))


class _Buffers(threading.local):
    """pymunk never frees a Buffer, so all worlds share one for each thread."""

    def __init__(self) -> None:
        self.buffer = journal.OwnBuffer()


_buffers = _Buffers()


def read_bodies(space: Space, fields: batch.BodyFields) -> batch.Buffer:
    """Those fields of every body, in a buffer that the next call overwrites."""
    buffer = _buffers.buffer
    buffer.clear()
    batch.get_space_bodies(space, fields, buffer)
    return buffer


def batch_poses(space: Space) -> tuple[bytes, bytes]:
    """The bodies' ids and poses. As bytes they are copies, and comparing them is quick."""
    buffer = read_bodies(space, _FIELDS)
    return buffer.int_buf()[:], buffer.float_buf()[:]


@functools.cache
def pose_columns() -> Ints:
    """Where x, y, angle, vx and vy are among a body's floats, which differs between pymunk's versions."""
    space, body = Space(), Body(body_type=Body.KINEMATIC)
    body.position, body.angle, body.velocity = (0, 1), 2, (3, 4)
    space.add(body)
    return np.argsort(np.frombuffer(read_bodies(space, _FIELDS).float_buf()))


@kernel
def _find_slots(known: Ints, hashed: Ints, ids: Ints) -> int:
    """Put each id's place among the `known`, or -1, in its stead. Returns how many were found."""
    last, found = len(hashed) - 1, 0
    for i in range(len(hashed)):
        hashed[i] = -1
    for slot in range(len(known)):
        if known[slot]:
            at = (known[slot] * _SCATTER >> 24) & last
            while hashed[at] >= 0:
                at = (at + 1) & last
            hashed[at] = slot
    for i in range(len(ids)):
        at = (ids[i] * _SCATTER >> 24) & last
        while hashed[at] >= 0 and known[hashed[at]] != ids[i]:
            at = (at + 1) & last
        ids[i] = hashed[at]
        found += ids[i] >= 0
    return found
