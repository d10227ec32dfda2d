"""Which points lie near which, through a hashed grid, in time that grows with their number."""

import math
from collections.abc import Callable

import numpy as np

from eqs.base.compiled import Floats, Ints, Matrix, inner, kernel
from eqs.base.tables import SPOT, SpotTable, refuse_excess
from eqs.base.tolerance import ALIKE, FAR, rounding

_USUAL = 64
"""Neighbours for each agent. More take a second call."""

Narrowing = Callable[[Matrix, Ints, Ints], Ints]
"""What `narrowed` is, once it has its centres and its radius."""


def narrowed(centres: SpotTable, radius: float | None, points: Matrix, rows: Ints, owners: Ints) -> Ints:
    """Of some rows of `points`, those worth putting in a pool for `within`; or with no radius, for `nearest_to_items`.

    `owners` has the slot of the agent that each does not count for. Most of a crowd is far from a lone agent, and
    passing over a row costs far less than placing and sorting it.
    """
    kept = np.empty_like(rows)
    return kept[: _narrow(centres, -1.0 if radius is None else radius, points, rows, owners, kept)]


def within(
    centres: SpotTable, radius: float, pool: SpotTable, agent_slots: Ints, source: object
) -> SpotTable:
    """For each owner of `centres`, the rows of a shared pool in reach of one of its centres: once each, in order.

    In the pool, `index` is the slot of the agent that the row does not count for.
    """
    room = np.empty(room_to_search(len(agent_slots), len(centres)), np.int64)
    found = np.empty(min(len(pool), _USUAL) * len(agent_slots), SPOT)
    count, most = search_round(centres, radius, pool, agent_slots, room, found)
    if count > len(found):
        refuse_excess(source, most, count)
        search_round(centres, radius, pool, agent_slots, room, found := np.empty(count, SPOT))
    return found[:count]


def nearest_to_items(items: SpotTable, pool: SpotTable, agent_slots: Ints) -> SpotTable:
    """For each agent, the rows of a shared pool that are the nearest to one of its items, in order.

    The pool is as for `within`.
    """
    along_x = bool(np.ptp(pool["x"]) >= np.ptp(pool["y"]))
    order = np.argsort(pool["x" if along_x else "y"])
    rows = np.empty(len(items), np.int64)
    _find_nearest(items, pool, order, pool["x" if along_x else "y"][order], along_x, agent_slots, rows)
    owners, rows = np.divmod(
        np.unique((items["owner"].astype(np.int64) * len(pool) + rows)[rows >= 0]), len(pool)
    )
    found: SpotTable = pool.take(rows)
    found["owner"] = owners
    return found


def spaced(table: SpotTable, apart: float, most: int) -> Ints:
    """The first `most` rows, in order, that lie at least `apart` from their owner's earlier choices."""
    chosen = np.empty(min(most, len(table)), np.int64)
    return chosen[: _space_out(table, apart, *grid_for(len(table)), chosen)]


def grid_for(discs: int) -> tuple[Ints, Ints]:
    return np.empty(16 << discs.bit_length(), np.int64), np.empty(4 * discs, np.int64)


@inner
def buckets_for(discs: int) -> int:
    """A power of two."""
    buckets = 4
    while buckets < 8 * discs:
        buckets *= 2
    return buckets


@inner
def room_to_search(agents: int, centres: int) -> int:
    """Two numbers for each agent, four links for each centre, and the buckets."""
    return 2 * agents + 4 * centres + buckets_for(centres)


@inner
def cell_width(radius: float) -> float:
    """Of a grid for discs of up to that radius."""
    return max(1 / FAR, 2.01 * min(radius, 4 * FAR))


@inner
def cell_of(coordinate: float, width: float) -> int:
    return math.floor(min(max(coordinate / width, -1e15), 1e15))


@inner
def bucket_of(column: int, row: int, buckets: Ints) -> int:
    return (column * 73856093 + row * 19349663) & (len(buckets) - 1)


@inner
def first_link(x: float, y: float, width: float, buckets: Ints) -> int:
    """Of the chain of the discs that may hold a point; -1 if there are none."""
    link: int = buckets[bucket_of(cell_of(x, width), cell_of(y, width), buckets)]
    return link


@inner
def chain_disc(disc: int, x: float, y: float, width: float, buckets: Ints, links: Ints) -> None:
    """Chain a disc no wider than a cell into the four cells that it may touch. Link k is disc k // 4."""
    column, row = cell_of(x - width / 2, width), cell_of(y - width / 2, width)
    for k in range(4):
        bucket = bucket_of(column + k % 2, row + k // 2, buckets)
        links[4 * disc + k] = buckets[bucket]
        buckets[bucket] = 4 * disc + k


@inner
def empty_out(array: Ints) -> None:
    for i in range(len(array)):
        array[i] = -1


@inner
def box_round(centres: SpotTable, radius: float) -> tuple[float, float, float, float]:
    x0 = y0 = math.inf
    x1 = y1 = -math.inf
    for centre in centres:
        reach = 1.01 * radius + 2 * rounding(centre.x, centre.y)
        x0, y0 = min(x0, centre.x - reach), min(y0, centre.y - reach)
        x1, y1 = max(x1, centre.x + reach), max(y1, centre.y + reach)
    return x0, y0, x1, y1


@inner
def rows_round(centres: SpotTable, radius: float, points: Matrix, rows: Ints, kept: Ints) -> int:
    """List those of some rows of `points` that `search_round` could find, and count them."""
    (x0, y0, x1, y1), count = box_round(centres, radius), 0
    for row in rows:
        at = np.uint64(row)
        if min(points[at, 0] - x0, x1 - points[at, 0]) >= 0 and y0 <= points[at, 1] <= y1:
            kept[count], count = row, count + 1
    return count


@inner
def _reach_of_two(centres: SpotTable, points: Matrix, rows: Ints, owners: Ints) -> float:
    """A distance within which every centre has the points of two owners, and so one that is not its agent's."""
    x0, y0, x1, y1 = box_round(centres, 0.0)
    x, y, owner = (x0 + x1) / 2, (y0 + y1) / 2, -1
    first = second = math.inf
    for i in range(len(rows)):
        dx, dy = points[np.uint64(rows[i]), 0] - x, points[np.uint64(rows[i]), 1] - y
        squared = dx * dx + dy * dy
        if squared < second:
            if owners[i] != owner:
                second = max(first, squared)
            if squared < first:
                first, owner = squared, owners[i]
    return math.sqrt(second) + math.hypot(x1 - x, y1 - y)


@kernel
def _narrow(centres: SpotTable, radius: float, points: Matrix, rows: Ints, owners: Ints, kept: Ints) -> int:
    radius = radius if radius >= 0 else _reach_of_two(centres, points, rows, owners)
    return rows_round(centres, radius, points, rows, kept)


@kernel
def search_round(
    centres: SpotTable, radius: float, pool: SpotTable, agent_slots: Ints, room: Ints, found: SpotTable
) -> tuple[int, int]:
    """Count the matches, and then write them if `found` has room. Returns their sum, and one agent's most."""
    agents, width, count, most = len(agent_slots), cell_width(radius), 0, 0
    cursors, last, rest = room[:agents], room[agents : 2 * agents], room[2 * agents :]
    links, buckets = rest[: 4 * len(centres)], rest[4 * len(centres) :]
    empty_out(buckets)
    for i in range(len(centres)):
        chain_disc(i, centres[i].x, centres[i].y, width, buckets, links)
    for writing in range(2):
        for owner in range(agents):
            matches = cursors[owner] if writing else 0
            cursors[owner], last[owner], count, most = count, -1, count + matches, max(most, matches)
        for i in range(len(pool) if count <= len(found) else 0):
            point = pool[i]
            reach = radius * (1 + ALIKE) + rounding(point.x, point.y)
            link = first_link(point.x, point.y, width, buckets)
            while link >= 0:
                centre, link = centres[link // 4], links[link]
                owner, dx, dy = centre.owner, point.x - centre.x, point.y - centre.y
                if (
                    dx * dx + dy * dy <= reach * reach
                    and last[owner] != i
                    and point.index != agent_slots[owner]
                ):
                    if writing:
                        found[cursors[owner]] = point
                        found[cursors[owner]].owner = owner
                    cursors[owner], last[owner] = cursors[owner] + 1, i
    return count, most


@kernel
def _space_out(table: SpotTable, apart: float, buckets: Ints, links: Ints, chosen: Ints) -> int:
    empty_out(buckets)
    width = max(2.01 * apart, 1 / FAR)
    count = 0
    for i in range(len(table)):
        spot = table[i]
        least = apart * (1 - ALIKE) - rounding(spot.x, spot.y)
        link = first_link(spot.x, spot.y, width, buckets) if least > 0 else -1
        crowded = False
        # A chain runs from the newest choice back, so it has left this owner at the first stranger.
        while link >= 0 and table[link // 4].owner == spot.owner and not crowded:
            dx, dy = spot.x - table[link // 4].x, spot.y - table[link // 4].y
            crowded = dx * dx + dy * dy < least * least
            link = links[link]
        if not crowded and count < len(chosen):
            chosen[count] = i
            count += 1
            chain_disc(i, spot.x, spot.y, width, buckets, links)
    return count


@kernel
def _find_nearest(
    items: SpotTable, pool: SpotTable, order: Ints, keys: Floats, along_x: bool, agent_slots: Ints, rows: Ints
) -> None:
    """Look both ways along the sorted axis, until that alone is farther than the best so far."""
    for i in range(len(items)):
        item = items[i]
        key = item.x if along_x else item.y
        middle, high = 0, len(keys)
        while middle < high:
            half = (middle + high) // 2
            middle, high = (half + 1, high) if keys[half] < key else (middle, half)
        least, rows[i] = math.inf, -1
        for k, way in ((middle, 1), (middle - 1, -1)):
            while 0 <= k < len(keys) and (keys[k] - key) ** 2 <= least * (1 + 2 * ALIKE):
                place = pool[order[k]]
                squared = (place.x - item.x) ** 2 + (place.y - item.y) ** 2
                # Among equals, the earlier.
                bar = least * (1 + 2 * ALIKE if order[k] < rows[i] else 1 - 2 * ALIKE)
                if squared < bar and place.index != agent_slots[item.owner]:
                    least, rows[i] = squared, order[k]
                k += way
