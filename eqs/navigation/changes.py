"""Where scenery has come, gone or moved."""

import math
from typing import Annotated, Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from eqs.base.compiled import Ints, Row, inner, kernel
from eqs.base.tables import grown
from eqs.geometry.physics import Physics
from eqs.geometry.shapes import ShapeSet
from eqs.geometry.tables import BOX, LEAF, Corners, Level, clutter_bound

CHANGE = np.dtype([*BOX, ("stamp", "i8"), ("hashed", "i8")])
Changes = Annotated[NDArray[Any], CHANGE]

_LOGGED = 2048
"""Reading this many changes takes about as long as sweeping again."""

_MOST_LOGS = 8
LOGGED, HASHED, WATCHED = TALLIES = range(3)


Key = TypeVar("Key")
Kept = TypeVar("Kept")


class ChangeLog:
    """Where scenery of over some bulk has come and gone. Bullets would push all else out of one log for all."""

    def __init__(self, bulk: float) -> None:
        self.ring: Changes = np.empty(_LOGGED, CHANGE)
        self.count = 0
        self.hashed = 0
        """Of that scenery as it is now, whatever its history."""
        self._bulk = bulk
        self._known: Changes = np.zeros(0, CHANGE)  # By the shapes' rows.
        self._loose: Ints = np.zeros(0, np.int64)  # The rows that were loose scenery at the last look.
        self._tallies = np.zeros(len(TALLIES), np.int64)
        self._revision = -1

    def hashed_without(self, rows: list[int]) -> int:
        return (self.hashed - sum(self._known["hashed"][rows].tolist())) % 2**63

    def follow(self, shapes: ShapeSet) -> None:
        if shapes.revision != self._revision:
            level, everything = shapes.level, shapes.still_revision > self._revision
            if len(level.shapes) > len(self._known):
                self._known = grown(self._known, len(level.shapes))
                self._loose = grown(self._loose, len(level.shapes))
            _follow(level, self._bulk, everything, self._known, self._loose, self.ring, self._tallies)
            self.count, self.hashed, _ = self._tallies.tolist()
            self._revision = shapes.revision


class ChangeLogs:
    """A world's logs. Walkers of like sizes share one."""

    def __init__(self, physics: Physics) -> None:
        self._physics = physics
        self._logs: dict[float, ChangeLog] = {}

    def of(self, size: float) -> ChangeLog:
        """Of the scenery that is no clutter to a walker of that size, as of the last refresh."""
        bulk = math.ldexp(0.5, math.frexp(clutter_bound(size))[1]) if size else 0.0
        log = self._logs.pop(bulk, None) or ChangeLog(bulk)
        keep_recent(self._logs, bulk, log, _MOST_LOGS)
        log.follow(self._physics.shapes)
        return log

    def __reduce__(self) -> tuple[Any, ...]:
        return ChangeLogs, (self._physics,)


def is_scenery(shapes: ShapeSet, slot: int, size: float) -> bool:
    """Whether a body may stand in the way of a walker of that size."""
    body = shapes.bodies.get(slot)
    if body is None or body.role == (True, None) or not body.rows:
        return False
    return bool(shapes.level.shapes["bulk"][next(iter(body.rows))] > clutter_bound(size))


def keep_recent(kept: dict[Key, Kept], key: Key, value: Kept, most: int) -> None:
    """The last used goes last, and the first makes way."""
    kept[key] = value
    if len(kept) > most:
        del kept[next(iter(kept))]


@inner
def mix(hashed: int, value: float) -> int:
    hashed = (hashed ^ int(np.float64(value + 0.0).view(np.int64))) * 0x2545F4914F6CDD1D
    hashed = (hashed ^ (hashed >> 32 & 0xFFFFFFFF)) * 0x2545F4914F6CDD1D
    return hashed ^ (hashed >> 29 & 0x7FFFFFFFF)


@inner
def hash_of(shape: Row, corners: Corners) -> int:
    hashed = mix(shape.count, shape.radius)
    for k in range(shape.first, shape.first + shape.count):
        hashed = mix(mix(hashed, corners[k].x), corners[k].y)
    return hashed


@inner
def _look(level: Level, row: int, bulk: float, known: Row, ring: Changes, tallies: Ints) -> None:
    shape = level.shapes[row]
    if shape.stamp + 1 == known.stamp:
        return
    known.stamp, hashed = shape.stamp + 1, 0
    if shape.x0 <= shape.x1 and shape.bulk > bulk and not shape.actor and shape.categories and shape.mask:
        hashed = mix(hash_of(shape, level.corners) ^ shape.group, shape.bulk) + (
            shape.categories << 32 | shape.mask
        )
        hashed = mix(hashed, 1.0 * shape.one_way) | 1
    if known.hashed:
        ring[tallies[LOGGED] % len(ring)] = known
        tallies[LOGGED] += 1
    tallies[HASHED] += hashed - known.hashed
    known.x0, known.y0, known.x1, known.y1, known.hashed = shape.x0, shape.y0, shape.x1, shape.y1, hashed
    if hashed:
        ring[tallies[LOGGED] % len(ring)] = known
        tallies[LOGGED] += 1


@kernel
def _follow(
    level: Level, bulk: float, everything: bool, known: Changes, loose: Ints, ring: Changes, tallies: Ints
) -> None:
    for i in range(len(level.shapes) if everything else tallies[WATCHED]):
        row = i if everything else loose[i]
        _look(level, row, bulk, known[row], ring, tallies)
    tallies[WATCHED] = 0
    for node in range(level.loose.shape[1] // 2, level.loose.shape[1]):
        row = int(level.loose[LEAF, node])
        if row >= 0 and (known[row].hashed or not level.shapes[row].actor):
            _look(level, row, bulk, known[row], ring, tallies)
            loose[tallies[WATCHED]] = row
            tallies[WATCHED] += known[row].hashed != 0
