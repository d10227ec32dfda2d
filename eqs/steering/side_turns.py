"""Taking turns at a flight.

From when it could no longer stop short of a flight until it lands, a walker claims the stretch up to where it could
stop again. No other flight may cross that, and the walkers that it has seen ahead keep out of it.
"""

import math
from typing import NamedTuple

from eqs.base.compiled import Row, inner
from eqs.navigation.side.build import STEEPEST, to_frame
from eqs.navigation.side.motion import ground, is_clear
from eqs.navigation.side.terrain import Terrain, velocity_of
from eqs.steering.following import SNAG, braking_speed
from eqs.steering.side_route import DROP, WALK, kind_after, landing_of, point_at
from eqs.steering.side_table import Mover, Nearby
from eqs.steering.table import PLANNING, WALKING, Walkers

_STAND_OFF = 3.0
"""How many of its widths, beyond its run-up, it leaves for someone to land in while it waits."""


class Passage(NamedTuple):
    """Where a walker is to fly."""

    way: float
    u: float
    h: float
    to_u: float
    to_h: float
    time: float  # From now until it lands, at the most.


@inner
def runway(mover: Mover, speed: float) -> float:
    """In which it gains or loses that speed, with a little to spare."""
    length: float = speed**2 / (1.8 * mover.walker.accel)
    return length


@inner
def foresight(mover: Mover) -> float:
    """How far before a flight it must know whether that is free."""
    speed: float = mover.walker.speed
    reach: float = 2 * runway(mover, speed) + _STAND_OFF * mover.build.width + 2 * speed * mover.beat.span
    return reach


@inner
def speed_to_stop(mover: Mover, gap: float) -> float:
    accel, span = mover.walker.accel, mover.beat.span
    speed: float = braking_speed(accel, gap, span) if accel < math.inf else math.inf
    return min(speed, max(gap, 0.0) / span)


@inner
def room_in_queue(mover: Mover, stop: int, left: float) -> float:
    """How far it may go before it has to wait for its turn at a link. Its run ends at a `stop` that is so far off."""
    walker = mover.walker
    if not walker.queues or walker.leader >= 0 or walker.claims:
        return math.inf
    room: float = abs(left) - (walker.stop_at - mover.points[stop].to_go)
    if kind_after(mover, stop) < DROP:
        return room
    if mover.points[landing_of(mover, stop)].to_go > walker.stop_at:
        return math.inf
    spare: float = left - runway(mover, walker.speed) - _STAND_OFF * mover.build.width
    return min(room, spare)


@inner
def is_under_way(walker: Row) -> bool:
    """Not one who is sent again to where it has arrived, as in a chase, and has yet to move."""
    stays = not (walker.errand or math.isnan(walker.post_x))
    return bool(walker.grounded and (walker.state == WALKING or walker.state == PLANNING) and not stays)


@inner
def is_bound_for_goal(other: Row, mover: Mover) -> bool:
    """Whether another is on its way to the same place, or still stands where its walk there ended."""
    x, y = (other.goal_x, other.goal_y) if is_under_way(other) else (other.post_x, other.post_y)
    x, y = (other.post_x, other.post_y) if other.errand else (x, y)
    u, h = to_frame(mover.build, x - mover.walker.goal_x, y - mover.walker.goal_y)
    return bool(other.grounded and abs(u) < mover.build.width and abs(h) < mover.build.height)


@inner
def _velocity(walkers: Walkers, terrain: Terrain, mover: Mover, other: int) -> tuple[float, float]:
    """Over the walker's floor. Another walker may have changed its own in this very update."""
    vu, vh = velocity_of(terrain, other)
    if is_under_way(walkers[other]):
        vu, vh = to_frame(mover.build, walkers[other].vx, walkers[other].vy)
    return vu - mover.stride.floor_vu, vh - mover.stride.floor_vh


@inner
def is_flying_soon(other: Row) -> bool:
    """Two whose claims hold each other up must not wait for ever."""
    return bool(other.claims and (other.aloft or other.blocker < 0))


@inner
def will_pass(walkers: Walkers, terrain: Terrain, mover: Mover, other: int) -> bool:
    """Whether someone in the way is worth waiting for."""
    vu, vh = _velocity(walkers, terrain, mover, other)
    moves = max(abs(vu), abs(vh)) > mover.build.still
    plans = walkers[other].state == PLANNING and (walkers[other].flies or is_under_way(walkers[other]))
    return bool(moves or is_flying_soon(walkers[other]) or plans)


@inner
def _is_level_with(person: Row, passage: Passage) -> bool:
    return bool(person.y0 < max(passage.h, passage.to_h) and person.y1 > min(passage.h, passage.to_h))


@inner
def stands_before(terrain: Terrain, mover: Mover, nearby: Nearby, passage: Passage) -> int:
    """The nearest person between a walker and its take-off, or -1."""
    whom, least, stride = -1, math.inf, mover.stride
    for row in terrain.found[nearby.people : nearby.end]:
        person = terrain.obstacles[row]
        ahead = ((person.x0 + person.x1) / 2 - stride.u) * stride.way
        before = ahead - (person.x1 - person.x0) / 2 < (passage.u - stride.u) * stride.way
        level = (
            person.y0 < max(stride.h, passage.h) and person.y1 > min(stride.h, passage.h) + mover.build.step
        )
        if 0 < ahead < least and before and level:
            whom, least = person.body, ahead
    return whom


@inner
def _falls_into(
    terrain: Terrain, mover: Mover, first: int, nearby: Nearby, person: Row, vh: float, passage: Passage
) -> bool:
    """Whether someone is in the air, and will be level with a passage if they go straight up and down."""
    build = mover.build
    peak = person.y1 + max(vh, 0.0) ** 2 / (2 * build.gravity)
    u, h = (person.x0 + person.x1) / 2, person.y0 + build.height  # Where it would stand in their place.
    top = max(passage.h, passage.to_h) + build.height
    # At the top of a jump they are all but still. Higher up, one who is slow is taken to bob where they hover.
    if abs(vh) < build.still * (0.01 if h < top + build.jump else 10.0) or peak < min(
        passage.h, passage.to_h
    ):
        return False
    low = min(top, h - build.step - build.margin)
    return ground(terrain, first, nearby.people, u, low, h + build.step + build.sink)[1] < 0


@inner
def _flies_through(mover: Mover, person: Row, vu: float, vh: float, passage: Passage) -> bool:
    """Whether a flyer that keeps on will cross the air that a flight may take. It cannot foresee a take-off."""
    du, dh, room = vu * passage.time, vh * passage.time, mover.build.width / 2
    low, high = min(passage.h, passage.to_h), passage.h + mover.build.jump
    return bool(
        max(abs(vu), abs(vh)) > mover.build.still
        and person.x0 + min(du, 0.0) < max(passage.u, passage.to_u) + room
        and person.x1 + max(du, 0.0) > min(passage.u, passage.to_u) - room
        and person.y0 + min(dh, 0.0) < high + room
        and person.y1 + max(dh, 0.0) > low
    )


@inner
def goes_first(
    walkers: Walkers, terrain: Terrain, mover: Mover, first: int, nearby: Nearby, passage: Passage
) -> int:
    """Someone whom it might meet in the air or as it lands, or -1."""
    walker, build, way = mover.walker, mover.build, passage.way
    begins, ends = way * passage.u, way * passage.to_u + runway(mover, walker.speed) + build.width / 2
    if walker.heeds >= 0 and _is_claimed(walkers[walker.heeds], mover, passage, ends):
        return int(walker.heeds)
    for row in terrain.found[nearby.people : nearby.end]:
        person = terrain.obstacles[row]
        slot: int = person.body
        other, (vu, vh) = walkers[slot], _velocity(walkers, terrain, mover, slot)
        if _is_claimed(other, mover, passage, ends):
            return slot
        if other.flies and _flies_through(mover, person, vu, vh, passage):
            return slot
        near, far, vu = min(way * person.x0, way * person.x1), max(way * person.x0, way * person.x1), way * vu
        if (near + far) / 2 < begins or other.claims:
            continue
        if (
            near < ends
            and not other.flies
            and _falls_into(terrain, mover, first, nearby, person, vh, passage)
        ):
            return slot
        if abs(vu) <= build.still:
            continue
        # A walker who comes this way will stop for a claim, and anyone else is taken to keep on.
        comes = vu * passage.time
        if vu < 0 and other.state == WALKING and other.grounded and not other.aloft:
            comes = vu * (2 * mover.beat.span - vu / (2 * other.accel))
        leaps = abs(vh) > build.still and (vu < 0 or other.aloft)
        if near + min(comes, 0.0) < ends and (leaps or _is_level_with(person, passage)):
            return slot
    return -1


@inner
def _is_claimed(other: Row, mover: Mover, passage: Passage, ends: float) -> bool:
    """Of two who have both claimed it, the one in the air keeps it, or else the earlier."""
    walker, way, room = mover.walker, passage.way, mover.walker.radius + other.radius
    if not other.claims or (walker.claims and not other.aloft and walker.slot < other.slot):
        return False
    low, high = min(passage.h, passage.to_h), max(passage.h, passage.to_h)
    if other.claim_low > high + room or other.claim_high < low - room:
        return False
    if (
        other.claim_way == way and (other.claim_from - mover.stride.u) * way > 0
    ):  # It may follow, but not land there.
        return bool(
            way * other.claim_at < ends + room / 2 and way * other.claim_to > way * passage.to_u - room
        )
    if other.claim_way == way and not other.aloft and (other.claim_to - mover.stride.u) * way > 0:
        return False  # It is ahead, and on its way out of that landing. To wait would hold both up.
    first, last = way * other.claim_from, way * other.claim_to
    return bool(min(first, last) < ends + room / 2 and max(first, last) > way * mover.stride.u - room / 2)


@inner
def claim(
    walkers: Walkers, terrain: Terrain, mover: Mover, nearby: Nearby, passage: Passage, speed: float
) -> None:
    """For a flight that lands at that speed across. One that is held up on its way there claims nothing."""
    walker, stride = mover.walker, mover.stride
    stride.claimed = walker.stalled < SNAG / 2
    walker.claim_way, walker.claim_from, walker.claim_at = passage.way, stride.u, passage.to_u
    walker.claim_to = passage.to_u + passage.way * runway(mover, speed)
    walker.claim_low, walker.claim_high = min(passage.h, passage.to_h), max(passage.h, passage.to_h)
    for row in terrain.found[nearby.people : nearby.end]:
        person = terrain.obstacles[row]
        if _is_level_with(person, passage) and ((person.x0 + person.x1) / 2 - stride.u) * passage.way > 0:
            walkers[person.body].heeds = walker.slot


@inner
def keep_out(walkers: Walkers, mover: Mover, way: float) -> float:
    """The most speed that way at which it keeps clear of the claim that it heeds. Under the flight, it stands."""
    walker, u = mover.walker, mover.stride.u
    other = walkers[max(walker.heeds, 0)]
    if walker.heeds < 0 or not other.claims:
        walker.heeds = -1
        return math.inf
    if (u - other.claim_at) * other.claim_way <= 0:
        return 0.0 if (u - other.claim_from) * other.claim_way > 0 and not walker.claims else math.inf
    if way == other.claim_way:
        return math.inf
    return speed_to_stop(mover, (u - other.claim_to) * other.claim_way - walker.radius - other.radius)


@inner
def since_landing(mover: Mover) -> float:
    """How far it may step back. Behind its last landing, it would fly there again."""
    walker, start = mover.walker, mover.walker.corner
    while start > walker.first and kind_after(mover, start - 1) == WALK:
        start -= 1
    run: float = (mover.stride.stand_u - point_at(mover, start)[0]) * mover.stride.way
    return run if start > walker.first else math.inf


@inner
def wait_before(
    walkers: Walkers, terrain: Terrain, mover: Mover, nearby: Nearby, zones: int, whom: int, left: float
) -> float:
    """The speed at which to make for where it waits, which leaves it a run-up. It is negative for a step back."""
    walker, stride, build = mover.walker, mover.stride, mover.build
    may_come = is_under_way(walkers[whom]) or will_pass(walkers, terrain, mover, whom)
    spare = left - runway(mover, walker.speed) - build.width * (_STAND_OFF if may_come else 0.5)
    stride.waits_on = whom
    if spare > -build.width / 4:
        return min(walker.speed, speed_to_stop(mover, spare)) if spare > build.margin else 0.0
    # It keeps its whole foot on the floor.
    u, h, back, pace = stride.stand_u, stride.stand_h, 0.0, build.width / 4
    while back < build.width - spare:
        reach = STEEPEST * pace + build.margin
        level, row, _ = ground(terrain, 0, nearby.people, u - stride.way * pace, h - reach, h + reach)
        if row < 0 or not is_clear(
            terrain, nearby.end, zones, build.sink, u, h, -stride.way * pace, level - h
        ):
            break
        u, h, back = u - stride.way * pace, level, back + pace
    room = min(min(-spare, since_landing(mover)), back - build.width)
    return -min(walker.speed, speed_to_stop(mover, room)) if room > build.margin else 0.0
