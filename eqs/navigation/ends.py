"""Joining a walk's two ends to free ground.

A body at rest sinks into a wall, so an end may lie inside an outline. The search then runs from its
foot, the nearest place outside them all. Only the ends are eased: between feet the whole disc fits.
"""

import math

from eqs.base.compiled import Row, inner, kernel
from eqs.geometry.convex import point_distance, ray_entry
from eqs.geometry.overlaps import NUDGE, comes_free
from eqs.geometry.tables import Level, Probe
from eqs.navigation.obstacles import RUN, draw, gather_near, gather_run
from eqs.navigation.tables import Ends, Graph, Vertices

LONGEST_STEP = 3.0
"""From an end to its foot, in radii."""

DIRECTIONS = 32


@inner
def _way_out(outline: Row, vertices: Vertices, x: float, y: float, dx: float, dy: float) -> float:
    """How far a point must go along (dx, dy) to leave an outline; 0 if it is not inside."""
    way = math.inf
    for k in range(outline.first, outline.first + outline.count):
        vertex = vertices[k]
        depth = (vertex.x - x) * vertex.by - (vertex.y - y) * vertex.bx
        if depth <= outline.slack / 1e3:
            return 0.0
        rate = dx * vertex.by - dy * vertex.bx
        if rate > 0:
            way = min(way, depth / rate)
    return way


@inner
def _nearest_edge(outline: Row, vertices: Vertices, x: float, y: float) -> tuple[float, float]:
    """How deep a point lies in an outline, and the angle of the shortest way out."""
    least, nx, ny = math.inf, 1.0, 0.0
    for k in range(outline.first, outline.first + outline.count):
        vertex = vertices[k]
        depth = (vertex.x - x) * vertex.by - (vertex.y - y) * vertex.bx
        if depth < least:
            least, nx, ny = depth, vertex.by, -vertex.bx
    return least, math.atan2(ny, nx)


@inner
def _step_out(
    level: Level, graph: Graph, count: int, end: Row, angle: float, most: float, sink: float
) -> float:
    """How far an end must go one way to leave every outline; inf if that is over `most` or sinks it deeper."""
    dx, dy = math.cos(angle), math.sin(angle)
    step, before = 0.0, -1.0
    while before < step < most:
        before = step
        for i in range(count):
            step += _way_out(
                graph.outlines[graph.near[i]], graph.vertices, end.x + dx * step, end.y + dy * step, dx, dy
            )
    if not step < most:
        return math.inf
    for i in range(count):
        shape, outline = level.shapes[graph.near[i]], graph.outlines[graph.near[i]]
        keep = max(outline.pad - sink, outline.pad / 2) - outline.slack
        now = point_distance(shape, level.corners, end.x, end.y)
        if now > keep:
            if ray_entry(shape, level.corners, keep, end.x, end.y, dx * step, dy * step) <= 1:
                return math.inf
        elif (
            point_distance(shape, level.corners, end.x + dx * outline.slack, end.y + dy * outline.slack)
            < now - shape.skin
        ):
            return math.inf  # The shape is convex, so a way that starts by leaving it never comes back.
    return step


@inner
def _find_foot(level: Level, graph: Graph, end: Row, most: float, sink: float) -> None:
    """Move an end's foot out of the outlines, if there is a way shorter than `most`."""
    count = gather_near(level, graph, (end.x, end.y, 0.0, 0.0, most, most))
    deepest = outward = 0.0
    for i in range(count):
        outline = graph.outlines[graph.near[i]]
        if outline.count == 0:
            draw(level.shapes[graph.near[i]], level.corners, outline, graph)
        depth, angle = _nearest_edge(outline, graph.vertices, end.x, end.y)
        if depth > deepest:
            deepest, outward = depth, angle
    best = most
    for k in range(DIRECTIONS):
        angle = outward + k * math.tau / DIRECTIONS
        step = _step_out(level, graph, count, end, angle, best * (1 - 1e-6), sink)
        if step < best:
            best, end.foot_x, end.foot_y = (
                step,
                end.x + math.cos(angle) * step,
                end.y + math.sin(angle) * step,
            )
        if best <= deepest * 1.001:
            break


@inner
def _overlaps(level: Level, graph: Graph, count: int, end: Row) -> None:
    """Try an end against the obstacles gathered. Where it may lie in an outline, `step` is the pad's width."""
    for i in range(count):
        outline = graph.outlines[graph.near[i]]
        if (outline.x0 <= end.x) & (end.x <= outline.x1) & (outline.y0 <= end.y) & (end.y <= outline.y1):
            overlap = outline.pad - point_distance(level.shapes[graph.near[i]], level.corners, end.x, end.y)
            if overlap > outline.slack:
                end.foot_x = math.nan
            if overlap > min(end.give, outline.pad) + outline.slack:
                end.step = 0.0
                return
            if overlap > -outline.bulge:
                end.step = max(end.step, outline.pad + outline.bulge)


@kernel
def join_ends(level: Level, graph: Graph, ends: Ends, disc: Probe, sink: float) -> None:
    """Find each end's foot. A walk leaves out a foot that is within `sink`, the overlap that counts as none."""
    for k in range(len(ends)):
        end = ends[k]
        end.foot_x, end.foot_y, end.join_x, end.join_y, end.step = end.x, end.y, end.x, end.y, 0.0
    first, served = 0, RUN
    while first < len(ends):
        served, count = gather_run(level, graph, ends[first : first + min(served + 1, RUN)], ends[first], 0.0)
        for k in range(first, first + served):
            _overlaps(level, graph, count, ends[k])
        first += served
    for k in range(len(ends)):
        end = ends[k]
        if end.step and end.give < math.inf:  # The same test as `Clearance` makes.
            reach = end.step + NUDGE * end.give
            near = graph.near[: gather_near(level, graph, (end.x, end.y, 0.0, 0.0, reach, reach))]
            if not comes_free(level, near, disc, 0, -1, end.x, end.y, end.give):
                end.foot_x, end.step = math.nan, 0.0
        if end.step:
            _find_foot(level, graph, end, LONGEST_STEP * end.step, sink)
            end.step = math.sqrt((end.foot_x - end.x) ** 2 + (end.foot_y - end.y) ** 2)
            if end.step > sink:
                end.join_x, end.join_y = end.foot_x, end.foot_y
            else:
                end.step = 0.0
