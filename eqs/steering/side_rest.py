"""Idle kinematic bodies under gravity. No physics engine carries them or lets them fall, so they are watched."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Annotated, Any

import numpy as np
from numpy.typing import NDArray

from eqs.base.compiled import Ints, Row, inner, kernel
from eqs.base.tables import grown
from eqs.base.tolerance import FAR
from eqs.geometry.convex import separation
from eqs.geometry.index import extent, gather, sweep
from eqs.geometry.tables import VX, VY, Blocking, Level, X, Y, blocks, clutter_bound
from eqs.navigation.side.terrain import is_loose
from eqs.steering.crowd import Crowd
from eqs.steering.following import length
from eqs.steering.surroundings import NO_OBSTACLE, Surroundings, kind_of, own_filter
from eqs.steering.table import IDLE, Walkers

if TYPE_CHECKING:
    from eqs.world import World

_ROUND = 0.1
"""Seconds between looks at them all."""
_NEAR = 0.05
"""The gap to a floor that it stands on, as a share of its size."""
_ANY = 0xFFFFFFFF

REST = np.dtype(
    [
        ("watched", "i8"),
        *[(name, "f8") for name in ("x", "y")],  # Where it was at the last look.
        *[(name, "i8") for name in ("floor", "stamp")],  # The shape that it then stood on, or -1.
        ("stood", "i8"),  # 1 once it has had a floor.
    ]
)
Rests = Annotated[NDArray[Any], REST]


class Resting:
    """Between its rounds it reads only the platforms that are next to someone."""

    def __init__(self, world: World, crowd: Crowd) -> None:
        self.slots: set[int] = set()
        self._world, self._crowd = world, crowd
        self._rests: Rests = np.zeros(0, REST)
        self._out: Ints = np.zeros(0, np.int64)
        self._platforms: list[int] = []
        self._look_at = 0.0

    def watch(self, slot: int) -> None:
        self._rests = grown(self._rests, slot + 1)
        if slot not in self.slots:
            self.slots.add(slot)
            self._rests[slot] = 1, math.nan, math.nan, -1, 0, 0
            self.look_soon()

    def forget(self, slot: int) -> None:
        if slot in self.slots:
            self.slots.remove(slot)
            self._rests[slot]["watched"] = 0

    def look_soon(self) -> None:
        self._look_at = 0.0

    def unsettled(self, dt: float) -> list[int]:
        """The slots of those whose floor moves, or who have none."""
        world, crowd = self._world, self._crowd
        if 0 < self._look_at - world.time <= 2 * _ROUND and not (self._platforms and self._platform_moves()):
            return []
        self._look_at, self._platforms, (x, y) = world.time + _ROUND, [], world.physics.gravity
        if not (pull := math.hypot(x, y)):
            return []
        crowd.catch_up(poll=True)
        self._out = out = grown(self._out, len(self._rests) + len(crowd.around.level.shapes))
        platforms, end = look(crowd.around, crowd.walkers, self._rests, -x / pull, -y / pull, dt, out)
        self._platforms = list(set(out[:platforms].tolist()))
        return out[platforms:end].tolist() if end > platforms else []

    def _platform_moves(self) -> bool:
        bodies = self._world.physics.shapes.bodies
        return any(slot not in bodies or any(bodies[slot].source.velocity) for slot in self._platforms)


@kernel
def look(
    around: Surroundings, walkers: Walkers, rests: Rests, up_x: float, up_y: float, dt: float, out: Ints
) -> tuple[int, int]:
    """List the platforms that are next to someone, and then those who are unsettled. Returns where each list ends."""
    platforms = end = _list_platforms(around, walkers, rests, out)
    for slot in range(min(len(rests), len(walkers))):
        rest, walker = rests[slot], walkers[slot]
        if not rest.watched:
            continue
        x, y = around.poses[slot, X], around.poses[slot, Y]
        # Where it is not where it was, the game may be moving it by its position.
        stayed = (x == rest.x and y == rest.y) or rest.x != rest.x
        rest.x, rest.y = x, y
        if walker.state != IDLE or not abs(x) + abs(y) < math.inf:
            rest.floor, rest.stood = -1, rest.stood or walker.state != IDLE
        elif not (stayed and rest.floor >= 0 and _is_unchanged(around, rest)) and _is_unsettled(
            around, walkers, walker, rest, stayed, up_x, up_y, dt
        ):
            out[end], end = slot, end + 1
    return platforms, end


@inner
def _is_unchanged(around: Surroundings, rest: Row) -> bool:
    return bool(rest.floor < len(around.level.shapes) and around.level.shapes[rest.floor].stamp == rest.stamp)


@inner
def _list_platforms(around: Surroundings, walkers: Walkers, rests: Rests, out: Ints) -> int:
    """Those that could carry someone off before the next round. Whom a moving one is near is looked at afresh."""
    level, count = around.level, 0
    loose = Level(level.shapes, level.corners, level.sizes, level.loose, level.loose)
    scenery, everything = Blocking(0, _ANY, _ANY, 0, 1), Blocking(0, _ANY, _ANY, 1, 0)
    most = len(level.shapes)
    for k in range(min(gather(loose, scenery, 0.0, -1, sweep(0, 0, 0, 0, FAR, FAR), out, most), most)):
        shape, beside = level.shapes[out[k]], False
        if is_loose(shape) or (shape.body < len(rests) and rests[shape.body].watched):
            continue
        speed = length(around.poses[shape.body, VX], around.poses[shape.body, VY])
        reach = 2 * _ROUND * speed + _NEAR * level.sizes[shape.body]
        x, y = (shape.x0 + shape.x1) / 2, (shape.y0 + shape.y1) / 2
        box = sweep(x, y, x, y, shape.x1 - x + reach, shape.y1 - y + reach)
        for row in around.found[: gather(level, everything, -FAR, -1, box, around.found, len(around.found))]:
            slot = level.shapes[row].body
            if slot < len(rests) and rests[slot].watched and walkers[slot].state == IDLE:
                beside, rests[slot].floor = True, -1 if speed else rests[slot].floor
        out[count] = shape.body
        count += beside
    return count


@inner
def _is_unsettled(
    around: Surroundings,
    walkers: Walkers,
    walker: Row,
    rest: Row,
    stayed: bool,
    up_x: float,
    up_y: float,
    dt: float,
) -> bool:
    """One that the game has given a velocity of its own is left to that."""
    level, poses, slot = around.level, around.poses, walker.slot
    size, vx, vy = level.sizes[slot], poses[slot, VX], poses[slot, VY]
    solid = Blocking(around.group, around.categories, walker.layers, 0, 1)
    box, everything = (
        sweep(rest.x, rest.y, rest.x, rest.y, 1.5 * size, 1.5 * size),
        Blocking(0, _ANY, _ANY, 1, 1),
    )
    found = around.found[: gather(level, everything, -FAR, -1, box, around.found, len(around.found))]
    own, rest.floor = own_filter(around, len(found), slot), -1
    if not own.categories:  # It has no shapes in the space.
        return False
    for row in found:
        theirs = level.shapes[row]
        if kind_of(around, walkers, walker, own, theirs) == NO_OBSTACLE and not (
            theirs.one_way and theirs.body != slot and blocks(theirs, solid, clutter_bound(size))
        ):
            continue
        floor_x, floor_y = poses[theirs.body, VX], poses[theirs.body, VY]
        speed = 0.0 if theirs.actor or is_loose(theirs) else length(floor_x, floor_y)
        near = _NEAR * size + 2 * speed * dt
        for other in found:
            if level.shapes[other].body == slot:
                gap, nx, ny = separation(theirs, level.corners, level.shapes[other], level.corners, 0.0, 0.0)
                under = abs(gap) < near + size / 4 * (gap < 0) and nx * up_x + ny * up_y > 0.5
                if under and speed:
                    return bool(min(length(vx, vy), length(vx - floor_x, vy - floor_y)) <= speed / 100)
                if under or (gap < -near and not theirs.one_way):
                    rest.floor, rest.stamp, rest.stood = row, theirs.stamp, 1
    if rest.floor >= 0 or vx or vy or not stayed:
        return False
    # One that has been put over nothing may be waiting for its level.
    depth = 2 * extent(level, rest.x, rest.y)
    below = sweep(rest.x, rest.y, rest.x - up_x * depth, rest.y - up_y * depth, size, size)
    return bool(rest.stood or gather(level, solid, clutter_bound(size), slot, below, around.found, 0))
