"""The bodies that the mirror follows, each in a slot of its own."""

import math
from collections import deque

import numpy as np
from pymunk import Body, Shape

from eqs.base.compiled import Bools, Floats, Ints, Matrix
from eqs.base.convex import Core
from physics_bridge.mirror.store import grown

Role = tuple[bool, bool | None]
"""Of a thing's body: whether it is an actor, and its `blocks`."""


class Resident:
    def __init__(self, body: Body, slot: int) -> None:
        self.body = body
        self.slot = slot
        self.role: Role | None = None
        self.rows: dict[Shape, int] = {}
        self.cores: dict[Shape, Core] = {}
        self.restless = False  # A static body that has moved once is likely to again.

    def blocking(self, size: float) -> tuple[float, bool]:
        """Its shapes' `bulk` and `actor` columns."""
        actor, blocks = self.role or (False, None)
        if blocks is not None:
            return math.inf if blocks else -1.0, False
        return math.inf if actor or self.body.body_type == Body.STATIC else size, actor


class Residents:
    def __init__(self) -> None:
        self.by_body: dict[Body, Resident] = {}
        self.by_slot: dict[int, Resident] = {}
        self.slot_of_id: dict[int, int] = {}
        self.poses: Matrix = np.zeros((0, 3))
        self.sizes: Floats = np.zeros(0)
        self.moved: Bools = np.zeros(0, np.bool_)
        self.still: Ints = np.zeros(0, np.int64)  # How many of each body's shapes are in the still tree.
        self._free: deque[int] = deque()  # Oldest first: a run in slices may still hold a newly freed one.
        self._used = 0

    def admit(self, body: Body, slot: int | None = None) -> Resident:
        if body in self.by_body:
            return self.by_body[body]
        if slot is None:
            slot = self._free.popleft() if len(self._free) > 64 else self._used
        self._used = max(self._used, slot + 1)
        self.poses, self.sizes = grown(self.poses, self._used), grown(self.sizes, self._used)
        self.moved, self.still = grown(self.moved, self._used), grown(self.still, self._used)
        self.by_body[body] = self.by_slot[slot] = resident = Resident(body, slot)
        return resident

    def evict(self, resident: Resident) -> None:
        del self.by_body[resident.body], self.by_slot[resident.slot]
        self.slot_of_id.pop(resident.body.id, None)
        self._free.append(resident.slot)

    def match(self, ids: bytes) -> tuple[Ints, list[Body]]:
        """The slot, or -1, of each body that pymunk listed, followed by those of the residents that it did not.

        It lists no body outside the space, nor, within a step, one that the step has woken.
        """
        slots = [self.slot_of_id.get(each, -1) for each in np.frombuffer(ids, np.uintp).tolist()]
        complete = len(slots) - slots.count(-1) == len(self.by_slot)
        missing = [] if complete else sorted(self.by_slot.keys() - set(slots))
        return np.array(slots + missing, np.int64), [self.by_slot[slot].body for slot in missing]

    def free_gaps(self) -> None:
        """After bodies were admitted to slots of their own choosing."""
        self._free = deque(slot for slot in range(self._used) if slot not in self.by_slot)
