"""Jumps that no route has: up ground that the game's controller does not climb, and over someone in the way.

Many controllers have one height of jump, and a hop takes them as long as any. So it goes as far along the route as
such a jump can. All of them stay over unbroken ground, where no harm comes of falling short.
"""

import math

from eqs.base.compiled import Row, inner
from eqs.navigation.side.arcs import Span, flight_time, jump_lift, lift_for, lowest_lift
from eqs.navigation.side.build import clamp
from eqs.navigation.side.motion import ground
from eqs.navigation.side.terrain import Terrain
from eqs.steering.following import SNAG
from eqs.steering.side_air import launch
from eqs.steering.side_route import DROP, JUMP, WALK, kind_after, landing_of, nearest_on, point_at
from eqs.steering.side_surroundings import list_zones, look_round
from eqs.steering.side_table import AFOOT, Mover, Nearby
from eqs.steering.side_turns import Passage, claim, goes_first, is_bound_for_goal
from eqs.steering.surroundings import Surroundings
from eqs.steering.table import Walkers


@inner
def is_sliding_back(mover: Mover, slope: float) -> bool:
    """Whether gravity along a slope outdoes its controller."""
    stride = mover.stride
    made, pace = stride.made * stride.way, stride.pace * stride.way
    return bool(slope * stride.way > 0.1 and made < -mover.build.still and pace > mover.walker.speed / 8)


@inner
def can_walk_up(mover: Mover, slope: float) -> bool:
    """Whether it goes up a slope on which its `accel` well outdoes gravity, even with no friction."""
    rise = slope * mover.stride.way
    return bool(rise > 0.1 and 1.2 * mover.build.gravity * rise < mover.walker.accel < math.inf)


@inner
def hop_up_stairs(
    around: Surroundings, walkers: Walkers, terrain: Terrain, mover: Mover, first: int, u: float, h: float
) -> bool:
    """Where its route is about to jump up a lip, hop instead, if that spares it another jump or a run-up."""
    walker, build, corner = mover.walker, mover.build, mover.walker.corner
    if walker.priced or mover.stride.h > h + build.margin:  # Only its route knows what it has to clear.
        return False
    back = ahead = 0.0
    while True:
        off = point_at(mover, corner)[0] - u
        back, ahead = min(back, off), max(ahead, off)
        if abs(off) > 1.5 * build.width or mover.points[corner].waypoint:
            return False
        if kind_after(mover, corner) != WALK:
            break
        corner += 1
    if kind_after(mover, corner) != JUMP:
        return False
    landing = landing_of(mover, corner)
    to_u, to_h = point_at(mover, landing)
    way = math.copysign(1.0, to_u - point_at(mover, corner)[0])
    if to_h < h + build.margin:
        return False
    if (-back if way > 0 else ahead) < build.margin:
        while kind_after(mover, landing) == WALK:
            landing += 1
        if kind_after(mover, landing) != JUMP:
            return False
        landing = landing_of(mover, landing)
    return hop(around, walkers, terrain, mover, first, landing, way, u, h)


@inner
def hop(
    around: Surroundings,
    walkers: Walkers,
    terrain: Terrain,
    mover: Mover,
    first: int,
    least: int,
    way: float,
    u: float,
    h: float,
) -> bool:
    """To the farthest place that it can, on a leg that ends at the corner `least` or later. Returns whether it has."""
    build, stride = mover.build, mover.stride
    nearby, zones, far = _look_ahead(around, walkers, terrain, mover, first, way, u, h)
    unbroken, risen, lip = _feel_ahead(terrain, first, nearby, way, far, build.step, u, h)
    run = min(_reach(build), unbroken, risen + build.width)
    pace = clamp(stride.made * way, -build.speed, build.speed)
    while run > build.margin:
        at, level = _place_on_route(mover, least, way, u + way * run)
        run, rise = min(run, (at - u) * way), level - h
        if run > build.margin and -build.step < rise < build.jump - build.height / 6:
            # It slides up the lip that it stands against.
            span = Span(u, h + min(lip, rise), way * run, max(rise - lip, 0.0), min(lip, rise))
            lift = _lift_of(terrain, first, Nearby(nearby.people, zones), span, pace, unbroken - run)
            if lift == lift:
                stride.aim_u, stride.aim_h, stride.way = at, level, way
                up = (span.rise + lift) / flight_time(build, lift)
                launch(mover, way * max(pace, 0.0), up, span.h)
                return True
        run -= build.width / 8
    return False


@inner
def is_time_to_vault(walkers: Walkers, mover: Mover) -> bool:
    walker, stride = mover.walker, mover.stride
    if walker.blocker < 0 or walker.blocker == walker.target or walker.event or stride.motion != AFOOT:
        return False
    if walker.held:
        return False
    if is_bound_for_goal(walkers[walker.blocker], mover) and not walker.waypoints:
        return False
    return bool(walker.stalled > SNAG and mover.build.jump > 0)


@inner
def vault(
    around: Surroundings, walkers: Walkers, terrain: Terrain, mover: Mover, first: int, u: float, h: float
) -> bool:
    """Straight up, and over its blocker to the nearest free place on its route. Returns whether it has left."""
    walker, build, stride, way = mover.walker, mover.build, mover.stride, mover.stride.way
    nearby, zones, far = _look_ahead(around, walkers, terrain, mover, first, way, u, h)
    run, climb = 0.0, 0.0
    for row in terrain.found[nearby.people : nearby.end]:
        person = terrain.obstacles[row]
        if person.body == walker.blocker and ((person.x0 + person.x1) / 2 - u) * way > 0:
            run = max(run, max((person.x0 - u) * way, (person.x1 - u) * way))
            climb = max(climb, person.y1 - h + build.margin)
    if not 0 < climb < build.jump:
        return False
    fenced, drop = Nearby(nearby.people, zones), max(min(build.drop, build.jump + build.height), build.step)
    unbroken = _feel_ahead(terrain, first, nearby, way, far, drop, u, h)[0]
    best, lift = Span(u, h, 0.0, 0.0, 0.0), 0.0
    while run < min(_reach(build), unbroken):
        run += build.width / 4
        at, level = _place_on_route(mover, walker.corner, way, u + way * run)
        span, found = Span(u, h + climb, way * run, level - h - climb, climb), lift > 0
        if abs(at - u - span.run) < build.margin and level < h + build.jump - build.margin:
            beyond = min(unbroken - run, _gap_after(terrain, fenced, span) + build.width / 2 - build.margin)
            tried = _lift_of(terrain, first, fenced, span, 0.0, beyond)
            if tried == tried:
                best, lift = span, max(lift, tried)
        if found:  # It has gone one try farther than it must, so as not to graze a head.
            break
    if not lift:
        return False
    time = flight_time(build, lift)
    passage = Passage(way, u, h, u + best.run, best.h + best.rise, flight_time(build, 4 * build.jump))
    if goes_first(walkers, terrain, mover, first, nearby, passage) >= 0:
        return False
    claim(walkers, terrain, mover, nearby, passage, abs(best.run) / time)
    launch(mover, 0.0, (best.rise + lift) / time, best.h)
    stride.aim_u, stride.aim_h, stride.climb_to = passage.to_u, passage.to_h, best.h
    stride.claimed, walker.stalled = 1, 0.0
    return True


@inner
def _gap_after(terrain: Terrain, nearby: Nearby, span: Span) -> float:
    """From a landing to the next person or zone on its floor."""
    gap, way, at = math.inf, math.copysign(1.0, span.run), span.u + span.run
    for row in terrain.found[nearby.people : nearby.end]:
        other = terrain.obstacles[row]
        ahead = min((other.x0 - at) * way, (other.x1 - at) * way)
        if ahead > 0 and other.y0 - ahead < span.h + span.rise < other.y1:
            gap = min(gap, ahead)
    return gap


@inner
def _reach(build: Row) -> float:
    """Of a full jump on the level."""
    reach: float = build.speed * flight_time(build, 4 * build.jump)
    return reach


@inner
def _look_ahead(
    around: Surroundings,
    walkers: Walkers,
    terrain: Terrain,
    mover: Mover,
    first: int,
    way: float,
    u: float,
    h: float,
) -> tuple[Nearby, int, float]:
    """What a jump could meet, where the forbidden zones that follow that list end, and how far it has looked."""
    build = mover.build
    far = _reach(build) + build.speed**2 / (2 * build.accel) + build.width
    left, right = min(u, u + way * far), max(u, u + way * far)
    low, high = h - build.height - build.jump, h + build.jump + build.height
    nearby = look_round(around, walkers, terrain, mover, first, left, low, right, high)
    return nearby, list_zones(around, terrain, mover, nearby.end, left, right), far


@inner
def _feel_ahead(
    terrain: Terrain, first: int, nearby: Nearby, way: float, far: float, drop: float, u: float, h: float
) -> tuple[float, float, float]:
    """How far the ground goes on with no deeper drop, how far off it last rises, and how high it is just ahead."""
    build, level, run, risen, lip = terrain.builds[0], h, 0.0, 0.0, 0.0
    pace = build.width / 4
    while run < far:
        low = level - drop - build.sink - build.margin
        top, row, _ = ground(terrain, first, nearby.people, u + way * (run + pace), low, level + build.height)
        if row < 0:
            break
        run += pace
        risen = run if top > level + build.margin / 2 else risen
        level, lip = top, max(lip, top - h) if run <= 2 * pace else lip
    return run, risen, lip


@inner
def _place_on_route(mover: Mover, least: int, way: float, u: float) -> tuple[float, float]:
    """The farthest place on foot that is not beyond u, before the route does anything but walk and fly that way."""
    build, corner = mover.build, mover.walker.corner
    best, level, farthest = -way * math.inf, math.nan, -math.inf
    while True:
        (from_u, _), (to_u, _) = point_at(mover, corner - 1), point_at(mover, corner)
        if (
            kind_after(mover, corner - 1) == WALK
            and corner >= least
            and min(from_u * way, to_u * way) <= u * way
        ):
            at, height = nearest_on(mover, corner, u)
            if at * way > best * way:
                best, level = at, height
        farthest, kind = max(farthest, to_u * way), kind_after(mover, corner)
        run_up = build.speed**2 / build.accel + 2 * build.width
        if (
            (kind != WALK and kind < DROP)
            or mover.points[corner].waypoint
            or to_u * way < farthest - run_up
            or (to_u - u) * way > run_up
        ):
            return best, level
        corner += 1


@inner
def _lift_of(terrain: Terrain, first: int, nearby: Nearby, span: Span, pace: float, beyond: float) -> float:
    """Of a hop after which it can stop on the ground `beyond`; NaN if there is none.

    For a driven body, it must be clear at the full height too.
    """
    build, run = terrain.builds[0], abs(span.run)
    full = lift_for(build.jump - span.climb, span.rise)
    longest, needed = flight_time(build, full), _time_for(build, run, pace)
    speed = min(2 * run / longest, build.speed)
    if needed > longest or speed**2 / (2 * build.accel) + build.width / 2 > beyond:
        return math.nan
    end = nearby.end  # Finding a lift shuffles the list, so it has a copy.
    for k in range(first, nearby.end):
        obstacle, terrain.found[end] = terrain.obstacles[terrain.found[k]], terrain.found[k]
        # Whoever is behind it is left out, however close, unless they are overhead.
        ahead = ((obstacle.x0 + obstacle.x1) / 2 - span.u) * span.run > 0
        end += k < nearby.people or ahead or obstacle.y0 > span.h - span.climb
    first = nearby.end
    if build.plunge and lowest_lift(terrain, first, end, span, full, full) != full:
        return math.nan
    return jump_lift(terrain, first, end, span, build.speed, build.gravity * (1.1 * needed) ** 2 / 2)


@inner
def _time_for(build: Row, run: float, pace: float) -> float:
    """To go so far from that pace, speeding up all the while."""
    time: float = run / build.speed
    if build.accel < math.inf:
        last = min(math.sqrt(pace * pace + 2 * build.accel * run), build.speed)
        time += (last - pace) / build.accel - (last * last - pace * pace) / (2 * build.accel * build.speed)
    return time
