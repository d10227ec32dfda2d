"""A* over priced ground, on a lattice that is laid in tiles as the search gets there.

The points round each obstacle and zone are nodes too, so a narrow gap stays open and a route can hug an edge. Each
node is joined to those within two cells. Zones are priced exactly, and other measures are sampled at the nodes.
"""

import math
from typing import Annotated, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from eqs.base.compiled import Ints, Matrix, Row, inner, kernel
from eqs.geometry.index import meets
from eqs.geometry.tables import BOX
from eqs.navigation.above.obstacles import ALL, blocked, gather_near, is_clear
from eqs.navigation.above.outlines import add_outline, is_free, roomy_corners
from eqs.navigation.above.tables import HOP, LENGTH, NONE, Ends, Ground, X, Y
from eqs.navigation.changes import mix
from eqs.navigation.heap import pop, push
from eqs.navigation.pricing import LEAVING, ZoneTable, weight_at, zone_cost

SIDE = 16
"""Of a tile, in cells."""

DONE, PAUSED, FULL, UNPRICED = range(4)
_FEW = 8
_STEPS_PER_TILE = 64

NODE = np.dtype(
    [
        ("x", "f8"),
        ("y", "f8"),
        ("price", "f8"),  # NaN where the walker cannot be, or no cheaper route could pass.
        ("cost", "f8"),
        ("length", "f8"),
        ("parent", "i4"),
        ("next", "i4"),  # The next node in its cell, or NONE.
        ("end", "i4"),  # Its row in the ends, or NONE.
        ("closed", "i4"),
    ]
)
TILE = np.dtype([("i", "i8"), ("j", "i8"), ("first", "i8")])
"""A row of a hash table. `first` is its first node, or 0 in an empty row."""

QUEUED = np.dtype([("key", "f8"), ("tie", "i8")])
"""`tie` is the row of a node."""

GROWING = "nodes", "heap", "points"

STATE = np.dtype(
    [
        *BOX,  # Holds the goals.
        ("spacing", "f8"),
        ("reach", "f8"),  # The longest route in question.
        ("ceiling", "f8"),  # The most that a route of any use costs.
        ("sampled", "i8"),  # 1 if there are prices beside the zones'.
        ("goals", "i8"),
        ("touched", "i8"),  # 1 if the reach has cut a route off.
        ("steps", "i8"),
        ("laid", "i8"),  # Nodes. Row 0 is never used.
        ("tiled", "i8"),
        ("queued", "i8"),
        *((name, "i8") for name in GROWING),  # The rows that each table must have.
    ]
)


class Lattice(NamedTuple):
    state: Annotated[NDArray[Any], STATE]  # One row.
    ends: (
        Ends  # As in a search for the shortest walks. `cost` is a goal's ceiling, and `parent` an end's node.
    )
    hops: Matrix
    shortcuts: Ints  # The rows of their mouths.
    zones: ZoneTable
    tiles: Annotated[NDArray[Any], TILE]
    nodes: Annotated[NDArray[Any], NODE]
    heap: Annotated[NDArray[Any], QUEUED]
    points: Matrix  # Room for a tile's outlines, or for a route.


@inner
def tile_slot(tiles: Any, i: int, j: int) -> int:
    slot = (i * 7919 + j * 31) & (len(tiles) - 1)
    while tiles[slot]["first"] and (tiles[slot]["i"] != i or tiles[slot]["j"] != j):
        slot = (slot + 1) & (len(tiles) - 1)
    return slot


@inner
def _node_at(lattice: Lattice, i: int, j: int) -> int:
    """The node in the middle of a cell, or 0 if its tile is not laid."""
    first: int = lattice.tiles[tile_slot(lattice.tiles, i // SIDE, j // SIDE)].first
    return first + (j % SIDE * SIDE + i % SIDE if first else 0)


@inner
def _node_beside(lattice: Lattice, row: int, i: int, j: int, di: int, dj: int) -> int:
    """`_node_at` a few cells from (i, j), whose node is `row`. It is mostly in the same tile."""
    if (row > 0) & (0 <= i % SIDE + di < SIDE) & (0 <= j % SIDE + dj < SIDE):
        return row + dj * SIDE + di
    return _node_at(lattice, i + di, j + dj)


@inner
def _in_cells(lattice: Lattice, x: float, y: float) -> tuple[float, float]:
    """The start is in the middle of a tile."""
    start, spacing = lattice.ends[0], lattice.state[0].spacing
    return (x - start.foot_x) / spacing + SIDE // 2, (y - start.foot_y) / spacing + SIDE // 2


@inner
def _cell_of(lattice: Lattice, x: float, y: float) -> tuple[int, int]:
    i, j = _in_cells(lattice, x, y)
    return math.floor(i + 0.5), math.floor(j + 0.5)


@inner
def _to_go(lattice: Lattice, x: float, y: float) -> float:
    """The least that the rest of a route costs."""
    ends, goals, least = lattice.ends, lattice.state[0].goals, math.inf
    if goals > _FEW:
        box = lattice.state[0]
        dx, dy = max(box.x0 - x, x - box.x1, 0.0), max(box.y0 - y, y - box.y1, 0.0)
        least = dx * dx + dy * dy
    for end in ends[1 : 1 if goals > _FEW else goals + 1]:
        least = min(least, (end.foot_x - x) ** 2 + (end.foot_y - y) ** 2)
    least = min(math.sqrt(least), ends[0].extra)
    for row in lattice.shortcuts:
        by_link = math.sqrt((ends[row].foot_x - x) ** 2 + (ends[row].foot_y - y) ** 2) + ends[row].extra
        least = by_link if by_link < least else least
    return least


@inner
def _add_node(lattice: Lattice, x: float, y: float, price: float) -> int:
    state, start = lattice.state[0], lattice.ends[0]
    row: int = state.laid
    node, state.laid = lattice.nodes[row], row + 1
    so_far = math.sqrt((x - start.foot_x) ** 2 + (y - start.foot_y) ** 2)
    so_far = 0.0 if len(lattice.shortcuts) or start.extra < math.inf else so_far
    node.price = price if so_far + _to_go(lattice, x, y) <= state.ceiling + 4 * state.spacing else math.nan
    node.x, node.y, node.cost, node.parent, node.next, node.end, node.closed = (
        x,
        y,
        math.inf,
        NONE,
        NONE,
        NONE,
        0,
    )
    return row


@inner
def _lay_tile(ground: Ground, lattice: Lattice, i: int, j: int) -> bool:
    """False if a table is too short."""
    state, ends, near, zones = lattice.state[0], lattice.ends, ground.near, lattice.zones
    x0 = ends[0].foot_x + (i * SIDE - SIDE // 2) * state.spacing
    y0 = ends[0].foot_y + (j * SIDE - SIDE // 2) * state.spacing
    x, y, half = (
        x0 + (SIDE - 1) / 2 * state.spacing,
        y0 + (SIDE - 1) / 2 * state.spacing,
        0.51 * SIDE * state.spacing,
    )
    swept, count = (x, y, 0.0, 0.0, half + 3 * ground.reach, half + 3 * ground.reach), 0
    found, apart = gather_near(ground, swept, ALL)[0], 1.5 * state.spacing
    for k in range(found):
        # Where a corner is small beside a cell, a route loses nothing by rounding it in fewer legs.
        is_small = near.shapes[k].radius < min(state.spacing, 2 * ground.reach + 1e-3 * state.spacing)
        roomy = roomy_corners(near, found, k) if is_small else 0
        count = add_outline(near.shapes[k], near.corners, (x, y, half), apart, roomy, lattice.points, count)
    for zone in zones.shapes:
        if meets(zone, swept):
            count = add_outline(zone, zones.corners, (x, y, half), apart, 0, lattice.points, count)
    state.points, state.nodes = count, state.laid + SIDE * SIDE + count + len(ends)
    if (
        count > len(lattice.points)
        or state.nodes > len(lattice.nodes)
        or 2 * state.tiled >= len(lattice.tiles)
    ):
        return False
    tile = lattice.tiles[tile_slot(lattice.tiles, i, j)]
    tile.i, tile.j, tile.first, state.tiled = i, j, state.laid, state.tiled + 1
    for cell in range(SIDE * SIDE):
        x, y = x0 + cell % SIDE * state.spacing, y0 + cell // SIDE * state.spacing
        _add_node(lattice, x, y, 1.0 if is_free(near, found, x, y) else math.nan)
    for k in range(-len(ends), count):
        x, y = (ends[k].foot_x, ends[k].foot_y) if k < 0 else (lattice.points[k, X], lattice.points[k, Y])
        if math.isnan(x):
            continue
        cell_i, cell_j = _cell_of(lattice, x, y)
        if cell_i // SIDE == i and cell_j // SIDE == j and (k < 0 or is_free(near, found, x, y)):
            middle, row = lattice.nodes[_node_at(lattice, cell_i, cell_j)], _add_node(lattice, x, y, 1.0)
            lattice.nodes[row].next, middle.next = middle.next, row
            if k < 0:
                lattice.nodes[row].end, ends[k].parent = len(ends) + k, row
    state.steps += _STEPS_PER_TILE + (SIDE * SIDE + 2 * count) * found // 512
    return True


@inner
def _lay_round(ground: Ground, lattice: Lattice, x: float, y: float) -> int:
    """Lay the tiles near a point. Returns why the search cannot go on from there yet, or DONE."""
    (i, j), state = _cell_of(lattice, x, y), lattice.state[0]
    before = state.tiled
    for tile_i in range((i - 3) // SIDE, (i + 3) // SIDE + 1):
        for tile_j in range((j - 3) // SIDE, (j + 3) // SIDE + 1):
            laid = lattice.tiles[tile_slot(lattice.tiles, tile_i, tile_j)].first
            if not laid and not _lay_tile(ground, lattice, tile_i, tile_j):
                return FULL
    return UNPRICED if state.tiled > before and state.sampled else DONE


@inner
def _price_at(lattice: Lattice, x: float, y: float) -> float:
    """Between the four nodes round a point; NaN if none has one. Beside a forbidden node, it is forbidden."""
    across, up = _in_cells(lattice, x, y)
    i, j, total, shares = math.floor(across), math.floor(up), 0.0, 0.0
    first = _node_at(lattice, i, j)
    for k in range(4):
        share = (1 - abs(across - i - (k & 1))) * (1 - abs(up - j - (k >> 1)))
        if share > 1e-6:
            row = _node_beside(lattice, first, i, j, k & 1, k >> 1)
            price = lattice.nodes[row].price if row else math.inf
            if not math.isnan(price):
                total, shares = total + share * price, shares + share
    return total / shares


@inner
def _line_cost(lattice: Lattice, here: Row, there: Row, length: float) -> float:
    """Forbidden ground may only be left, and at a price that makes the route leave it soon."""
    extra, leaving = zone_cost(lattice.zones, here.x, here.y, there.x, there.y)
    if not lattice.state[0].sampled:
        return length + extra + LEAVING * leaving
    steps = max(math.ceil(length / (1.05 * lattice.state[0].spacing)), 1)
    total, price, inside = 0.0, here.price, True
    for step in range(steps + 1):
        if step:
            x, y = here.x + (there.x - here.x) * step / steps, here.y + (there.y - here.y) * step / steps
            sample = there.price if step == steps else _price_at(lattice, x, y)
            price = price if math.isnan(sample) else sample
        inside &= price == math.inf
        total += (LEAVING if inside else price) * (1.0 if 0 < step < steps else 0.5)
    return (length * total / steps if total < math.inf else total) + extra + LEAVING * leaving


@inner
def _relax(lattice: Lattice, row: int, parent: int, cost: float, length: float) -> None:
    state, node, heap = lattice.state[0], lattice.nodes[row], lattice.heap
    to_go = _to_go(lattice, node.x, node.y)
    if cost + to_go >= state.ceiling:
        return
    if length + to_go > state.reach:
        state.touched = 1
        return
    node.cost, node.length, node.parent = cost, length, parent
    push(heap, state.queued, cost + to_go, row)
    state.queued += 1


@inner
def _expand(ground: Ground, lattice: Lattice, row: int) -> None:
    nodes, here, spacing = lattice.nodes, lattice.nodes[row], lattice.state[0].spacing
    i, j = _cell_of(lattice, here.x, here.y)
    middle = _node_at(lattice, i, j)
    found = gather_near(ground, (here.x, here.y, 0.0, 0.0, 3 * spacing, 3 * spacing), ALL)[0]
    # Many routes over a lattice cost the same. A trace of noise picks one, whatever else is being searched for.
    noise = 1 + 1e-10 * (mix(mix(1, here.x), here.y) & 1023)
    tried = 0
    for cell in range(25):
        di, dj = cell % 5 - 2, cell // 5 - 2
        onward = _node_beside(lattice, middle, i, j, di, dj)
        if middle == row and not (di | dj) & 1:  # Two shorter steps lead there.
            onward = nodes[onward].next
        while onward != NONE:
            there = nodes[onward]
            if not there.closed and not math.isnan(there.price):
                length = math.sqrt((there.x - here.x) ** 2 + (there.y - here.y) ** 2)
                # The ends of the leg are each at least an eighth of its samples.
                if here.cost + length * (0.75 + min(here.price + there.price, LEAVING) / 8) < there.cost:
                    cost, tried = here.cost + noise * _line_cost(lattice, here, there, length), tried + 1
                    if cost < there.cost and not blocked(
                        ground.near, found, here.x, here.y, there.x, there.y
                    ):
                        _relax(lattice, onward, row, cost, here.length + length)
            onward = there.next
    lattice.state[0].steps += tried * (16 + found) // 256


@inner
def _hop_from(lattice: Lattice, node: Row) -> int:
    """The hop whose mouth a node is, or NONE."""
    past: int = node.end - lattice.state[0].goals - 1
    return (
        past // 2
        if past >= 0 and past % 2 == 0 and not math.isnan(lattice.ends[node.end + 1].foot_x)
        else NONE
    )


@inner
def _take_hop(lattice: Lattice, row: int, hop: int) -> None:
    here, length = lattice.nodes[row], lattice.hops[hop, LENGTH]
    onward = lattice.ends[here.end + 1].parent
    there = lattice.nodes[onward]
    if (
        here.cost + length < there.cost
        and there.price + weight_at(lattice.zones, there.x, there.y) < math.inf
    ):
        _relax(lattice, onward, row, here.cost + length, here.length + length)


@kernel
def advance(ground: Ground, lattice: Lattice, steps: int) -> int:
    """Go on until the state has taken that many `steps`. After UNPRICED, the new nodes must be given prices."""
    state, ends, nodes, heap = lattice.state[0], lattice.ends, lattice.nodes, lattice.heap
    if ends[0].parent == NONE or nodes[ends[0].parent].cost > 0:
        outcome = _lay_round(ground, lattice, ends[0].foot_x, ends[0].foot_y)
        if outcome != DONE:
            return outcome
        _relax(lattice, ends[0].parent, NONE, 0.0, 0.0)
    while state.queued and heap[0].key < state.ceiling:
        row = heap[0].tie
        node = nodes[row]
        if node.closed:
            state.queued = pop(heap, state.queued)
            continue
        if state.steps >= steps:
            return PAUSED
        hop = _hop_from(lattice, node)
        for end in range(1 if hop == NONE else 2):
            x, y = (ends[node.end + 1].foot_x, ends[node.end + 1].foot_y) if end else (node.x, node.y)
            outcome = _lay_round(ground, lattice, x, y)
            if outcome != DONE:
                return outcome
        state.heap = state.queued + 32 + state.laid - SIDE * SIDE * state.tiled  # It has no more neighbours.
        if state.heap > len(heap):
            return FULL
        state.queued = pop(heap, state.queued)
        node.closed, state.steps = 1, state.steps + 1
        if (
            not 0 < node.end <= state.goals
        ):  # No route leads by way of another goal, or it would depend on that.
            _expand(ground, lattice, row)
        if hop != NONE:
            _take_hop(lattice, row, hop)
        elif 0 < node.end <= state.goals:
            ends[node.end].cost, state.ceiling = 0.0, 0.0
            for goal in ends[1 : state.goals + 1]:
                state.ceiling = max(state.ceiling, goal.cost)
    return DONE


@kernel
def straighten(ground: Ground, lattice: Lattice, goal: int, chain: Ints, costs: Matrix) -> int:
    """Write the route to a goal into the points, goal first, without the bends that gain nothing.

    Their HOP column holds each one's row in the ends, or NONE. Returns how many there are, or how many rows the
    points, `chain` and `costs` need if that is more than they have. `costs[0, 0]` is then what the route costs.
    """
    nodes, count, row = lattice.nodes, 0, lattice.ends[goal].parent
    while row != NONE:
        chain[min(count, len(chain) - 1)], count, row = row, count + 1, nodes[row].parent
    if count > min(len(chain), len(lattice.points)):
        return count
    # From the start on, each node is best reached from the last, or from one of the few bends before that.
    costs[count - 1, 0], costs[count - 1, 1] = 0.0, NONE
    toll, linked = 0.01 * lattice.state[0].spacing, count - 1
    for k in range(count - 2, -1, -1):
        there, before = nodes[chain[k]], nodes[chain[k + 1]]
        costs[k, 0], costs[k, 1] = costs[k + 1, 0] + there.cost - before.cost + toll, k + 1
        if _hop_from(lattice, before) != NONE and there.end == before.end + 1:
            linked = k
        bend = int(costs[k + 1, 1])
        for _ in range(3):
            if bend == NONE or bend > linked:
                break
            here = nodes[chain[bend]]
            cost = (
                costs[bend, 0]
                + _line_cost(lattice, here, there, math.hypot(there.x - here.x, there.y - here.y))
                + toll
            )
            if cost < costs[k, 0] and is_clear(ground, here.x, here.y, there.x, there.y):
                costs[k, 0], costs[k, 1] = cost, bend
            bend = int(costs[bend, 1])
    kept = k = 0
    while k != NONE:
        node = nodes[chain[k]]
        lattice.points[kept, X], lattice.points[kept, Y], lattice.points[kept, HOP] = node.x, node.y, node.end
        kept, k = kept + 1, int(costs[k, 1])
    return kept
