"""An obstacle's floors: the stretches of its top that are level enough, and that no other obstacle covers."""

import math

from eqs.base.compiled import Row, inner
from eqs.navigation.changes import mix
from eqs.navigation.heap import pop, push
from eqs.navigation.side.build import LEVEL_ENOUGH
from eqs.navigation.side.tables import Tables
from eqs.navigation.side.terrain import FENCE, SOLID, Terrain, Vertices, after, clip, near

SLIVER = 50
"""In touches: no floor is shorter, and two that are this far apart meet."""


@inner
def hash_of(terrain: Terrain, first: int, end: int) -> int:
    total = 1
    for row in terrain.found[first:end]:
        total += mix(row, 1.0 + terrain.obstacles[row].stamp)
    return total


@inner
def floors_of(terrain: Terrain, tables: Tables, row: int, first: int) -> tuple[int, int]:
    """The first and the end row of an obstacle's floors. `found` is free from `first` on."""
    obstacle, state = terrain.obstacles[row], tables.states[0]
    if obstacle.epoch != state.epoch and obstacle.kind != FENCE:
        obstacle.epoch, touch = state.epoch, terrain.builds[0].touch
        end = near(terrain, first, obstacle.x0, obstacle.y0, obstacle.x1, obstacle.y1 + touch)
        cut_by = hash_of(terrain, first, end)
        if obstacle.cut_by != cut_by:
            for old in tables.floors[obstacle.first_floor : obstacle.first_floor + obstacle.floors]:
                old.alive = 0
            state.waste += obstacle.floors
            obstacle.cut_by, obstacle.first_floor = cut_by, state.floors
            for edge in range(obstacle.first, obstacle.first + obstacle.count):
                if terrain.vertices[edge].nh >= LEVEL_ENOUGH:
                    _cut(terrain, tables, row, edge, first, end)
            obstacle.floors = state.floors - obstacle.first_floor
    return obstacle.first_floor, obstacle.first_floor + obstacle.floors * (obstacle.kind != FENCE)


@inner
def _cut(terrain: Terrain, tables: Tables, row: int, edge: int, first: int, end: int) -> None:
    """Add the stretches of an edge that lie between its covers."""
    vertices, covers, state, touch = (
        terrain.vertices,
        tables.covers,
        tables.states[0],
        terrain.builds[0].touch,
    )
    obstacle, right = terrain.obstacles[row], vertices[edge]
    left, count = vertices[after(obstacle, edge)], 0
    du, dh = right.u - left.u, right.h - left.h
    for other_row in terrain.found[first:end]:
        other, enter, leave = terrain.obstacles[other_row], 1.0, 0.0
        if other_row != row and (other.kind == SOLID or other.kind == FENCE):
            enter, leave, _ = clip(other, vertices, touch, left.u, left.h, du, dh)
        walls = enter < leave
        # Where tiles carry on one floor, their obstacles overlap. That stretch goes to the one on the right.
        if enter >= leave and other.kind != FENCE and (other.x0, other.x1) > (obstacle.x0, obstacle.x1):
            enter, leave = _shared(other, vertices, left, right, touch)
        if enter < leave:
            push(covers, count, left.u + enter * du, left.u + leave * du).tried = walls
            count += 1
    start, walled = left.u, 0
    for remaining in range(count, -1, -1):
        stop, resume, wall = right.u, right.u, 0
        if remaining:
            stop, resume, wall = covers[0].key, covers[0].tie, covers[0].tried
            pop(covers, remaining)
        if stop - start > SLIVER * touch:
            if state.floors == len(tables.floors):
                state.full = 1
                return
            floor = tables.floors[state.floors]
            state.floors += 1
            floor.u0, floor.u1, floor.slope, floor.h0 = (
                start,
                stop,
                dh / du,
                left.h + (start - left.u) * dh / du,
            )
            floor.row, floor.foot, floor.firm, floor.alive = row, right.foot, right.firm, 1
            if not right.firm:  # All along a rounded corner, the body touches the one point.
                floor.foot += floor.h0 - (left.h + right.h) / 2
            floor.walled0, floor.walled1 = walled, wall
            floor.slide = right.firm and abs(floor.slope) > terrain.builds[0].climbs
            floor.exits = floor.epoch = floor.visit = floor.priced = floor.age = 0
        if resume > start:
            start, walled = resume, wall


@inner
def _shared(other: Row, vertices: Vertices, left: Row, right: Row, touch: float) -> tuple[float, float]:
    """The shares of the edge from `right` to `left`, counted from the left, that lie on an edge of another's."""
    for k in range(other.first, other.first + other.count):
        edge = vertices[k]
        if edge.nh >= LEVEL_ENOUGH:
            off_left = (left.u - edge.u) * edge.nu + (left.h - edge.h) * edge.nh
            off_right = (right.u - edge.u) * edge.nu + (right.h - edge.h) * edge.nh
            if abs(off_left) <= touch and abs(off_right) <= touch:
                du = right.u - left.u
                return max((vertices[after(other, k)].u - left.u) / du, 0.0), min((edge.u - left.u) / du, 1.0)
    return 1.0, 0.0


@inner
def ends_of(floor: Row, way: int) -> tuple[float, float]:
    """Where a floor begins and ends for one who goes that way, as distances along it: `way * u`."""
    return (floor.u0, floor.u1) if way > 0 else (-floor.u1, -floor.u0)


@inner
def bears(build: Row, floor: Row, landing: float, speed: float, depth: float, most: float) -> bool:
    """Whether a landing, at that `speed` across and from that `depth`, is far enough from the floor's open ends.

    A driven body plunges in, and the physics engine pushes it out by the shortest way, which must not be sideways.
    The `most` that it can plunge is enough, and so is the middle of a short floor.
    """
    if build.plunge and not (floor.firm or floor.walled0 or floor.walled1):
        return False
    plunge = min(build.plunge * math.sqrt(2 * build.gravity * max(depth, 0.0)), most)
    enough = math.inf if floor.walled0 or floor.walled1 else 0.4 * (floor.u1 - floor.u0)
    near_start = landing - floor.u0 < min(plunge + build.plunge * max(-speed, 0.0), enough)
    near_end = floor.u1 - landing < min(plunge + build.plunge * max(speed, 0.0), enough)
    return not (build.plunge and ((near_start and not floor.walled0) or (near_end and not floor.walled1)))
