"""Listing the ways off a floor. Steps and falls are known at once, and drops and jumps tried when needed."""

import math

from eqs.base.compiled import Row, inner, lowest_bit
from eqs.geometry.index import gather
from eqs.geometry.tables import Blocking, Level
from eqs.navigation.changes import mix
from eqs.navigation.side.arcs import apex_of, easy_lift, flight_time, jump_lifts, lift_for
from eqs.navigation.side.build import STEEPEST, clamp, distance
from eqs.navigation.side.floors import SLIVER, bears, ends_of, floors_of
from eqs.navigation.side.motion import fall, is_clear, trail_length
from eqs.navigation.side.tables import DROP, FALL, JUMP, STEP, UNTRIED, Tables, height_on, open_exit
from eqs.navigation.side.terrain import ONE_WAY, Terrain, bottom, near, obstacle_of, region

_RAYS = 16
"""The flights off a ledge, from the slowest drop to the longest jump, that look for the floors far below."""

_MOST_HOPS = 64
"""The most places at which to jump up through one platform."""


@inner
def exits_of(terrain: Terrain, tables: Tables, floor: Row) -> tuple[int, int]:
    """The first and the end row of a floor's exits."""
    state = tables.states[0]
    if floor.epoch != state.epoch:
        if not (floor.epoch and _still_holds(terrain, tables, floor)):
            state.waste += floor.exits
            floor.first_exit = state.exits
            _list_exits(terrain, tables, floor)
            floor.exits = state.exits - floor.first_exit
            floor.depends = _hash_of_ground(terrain, floor)
        floor.epoch = state.epoch
    return floor.first_exit, floor.first_exit + floor.exits


@inner
def _heights(floor: Row) -> tuple[float, float]:
    end = height_on(floor, floor.u1)
    return min(floor.h0, end), max(floor.h0, end)


@inner
def _reach(build: Row, depth: float) -> float:
    """How far across the longest flight goes until it is that far below its start."""
    reach: float = (
        build.speed * flight_time(build, lift_for(build.jump, -max(depth, 0.0))) + build.step + build.margin
    )
    return reach


@inner
def _hash_of_ground(terrain: Terrain, floor: Row) -> int:
    """A change among the still shapes clears the whole chart, so only the loose ones count here."""
    build, level, (low, high), total = terrain.builds[0], terrain.level, _heights(floor), 1
    lowest = max(floor.low, min(bottom(terrain), low))
    reach = _reach(build, high - lowest)
    box = region(
        build,
        min(floor.left, floor.u0 - reach),
        lowest,
        max(floor.right, floor.u1 + reach),
        high + _headroom(build),
    )
    loose = Level(level.shapes, level.corners, level.sizes, level.loose, level.loose)
    solid, found = Blocking(build.group, build.categories, build.mask, build.actors, 1), terrain.found
    for row in found[: gather(loose, solid, build.clutter, build.skip, box, found, len(found))]:
        total += mix(row, 1.0 + level.shapes[row].stamp)
    return total


@inner
def _headroom(build: Row) -> float:
    room: float = max(build.jump, build.step) + build.sink + build.margin + bool(build.leaps) * build.height
    return room


@inner
def _still_holds(terrain: Terrain, tables: Tables, floor: Row) -> bool:
    if floor.depends != _hash_of_ground(terrain, floor):
        return False
    for way_off in tables.exits[floor.first_exit : floor.first_exit + floor.exits]:
        target = tables.floors[way_off.floor]
        if target.alive:  # It may have been cut anew by something far from here.
            obstacle_of(terrain, target.row)
            floors_of(terrain, tables, target.row, 0)
        if not target.alive:
            return False
    return True


@inner
def _list_exits(terrain: Terrain, tables: Tables, floor: Row) -> None:
    build, (low, high) = terrain.builds[0], _heights(floor)
    floor.low = low - min(build.height, build.drop + build.touch) - build.step - build.sink
    hops = build.jump >= 4 * build.radius  # Then a round body need not roll over a corner to drop slowly.
    flies = _will_do(build, floor, 1) or _will_do(build, floor, -1) or not hops
    stride = build.step + build.sink + build.radius + 2 * build.margin
    reach = _reach(build, high - floor.low) if flies else stride
    floor.left, floor.right = floor.u0 - reach, floor.u1 + reach
    near_low = floor.low
    end = near(terrain, 0, floor.left, floor.low, floor.right, high + _headroom(build))
    for row in terrain.found[:end]:
        if terrain.obstacles[row].epoch != tables.states[0].epoch:
            floors_of(terrain, tables, row, end)
    for way in (-1, 1):
        joined, firmly = _add_steps(terrain, tables, floor, way, end)
        walled = floor.walled1 if way > 0 else floor.walled0
        runs_off = not walled and not firmly and (floor.firm != 0 or not (joined or hops))
        if not walled and not joined:
            _add_fall(terrain, tables, floor, way, end)
        if runs_off or _will_do(build, floor, -way):
            for row in terrain.found[:end]:
                _add_flights(build, tables, floor, way, terrain.obstacles[row], runs_off)
        if runs_off:
            _look_down(terrain, tables, floor, way, near_low, end)


@inner
def _add(tables: Tables, kind: int, way: int, target: int) -> Row:
    state = tables.states[0]
    if state.exits < len(tables.exits) - 1:
        state.exits += 1
    else:
        state.full = 1
    added = tables.exits[state.exits - 1]
    added.kind, added.way, added.floor, added.state = kind, way, target, UNTRIED
    return added


@inner
def _add_steps(terrain: Terrain, tables: Tables, floor: Row, way: int, end: int) -> tuple[bool, bool]:
    """Returns whether the floor's end leads on to another, and whether to a firm one."""
    build, (begins, ends) = terrain.builds[0], ends_of(floor, way)
    joined = firmly = False
    edge = height_on(floor, way * ends)
    slack, most, (low, high) = SLIVER * build.touch, build.step + build.sink, _heights(floor)
    for row in terrain.found[:end]:
        obstacle = terrain.obstacles[row]
        if obstacle.y1 < low - most - build.radius or obstacle.y0 > high + most:
            continue
        one_way = obstacle.kind == ONE_WAY
        for target in range(obstacle.first_floor, obstacle.first_floor + obstacle.floors):
            other = tables.floors[target]
            other_begins, other_ends = ends_of(other, way)
            if other_ends > ends + slack / 2 and other_begins <= ends + most + build.radius:
                at = max(ends, other_begins)
                if _add_step(terrain, tables, floor, way, ends, target, at, end):
                    joined, firmly = True, firmly or other.firm != 0
                elif one_way and at == ends and 0 < height_on(other, way * at) - edge <= most:
                    # The game's handler may lift it onto that, so it cannot count on falling.
                    joined = firmly = True
            # A one-way platform cuts no floor short, so it may begin in the middle of one.
            u, within = way * other_begins, begins < other_begins < ends - slack
            if one_way and within and height_on(other, u) > height_on(floor, u) - build.margin / 4:
                _add_step(terrain, tables, floor, way, other_begins, target, other_begins, end)
    return joined, firmly


@inner
def _add_step(
    terrain: Terrain, tables: Tables, floor: Row, way: int, leave: float, target: int, arrive: float, end: int
) -> bool:
    build, other = terrain.builds[0], tables.floors[target]
    u, to_u = way * leave, way * arrive
    h, to_h = height_on(floor, u), height_on(other, to_u)
    gap, rise, slack = arrive - leave, abs(to_h - h), 2 * SLIVER * build.touch
    if gap > slack or rise > 2 * slack:
        # The lip is measured where the body touches it, which for a round one is not at its lowest point.
        lip = abs(
            (to_h if other.firm else other.h0) - other.foot - (h if floor.firm else floor.h0) + floor.foot
        )
        if lip > max(build.step, build.sink) + slack or gap > rise / STEEPEST + slack:
            return False
        # A game's own controller climbs only what it can lean on: no one-way platform, and nothing across a crack.
        leans = terrain.obstacles[other.row].kind != ONE_WAY and (floor.walled1 if way > 0 else floor.walled0)
        if build.plunge and to_h > h + build.margin and not leans:
            return False
        low_u, low, high = (u, h, to_h) if h < to_h else (to_u, to_h, h)
        if not is_clear(terrain, 0, end, slack, low_u, low, 0.0, rise):
            return False
        if not is_clear(terrain, 0, end, slack, u, high, to_u - u, 0.0):
            return False
    step = open_exit(tables, _add(tables, STEP, way, target))
    step.from_u, step.to_u, step.length = u, to_u, distance(gap, rise)
    return True


@inner
def _add_fall(terrain: Terrain, tables: Tables, floor: Row, way: int, first: int) -> None:
    build, trail = terrain.builds[0], terrain.trail
    edge = way * ends_of(floor, way)[1]
    u, h = edge + way * build.margin, height_on(floor, edge)
    if not is_clear(terrain, 0, first, build.touch, edge, h, u - edge, 0.0):
        return
    row, points = fall(terrain, first, u, h, 0.0, 0.0)
    to_u, to_h = trail[points - 1, 0], trail[points - 1, 1]
    floor.low = min(floor.low, to_h - build.margin) if row >= 0 else -math.inf
    floor.left, floor.right = min(floor.left, to_u - build.margin), max(floor.right, to_u + build.margin)
    if row < 0 or h - to_h > build.drop + build.touch:
        return
    length, slack = build.margin + trail_length(terrain, points), SLIVER * build.touch
    end = near(terrain, first, to_u - slack, to_h - slack, to_u + slack, to_h + slack)
    for k in range(first, end):
        low, high = floors_of(terrain, tables, terrain.found[k], end)
        for target in range(low, high):
            other = tables.floors[target]
            on = other.u0 - slack <= to_u <= other.u1 + slack and abs(height_on(other, to_u) - to_h) <= slack
            # At a seam, half of the body is on each floor.
            if on and bears(build, other, to_u, 0.0, h - to_h, 0.49 * build.width):
                added = open_exit(tables, _add(tables, FALL, way, target))
                added.from_u, added.to_u, added.length = edge, clamp(to_u, other.u0, other.u1), length
                added.u, added.h = u, h


@inner
def _will_do(build: Row, floor: Row, inward: int) -> bool:
    """For one end of a jump. The first bend of a rounded corner will, for a walker that lands exactly."""
    if floor.slide:
        return False
    slope = abs(floor.slope) if floor.walled0 or floor.walled1 else floor.slope * inward
    return bool(floor.firm or (0 < slope < 0.5 and not build.plunge))


@inner
def _add_flights(build: Row, tables: Tables, floor: Row, way: int, obstacle: Row, runs_off: bool) -> None:
    """Add the drops and jumps to an obstacle's floors that are not plainly out of reach."""
    begins, ends = ends_of(floor, way)
    for target in range(obstacle.first_floor, obstacle.first_floor + obstacle.floors):
        other = tables.floors[target]
        other_begins, other_ends = ends_of(other, way)
        same = other.row == floor.row and other.u0 == floor.u0
        if other_ends <= begins + build.margin or same or not _will_do(build, other, way):
            continue
        start, stop = max(begins, other_begins), min(ends, other_ends)
        middle = way * (start + stop) / 2
        if start < stop and height_on(other, middle) > height_on(floor, middle):
            if obstacle.kind == ONE_WAY:
                hops = min(math.ceil((stop - start) / (4 * build.width)), _MOST_HOPS)
                for hop in range(hops):
                    at = max(start + (stop - start) * hop / hops, min(begins + 2 * build.margin, stop))
                    _add_jump(build, tables, floor, way, target, at, at)
            elif other_begins > begins:
                _add_jump(build, tables, floor, way, target, other_begins, other_begins)
        elif other_ends > ends:
            arrive = max(ends, other_begins)
            _add_jump(build, tables, floor, way, target, ends, arrive)
            h = height_on(floor, way * ends)
            depth = h - _heights(other)[0]
            if (
                runs_off
                and other.firm
                and depth > build.step
                and arrive - ends <= build.speed * flight_time(build, depth)
            ):
                added = _add(tables, DROP, way, target)
                added.near_u, added.far_u = way * ends, way * arrive
                added.least = distance(arrive - ends, height_on(other, way * arrive) - h)


@inner
def _add_jump(
    build: Row, tables: Tables, floor: Row, way: int, target: int, leave: float, arrive: float
) -> None:
    other, run = tables.floors[target], arrive - leave
    # On a slope, the nearest points may not be the best.
    best_rise = max(_heights(other)[0] - _heights(floor)[1], -build.drop)
    least, most = jump_lifts(build, build.jump, run, best_rise, build.speed)
    if least > most or not _will_do(build, floor, -way):
        return
    # Corners serve only where a wall leaves nothing else, or to go farther or higher than would be easy without them.
    if not (
        (floor.firm or floor.walled0 or floor.walled1) and (other.firm or other.walled0 or other.walled1)
    ):
        longer, highest = jump_lifts(
            build, build.jump, run + build.radius + build.width, best_rise + build.radius / 6, build.speed
        )
        if longer <= highest:
            return
    rise = height_on(other, way * arrive) - height_on(floor, way * leave)
    apex = apex_of(best_rise, max(least, easy_lift(build, build.jump, best_rise)))
    added = _add(tables, JUMP, way, target)
    added.near_u, added.far_u, added.least = (
        way * leave,
        way * arrive,
        distance(run, max(2 * apex - best_rise, abs(rise))),
    )


@inner
def _look_down(terrain: Terrain, tables: Tables, floor: Row, way: int, top: float, first: int) -> None:
    """Add flights to what lies below `top`. Most of that is under other floors, so take only what a ray lands on."""
    build, edge = terrain.builds[0], ends_of(floor, way)[1]
    h = height_on(floor, way * edge)
    lowest = max(bottom(terrain), h - build.drop - build.touch)
    flying = (1 << (_RAYS if build.jump else _RAYS // 2)) - 1
    while flying and top > lowest:
        low = max(h - 3 * (h - top), lowest)
        slowest = way * (edge + _ray_run(lowest_bit(flying), *_runs(build, h - top)))
        fastest = way * (edge + _reach(build, h - low))
        end = near(terrain, first, min(slowest, fastest), low, max(slowest, fastest), top)
        _highest_first(terrain, first, end)
        for k in range(first, end):
            obstacle = terrain.obstacles[terrain.found[k]]
            if low <= obstacle.y1 < top:
                a, b = way * obstacle.x0 - edge, way * obstacle.x1 - edge
                landed = flying & _rays_over(build, h - obstacle.y1, min(a, b), max(a, b))
                if landed:
                    flying &= ~landed
                    floors_of(terrain, tables, terrain.found[k], end)
                    _add_flights(build, tables, floor, way, obstacle, True)
        floor.low, top = min(floor.low, low), low
    if flying:
        floor.low = min(floor.low, h - build.drop - build.touch)


@inner
def _highest_first(terrain: Terrain, first: int, end: int) -> None:
    found, obstacles = terrain.found, terrain.obstacles
    for k in range(first + 1, end):
        row, at = found[k], k
        key = (obstacles[row].y1, obstacles[row].x0)
        while at > first and (obstacles[found[at - 1]].y1, obstacles[found[at - 1]].x0) < key:
            found[at] = found[at - 1]
            at -= 1
        found[at] = row


@inner
def _runs(build: Row, depth: float) -> tuple[float, float]:
    """How far across the longest drop and the longest jump have gone at a depth."""
    dropping, jumping = flight_time(build, depth), flight_time(build, lift_for(build.jump, -depth))
    return build.speed * dropping, build.speed * jumping


@inner
def _ray_run(ray: int, dropping: float, jumping: float) -> float:
    share = (ray + 1) * (2 / _RAYS)
    return min(share, 1.0) * dropping + max(share - 1, 0.0) * (jumping - dropping)


@inner
def _rays_over(build: Row, depth: float, near_run: float, far_run: float) -> int:
    """The set of the rays that are between two distances from the ledge at a depth."""
    rays, (dropping, jumping) = 0, _runs(build, depth)
    for ray in range(_RAYS):
        run = _ray_run(ray, dropping, jumping)
        rays |= ((near_run <= run) & (run <= far_run)) << ray
    return rays
