"""A space's bodies and shapes as tables, kept current at a cost that follows what has changed."""

import math
from collections import defaultdict, deque
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np

from eqs.base.compiled import Bools, Floats, Ints, Matrix
from eqs.base.tables import grown
from eqs.geometry.cores import Core, corner_rows, reach
from eqs.geometry.index import Tree
from eqs.geometry.placing import follow, place
from eqs.geometry.tables import CORNER, POSE, SHAPE, Corners, Level, Shapes, signed

Motion = Literal["static", "kinematic", "dynamic"]
_EMPTY_BOX = (math.inf, math.inf, -math.inf, -math.inf)
_SLOTS_AT_REST = 64  # A run in slices may still hold a slot that was freed just now.


@dataclass(eq=False, slots=True)
class TrackedBody:
    source: Any
    """The engine's own body."""
    slot: int
    role: tuple[bool, bool | None] | None = None
    """Of a thing's body: whether it is an actor, and its `blocks`."""
    cores: dict[int, Core] = field(default_factory=dict)
    """Its shapes in its own frame, by their rows."""
    outside: tuple[Core, ...] = ()
    """The same, while it has yet to enter the space."""
    restless: bool = False
    """A static body that has moved once is likely to again."""

    @property
    def outline(self) -> tuple[Core, ...]:
        return tuple(self.cores.values()) or self.outside


class ShapeSet:
    """Static shapes end up in the still tree. A change or a move takes one to the loose tree, so that the
    still one stands. Changes reach `level` with the next `move`."""

    level: Level

    def __init__(self) -> None:
        self.revision = 0
        self.unplaced = True
        self.bodies: dict[int, TrackedBody] = {}
        self.sources: list[Any] = []
        """The engine's own shapes, by row."""
        self.poses: Matrix = np.zeros((0, len(POSE)))
        self.sizes: Floats = np.zeros(0)
        self.found: Ints = np.zeros(0, np.int64)
        """Room for a kernel to gather every shape."""
        self._moved: Bools = np.zeros(0, np.bool_)
        self._still_counts: Ints = np.zeros(0, np.int64)  # Each body's shapes in the still tree.
        self._shapes: Shapes = np.zeros(0, SHAPE)
        self._corners: Corners = np.zeros(0, CORNER)
        self._local: Corners = np.zeros(0, CORNER)  # The same corners, in their bodies' frames.
        self._still, self._loose = Tree(), Tree()
        self._settling: dict[int, None] = {}  # The loose rows that could be still.
        self._free_slots: deque[int] = deque()
        self._free_rows: list[int] = []
        self._free_corners: defaultdict[int, list[int]] = defaultdict(list)  # Runs of corners, by length.
        self._slots_used = self._corners_used = 0

    def add_body(self, source: Any, slot: int | None = None) -> TrackedBody:
        """A copy of a world asks for its things' old slots, in rising order."""
        if slot is None:
            slot = self._free_slots.popleft() if len(self._free_slots) > _SLOTS_AT_REST else self._slots_used
        if slot >= self._slots_used:
            self._free_slots.extend(range(self._slots_used, slot))
            self._slots_used = used = slot + 1
            self.poses, self.sizes = grown(self.poses, used), grown(self.sizes, used)
            self._moved, self._still_counts = grown(self._moved, used), grown(self._still_counts, used)
        self.bodies[slot] = TrackedBody(source, slot)
        return self.bodies[slot]

    def remove_body(self, body: TrackedBody) -> None:
        del self.bodies[body.slot]
        self._free_slots.append(body.slot)

    def add_shape(
        self, source: Any, body: TrackedBody, core: Core, filter: tuple[int, int, int], static: bool
    ) -> int:
        self._touch()
        count = len(core.corners)
        if self._free_corners[count]:
            first = self._free_corners[count].pop()
        else:
            first, self._corners_used = self._corners_used, self._corners_used + count
            self._corners, self._local = (
                grown(self._corners, first + count),
                grown(self._local, first + count),
            )
        if not self._free_rows:
            known, self._shapes = len(self._shapes), grown(self._shapes, len(self._shapes) + 1)
            self._shapes[known:] = self._free_row()
            self._free_rows += reversed(range(known, len(self._shapes)))
            self.sources += [None] * len(self._free_rows)
        row = self._free_rows.pop()
        group, categories, mask = filter
        self._local[first : first + count] = corner_rows(core)
        self._shapes[row] = (
            *_EMPTY_BOX, core.radius, 0, math.inf, first, count, body.slot, signed(group), categories, mask,
            0, 0, self.revision,
        )  # fmt: skip
        self.sources[row], body.cores[row] = source, core
        self._loose.add(row)
        if static and not body.restless:
            self._settling[row] = None
        return row

    def remove_shape(self, row: int) -> TrackedBody:
        self._touch()
        shape = self._shapes[row]
        body = self.bodies[int(shape["body"])]
        if row in self._still.leaf_of:
            self._still.remove(row)
            self._still_counts[body.slot] -= 1
        else:
            self._loose.remove(row)
            self._settling.pop(row, None)
        self._free_corners[len(body.cores.pop(row).corners)].append(int(shape["first"]))
        self._shapes[row], self.sources[row] = self._free_row(), None
        self._free_rows.append(row)
        return body

    def classify(self, body: TrackedBody, motion: Motion) -> None:
        """Bring what follows from a body's role and shapes up to date: its size, and whom it blocks."""
        self._touch()
        if body.role is None and motion == "static":  # It needs no size, and may hold a whole level.
            return
        self.sizes[body.slot] = size = reach(body.outline)
        actor, blocks = body.role or (False, None)
        if blocks is None:
            bulk = math.inf if actor or motion == "static" else size
        else:
            bulk, actor = math.inf if blocks else -1.0, False
        for row in body.cores:
            shape = self._shapes[row]
            shape["bulk"], shape["actor"], shape["stamp"] = bulk, actor, self.revision
            shape["kinematic"] = motion == "kinematic" and bulk == size

    def move(self, slots: Ints, floats: Floats, columns: Ints) -> None:
        """Take a pose for each of `slots` but -1. `columns` says where x, y, angle, vx and vy are in it."""
        self._touch()
        if follow(floats, columns, slots, self.poses, self._moved, self._still_counts):
            for slot in np.flatnonzero(self._moved & (self._still_counts > 0)).tolist():
                self._loosen(self.bodies[slot])
        bodies = self.poses, self.sizes, self._moved
        place(self._shapes, self._loose.rows(), self._local, self._corners, *bodies, self.revision)
        if not self._still.nodes.size or len(self._settling) > 32 + len(self._still.leaf_of) // 4:
            self._settle()
        self._loose.fit(self._shapes)
        self.level = Level(self._shapes, self._corners, self.sizes, self._still.nodes, self._loose.nodes)
        self.found = grown(self.found, len(self._shapes))
        self.unplaced = False

    def _touch(self) -> None:
        if not self.unplaced:
            self.revision += 1
            self.unplaced = True

    def _free_row(self) -> tuple[float, ...]:
        return (*_EMPTY_BOX, 0, 0, -1, 0, 0, -1, 0, 0, 0, 0, 0, self.revision)

    def _loosen(self, body: TrackedBody) -> None:
        body.restless = True
        self._still_counts[body.slot] = 0
        for row in body.cores:
            self._settling.pop(row, None)
            if row in self._still.leaf_of:
                self._still.remove(row)
                self._loose.add(row)

    def _settle(self) -> None:
        """Rebuild the still tree with the static shapes that have gathered in the loose one."""
        for row in self._settling:
            self._loose.remove(row)
            self._still.add(row)
        np.add.at(self._still_counts, self._shapes["body"][list(self._settling)], 1)
        self._settling = {}
        self._still.fit(self._shapes)
