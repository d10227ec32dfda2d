"""Where a walker under gravity is on its route. A run is the legs on foot that go one way, up to a stop."""

import math

from eqs.base.compiled import inner
from eqs.navigation.route import Kind
from eqs.navigation.side.arcs import LEGS, Span, flight_time
from eqs.navigation.side.build import clamp, distance, to_frame
from eqs.steering.side_table import Mover

WALK, USE, LINK, DROP, JUMP = map(int, Kind)

_ASK = 0.1
"""Seconds for which a walker tries a new route, before it asks for another."""


@inner
def point_at(mover: Mover, corner: int) -> tuple[float, float]:
    return to_frame(mover.build, mover.points[corner].x, mover.points[corner].y)


@inner
def kind_after(mover: Mover, corner: int) -> int:
    """Of the leg that starts there; -1 at the route's end."""
    kind: int = mover.points[corner].kind if corner < mover.walker.last else -1
    return kind


@inner
def next_stop(mover: Mover, corner: int, way: float, farthest: float) -> tuple[int, float]:
    """The corner at which the run that leads to this one ends, or the first that is farther on than `farthest`; and
    the run's way, which is `way` if it goes nowhere."""
    heading, start = 0.0, point_at(mover, corner)[0]
    while True:
        du = point_at(mover, corner)[0] - point_at(mover, corner - 1)[0]
        if abs(du) > mover.build.margin / 8:
            if du * heading < 0:
                return corner - 1, heading
            heading = math.copysign(1.0, du)
        if kind_after(mover, corner) != WALK or abs(point_at(mover, corner)[0] - start) > farthest:
            return corner, heading if heading else way
        corner += 1


@inner
def pass_to(mover: Mover, corner: int) -> None:
    """Head for a later corner."""
    walker = mover.walker
    while walker.corner < corner:
        walker.waypoints -= mover.points[walker.corner].waypoint
        walker.corner, walker.door = walker.corner + 1, -1


@inner
def height_of_run(mover: Mover, stop: int, way: float, u: float) -> float:
    """Of the route, between the leg that the walker is on and the stop."""
    corner = mover.walker.corner
    while corner < stop and (u - point_at(mover, corner)[0]) * way > 0:
        corner += 1
    return nearest_on(mover, corner, u)[1]


@inner
def nearest_on(mover: Mover, corner: int, u: float) -> tuple[float, float]:
    """The point of the leg to a corner that is nearest across."""
    (u0, h0), (u1, h1) = point_at(mover, corner - 1), point_at(mover, corner)
    share = clamp((u - u0) / (u1 - u0), 0.0, 1.0) if abs(u1 - u0) > mover.build.margin / 8 else 1.0
    return u0 + share * (u1 - u0), h0 + share * (h1 - h0)


@inner
def off_leg(mover: Mover, corner: int, u: float, h: float) -> float:
    """How far across a walker is from the leg to a corner; inf if that is on another floor, or far."""
    build, (at, level) = mover.build, nearest_on(mover, corner, u)
    off = abs(at - u)
    near = off <= 2 * build.width and abs(level - h) <= build.step + build.sink + 2 * build.margin + off / 2
    return off if near else math.inf


@inner
def ask(mover: Mover, event: int) -> None:
    """For a new route."""
    if not mover.walker.ordered and mover.beat.time >= mover.stride.planned_at + _ASK:
        mover.walker.event = event


@inner
def close_enough(mover: Mover) -> float:
    """How near a stop counts as at it. A game's own controller is less exact."""
    margin: float = mover.build.margin
    return max(margin, abs(mover.stride.pace) * mover.beat.span / 2) if mover.walker.driven else margin / 4


@inner
def head_on(mover: Mover, u: float, foresight: float) -> tuple[int, float]:
    """Pass the corners that it has reached, and take the way of its run. Returns the stop, and how far ahead it is."""
    walker, stride, build = mover.walker, mover.stride, mover.build
    sight = foresight + 2 * walker.enough
    while True:
        stop, stride.way = next_stop(mover, walker.corner, stride.way, sight)
        while walker.corner < stop and (u - point_at(mover, walker.corner)[0]) * stride.way > 0:
            pass_to(mover, walker.corner + 1)
        left = (point_at(mover, stop)[0] - u) * stride.way
        # The end moves with the goal, unless it is a refuge.
        if stop == walker.last and not walker.short and not stride.foresees and walker.leader < 0:
            left += (
                to_frame(build, walker.goal_x - walker.planned_x, walker.goal_y - walker.planned_y)[0]
                * stride.way
            )
        if _can_run_through(mover, stop, u):
            pass_to(mover, stop + 2)
        elif kind_after(mover, stop) != WALK or left > close_enough(mover):
            return stop, left
        else:
            pass_to(mover, stop + 1)


@inner
def _can_run_through(mover: Mover, stop: int, u: float) -> bool:
    """Whether its route only turns back at a stop for a run-up, which it does not need at its present pace."""
    walker, way = mover.walker, mover.stride.way
    if kind_after(mover, stop) != WALK or kind_after(mover, stop + 1) != WALK:
        return False
    if kind_after(mover, stop + 2) < DROP or mover.points[stop].waypoint or mover.points[stop + 1].waypoint:
        return False
    if kind_after(mover, stop + 2) == JUMP and mover.stride.stand_h - mover.stride.h > mover.build.step / 2:
        return False  # A driven body needs the pause to come up out of the floor that it has landed in.
    turn, start = point_at(mover, stop)[0], point_at(mover, stop + 1)[0]
    launch, left = launch_speed(mover, stop + 2) * way, (point_at(mover, stop + 2)[0] - u) * way
    level = abs(point_at(mover, stop + 2)[1] - point_at(mover, stop)[1]) < mover.build.margin
    on_it = walker.corner == stop and (turn - start) * way > 0 and (start - u) * way < mover.build.width
    change = abs(launch**2 - max(mover.stride.made * way, 0.0) ** 2)
    return bool(on_it and level and launch > 0 and left > 0 and change < 1.6 * walker.accel * left)


@inner
def is_on_route(mover: Mover, u: float, h: float) -> bool:
    walker, stride = mover.walker, mover.stride
    if (
        stride.lost
        or kind_after(mover, walker.corner - 1) > USE
        or off_leg(mover, walker.corner, u, h) == math.inf
    ):
        stride.lost = not _rejoin(mover, u, h)
    return not stride.lost


@inner
def _rejoin(mover: Mover, u: float, h: float) -> bool:
    """Find the leg on foot that it is on: the first ahead, or else the nearest. Returns whether there is one."""
    walker, best, least = mover.walker, -1, math.inf
    corner = walker.corner
    while (
        corner > walker.first + 1
        and not mover.points[corner - 1].waypoint
        and kind_after(mover, corner - 2) != LINK
    ):
        corner -= 1
    while corner <= walker.last:
        kind = kind_after(mover, corner - 1)
        if kind <= USE:
            off = off_leg(mover, corner, u, h) + mover.build.width * (corner < walker.corner)
            if off < least - mover.build.margin or (off < math.inf and _has_run_up(mover, corner, u)):
                best, least = corner, off
        if corner >= walker.corner and (
            mover.points[corner].waypoint or kind_after(mover, corner) in (USE, LINK)
        ):
            break
        corner += 1
    if best >= 0:
        walker.corner = min(walker.corner, best)
        pass_to(mover, best)
    return best >= 0


@inner
def _has_run_up(mover: Mover, corner: int, u: float) -> bool:
    """Whether a walker on a run-up is fast enough not to go back to its start."""
    if kind_after(mover, corner) < DROP or corner != mover.walker.corner + 1:
        return False
    launch, left = launch_speed(mover, corner), point_at(mover, corner)[0] - u
    pace = max(mover.stride.pace * math.copysign(1.0, launch), 0.0)
    on_it = off_leg(mover, corner, u, nearest_on(mover, corner, u)[1]) == 0
    return bool(on_it and left * launch > 0 and pace**2 + 2 * mover.walker.accel * abs(left) >= launch**2)


@inner
def landing_of(mover: Mover, corner: int) -> int:
    """The corner at which the flight that goes on from this one ends."""
    while kind_after(mover, corner) >= DROP:
        corner += 1
    return corner


@inner
def arc_of(mover: Mover, corner: int) -> tuple[Span, float]:
    """Of the flight that starts at a corner, with its lift."""
    landing, jumps = landing_of(mover, corner), kind_after(mover, corner) == JUMP
    start = max(landing - LEGS, corner) if jumps else corner
    (u, h), (to_u, to_h) = point_at(mover, start), point_at(mover, landing)
    lift = 4 * (point_at(mover, (start + landing) // 2)[1] - (h + to_h) / 2) if jumps else h - to_h
    return Span(u, h, to_u - u, to_h - h, h - point_at(mover, corner)[1]), max(lift, mover.build.margin)


@inner
def launch_speed(mover: Mover, corner: int) -> float:
    """Across, of the flight that starts at a corner."""
    span, lift = arc_of(mover, corner)
    speed = 0.0 if span.climb else span.run / flight_time(mover.build, lift)
    return clamp(speed, -mover.walker.speed, mover.walker.speed)


@inner
def note_to_go(mover: Mover, u: float, h: float) -> None:
    walker = mover.walker
    to_u, to_h = point_at(mover, walker.corner)
    walker.to_corner = distance(to_u - u, to_h - h)
    walker.to_go = walker.to_corner + mover.points[walker.corner].to_go
    if walker.to_go < walker.least_to_go - walker.radius / 2:
        walker.least_to_go = walker.to_go
        walker.progress_at = walker.queued_at = mover.beat.time
