"""What a walker under gravity feels at the start of an update: its progress, any knock, and its footing."""

import math

from eqs.base.compiled import inner
from eqs.geometry.index import extent, gather
from eqs.geometry.tables import Blocking
from eqs.navigation.side.build import LEVEL_ENOUGH, clamp, distance, to_world
from eqs.navigation.side.motion import ground
from eqs.navigation.side.terrain import FENCE, Terrain, floor_velocity, is_loose, near, region, velocity_of
from eqs.steering.side_route import DROP, kind_after, landing_of, point_at
from eqs.steering.side_table import AFOOT, FALLING, UNKNOWN, Mover, Nearby
from eqs.steering.table import (
    BRAKING,
    KNOCK,
    WALKING,
)


@inner
def note_progress(terrain: Terrain, mover: Mover, u: float, h: float) -> None:
    """Progress, like the route, is over the floor."""
    walker, stride, build, beat = mover.walker, mover.stride, mover.build, mover.beat
    if stride.motion == UNKNOWN:
        stride.u, stride.h, stride.lost, stride.thrown = u, h, 1, 0
        stride.floor_vu = stride.floor_vh = stride.boost = stride.meant = stride.theirs = 0.0
    # A frame need not have as much of the physics engine's time as its own.
    given = distance(stride.vu, stride.vh)
    moved = distance(u - stride.u, h - stride.h)
    stride.passed = moved / given if moved < 4 * given * max(beat.span, stride.span) else beat.dt
    ridden_u, ridden_h = stride.floor_vu * beat.dt, stride.floor_vh * beat.dt
    run, rise = u - stride.u - ridden_u, h - stride.h - ridden_h
    stride.made = run / beat.dt if beat.dt else stride.made
    gained = run * stride.way if stride.motion == AFOOT else distance(run, rise)
    walker.gained, walker.stalled = max(walker.gained + gained, 0.0), walker.stalled + beat.dt
    if walker.gained >= walker.speed / 20 and walker.state == WALKING and not walker.errand:
        walker.post_x = math.nan
    if walker.gained >= walker.speed / 20 or stride.thrown or walker.held_back or walker.state != WALKING:
        walker.gained = walker.stalled = 0.0
        vu, vh = velocity_of(terrain, walker.target) if walker.follows else (0.0, 0.0)
        if walker.state != WALKING or distance(vu, vh) > build.still:  # To keep up is progress too.
            walker.progress_at = walker.queued_at = beat.time
    if distance(ridden_u, ridden_h) > build.touch:
        stride.aim_u, stride.aim_h = stride.aim_u + ridden_u, stride.aim_h + ridden_h
        stride.climb_to += ridden_h
        if walker.state == WALKING:
            _carry(terrain, mover, ridden_u, ridden_h)
    if beat.span < 1.5 * beat.step or walker.driven:
        stride.boost = 0.0
    elif stride.motion == AFOOT and stride.meant:
        short = (stride.meant - run) * math.copysign(1.0, stride.meant) / beat.span
        stride.boost = clamp(
            stride.boost + short, 0.0, 2 * build.gravity * beat.span + walker.speed * beat.damped
        )
    walker.held_back = False


@inner
def _carry(terrain: Terrain, mover: Mover, du: float, dh: float) -> None:
    """Move the route with the floor that it is on, up to the first flight that lands on a floor at rest."""
    walker, (dx, dy) = mover.walker, to_world(mover.build, du, dh)
    leaves = lands = walker.corner
    while leaves < walker.last:
        lands = landing_of(mover, leaves)
        if kind_after(mover, leaves) >= DROP and _is_at_rest(terrain, mover, lands):
            break
        leaves = lands = max(lands, leaves + 1)
    for corner in range(walker.first, lands + 1):
        point = mover.points[corner]
        share = 1.0 if corner <= leaves else (lands - corner) / (lands - leaves)
        point.x, point.y = point.x + share * dx, point.y + share * dy
    if leaves == lands:
        walker.planned_x, walker.planned_y = walker.planned_x + dx, walker.planned_y + dy


@inner
def _is_at_rest(terrain: Terrain, mover: Mover, corner: int) -> bool:
    """Whether a corner of its route is on a floor that does not move."""
    (u, h), give = point_at(mover, corner), mover.build.margin
    end = near(terrain, 0, u - give, h - give, u + give, h + give)
    row = ground(terrain, 0, end, u, h - give, h + give)[1]
    vu, vh = floor_velocity(terrain, row) if row >= 0 else (0.0, 0.0)
    return bool(row >= 0 and distance(vu, vh) <= mover.build.still)


@inner
def note_knocks(mover: Mover, vu: float, vh: float) -> bool:
    """Compare its velocity with the one that it was given. Returns whether it has been thrown off its feet."""
    walker, stride, build = mover.walker, mover.stride, mover.build
    if stride.motion == UNKNOWN:
        stride.vu, stride.vh, stride.pace = vu, vh, clamp(vu, -walker.speed, walker.speed)
    if walker.driven:
        return False
    if not walker.mass:
        # With no step since its last order, the velocity that was read may be older than that.
        changed = abs(vh - stride.vh) > build.still / 100
        if stride.shared:
            stride.shared = (
                changed
                or abs(vu - stride.vu) > build.still / 100
                or stride.motion == UNKNOWN
                or not stride.passed
            )
        elif changed and stride.motion <= FALLING and stride.passed:
            speed = stride.theirs + vh - stride.vh if stride.theirs else vh
            stride.theirs = speed if abs(vh) > build.still / 100 else 0.0
        elif changed and stride.theirs and vh == 0:  # It has not moved, as the game has stopped it dead.
            stride.theirs = stride.vh = 0.0
        elif (
            stride.passed and walker.state == WALKING and (stride.thrown or 0 < stride.theirs > 2 * stride.vh)
        ):
            stride.theirs = 0.0  # It was a knock and no jump of the game's own, or a ceiling has ended that.
        if stride.shared or not stride.passed or walker.state != WALKING:
            return bool(stride.theirs > 0)
    # Friction and walls only take speed away.
    knock = KNOCK * walker.speed + build.gravity * mover.beat.span
    given, actual = stride.vu - stride.floor_vu, vu - stride.floor_vu
    if abs(actual - clamp(actual, min(given, 0.0), max(given, 0.0))) > knock:
        stride.pace, stride.thrown, stride.lost, walker.least_to_go = actual, 1, 1, math.inf
    if not walker.mass:
        return bool(stride.theirs > 0)
    return bool(stride.motion == AFOOT and vh - max(stride.vh, stride.floor_vh) > knock)


@inner
def is_held_up(mover: Mover, vh: float, fallen: float) -> bool:
    """Whether it has come to rest on something that is no floor to it, such as clutter. In flight, it could not both
    have no speed up or down and have had none."""
    walker, dt = mover.walker, mover.beat.dt
    gained = mover.build.gravity * dt
    return bool(
        walker.mass and walker.stalled > dt and abs(vh) < gained / 8 and abs(fallen) < gained * dt / 4
    )


@inner
def is_moved_by_game(mover: Mover, vu: float) -> bool:
    """Whether a kinematic body that stands with no walk has been given a speed across."""
    walker, stride = mover.walker, mover.stride
    stands = walker.state == BRAKING and not walker.mass and stride.motion == AFOOT and not stride.shared
    return bool(stands and stride.passed and abs(vu - stride.vu) > mover.build.still)


@inner
def is_below_all(terrain: Terrain, mover: Mover, first: int, u: float, h: float) -> bool:
    """Whether it has fallen past all the scenery. `found` is free from `first` on."""
    walker, build = mover.walker, mover.build
    far = 2 * extent(terrain.level, walker.x, walker.y)
    solid, box = (
        Blocking(build.group, build.categories, build.mask, 0, 1),
        region(build, u - far, h - far, u + far, h),
    )
    return not gather(terrain.level, solid, build.clutter, walker.slot, box, terrain.found[first:], 0)


@inner
def ridden(terrain: Terrain, mover: Mover, row: int) -> tuple[float, float]:
    """The velocity that a floor gives it. A head gives none, nor a crate that a kinematic body may be dragging."""
    drags = not mover.walker.mass and is_loose(terrain.level.shapes[row])
    return (0.0, 0.0) if drags or terrain.obstacles[row].kind == FENCE else floor_velocity(terrain, row)


@inner
def footing(
    terrain: Terrain, mover: Mover, nearby: Nearby, u: float, h: float, vh: float, fallen: float
) -> tuple[float, int, int]:
    """As `ground` gives it, of what it stands on. One that walks keeps its footing over lips and cracks."""
    walker, stride, build = mover.walker, mover.stride, mover.build
    aloft = stride.motion > AFOOT
    walks = stride.motion == AFOOT and not stride.thrown
    # The flattest jump clears its own floor by half the clearance.
    below = (
        build.step + build.sink + build.margin if walks else build.clearance / 4 if aloft else build.margin
    )
    above = build.sink + build.margin / 2
    if walker.driven and stride.motion != UNKNOWN:
        # It may have sunk a whole frame's move into a one-way platform, and comes up only by degrees.
        above += (
            max(fallen if aloft else stride.stand_h - h - fallen, 0.0) + abs(stride.pace) * mover.beat.span
        )
    level, row, edge = ground(terrain, 0, nearby.end, u, h - below, h + above)
    if not walker.driven:
        top, lift, face_at = _lift_underfoot(terrain, mover, nearby, u, h, vh, fallen)
        if lift >= 0 and (row < 0 or top > level):
            level, row, edge = top, lift, face_at
    on_route = walks and walker.state == WALKING and not stride.lost
    if row < 0 and on_route and not walker.driven:
        return ground(terrain, 0, nearby.people, u + stride.way * build.step, h - below, h + below)
    if (
        row >= 0 and terrain.vertices[edge].nh < LEVEL_ENOUGH and not on_route
    ):  # It may be at the foot of that.
        level, row, edge = ground(terrain, 0, nearby.end, u, h - build.margin / 4, level - build.touch)
    if row >= 0:
        face, rising = terrain.vertices[edge], vh - velocity_of(terrain, terrain.obstacles[row].body)[1]
        leaving = aloft and rising > build.still and rising * face.nh + stride.pace * face.nu > build.still
        if leaving or (face.nh < LEVEL_ENOUGH and not on_route):
            return h, -1, -1
    return level, row, edge


@inner
def _lift_underfoot(
    terrain: Terrain, mover: Mover, nearby: Nearby, u: float, h: float, vh: float, fallen: float
) -> tuple[float, int, int]:
    """As `ground` gives it, of a moving floor that has only just risen into it, or sunk from under a kinematic body."""
    stride, build, span = mover.stride, mover.build, max(mover.beat.dt, mover.stride.span)
    stood = stride.motion <= AFOOT and not mover.walker.mass
    sunk = max(stride.stand_h - h - fallen, 0.0) if stood and stride.motion == AFOOT else 0.0
    level, row, edge = ground(
        terrain, 0, nearby.people, u, h - stood * build.height / 2, h + build.height / 2
    )
    if row >= 0:
        rising = floor_velocity(terrain, row)[1]
        gained = rising - min(stride.vh, vh) if level > h else vh - rising
        moves = rising != 0 or stride.floor_vh != 0 or sunk > build.margin
        if moves and abs(level - h) < build.margin + sunk + 2 * max(gained, 0.0) * span:
            return level, row, edge
    return h, -1, -1
