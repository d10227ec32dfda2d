"""Up to 64 neighbouring items at a time, as the bits of one number.

Such a chunk shares one search of the index. Its items are laid out in rows, and tested eight at once.
"""

import math

from eqs.base.compiled import LANES, Ints, Matrix, Row, bits, inner, lanes, where
from eqs.base.tables import SpotTable
from eqs.base.tolerance import rounding
from eqs.geometry.convex import point_distance
from eqs.geometry.index import gather, sweep
from eqs.geometry.tables import Blocking, Corners, Level, clutter_bound

BITS = 64
_MOST_SHAPES = 48

X, Y, SLOT, BEST, GUESS = LAYOUT = range(5)
"""The rows of a chunk's layout."""


@inner
def gather_chunk(
    level: Level,
    blocking: Blocking,
    items: SpotTable,
    first: int,
    end: int,
    judge: int,
    margin: float,
    eye_x: float,
    eye_y: float,
    found: Ints,
) -> tuple[int, int]:
    """Gather for one agent's items, from `first` up to `end` or fewer if they are too far apart to share.

    It finds the shapes within `margin` of the items or, unless the eye is NaN, of the lines from it to them.
    The body `judge` and what is clutter to it are left out. Returns where the chunk ends, and how many shapes
    are in `found`.
    """
    owner = items[first].owner
    while True:
        x0 = x1 = items[first].x
        y0 = y1 = items[first].y
        last = first + 1
        while last < end and items[last].owner == owner:
            x0, y0 = min(x0, items[last].x), min(y0, items[last].y)
            x1, y1 = max(x1, items[last].x), max(y1, items[last].y)
            last += 1
        x, y = (x0 + x1) / 2, (y0 + y1) / 2
        from_x, from_y = (eye_x, eye_y) if eye_x == eye_x else (x, y)
        pad = margin + 4 * (rounding(max(-x0, x1), max(-y0, y1)) + rounding(from_x, from_y))
        swept = sweep(from_x, from_y, x, y, (x1 - x0) / 2 + pad, (y1 - y0) / 2 + pad)
        most = len(found) if last == first + 1 else min(_MOST_SHAPES + 2 * (last - first), len(found))
        count = gather(level, blocking, clutter_bound(level.sizes[judge]), judge, swept, found, most)
        if count <= most:
            return last, count
        end = first + max((last - first) // 4, 1)


@inner
def next_span(first: int, end: int) -> int:
    """How many items to try after a chunk: few while they are scattered, to spare the walks that give up."""
    return min(BITS, 4 * (end - first) + 8)


@inner
def load(layout: Matrix, items: SpotTable, first: int, end: int, x: float, y: float) -> int:
    """Lay out the items' places as seen from (x, y). Returns the set of them all: the lanes after hold anything."""
    chunk = items[first:end]
    for i in range(len(chunk)):
        layout[X, i], layout[Y, i], layout[SLOT, i] = chunk[i].x - x, chunk[i].y - y, chunk[i].slot
    return (2 << (end - first - 1)) - 1


@inner
def box_distance_squared(box: Row, x: float, y: float) -> float:
    dx, dy = max(max(box.x0 - x, x - box.x1), 0.0), max(max(box.y0 - y, y - box.y1), 0.0)
    squared: float = dx * dx + dy * dy
    return squared


@inner
def near_box(layout: Matrix, count: int, box: Row, margin: float) -> int:
    x0, y0, x1, y1 = box.x0 - margin, box.y0 - margin, box.x1 + margin, box.y1 + margin
    near = 0
    for i in range(0, count, LANES):
        x, y = lanes(layout, X, i), lanes(layout, Y, i)
        near |= bits((x >= x0) & (x <= x1) & (y >= y0) & (y <= y1)) << i
    return near


@inner
def shadow(
    layout: Matrix, count: int, shape: Row, corners: Corners, eye: Row, margin: float
) -> tuple[int, int]:
    """Of items laid out from the eye: those that the shape plus `margin` may hide, and those that it surely does.

    The first lie between its tangents. The others are behind the chord that joins its outermost corners.
    """
    near = math.sqrt(box_distance_squared(shape, eye.x, eye.y)) - margin
    if near <= margin:
        near = point_distance(shape, corners, eye.x, eye.y) - margin
    if near <= margin:
        return -1, 0
    radius = shape.radius + margin
    left_x = left_y = right_x = right_y = ax = ay = bx = by = 0.0
    for k in range(shape.first, shape.first + shape.count):
        x, y = corners[k].x - eye.x, corners[k].y - eye.y
        along = math.sqrt(x * x + y * y - radius * radius)
        tangent_x, tangent_y = x * along - y * radius, y * along + x * radius
        wider = left_x * tangent_y >= left_y * tangent_x
        left_x, left_y = where(wider, tangent_x, left_x), where(wider, tangent_y, left_y)
        ax, ay = where(wider, x, ax), where(wider, y, ay)
        tangent_x, tangent_y = x * along + y * radius, y * along - x * radius
        wider = right_x * tangent_y <= right_y * tangent_x
        right_x, right_y = where(wider, tangent_x, right_x), where(wider, tangent_y, right_y)
        bx, by = where(wider, x, bx), where(wider, y, by)
    # Seen edge on, the chord's two sides are a matter of rounding.
    chord = (
        bx * ay - by * ax if bx * ay - by * ax > 1e-6 * (ax * ax + ay * ay + bx * bx + by * by) else math.inf
    )
    maybe, surely, body = 0, 0, float(shape.body)
    for i in range(0, count, LANES):
        xs, ys = lanes(layout, X, i), lanes(layout, Y, i)
        between = (left_x * ys <= left_y * xs) & (right_x * ys >= right_y * xs)
        maybe |= bits(between & (xs * xs + ys * ys >= near * near)) << i
        left, right = xs * ay - ys * ax, bx * ys - by * xs
        behind = (left > 0.0) & (right > 0.0) & (left + right > chord * (1 + 1e-6))
        surely |= bits(behind & (lanes(layout, SLOT, i) != body)) << i
    return maybe, surely
