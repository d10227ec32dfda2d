"""Whether the flight that a route has next can be flown as things are now, and taking off."""

import math
from typing import NamedTuple

from eqs.base.compiled import inner
from eqs.navigation.side.arcs import Span, flight_time, jump_lift, lift_for, lowest_lift
from eqs.navigation.side.build import LEVEL_ENOUGH, STEEPEST, clamp, distance
from eqs.navigation.side.motion import ground, is_clear
from eqs.navigation.side.terrain import Terrain, floor_velocity
from eqs.steering.following import SNAG
from eqs.steering.side_air import launch
from eqs.steering.side_feel import ridden
from eqs.steering.side_route import JUMP, arc_of, kind_after, landing_of, launch_speed, pass_to, point_at
from eqs.steering.side_surroundings import is_anyone_in, list_zones, look_round
from eqs.steering.side_table import DROPPING, Mover, Nearby
from eqs.steering.side_turns import (
    Passage,
    claim,
    foresight,
    goes_first,
    is_bound_for_goal,
    is_under_way,
    runway,
    stands_before,
    wait_before,
    will_pass,
)
from eqs.steering.surroundings import Surroundings
from eqs.steering.table import Walkers

NO_FLIGHT, FREE = -1, -2
"""In place of the slot of whoever is in the way."""

_MOST_ASIDE = 48
"""Landings that it tries each way from the route's, an eighth of its width apart."""


class Flight(NamedTuple):
    """The arc to take."""

    whom: int
    span: Span
    lift: float
    floor: int  # The row of the obstacle that it lands on.


class Outlook(NamedTuple):
    """What a walker finds as it nears a flight."""

    whom: int
    speed: float  # With which to take off; or, if it is to wait, at which to go on.


@inner
def near_flight(
    around: Surroundings,
    walkers: Walkers,
    terrain: Terrain,
    mover: Mover,
    first: int,
    corner: int,
    left: float,
    due: bool,
) -> Outlook:
    """Claim the flight at a corner that is so far off, or wait for it. If it is `due`, take off from here."""
    walker, stride, build = mover.walker, mover.stride, mover.build
    (u, h), (to_u, to_h) = point_at(mover, corner), point_at(mover, landing_of(mover, corner))
    u, h = (stride.stand_u, stride.stand_h) if due else (u, h)
    pace, planned = max(stride.pace * stride.way, 0.0), abs(launch_speed(mover, corner))
    time = flight_time(build, lift_for(build.jump, min(to_h - h, 0.0)))
    run_up = max(left, 0.0) / walker.speed + (walker.speed - pace) / walker.accel
    way = math.copysign(1.0, to_u - u) if kind_after(mover, corner) == JUMP else stride.way
    passage = Passage(way, u, h, to_u, to_h, time + run_up)
    # It looks as far beyond the landing as someone like it could come meanwhile.
    far = to_u + passage.way * (foresight(mover) + build.speed * time)
    back = u - passage.way * (foresight(mover) + build.width)
    u0, u1 = min(back, far), max(back, far)
    low = min(min(h, stride.h), to_h) - build.height - build.step
    high = max(h, stride.h) + build.jump + build.step
    above = high + build.gravity * time**2 / 2  # From there, someone could fall into its way meanwhile.
    skids = walker.driven and walker.accel < math.inf  # It must know in time that its landing has gone.
    if not is_anyone_in(around, walkers, mover, u0, low, u1, above):
        if not (due or skids):
            claim(walkers, terrain, mover, Nearby(first, first), passage, planned)
            return Outlook(FREE, planned)
        u0, u1, above = min(u, to_u) - build.width, max(u, to_u) + build.width, high
    nearby = look_round(around, walkers, terrain, mover, first, u0, low, u1, above)
    whom = stands_before(terrain, mover, nearby, passage) if not due else -1
    whom = whom if whom >= 0 else goes_first(walkers, terrain, mover, first, nearby, passage)
    # What it lacks of a speed, it can make up in the air.
    fastest = pace + math.sqrt(4 * walker.accel * build.margin + (2 * walker.accel * mover.beat.span) ** 2)
    fastest = fastest if due else max(math.sqrt(pace**2 + 1.6 * walker.accel * max(left, 1e-9)), pace)
    flight = Flight(whom, Span(u, h, to_u - u, to_h - h, 0.0), math.nan, -1)
    if whom < 0:
        flight = _choose(around, walkers, terrain, mover, first, nearby, corner, passage, fastest)
    # A controller that is too fast to stop had better jump than slide over the edge.
    too_late = skids and walker.claims and runway(mover, pace) * 0.8 > max(left, 0.0) + build.margin
    pounces = whom < 0 and _may_pounce(around, walkers, terrain, mover, first, nearby, passage, flight.whom)
    if flight.whom >= 0 and (too_late or pounces):
        alone = Nearby(nearby.people, nearby.people)
        flight = _choose(around, walkers, terrain, mover, first, alone, corner, passage, fastest)
    if flight.whom >= 0:
        zones = list_zones(around, terrain, mover, nearby.end, u0, u1)
        return Outlook(
            flight.whom,
            wait_before(walkers, terrain, mover, nearby, zones, flight.whom, left)
            * (stride.way == passage.way),
        )
    if flight.whom == NO_FLIGHT or (_has_started(terrain, mover, flight.floor) and not too_late):
        return Outlook(NO_FLIGHT, 0.0 if skids and not due else planned)
    span, jumps = flight.span, kind_after(mover, corner) == JUMP
    across = abs(span.run) / flight_time(build, flight.lift) if jumps else planned
    speed = 0.0 if span.climb else min(across, walker.speed)
    if due and min(speed, planned) > fastest:
        return Outlook(NO_FLIGHT, planned)
    landing = Passage(passage.way, u, h, span.u + span.run, span.h + span.rise, passage.time)
    claim(walkers, terrain, mover, nearby, landing, across)
    if due:
        _take_off(terrain, mover, corner, flight)
    return Outlook(FREE, speed)


@inner
def _may_pounce(
    around: Surroundings,
    walkers: Walkers,
    terrain: Terrain,
    mover: Mover,
    first: int,
    nearby: Nearby,
    passage: Passage,
    whom: int,
) -> bool:
    """Whether it is its own target who fills a landing, as on a crate, and it is safe to come down before them."""
    build, way, side = mover.build, passage.way, math.inf
    if whom < 0 or whom != mover.walker.target or will_pass(walkers, terrain, mover, whom):
        return False
    for row in terrain.found[nearby.people : nearby.end]:
        if terrain.obstacles[row].body == whom:
            side = min(side, min(way * terrain.obstacles[row].x0, way * terrain.obstacles[row].x1))
    low, high = min(passage.h, passage.to_h) - build.step - build.sink, passage.to_h + build.step
    zones = list_zones(
        around, terrain, mover, nearby.end, way * side - 2 * build.width, way * side + 2 * build.width
    )
    safe = zones == nearby.end
    for quarters in range(5):
        safe &= (
            ground(terrain, first, nearby.people, way * (side - quarters * build.width / 4), low, high)[1]
            >= 0
        )
    return bool(safe)


@inner
def _has_started(terrain: Terrain, mover: Mover, floor: int) -> bool:
    """Whether a landing is on a platform that moves, and not along with the walker's own floor."""
    stride, (vu, vh) = mover.stride, floor_velocity(terrain, floor)
    speed = min(distance(vu, vh), distance(vu - stride.floor_vu, vh - stride.floor_vh))
    return bool(terrain.level.shapes[floor].kinematic and speed > mover.build.still)


@inner
def _take_off(terrain: Terrain, mover: Mover, corner: int, flight: Flight) -> None:
    stride, span = mover.stride, flight.span
    stride.motion, stride.aim_u, stride.aim_h = DROPPING, span.u + span.run, span.h + span.rise
    stride.floor_vu, stride.floor_vh = ridden(terrain, mover, flight.floor)
    stride.pace, stride.claimed = launch_speed(mover, corner), 1
    if kind_after(mover, corner) == JUMP:
        time = flight_time(mover.build, flight.lift)
        launch(mover, 0.0 if span.climb else span.run / time, (span.rise + flight.lift) / time, span.h)
        stride.climb_to = span.h if span.climb else -math.inf
    floor = terrain.level.shapes[flight.floor]
    stride.lands_on = floor.body if floor.kinematic else -1
    pass_to(mover, corner + 1)


@inner
def _choose(
    around: Surroundings,
    walkers: Walkers,
    terrain: Terrain,
    mover: Mover,
    first: int,
    nearby: Nearby,
    corner: int,
    passage: Passage,
    fastest: float,
) -> Flight:
    """The route's own flight, or if someone stands in the way of that, the nearest that lands beside them."""
    build, u, h = mover.build, passage.u, passage.h
    (planned, wanted), jumps = arc_of(mover, corner), kind_after(mover, corner) == JUMP
    if abs(planned.u - u) <= build.margin / 4:  # A hair matters to a very short arc.
        level, row, _ = ground(terrain, first, nearby.people, planned.u, h - build.margin, h + build.margin)
        u, h = (planned.u, level) if row >= 0 else (u, h)
    climb, give = planned.h - h if planned.climb else 0.0, build.sink + 2 * build.margin
    # The planned floor may lie just under a one-way platform that is too high.
    for above in (build.margin / 4, give):
        level, row, _ = ground(
            terrain, first, nearby.people, passage.to_u, passage.to_h - give, passage.to_h + above
        )
        if row >= 0:
            break
    if row < 0:
        low, high = passage.to_h - build.height / 2, passage.to_h + build.height / 2
        level, row, _ = ground(terrain, first, nearby.people, passage.to_u, low, high)
        row = row if row >= 0 and _has_started(terrain, mover, row) else -1
    span = Span(u, h + climb, passage.to_u - u, level - h - climb, climb)
    if row < 0 or (jumps and span.run * passage.way <= 0):
        return Flight(NO_FLIGHT, span, math.nan, row)
    # The route may rise for the sake of its prices, or of a short run-up.
    lift = (
        _lift(terrain, mover, first, nearby.people, nearby.end, span, build.speed, wanted)
        if jumps
        else h - level
    )
    if jumps and lift == lift and terrain.level.shapes[row].kinematic and not mover.walker.priced:
        # That may start to move, and the highest jump leaves the most time to follow it.
        highest = _lift(terrain, mover, first, nearby.people, nearby.end, span, build.speed, math.inf)
        lift = highest if highest == highest else lift
    if lift != lift or nearby.people == nearby.end:
        return Flight(FREE if lift == lift else NO_FLIGHT, span, lift, row)
    if not jumps:
        return Flight(
            _blocks_drop(walkers, terrain, mover, first, nearby, span, passage.way), span, lift, row
        )
    end = _add_zones(around, terrain, mover, nearby.end, span, lift)
    whom = _nearest(terrain, nearby, span)
    leaps = mover.walker.driven and _clears_at_full_height(terrain, mover, first, nearby.people, end, span)
    lift = _lift_among(walkers, terrain, mover, first, nearby, end, span, build.speed, wanted, leaps)
    if lift == lift:
        return Flight(FREE, span, lift, row)
    best = Flight(whom, span, lift, row)
    if will_pass(walkers, terrain, mover, whom):
        return best
    most, pace = _MOST_ASIDE, build.width / 8
    for way in (passage.way, -passage.way):
        at, level = passage.to_u, span.h + span.rise
        for tried in range(most):  # It keeps to the floor of the route's landing.
            at, reach = at + way * pace, STEEPEST * pace + give
            level, row, edge = ground(terrain, first, nearby.people, at, level - reach, level + reach)
            aside, face = Span(u, h + climb, at - u, level - h - climb, climb), terrain.vertices[edge]
            if row < 0 or face.nh < LEVEL_ENOUGH or aside.run * passage.way < build.width / 2:
                break
            if way != passage.way and _is_to_be_passed(terrain, nearby, at, level, passage.to_u):
                break
            if face.firm and _bears(terrain, mover, first, nearby, aside):
                speed = min(build.speed, fastest)
                lift = _lift_among(walkers, terrain, mover, first, nearby, end, aside, speed, wanted, leaps)
                if lift == lift:
                    best, most = Flight(FREE, aside, lift, row), tried
                    break
    return best


@inner
def _is_to_be_passed(terrain: Terrain, nearby: Nearby, u: float, h: float, to_u: float) -> bool:
    """Whether someone stands at a place, and short of a landing. To come down before them would gain nothing."""
    found = False
    for row in terrain.found[nearby.people : nearby.end]:
        person = terrain.obstacles[row]
        found |= person.x0 < u < person.x1 and person.y0 < h < person.y1 and not person.x0 < to_u < person.x1
    return found


@inner
def _add_zones(
    around: Surroundings, terrain: Terrain, mover: Mover, first: int, span: Span, lift: float
) -> int:
    """List the forbidden zones about a flight, but not those that it has to brush. Returns where the list ends."""
    end, reach, build = first, abs(span.run) + _MOST_ASIDE * mover.build.width / 8, mover.build
    build.clearance /= 4
    for k in range(first, list_zones(around, terrain, mover, first, span.u - reach, span.u + reach)):
        if lowest_lift(terrain, k, k + 1, span, lift, lift) == lift:
            terrain.found[end], end = terrain.found[k], end + 1
    build.clearance *= 4
    return end


@inner
def _lift(
    terrain: Terrain, mover: Mover, first: int, end: int, free: int, span: Span, speed: float, wanted: float
) -> float:
    """It may use up half of the clearance that the plan left. `found` is free from `free` on."""
    build, last = mover.build, _copy(terrain, first, end, free)
    build.clearance /= 2
    lift = jump_lift(terrain, free, last, span, speed * 1.02, wanted)
    build.clearance *= 2
    return lift


@inner
def _copy(terrain: Terrain, first: int, end: int, free: int) -> int:
    """Finding a lift shuffles its list."""
    for k in range(end - first):
        terrain.found[free + k] = terrain.found[first + k]
    return free + end - first


@inner
def _clears_at_full_height(
    terrain: Terrain, mover: Mover, first: int, end: int, free: int, span: Span
) -> bool:
    """As a controller with one height of jump must."""
    lift = lift_for(max(mover.build.jump - span.climb, span.rise), span.rise)
    return lowest_lift(terrain, free, _copy(terrain, first, end, free), span, lift, lift) == lift


@inner
def _lift_among(
    walkers: Walkers,
    terrain: Terrain,
    mover: Mover,
    first: int,
    nearby: Nearby,
    end: int,
    span: Span,
    speed: float,
    wanted: float,
    leaps: bool,
) -> float:
    """Of a jump that clears the list up to `end`, and leaves it room to stop short of anyone; NaN if there is none."""
    walker, build, way = mover.walker, mover.build, math.copysign(1.0, span.run)
    at, level = span.u + span.run, span.h + span.rise
    for row in terrain.found[nearby.people : end]:
        other = terrain.obstacles[row]
        gap = min((other.x0 - at) * way, (other.x1 - at) * way)
        slack = STEEPEST * max(gap, 0.0) / 2
        if (
            max((other.x0 - at) * way, (other.x1 - at) * way) <= 0
            or not other.y0 - slack < level < other.y1 - build.margin
        ):
            continue
        if gap > 0 and other.body >= 0:
            gap -= build.margin + speed * mover.beat.span / 2 * walker.driven
            # Beside one who is going to the same place it will stay, and that must not be on the brink.
            stays = is_bound_for_goal(walkers[other.body], mover) and gap < build.width / 2
            if gap <= 0 or (
                stays
                and not has_floor(terrain, mover, first, nearby, at, level, way * (gap - build.width / 2))
            ):
                return math.nan
        if gap > 0 and walker.accel < math.inf:
            speed = min(speed, math.sqrt(2 * walker.accel * gap))
    if leaps and not _clears_at_full_height(terrain, mover, first, end, end, span):
        return math.nan
    return _lift(terrain, mover, first, end, end, span, speed, wanted)


@inner
def has_floor(
    terrain: Terrain, mover: Mover, first: int, nearby: Nearby, u: float, h: float, run: float
) -> bool:
    """Whether there is ground, or a wall, that far across from a place to stand."""
    reach = STEEPEST * abs(run) + mover.build.margin
    row = ground(terrain, first, nearby.people, u + run, h - reach, h + reach)[1]
    return row >= 0 or not is_clear(terrain, first, nearby.people, mover.build.sink, u + run, h, 0.0, 0.0)


@inner
def _bears(terrain: Terrain, mover: Mover, first: int, nearby: Nearby, span: Span) -> bool:
    """Whether a landing is well on the floor, with room to stop. A driven body plunges in, and needs more."""
    walker, build, way = mover.walker, mover.build, math.copysign(1.0, span.run)
    plunge = math.sqrt(2 * build.gravity * max(build.jump - span.rise, 0.0)) * mover.beat.span * walker.driven
    least = build.width / 2 if walker.driven else 2 * build.margin
    inset, at, level = clamp(plunge, least, build.width), span.u + span.run, span.h + span.rise
    return has_floor(terrain, mover, first, nearby, at, level, -way * inset) and has_floor(
        terrain, mover, first, nearby, at, level, way * (inset + runway(mover, walker.speed))
    )


@inner
def _nearest(terrain: Terrain, nearby: Nearby, span: Span) -> int:
    """The person who is most in the way of a flight."""
    whom, least, way = NO_FLIGHT, math.inf, math.copysign(1.0, span.run)
    for row in terrain.found[nearby.people : nearby.end]:
        person = terrain.obstacles[row]
        along = ((person.x0 + person.x1) / 2 - span.u) * way
        off = (
            max(along - abs(span.run), 0.0)
            + max(abs(span.run) - along, 0.0) / 8
            + (along < 0) * 4 * abs(span.run)
        )
        off += 2 * max(min(span.h, span.h + span.rise) - person.y1, 0.0)
        off += 8 * max(person.y0 - span.h + span.climb - terrain.builds[0].jump, 0.0)
        if off < least:
            whom, least = person.body, off
    return whom


@inner
def _blocks_drop(
    walkers: Walkers, terrain: Terrain, mover: Mover, first: int, nearby: Nearby, span: Span, way: float
) -> int:
    """It may drop onto someone, or against them, if that leaves it on the floor. Otherwise, who is in the way.

    It gives one who is walking right under it a moment to pass.
    """
    build, at, level = mover.build, span.u + span.run, span.h + span.rise
    for k in range(nearby.people, nearby.end):
        person = terrain.obstacles[terrain.found[k]]
        under = person.y0 < level < person.y1 and person.x0 < span.u < person.x1
        if under and is_under_way(walkers[person.body]) and mover.walker.stalled < 2 * SNAG:
            return int(person.body)
        side = person.x0 if way > 0 else person.x1
        meets = person.y0 < level < person.y1 and (side - span.u) * way > 0 and (at - side) * way > 0
        if meets and (
            mover.walker.zones
            or not has_floor(terrain, mover, first, nearby, at, level, side - way * build.width / 2 - at)
        ):
            return int(person.body)
    return FREE
