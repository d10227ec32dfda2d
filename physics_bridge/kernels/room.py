"""Overlaps and nearest distances for batches of items."""

import math

from eqs.base.compiled import Floats, Ints, Matrix, Record, inner, kernel, threaded_kernel
from eqs.base.spot_table import SpotTable
from eqs.base.tolerance import ALIKE, FAR, rounding
from physics_bridge.kernels.chunks import Probe, gather_chunk, next_span, probe_of
from physics_bridge.kernels.convex import gap, point_distance
from physics_bridge.kernels.lanes import LANES, load, lowest, near_box
from physics_bridge.kernels.tables import Corners, Rule, Scene
from physics_bridge.kernels.tree import gather, sweep


@inner
def _inner_radius(shape: Record, corners: Corners) -> float:
    """How deep the middle of a shape's corners lies."""
    x = y = 0.0
    for k in range(shape.first, shape.first + shape.count):
        x, y = x + corners[k].x, y + corners[k].y
    return -point_distance(shape, corners, x / shape.count, y / shape.count)


@threaded_kernel
def fits(
    scene: Scene,
    rule: Rule,
    items: SpotTable,
    askers: Ints,
    probe: Probe,
    sink: float,
    found: Ints,
    lanes: Matrix,
    out: Floats,
) -> None:
    """1 where the probe overlaps nothing by more than `sink`, or than half its own inner radius."""
    first, span = 0, LANES
    while first < len(items):
        low, high, reach = probe_of(probe, items[first].owner)
        end = min(first + span, len(items))
        end, count = gather_chunk(scene, rule, items, askers, first, end, reach, math.nan, math.nan, found)
        clear = load(lanes, items, first, end, 0.0, 0.0)
        for row in range(low, high):
            own = probe.shapes[row]
            allowed = min(sink, _inner_radius(own, probe.corners) / 2) + ALIKE * reach
            for k in range(count):
                shape = scene.shapes[found[k]]
                suspects = clear & near_box(lanes, end - first, shape, reach)
                while suspects:
                    item = items[first + lowest(suspects)]
                    depth = -gap(shape, scene.corners, own, probe.corners, item.x, item.y)
                    if depth > allowed + shape.skin and shape.body != item.slot:
                        clear ^= suspects & -suspects
                    suspects &= suspects - 1
        for i in range(end - first):
            out[first + i] = (clear >> i) & 1
        first, span = end, next_span(first, end)


@inner
def unburied(
    scene: Scene, rule: Rule, items: SpotTable, askers: Ints, first: int, end: int, found: Ints, lanes: Matrix
) -> tuple[int, int]:
    """Where a chunk of items ends, and which of them are not points in or on a shape."""
    end, count = gather_chunk(scene, rule, items, askers, first, end, 0.0, math.nan, math.nan, found)
    free = load(lanes, items, first, end, 0.0, 0.0)
    for k in range(count):
        shape = scene.shapes[found[k]]
        suspects = free & near_box(lanes, end - first, shape, 0.0)
        while suspects:
            item = items[first + lowest(suspects)]
            if item.slot < 0 and point_distance(shape, scene.corners, item.x, item.y) <= shape.skin:
                free ^= suspects & -suspects
            suspects &= suspects - 1
    return end, free


@kernel
def unpair_buried(
    scene: Scene, rule: Rule, items: SpotTable, askers: Ints, found: Ints, lanes: Matrix, which: Ints
) -> None:
    first, span = 0, LANES
    while first < len(items):
        end, free = unburied(scene, rule, items, askers, first, min(first + span, len(items)), found, lanes)
        for i in range(first, end):
            which[i] = which[i] if (free >> (i - first)) & 1 else -1
        first, span = end, next_span(first, end)


@inner
def _box_distance_squared(box: Record, x: float, y: float) -> float:
    dx, dy = max(max(box.x0 - x, x - box.x1), 0.0), max(max(box.y0 - y, y - box.y1), 0.0)
    squared: float = dx * dx + dy * dy
    return squared


@inner
def _nearest_found(scene: Scene, item: Record, found: Ints, count: int, within: float) -> float:
    """Moves the nearest shape to the front, as it is likely to be the next item's too."""
    best, best_k = within, 0
    for k in range(count):
        shape = scene.shapes[found[k]]
        if _box_distance_squared(shape, item.x, item.y) < best * best and shape.body != item.slot:
            distance = point_distance(shape, scene.corners, item.x, item.y)
            if distance < best:
                best, best_k = distance if distance > shape.skin else 0.0, k
    if best_k:
        found[0], found[best_k] = found[best_k], found[0]
    return best


@inner
def _extent(scene: Scene, x: float, y: float) -> float:
    """The half-width of a square about the point that holds every shape."""
    extent = 0.0
    for root in (scene.still[1], scene.loose[1]):
        if root.x0 <= root.x1:
            extent = max(extent, max(max(x - root.x0, root.x1 - x), max(y - root.y0, root.y1 - y)))
    return extent


@threaded_kernel
def nearest(
    scene: Scene, rule: Rule, items: SpotTable, askers: Ints, within: float, found: Ints, out: Floats
) -> None:
    """Gathers within a guess, and again more widely if some item's nearest shape may lie beyond it."""
    first, span = 0, LANES
    margin = math.nan
    while first < len(items):
        extent = _extent(scene, items[first].x, items[first].y)
        if margin != margin:
            margin = extent / math.sqrt(len(scene.shapes) + 1)  # About the spacing of the shapes.
        margin = min(margin, within)
        end = min(first + span, len(items))
        end, count = gather_chunk(scene, rule, items, askers, first, end, margin, math.nan, math.nan, found)
        worst = 0.0
        for i in range(first, end):
            out[i] = _nearest_found(scene, items[i], found, count, within)
            worst = max(worst, out[i])
            out[i] = out[i] if out[i] < math.inf else math.nan
        if worst <= margin or margin >= extent:
            first, span = end, next_span(first, end)
            margin = min(1.25 * worst, 2 * extent)
        else:
            span = end - first
            margin = min(worst, max(3 * margin, extent / 1024))


@kernel
def touching(scene: Scene, rows: Ints, found: Ints, pairs: Ints) -> int:
    """Pairs of a number in `rows` and the slot of a body that its shape touches. Returns how many there are."""
    total = 0
    for i in range(len(rows)):
        own = scene.shapes[rows[i]]
        if not own.x0 <= own.x1:
            continue
        x, y = (own.x0 + own.x1) / 2, (own.y0 + own.y1) / 2
        rule = Rule(own.group, own.categories, own.mask, 1)
        swept = sweep(x, y, x, y, own.x1 - x, own.y1 - y)
        for k in range(gather(scene, rule, -FAR, own.body, swept, found, len(found))):
            shape = scene.shapes[found[k]]
            if gap(shape, scene.corners, own, scene.corners, 0.0, 0.0) <= shape.skin + rounding(x, y):
                if 2 * total < len(pairs):
                    pairs[2 * total], pairs[2 * total + 1] = i, shape.body
                total += 1
    return total
