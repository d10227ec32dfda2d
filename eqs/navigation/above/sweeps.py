"""What a walk can do from a circle: how far round it can go, and which tangents lead on.

A sector is swept one ring at a time. Each obstacle within the ring hides a range of headings, and only those left
open go on to the next. So the work follows what can be seen, and not the size of the level.
"""

import math

from eqs.base.compiled import Floats, Row, inner
from eqs.geometry.convex import beyond_edge, point_distance
from eqs.geometry.index import Sweep, meets, sweep
from eqs.geometry.tables import Corners
from eqs.navigation.above.obstacles import (
    ALL,
    along_edge,
    blocked,
    gather_near,
    heading,
    hits,
    tangent,
    way_of,
    widened,
    wrapped,
)
from eqs.navigation.above.tables import SECTOR, TANGENT, Circle, Ground, Near, Sights

PLAY = 1e-7
"""Radians by which an arc is longer at each end, so that rounding loses no tangent there."""

_CROWDED = 40
"""With more shapes than this, a ring is made smaller."""

_NARROWEST_RING = 0.02

Wedge = tuple[float, float, float, float]
"""The directions of a sector's two sides."""


@inner
def _cover(view: Row, swept: Sweep, reach: float) -> None:
    """Make a view's box hold the shapes that a sweep gathers."""
    x, y, dx, dy, half_x, half_y = widened(swept, reach)
    view.x0, view.x1 = min(view.x0, x - abs(dx) - half_x), max(view.x1, x + abs(dx) + half_x)
    view.y0, view.y1 = min(view.y0, y - abs(dy) - half_y), max(view.y1, y + abs(dy) + half_y)


@inner
def _insert(cuts: Floats, count: int, angle: float) -> int:
    place = count
    while place and cuts[place - 1] > angle:
        cuts[place], place = cuts[place - 1], place - 1
    cuts[place] = angle
    return count + 1


@inner
def _cut(cuts: Floats, count: int, circle: Circle, bulge: float, corner: Row, grown: float) -> int:
    """Add the angles at which a circle crosses a grown corner and its edge, or passes within `bulge` of them."""
    x, y, radius = circle
    dx, dy = corner.x - x, corner.y - y
    away = math.sqrt(dx * dx + dy * dy)
    if abs(radius - grown) < away < radius + grown + bulge:
        cos = min(max((away * away + (radius - grown) * (radius + grown)) / (2 * away * radius), -1.0), 1.0)
        for sin in (-math.sqrt(1 - cos * cos), math.sqrt(1 - cos * cos)):
            count = _insert(cuts, count, math.atan2(dy * cos + dx * sin, dx * cos - dy * sin))
    above = beyond_edge(corner, x, y) - grown
    if corner.length > 0 and -radius < above < radius + bulge:
        half_chord = math.sqrt(max((radius - above) * (radius + above), 0.0))
        for along in (-half_chord, half_chord):
            if 0 <= along_edge(corner, x, y) + along <= corner.length:
                angle = math.atan2(
                    along * corner.nx - above * corner.ny, -along * corner.ny - above * corner.nx
                )
                count = _insert(cuts, count, angle)
    return count


@inner
def room_on(low: float, high: float, angle: float, side: float) -> float:
    """How far a walk at an angle may go round an arc; -1 if it is not on it."""
    past = wrapped(angle - low)
    if side < 0 and past + math.tau <= high - low:  # The ends of a circle that is cut only once overlap.
        past += math.tau
    return -1.0 if past > high - low else high - low - past if side > 0 else past


@inner
def find_arc(ground: Ground, view: Row, circle: Circle, bulge: float, angle: float) -> int:
    """Put the free arc on which a walk is at that angle in `view`, and return how many such arcs its circle has.

    An arc also ends where another obstacle comes within `bulge`, as the points of a route would not fit by.
    """
    x, y, side = circle
    near, cuts, radius = ground.near, ground.near.numbers, abs(side)
    swept = x, y, 0.0, 0.0, radius + bulge, radius + bulge
    _cover(view, swept, ground.reach)
    found, count, smallest = gather_near(ground, swept, ALL)[0], 0, math.inf
    for obstacle in near.shapes[:found]:
        smallest = min(smallest, (obstacle.x1 - obstacle.x0 + obstacle.y1 - obstacle.y0) / 2)
        for corner in near.corners[obstacle.first : obstacle.first + obstacle.count]:
            count = _cut(cuts, count, (x, y, radius), bulge, corner, obstacle.radius - obstacle.slack)
    view.far = max(8 * ground.reach, 2 * smallest if found else radius)
    view.low, view.high = -math.pi, math.pi
    arcs, best = 0 if count else 1, -2.0
    for k in range(count):
        low, high = cuts[k], cuts[k + 1] if k + 1 < count else cuts[0] + math.tau
        free = high - low > PLAY
        mid_x, mid_y = x + radius * math.cos((low + high) / 2), y + radius * math.sin((low + high) / 2)
        for obstacle in near.shapes[:found]:
            free = free and point_distance(obstacle, near.corners, mid_x, mid_y) >= -obstacle.slack
        arcs += free
        low, high = low - PLAY, high + PLAY
        room = room_on(low, high, angle, side)
        if free and room > best:
            best, view.low, view.high = room, low, high
    if not arcs:
        view.low, view.high = 1.0, 0.0
    return arcs


@inner
def _region(circle: Circle, wedge: Wedge, width: float, far: float) -> Sweep:
    """A sweep that holds a sector out to `far`."""
    (x, y, side), (ax, ay, bx, by) = circle, wedge
    sx, sy, tx, ty = side * ay, -side * ax, side * by, -side * bx
    px, py, qx, qy = sx + far * ax, sy + far * ay, tx + far * bx, ty + far * by
    if width < 0.4:
        rise = (far + abs(side)) * width * width / 7  # Of the far arc over its chord.
        half_x, half_y = max(abs(px - qx), abs(sx - tx)) / 2, max(abs(py - qy), abs(sy - ty)) / 2
        from_x, from_y = x + (sx + tx) / 2, y + (sy + ty) / 2
        return sweep(from_x, from_y, x + (px + qx) / 2, y + (py + qy) / 2, half_x + rise, half_y + rise)
    mitre = 1 / (1 + ax * bx + ay * by)
    apex_x, apex_y, most = (px + qx) * mitre, (py + qy) * mitre, math.sqrt(px * px + py * py)
    x0, x1 = max(min(sx, tx, px, qx, apex_x), -most), min(max(sx, tx, px, qx, apex_x), most)
    y0, y1 = max(min(sy, ty, py, qy, apex_y), -most), min(max(sy, ty, py, qy, apex_y), most)
    return x + (x0 + x1) / 2, y + (y0 + y1) / 2, 0.0, 0.0, (x1 - x0) / 2, (y1 - y0) / 2


@inner
def within(wedge: Wedge, side: float, dx: float, dy: float) -> bool:
    (ax, ay, bx, by), way = wedge, way_of(side)
    inside = (way * (ax * dy - ay * dx) >= -1e-12) & (way * (dx * by - dy * bx) >= -1e-12)
    return inside & (dx * (ax + bx) + dy * (ay + by) > 0)


@inner
def turn_from(wedge: Wedge, side: float, dx: float, dy: float) -> float:
    """From the first side of a wedge to a direction within it. By the half angle, as `atan2` takes twice as long."""
    return 2 * math.atan(way_of(side) * (wedge[0] * dy - wedge[1] * dx) / (1 + wedge[0] * dx + wedge[1] * dy))


@inner
def _may_graze(behind: Row, ahead: Row, circle: Circle, wedge: Wedge, corner: Row, to_side: float) -> bool:
    """False for most tangents that are not `within` a sector or do not `_graze`, and without working them out."""
    (x, y, side), (ax, ay, bx, by), way = circle, wedge, way_of(circle[2])
    dx, dy = corner.x - x, corner.y - y
    loose = abs(side - to_side) + 1e-3 * (abs(dx) + abs(dy))
    inside = (way * (ax * dy - ay * dx) >= -loose) & (way * (dx * by - dy * bx) >= -loose)
    clear = (behind.nx * dx + behind.ny * dy <= loose) & (ahead.nx * dx + ahead.ny * dy >= -loose)
    may: bool = inside & (clear | (corner.length == 0))
    return may


@inner
def _grazes(behind: Row, ahead: Row, slack: float, dx: float, dy: float, length: float) -> bool:
    """Whether a tangent to a corner's circle keeps clear of the two edges that meet there."""
    cuts_behind = (behind.nx * dx + behind.ny * dy) * min(behind.length, length)
    cuts_ahead = -(ahead.nx * dx + ahead.ny * dy) * ahead.length
    grazes: bool = max(cuts_behind, cuts_ahead) <= slack
    return grazes


@inner
def _runs_on(near: Near, count: int, x: float, y: float, way: float, dx: float, dy: float) -> bool:
    """Whether a flush edge goes on from a point, as at a seam between tiles. No walk turns there."""
    for obstacle in near.shapes[:count]:
        if not meets(obstacle, (x, y, 0.0, 0.0, 0.0, 0.0)):
            continue
        # A walk along a wall must turn at a seam that stands out by ever so little.
        noise = obstacle.skin / 4
        for edge in near.corners[obstacle.first : obstacle.first + obstacle.count]:
            flush = abs(beyond_edge(edge, x, y) - obstacle.radius) <= noise
            if flush and abs(edge.nx * dx + edge.ny * dy) * edge.length <= noise:
                ahead = edge.length - along_edge(edge, x, y) if way > 0 else along_edge(edge, x, y)
                if obstacle.slack < ahead <= edge.length + noise and way * (edge.nx * dy - edge.ny * dx) > 0:
                    return True
    return False


@inner
def _add(sights: Sights, count: int, kind: int, numbers: Wedge, circle: Circle) -> int:
    """Past the end of the table, it only counts."""
    sight = sights[min(count, len(sights) - 1)]
    sight.kind, sight.leads_to, (sight.x, sight.y, sight.side) = kind, 0, circle
    sight.low, sight.high, sight.near, sight.far = numbers
    return count + 1


@inner
def _is_aside(obstacle: Row, corners: Corners, circle: Circle, wedge: Wedge) -> bool:
    """Whether an obstacle lies wholly beyond one of a sector's sides."""
    (x, y, side), (ax, ay, bx, by), way = circle, wedge, way_of(circle[2])
    past_first = before_last = -math.inf
    for k in range(obstacle.first, obstacle.first + obstacle.count):
        dx, dy = corners[k].x - x, corners[k].y - y
        past_first = max(past_first, way * (ax * dy - ay * dx))
        before_last = max(before_last, way * (dx * by - dy * bx))
    aside: bool = min(past_first + abs(side), before_last + abs(side)) < -1.01 * obstacle.radius
    return aside


@inner
def _look_at(
    near: Near, found: int, i: int, circle: Circle, wedge: Wedge, ring: Wedge, sights: Sights, count: int
) -> tuple[int, float, float]:
    """Add the clear tangents to one obstacle within a ring. Also returns the phases between which it hides all."""
    (x, y, side), (low, high, begin, far) = circle, ring
    obstacle, first, last = near.shapes[i], math.nan, math.nan
    for k in range(obstacle.first, obstacle.first + obstacle.count):
        corner, before = (
            near.corners[k],
            near.corners[k - 1 if k > obstacle.first else k + obstacle.count - 1],
        )
        to_x, to_y = corner.x, corner.y
        for turn in range(2):
            way, behind, ahead = (-1.0, corner, before) if turn else (1.0, before, corner)
            to_side = way * obstacle.radius
            if not _may_graze(behind, ahead, circle, wedge, corner, to_side):
                continue
            dx, dy, length = tangent(circle, to_x, to_y, to_side, obstacle.slack)
            if not (within(wedge, side, dx, dy) & _grazes(behind, ahead, obstacle.slack, dx, dy, length)):
                continue
            phase = low + turn_from(wedge, side, dx, dy)
            # A line that only grazes the obstacle is not hidden by it.
            graze = min(obstacle.slack / (2 * length), math.sqrt(obstacle.slack / obstacle.radius))
            graze = graze if length <= far else math.inf
            if way == way_of(side):
                first = first if first < phase + graze else phase + graze
            else:
                last = last if last > phase - graze else phase - graze
            end_x, end_y = to_x + to_side * dy, to_y - to_side * dx
            if (
                begin <= length <= far
                and not blocked(near, found, x + side * dy, y - side * dx, end_x, end_y)
                and not (corner.length and _runs_on(near, found, end_x, end_y, way, dx, dy))
            ):
                numbers = phase, way * way_of(side) * phase, length, obstacle.bulge
                count = _add(sights, count, TANGENT, numbers, (to_x, to_y, to_side))
    # The obstacle is convex, so it hides all between any two lines that hit it.
    ax, ay, bx, by = wedge
    if math.isnan(first):
        hit = hits(obstacle, near.corners, x + side * ay, y - side * ax, far * ax, far * ay)
        first = low if hit else math.inf
    if math.isnan(last) and first < high:
        hit = hits(obstacle, near.corners, x + side * by, y - side * bx, far * bx, far * by)
        last = high if hit else -math.inf
    return count, first, last


@inner
def _add_sectors(sights: Sights, count: int, ring: Wedge, widest: float) -> int:
    low, high, begin, far = ring
    parts = math.ceil((high - low) / widest)
    for part in range(parts):
        numbers = low + (high - low) * part / parts, low + (high - low) * (part + 1) / parts, begin, far
        count = _add(sights, count, SECTOR, numbers, (0.0, 0.0, 0.0))
    return count


@inner
def _add_open(sights: Sights, count: int, ring: Wedge, firsts: Floats, lasts: Floats) -> int:
    """Add the sectors of a ring that are not hidden. A thin shadow is not worth parting a sector for."""
    low, high, begin, far = ring
    opens, k = low, 0
    while k < len(firsts):
        first, last = firsts[k], lasts[k]
        while k + 1 < len(firsts) and firsts[k + 1] <= last:
            k, last = k + 1, lasts[k + 1]
        if first <= low or last >= high or last - first > (high - low) / 12:
            count = _add_sectors(sights, count, (opens, first, begin, far), math.tau)
            opens = last
        k += 1
    return _add_sectors(sights, count, (opens, high, begin, far), math.tau)


@inner
def sweep_sector(ground: Ground, view: Row, circle: Circle, ring: Wedge, sights: Sights) -> int:
    """Find the sights in a ring: (low, high, near, far). Returns how many, which may be more than there is room for."""
    (low, high, begin, far), view.far, count = ring, math.inf, 0
    wedge = heading(circle[2], low) + heading(circle[2], high)
    least = min(max(max(1.5 * begin, 2 * ground.reach), far / 1e6), far)
    while True:
        divisible = high - low > _NARROWEST_RING and (high - low) * far > 4 * ground.reach
        swept = _region(circle, wedge, high - low, far)
        _cover(view, swept, ground.reach)
        found, complete = gather_near(ground, swept, _CROWDED if far > least or divisible else ALL)
        if complete:
            break
        if far == least:
            return _add_sectors(sights, count, (low, high, begin, far), 0.6 * (high - low))
        far = max(far / 3, least)
    # The union of the shadows is the same however their beginnings and ends are paired, so each is sorted alone.
    near = ground.near
    firsts, lasts, shadows = near.numbers[:found], near.numbers[found:], 0
    for i in range(found):
        if _is_aside(near.shapes[i], near.corners, circle, wedge):
            continue
        count, first, last = _look_at(near, found, i, circle, wedge, (low, high, begin, far), sights, count)
        if first < last:
            _insert(firsts, shadows, first)
            shadows = _insert(lasts, shadows, last)
    onward = low, high, far, far * (4 if found < 6 else 2)
    total = _add_open(sights, count, onward, firsts[:shadows], lasts[:shadows])
    view.far = far if total == count else math.inf
    return total
