"""Gathering the obstacles in a walker's way, and what lines do among them."""

import math
from typing import Any, NamedTuple

from eqs.base.compiled import LANES, Ints, Matrix, Row, bits, inner, kernel, lanes, lowest_bit
from eqs.base.tolerance import rounding
from eqs.geometry.convex import beyond_edge, point_distance, ray_entry
from eqs.geometry.index import Sweep, gather, meets, sweep
from eqs.geometry.tables import X0, X1, Y0, Y1, Corners, Probe
from eqs.navigation.above.tables import BERTH, FIRST_ZONE, MIRRORED, Circle, Ground, Near, X, Y
from eqs.navigation.changes import hash_of

BULGE = 0.009
"""How far a route's points may stand out, as a share of the radius: a gap this much wider is open."""

_LEAST_BULGE = 1 / math.cos(math.pi / 256) - 1
"""As a share of a circle's radius. It bounds the points round one that is far larger than the walker."""

ALL = 1 << 40
_FEW = 4
_NOBODY = -2
_SINE = tuple((-1) ** k / math.factorial(2 * k + 1) for k in range(7, -1, -1))
_COSINE = tuple((-1) ** k / math.factorial(2 * k) for k in range(8, 0, -1))


class _Lanes(NamedTuple):
    x0: Any
    y0: Any
    x1: Any
    y1: Any


@inner
def _put_box(boxes: Matrix, column: int, box: Row) -> None:
    boxes[X0, column], boxes[Y0, column], boxes[X1, column], boxes[Y1, column] = (
        box.x0,
        box.y0,
        box.x1,
        box.y1,
    )


@inner
def met(boxes: Matrix, first: int, count: int, swept: Sweep) -> int:
    """Of the eight boxes from `first`, the set of those below `count` that meet a sweep."""
    eight = _Lanes(
        lanes(boxes, X0, first), lanes(boxes, Y0, first), lanes(boxes, X1, first), lanes(boxes, Y1, first)
    )
    return bits(meets(eight, swept)) & (1 << min(count - first, LANES)) - 1


@inner
def _bearing(corner: Row) -> float:
    """Grows from 0 to 4 with the angle of an edge's normal."""
    across: float = corner.nx / (abs(corner.nx) + abs(corner.ny))
    return 1 - across if corner.ny >= 0 else 3 + across


@inner
def _first_edge(corners: Corners) -> int:
    first = 0
    for k in range(1, len(corners)):
        first = k if _bearing(corners[k]) < _bearing(corners[first]) else first
    return first


@inner
def _add_cores(ours: Corners, theirs: Corners, out: Corners) -> int:
    """The Minkowski sum of two convex cores: their edges, in the order of their bearings."""
    if len(ours) == 1:
        ours, theirs = theirs, ours
    if len(theirs) == 1:
        for k in range(len(ours)):
            out[k] = ours[k]
            out[k].x += theirs[0].x
            out[k].y += theirs[0].y
        return len(ours)
    our_first, their_first = _first_edge(ours), _first_edge(theirs)
    i = k = count = 0
    while i < len(ours) or k < len(theirs):
        our, their = ours[(our_first + i) % len(ours)], theirs[(their_first + k) % len(theirs)]
        our_turn = _bearing(our) if i < len(ours) else math.inf
        their_turn = _bearing(their) if k < len(theirs) else math.inf
        take_ours, take_theirs = our_turn <= their_turn, not our_turn < their_turn
        out[count] = our if take_ours else their
        out[count].x, out[count].y = our.x + their.x, our.y + their.y
        out[count].length = take_ours * our.length + take_theirs * their.length
        i, k, count = i + take_ours, k + take_theirs, count + 1
    return count


@inner
def _grow(
    near: Near,
    count: int,
    shape: Row,
    corners: Corners,
    probe: Probe,
    by: int,
    reach: float,
    depth: float,
    berth: float,
) -> None:
    """Add the obstacle that a shape is to one of the probe's."""
    obstacle, walker = near.shapes[count], probe.shapes[by]
    obstacle.first = near.shapes[count - 1].first + near.shapes[count - 1].count if count else 0
    obstacle.count = _add_cores(
        corners[shape.first : shape.first + shape.count],
        probe.corners[walker.first : walker.first + walker.count],
        near.corners[obstacle.first :],
    )
    obstacle.skin = max(shape.skin, rounding(shape.x0, shape.y0))
    # Even a walker of no size keeps a hair's breadth away, so that it passes no seam and no thin wall.
    hair = 2e3 * obstacle.skin + 1e-9 * (shape.x1 - shape.x0 + shape.y1 - shape.y0) + 1e-100
    obstacle.radius = radius = shape.radius + max(walker.radius, hair) + berth
    obstacle.slack, obstacle.depth = 1e-7 * walker.radius + 0.01 * hair, max(depth, hair)
    obstacle.bulge = min(max(max(BULGE * reach, hair / 2), _LEAST_BULGE * radius), radius / 2)
    obstacle.x0, obstacle.y0 = shape.x0 + walker.x0 - hair - berth, shape.y0 + walker.y0 - hair - berth
    obstacle.x1, obstacle.y1 = shape.x1 + walker.x1 + hair + berth, shape.y1 + walker.y1 + hair + berth
    _put_box(near.boxes, count, obstacle)


@inner
def is_among(slots: Ints, slot: int) -> bool:
    """`slots` is sorted."""
    low, high = 0, len(slots)
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if slots[middle] < slot else (low, middle)
    return low < len(slots) and bool(slots[low] == slot)


@inner
def _is_obstacle(ground: Ground, row: int) -> bool:
    """Of a shape that passes the ground's filter."""
    shape = ground.level.shapes[row]
    if shape.one_way and not is_among(ground.barred, row):
        return False
    return bool(is_among(ground.exceptions, shape.body) == (shape.actor != 0))


@inner
def widened(swept: Sweep, reach: float) -> Sweep:
    """A sweep that meets every shape whose obstacle the given one meets."""
    x, y, dx, dy, half_x, half_y = swept
    margin = reach + 2e3 * rounding(x, y) + 1e-6 * (reach + abs(dx) + abs(dy) + half_x + half_y)
    return x, y, dx, dy, half_x + margin, half_y + margin


@inner
def shortlist(ground: Ground, box: Row) -> None:
    """Have `gather_near` spare itself the index in and round a box, if few shapes are there. It finds the same."""
    short, listed = ground.near.shortlist[0], ground.near.listed
    margin = (box.x1 - box.x0 + box.y1 - box.y0) / 8 + 4 * ground.reach
    short.x0, short.y0, short.x1, short.y1 = (
        box.x0 - margin,
        box.y0 - margin,
        box.x1 + margin,
        box.y1 + margin,
    )
    half_x, half_y = 0.501 * (short.x1 - short.x0), 0.501 * (short.y1 - short.y0)
    swept = (short.x0 + short.x1) / 2, (short.y0 + short.y1) / 2, 0.0, 0.0, half_x, half_y
    short.count = gather(ground.level, ground.blocking, ground.clutter, _NOBODY, swept, listed, len(listed))
    if short.count > len(listed):
        short.x0, short.count = math.inf, 0
    for k in range(short.count):
        _put_box(ground.near.listed_boxes, k, ground.level.shapes[listed[k]])


@inner
def _gather_shapes(ground: Ground, swept: Sweep, most: int) -> int:
    (x, y, dx, dy, half_x, half_y), near, short = swept, ground.near, ground.near.shortlist[0]
    half_x, half_y, found = half_x + abs(dx), half_y + abs(dy), 0
    if (short.x0 < x - half_x) & (x + half_x < short.x1) & (short.y0 < y - half_y) & (y + half_y < short.y1):
        for first in range(0, short.count, LANES):
            some = met(near.listed_boxes, first, short.count, swept)
            while some:
                near.rows[found], found, some = (
                    near.listed[first + lowest_bit(some)],
                    found + 1,
                    some & some - 1,
                )
        return found
    return gather(ground.level, ground.blocking, ground.clutter, _NOBODY, swept, near.rows, most)


@inner
def gather_near(ground: Ground, swept: Sweep, most: int) -> tuple[int, bool]:
    """Put the obstacles that may meet a sweep in `ground.near`.

    Returns how many, and whether that is all: it gives up after `most` shapes.
    """
    level, near, probe = ground.level, ground.near, ground.probe
    wider = widened(swept, ground.reach)
    found = _gather_shapes(ground, wider, most)
    count = 0
    for row in near.rows[: min(found, most)]:
        shape = level.shapes[row]
        if _is_obstacle(ground, row):
            near.rows[count] = row
            berth = ground.berth * shape.actor
            _grow(near, count, shape, level.corners, probe, MIRRORED, ground.reach, ground.depth, berth)
            count += 1
    for shape in probe.shapes[FIRST_ZONE:]:
        if meets(shape, wider):
            near.rows[count] = -1
            depth = probe.shapes[BERTH].radius
            _grow(near, count, shape, probe.corners, probe, BERTH, ground.reach, depth, 0.0)
            count += 1
    return count, found <= most


@inner
def entry(obstacle: Row, corners: Corners, x: float, y: float, dx: float, dy: float) -> float:
    """The share of (dx, dy) that the walker goes from (x, y) before it runs into an obstacle, or inf."""
    left, right = -math.inf, math.inf
    for k in range(obstacle.first, obstacle.first + obstacle.count):
        aside = (corners[k].y - y) * dx - (corners[k].x - x) * dy
        left, right = max(left, aside), min(right, aside)
    apart = max(max(right, -left), 0.0)
    if apart * apart > (obstacle.radius - obstacle.slack) ** 2 * (dx * dx + dy * dy):
        return math.inf
    return ray_entry(obstacle, corners, -obstacle.slack, x, y, dx, dy)


@inner
def hits(obstacle: Row, corners: Corners, x: float, y: float, dx: float, dy: float) -> bool:
    """Whether there is an `entry`, which is far cheaper to know than where."""
    left, right, at_left, at_right = -math.inf, math.inf, 0.0, 0.0
    for corner in corners[obstacle.first : obstacle.first + obstacle.count]:
        aside, along = (corner.y - y) * dx - (corner.x - x) * dy, (corner.x - x) * dx + (corner.y - y) * dy
        at_left, at_right = along if aside > left else at_left, along if aside < right else at_right
        left, right = max(left, aside), min(right, aside)
    apart, squared = max(max(right, -left), 0.0), dx * dx + dy * dy
    if apart * apart > (obstacle.radius - obstacle.slack) ** 2 * squared:
        return False
    # The endless line is in the obstacle here. If that is past an end, all hangs on whether that end is in it too.
    along = (
        at_right
        if right >= 0
        else at_left
        if left <= 0
        else (at_right * left - at_left * right) / (left - right)
    )
    if 0 < along < squared:
        return True
    x, y = (x + dx, y + dy) if along > 0 else (x, y)
    return bool(point_distance(obstacle, corners, x, y) <= -obstacle.slack)


@inner
def blocked(near: Near, count: int, ax: float, ay: float, bx: float, by: float) -> bool:
    """Whether one of the obstacles gathered blocks the line."""
    line = sweep(ax, ay, bx, by, 0.0, 0.0)
    for first in range(0, count, LANES):
        some = met(near.boxes, first, count, line)
        while some:
            if hits(near.shapes[first + lowest_bit(some)], near.corners, ax, ay, bx - ax, by - ay):
                return True
            some &= some - 1
    return False


@inner
def is_clear(ground: Ground, ax: float, ay: float, bx: float, by: float) -> bool:
    """A long line through a crowded level is mostly blocked by one of the first few obstacles found."""
    most = _FEW
    while True:
        count, complete = gather_near(ground, sweep(ax, ay, bx, by, 0.0, 0.0), most)
        if blocked(ground.near, count, ax, ay, bx, by):
            return False
        if complete:
            return True
        most *= 8


@inner
def tangent(circle: Circle, x: float, y: float, side: float, slack: float) -> tuple[float, float, float]:
    """The direction and length of the walk from one circle to another; NaN if they overlap by over `slack`."""
    dx, dy, across = x - circle[0], y - circle[1], circle[2] - side
    squared = dx * dx + dy * dy
    spare = squared - across * across
    if spare < -2 * slack * abs(across):
        return math.nan, math.nan, math.nan
    length = math.sqrt(max(spare, 0.0))
    scale = 1 / (squared if spare > 0 else math.sqrt(squared) * abs(across))
    return (length * dx - across * dy) * scale, (length * dy + across * dx) * scale, length


@inner
def way_of(side: float) -> float:
    """1 anticlockwise, -1 clockwise."""
    return -1.0 if side < 0 else 1.0


@inner
def wrapped(angle: float) -> float:
    """From 0 to a whole turn. `%` would take ten times as long."""
    return angle - math.tau * math.floor(angle / math.tau)


@inner
def heading(side: float, phase: float) -> tuple[float, float]:
    """The cosine and sine, by their series about the nearest right angle: the C library's take five times as long."""
    quarters = math.floor(phase * (2 / math.pi) + 0.5)
    rest = phase - quarters * (math.pi / 2)
    cos = sin = 0.0
    for k in range(len(_SINE)):
        cos, sin = cos * (rest * rest) + _COSINE[k], sin * (rest * rest) + _SINE[k]
    cos, sin = 1 + cos * (rest * rest), sin * rest
    cos, sin = -sin if quarters & 1 else cos, cos if quarters & 1 else sin
    sign = 1 - (quarters & 2)
    return sign * cos, sign * way_of(side) * sin


@inner
def along_edge(corner: Row, x: float, y: float) -> float:
    """How far a point lies along the edge that starts at `corner`."""
    along: float = (y - corner.y) * corner.nx - (x - corner.x) * corner.ny
    return along


@inner
def outward(obstacle: Row, corners: Corners, x: float, y: float) -> tuple[float, float]:
    """The direction in which a point leaves an obstacle soonest."""
    least, most = math.inf, -math.inf
    away_x = away_y = out_x = out_y = 0.0
    for corner in corners[obstacle.first : obstacle.first + obstacle.count]:
        along = min(max(along_edge(corner, x, y), 0.0), corner.length)
        dx, dy = x - corner.x + along * corner.ny, y - corner.y - along * corner.nx
        if dx * dx + dy * dy < least:
            least, away_x, away_y = dx * dx + dy * dy, dx, dy
        if beyond_edge(corner, x, y) > most:
            most, out_x, out_y = beyond_edge(corner, x, y), corner.nx, corner.ny
    if (obstacle.count > 1 and most >= math.sqrt(least) - obstacle.skin) or (obstacle.count > 2 and most < 0):
        return out_x, out_y
    return (away_x / math.sqrt(least), away_y / math.sqrt(least)) if least > 0 else (1.0, 0.0)


@kernel
def fingerprint(ground: Ground, x: float, y: float, reach: float, most: int) -> tuple[int, bool]:
    """A hash of the obstacles near a point, in any order, and whether there are at `most` so many."""
    level, rows, total = ground.level, ground.near.rows, 0
    swept = widened((x, y, 0.0, 0.0, reach, reach), ground.reach)
    found = gather(level, ground.blocking, ground.clutter, _NOBODY, swept, rows, most)
    for row in rows[: found if found <= most else 0]:
        if _is_obstacle(ground, row):
            total += hash_of(level.shapes[row], level.corners)
    return total, found <= most


@kernel
def crossings(ground: Ground, points: Matrix, give: float, out: Matrix) -> int:
    """Where the legs between some points overlap shapes by more than `give`.

    A row of `out` is the shape's body, and the places where the overlap begins and ends, each as a leg's number
    plus a share of that leg. Returns how many there are, and stops early if that is more than it has room for.
    """
    near, total = ground.near, 0
    for leg in range(len(points) - 1):
        ax, ay, bx, by = points[leg, X], points[leg, Y], points[leg + 1, X], points[leg + 1, Y]
        for i in range(gather_near(ground, sweep(ax, ay, bx, by, 0.0, 0.0), ALL)[0]):
            obstacle, slack = near.shapes[i], near.shapes[i].slack
            obstacle.slack += min(give, obstacle.depth / 2)
            if entry(obstacle, near.corners, ax, ay, bx - ax, by - ay) <= 1:
                if total == len(out):
                    return total + 1
                obstacle.slack = slack
                enter = min(entry(obstacle, near.corners, ax, ay, bx - ax, by - ay), 1.0)
                leave = 1 - min(entry(obstacle, near.corners, bx, by, ax - bx, ay - by), 1 - enter)
                out[total, 0] = ground.level.shapes[near.rows[i]].body if near.rows[i] >= 0 else -1
                out[total, 1], out[total, 2] = leg + enter, leg + leave
                total += 1
    return total
