"""Finding a cone's links, and keeping them until an obstacle changes within it.

A wedge is swept in sectors. A ray finds the obstacle that closes each sector off, so only the vertices
in front of it are tried. The work follows what can be seen, and not the size of the level.
"""

import math

from eqs.base.compiled import Row, inner
from eqs.base.tolerance import ALIKE, rounding
from eqs.geometry.convex import point_distance
from eqs.geometry.index import Sweep, meets, sweep
from eqs.geometry.tables import Corners, Level
from eqs.navigation.obstacles import CROWDED, blocked, draw, entry, gather_near
from eqs.navigation.tables import LOGGED_CHANGES, NO_LINK, START, Graph

Wedge = tuple[float, float, float, float]
"""Two unit directions, the second less than half a turn anticlockwise from the first."""

WIDEST_SECTOR = math.pi / 4
NARROWEST_SECTOR = 0.01
LEAST_STRIDE = 1e-15


@inner
def wedge_of(vertex: Row, cone: int) -> Wedge:
    way = -1.0 if cone & 1 else 1.0
    return way * vertex.ax, way * vertex.ay, way * vertex.bx, way * vertex.by


@inner
def within(wedge: Wedge, dx: float, dy: float, noise: float) -> bool:
    """Whether a direction lies in a wedge, its sides included, when its ends may be off by `noise`."""
    ax, ay, bx, by = wedge
    ahead = dx * (ax + bx) + dy * (ay + by)
    least = -noise - ALIKE * ahead
    return (ax * dy - ay * dx >= least) & (dx * by - dy * bx >= least) & (ahead > noise)


@inner
def sector(vertex: Row, wedge: Wedge, depth: float) -> Sweep:
    """A sweep that holds a wedge out to `depth`."""
    ax, ay, bx, by = wedge
    x, y = vertex.x + (ax + bx) * depth / 2, vertex.y + (ay + by) * depth / 2
    rise = depth * (
        1 + ALIKE - math.sqrt(1 + ax * bx + ay * by) / math.sqrt(2.0)
    )  # Of the arc over its chord.
    return sweep(vertex.x, vertex.y, x, y, abs(ax - bx) * depth / 2 + rise, abs(ay - by) * depth / 2 + rise)


@inner
def forget(graph: Graph, cone: Row) -> None:
    """Hand a cone's links back."""
    state = graph.state[0]
    while cone.links != NO_LINK:
        row = cone.links
        cone.links = graph.links[row].next
        graph.links[row].next = state.free_link
        state.free_link = row
        state.live_links -= 1
    cone.reach = cone.depth = 0.0


@inner
def _link(graph: Graph, cone: Row, onward: int) -> None:
    state = graph.state[0]
    row = state.free_link
    if row != NO_LINK:
        state.free_link = graph.links[row].next
    elif state.links < len(graph.links):
        row = state.links
        state.links += 1
    else:
        state.full = 1
        return
    graph.links[row].cone, graph.links[row].next = onward, cone.links
    cone.links = row
    state.live_links += 1


@inner
def is_current(graph: Graph, index: int) -> bool:
    """Whether no obstacle has changed within a cone since it was swept."""
    cone, vertex, changes = graph.cones[index], graph.vertices[index // 2], graph.state[0].changes
    if changes - cone.checked > LOGGED_CHANGES:
        return False
    around = vertex.x, vertex.y, 0.0, 0.0, cone.depth, cone.depth
    for i in range(cone.checked, changes):
        change = graph.changes[i % LOGGED_CHANGES]
        if meets(change, around) and meets(change, sector(vertex, wedge_of(vertex, index), cone.depth)):
            return False
    cone.checked = changes
    return True


@inner
def _shadow(
    shape: Row, corners: Corners, pad: float, vertex: Row, dx: float, dy: float
) -> tuple[float, float]:
    """How far anticlockwise from a ray that hits it a grown shape reaches, and how far off that edge is."""
    turn = distance = 0.0
    for k in range(shape.first, shape.first + shape.count):
        x, y = corners[k].x - vertex.x, corners[k].y - vertex.y
        away = math.sqrt(x * x + y * y)
        angle = math.atan2(dx * y - dy * x, dx * x + dy * y) + math.asin(
            min((shape.radius + pad) / away, 1.0)
        )
        if angle > turn:
            turn, distance = angle, away
    return turn, distance


@inner
def _buried(level: Level, graph: Graph, count: int, vertex: Row, nudge: float) -> bool:
    """Whether either edge of a vertex runs straight into an obstacle, as at a seam. No walk bends there."""
    x, y = vertex.x, vertex.y
    for i in range(count):
        shape, outline = level.shapes[graph.near[i]], graph.outlines[graph.near[i]]
        if not meets(outline, (x, y, 0.0, 0.0, 0.0, 0.0)):
            continue
        # Only a flush seam counts: a walk along the wall must bend at one that stands out by ever so little.
        if point_distance(shape, level.corners, x, y) <= outline.pad + shape.skin / 8:
            before = point_distance(shape, level.corners, x - vertex.ax * nudge, y - vertex.ay * nudge)
            after = point_distance(shape, level.corners, x + vertex.bx * nudge, y + vertex.by * nudge)
            if min(before, after) < outline.pad - outline.slack:
                return True
    return False


@inner
def link_sector(level: Level, graph: Graph, index: int, count: int, wedge: Wedge, depth: float) -> None:
    """Link a cone to those vertices of the obstacles gathered that lie in a sector and can be walked to."""
    origin = graph.vertices[index // 2]
    for i in range(count):
        row = graph.near[i]
        outline = graph.outlines[row]
        if outline.count == 0:
            draw(level.shapes[row], level.corners, outline, graph)
        noise = rounding(origin.x, origin.y) + level.shapes[row].skin
        for k in range(outline.first, outline.first + outline.count):
            vertex = graph.vertices[k]
            dx, dy = vertex.x - origin.x, vertex.y - origin.y
            if not within(wedge, dx, dy, noise) or dx * dx + dy * dy > depth * depth:
                continue
            onward = 2 * k + (dx * (vertex.ax + vertex.bx) + dy * (vertex.ay + vertex.by) < 0)
            if (
                within(wedge_of(vertex, onward), dx, dy, noise)
                and not _buried(level, graph, count, vertex, 20 * outline.slack)
                and not blocked(level, graph, count, origin.x, origin.y, vertex.x, vertex.y)
            ):
                _link(graph, graph.cones[index], onward)


@inner
def _first_hit(
    level: Level, graph: Graph, vertex: Row, dx: float, dy: float, reach: float
) -> tuple[int, float]:
    """The first obstacle along a ray and its distance, or -1 and `reach`. Most are near, so look there first."""
    first, length = -1, reach / 64
    share = 1.0
    while first < 0 and length < reach:
        length *= 8
        line = sweep(vertex.x, vertex.y, vertex.x + dx * length, vertex.y + dy * length, 0.0, 0.0)
        for i in range(gather_near(level, graph, line)):
            hit = entry(level, graph, graph.near[i], vertex.x, vertex.y, dx * length, dy * length)
            if hit < share:
                first, share = graph.near[i], hit
    return first, share * length


@inner
def sweep_cone(level: Level, graph: Graph, index: int, reach: float) -> None:
    """Find a cone's links afresh, out to `reach`. The start's cone goes all the way round."""
    state, cone, vertex = graph.state[0], graph.cones[index], graph.vertices[index // 2]
    forget(graph, cone)
    cone.reach, cone.checked = math.inf, state.changes
    ax, ay, bx, by = wedge_of(vertex, index)
    left = math.tau if index // 2 == START else math.atan2(ax * by - ay * bx, ax * bx + ay * by)
    least, widest = LEAST_STRIDE, WIDEST_SECTOR
    while left >= 0:
        wall, near_side = _first_hit(level, graph, vertex, ax, ay, reach)
        edge, far_side = math.inf, reach
        if wall >= 0:
            edge, far_side = _shadow(
                level.shapes[wall], level.corners, graph.outlines[wall].pad, vertex, ax, ay
            )
        # Rounding can make a ray along a shadow's edge hit it again. Ever longer strides get past that.
        edge, least = max(edge, least), 4 * least if edge < least else LEAST_STRIDE
        turn = min(min(edge, widest), left)
        bx, by = ax * math.cos(turn) - ay * math.sin(turn), ay * math.cos(turn) + ax * math.sin(turn)
        if wall >= 0:
            far_side *= min(entry(level, graph, wall, vertex.x, vertex.y, bx * far_side, by * far_side), 1.0)
        depth = min(max(near_side, far_side), reach)
        count = gather_near(level, graph, sector(vertex, (ax, ay, bx, by), depth))
        if count > CROWDED and turn > NARROWEST_SECTOR:
            widest = turn / 2
            continue
        link_sector(level, graph, index, count, (ax, ay, bx, by), depth)
        cone.depth = max(cone.depth, depth)
        if depth == reach:
            cone.reach = reach
        # A shadow that ends just at the wedge's side leaves that line open, so it gets a ray of its own.
        if left == 0 or (turn == left and edge > left + ALIKE):
            break
        ax, ay, left, widest = bx, by, left - turn, min(2 * widest, WIDEST_SECTOR)
    if state.full:
        forget(graph, cone)
