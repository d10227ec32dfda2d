"""Candidate cover spots: points a fixed way off each shape, on the sides that face away from a threat."""

import math
from typing import NamedTuple

import numpy as np

from eqs.base.compiled import Floats, Ints, Matrix, Row, inner, kernel
from eqs.base.tables import SpotTable, first_row
from eqs.base.tolerance import ALIKE, rounding
from eqs.geometry.convex import gap, ray_entry
from eqs.geometry.index import gather, sweep
from eqs.geometry.neighbours import spaced
from eqs.geometry.tables import Blocking, Level, clutter_bound

CROWDED = 0.7  # Two spots a spacing apart round a right-angled corner are 0.71 of it apart in a line.

# Where two candidates crowd each other, the one of lower rank stays.
_BEHIND_PILLAR, _ON_SIDE, _IN_NOOK, _ROUND_CORNER, _BEHIND_WALL = range(5)
_GRAZING = 1 - 1e-6  # A neighbour that carries a wall straight on makes no nook.


class CoverSizes(NamedTuple):
    radius: float
    offset: float
    spacing: float


class _Search(NamedTuple):
    """One centre's search. `tally[0]` counts the candidates, whether or not `out` has room for them."""

    x: float
    y: float
    owner: int
    sizes: CoverSizes
    threats: SpotTable
    tally: Ints
    out: SpotTable


@inner
def _offer(search: _Search, x: float, y: float, nx: float, ny: float, rank: float) -> None:
    """Add a point if it is in reach, and if a threat is behind the surface whose normal there is (nx, ny)."""
    dx, dy, reach = x - search.x, y - search.y, search.sizes.radius * (1 + ALIKE) + rounding(x, y)
    if rank == _BEHIND_WALL:  # Or it would crowd in after a wall's last step, in some tilings only.
        reach = max(reach - (1 - CROWDED) * search.sizes.spacing, 0.0)
    faces_away = False
    for threat in search.threats:
        faces_away |= (threat.x - x) * nx + (threat.y - y) * ny < -search.sizes.offset * (1 + ALIKE)
    if faces_away and dx * dx + dy * dy <= reach * reach:
        if search.tally[0] < len(search.out):
            spot = search.out[search.tally[0]]
            spot.x, spot.y, spot.facing = x, y, math.atan2(-ny, -nx)
            spot.owner, spot.slot, spot.note, spot.index = search.owner, -1, -1, int(rank)
        search.tally[0] += 1


@inner
def _along_side(search: _Search, edge: Row, grown: float) -> None:
    """Steps are counted from the point nearest the centre, so that tiles in a row carry on each other's."""
    x, y = edge.x + grown * edge.nx, edge.y + grown * edge.ny
    foot = (search.y - y) * edge.nx - (search.x - x) * edge.ny
    radius, spacing = search.sizes.radius, search.sizes.spacing
    slack = ALIKE * spacing + rounding(x, y)
    first = math.ceil((max(-foot, -radius) - slack) / spacing)
    last = math.floor((min(edge.length - foot, radius) + slack) / spacing)
    for step in range(first, last + 1):
        along = foot + step * spacing
        _offer(search, x - along * edge.ny, y + along * edge.nx, edge.nx, edge.ny, float(_ON_SIDE))


@inner
def _round_corner(search: _Search, corner: Row, grown: float, start: float, turn: float) -> None:
    """Points in the middles of equal parts of an arc; its ends belong to the sides."""
    parts = max(1, math.floor(turn * grown / search.sizes.spacing * (1 + ALIKE)))
    for part in range(parts):
        angle = start + turn * (part + 0.5) / parts
        nx, ny = math.cos(angle), math.sin(angle)
        _offer(search, corner.x + grown * nx, corner.y + grown * ny, nx, ny, float(_ROUND_CORNER))


@inner
def _into_nooks(search: _Search, level: Level, edge: Row, grown: float, other: Row) -> None:
    """Where the line off a side comes within the offset of another shape: the foot of a crate, a room's corner."""
    x, y = edge.x + grown * edge.nx, edge.y + grown * edge.ny
    dx, dy = -edge.ny * edge.length, edge.nx * edge.length
    for _ in range(2):
        entry = ray_entry(other, level.corners, search.sizes.offset * _GRAZING, x, y, dx, dy)
        if 0 < entry <= 1:
            _offer(search, x + entry * dx, y + entry * dy, edge.nx, edge.ny, float(_IN_NOOK))
        x, y, dx, dy = x + dx, y + dy, -dx, -dy


@inner
def _away(level: Level, shape: Row, threat: Row) -> tuple[float, float, float]:
    """The middle of a shape's corners, and the angle of the way from a threat to it."""
    x = y = 0.0
    for k in range(shape.first, shape.first + shape.count):
        x, y = x + level.corners[k].x, y + level.corners[k].y
    x, y = x / shape.count, y / shape.count
    return x, y, math.atan2(y - threat.y, x - threat.x)


@inner
def _behind(search: _Search, level: Level, shape: Row, rank: float) -> None:
    """The point straight behind the shape from each threat: a pillar's shadow may be narrower than a step.

    Of several threats, also the point midway between the outermost shadows, where all of them overlap.
    """
    offset, count = search.sizes.offset, len(search.threats)
    far = shape.x1 - shape.x0 + shape.y1 - shape.y0 + 2 * offset
    x, y, first = _away(level, shape, search.threats[0])
    least = most = 0.0
    for k in range(count + (count > 1)):
        turn = (least + most) / 2
        if k < count:
            turn = (_away(level, shape, search.threats[k])[2] - first + math.pi) % math.tau - math.pi
            least, most = min(least, turn), max(most, turn)
        nx, ny = math.cos(first + turn), math.sin(first + turn)
        entry = ray_entry(shape, level.corners, offset, x + far * nx, y + far * ny, -far * nx, -far * ny)
        _offer(search, x + far * (1 - entry) * nx, y + far * (1 - entry) * ny, nx, ny, rank)


@inner
def _round_shape(search: _Search, level: Level, shape: Row, neighbours: Ints) -> None:
    grown = shape.radius + search.sizes.offset
    alone = True
    for row in neighbours:
        other = level.shapes[row]
        if other.first != shape.first:
            alone = (
                alone and gap(shape, level.corners, other, level.corners, 0.0, 0.0) > shape.skin + other.skin
            )
            for k in range(shape.first, shape.first + shape.count * (shape.count > 1)):
                _into_nooks(search, level, level.corners[k], grown, other)
    longest = 0.0
    for k in range(shape.first, shape.first + shape.count):
        edge, before = level.corners[k], level.corners[k - 1 if k > shape.first else k + shape.count - 1]
        longest = max(longest, edge.length)
        if shape.count > 1:
            _along_side(search, edge, grown)
            turn = math.atan2(
                abs(before.nx * edge.ny - before.ny * edge.nx), before.nx * edge.nx + before.ny * edge.ny
            )
            _round_corner(search, edge, grown, math.atan2(before.ny, before.nx), turn)
        else:  # Half a part before the point straight behind, so that one part's middle is that point.
            _, _, behind = _away(level, shape, search.threats[0])
            parts = max(1, math.floor(math.tau * grown / search.sizes.spacing * (1 + ALIKE)))
            _round_corner(search, edge, grown, behind - math.pi / parts, math.tau)
    pillar = alone and longest <= 2 * search.sizes.spacing * (1 + ALIKE)
    _behind(search, level, shape, float(_BEHIND_PILLAR if pillar else _BEHIND_WALL))


@kernel
def cover_candidates(
    level: Level,
    blocking: Blocking,
    centres: SpotTable,
    agent_slots: Ints,
    threats: SpotTable,
    sizes: CoverSizes,
    found: Ints,
    neighbours: Ints,
    tallies: Ints,
    out: SpotTable,
) -> float:
    """Counts the candidates in `tallies[0]` and writes as many as `out` holds. Returns 0.

    Where one centre's outlines would take more than `tallies[1]` steps, it stops and returns how many.
    """
    for centre in centres:
        own = threats[first_row(threats, centre.owner) : first_row(threats, centre.owner + 1)]
        if not len(own):
            continue
        search = _Search(centre.x, centre.y, int(centre.owner), sizes, own, tallies, out)
        agent = agent_slots[centre.owner]
        clutter = clutter_bound(level.sizes[agent])
        reach = (sizes.radius + sizes.offset) * (1 + ALIKE)
        swept = sweep(centre.x, centre.y, centre.x, centre.y, reach, reach)
        steps = 0.0
        for k in range(gather(level, blocking, clutter, agent, swept, found, len(found))):
            shape = level.shapes[found[k]]
            sides = min(shape.x1 - shape.x0 + shape.y1 - shape.y0, 4 * reach)
            steps += (2 * sides + math.tau * (shape.radius + sizes.offset)) / sizes.spacing
            if steps > tallies[1]:
                return float(steps)
            x, y = (shape.x0 + shape.x1) / 2, (shape.y0 + shape.y1) / 2
            swept = sweep(x, y, x, y, shape.x1 - x + 2 * sizes.offset, shape.y1 - y + 2 * sizes.offset)
            count = gather(level, blocking, clutter, agent, swept, neighbours, len(neighbours))
            _round_shape(search, level, shape, neighbours[:count])
    return 0.0


def thinned(spots: SpotTable, seen: Floats, centres: SpotTable, spacing: float) -> SpotTable:
    """The candidates that some threat does not see and no better one crowds, by rising y and then x."""
    keys = np.empty((8, len(spots)))
    hidden = _rank(spots, seen, centres, spacing, keys)
    by_merit = np.lexsort(keys)[:hidden]
    kept = by_merit.take(spaced(spots.take(by_merit), spacing * CROWDED, hidden))
    return spots.take(kept.take(np.lexsort(keys.take(kept, 1).take(_BY_PLACE, 0))))


_BY_PLACE = np.array([3, 4, 7])


@kernel
def _rank(spots: SpotTable, seen: Floats, centres: SpotTable, spacing: float, keys: Matrix) -> int:
    """Write what to sort by, the weightiest last. Returns how many are hidden; the others sort after them."""
    hidden = 0
    for i in range(len(spots)):
        spot, centre = spots[i], centres[first_row(centres, spots[i].owner)]
        keys[0, i], keys[1, i], keys[2, i] = spot.facing, spot.x, spot.y
        # Ordering by place, in steps far above rounding, keeps the shapes' own order out of the answer.
        keys[3, i] = np.rint((spot.x - centre.x) / spacing * 1009)
        keys[4, i] = np.rint((spot.y - centre.y) / spacing * 1009)
        # Of two that crowd each other, the one that fewer threats see stays.
        keys[5, i], keys[6, i], keys[7, i] = spot.index, seen[i], spot.owner if seen[i] < 1 else math.inf
        hidden += seen[i] < 1
    return hidden
