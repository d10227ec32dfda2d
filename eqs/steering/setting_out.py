"""Filling a walker's row: with its body and gait, its goal, and its route."""

import math

from eqs.base.compiled import Matrix, Row, inner, kernel
from eqs.geometry.tables import X, Y
from eqs.steering.following import ABOUT_TOUCHING, aim, length
from eqs.steering.step import LOOK
from eqs.steering.table import IDLE, PLANNING, WALKING, Points, Walkers


@kernel
def enrol(
    walkers: Walkers,
    slot: int,
    outline: tuple[float, float, bool],
    limits: tuple[float, float, float],
    layers: int,
    kind: tuple[bool, bool, bool, bool],
) -> bool:
    """Write a body and its gait into their row. Returns whether that was empty."""
    walker = walkers[slot]
    new: bool = walker.radius == 0
    if new:
        walker.slot, walker.post_x, walker.balked_x, walker.gave_way_to = slot, math.nan, math.nan, -1
        walker.target = walker.face_slot = walker.leader = -1
        walker.refused = walker.blocker = walker.door = walker.heeds = -1
    (radius, inner_radius, walker.outlined), (speed, walker.accel, walker.turn_rate) = outline, limits
    walker.driven, walker.flies, walker.grounded, yields = kind
    walker.speed = speed if walker.state == IDLE else walker.speed
    walker.radius = radius or 0.1 * speed  # Its tolerances are shares of some length.
    walker.inner_radius = inner_radius if walker.outlined else walker.radius
    walker.layers, walker.yields = layers, yields and not walker.grounded
    return new


@kernel
def set_goal(
    walkers: Walkers,
    slot: int,
    size: float,
    speed: float,
    goal: tuple[float, float, float],
    met: tuple[int, float, bool],
    priced: bool,
    errand: bool,
) -> None:
    """The `goal` is x, y and `within` or -1. What is `met` there has a slot or -1, and a size, and may be followed."""
    walker, size = walkers[slot], size or 0.1 * speed
    (walker.goal_x, walker.goal_y, within), (walker.target, its_size, walker.follows) = goal, met
    walker.within = 0.1 * size if within < 0 else max(within, 1e-3 * size)
    contact = ABOUT_TOUCHING * (size + its_size) if walker.target >= 0 else 0.0
    walker.enough = max(max(walker.within, contact), size if within < 0 else 0.0)
    walker.slack = walker.slack if errand else max(walker.enough - size, 0.0)
    walker.speed, walker.priced, walker.errand = speed, priced, errand


@kernel
def begin(walkers: Walkers, slot: int, errand: bool, time: float) -> None:
    """Clear what a walker's last walk left in its row. An errand begins by giving way, so it keeps that."""
    walker = walkers[slot]
    walker.state, walker.event = PLANNING, 0
    walker.blocker = walker.awaited = walker.contact = walker.door = walker.refused = -1
    walker.veers = walker.held_back = walker.braces = walker.jump = walker.swapping = walker.cornered = False
    walker.rests_until = walker.spell = 0.0
    walker.gained = walker.stalled = walker.axis_x = walker.axis_y = walker.barred_until = 0.0
    walker.look_at = walker.touch_at = walker.progress_at = walker.queued_at = walker.complain_at = time
    walker.least_to_go = walker.sight = walker.pace = math.inf
    walker.relayed_at = -math.inf
    if not errand:
        walker.leader, walker.gave_way_to, walker.bumps = -1, -1, 0
        walker.swapped = walker.resigned = False
        again = length(walker.goal_x - walker.post_x, walker.goal_y - walker.post_y) < walker.radius
        walker.post_x = walker.post_x if again and walker.grounded else math.nan  # Until it moves off.
        walker.turned_at = -math.inf


@inner
def _copy_route(walker: Row, points: Points, first: int, count: int, route: Matrix) -> None:
    """Copy that many of a route's points to the rows from `first` on. One point is copied twice."""
    to_go = 0.0
    for at in range(max(len(route), count) - 1, -1, -1):
        x, y = route[min(at, len(route) - 1), X], route[min(at, len(route) - 1), Y]
        if at + 1 < len(route):
            to_go += length(route[at + 1, X] - x, route[at + 1, Y] - y)
        if at < count:
            point = points[first + at]
            point.x, point.y, point.to_go, point.kind, point.waypoint = x, y, to_go, 0, 0
    walker.first, walker.corner, walker.last = first, first + 1, first + count - 1
    walker.goes_on = count < len(route)
    walker.short = walker.goes_on or walker.ends_short


@kernel
def go_on(walkers: Walkers, slot: int, points: Points, first: int, count: int, rest: Matrix) -> None:
    """Give a walker the next points of a very long route, from the start of the leg that it is on."""
    _copy_route(walkers[slot], points, first, count, rest)


@kernel
def set_out(
    walkers: Walkers,
    slot: int,
    points: Points,
    first: int,
    count: int,
    route: Matrix,
    straight: bool,
    time: float,
) -> None:
    """Put a walker on a route, of which `count` points are copied to the rows from `first` on."""
    walker = walkers[slot]
    walker.ends_short = route[-1, X] != walker.planned_x or route[-1, Y] != walker.planned_y
    walker.skipped, walker.straight, walker.detours = 0, straight, False
    _copy_route(walker, points, first, count, route)
    walker.state, walker.ordered, walker.door = WALKING, False, -1
    walker.look_at, walker.check_at = min(walker.look_at, time + LOOK), time + 4 * LOOK
    walker.mapped, walker.mapped_at = False, -math.inf  # What is dear depends on the route.
    aim(walker, points)
