"""Trying a drop or a jump: choosing where to take off and where to land.

Points well inside both floors come first, since those forgive the most. Distances are along the way: `way * u`.
"""

import math

from eqs.base.compiled import Row, inner
from eqs.navigation.side.arcs import (
    LEGS,
    Span,
    apex_of,
    arc_length,
    flight_time,
    height_at,
    jump_lift,
    lift_for,
    lowest_lift,
)
from eqs.navigation.side.build import LANDS, clamp, distance
from eqs.navigation.side.floors import bears, ends_of
from eqs.navigation.side.motion import first_hit
from eqs.navigation.side.tables import DROP, SHUT, Tables, height_on, open_exit
from eqs.navigation.side.terrain import SOLID, Terrain, near

_TRIES = 8
_GRIP = 0.9  # The share of its acceleration that a plan counts on.


@inner
def try_flight(terrain: Terrain, tables: Tables, floor: Row, flight: Row) -> None:
    """Make an untried exit open or shut."""
    build, other, path = terrain.builds[0], tables.floors[flight.floor], tables.paths[tables.states[0].paths]
    h, to_h = height_on(floor, flight.near_u), height_on(other, flight.far_u)
    # On a slope, the nearest points may not be the best.
    rise = min(
        min(other.h0, height_on(other, other.u1)) - max(floor.h0, height_on(floor, floor.u1)), build.jump
    )
    longest = 1.001 * build.speed * flight_time(build, lift_for(build.jump, rise))
    spare = max(longest - abs(flight.far_u - flight.near_u), build.margin)
    u0 = clamp(flight.near_u - flight.way * (spare + build.width), floor.u0, floor.u1)
    u1 = clamp(flight.far_u + flight.way * (spare + build.width), other.u0, other.u1)
    low = min(min(h, height_on(floor, u0)), min(to_h, height_on(other, u1)))
    high = max(h, height_on(floor, u0)) + build.jump + build.margin + bool(build.leaps) * build.height
    end = near(terrain, 0, min(u0, u1), low, max(u0, u1), high)
    if flight.kind == DROP:
        flown = _try_drop(terrain, end, floor, flight, other, spare, path)
    else:
        flown = _try_jump(terrain, end, floor, flight, other, spare, path)
        flown = flown or _try_climb(terrain, end, floor, flight, other, path)
    flight.state = SHUT
    if flown:
        open_exit(tables, flight)


@inner
def _inset(build: Row, attempt: int, ease: float, least: float, spare: float) -> float:
    """How far from the nearest point to try: with ease, then barely, then ever farther until `spare` is used up."""
    if attempt < 2:
        return least if attempt else ease
    first = ease if spare > 3 * ease else least
    return first + max(0.99 * spare - first - least, 0.0) * ((attempt - 1) / (_TRIES - 2)) ** 2


@inner
def _try_jump(
    terrain: Terrain, end: int, floor: Row, flight: Row, other: Row, spare: float, path: Row
) -> bool:
    build, way = terrain.builds[0], flight.way
    (begins, ends), (other_begins, other_ends) = ends_of(floor, way), ends_of(other, way)
    earliest = min(begins + build.margin, (begins + ends) / 2)
    latest = max(other_ends - 2 * build.margin, (other_begins + other_ends) / 2)
    # A controller that cannot stop on the spot may overrun it by a stride, and must still be on the floor.
    skids = build.accel < math.inf and not (floor.walled1 if way > 0 else floor.walled0)
    brink = ends - skids * build.speed * build.plunge
    backs = fronts = _TRIES
    for total in range(2 * _TRIES - 1):
        for back in range(max(0, total - fronts + 1), min(total + 1, backs)):
            front = total - back
            leave = way * flight.near_u - _inset(build, back, build.width / 4, build.margin, spare)
            arrive = way * flight.far_u + _inset(build, front, build.width / 2, build.margin, spare)
            # Once a floor has run out, farther tries would be the same again.
            backs = min(backs, max(back + 1, 2)) if leave <= earliest else backs
            fronts = min(fronts, max(front + 1, 2)) if arrive >= latest else fronts
            leave, arrive = max(min(leave, brink), earliest), min(arrive, latest)
            if 0 < arrive - leave <= spare + abs(flight.far_u - flight.near_u):
                h = height_on(floor, way * leave)
                span = Span(way * leave, h, way * (arrive - leave), height_on(other, way * arrive) - h, 0.0)
                speed = min(_run_up(build, floor, way, leave), _run_out(build, other, way, arrive))
                lift = jump_lift(terrain, 0, end, span, speed, 0.0)
                if lift == lift and _fly(terrain, end, floor, flight, other, span, lift, path):
                    return True
    return False


@inner
def _try_climb(terrain: Terrain, end: int, floor: Row, flight: Row, other: Row, path: Row) -> bool:
    """Where there is no room to step back for an arc: straight up beside a ledge, and across once it is level."""
    build, way, ledge = terrain.builds[0], flight.way, terrain.obstacles[other.row]
    (begins, ends), (other_begins, other_ends) = ends_of(floor, way), ends_of(other, way)
    side = ledge.x0 if way > 0 else -ledge.x1
    leave = max(min(side, ends) - 2 * build.margin, min(begins + build.margin, (begins + ends) / 2))
    h = height_on(floor, way * leave)
    for inset in (build.width / 2, build.margin):
        arrive = min(other_begins + inset, (other_begins + other_ends) / 2)
        climb = height_on(other, way * arrive) - h
        if leave < min(side - build.clearance, ends) and climb > build.step:
            span = Span(way * leave, h + climb, way * (arrive - leave), 0.0, climb)
            # It gains all its speed in the air, and must not lag far behind the arc meanwhile.
            gained = _speed_in(build, min(abs(span.run) / 6, 4 * build.margin))
            speed = min(gained, _run_out(build, other, way, arrive))
            lift = jump_lift(terrain, 0, end, span, speed, 0.0)
            if lift == lift and _fly(terrain, end, floor, flight, other, span, lift, path):
                return True
    return False


@inner
def _try_drop(
    terrain: Terrain, end: int, floor: Row, flight: Row, other: Row, spare: float, path: Row
) -> bool:
    """The fastest first, so that it keeps its stride. A fall serves for what lies at the ledge's foot."""
    build, way = terrain.builds[0], flight.way
    ends, (other_begins, other_ends) = ends_of(floor, way)[1], ends_of(other, way)
    leave, h = ends + build.margin, height_on(floor, way * ends)
    fastest = _run_up(build, floor, way, leave)
    ease = min(build.width / 2, (other_ends - other_begins) / 2)
    farthest = fastest * flight_time(build, max(h - height_on(other, flight.far_u), build.step))
    tried = math.nan
    for attempt in range(_TRIES + 1):
        arrive = clamp(leave + farthest * (1 - attempt / _TRIES), other_begins + ease, other_ends - ease)
        arrive = other_begins + min(build.margin, ease) if attempt == _TRIES else arrive
        depth = h - height_on(other, way * arrive)
        if arrive != tried and arrive > leave and 0 < depth <= build.drop + build.touch:
            tried, speed = arrive, min(fastest, _run_out(build, other, way, arrive))
            span = Span(way * leave, h, way * (arrive - leave), -depth, 0.0)
            in_reach = arrive - leave <= speed * flight_time(build, depth) * (1 + 1e-9)
            clear = in_reach and lowest_lift(terrain, 0, end, span, depth, depth) == depth
            if clear and _fly(terrain, end, floor, flight, other, span, depth, path):
                return True
    return False


@inner
def _run_up(build: Row, floor: Row, way: int, leave: float) -> float:
    """The most speed with which it can take off there."""
    walled = floor.walled0 if way > 0 else floor.walled1
    return _speed_in(build, _usable(build, leave - ends_of(floor, way)[0], walled))


@inner
def _run_out(build: Row, floor: Row, way: int, arrive: float) -> float:
    """The most speed with which it can land there. A driven body is stopped by a wall, such as the next stair."""
    walled = floor.walled1 if way > 0 else floor.walled0
    stopped = walled and build.plunge and not build.fences
    return _speed_in(build, math.inf if stopped else _usable(build, ends_of(floor, way)[1] - arrive, walled))


@inner
def _usable(build: Row, runway: float, walled: int) -> float:
    """Of a runway. A driven body that turned at the very brink would slip off."""
    usable: float = max(runway - build.width / 6, runway / 2) if build.plunge and not walled else runway
    return usable


@inner
def _speed_in(build: Row, runway: float) -> float:
    """That it can gain, or lose, on a runway."""
    speed: float = build.speed
    return speed if build.accel == math.inf else min(speed, math.sqrt(2 * _GRIP * build.accel * runway))


@inner
def _lands_after_bump(terrain: Terrain, end: int, other: Row, span: Span, lift: float) -> bool:
    """Whether a jump is stopped squarely by a ceiling, and can still drop from there to its landing."""
    build, way = terrain.builds[0], math.copysign(1.0, span.run)
    u, h, pace, row, edge = span.u, span.h, span.run / flight_time(build, lift), -1, -1
    for leg in range(1, LEGS + 1):
        share = (0.5 + span.rise / (2 * lift)) * leg / LEGS  # Up to its top.
        du, dh = span.u + share * span.run - u, height_at(span, lift, share) - h
        free, row, edge = first_hit(terrain, 0, end, u, h, du, dh)
        u, h = u + free * du, h + free * dh
        if row >= 0:
            break
    if row < 0 or terrain.vertices[edge].nh > -0.99:
        return False
    ceiling, to_u, h = terrain.obstacles[row], span.u + span.run, h - 2 * build.clearance
    depth = h - span.h - span.rise
    if ceiling.kind != SOLID or min(u - ceiling.x0, ceiling.x1 - u) < build.width / 4 or depth <= 0:
        return False
    time = flight_time(build, depth)
    fastest = min(_run_out(build, other, int(way), way * to_u), abs(pace) + build.accel * time / 4)
    drop = Span(u, h, to_u - u, -depth, 0.0)
    return bool(abs(drop.run) <= fastest * time and lowest_lift(terrain, 0, end, drop, depth, depth) == depth)


@inner
def _fly(
    terrain: Terrain, end: int, floor: Row, flight: Row, other: Row, span: Span, lift: float, path: Row
) -> bool:
    """Make a clear flight the exit's path, if its landing will hold."""
    build = terrain.builds[0]
    highest = lift
    if build.leaps and flight.kind != DROP:
        # A controller with one height of jump, which its steps make a little higher than the gait's.
        height = build.jump - span.climb + math.sqrt(2 * build.gravity * build.jump) * build.plunge / 2
        highest = lift_for(height, span.rise)
        clear = lowest_lift(terrain, 0, end, span, highest, highest) == highest
        if not clear and not (build.leaps == LANDS and _lands_after_bump(terrain, end, other, span, highest)):
            return False
    landing, depth = span.u + span.run, apex_of(span.rise, highest) - span.rise
    speed = span.run / flight_time(build, lift)
    if not bears(build, other, landing, speed, depth, build.width):
        return False
    runway = flight.way * speed**2 / (2 * _GRIP * build.accel)
    path.u, path.h, path.climb = span.u, span.h - span.climb, span.climb
    path.run, path.rise, path.lift = span.run, span.rise, lift
    path.from_u = span.u if span.climb else clamp(span.u - runway, floor.u0, floor.u1)
    path.to_u = clamp(span.u + span.run + runway, other.u0, other.u1)
    run_up = distance(span.u - path.from_u, span.h - height_on(floor, path.from_u))
    run_out = abs(path.to_u - span.u - span.run) * distance(1.0, other.slope)
    path.length = run_up + arc_length(span, lift) + run_out
    return True
