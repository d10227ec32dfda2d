"""Which shapes are in a walker's way, their outlines, where they have changed, and whether they block a line."""

import math

import numpy as np

from eqs.base.compiled import Ints, Row, inner, kernel
from eqs.geometry.convex import ray_entry
from eqs.geometry.index import Sweep, gather, meets, sweep
from eqs.geometry.tables import Blocking, Corners, Level, blocks, clutter_bound
from eqs.navigation.tables import LOGGED_CHANGES, Ends, Graph

BULGE = 0.009
"""How far vertices may stand out, as a share of the radius: a gap this much wider than the disc is open."""

CROWDED = 48
"""Up to this many obstacles, trying each is quicker than looking in the index again."""

RUN = 16
"""Ends that follow one another mostly lie together, so this many share one look in the index."""

LEAST_TURN = math.tau / 256
"""Bounds the vertices of a circle that is far larger than the walker."""


@inner
def _fit(outline: Row, shape: Row, radius: float) -> None:
    # Even a walker of no size keeps a hair's breadth away, so that it passes no seam and no thin wall.
    hair = 2e3 * shape.skin + 1e-9 * (shape.x1 - shape.x0 + shape.y1 - shape.y0) + 1e-100
    outline.pad = max(radius, hair)
    outline.slack = 1e-7 * radius + 0.01 * hair
    least_bulge = (shape.radius + outline.pad) * (1 / math.cos(LEAST_TURN / 2) - 1)
    outline.bulge = max(max(BULGE * radius, hair / 2), least_bulge)
    margin = outline.pad + outline.bulge
    outline.x0, outline.y0 = shape.x0 - margin, shape.y0 - margin
    outline.x1, outline.y1 = shape.x1 + margin, shape.y1 + margin


@inner
def _log_change(state: Row, change: Row, outline: Row) -> None:
    change.x0, change.y0, change.x1, change.y1 = outline.x0, outline.y0, outline.x1, outline.y1
    state.changes += 1
    state.x0, state.y0 = min(state.x0, outline.x0), min(state.y0, outline.y0)
    state.x1, state.y1 = max(state.x1, outline.x1), max(state.y1, outline.y1)


@kernel
def follow(level: Level, graph: Graph, ignore: Ints, around: Ints) -> None:
    """Log where obstacles have come, gone or moved. Cones look at the log when they are next used."""
    state = graph.state[0]
    changes = state.changes
    blocking = Blocking(state.group, state.categories, state.mask, state.actors, 0)
    for row in range(len(level.shapes)):
        shape, outline = level.shapes[row], graph.outlines[row]
        if shape.stamp == outline.stamp:
            continue
        if outline.solid:
            _log_change(state, graph.changes[state.changes % LOGGED_CHANGES], outline)
        solid = shape.x0 <= shape.x1 and blocks(shape, blocking, clutter_bound(state.size))
        if solid and shape.actor:
            solid = False
            for i in range(len(around)):
                solid = solid or shape.body == around[i]
        for i in range(len(ignore)):
            solid = solid and shape.body != ignore[i]
        outline.stamp, outline.solid, outline.count = shape.stamp, solid, 0
        if solid:
            _fit(outline, shape, state.radius)
            _log_change(state, graph.changes[state.changes % LOGGED_CHANGES], outline)
    if state.changes > changes:
        state.margin = 0.0
        for row in range(len(level.shapes)):
            outline = graph.outlines[row]
            state.margin = max(state.margin, outline.solid * (outline.pad + outline.bulge))


@inner
def gather_near(level: Level, graph: Graph, swept: Sweep) -> int:
    """Put the obstacles whose outlines' boxes meet a sweep in `graph.near`, and say how many."""
    state, near = graph.state[0], graph.near
    x, y, dx, dy, half_x, half_y = swept
    blocking = Blocking(state.group, state.categories, state.mask, state.actors, 0)
    wider = x, y, dx, dy, half_x + state.margin, half_y + state.margin
    count = 0
    for i in range(gather(level, blocking, clutter_bound(state.size), -len(near), wider, near, len(near))):
        if graph.outlines[near[i]].solid:
            near[count] = near[i]
            count += 1
    return count


@inner
def gather_run(level: Level, graph: Graph, run: Ends, start: Row, toward: float) -> tuple[int, int]:
    """Gather for the first few ends of a run at once, and for a share of the way from them `toward` the start.

    Returns how many ends that serves, which is fewer where obstacles are many, and how many obstacles.
    """
    served = len(run)
    stepped = toward * (abs(start.foot_x - start.x) + abs(start.foot_y - start.y))
    while True:
        x0 = y0 = math.inf
        x1 = y1 = -math.inf
        for k in range(served):
            end = run[k]
            if not math.isnan(end.foot_x):
                x0, y0 = min(x0, min(end.x, end.foot_x)), min(y0, min(end.y, end.foot_y))
                x1, y1 = max(x1, max(end.x, end.foot_x)), max(y1, max(end.y, end.foot_y))
        x, y = (x0 + x1) / 2, (y0 + y1) / 2
        to_x, to_y = x + toward * (start.x - x), y + toward * (start.y - y)
        count = gather_near(level, graph, sweep(x, y, to_x, to_y, x1 - x + stepped, y1 - y + stepped))
        if count <= CROWDED or served == 1:
            return served, count
        served //= 2


@inner
def entry(level: Level, graph: Graph, row: int, x: float, y: float, dx: float, dy: float) -> float:
    """The share of (dx, dy) that the walker goes from (x, y) before it runs into an obstacle, or inf."""
    outline = graph.outlines[row]
    return ray_entry(level.shapes[row], level.corners, outline.pad - outline.slack, x, y, dx, dy)


@inner
def blocked(level: Level, graph: Graph, count: int, ax: float, ay: float, bx: float, by: float) -> bool:
    """Whether one of the obstacles gathered blocks the line."""
    near, line = graph.near, sweep(ax, ay, bx, by, 0.0, 0.0)
    for i in range(count):
        row = near[i]
        if meets(graph.outlines[row], line) and entry(level, graph, row, ax, ay, bx - ax, by - ay) <= 1:
            return True
    return False


@inner
def _mix(hashed: int, value: float) -> int:
    hashed = (hashed ^ int(np.float64(value).view(np.int64))) * 0x2545F4914F6CDD1D
    return hashed ^ (hashed >> 29)


@kernel
def fingerprint(level: Level, graph: Graph, x: float, y: float, reach: float) -> int:
    """A hash of the obstacles near a point, whatever their order."""
    total = 0
    for i in range(gather_near(level, graph, (x, y, 0.0, 0.0, reach, reach))):
        shape, outline = level.shapes[graph.near[i]], graph.outlines[graph.near[i]]
        if meets(outline, (x, y, 0.0, 0.0, reach, reach)):
            mixed = _mix(shape.count, shape.radius)
            for k in range(shape.first, shape.first + shape.count):
                mixed = _mix(_mix(mixed, level.corners[k].x), level.corners[k].y)
            total += mixed
    return total


@inner
def _arc(shape: Row, corners: Corners, k: int) -> tuple[float, float]:
    """The angle of the outward normal that arrives at corner k, and how far it turns there."""
    corner = corners[shape.first + k]
    for back in range(1, shape.count):
        before = corners[shape.first + (k - back) % shape.count]
        if before.length > shape.skin:
            turn = math.atan2(
                before.nx * corner.ny - before.ny * corner.nx, before.nx * corner.nx + before.ny * corner.ny
            )
            if turn < -3:  # The end of a segment: half a turn, which rounding may give either sign.
                turn += math.tau
            return math.atan2(before.ny, before.nx), turn if corner.length > shape.skin else 0.0
    return 0.0, math.tau if k == 0 else 0.0


@inner
def draw(shape: Row, corners: Corners, outline: Row, graph: Graph) -> None:
    """Give an outline its vertices. Its edges touch the grown shape, so that walks along them are clear."""
    state = graph.state[0]
    radius = shape.radius + outline.pad
    widest = 2 * math.acos(radius / (radius + outline.bulge))
    room = int(math.tau / widest) + shape.count + 1
    if room > outline.room:
        if state.vertices + room > len(graph.vertices):
            state.full = 1
            return
        outline.first, outline.room = state.vertices, room
        state.vertices += room
    for k in range(shape.count):
        corner = corners[shape.first + k]
        normal, turn = _arc(shape, corners, k)
        steps = min(math.ceil(turn / widest - 1e-7), room - outline.count)
        for _ in range(steps):
            row = outline.first + outline.count
            vertex = graph.vertices[row]
            vertex.ax, vertex.ay = -math.sin(normal), math.cos(normal)
            normal += turn / steps
            vertex.bx, vertex.by = -math.sin(normal), math.cos(normal)
            mitre = radius / (1 + vertex.ax * vertex.bx + vertex.ay * vertex.by)
            vertex.x = corner.x + (vertex.ay + vertex.by) * mitre
            vertex.y = corner.y - (vertex.ax + vertex.bx) * mitre
            graph.cones[2 * row].reach = graph.cones[2 * row + 1].reach = 0.0
            outline.count += 1
