"""A* from one start to any number of goals."""

import math

from eqs.base.compiled import Ints, Row, inner, kernel
from eqs.base.tolerance import ALIKE, rounding
from eqs.geometry.tables import Level
from eqs.navigation.obstacles import RUN, blocked, gather_near, gather_run
from eqs.navigation.tables import DIRECT, NO_LINK, START, Ends, Graph, Vertices
from eqs.navigation.visibility import forget, is_current, sector, sweep_cone, wedge_of, within

LINKS_PER_VERTEX = 8
"""Past this, cones are not kept. On open ground all see all, and memory would grow with the square."""

Box = tuple[float, float, float, float]


@inner
def _push(state: Row, heap: Ints, vertices: Vertices, row: int, key: float) -> None:
    """Queue a vertex in the binary heap, or move it forward if it is queued."""
    vertex = vertices[row]
    place = vertex.place
    if place < 0:
        place = state.queued
        state.queued += 1
    elif key > vertex.key:
        return
    while place > 0 and vertices[heap[(place - 1) >> 1]].key > key:
        heap[place] = heap[(place - 1) >> 1]
        vertices[heap[place]].place = place
        place = (place - 1) >> 1
    heap[place], vertex.place, vertex.key = row, place, key


@inner
def _pop(state: Row, heap: Ints, vertices: Vertices) -> None:
    """Take out heap[0]."""
    first = heap[0]
    state.queued -= 1
    last = heap[state.queued]
    place, child = 0, 1
    while child < state.queued:
        if child + 1 < state.queued and vertices[heap[child + 1]].key < vertices[heap[child]].key:
            child += 1
        if vertices[heap[child]].key >= vertices[last].key:
            break
        heap[place] = heap[child]
        vertices[heap[place]].place = place
        place, child = child, 2 * child + 1
    heap[place], vertices[last].place = last, place
    vertices[first].place = -1


@inner
def _distance(ax: float, ay: float, bx: float, by: float) -> float:
    return math.sqrt((bx - ax) * (bx - ax) + (by - ay) * (by - ay))


@inner
def _to_box(box: Box, x: float, y: float) -> float:
    x0, y0, x1, y1 = box
    return _distance(x, y, min(max(x, x0), x1), min(max(y, y0), y1))


@inner
def _across_box(box: Box, x: float, y: float) -> float:
    """From a point to the farthest corner of a box."""
    x0, y0, x1, y1 = box
    return _distance(0.0, 0.0, max(x - x0, x1 - x), max(y - y0, y1 - y))


@inner
def _toll(cost: float, dx: float, dy: float) -> float:
    """What a bend at (dx, dy) from the start costs.

    It is next to nothing, but of two walks of one length it favours the one with fewer bends, and then
    the one on a fixed side. So the choice rests on the geometry, and not on the order of any table.
    """
    return ALIKE * (cost + 0.6 * dx + 0.37 * dy)


@inner
def _go_straight(level: Level, graph: Graph, count: int, start: Row, goal: Row) -> None:
    """Reach a goal with no bend but at the feet, if none of the obstacles gathered is in the way."""
    eased = (
        start.x != start.foot_x or start.y != start.foot_y or goal.x != goal.foot_x or goal.y != goal.foot_y
    )
    length = _distance(start.x, start.y, goal.x, goal.y)
    if eased and (length == 0 or not blocked(level, graph, count, start.x, start.y, goal.x, goal.y)):
        goal.parent, goal.length = DIRECT, length
    elif not blocked(level, graph, count, start.foot_x, start.foot_y, goal.foot_x, goal.foot_y):
        goal.parent = START
        goal.length = start.step + _distance(start.join_x, start.join_y, goal.join_x, goal.join_y) + goal.step


@kernel
def begin(level: Level, graph: Graph, ends: Ends, waiting: Ints, limit: float, effort: int) -> bool:
    """Start a search from ends[0] for the walks to the other ends that cost less than `limit`.

    It reaches the goals in plain view, and lists the others in `waiting`. True if that is all there is to do.
    """
    state, start, here = graph.state[0], ends[0], graph.vertices[START]
    state.search, state.effort, state.waiting, state.queued = state.search + 1, effort, 0, 1
    here.x, here.y, here.ax, here.cost, here.length = start.foot_x, start.foot_y, 1.0, 0.0, start.step
    graph.heap[0], here.place, here.key, graph.cones[2 * START].reach = START, 0, 0.0, 0.0
    first, served = 1, RUN
    while first < len(ends):
        served, count = gather_run(level, graph, ends[first : first + min(served + 1, RUN)], start, 1.0)
        for k in range(first, first + served):
            goal = ends[k]
            goal.cost, goal.length = limit, math.nan
            if _distance(start.foot_x, start.foot_y, goal.foot_x, goal.foot_y) <= limit:
                _go_straight(level, graph, count, start, goal)
                waiting[state.waiting] = k
                state.waiting += math.isnan(goal.length)
        first += served
    return bool(state.waiting == 0)


@inner
def _follow_links(graph: Graph, start: Row, row: int, goals: Box, limit: float) -> None:
    """Queue the vertices to which this one offers a shorter walk."""
    state, here = graph.state[0], graph.vertices[row]
    x, y = (start.join_x, start.join_y) if row == START else (here.x, here.y)
    link = graph.cones[here.cone].links
    while link != NO_LINK:
        cone, link = graph.links[link].cone, graph.links[link].next
        vertex = graph.vertices[cone >> 1]
        if vertex.search != state.search:
            vertex.search, vertex.cost, vertex.place = state.search, math.inf, -1
        cost = here.cost + _distance(here.x, here.y, vertex.x, vertex.y)
        cost += _toll(cost, vertex.x - start.foot_x, vertex.y - start.foot_y)
        if cost < vertex.cost:
            vertex.cost, vertex.parent, vertex.cone = cost, row, cone
            vertex.length = here.length + _distance(x, y, vertex.x, vertex.y)
            key = cost + _to_box(goals, vertex.x, vertex.y)
            if key < limit:
                _push(state, graph.heap, graph.vertices, cone >> 1, key)


@inner
def _try_goals(level: Level, graph: Graph, row: int, ends: Ends, waiting: Ints) -> None:
    """Offer the waiting goals a last bend at this vertex. Those that nothing can now improve stop waiting."""
    state, here = graph.state[0], graph.vertices[row]
    wedge, noise = wedge_of(here, here.cone), rounding(here.x, here.y)
    depth = graph.cones[here.cone].depth if graph.cones[here.cone].reach == math.inf else math.inf
    gathered, near = 0.0, 0
    for i in range(state.waiting - 1, -1, -1):
        goal = ends[waiting[i]]
        if goal.cost <= here.key:
            state.waiting -= 1
            waiting[i] = waiting[state.waiting]
        elif within(wedge, goal.foot_x - here.x, goal.foot_y - here.y, noise):
            away = _distance(here.x, here.y, goal.foot_x, goal.foot_y)
            if away > depth or here.cost + away >= goal.cost:
                continue
            if away > gathered:
                gathered = min(1.5 * away, depth)
                near = gather_near(level, graph, sector(here, wedge, gathered))
            if not blocked(level, graph, near, here.x, here.y, goal.foot_x, goal.foot_y):
                goal.cost, goal.parent = here.cost + away, row
                goal.length = here.length + _distance(here.x, here.y, goal.join_x, goal.join_y) + goal.step


@kernel
def advance(level: Level, graph: Graph, ends: Ends, waiting: Ints, limit: float) -> bool:
    """Go on with the search that has begun. False if it must pause, out of effort or with a table full."""
    state, start = graph.state[0], ends[0]
    extent = state.x0, state.y0, state.x1, state.y1
    goals = math.inf, math.inf, -math.inf, -math.inf
    for i in range(state.waiting):
        x, y = ends[waiting[i]].foot_x, ends[waiting[i]].foot_y
        goals = min(goals[0], x), min(goals[1], y), max(goals[2], x), max(goals[3], y)
    span = _across_box(goals, start.foot_x, start.foot_y) + 4 * state.margin

    while state.queued and state.waiting:
        row = graph.heap[0]
        here = graph.vertices[row]
        # A cone looks only about as far as the walks now in question. If it is open, it is taken up again.
        cone, reach = graph.cones[here.cone], min(limit - here.cost, max(1.1 * here.key, span))
        if cone.reach < reach or (cone.checked < state.changes and not is_current(graph, here.cone)):
            sweep_cone(level, graph, here.cone, 1.5 * reach if here.key else reach)
        if state.full or not state.effort:
            return False
        state.effort -= 1
        _pop(state, graph.heap, graph.vertices)
        if row != START:
            _try_goals(level, graph, row, ends, waiting)
        _follow_links(graph, start, row, goals, limit)
        if cone.reach < min(limit - here.cost, _across_box(extent, here.x, here.y)):
            _push(state, graph.heap, graph.vertices, row, here.cost + cone.reach)
        if state.live_links > LINKS_PER_VERTEX * state.vertices:
            forget(graph, cone)
    return True
