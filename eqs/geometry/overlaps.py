"""Overlaps and nearest distances for batches of items."""

import math

import numpy as np

from eqs.base.compiled import (
    LANES,
    Floats,
    Ints,
    Matrix,
    Row,
    bits,
    inner,
    kernel,
    lanes,
    lowest_bit,
    put_lanes,
    spread,
    threaded_kernel,
    where,
)
from eqs.base.tables import SpotTable
from eqs.base.tolerance import ALIKE, FAR, rounding
from eqs.geometry.bitsets import (
    BEST,
    BITS,
    GUESS,
    SLOT,
    X,
    Y,
    box_distance_squared,
    gather_chunk,
    load,
    near_box,
    next_span,
)
from eqs.geometry.convex import gap, point_distance, separation
from eqs.geometry.index import extent, gather, meets, sweep
from eqs.geometry.tables import (
    Blocking,
    Corners,
    Level,
    Probe,
    Scratch,
    blocks,
    clutter_bound,
    passes_filter,
    probe_of,
    with_mask,
)

NUDGE = 2.0
"""How far a shape may be from where it is wholly free, in the depths that it may sink."""
_NUDGES = 8


@inner
def _inner_radius(shape: Row, corners: Corners) -> float:
    """How deep the middle of a shape's corners lies."""
    x = y = 0.0
    for k in range(shape.first, shape.first + shape.count):
        x, y = x + corners[k].x, y + corners[k].y
    return -point_distance(shape, corners, x / shape.count, y / shape.count)


@inner
def _deepest(
    level: Level, found: Ints, probe: Probe, owner: int, skip: int, x: float, y: float
) -> tuple[float, float, float]:
    """With the probe at (x, y): how deep it lies in the scenery, and the way out of the deepest overlap."""
    low, high, reach = probe_of(probe, owner)
    deepest = out_x = out_y = 0.0
    for row in found:
        shape = level.shapes[row]
        if shape.actor or shape.body == skip or not meets(shape, (x, y, 0.0, 0.0, reach, reach)):
            continue
        for own in probe.shapes[low:high]:
            distance, nx, ny = separation(shape, level.corners, own, probe.corners, x, y)
            # Ties go by the direction, so that the order of the shapes has no say.
            if (-distance - shape.skin, nx, ny) > (deepest, out_x, out_y):
                deepest, out_x, out_y = -distance - shape.skin, nx, ny
    return deepest, out_x, out_y


@inner
def comes_free(
    level: Level, found: Ints, probe: Probe, owner: int, skip: int, x: float, y: float, sink: float
) -> bool:
    """Whether a nudge frees an agent's probe from the scenery found. It frees one that rests in a corner,
    but not one that is wedged in a gap. The body `skip` does not count."""
    most, noise = NUDGE * sink, 100 * ALIKE * probe_of(probe, owner)[2]
    dx = dy = last_x = last_y = 0.0
    for _ in range(_NUDGES):
        depth, nx, ny = _deepest(level, found, probe, owner, skip, x + dx, y + dy)
        if depth <= noise:
            return True
        # Slide along the last surface, rather than back into it.
        against = min(nx * last_x + ny * last_y, 0.0)
        if against < ALIKE - 1:
            return False
        step = depth / (1 - against * against)
        dx, dy = dx + (nx - against * last_x) * step, dy + (ny - against * last_y) * step
        if dx * dx + dy * dy > most * most:
            return False
        last_x, last_y = nx, ny
    return False


@inner
def find_fits(
    level: Level,
    items: SpotTable,
    agent_slots: Ints,
    solid: Blocking,
    masks: Ints,
    probe: Probe,
    sink: float,
    scratch: Scratch,
    out: Floats,
) -> None:
    """A probe may overlap by `sink`, or by half its inner radius if that is less, but not be wedged in a gap.

    `masks` is empty, or holds by slot each agent's own mask or -1.
    """
    (found, layout, _), first, span = scratch, 0, BITS
    while first < len(items):
        low, high, reach = probe_of(probe, items[first].owner)
        end, agent = min(first + span, len(items)), agent_slots[items[first].owner]
        blocking = with_mask(solid, masks[agent] if 0 <= agent < len(masks) else -1, solid.actors)
        margin = reach + NUDGE * min(sink, reach / 2)
        end, count = gather_chunk(
            level, blocking, items, first, end, agent, margin, math.nan, math.nan, found
        )
        clear, sunk, give = load(layout, items, first, end, 0.0, 0.0), 0, 0.0
        for own in probe.shapes[low:high]:
            allowed = min(sink, _inner_radius(own, probe.corners) / 2)
            give = max(give, allowed)
            for k in range(count):
                shape = level.shapes[found[k]]
                suspects = clear & near_box(layout, end - first, shape, reach)
                while suspects:
                    item, bit = items[first + lowest_bit(suspects)], suspects & -suspects
                    depth = -gap(shape, level.corners, own, probe.corners, item.x, item.y)
                    if depth > ALIKE * reach + shape.skin and shape.body != item.slot:
                        sunk |= bit
                        clear ^= bit if depth > allowed + ALIKE * reach + shape.skin else 0
                    suspects ^= bit
        for i in range(first, end):
            out[i] = (clear >> (i - first)) & 1
            if ((clear & sunk) >> (i - first)) & 1:
                item = items[i]
                out[i] = comes_free(
                    level, found[:count], probe, int(item.owner), int(item.slot), item.x, item.y, give
                )
        first, span = end, next_span(first, end)


@inner
def shields(probe: Probe, owner: int) -> bool:
    """Whether an agent's probe holds its own origin so deep that, where it fits, that point is not buried."""
    low, high, _ = probe_of(probe, owner)
    deep = False
    for own in probe.shapes[low:high]:
        deep |= -point_distance(own, probe.corners, 0.0, 0.0) > 0.75 * max(
            _inner_radius(own, probe.corners), 1e-6
        )
    return deep


@threaded_kernel
def fits(
    level: Level,
    items: SpotTable,
    agent_slots: Ints,
    solid: Blocking,
    masks: Ints,
    probe: Probe,
    sink: float,
    scratch: Scratch,
    out: Floats,
) -> None:
    find_fits(level, items, agent_slots, solid, masks, probe, sink, scratch, out)


@inner
def unburied(
    level: Level,
    solid: Blocking,
    items: SpotTable,
    agent: int,
    first: int,
    end: int,
    found: Ints,
    layout: Matrix,
) -> tuple[int, int]:
    """Where a chunk of items ends, and which of them are not points in or on a shape."""
    end, count = gather_chunk(level, solid, items, first, end, agent, 0.0, math.nan, math.nan, found)
    free = load(layout, items, first, end, 0.0, 0.0)
    for k in range(count):
        shape = level.shapes[found[k]]
        suspects = free & near_box(layout, end - first, shape, 0.0)
        while suspects:
            item = items[first + lowest_bit(suspects)]
            if item.slot < 0 and point_distance(shape, level.corners, item.x, item.y) <= shape.skin:
                free ^= suspects & -suspects
            suspects &= suspects - 1
    return end, free


@threaded_kernel
def buried(
    level: Level, items: SpotTable, agent_slots: Ints, solid: Blocking, scratch: Scratch, out: Floats
) -> None:
    (found, layout, _), first, span = scratch, 0, BITS
    while first < len(items):
        end, agent = min(first + span, len(items)), agent_slots[items[first].owner]
        end, free = unburied(level, solid, items, agent, first, end, found, layout)
        for i in range(first, end):
            out[i] = 1 - ((free >> (i - first)) & 1)
        first, span = end, next_span(first, end)


@kernel
def inside(probe: Probe, x: float, y: float, items: SpotTable, out: Floats) -> None:
    """1 for the items in or on the probe's one shape, moved by (x, y)."""
    shape = probe.shapes[0]
    slack = rounding(x, y) + rounding(shape.x0, shape.y0) + rounding(shape.x1, shape.y1)
    for i in range(len(items)):
        out[i] = point_distance(shape, probe.corners, items[i].x - x, items[i].y - y) <= slack


@inner
def _apart_by(shape: Row, corners: Corners, layout: Matrix, i: int) -> float:
    distance = point_distance(shape, corners, layout[X, i], layout[Y, i])
    return distance if distance > shape.skin else 0.0


@inner
def _nearest_found(level: Level, layout: Matrix, count: int, found: Ints, within: float) -> None:
    """Put the distance from each item laid out to the nearest of the shapes in the row BEST.

    The shape with the nearest middle is measured first, which leaves few whose boxes are nearer still.
    """
    for i in range(0, count, LANES):
        xs, ys, slots = lanes(layout, X, i), lanes(layout, Y, i), lanes(layout, SLOT, i)
        least, guessed = spread(math.inf), spread(-1.0)
        for row in found:
            shape = level.shapes[np.uint64(row)]
            dx, dy = xs - (shape.x0 + shape.x1) / 2, ys - (shape.y0 + shape.y1) / 2
            squared = where(slots != shape.body, dx * dx + dy * dy, math.inf)
            least, guessed = min(least, squared), where(squared < least, row, guessed)
        put_lanes(layout, GUESS, i, guessed)
    for i in range(count):
        row, layout[BEST, i] = int(layout[GUESS, i]), within
        if row >= 0:
            layout[BEST, i] = min(within, _apart_by(level.shapes[row], level.corners, layout, i))
    for row in found:
        shape, suspects = level.shapes[row], 0
        for i in range(0, count, LANES):
            best, guessed = lanes(layout, BEST, i), lanes(layout, GUESS, i)
            others = (guessed != row) & (lanes(layout, SLOT, i) != shape.body)
            nearer = box_distance_squared(shape, lanes(layout, X, i), lanes(layout, Y, i)) < best * best
            suspects |= bits(nearer & others) << i
        suspects &= (2 << (count - 1)) - 1
        while suspects:
            i, suspects = lowest_bit(suspects), suspects & (suspects - 1)
            layout[BEST, i] = min(layout[BEST, i], _apart_by(shape, level.corners, layout, i))


@inner
def find_nearest(
    level: Level,
    items: SpotTable,
    agent_slots: Ints,
    blocking: Blocking,
    within: float,
    margin: float,
    scratch: Scratch,
    out: Floats,
) -> float:
    """Gathers within a guess, and again more widely if some item's nearest shape may lie beyond it.

    `margin` is the first guess, or NaN. Returns the last, which may serve the next call.
    """
    (found, layout, _), first, span = scratch, 0, BITS
    while first < len(items):
        farthest = extent(level, items[first].x, items[first].y)
        if margin != margin:
            margin = farthest / math.sqrt(len(level.shapes) + 1)  # About the spacing of the shapes.
        margin = min(margin, within)
        end, agent = min(first + span, len(items)), agent_slots[items[first].owner]
        end, count = gather_chunk(
            level, blocking, items, first, end, agent, margin, math.nan, math.nan, found
        )
        load(layout, items, first, end, 0.0, 0.0)
        _nearest_found(level, layout, end - first, found[:count], within)
        worst = 0.0
        for i in range(first, end):
            out[i] = layout[BEST, i - first]
            worst = max(worst, out[i])
            out[i] = out[i] if out[i] < math.inf else math.nan
        if worst <= margin or margin >= farthest:
            first, span = end, next_span(first, end)
            margin = min(1.25 * worst, 2 * farthest)
        else:
            span = end - first
            margin = min(worst, max(3 * margin, farthest / 1024))
    return margin


@threaded_kernel
def nearest(
    level: Level,
    items: SpotTable,
    agent_slots: Ints,
    blocking: Blocking,
    within: float,
    scratch: Scratch,
    out: Floats,
) -> None:
    find_nearest(level, items, agent_slots, blocking, within, math.nan, scratch, out)


@kernel
def touching(level: Level, rows: Ints, found: Ints, pairs: Ints) -> int:
    """Pairs of slots: the body of one of the `rows`, and one that this touches. Returns how many there are."""
    total = 0
    for i in range(len(rows)):
        own = level.shapes[rows[i]]
        if not own.x0 <= own.x1:
            continue
        x, y = (own.x0 + own.x1) / 2, (own.y0 + own.y1) / 2
        blocking = Blocking(own.group, own.categories, own.mask, 1, 1)
        swept = sweep(x, y, x, y, own.x1 - x, own.y1 - y)
        for k in range(gather(level, blocking, -FAR, own.body, swept, found, len(found))):
            shape = level.shapes[found[k]]
            if gap(shape, level.corners, own, level.corners, 0.0, 0.0) <= shape.skin + rounding(x, y):
                if 2 * total < len(pairs):
                    pairs[2 * total], pairs[2 * total + 1] = own.body, shape.body
                total += 1
    return total


@kernel
def collides(level: Level, row: int, solid: Blocking) -> bool:
    """Whether a shape's filter meets that of any solid scenery. On an empty level, whether it can meet any."""
    own = level.shapes[row]
    if own.categories == 0 or own.mask == 0:
        return False
    own_filter, empty = Blocking(own.group, own.categories, own.mask, 0, 0), True
    for shape in level.shapes:
        if shape.body != own.body and blocks(shape, solid, clutter_bound(level.sizes[own.body])):
            if passes_filter(own_filter, shape.group, shape.categories, shape.mask):
                return True
            empty = False
    return empty
