"""From a search's labels to a route's points, and whether a route can still be followed."""

import math
from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray

from eqs.base.compiled import Ints, Matrix, Row, inner, kernel
from eqs.navigation.route import Kind
from eqs.navigation.side.arcs import LEGS, Span, height_at
from eqs.navigation.side.build import clamp, distance, to_frame
from eqs.navigation.side.floors import SLIVER
from eqs.navigation.side.motion import fall, ground, is_clear
from eqs.navigation.side.places import in_view, is_underfoot, take_off_point
from eqs.navigation.side.search import walk_cost
from eqs.navigation.side.tables import FALL, JUMP, STEP, Places, Tables, height_on
from eqs.navigation.side.terrain import FENCE, YIELDING, Terrain, clip, near

ON_FOOT, USING, LINKED, DROPPING, JUMPING = map(int, Kind)

CORNER = np.dtype(
    [
        *[(name, "f8") for name in ("u", "h")],
        ("kind", "i8"),  # Of the leg that ends here, as the rest is.
        ("by", "i8"),  # The slot of the door, or the place at which the link begins.
    ]
)
Corners = Annotated[NDArray[Any], CORNER]


@kernel
def trace(terrain: Terrain, tables: Tables, places: Places, chain: Ints, to_u: float, out: Corners) -> int:
    """Write the corners of the way along a chain of labels, and on to `to_u`, or NaN to end at the last one's exit.

    Returns how many there are. If that is all of `out`, there may be more.
    """
    build, count = terrain.builds[0], 0
    for number in chain:
        label = tables.labels[number]
        floor = tables.floors[label.floor]
        h = height_on(floor, label.u)
        if label.parent < 0:
            if places[0].fallen:
                u, from_h = to_frame(build, places[0].x, places[0].y)
                u, from_h = take_off_point(terrain, u, from_h)
                count = _add_fall(
                    terrain, out, _add(out, 0, u, from_h, ON_FOOT, -1), places[0].vu, places[0].vh
                )
        elif label.via < 0:
            start = places[-1 - label.via]
            count = _add(
                out, _walk(terrain, out, count, start.u, start.h), label.u, h, LINKED, -1 - label.via
            )
        else:
            way_off, before = tables.exits[label.via], tables.floors[tables.labels[label.parent].floor]
            path = tables.paths[way_off.path]
            count = _walk(terrain, out, count, path.from_u, height_on(before, path.from_u))
            if way_off.kind != STEP:
                count = _add_flight(
                    terrain, out, _walk(terrain, out, count, path.u, path.h), way_off.kind, path
                )
        count = _walk(terrain, out, count, label.u, h)
    if to_u == to_u:
        count = _walk(terrain, out, count, to_u, height_on(floor, to_u))
    return count


@inner
def _add(out: Corners, count: int, u: float, h: float, kind: int, by: int) -> int:
    corner = out[min(count, len(out) - 1)]
    corner.u, corner.h, corner.kind, corner.by = u, h, kind, by
    return min(count + 1, len(out))


@inner
def _walk(terrain: Terrain, out: Corners, count: int, to_u: float, to_h: float) -> int:
    """Go on foot, in a leg of its own through each door."""
    if not count:
        return _add(out, count, to_u, to_h, ON_FOOT, -1)
    u, h, done = out[count - 1].u, out[count - 1].h, 0.0
    du, dh = to_u - u, to_h - h
    end = (
        near(terrain, 0, min(u, to_u), min(h, to_h), max(u, to_u), max(h, to_h)) if len(terrain.roles) else 0
    )
    while done < 1:
        enter, leave, door = 1.0, 1.0, -1
        for row in terrain.found[:end]:
            obstacle = terrain.obstacles[row]
            if obstacle.kind == YIELDING and _has_role(terrain, obstacle.body):
                first, last, _ = clip(obstacle, terrain.vertices, terrain.builds[0].touch, u, h, du, dh)
                if max(first, done) < min(last, enter):
                    enter, leave, door = max(first, done), last, obstacle.body
        count = _extend(terrain.builds[0], out, count, u + enter * du, h + enter * dh, ON_FOOT, -1)
        if door >= 0:
            count = _extend(terrain.builds[0], out, count, u + leave * du, h + leave * dh, USING, door)
        done = leave if count < len(out) else 1.0
    return count


@inner
def _has_role(terrain: Terrain, body: int) -> bool:
    found = False
    for k in range(0, len(terrain.roles), 2):
        found |= terrain.roles[k] == body
    return found


@inner
def _extend(build: Row, out: Corners, count: int, u: float, h: float, kind: int, by: int) -> int:
    """Add a leg on foot, or lengthen the last if it goes straight on. Even if it has no length, there is one before
    and after each flight and link."""
    last, slack = out[count - 1], 4 * SLIVER * build.touch
    du, dh = u - last.u, h - last.h
    if count > 1 and last.kind < LINKED and distance(du, dh) <= slack:
        return count
    if count > 1 and last.kind == kind and last.by == by and count < len(out):
        last_du, last_dh = last.u - out[count - 2].u, last.h - out[count - 2].h
        straight = abs(last_du * dh - last_dh * du) <= slack * distance(last_du + du, last_dh + dh)
        if straight and (last_du * du + last_dh * dh >= 0 or distance(last_du, last_dh) <= slack):
            count -= 1
    return _add(out, count, u, h, kind, by)


@inner
def _add_fall(terrain: Terrain, out: Corners, count: int, vu: float, vh: float) -> int:
    for point in range(1, fall(terrain, 0, out[count - 1].u, out[count - 1].h, vu, vh)[1]):
        count = _add(out, count, terrain.trail[point, 0], terrain.trail[point, 1], DROPPING, -1)
    return count


@inner
def _add_flight(terrain: Terrain, out: Corners, count: int, exit_kind: int, flight: Row) -> int:
    if exit_kind == FALL:
        return _add_fall(terrain, out, count, 0.0, 0.0)
    span = Span(flight.u, flight.h + flight.climb, flight.run, flight.rise, flight.climb)
    kind = JUMPING if exit_kind == JUMP else DROPPING
    for leg in range(0 if flight.climb else 1, LEGS + 1):
        count = _add(
            out, count, span.u + span.run * leg / LEGS, height_at(span, flight.lift, leg / LEGS), kind, -1
        )
    return count


@kernel
def come_near(terrain: Terrain, tables: Tables, goals: Places, within: float, most: float) -> bool:
    """Move the first goal, which has no way, to the nearest place to stand that costs at most `most`. One that is
    `within` so far, and in view, comes before all others. Returns whether there is such a one."""
    build, goal = terrain.builds[0], goals[0]
    u, h = to_frame(build, goal.x, goal.y)
    best, close = (math.inf, math.inf), False
    for row in range(tables.states[0].labels):
        label = tables.labels[row]
        floor = tables.floors[label.floor]
        nearest = (u + floor.slope * (h - height_on(floor, 0.0))) / (1 + floor.slope**2)
        for inset in (0.0, min(build.width / 2 + build.margin, (floor.u1 - floor.u0) / 2)):
            at = clamp(nearest, floor.u0 + inset, floor.u1 - inset)
            dear = at
            if label.cost + walk_cost(tables, floor, label.u, at) > most:
                at = label.u
                for _ in range(24):
                    middle = (at + dear) / 2
                    affordable = label.cost + walk_cost(tables, floor, label.u, middle) <= most
                    at, dear = (middle, dear) if affordable else (at, middle)
            level = height_on(floor, at)
            off, cost = distance(at - u, level - h), label.cost + walk_cost(tables, floor, label.u, at)
            if cost > most or ((off, cost) >= best and (close or off > within)):
                break
            low, high = min(h, level - build.height), max(h, level)
            end = near(terrain, 0, min(at, u) - build.width, low, max(at, u) + build.width, high)
            if is_underfoot(terrain, 0, end, floor, at):
                seen = off <= within and in_view(terrain, 0, end, u, h, at, level)
                if seen > close or (seen == close and (off, cost) < best):
                    best, close, goal.label, goal.u, goal.cost = (off, cost), seen, row, at, cost
                break
    return close


@kernel
def is_open(terrain: Terrain, points: Matrix, kinds: Ints) -> bool:
    """Whether nothing has come across these legs, and each on foot still has ground under it."""
    build = terrain.builds[0]
    for leg in range(len(kinds)):
        u, h = to_frame(build, points[leg, 0], points[leg, 1])
        to_u, to_h = to_frame(build, points[leg + 1, 0], points[leg + 1, 1])
        # A leg cuts the corner of a step, and runs a little under an arc.
        give = 2 * build.margin + build.radius / 4 + (abs(to_h - h) / 4 if kinds[leg] >= DROPPING else 0.0)
        left, right, deep = min(u, to_u), max(u, to_u), give + build.step + build.sink
        end = near(terrain, 0, left - give, min(h, to_h) - deep, right + give, max(h, to_h) + give)
        if kinds[leg] != LINKED and not is_clear(terrain, 0, end, give, u, h, to_u - u, to_h - h):
            return False
        at = min(left + 2 * build.margin, (left + right) / 2)
        while kinds[leg] < LINKED and at < right - 2 * build.margin:
            level = h + (to_h - h) * (at - u) / (to_u - u)
            row = ground(terrain, 0, end, at, level - deep, level + give)[1]
            if row < 0 or terrain.obstacles[row].kind == FENCE:
                return False
            at = terrain.obstacles[row].x1 + build.step + build.margin
    return True
