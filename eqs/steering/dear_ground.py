"""Keeping side-steps off ground that is dearer than the route's.

Only Python can ask a measure. So a walker with prices, when someone is in its way, has the ground round it sampled
into a small map of bits in its row, which the kernels then treat as they do walls.
"""

import math

import numpy as np
from numpy.typing import NDArray

from eqs.base.compiled import Matrix, Row, inner
from eqs.base.tolerance import FAR
from eqs.navigation.trip import Prices
from eqs.steering.table import MAP_SIDE

Places = NDArray[np.complexfloating]

_CELL = 0.75
"""In the walker's radii."""
_FRESH = 0.4
"""Seconds after which a map is made again. It is heeded for twice as long."""
_DEARER = 1.15
"""Ground is dear if it costs this many times what the nearest of the route does."""
_SIDE_STEP = 8
"""About how far a side-step goes over other ground, in radii."""
_MOST_LEGS = 16

_MIDDLE = (MAP_SIDE - 1) / 2
_ACROSS = np.arange(MAP_SIDE) - _MIDDLE
_LATTICE = np.add.outer(_ACROSS, 1j * _ACROSS).ravel()
_BITS = 1 << np.arange(MAP_SIDE)


def map_ground(row: Row, route: Matrix, leg: int, prices: Prices | None, time: float) -> None:
    """For a walker's row, and the leg of its route that it is on."""
    cell, here = _CELL * row.radius, complex(row.x, row.y)
    row.map_x, row.map_y, row.mapped_at = row.x, row.y, time
    if prices is None:
        row.dear[:] = [0] * MAP_SIDE
        return
    cells, lane = here + cell * _LATTICE, _lane(route, leg, here, cell)
    costs = prices.at(np.append(cells, lane).view(float).reshape(-1, 2))
    # A route that only clips the mud gives no right to it. One that crosses it does, from a little before it.
    usual = costs[len(cells) :].reshape(lane.shape).min(axis=0)
    usual = np.max([usual, np.append(usual[1:], 1), np.append(1, usual[:-1])], axis=0)
    # Backing away has its cost too. Once that is the greater, it wades in.
    backed = max(row.to_go - row.least_to_go, 0.0) / (_SIDE_STEP * row.radius)
    most = usual[abs(cells[:, None] - lane[0]).argmin(axis=1)] * (FAR if row.cornered else _DEARER + backed)
    row.dear[:] = (costs[: len(cells)] > most).reshape(MAP_SIDE, -1) @ _BITS


def _lane(route: Matrix, leg: int, here: complex, cell: float) -> Places:
    """Three rows of places a cell apart: on the route where it crosses the map, and to either side of that."""
    first = max(leg - _MOST_LEGS, 0)
    corners = route[first : leg + _MOST_LEGS] @ (1, 1j)
    covered = np.append(0.0, abs(np.diff(corners)).cumsum())
    start, end = covered[leg - first], covered[: leg - first + 2].max()
    marks = min(start + abs(here - corners[leg - first]), end) + cell * _ACROSS
    # Its first steps may only be leaving the mud.
    marks = np.unique(marks.clip(min(2 * cell, covered[-1]), covered[-1]))
    on = np.interp(marks, covered, corners)
    left = 1j * (on - np.interp(marks - cell, covered, corners))
    return np.array([on, on + left, on - left])


@inner
def has_map(walker: Row, time: float) -> bool:
    return bool(walker.priced and time < walker.mapped_at + 2 * _FRESH)


@inner
def needs_map(walker: Row, time: float, span: float) -> bool:
    age, off = time - walker.mapped_at, max(abs(walker.x - walker.map_x), abs(walker.y - walker.map_y))
    return bool(
        walker.priced and (age > _FRESH or off > _MIDDLE / 2 * _CELL * walker.radius) and age > 1.5 * span
    )


@inner
def is_dear(walker: Row, dx: float, dy: float) -> bool:
    """Whether the ground is, at that many cells from the walker."""
    cell = _CELL * walker.radius
    column = (walker.x - walker.map_x) / cell + dx + MAP_SIDE / 2
    bit = (walker.y - walker.map_y) / cell + dy + MAP_SIDE / 2
    return bool(0 <= column < MAP_SIDE and 0 <= bit < MAP_SIDE and walker.dear[int(column)] >> int(bit) & 1)


@inner
def is_dear_beside(walker: Row, dx: float, dy: float, side: float) -> bool:
    """The same, just to the left of its way from there, or for a `side` of -1 to the right.

    Routes run along the edge of dear ground, and only so far from an edge is a cell sure to lie on the same side.
    """
    return is_dear(walker, dx - 0.75 * side * walker.way_y, dy + 0.75 * side * walker.way_x)


@inner
def run_on_cheap(walker: Row, dx: float, dy: float, most: float) -> float:
    """How far it can go along (dx, dy) before it meets dear ground, up to `most`."""
    if not walker.mapped:
        return most
    cell, left = _CELL * walker.radius, walker.way_x * dy - walker.way_y * dx
    side = math.copysign(1.0, left) if abs(left) > 0.02 else 0.0
    for step in range(1, math.ceil(min(most / cell, MAP_SIDE)) + 1):
        if is_dear_beside(walker, dx * step, dy * step, side):
            return min((step - 1) * cell, most)
    return most
