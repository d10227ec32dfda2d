"""A walker on foot: one stride along the ground as it is now, over lips and slopes, and never off an edge."""

import math

from eqs.base.compiled import Row, inner
from eqs.navigation.side.build import LEVEL_ENOUGH, STEEPEST, clamp, to_frame, to_world
from eqs.navigation.side.motion import fall, first_hit, ground, is_clear
from eqs.navigation.side.terrain import ONE_WAY, YIELDING, Terrain, near, top_at, velocity_of, way_out
from eqs.steering.jams import PATIENCE
from eqs.steering.side_air import launch, speed_up
from eqs.steering.side_hops import can_walk_up, hop, is_sliding_back
from eqs.steering.side_route import ask, height_of_run, point_at
from eqs.steering.side_surroundings import room_ahead
from eqs.steering.side_table import Mover, Nearby
from eqs.steering.side_turns import is_flying_soon, keep_out
from eqs.steering.surroundings import Surroundings
from eqs.steering.table import ARRIVED, STRAYED, WALKING, Walkers

FREE, EDGE = -1, -2
"""What ends a stride, in place of an obstacle's row."""

_CLIMB = 2.0
"""How much faster than its speed it goes up and down a lip."""
_SNAGGED = 0.15
_CREEP = 0.5
"""One who leaves it less than this share of its speed is in its way."""


@inner
def walk_on(
    around: Surroundings,
    walkers: Walkers,
    terrain: Terrain,
    mover: Mover,
    nearby: Nearby,
    stop: int,
    left: float,
    u: float,
    h: float,
    slope: float,
) -> None:
    """At its pace, for no more than is `left`. `stop` ends its run, or is -1 if it has none."""
    walker, stride, build, span = mover.walker, mover.stride, mover.build, mover.beat.span
    if stride.thrown:  # It slides as the physics engine has it, but for its own grip.
        # A velocity that is set would carry it through a wall.
        share, row, edge = first_hit(
            terrain, 0, nearby.end, u, h, stride.pace * span, stride.pace * span * slope
        )
        walled = row >= 0 and terrain.vertices[edge].nh < LEVEL_ENOUGH
        stride.vu, stride.meant = stride.floor_vu + stride.pace * (share if walled else 1.0), 0.0
        stride.vh = velocity_of(terrain, walker.slot)[1]
        if not walker.mass:  # Nothing else holds it to the floor.
            stride.vh = stride.floor_vh + (stride.vu - stride.floor_vu) * slope + (h - stride.h) / span
        if walled:
            stride.pace, stride.thrown = 0.0, 0
        return
    way, across = math.copysign(1.0, stride.pace), span / math.hypot(1.0, slope)
    if way != stride.way:  # It is turning round.
        stop, left = -1, math.inf
    run = way * min(abs(stride.pace) * across, left)
    to_u, to_h, met = _stride_along(terrain, mover, nearby, stop, u, h, run)
    body = terrain.obstacles[met].body if met >= 0 else -1
    pushes = met >= 0 and terrain.obstacles[met].kind == YIELDING and body != walker.door
    if run:
        fastest, whom = room_ahead(around, mover, way, slope, body if pushes else -1)
        claimed = keep_out(walkers, mover, way)
        if claimed < fastest:
            fastest, whom = claimed, walker.heeds
        if fastest < max(abs(stride.pace), _CREEP * walker.speed):
            stride.pace = clamp(stride.pace, -fastest, fastest)
            walker.blocker, walker.held_back = whom, is_flying_soon(walkers[whom])
            to_u, to_h, met = _stride_along(
                terrain, mover, nearby, stop, u, h, way * min(abs(run), fastest * across)
            )
    # It clears a lip, or a one-way platform's handler might never hear that it has come from above.
    move_to(mover, to_u, to_h, to_h - h > slope * (to_u - u) + build.margin / 2)
    if met != FREE and stop >= 0 and (met == EDGE or body != walker.door):
        ask(mover, STRAYED)  # A new route may lead over it.
    if pushes and met >= 0 and (walker.driven or abs(to_u - u) < build.margin):
        stride.vu, stride.meant = stride.floor_vu + stride.pace * across / span, 0.0
        stride.vh = stride.floor_vh + stride.pace * slope * across / span
        walker.axis_x, walker.axis_y = to_world(build, across / span, slope * across / span)
        walker.at_once, walker.blocker = False, walker.blocker if walker.blocker >= 0 else body
    elif met != FREE and not pushes:
        stride.pace, walker.blocker, walker.held_back = 0.0, body, False
    elif walker.event or not run or stride.waits_on >= 0:
        return
    elif walker.driven and can_walk_up(mover, slope) and walker.stalled < 4 * _SNAGGED:
        return  # It needs a while to turn a slide round.
    elif walker.driven and _fails_to_climb(mover, u, to_h, slope):
        if stop < 0 or not hop(around, walkers, terrain, mover, nearby.end, walker.corner, way, u, h):
            stride.aim_u, stride.aim_h = to_u + way * build.width / 2, to_h  # Only just over the lip.
            up = math.sqrt(2 * build.gravity * (max(to_h - h, 0.0) + 2 * build.margin))
            launch(mover, stride.pace, up, h)
    elif walker.mass and met == FREE and stop >= 0 and walker.blocker < 0 and walker.stalled > 2 * _SNAGGED:
        _hop_over_clutter(mover, stop, u + way * min(left, 1.5 * build.width + 2 * build.clutter), h)


@inner
def _fails_to_climb(mover: Mover, u: float, to_h: float, slope: float) -> bool:
    """Whether the game's controller is not getting it up a lip or a slope."""
    walker, stride, build, beat = mover.walker, mover.stride, mover.build, mover.beat
    rises = to_h - stride.h > build.sink + build.margin
    # A velocity that is set takes a body into a lip faster than the solver takes it out.
    digs = (stride.u - u) * stride.way > max(1.5 * abs(stride.pace) * beat.span, build.width / 4)
    digs &= beat.time - walker.progress_at < PATIENCE  # Where hops gain nothing, digging may.
    snagged = rises and (digs or walker.stalled > _SNAGGED) and walker.blocker < 0
    return bool(snagged or is_sliding_back(mover, slope))


@inner
def _hop_over_clutter(mover: Mover, stop: int, to_u: float, h: float) -> None:
    """Routes ignore it, but it may be jammed against a lip."""
    stride, build = mover.stride, mover.build
    height = min(2 * (build.clutter + build.step), build.jump)
    if height > build.step:
        stride.aim_u, stride.aim_h = to_u, height_of_run(mover, stop, stride.way, to_u)
        launch(mover, 0.0, math.sqrt(2 * build.gravity * height), h)
        stride.climb_to = h + height / 2


@inner
def _stride_along(
    terrain: Terrain, mover: Mover, nearby: Nearby, stop: int, u: float, h: float, run: float
) -> tuple[float, float, int]:
    """Where a move across along the ground ends, and what ends it."""
    build, way = mover.build, math.copysign(1.0, run)
    parts = math.ceil(2 * abs(run) / build.width)  # In parts, so as not to skip a thin wall.
    for _ in range(parts):
        to_u = u + run / parts
        reach = build.step + build.sink + build.margin + STEEPEST * abs(to_u - u)
        on_route = stop >= 0 and (point_at(mover, stop)[0] - to_u) * way > -build.margin
        meant = height_of_run(mover, stop, way, to_u) if on_route else h
        level, row, edge = ground(terrain, 0, nearby.people, to_u, h - reach, h + reach)
        while row >= 0 and _passes_by(terrain, mover, row, level, max(h, meant)):
            level, row, edge = ground(terrain, 0, nearby.people, to_u, h - reach, level - build.touch)
        wall = _wall_at(terrain, nearby, to_u, level if row >= 0 else h, build.touch)
        if wall < 0 and row >= 0 and not on_route and level > h and terrain.vertices[edge].nh < LEVEL_ENOUGH:
            wall = row
        if wall >= 0:
            share = first_hit(terrain, 0, nearby.people, u, h, to_u - u, 0.0)[0]
            return u + (share if share < 1 else 0.0) * (to_u - u), h, wall
        # A route may cross a crack, and run a little beyond a ledge to drop from it. Off it, half a foot stays on.
        beyond = to_u + way * (build.step if on_route else build.width / 4)
        ahead = ground(
            terrain, 0, nearby.people, beyond, h - reach - build.width / 2, h + reach + build.width / 2
        )[1]
        if on_route and row < 0:
            if ahead < 0 and abs(point_at(mover, stop)[0] - to_u) > 2 * build.margin:
                return u, h, EDGE
            level = h
        elif not on_route and (
            row < 0 or (ahead < 0 and is_clear(terrain, 0, nearby.people, 0.0, beyond, h, 0.0, 0.0))
        ):
            return u, h, EDGE
        u, h = to_u, level
    return u, h, FREE


@inner
def _passes_by(terrain: Terrain, mover: Mover, row: int, level: float, meant: float) -> bool:
    """Whether a floor is a one-way platform that it is not to step up onto."""
    return bool(
        terrain.obstacles[row].kind == ONE_WAY and level > meant + mover.build.sink + mover.build.margin / 2
    )


@inner
def _wall_at(terrain: Terrain, nearby: Nearby, u: float, h: float, touch: float) -> int:
    """The obstacle that a point is in, and rather a fixed one than one that may yield."""
    wall = FREE
    for row in terrain.found[: nearby.people]:
        obstacle = terrain.obstacles[row]
        if obstacle.kind != ONE_WAY and way_out(obstacle, terrain.vertices, u, h)[0] > 2 * touch:
            wall = row if wall < 0 or terrain.obstacles[wall].kind == YIELDING else wall
    return wall


@inner
def move_to(mover: Mover, u: float, h: float, clears: bool = False) -> None:
    """Give it the velocity that takes it there, or up or down a lip on the way. It `clears` the floor by a hair."""
    walker, stride, build, beat = mover.walker, mover.stride, mover.build, mover.beat
    if walker.driven:  # How deep it lies in the floor is the game's affair.
        run, rise = u - stride.stand_u, h - stride.stand_h
    elif clears or (
        stride.on_crate and not walker.mass
    ):  # A kinematic body would drag a crate that it touched.
        run, rise = u - stride.u, h - stride.h + build.margin / 4
    else:  # A dynamic body stays in touch with the floor, by which games know that it stands.
        run, rise = u - stride.u, h - stride.h - (min(build.sink, build.margin) / 4 if walker.mass else 0.0)
    most = _CLIMB * walker.speed * beat.span + build.sink
    if rise > most and not walker.driven:
        run, rise, walker.held_back = 0.0, max(min(most, rise - 2 * build.margin), most / 2), True
    falling = (max(stride.floor_vh - stride.vh, 0.0) + build.gravity * beat.span) * beat.span
    rise, stride.meant = clamp(rise, -max(most, falling), most), run
    # Where a frame has several steps, friction and damping slow it in all but the first.
    boost = math.copysign(stride.boost * math.sqrt(min(abs(run) / (walker.speed * beat.span), 1.0)), run)
    stride.vu, stride.vh = stride.floor_vu + run / beat.span + boost, stride.floor_vh + rise / beat.span
    stride.vh += boost * rise / run if abs(run) * STEEPEST > abs(rise) else 0.0


@inner
def step_off(terrain: Terrain, mover: Mover, nearby: Nearby, row: int) -> None:
    """From someone's head, to the side of its goal if there is ground on that side. It keeps to the side it took."""
    walker, stride, build, head = mover.walker, mover.stride, mover.build, terrain.obstacles[row]
    u, h = stride.stand_u, stride.stand_h
    way = math.copysign(1.0, to_frame(build, walker.goal_x, walker.goal_y)[0] - (head.x0 + head.x1) / 2)
    way, goes = stride.way if stride.on_head else way, walker.state == WALKING
    if not _is_way_down(terrain, mover, nearby, head, way):
        way = -way
        goes = goes and (not stride.on_head or _is_way_down(terrain, mover, nearby, head, way))
    walker.event = ARRIVED if head.body == walker.target and walker.state == WALKING else walker.event
    stride.way, stride.lost, walker.blocker = way, 1, head.body
    speed_up(mover, way * walker.speed * (goes and not walker.event))
    run = stride.pace * mover.beat.span
    share, met, edge = first_hit(terrain, 0, nearby.people, u, h, run, 0.0)
    floor = head
    if met >= 0 and terrain.vertices[edge].nh >= LEVEL_ENOUGH:  # It steps onto a slope.
        share, floor = 1.0, terrain.obstacles[met]
    move_to(mover, u + run * share, max(h, top_at(floor, terrain.vertices, u + run * share)[0]))


@inner
def _is_way_down(terrain: Terrain, mover: Mover, nearby: Nearby, head: Row, way: float) -> bool:
    u, h, margin = mover.stride.stand_u, mover.stride.stand_h, mover.build.margin
    beside = head.x1 + margin if way > 0 else head.x0 - margin
    first, end = nearby.end, near(terrain, nearby.end, min(u, beside), h, max(u, beside), h)
    _, met, edge = first_hit(terrain, first, end, u, h, beside - u, 0.0)
    if met >= 0:
        return bool(terrain.vertices[edge].nh >= LEVEL_ENOUGH)
    return fall(terrain, first, beside, h, 0.0, 0.0)[0] >= 0
