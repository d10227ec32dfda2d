"""Agents' own shapes, to try at their items."""

import math
from collections.abc import Callable, Sequence

import numpy as np

from eqs.base.compiled import Ints, Matrix, kernel
from eqs.geometry.cores import Core, build_probe
from eqs.geometry.placing import put
from eqs.geometry.shapes import ShapeSet
from eqs.geometry.tables import ANGLE, CORNER, SHAPE, Probe

Outline = tuple[Core, ...]
_MOST_KINDS = 64
"""More are kept only for as long as no shape changes."""


class OwnShapes:
    """Each outline is a kind, and is laid out once."""

    def __init__(self) -> None:
        self._edits = -1
        self._by_slot: dict[int, int] = {}
        self._kinds: dict[Outline, int] = {}
        self._library = build_probe([], [])
        self._alone: dict[int | None, Probe] = {}  # For one agent, of each kind that turning leaves as it is.
        self._most = 0, 0  # Shapes and corners, of one kind.

    def __reduce__(self) -> tuple[type, tuple[()]]:
        return OwnShapes, ()  # A copy of the space counts its edits anew.

    def probe(self, shapes: ShapeSet, slots: list[int], outline_of: Callable[[int], Outline]) -> Probe:
        """The outlines of the bodies in these slots, turned as they are."""
        if self._edits != shapes.edits:
            self._edits, self._by_slot = shapes.edits, {}
            if len(self._kinds) > _MOST_KINDS:
                self._kinds = {}
        if len(slots) == 1 and (alone := self._alone.get(self._by_slot.get(slots[0]))):
            return alone
        if None in (kinds := list(map(self._by_slot.get, slots))):
            self._enter([(slot, outline_of(slot) if slot in shapes.bodies else ()) for slot in slots])
            kinds = list(map(self._by_slot.get, slots))
        unturned = Probe(*self._library[:3], np.array(kinds, np.int64))
        if all(map(self._alone.__contains__, kinds)):
            return unturned
        count, (most_shapes, most_corners) = len(slots), self._most
        tables = np.empty(count * most_shapes, SHAPE), np.empty(count * most_corners, CORNER)
        turned = Probe(*tables, np.empty(count + 1, np.int64), np.empty(count, np.int64))
        _turn(unturned, np.array(slots, np.int64), shapes.poses, turned)
        return turned

    def _enter(self, outlines: Sequence[tuple[int, Outline]]) -> None:
        known = len(self._kinds)
        for slot, outline in outlines:
            self._by_slot[slot] = self._kinds.setdefault(outline, len(self._kinds))
        if len(self._kinds) > known:
            self._library = build_probe(list(self._kinds), [])
            corners = [[corner for core in outline for corner in core.corners] for outline in self._kinds]
            round_kinds = (kind for kind, each in enumerate(corners) if not any(map(any, each)))
            self._alone = {
                kind: Probe(*self._library[:3], np.array([kind], np.int64)) for kind in round_kinds
            }
            self._most = max(map(len, self._kinds)), max(map(len, corners))


@kernel
def _turn(probe: Probe, slots: Ints, poses: Matrix, out: Probe) -> None:
    """Give each agent a kind of its own."""
    count = used = 0
    for owner in range(len(slots)):
        kind, angle = probe.kinds[owner], poses[slots[owner], ANGLE]
        out.kinds[owner], out.starts[owner] = owner, count
        for own in probe.shapes[probe.starts[kind] : probe.starts[kind + 1]]:
            out.shapes[count] = own
            shape, local = out.shapes[count], probe.corners[own.first : own.first + own.count]
            put(shape, local, out.corners[used:], 0.0, 0.0, angle if abs(angle) < math.inf else 0.0)
            shape.first, shape.skin, count, used = used, 0.0, count + 1, used + own.count
    out.starts[len(slots)] = count
