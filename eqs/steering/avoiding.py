"""Choosing a heading among neighbours: the one along which a walker gets farthest on before it meets anyone.

This is the heuristic that Moussaid, Helbing and Theraulaz found in pedestrians. It never walks backwards, so
walkers queue of themselves. Where that is not enough, `jams` takes over.
"""

import math

from eqs.base.compiled import Ints, Row, inner
from eqs.geometry.convex import point_distance, ray_entry
from eqs.geometry.tables import Level
from eqs.steering.dear_ground import run_on_cheap
from eqs.steering.following import SNAG, braking_speed, length, place_on_route
from eqs.steering.surroundings import Neighbours
from eqs.steering.table import WALKING, Points, Walkers

STANDS = 0.1
"""One who moves at less than this share of a walker's speed stands, to that walker."""

_BERTH = 1.07
"""Walkers aim to pass at this many times the distance at which they would touch."""

_HORIZON = 1.3
"""How many seconds ahead it looks."""
_HEADWAY = 0.25
"""The seconds that it keeps between itself and whoever is in front."""
_CREEP = 0.3
"""The share of its speed at which it edges up to someone who is not going its way."""
_TURNS = tuple(math.radians(each) for each in (3, 7, 12, 18, 25, 33, 42, 52, 63, 75, 88, 100))
_COSINES, _SINES = tuple(map(math.cos, _TURNS)), tuple(map(math.sin, _TURNS))
_WIDE = 5
"""The first of the turns that is a detour, and no mere swerve."""
_SIDEWAYS = 0.35
"""What ground gained sideways is worth: enough to get round someone whom it touches."""
_WRONG_HAND = 0.8
"""What a clockwise turn is worth. As all favour one hand, two who meet pass, and a throng wheels round itself."""
_OTHER_SIDE = 0.9
"""What the side is worth that it has not taken."""
_FLIP = 0.7
"""The same, for a detour, once it has taken a side: or it would zigzag."""


@inner
def horizon_of(walker: Row) -> float:
    """How far ahead it looks. Beyond its corner, the route goes elsewhere."""
    far = max(walker.speed * _HORIZON, 4 * walker.radius, walker.speed**2 / walker.accel)
    near: float = min(
        walker.to_go - walker.within * (walker.corner == walker.last), walker.to_corner + 3 * walker.radius
    )
    return max(min(far, near), 0.01 * walker.radius)


@inner
def run_among(
    near: Neighbours, dx: float, dy: float, speed: float, most: float, least: float
) -> tuple[float, int]:
    """How far it can go along (dx, dy) before it meets someone, up to `most`; and that one's slot, or -1.

    Any answer under `least` is as good as another.
    """
    soonest, met = most / speed, -1
    for other in near:
        vx, vy = dx * speed - other.vx, dy * speed - other.vy
        closing = other.x * vx + other.y * vy
        outside = other.distance * other.distance - other.berth * other.berth
        square = closing * closing - (vx * vx + vy * vy) * outside
        if closing > 0 and square > 0 and other.berth > 0:
            seconds = max(outside, 0.0) / (closing + math.sqrt(square))  # The least t with |p - v t| = berth.
            if seconds < soonest:
                soonest, met = seconds, other.slot
                if soonest * speed < least:
                    break
    return soonest * speed, met


@inner
def run_between(
    level: Level, walls: Ints, x: float, y: float, inner_radius: float, dx: float, dy: float, most: float
) -> float:
    """How far it can go from (x, y) along (dx, dy) before it meets a wall, up to `most`. It may graze one."""
    radius, run = 0.9 * inner_radius, most
    end_x, end_y = x + dx * most, y + dy * most
    for row in walls:
        shape = level.shapes[row]
        apart_x = max(shape.x0 - max(x, end_x), min(x, end_x) - shape.x1)
        if max(apart_x, max(shape.y0 - max(y, end_y), min(y, end_y) - shape.y1)) < radius:
            entry = ray_entry(shape, level.corners, radius, x, y, dx * most, dy * most)
            if entry == 0:
                grown = 0.9 * point_distance(shape, level.corners, x, y)
                entry = ray_entry(shape, level.corners, grown, x, y, dx * most, dy * most)
            run = min(run, entry * most)
    return run


@inner
def avoid(
    level: Level, walkers: Walkers, walker: Row, points: Points, near: Neighbours, walls: Ints, span: float
) -> bool:
    """Set its heading, its pace and whom it waits for. Returns whether anyone is in its way."""
    _set_berths(walker, points, near)
    way_x, way_y, speed, far = walker.way_x, walker.way_y, walker.speed, horizon_of(walker)
    run, met = run_among(near, way_x, way_y, speed, far, 0.0)
    side = -1.0 if walker.veers and way_x * walker.heading_y < way_y * walker.heading_x else 1.0
    was_veering = walker.veers
    walker.veers, walker.pace, walker.blocker = False, speed, met
    if met < 0:
        return False
    if len(near) <= 2 and _lets_cross(walker, walkers[met], near, far):
        walker.pace = speed / 2
        return True
    # A turn must gain more than a shuffle. With the right of way it holds its course, unless it can pass outright.
    best = run * (1 + _SIDEWAYS) + min(0.2 * walker.radius, 0.05 * far)
    past = min(far, run + 2 * walker.radius)
    for turn in range(len(_TURNS) - 4 * (walker.leader >= 0)):
        cos, gain = _COSINES[turn], _COSINES[turn] + _SIDEWAYS
        if far * gain <= best:
            break
        for sin in (side * _SINES[turn], -side * _SINES[turn]):
            worth = gain * (_WRONG_HAND if sin < 0 else 1.0)
            dx, dy = way_x * cos - way_y * sin, way_x * sin + way_y * cos
            free, _ = run_among(near, dx, dy, speed, far, best / worth)
            if free * worth > best:
                free = run_on_cheap(walker, dx, dy, free)
            if free * worth > best and len(walls):
                free = run_between(level, walls, walker.x, walker.y, walker.inner_radius, dx, dy, free)
                aside = min(free, past)  # From there, it must be able to get abreast of whom it goes round.
                on = past - aside * cos
                if turn >= _WIDE and free * worth > best:
                    x, y = walker.x + dx * aside, walker.y + dy * aside
                    free *= run_between(level, walls, x, y, walker.inner_radius, way_x, way_y, on) >= on
            if free * worth > best:
                best, run = free * worth, free
                walker.veers, walker.heading_x, walker.heading_y = True, dx, dy
            gain *= _FLIP if was_veering and turn >= _WIDE else _OTHER_SIDE
    if run < far:
        walker.pace = min(speed, run / min(_HEADWAY, far / speed))
        if walker.accel < math.inf:
            walker.pace = min(walker.pace, braking_speed(walker.accel, run, span))
        other = walkers[met]
        if not (other.state == WALKING and other.way_x * way_x + other.way_y * way_y > 0):
            walker.pace = max(walker.pace, _CREEP * speed)
        elif walker.pace < _CREEP * min(speed, other.speed) / 2:  # It stands in a queue, rather than shuffle.
            walker.pace = 0.0
    return True


@inner
def _lets_cross(walker: Row, other: Row, near: Neighbours, far: float) -> bool:
    """Of two whose ways cross at a shallow angle, the one behind slows. If it turned, they would walk abreast."""
    alike = other.way_x * walker.way_x + other.way_y * walker.way_y
    if other.state != WALKING or not 0.3 < alike < 0.98 or other.pace < other.speed:
        return False
    ahead = (other.x - walker.x) * (walker.way_x + other.way_x) + (other.y - walker.y) * (
        walker.way_y + other.way_y
    )
    return bool(
        ahead > -0.1 * walker.radius
        and run_among(near, walker.way_x, walker.way_y, walker.speed / 2, far / 2, 0.0)[1] < 0
    )


@inner
def _set_berths(walker: Row, points: Points, near: Neighbours) -> None:
    share = _BERTH if walker.stalled < _HEADWAY / 2 else 1.02
    for other in near:
        # The berth must not shut off a goal that lies close beside somebody, nor a gap already entered.
        from_goal = length(walker.x + other.x - walker.goal_x, walker.y + other.y - walker.goal_y)
        other.berth = max(other.touch, min(share * other.touch, 0.99 * min(from_goal, other.distance)))
        if other.x * walker.way_x + other.y * walker.way_y < -0.3 * other.distance:
            other.berth = 0.0  # One who comes from behind sees us, and it is for that one to give way.
        elif walker.detours and _is_planned_round(walker, points, other):
            other.berth = 0.0


@inner
def _is_planned_round(walker: Row, points: Points, other: Row) -> bool:
    """Whether a neighbour stands clear of its route. To side-step that one too would only lead it off the route."""
    if length(other.vx, other.vy) > STANDS * walker.speed or walker.stalled > SNAG:
        return False
    off = place_on_route(walker, points, walker.x + other.x, walker.y + other.y)[0]
    return bool(abs(off) > 0.9 * (other.touch - walker.radius + walker.inner_radius))
