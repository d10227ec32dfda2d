"""A walker in the air: taking off, and steering for a landing. Only gravity moves it up and down.

A step moves a body and then adds gravity. So one that is to keep to a parabola is given the upward speed that it
should have in the middle of the step.
"""

import math

from eqs.base.compiled import Row, inner
from eqs.navigation.side.arcs import Span, flight_time, jump_lift
from eqs.navigation.side.build import LEVEL_ENOUGH, clamp, distance, to_frame
from eqs.navigation.side.motion import fall, first_hit, freed, ground
from eqs.navigation.side.terrain import FENCE, Terrain, velocity_of
from eqs.steering.following import SNAG
from eqs.steering.side_feel import ridden
from eqs.steering.side_route import (
    DROP,
    JUMP,
    arc_of,
    ask,
    kind_after,
    landing_of,
    launch_speed,
    next_stop,
    pass_to,
    point_at,
)
from eqs.steering.side_surroundings import look_round
from eqs.steering.side_table import AFOOT, DROPPING, FALLING, JUMPING, Mover, Nearby
from eqs.steering.surroundings import Surroundings
from eqs.steering.table import BRAKING, GRIP, IDLE, STRAYED, WALKING, Walkers

_CHOOSE = 0.1
"""Seconds between a falling walker's choices of a landing."""
_SPURT = 1.1
"""How much faster than its speed it may go, to make a landing that it would just miss."""

NO_FLIGHT, TAKEN = -1, -2
"""What a take-off gives in place of the slot of whoever is in the way."""


@inner
def half_step(mover: Mover) -> float:
    """By how much the upward speed that it is given is less than its parabola's."""
    walker, beat = mover.walker, mover.beat
    step = beat.step if walker.mass else 0.0 if walker.driven else beat.span
    half: float = mover.build.gravity * step / 2
    return half


@inner
def take_off(
    around: Surroundings,
    walkers: Walkers,
    terrain: Terrain,
    mover: Mover,
    first: int,
    corner: int,
    u: float,
    h: float,
) -> int:
    """Begin the flight that the route has at a corner, from here, if it would land as things are now."""
    walker, stride, build = mover.walker, mover.stride, mover.build
    to_u, to_h = point_at(mover, landing_of(mover, corner))
    jumps, room = kind_after(mover, corner) == JUMP, 3 * build.width
    low, high = min(h, to_h) - build.step - build.sink, h + build.jump + build.step
    way, highest = math.copysign(1.0, to_u - u), h + build.jump
    # It looks as far beyond the landing as someone like it could come while it is in the air.
    far = to_u + way * (
        room + build.speed * (flight_time(build, build.jump) + flight_time(build, highest - min(h, to_h)))
    )
    nearby = look_round(
        around, walkers, terrain, mover, first, min(u - room, far), low, max(u + room, far), high
    )
    outcome, end = NO_FLIGHT, nearby.people
    for row in terrain.found[nearby.people : nearby.end]:
        terrain.found[end] = row  # Whoever is behind it is left out, however close.
        end += ((terrain.obstacles[row].x0 + terrain.obstacles[row].x1) / 2 - u) * way > 0
    nearby = Nearby(nearby.people, end)
    for row in terrain.found[nearby.people : nearby.end]:
        other: int = terrain.obstacles[row].body
        vu, vh = velocity_of(terrain, other)
        # It may have taken off in this very update.
        if walkers[other].state != IDLE and walkers[other].grounded:
            vu, vh = to_frame(build, walkers[other].vx, walkers[other].vy)
        oncoming, person = (vu - stride.floor_vu) * way < -build.still, terrain.obstacles[row]
        if oncoming and (
            abs(vh - stride.floor_vh) > build.still
            or person.y0 < max(h, to_h) < person.y1
            or person.y0 < to_h < person.y1
        ):
            walker.held_back = True  # They might meet in the air, so it lets the other come.
            return other
    planned, planned_lift = arc_of(mover, corner)
    if abs(planned.u - u) <= build.margin / 4:  # A hair matters to a very short arc.
        level, row, _ = ground(terrain, first, nearby.people, planned.u, h - build.margin, h + build.margin)
        u, h = (planned.u, level) if row >= 0 else (u, h)
    climb = planned.h - h if planned.climb else 0.0
    for aside in (0.0, 1.25, 2.5, -1.25, -0.4):  # If someone stands there, it may land beside them.
        if aside and walker.zones:  # Only the route knows what is forbidden.
            break
        at = to_u + way * aside * build.width
        give = build.sink + 2 * build.margin
        level, row, edge = ground(terrain, first, nearby.people, at, to_h - give, to_h + give)
        floor, inset = (
            terrain.obstacles[row],
            build.margin if -1 < aside < 0 and not walker.driven else build.width / 2,
        )
        inside = floor.x0 + inset < at < floor.x1 - inset
        if (
            row < 0
            or (aside and not (inside and terrain.vertices[edge].firm))
            or (jumps and (at - u) * way <= 0)
        ):
            if aside:
                continue
            break
        floor_vu, floor_vh = ridden(terrain, mover, row)
        span, lift = Span(u, h + climb, at - u, level - h - climb, climb), h - level
        if jumps:  # The route may rise for the sake of its prices, or of a short run-up.
            lift = _lift(terrain, mover, first, nearby.end, nearby.end, span, planned_lift)
        if lift == lift:
            stride.motion, stride.aim_u, stride.aim_h = JUMPING if jumps else DROPPING, at, level
            stride.floor_vu, stride.floor_vh = floor_vu, floor_vh
            stride.pace = launch_speed(mover, corner)
            if jumps:
                time = flight_time(build, lift)
                launch(mover, 0.0 if climb else span.run / time, (span.rise + lift) / time, span.h)
                stride.climb_to = span.h if climb else -math.inf
            pass_to(mover, corner + 1)
            return TAKEN
        if not aside:
            outcome = _who_blocks(terrain, mover, first, nearby, span)
            if outcome < 0:
                break
            # One who walks will not be there for long. Of two who wait for each other, the first goes.
            if walkers[outcome].state != IDLE and (walker.stalled < SNAG / 2 or outcome < walker.slot):
                break
    return outcome


@inner
def launch(mover: Mover, across: float, up: float, h: float) -> None:
    """Jump as from the height h, though it may be lower."""
    stride = mover.stride
    stride.climb_to = -math.inf
    up = math.sqrt(max(up * up + 2 * mover.build.gravity * (h - stride.h), 0.0))
    stride.motion, stride.pace, stride.vh, mover.walker.jump = JUMPING, across, stride.floor_vh + up, True


@inner
def rise_of(mover: Mover, vh: float) -> float:
    """The upward speed on its parabola, of a walker in the air whose body has the speed vh."""
    walker, stride, beat = mover.walker, mover.stride, mover.beat
    if walker.driven:
        return vh + half_step(mover)
    if stride.theirs:  # The game is playing a jump or a fall of its own.
        vh = stride.theirs
    elif not walker.mass:
        rise: float = stride.vh + mover.build.gravity * (stride.span / 2 - stride.passed)
        return rise
    elif stride.motion != FALLING and beat.damped < 0.5:
        # A step damps a body before it adds gravity.
        vh += (vh + mover.build.gravity * (beat.dt + beat.step) / 2) * beat.damped / (1 - beat.damped)
    return vh + half_step(mover)


@inner
def needs_steering(stride: Row, build: Row, mass: float) -> bool:
    """Whether it would go wrong if let go: in a flight, at the end of one, or on a floor that would leave it."""
    if stride.motion == AFOOT:
        rides = not mass and (stride.floor_vu != 0 or stride.floor_vh != 0 or stride.shared != 0)
        over = stride.h - stride.stand_h
        return bool((rides or (over if mass else abs(over)) > build.margin / 2) and not stride.thrown)
    return bool(stride.motion > FALLING or (stride.motion == FALLING and not mass and not stride.theirs))


@inner
def _lift(
    terrain: Terrain, mover: Mover, first: int, end: int, free: int, span: Span, wanted: float
) -> float:
    """It may use up half of the clearance that the plan left. `found` is free from `free` on."""
    build, found = mover.build, terrain.found
    for k in range(end - first):  # Finding a lift shuffles the list.
        found[free + k] = found[first + k]
    build.clearance /= 2
    lift = jump_lift(terrain, free, free + end - first, span, build.speed * 1.02, wanted)
    build.clearance *= 2
    return lift


@inner
def _who_blocks(terrain: Terrain, mover: Mover, first: int, nearby: Nearby, span: Span) -> int:
    """The person nearest to a flight that the scenery allows."""
    whom, least = NO_FLIGHT, math.inf
    if nearby.end > nearby.people and _lift(terrain, mover, first, nearby.people, nearby.end, span, 0.0) > 0:
        for row in terrain.found[nearby.people : nearby.end]:
            person = terrain.obstacles[row]
            off = abs((person.x0 + person.x1) / 2 - span.u - span.run / 2)
            if off < least:
                whom, least = person.body, off
    return whom


@inner
def fly(terrain: Terrain, mover: Mover, nearby: Nearby, u: float, h: float, rise: float) -> None:
    """Steer for the landing, and slide along what it meets. `rise` is its upward speed on its parabola."""
    walker, stride, build, beat = mover.walker, mover.stride, mover.build, mover.beat
    wanted = _speed_to(mover, stride.aim_u - u, stride.aim_h - h, rise - stride.floor_vh)
    if stride.motion == JUMPING and not abs(wanted) <= _SPURT * build.speed:
        close = abs(stride.aim_u - u) < build.width / 2 and h > stride.aim_h - build.margin
        stride.motion, stride.choose_at = (JUMPING, 0.0) if close else (FALLING, beat.time)
    if (stride.motion == DROPPING and wanted != wanted) or (stride.thrown and stride.motion != FALLING):
        stride.motion, stride.choose_at = FALLING, beat.time
    if stride.motion == FALLING:
        if beat.time >= stride.choose_at:
            stride.choose_at = beat.time + _CHOOSE
            _choose_landing(terrain, mover, nearby, u, h, rise)
        wanted = stride.meant
    elif stride.motion == JUMPING and rise > stride.floor_vh and h + rise * beat.span < stride.climb_to:
        wanted = 0.0
    most = build.speed * (1.0 if stride.motion == FALLING else _SPURT)
    speed_up(mover, clamp(wanted, -most, most) if wanted == wanted else stride.pace)
    _slide(terrain, mover, nearby, u, h, rise)
    if abs(stride.pace) > build.speed / 10 and stride.motion == FALLING and not stride.thrown:
        stride.way = math.copysign(1.0, stride.pace)
    if stride.motion > FALLING and walker.state == WALKING:
        while (
            kind_after(mover, walker.corner) >= DROP
            and (u - point_at(mover, walker.corner)[0]) * stride.way > 0
        ):
            pass_to(mover, walker.corner + 1)


@inner
def speed_up(mover: Mover, wanted: float) -> None:
    """Change its pace as quickly as it can."""
    walker, stride = mover.walker, mover.stride
    most = mover.beat.span * (min(walker.accel, GRIP * walker.speed) if stride.thrown else walker.accel)
    change = wanted - stride.pace
    stride.pace += clamp(change, -most, most)
    walker.held_back = abs(change) > most
    stride.thrown = stride.thrown and walker.held_back


@inner
def _speed_to(mover: Mover, run: float, up: float, rise: float) -> float:
    """The speed across that brings it down on a point; NaN if it will not be so high."""
    gravity = mover.build.gravity
    squared = rise * rise - 2 * gravity * up
    if squared < 0 or (up > 0 and rise < 0):
        return math.nan
    time = (rise + math.sqrt(squared)) / gravity
    speed: float = run / time if time > mover.beat.span / 100 else mover.stride.pace
    return speed


@inner
def _choose_landing(terrain: Terrain, mover: Mover, nearby: Nearby, u: float, h: float, rise: float) -> None:
    """Of a few speeds across, mean the one that lands nearest to where it was going."""
    walker, stride, build = mover.walker, mover.stride, mover.build
    to_u, to_h = stride.aim_u, stride.aim_h
    if walker.state == WALKING and to_u != to_u:
        corner = min(landing_of(mover, walker.corner - 1) + 1, walker.last)
        to_u, to_h = point_at(mover, next_stop(mover, corner, stride.way, math.inf)[0])
    elif to_u != to_u:
        to_u, to_h = to_frame(build, walker.goal_x, walker.goal_y) if walker.state != BRAKING else (u, h)
    exact = _speed_to(mover, to_u - u, to_h - h, rise - stride.floor_vh) / build.speed
    ahead = math.copysign(1.0, to_u - u)
    best, stride.meant = math.inf, ahead * build.speed
    u, h = freed(terrain, 0, nearby.end, u, h)
    for share in (
        clamp(exact, -1.0, 1.0) if exact == exact else ahead,
        ahead,
        ahead / 2,
        0.0,
        -ahead / 2,
        -ahead,
    ):
        row, points = fall(terrain, nearby.end, u, h, stride.floor_vu + share * build.speed, rise)
        at, level = terrain.trail[points - 1, 0], terrain.trail[points - 1, 1]
        # Another floor may have no way on, and the very edge of one is easily missed.
        off = distance(at - to_u, 4 * (level - to_h))
        if row >= 0:
            inside = min(at - terrain.obstacles[row].x0, terrain.obstacles[row].x1 - at)
            off += 4 * max(build.width / 4 - inside, 0.0)
        if row >= 0 and off < best - build.margin:
            best, stride.meant = off, share * build.speed
    if best == math.inf and walker.state == WALKING and rise < 0:
        ask(mover, STRAYED)


@inner
def _slide(terrain: Terrain, mover: Mover, nearby: Nearby, u: float, h: float, rise: float) -> None:
    """Give it the velocity for as much of its next move as is free. Pressed against a wall, it would hang there."""
    walker, stride, build, span = mover.walker, mover.stride, mover.build, mover.beat.span
    du, dh = stride.pace * span, (rise - stride.floor_vh - build.gravity * span / 2) * span
    from_u, from_h, landed = u, h, False
    for _ in range(3):
        share, row, edge = first_hit(terrain, 0, nearby.end, u, h, du, dh)
        u, h, du, dh = u + share * du, h + share * dh, (1 - share) * du, (1 - share) * dh
        if row < 0:
            break
        face = terrain.vertices[edge]
        if face.nh >= LEVEL_ENOUGH:
            du = clamp(du, -build.width / 4, build.width / 4)  # It has landed, perhaps on very little.
            dh, landed = -du * face.nu / face.nh, True
        elif face.nh > 1e-6 and dh < 0:
            du = -dh * face.nh / face.nu
        elif face.nh > -1e-6:
            du = 0.0
        else:
            inward = du * face.nu + dh * face.nh
            du, dh = du - inward * face.nu, dh - inward * face.nh
        walker.blocker = (
            terrain.obstacles[row].body if terrain.obstacles[row].kind == FENCE else walker.blocker
        )
    if landed and not walker.driven:
        stride.motion, stride.lost, stride.meant, stride.theirs = AFOOT, 1, 0.0, 0.0
        stride.stand_u, stride.stand_h = u, h
    # A game's own controller does not stop at the floor, and must not come down on its edge for slowing.
    stride.vu = stride.floor_vu + (stride.pace if walker.driven and landed else (u - from_u) / span)
    stride.vh = stride.floor_vh + (h - from_h) / span + build.gravity * span / 2 - half_step(mover)
