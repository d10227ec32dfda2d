"""Flights from one point to another.

After the share s of its time, a flight has gone s of the way across, and is `lift * s * (1 - s)` above the straight
line. The lift is g T^2 / 2. More of it makes a flight slower, and higher at every point, so each convex obstacle rules
out one range of lifts, and the least that is left can be found without trying any others.
"""

import math
from typing import NamedTuple

from eqs.base.compiled import Row, inner
from eqs.navigation.side.build import LONGEST_STEP, clamp, distance
from eqs.navigation.side.motion import first_hit
from eqs.navigation.side.terrain import ONE_WAY, Terrain, Vertices, after, top_at

LEGS = 8
"""A route gives an arc as this many straight legs, each of the same time."""


class Span(NamedTuple):
    """From where an arc starts to where it ends."""

    u: float
    h: float
    run: float  # Never 0.
    rise: float
    climb: float  # How far the jump has gone straight up before that.


@inner
def height_at(span: Span, lift: float, share: float) -> float:
    return span.h + share * (span.rise + lift * (1 - share))


@inner
def flight_time(build: Row, lift: float) -> float:
    return math.sqrt(2 * lift / build.gravity)


@inner
def arc_length(span: Span, lift: float) -> float:
    length = 0.0
    for leg in range(LEGS):
        length += distance(span.run, span.rise + lift * (1 - (2 * leg + 1) / LEGS))
    return length / LEGS


@inner
def lift_for(apex: float, rise: float) -> float:
    """Of the flight whose highest point is `apex` above its start."""
    return (math.sqrt(apex) + math.sqrt(apex - rise)) ** 2


@inner
def apex_of(rise: float, lift: float) -> float:
    return (rise + lift) ** 2 / (4 * lift)


@inner
def jump_lifts(build: Row, height: float, run: float, rise: float, speed: float) -> tuple[float, float]:
    """The least and the most lift of a jump that is no higher and no faster than that. They may leave no room."""
    if height - max(rise, 0.0) < build.clearance or rise < -build.drop - build.touch:
        return math.inf, 0.0
    least = max(lift_for(max(rise, 0.0) + build.clearance, rise), build.gravity / 2 * (run / speed) ** 2)
    return least, lift_for(height, rise) * (1 + 1e-9)


@inner
def easy_lift(build: Row, height: float, rise: float) -> float:
    """Of a jump that clears both ends by enough to fall a little short, or else of one of that height."""
    return lift_for(min(max(rise, 0.0) + max(build.height / 6, rise / 8), height), rise)


@inner
def jump_lift(terrain: Terrain, first: int, end: int, span: Span, speed: float, wanted: float) -> float:
    """Of the lowest jump that clears the listed obstacles, and is easy and has the `wanted` lift if any is and has.

    NaN if there is none.
    """
    build = terrain.builds[0]
    least, most = jump_lifts(build, build.jump - span.climb, span.run, span.rise, speed)
    if least > most:
        return math.nan
    if span.climb and first_hit(terrain, first, end, span.u, span.h - span.climb, 0.0, span.climb)[1] >= 0:
        return math.nan
    lift = lowest_lift(terrain, first, end, span, least, most)
    if not lift < most:
        return lift
    wanted = max(min(wanted, most), easy_lift(build, build.jump - span.climb, span.rise))
    if lift < wanted:
        easy = lowest_lift(terrain, first, end, span, wanted, most)
        return easy if easy == easy or build.plunge else lift
    return lift


@inner
def lowest_lift(terrain: Terrain, first: int, end: int, span: Span, least: float, most: float) -> float:
    """The least lift from `least` to `most` whose flight clears the listed obstacles; NaN if none does.

    It may reorder the list.
    """
    build, vertices, found, lift = terrain.builds[0], terrain.vertices, terrain.found, least
    left, right = min(span.u, span.u + span.run), max(span.u, span.u + span.run)
    floor = span.h + min(span.rise, 0.0) + 2 * build.touch
    raised = True
    while raised and lift <= most:
        raised, ceiling = False, span.h + apex_of(span.rise, lift) + build.clearance
        for k in range(first, end):
            obstacle = terrain.obstacles[found[k]]
            if (
                (obstacle.x1 <= left)
                | (obstacle.x0 >= right)
                | (obstacle.y1 <= floor)
                | (obstacle.y0 > ceiling)
            ):
                continue
            if obstacle.kind == ONE_WAY:
                start = _comes_over(build, obstacle, vertices, span, lift)
            else:
                start = 1.0 if _passes_under(build, obstacle, vertices, span, lift) else 0.0
            needed = _lift_over(build, obstacle, vertices, span, start) if start < 1 else 0.0
            if needed > lift:
                lift, raised = needed, True
                if lift > most:  # It is the likeliest to be in the way of the next try too.
                    found[first], found[k] = found[k], found[first]
                    break
    return lift if lift <= most else math.nan


@inner
def _shares(span: Span, u0: float, u1: float) -> tuple[float, float]:
    """Those between which a flight is over a stretch."""
    a, b = (u0 - span.u) / span.run, (u1 - span.u) / span.run
    return max(min(a, b), 0.0), min(max(a, b), 1.0)


@inner
def _passes_under(build: Row, obstacle: Row, vertices: Vertices, span: Span, lift: float) -> bool:
    aside, top = build.clearance / abs(span.run), 0.5 + span.rise / (2 * lift)
    for k in range(obstacle.first, obstacle.first + obstacle.count):
        vertex = vertices[k]
        if vertex.nh < -1e-6:
            enter, leave = _shares(span, vertex.u, vertices[after(obstacle, k)].u)
            slope = -vertex.nu / vertex.nh
            nearest = clamp(top - slope * span.run / (2 * lift), enter, leave)
            ceiling = vertex.h + slope * (span.u + nearest * span.run - vertex.u)
            highest = height_at(span, lift, clamp(top, nearest - aside, nearest + aside))
            if enter < leave and highest + build.clearance > ceiling:
                return False
    return True


@inner
def _comes_over(build: Row, platform: Row, vertices: Vertices, span: Span, lift: float) -> float:
    """The share from which a flight must keep above a one-way platform; 1 if it never gets above it."""
    enter, leave = _shares(span, platform.x0, platform.x1)
    top = clamp(0.5 + span.rise / (2 * lift), enter, leave)
    for share in (enter, top):
        surface = top_at(platform, vertices, span.u + share * span.run)[0]
        # The game's handler may lift a body that starts just under the top, or a driven one that comes so near.
        caught = build.step + build.sink if share == 0 or build.plunge else build.clearance
        if (
            share == enter
        ):  # So it may one that a step takes farther in from the side than it is below the top.
            caught = max(caught, abs(span.run) / flight_time(build, lift) * LONGEST_STEP)
        if height_at(span, lift, share) > surface - caught and (share == enter or share < leave):
            return share * (1 - 1e-9)
    lands = (
        leave == 1
        and abs(top_at(platform, vertices, span.u + span.run)[0] - span.h - span.rise) < build.clearance
    )
    return top if lands else 1.0


@inner
def _lift_over(build: Row, obstacle: Row, vertices: Vertices, span: Span, start: float) -> float:
    """The least lift that is above an obstacle from a share on. A flight bulges up, so only corners can touch it."""
    for end in range(obstacle.kind == ONE_WAY, 2):
        u, h = span.u + end * span.run, span.h + end * span.rise
        if (
            obstacle.x0 < u < obstacle.x1
            and obstacle.y1 > h + 2 * build.touch
            and top_at(obstacle, vertices, u)[0] > h + 2 * build.touch
        ):
            return math.inf
    aside, lift = build.clearance / abs(span.run), 0.0
    for vertex in vertices[obstacle.first : obstacle.first + obstacle.count]:
        at = (vertex.u - span.u) / span.run
        if start < at < 1:
            for share in (max(at - aside, at / 2), min(at + aside, (at + 1) / 2)):
                over = (vertex.h - span.h - span.rise * share) / (share * (1 - share))
                # The clearance is whole in the middle, and 0 at the ends.
                lift = max(lift, over + 4 * build.clearance)
    return lift
