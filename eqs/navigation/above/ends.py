"""Joining a walk's ends to free ground.

A body at rest sinks into a wall, so an end may lie inside an obstacle. The search then runs from its foot, the
nearest place outside them all. Only the ends are eased: between feet the whole walker fits.
"""

import math

from eqs.base.compiled import LANES, Ints, Row, inner, lowest_bit
from eqs.geometry.convex import beyond_edge, point_distance, ray_entry
from eqs.geometry.index import sweep
from eqs.geometry.overlaps import NUDGE, comes_free
from eqs.navigation.above.obstacles import ALL, gather_near, met, outward
from eqs.navigation.above.tables import Ends, Ground, Near

RUN = 16
"""Ends that follow one another mostly lie together, so this many share one look in the index."""

_CROWDED = 24
LONGEST_STEP = 3.0  # From an end that overlaps scenery to its foot on free ground, in radii.
_DIRECTIONS = 32


@inner
def gather_run(ground: Ground, ends: Ends, rows: Ints) -> tuple[int, int]:
    """Gather for the last legs of the first few of some ends at once.

    Returns how many that serves, which is fewer where obstacles are many, and how many obstacles. For one alone,
    it gathers nothing.
    """
    served = len(rows)
    while served > 1:
        x0 = y0 = from_x0 = from_y0 = math.inf
        x1 = y1 = from_x1 = from_y1 = -math.inf
        for row in rows[:served]:
            end = ends[row]
            x0, y0, x1, y1 = (
                min(x0, end.foot_x),
                min(y0, end.foot_y),
                max(x1, end.foot_x),
                max(y1, end.foot_y),
            )
            from_x0, from_y0 = min(from_x0, end.from_x), min(from_y0, end.from_y)
            from_x1, from_y1 = max(from_x1, end.from_x), max(from_y1, end.from_y)
        half_x, half_y = max(x1 - x0, from_x1 - from_x0) / 2, max(y1 - y0, from_y1 - from_y0) / 2
        from_x, from_y = (from_x0 + from_x1) / 2, (from_y0 + from_y1) / 2
        swept = sweep(from_x, from_y, (x0 + x1) / 2, (y0 + y1) / 2, half_x, half_y)
        count, complete = gather_near(ground, swept, _CROWDED)
        if complete:
            return served, count
        served //= 2
    return 1, 0


@inner
def _step_out(near: Near, count: int, end: Row, dx: float, dy: float, most: float, sink: float) -> float:
    """How far an end must go one way to leave every obstacle; inf if that is over `most` or sinks it deeper."""
    step, before = 0.0, -1.0
    while before < step < most:
        before = step
        for obstacle in near.shapes[:count]:
            if (
                point_distance(obstacle, near.corners, end.x + dx * step, end.y + dy * step)
                < -obstacle.slack / 2
            ):
                back = ray_entry(
                    obstacle, near.corners, 0.0, end.x + dx * most, end.y + dy * most, -dx * most, -dy * most
                )
                step = max(step, most * (1 - back))
    if not step < most:
        return math.inf
    for obstacle in near.shapes[:count]:
        allowed = min(sink, obstacle.depth / 2) + obstacle.slack
        now = point_distance(obstacle, near.corners, end.x, end.y)
        if now > -allowed:
            if ray_entry(obstacle, near.corners, -allowed, end.x, end.y, dx * step, dy * step) <= 1:
                return math.inf
        elif (
            point_distance(obstacle, near.corners, end.x + dx * step / 1e4, end.y + dy * step / 1e4)
            < now - obstacle.skin
        ):
            return math.inf  # The obstacle is convex, so a way that starts by leaving it never comes back.
    return step


@inner
def _find_foot(ground: Ground, end: Row) -> None:
    """For an end that lies in an obstacle, whose depth is in `end.step`."""
    near, most = ground.near, LONGEST_STEP * max(end.step, ground.reach)
    count = gather_near(ground, (end.x, end.y, 0.0, 0.0, most, most), ALL)[0]
    end.foot_x, end.step = math.nan, 0.0
    shapes = 0
    while shapes < count and near.rows[shapes] >= 0:
        shapes += 1
    # The same test as `Clearance` makes.
    if NUDGE * end.give < math.inf and not comes_free(
        ground.level, near.rows[:shapes], ground.probe, 0, -1, end.x, end.y, end.give
    ):
        return
    deepest, out_x, out_y = 0.0, 1.0, 0.0
    for obstacle in near.shapes[:count]:
        depth = -point_distance(obstacle, near.corners, end.x, end.y)
        if depth > deepest:
            deepest, (out_x, out_y) = depth, outward(obstacle, near.corners, end.x, end.y)
    for k in range(_DIRECTIONS):
        cos, sin = math.cos(k * math.tau / _DIRECTIONS), math.sin(k * math.tau / _DIRECTIONS)
        dx, dy = out_x * cos - out_y * sin, out_y * cos + out_x * sin
        step = _step_out(near, count, end, dx, dy, most * (1 - 1e-6), ground.sink)
        if step < most:
            end.step, end.foot_x, end.foot_y, most = step, end.x + dx * step, end.y + dy * step, step
        if most <= deepest * 1.001:
            break


@inner
def _overlaps(near: Near, count: int, end: Row) -> None:
    """Try an end against the obstacles gathered. If it needs a foot, `step` is the depth of one that it is in."""
    for first in range(0, count, LANES):
        some = met(near.boxes, first, count, (end.x, end.y, 0.0, 0.0, 0.0, 0.0))
        while some:
            k, some = first + lowest_bit(some), some & some - 1
            obstacle, give = near.shapes[k], end.give if near.rows[k] >= 0 else math.inf
            outside = -math.inf
            for corner in near.corners[obstacle.first : obstacle.first + obstacle.count]:
                outside = max(outside, beyond_edge(corner, end.x, end.y))
            overlap = obstacle.radius - outside  # Exact inside a polygon, and never too little.
            if overlap > 0 and (outside > 0 or obstacle.count < 3):
                overlap = -point_distance(obstacle, near.corners, end.x, end.y)
            if overlap > min(give, obstacle.depth) + obstacle.slack:
                end.foot_x, end.step = math.nan, 0.0
                return
            if overlap > obstacle.slack / 2:
                end.step = max(end.step, obstacle.depth)


@inner
def join_ends(ground: Ground, ends: Ends, rows: Ints) -> None:
    """Find each end's foot. `rows` is room for their numbers."""
    for row in range(len(ends)):
        end, rows[row] = ends[row], row
        end.foot_x, end.foot_y, end.from_x, end.from_y, end.step = end.x, end.y, end.x, end.y, 0.0
    first, served = 0, RUN if len(ends) > 2 else 0
    while first < len(ends):
        served, count = gather_run(ground, ends, rows[first : min(first + min(served + 1, RUN), len(ends))])
        if served == 1:
            count = gather_near(ground, (ends[first].x, ends[first].y, 0.0, 0.0, 0.0, 0.0), ALL)[0]
        for end in ends[first : first + served]:
            _overlaps(ground.near, count, end)
        first += served
    for end in ends:
        if end.step:
            _find_foot(ground, end)
