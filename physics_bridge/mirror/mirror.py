"""Keeping the tables equal to the space, at a cost that follows what has changed."""

from typing import Any

import numpy as np
from pymunk import Body, Shape, ShapeFilter, Space

from eqs.base import checks
from eqs.base.compiled import Floats, Ints, Matrix
from eqs.base.convex import Core
from physics_bridge.kernels.placing import follow, place
from physics_bridge.kernels.tables import Scene
from physics_bridge.mirror.cores import core_of, reach, solid_cores
from physics_bridge.mirror.index import Tree
from physics_bridge.mirror.journal import Journal
from physics_bridge.mirror.poses import pose_columns, poses_of, read_poses
from physics_bridge.mirror.residents import Resident, Residents
from physics_bridge.mirror.rules import Rules
from physics_bridge.mirror.store import ShapeStore, grown


class Mirror:
    """`eqs.world.protocols.Bodies` for a pymunk space.

    A shape has a row while it is no sensor and both it and its body are in the space. Static shapes
    end up in the still tree; a change or a move takes one to the loose tree, so the still one stands.
    """

    scene: Scene

    def __init__(self, space: Space, sight: ShapeFilter, solid: ShapeFilter) -> None:
        self.space = space
        self.revision = 0
        self.store = ShapeStore()
        self.residents = Residents()
        self.poses: Matrix = self.residents.poses
        self.found: Ints = np.empty(0, np.int64)  # Room for a kernel to gather every shape.
        self.rules = Rules(sight, solid)
        self.journal = Journal(space)
        self._still, self._loose = Tree(), Tree()
        self._settling: dict[int, None] = {}  # The loose rows that could be still.
        self._homes: dict[Shape, Resident] = {}
        self._outside: dict[Body, Resident] = {}  # Things whose bodies have yet to enter the space.
        self._unread = True
        self._unplaced = True
        self._ids = self._floats = b""
        self._slots: Ints | None = None
        self._unlisted: list[Body] = []

    @property
    def sink(self) -> float:
        """How deep a resting body lies in the floor: the slop, and a little more while it settles."""
        return 1.1 * self.space.collision_slop

    def adopt(self, body: Body, actor: bool, blocks: bool | None) -> int:
        checks.instance("body", body, Body, "pymunk.Body()")
        if body.space is not None and body.space is not self.space:
            raise ValueError(f"body is in another space than this world's: {body!r}")
        resident = self.residents.admit(body)
        resident.role = actor, blocks
        self.poses = self.residents.poses
        self.journal.changed[body] = None
        return resident.slot

    def disown(self, body: Body) -> None:
        self.residents.by_body[body].role = None
        self.journal.changed[body] = None

    def size(self, body: Body) -> float:
        if self.journal.changed or self.journal.leaving or self._unread:
            self._read_changes()
        if body in self._outside:
            return reach(solid_cores(body))
        return self.residents.sizes.item(self.residents.by_body[body].slot)

    def cores(self, slot: int) -> tuple[Core, ...]:
        """A body's own shapes, in its frame."""
        resident = self.residents.by_slot[slot]
        return (
            solid_cores(resident.body) if resident.body in self._outside else tuple(resident.cores.values())
        )

    def refresh(self) -> None:
        if self.journal.changed or self.journal.leaving or self._unread:
            self._read_changes()
        ids, floats = read_poses(self.space)
        if ids != self._ids or self._slots is None:
            self._slots, self._unlisted = self.residents.match(ids)
            self._ids, self._floats = ids, b""
        if self._unlisted:
            floats += poses_of(self._unlisted)
            for body, resident in self._outside.items():
                self.residents.sizes[resident.slot] = reach(solid_cores(body))
        if floats != self._floats or self._unplaced:
            self._floats = floats
            self._place(np.frombuffer(floats).copy(), self._slots)

    def _read_changes(self) -> None:
        self.journal.settle()
        changed, self.journal.changed = self.journal.changed, {}
        if self._unread:
            changed = dict.fromkeys([*self.space.shapes, *self.residents.by_body])
            self._unread = False
        if not changed:
            return
        if not self._unplaced:
            self.revision += 1
        self._unplaced, self._slots = True, None
        touched: dict[Resident, None] = {}
        shapes = {member: None for member in changed if isinstance(member, Shape)}
        for body in (member for member in changed if isinstance(member, Body)):
            shapes.update(dict.fromkeys(body.shapes))
            if resident := self.residents.by_body.get(body):
                touched[resident] = None
        for shape in shapes:
            for resident in (self._drop(shape), self._read(shape)):
                if resident:
                    touched[resident] = None
        for resident in touched:
            self._review(resident)

    def _drop(self, shape: Shape) -> Resident | None:
        if resident := self._homes.pop(shape, None):
            row = resident.rows.pop(shape)
            del resident.cores[shape]
            if row in self._still.leaf_of:
                self._still.remove(row)
                self.residents.still[resident.slot] -= 1
            else:
                self._loose.remove(row)
                self._settling.pop(row, None)
            self.store.free(row, self.revision)
        return resident

    def _read(self, shape: Shape) -> Resident | None:
        body = shape.body
        if shape.space is not self.space or body is None or body.space is not self.space or shape.sensor:
            return None
        if (core := core_of(shape)) is None:
            return None
        self._homes[shape] = resident = self.residents.admit(body)
        resident.rows[shape] = row = self.store.add(shape, core, resident.slot, self.revision)
        resident.cores[shape] = core
        self._loose.add(row)
        if body.body_type == Body.STATIC and not resident.restless:
            self._settling[row] = None
        return resident

    def _review(self, resident: Resident) -> None:
        """Bring what follows from a body's role and shapes up to date."""
        body = resident.body
        self._outside.pop(body, None)
        if resident.role is None and not resident.rows:
            return self.residents.evict(resident)
        self.residents.slot_of_id[body.id] = resident.slot
        if body.space is not self.space:
            self._outside[body] = resident
        # Plain static scenery needs no size, and one body may hold a whole level of it.
        if resident.role is not None or body.body_type != Body.STATIC:
            self.residents.sizes[resident.slot] = size = reach(resident.cores.values())
            bulk, actor = resident.blocking(size)
            for row in resident.rows.values():
                shape = self.store.shapes[row]
                shape["bulk"], shape["actor"], shape["stamp"] = bulk, actor, self.revision
        return None

    def _place(self, floats: Floats, slots: Ints) -> None:
        store, residents = self.store, self.residents
        if not self._unplaced:
            self.revision += 1
        if follow(floats, *pose_columns(), slots, residents.poses, residents.moved, residents.still):
            for slot in np.flatnonzero(residents.moved & (residents.still > 0)).tolist():
                self._loosen(residents.by_slot[slot])
        place(
            store.shapes,
            self._loose.rows(),
            store.local,
            store.corners,
            residents.poses,
            residents.moved,
            self.revision,
        )
        if not len(self._still.nodes) or len(self._settling) > 32 + len(self._still.leaf_of) // 4:
            self._settle()
        self._loose.fit(store.shapes)
        self.scene = Scene(store.shapes, store.corners, residents.sizes, self._still.nodes, self._loose.nodes)
        self.poses = residents.poses
        self.found = grown(self.found, len(store.shapes))
        self._unplaced = False

    def _loosen(self, resident: Resident) -> None:
        resident.restless = True
        self.residents.still[resident.slot] = 0
        for row in resident.rows.values():
            self._settling.pop(row, None)
            if row in self._still.leaf_of:
                self._still.remove(row)
                self._loose.add(row)

    def _settle(self) -> None:
        """Rebuild the still tree with the static shapes that have gathered in the loose one."""
        for row in self._settling:
            self._loose.remove(row)
            self._still.add(row)
        np.add.at(self.residents.still, self.store.shapes["body"][list(self._settling)], 1)
        self._settling = {}
        self._still.fit(self.store.shapes)

    def __getstate__(self) -> dict[str, Any]:
        """A copy reads its own space afresh; only the things' slots must stay the same."""
        self.journal.settle()
        roles = [(each.body, each.slot, each.role) for each in self.residents.by_body.values() if each.role]
        return {
            "space": self.space,
            **self.rules.filters,
            "roles": roles,
            "departed": list(self.journal.departed),
        }

    def __setstate__(self, state: dict[str, Any]) -> None:
        Mirror.__init__(self, state["space"], state["sight"], state["solid"])
        for body, slot, role in state["roles"]:
            self.residents.admit(body, slot).role = role
        self.residents.free_gaps()
        self.journal.departed = dict.fromkeys(state["departed"])
        self.journal.departures = True
