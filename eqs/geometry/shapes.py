"""A space's bodies and shapes as tables, kept current at a cost that follows what has changed."""

import functools
from collections import defaultdict, deque
from collections.abc import Sequence
from operator import itemgetter
from typing import Any, Literal

import numpy as np

from eqs.base.compiled import Floats, Ints, Matrix
from eqs.base.tables import grown
from eqs.geometry import placing
from eqs.geometry.cores import Core, reach
from eqs.geometry.index import Tree
from eqs.geometry.tables import ANGLE, CORNER, POSE, SHAPE, Corners, Level, Shapes, signed

Motion = Literal["static", "kinematic", "dynamic"]
_BLOCKS = {"static": placing.ALWAYS, "kinematic": placing.WHILE_STILL, "dynamic": placing.BY_SIZE}
_CORE = itemgetter(*map((SHAPE.names or ()).index, ("first", "count", "radius")))
_SLOTS_AT_REST = 64  # A run in slices may still hold a slot that was freed just now.


@functools.lru_cache(maxsize=64)
def _shared(outline: tuple[Core, ...]) -> tuple[Core, ...]:
    """A crowd's bodies are alike, and one copy of their outline stays in the processor's cache."""
    return outline


class TrackedBody:
    __slots__ = ("_outline", "_shapes", "outside", "restless", "role", "rows", "slot", "source")

    def __init__(self, shapes: "ShapeSet", source: Any, slot: int) -> None:
        self.source = source
        """The engine's own body."""
        self.slot = slot
        self.role: tuple[bool, bool | None] | None = None
        """Of a thing's body: whether it is an actor, and its `blocks`."""
        self.rows: dict[int, tuple[int, int]] = {}
        """Its shapes' rows, each with where its corners begin and how many it has room for."""
        self.outside: tuple[Core, ...] = ()
        """Its shapes, while it has yet to enter the space."""
        self.restless = False
        """A static body that has moved once is likely to again."""
        self._shapes = shapes
        self._outline: tuple[Core, ...] = ()

    @property
    def outline(self) -> tuple[Core, ...]:
        """Its shapes in its own frame, in the order of its `rows`."""
        if not self._outline:
            self._outline = _shared(tuple(map(self._shapes.core, self.rows)))
        return self._outline or self.outside


class ShapeSet:
    """Static shapes end up in the still tree. A change or a move takes one to the loose tree, so that the
    still one stands.

    After adding and removing shapes, call `write` and then `classify` their bodies. Changes reach `level` with
    the next `place`.
    """

    # With this many attributes and no slots, Python would look each one up in a dict.
    __slots__ = (
        *("level", "revision", "still_revision", "edits", "reshaped", "unplaced", "moved", "lagging"),
        *("bodies", "sources", "poses", "sizes", "found", "_placed", "_still_counts", "_shapes", "_corners"),
        *("_local", "_still", "_loose", "_settling", "_free_slots", "_free_rows", "_free_corners"),
        *("_slots_used", "_corners_used", "_freed", "_numbers", "_outlines", "_hull"),
        *("_tables", "_counted_to", "_worn_at"),
    )
    level: Level
    _tables: placing.Tables

    def __init__(self) -> None:
        self.revision = 0
        self.still_revision = 0
        """The last at which a row entered or left the still tree. Any other change is to a loose row, or frees one."""
        self.edits = 0
        """How often shapes or roles have changed, as opposed to poses."""
        self.reshaped: dict[int, None] = {}
        """The slots of things whose shapes or roles have changed, for the roster to take."""
        self.unplaced = True
        self.moved = False
        """Whether a pose has changed since the last `place`."""
        self.lagging = False
        self.bodies: dict[int, TrackedBody] = {}
        self.sources: list[Any] = []
        """The engine's own shapes, by row."""
        self.poses: Matrix = np.zeros((0, len(POSE)))
        self.sizes: Floats = np.zeros(1)  # The last row is no body's, so the slot -1 has no size.
        self.found: Ints = np.zeros(0, np.int64)
        """Room for a kernel to gather every shape."""
        self._placed: Matrix = np.zeros((0, ANGLE + 1))  # The poses that the shapes' corners are for.
        self._still_counts: Ints = np.zeros(0, np.int64)  # Each body's shapes in the still tree.
        self._shapes: Shapes = np.zeros(0, SHAPE)
        self._corners: Corners = np.zeros(0, CORNER)
        self._local: Corners = np.zeros(0, CORNER)  # The same corners, in their bodies' frames.
        self._still, self._loose = Tree(), Tree()
        self._counted_to = self._worn_at = 0  # The revisions up to which the loose tree has worn, and may.
        self._settling: dict[int, None] = {}  # The loose rows that could be still.
        self._free_slots: deque[int] = deque()
        self._free_rows: list[int] = []
        self._free_corners: defaultdict[int, list[int]] = defaultdict(list)  # Runs of corners, by length.
        self._slots_used = self._corners_used = 0
        self._freed: dict[int, None] = {}  # These three wait for `write`.
        self._numbers: list[int] = []
        self._outlines: list[float] = []
        self._hull: Matrix = np.zeros((0, 2))  # Room to find the hull of any shape.

    def add_body(self, source: Any, slot: int | None = None) -> TrackedBody:
        """A copy of a world asks for its things' old slots, in rising order."""
        self._touch()
        if slot is None:
            slot = self._free_slots.popleft() if len(self._free_slots) > _SLOTS_AT_REST else self._slots_used
        if slot >= self._slots_used:
            self._free_slots.extend(range(self._slots_used, slot))
            self._slots_used = used = slot + 1
            self.poses, self.sizes = grown(self.poses, used), grown(self.sizes, used + 1)
            self._placed, self._still_counts = grown(self._placed, used), grown(self._still_counts, used)
        self.bodies[slot] = body = TrackedBody(self, source, slot)
        return body

    def remove_body(self, body: TrackedBody) -> None:
        del self.bodies[body.slot]
        self._free_slots.append(body.slot)

    def add_shape(
        self,
        source: Any,
        body: TrackedBody,
        points: Sequence[float],
        radius: float,
        filter: tuple[int, int, int],
        static: bool,
        one_way: bool,
    ) -> int:
        """`points` holds each corner's x and then its y, in the body's frame and in any order."""
        count = len(points) // 2
        if free := self._free_corners[count]:
            first = free.pop()
        else:
            first, self._corners_used = self._corners_used, self._corners_used + count
            self._hull = grown(self._hull, 2 * count)
        if self._free_rows:
            row = self._free_rows.pop()
            self.sources[row] = source
            self._freed.pop(row, None)
        else:
            row = len(self.sources)
            self.sources.append(source)
        group, categories, mask = filter
        self._numbers += row, first, count, body.slot, group and signed(group), categories, mask, one_way
        self._outlines += radius, *points
        body.rows[row], body._outline = (first, count), ()
        self._loose.add(row)
        if static and not body.restless:
            self._settling[row] = None
        return row

    def remove_shape(self, body: TrackedBody, row: int) -> None:
        if row in self._still.leaf_of:
            self._touch()
            self.still_revision = self.revision
            self._still.remove(row)
            self._still_counts[body.slot] -= 1
        else:
            self._loose.remove(row)
            self._settling.pop(row, None)
        (first, count), body._outline = body.rows.pop(row), ()
        self._free_corners[count].append(first)
        self.sources[row] = None
        self._free_rows.append(row)
        self._freed[row] = None

    def refilter(self, row: int, filter: tuple[int, int, int]) -> bool:
        """Give a loose shape another filter, as a door gets. False for a still one, which has to be added anew."""
        if row not in self._loose.leaf_of:
            return False
        self._touch()
        group, categories, mask = filter
        placing.refilter(self._shapes, row, group and signed(group), categories, mask, self.revision)
        return True

    def write(self) -> None:
        """Enter the shapes that have come and gone in the tables."""
        self._touch()
        self.edits += 1
        if len(self.sources) > len(self._shapes):
            self._shapes = grown(self._shapes, len(self.sources))
            self._freed |= dict.fromkeys(range(len(self.sources), len(self._shapes)))
            self.found = grown(self.found, len(self._shapes))
        if self._freed:
            placing.free_rows(self._shapes, np.fromiter(self._freed, np.int64), self.revision)
            self._freed = {}
        if self._numbers:
            if (used := self._corners_used) > len(self._local):
                self._corners, self._local = grown(self._corners, used), grown(self._local, used)
            numbers, outlines = np.array(self._numbers, np.int64), np.array(self._outlines, np.float64)
            placing.write_shapes(self._shapes, self._local, numbers, outlines, self._hull, self.revision)
            self._numbers, self._outlines = [], []

    def classify(self, body: TrackedBody, motion: Motion) -> None:
        """Bring what follows from a body's role and shapes up to date: its size, and whom it blocks."""
        self._touch()
        if body.role is None and motion == "static":  # It needs no size, and may hold a whole level.
            return
        if body.role:
            self.reshaped[body.slot] = None
        actor, blocks = body.role or (False, None)
        when = placing.NEVER if blocks is False else placing.ALWAYS if blocks or actor else _BLOCKS[motion]
        rows = np.fromiter(body.rows, np.int64)
        size = placing.classify(
            self._shapes, self._local, rows, when, actor and blocks is None, self.revision
        )
        self.sizes[body.slot] = reach(body.outside) if body.outside else size

    def core(self, row: int) -> Core:
        """A shape in its body's frame."""
        first, count, radius = _CORE(self._shapes.item(row))
        return Core(tuple(corner[:2] for corner in self._local[first : first + count].tolist()), radius)

    def take_poses(self, slots: Ints, floats: Floats, columns: Ints) -> None:
        """Take a pose for each of `slots` but -1. `columns` says where x, y, angle, vx and vy are in it."""
        self.moved |= placing.take_poses(floats, columns, slots, self.poses)

    def place(self, actors: bool = True) -> None:
        """Put the shapes where the poses are. Without `actors`, and with no scenery that could move, they lag."""
        self.moved = False
        if not self.unplaced:
            self.revision = revision = self.revision + 1
            done = placing.place(self._tables, revision, actors)
            self.lagging = done == placing.LAGGING
            if done != placing.WOKEN and revision <= self._worn_at:
                return
        self._place_anew()

    def _place_anew(self) -> None:
        """With shapes that have come, gone or woken, or a tree that has worn."""
        shapes, loose, tables = self._shapes, self._loose, self._tables_now()
        if placing.place(tables, self.revision, True) == placing.WOKEN:
            moved = (self.poses[:, : ANGLE + 1] != self._placed).any(axis=1)
            for slot in np.flatnonzero(moved & (self._still_counts > 0)).tolist():
                self._loosen(self.bodies[slot])
            placing.place(tables := self._tables_now(), self.revision, True)
        self.lagging = self.unplaced = False
        if not self._still.nodes.size or len(self._settling) > 32 + len(self._still.leaf_of) // 4:
            self._settle()
            loose.fit(shapes)
            tables = self._tables_now()
        self._tables = self._tables_now() if loose.wear(shapes, self.revision - self._counted_to) else tables
        self._counted_to, self._worn_at = self.revision, self.revision + int(loose.refits_left)
        self.level = tuple.__new__(Level, (shapes, self._corners, self.sizes, self._still.nodes, loose.nodes))

    def _tables_now(self) -> placing.Tables:
        return (
            self._shapes, self._local, self._corners, self.poses, self._placed, self.sizes, self._still_counts,
            *self._loose.rows(), self._loose.nodes,
        )  # fmt: skip

    def _touch(self) -> None:
        if not self.unplaced:
            self.revision += 1
            self.unplaced = True

    def _loosen(self, body: TrackedBody) -> None:
        body.restless, self.still_revision = True, self.revision
        self._still_counts[body.slot] = 0
        for row in body.rows:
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
        self._settling, self.still_revision = {}, self.revision
        self._still.fit(self._shapes)
