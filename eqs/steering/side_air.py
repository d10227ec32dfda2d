"""A walker in the air: leaving the ground, and steering for a landing. Only gravity moves it up and down.

A step moves a body and then adds gravity. So one that is to keep to a parabola is given the upward speed that it
should have in the middle of the step.
"""

import math

from eqs.base.compiled import Row, inner
from eqs.navigation.side.build import LEVEL_ENOUGH, STEEPEST, clamp, distance, to_frame
from eqs.navigation.side.motion import fall, first_hit, freed, ground
from eqs.navigation.side.terrain import FENCE, Terrain, velocity_of
from eqs.steering.following import braking_speed
from eqs.steering.side_route import (
    DROP,
    WALK,
    ask,
    kind_after,
    landing_of,
    next_stop,
    pass_to,
    point_at,
)
from eqs.steering.side_table import AFOOT, DROPPING, FALLING, JUMPING, Mover, Nearby
from eqs.steering.table import BRAKING, GRIP, STRAYED, WALKING

_CHOOSE = 0.1
"""Seconds between a falling walker's choices of a landing."""
_SPURT = 1.1
"""How much faster than its speed it may go, to make a landing that it would just miss."""


@inner
def half_step(mover: Mover) -> float:
    """By how much the upward speed that it is given is less than its parabola's."""
    walker, beat = mover.walker, mover.beat
    step = beat.step if walker.mass else 0.0 if walker.driven else beat.span
    half: float = mover.build.gravity * step / 2
    return half


@inner
def launch(mover: Mover, across: float, up: float, h: float) -> None:
    """Jump as from the height h, though it may be lower."""
    stride = mover.stride
    stride.climb_to, stride.lands_on = -math.inf, -1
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
def fly(terrain: Terrain, mover: Mover, nearby: Nearby, u: float, h: float, rise: float) -> None:
    """Steer for the landing, and slide along what it meets. `rise` is its upward speed on its parabola."""
    walker, stride, build, beat = mover.walker, mover.stride, mover.build, mover.beat
    if stride.motion > FALLING and stride.lands_on >= 0:  # A platform may start or stop meanwhile.
        vu, vh = velocity_of(terrain, stride.lands_on)
        if abs(vu) + abs(vh) < math.inf:
            stride.pace, stride.floor_vu, stride.floor_vh = stride.pace + stride.floor_vu - vu, vu, vh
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
    elif stride.motion == JUMPING and walker.driven and walker.accel < math.inf and wanted:
        wanted = _allowing_for_lag(mover, wanted, (stride.aim_u - u) / wanted)
    elif stride.motion == DROPPING and wanted * stride.way < 0 and h < stride.aim_h + build.height:
        wanted = _running_on(mover, u, wanted)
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
def _allowing_for_lag(mover: Mover, mean: float, time: float) -> float:
    """The speed to ask of a controller that takes a while to gain it, so that it has that `mean` over the time."""
    made, most = mover.stride.made, mover.walker.accel * time
    if not most > 0:
        return mean
    change = most - math.sqrt(max(most * most - 2 * most * abs(mean - made), 0.0))
    speed: float = made + math.copysign(change, mean - made)
    return speed


@inner
def _running_on(mover: Mover, u: float, back: float) -> float:
    """The speed for one who has overshot a landing. It goes `back` only if its route does not lead on from there."""
    walker, way = mover.walker, mover.stride.way
    if walker.state != WALKING or walker.accel == math.inf or kind_after(mover, walker.corner - 1) < DROP:
        return back
    landing = landing_of(mover, walker.corner)
    if kind_after(mover, landing) != WALK or mover.points[landing].waypoint:
        return back
    left = (point_at(mover, landing + 1)[0] - u) * way
    speed: float = min(braking_speed(walker.accel, max(left, 0.0), mover.beat.span), mover.stride.made * way)
    return way * max(speed, 0.0) if left > 0 else back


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
            reach = STEEPEST * abs(du) + build.margin
            du *= ground(terrain, 0, nearby.end, u + du, h - reach, h + reach)[1] >= 0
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
