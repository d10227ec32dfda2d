"""One step of all the walkers under gravity.

Each is given the velocity for a move that has been tried against the shapes, so a kinematic body, a dynamic one and
a game's own controller all get the same orders. Only a push against something that may yield is left to a force.
"""

import math

from eqs.base.compiled import Ints, inner, kernel
from eqs.geometry.tables import X, Y
from eqs.navigation.side.build import LEVEL_ENOUGH, Builds, clamp, distance, to_frame, to_world
from eqs.navigation.side.motion import freed, ground
from eqs.navigation.side.places import in_view
from eqs.navigation.side.terrain import FENCE, Terrain, bottom, near, velocity_of
from eqs.steering.following import ABOUT_TOUCHING, DRIFT, SNAG, braking_speed
from eqs.steering.jams import DESPAIR, DOOR, PATIENCE
from eqs.steering.side_air import NO_FLIGHT, fly, needs_landing, rise_of, speed_up, take_off
from eqs.steering.side_foot import move_to, step_off, walk_on
from eqs.steering.side_route import (
    DROP,
    WALK,
    ask,
    carry,
    close_enough,
    head_on,
    is_on_route,
    kind_after,
    launch_speed,
    note_to_go,
    pass_to,
)
from eqs.steering.side_surroundings import look_round
from eqs.steering.side_table import AFOOT, DROPPING, FALLING, JUMPING, UNKNOWN, Beat, Mover, Nearby, Strides
from eqs.steering.surroundings import Surroundings, gap_to
from eqs.steering.table import (
    ARRIVED,
    AT_END,
    AT_LEG,
    BLOCKED,
    BRAKING,
    HALTED,
    IDLE,
    KNOCK,
    LINKED,
    NEEDS_ROUTE,
    STRAYED,
    STUCK,
    WALKING,
    Points,
    Walkers,
)

_REPLAN = 0.25
"""Seconds between routes for a target that is in the air, or from a floor that moves."""


@kernel
def steer(
    around: Surroundings,
    walkers: Walkers,
    strides: Strides,
    builds: Builds,
    slots: Ints,
    points: Points,
    room: Terrain,
    beat: Beat,
    era: int,
) -> None:
    """Give each of those walkers its velocity and its event. The eras from `era` on are unused in `room`."""
    for number, slot in enumerate(slots):
        walker, stride, build = walkers[slot], strides[slot], builds[slot]
        u, h = to_frame(build, around.poses[slot, X], around.poses[slot, Y])
        if walker.state == LINKED:
            stride.motion = UNKNOWN
        elif not abs(u) + abs(h) + abs(walker.goal_x) + abs(walker.goal_y) < math.inf:
            walker.event, walker.state = HALTED if walker.state == BRAKING else STUCK, LINKED
        else:
            build.era, build.used, build.speed = era + number, 0, walker.speed
            own = builds[slot : slot + 1]
            terrain = Terrain(
                room.level, room.poses, own, room.obstacles, room.vertices, room.roles, room.found, room.trail
            )
            walker.jump, walker.at_once, walker.axis_x, walker.axis_y, walker.blocker = (
                False,
                True,
                0.0,
                0.0,
                -1,
            )
            walker.x, walker.y = around.poses[slot, X], around.poses[slot, Y]
            _steer_one(around, walkers, terrain, Mover(walker, stride, build, points, beat), u, h)
            walker.spin = -stride.pace / build.radius if stride.rolls else 0.0
            walker.vx, walker.vy = to_world(build, stride.vu, stride.vh)
            walker.way_x, walker.way_y = to_world(build, stride.way, 0.0)


@inner
def _steer_one(
    around: Surroundings, walkers: Walkers, terrain: Terrain, mover: Mover, u: float, h: float
) -> None:
    walker, stride, build, beat = mover.walker, mover.stride, mover.build, mover.beat
    vu, vh = velocity_of(terrain, walker.slot)
    _note_progress(mover, u, h)
    thrown_up = _note_knocks(mover, vu, vh)
    fallen, stride.u, stride.h = stride.h - h, u, h
    across = (max(abs(vu), abs(stride.pace)) + walker.speed) * beat.span + build.step + build.width / 2
    up = (abs(vh) + 2 * walker.speed + math.sqrt(2 * build.gravity * build.jump)) * beat.span
    up += build.step + build.sink + build.width / 2
    nearby = look_round(around, walkers, terrain, mover, 0, u - across, h - up, u + across, h + up)
    u, h = freed(terrain, 0, nearby.people, u, h)
    level, row, edge = _footing(terrain, mover, nearby, u, h, vh, fallen)
    if row >= 0 and not thrown_up:
        stride.floor_vu, stride.floor_vh = velocity_of(terrain, terrain.obstacles[row].body)
        if stride.motion != AFOOT:
            stride.motion, stride.lost, stride.vh, stride.theirs = AFOOT, 1, stride.floor_vh, 0.0
        stride.stand_u, stride.stand_h = u, level
        if terrain.obstacles[row].kind == FENCE:
            step_off(terrain, mover, nearby, row)
        else:
            face = terrain.vertices[edge]
            _go_on_foot(
                around, walkers, terrain, mover, nearby, u, level, clamp(-face.nu / face.nh, -2.0, 2.0)
            )
    else:
        if stride.motion <= AFOOT:
            stride.motion, stride.choose_at, stride.aim_u = FALLING, beat.time, math.nan
        fly(terrain, mover, nearby, u, h, rise_of(mover, vh))
    if walker.state == WALKING:
        note_to_go(mover, u, h)
        _judge(walkers, terrain, mover)
    elif walker.state == BRAKING and (not needs_landing(stride, walker.mass) or h < bottom(terrain)):
        walker.event = HALTED * (stride.motion != AFOOT or stride.pace == 0 or stride.thrown != 0)


@inner
def _note_progress(mover: Mover, u: float, h: float) -> None:
    """Progress, like the route, is over the floor."""
    walker, stride, build, beat = mover.walker, mover.stride, mover.build, mover.beat
    if stride.motion == UNKNOWN:
        stride.u, stride.h, stride.lost, stride.waits_for, stride.thrown = u, h, 1, -1, 0
        stride.floor_vu = stride.floor_vh = stride.boost = stride.meant = stride.theirs = 0.0
    ridden_u, ridden_h = stride.floor_vu * beat.dt, stride.floor_vh * beat.dt
    run, rise = u - stride.u - ridden_u, h - stride.h - ridden_h
    gained = run * stride.way if stride.motion == AFOOT else distance(run, rise)
    walker.gained, walker.stalled = max(walker.gained + gained, 0.0), walker.stalled + beat.dt
    if walker.gained >= walker.speed / 20 or stride.thrown or walker.held_back or walker.state != WALKING:
        walker.gained = walker.stalled = 0.0
        walker.hope = beat.time if walker.follows or walker.state != WALKING else walker.hope
    if distance(ridden_u, ridden_h) > build.touch:
        stride.aim_u, stride.aim_h = stride.aim_u + ridden_u, stride.aim_h + ridden_h
        if walker.state == WALKING:
            carry(mover, ridden_u, ridden_h)
    if beat.span < 1.5 * beat.step or walker.driven:
        stride.boost = 0.0
    elif stride.motion == AFOOT and stride.meant:
        short = (stride.meant - run) * math.copysign(1.0, stride.meant) / beat.span
        stride.boost = clamp(
            stride.boost + short, 0.0, 2 * build.gravity * beat.span + walker.speed * beat.damped
        )
    walker.held_back = False


@inner
def _note_knocks(mover: Mover, vu: float, vh: float) -> bool:
    """Compare its velocity with the one that it was given. Returns whether it has been thrown off its feet."""
    walker, stride, build = mover.walker, mover.stride, mover.build
    if stride.motion == UNKNOWN:
        stride.vu, stride.vh, stride.pace = vu, vh, clamp(vu, -walker.speed, walker.speed)
    if walker.driven:
        return False
    if not walker.mass:
        if abs(vh - stride.vh) > build.still / 100 and stride.motion <= FALLING:
            stride.theirs = stride.theirs + vh - stride.vh if abs(vh) > build.still / 100 else 0.0
        return bool(stride.theirs > 0)
    # Friction and walls only take speed away.
    knock = KNOCK * walker.speed + build.gravity * mover.beat.span
    given, actual = stride.vu - stride.floor_vu, vu - stride.floor_vu
    if abs(actual - clamp(actual, min(given, 0.0), max(given, 0.0))) > knock:
        stride.pace, stride.thrown, stride.lost, walker.record = actual, 1, 1, math.inf
    return bool(stride.motion == AFOOT and vh - max(stride.vh, stride.floor_vh) > knock)


@inner
def _footing(
    terrain: Terrain, mover: Mover, nearby: Nearby, u: float, h: float, vh: float, fallen: float
) -> tuple[float, int, int]:
    """As `ground` gives it, of what it stands on. One that walks keeps its footing over lips and cracks."""
    walker, stride, build = mover.walker, mover.stride, mover.build
    aloft = stride.motion > AFOOT
    walks = stride.motion == AFOOT and not stride.thrown and not walker.driven
    below = build.step + build.sink + build.margin if walks else build.margin / 4 if aloft else build.margin
    above = build.sink + build.margin / 2
    if (
        walker.driven and stride.motion != UNKNOWN
    ):  # It may have sunk a whole frame's fall into a one-way platform.
        above += (
            max(fallen if aloft else stride.stand_h - h - fallen, 0.0) + abs(stride.pace) * mover.beat.span
        )
    level, row, edge = ground(terrain, 0, nearby.end, u, h - below, h + above)
    on_route = walks and walker.state == WALKING and not stride.lost
    if row < 0 and on_route:
        return ground(terrain, 0, nearby.people, u + stride.way * build.step, h - below, h + above)
    if row >= 0:
        face, rising = terrain.vertices[edge], vh - velocity_of(terrain, terrain.obstacles[row].body)[1]
        leaving = aloft and rising > build.still and rising * face.nh + stride.pace * face.nu > build.still
        if leaving or (face.nh < LEVEL_ENOUGH and not on_route):
            return h, -1, -1
    return level, row, edge


@inner
def _go_on_foot(
    around: Surroundings,
    walkers: Walkers,
    terrain: Terrain,
    mover: Mover,
    nearby: Nearby,
    u: float,
    h: float,
    slope: float,
) -> None:
    walker, stride = mover.walker, mover.stride
    stop, left, wanted = -1, math.inf, 0.0
    if walker.state == WALKING and not is_on_route(mover, u, h):
        ask(mover, STRAYED)
    elif walker.state == WALKING:
        stop, left = head_on(mover, u)
        wanted = _approach(around, walkers, terrain, mover, nearby, stop, left, u, h)
    if stride.motion == JUMPING:
        fly(terrain, mover, nearby, u, h, stride.vh)
    elif stride.motion == DROPPING:
        most = max(walker.speed * mover.beat.span, left - mover.build.margin / 2)
        run = stride.way * clamp(left, abs(stride.pace) * mover.beat.span, most)
        move_to(mover, u + run, h + max(stride.way * left * slope, 0.0))
    else:
        speed_up(mover, stride.way * wanted)
        walk_on(around, walkers, terrain, mover, nearby, stop, abs(left), u, h, slope)


@inner
def _approach(
    around: Surroundings,
    walkers: Walkers,
    terrain: Terrain,
    mover: Mover,
    nearby: Nearby,
    stop: int,
    left: float,
    u: float,
    h: float,
) -> float:
    """Do what is due at a stop that is so far off. Returns the speed at which to go on."""
    walker, stride, beat = mover.walker, mover.stride, mover.beat
    kind, there, passing = kind_after(mover, stop), abs(left) <= close_enough(mover), 0.0
    if _has_arrived(around, terrain, mover, nearby, kind < 0, abs(left)):
        walker.event = ARRIVED
        return 0.0
    if kind >= DROP:
        passing = abs(launch_speed(mover, stop))
        margin, pace = mover.build.margin, stride.pace * stride.way
        # A drop starts a margin beyond its ledge. A jump is tried a stride early, and again from the very spot.
        if left <= max(pace * beat.span, close_enough(mover)) + margin * (kind == DROP):
            slow = (
                max(passing - pace, 0.0) ** 2
                > 4 * walker.accel * margin + (2 * walker.accel * beat.span) ** 2
            )
            there = abs(left) <= margin / 4 or (there and walker.stalled > SNAG / 3)
            outcome = NO_FLIGHT if slow else take_off(around, walkers, terrain, mover, nearby.end, stop, u, h)
            if outcome != NO_FLIGHT:
                walker.blocker = max(outcome, -1)
                return 0.0
            if outcome == NO_FLIGHT and (there or kind == DROP):
                ask(mover, STRAYED)
                return 0.0
    elif there and kind > WALK:
        pass_to(mover, stop + 1)
        walker.event = AT_LEG
        return 0.0
    elif there and kind < 0:
        if (
            not walker.ordered
            and not _goal_is_aloft(terrain, mover)
            and not stride.foresees
            and _drift(mover) <= walker.radius
        ):
            walker.event = AT_END
        return 0.0
    elif kind < 0 and walker.follows:
        passing = max((velocity_of(terrain, walker.met)[0] - stride.floor_vu) * stride.way, 0.0)
    if left < 0:  # It has overshot.
        stride.way, passing = -stride.way, 0.0
    speed: float = walker.speed
    if walker.accel < math.inf:
        speed = min(
            speed,
            max(braking_speed(walker.accel, abs(left) + passing**2 / (2 * walker.accel), beat.span), passing),
        )
    return speed


@inner
def _has_arrived(
    around: Surroundings, terrain: Terrain, mover: Mover, nearby: Nearby, last: bool, left: float
) -> bool:
    """On the `last` run it is on the goal's floor, and only the way across counts."""
    walker, stride, build, level = mover.walker, mover.stride, mover.build, around.level
    if walker.waypoints or stride.thrown:
        return False
    u, h = to_frame(build, walker.goal_x, walker.goal_y)
    if last and not _goal_is_aloft(terrain, mover) and not walker.short:
        leeway = walker.enough if walker.stalled > SNAG else walker.within
        if (
            left <= leeway
            and abs(u - stride.u) <= leeway
            and abs(h - stride.h) <= 2 * (walker.enough + build.size)
        ):
            return True
    apart = distance(u - stride.u, h - stride.h)
    if apart > walker.within:
        contact = build.size + level.sizes[walker.met]
        if not last or walker.met < 0 or apart > ABOUT_TOUCHING * contact:
            return False
        touching = max(walker.speed * mover.beat.span, (ABOUT_TOUCHING - 1) * contact)
        if gap_to(around, walker, walker.met, walker.x, walker.y, build.size + touching) > touching:
            return False
    first = end = nearby.end
    low, high = min(h, stride.h), max(h, stride.h)
    for row in terrain.found[first : near(terrain, first, min(u, stride.u), low, max(u, stride.u), high)]:
        terrain.found[end] = row
        end += terrain.obstacles[row].body != walker.met
    return in_view(terrain, first, end, u, h, stride.u, stride.h)


@inner
def _goal_is_aloft(terrain: Terrain, mover: Mover) -> bool:
    walker = mover.walker
    return bool(
        walker.follows
        and abs(velocity_of(terrain, walker.met)[1] - mover.stride.floor_vh) > mover.build.still
    )


@inner
def _drift(mover: Mover) -> float:
    """How far the goal has moved since the route was planned."""
    walker = mover.walker
    return distance(walker.goal_x - walker.planned_x, walker.goal_y - walker.planned_y)


@inner
def _judge(walkers: Walkers, terrain: Terrain, mover: Mover) -> None:
    """Ask for a new route, or give up."""
    walker, stride, time = mover.walker, mover.stride, mover.beat.time
    if walker.event:
        return
    blocker = walkers[max(walker.blocker, 0)]
    queues = (
        walker.blocker >= 0
        and blocker.state != IDLE
        and (blocker.way_x * walker.way_x + blocker.way_y * walker.way_y > 0)
    )
    if stride.waits_for >= 0 or queues:
        walker.stalled = min(walker.stalled, SNAG / 6)
    at_door = walker.door >= 0 and walker.blocker == walker.door
    if time - walker.hope > DESPAIR or (walker.stalled >= PATIENCE and not at_door and not walker.ordered):
        walker.event = STUCK
    elif walker.ordered or stride.motion != AFOOT:
        return
    elif walker.blocker >= 0 and walker.stalled > (DOOR if at_door else SNAG) and time >= walker.complain_at:
        walker.event, walker.complain_at = BLOCKED, time + PATIENCE
    elif not at_door:
        aloft, due = _goal_is_aloft(terrain, mover), time >= stride.planned_at + _REPLAN
        far = _drift(mover) > max(
            walker.radius, DRIFT * distance(walker.goal_x - walker.x, walker.goal_y - walker.y)
        )
        rides = distance(stride.floor_vu, stride.floor_vh) > mover.build.still and walker.corner < walker.last
        if (not aloft and far) or (due and (aloft or rides or stride.foresees)):
            walker.event = NEEDS_ROUTE
