"""Sight lines and ray casts for batches of items."""

import math

from eqs.base.compiled import Floats, Ints, Matrix, Record, inner, kernel, threaded_kernel
from eqs.base.spot_table import SpotTable, first_row
from eqs.base.tolerance import rounding
from physics_bridge.kernels.chunks import Probe, gather_chunk, next_span
from physics_bridge.kernels.convex import gap, ray_entry
from physics_bridge.kernels.lanes import LANES, load, lowest, near_shadow
from physics_bridge.kernels.room import unburied
from physics_bridge.kernels.tables import Corners, Rule, Scene

_SPARE = 1e3  # A shadow is drawn this much wider than rounding needs, as it must never miss an item.


@inner
def _lay_strip(corners: Corners, x: float, y: float, dx: float, dy: float, width: float) -> None:
    """Make four corners the rectangle of that width along (dx, dy) from (x, y)."""
    length = math.sqrt(dx * dx + dy * dy)
    nx, ny = dy / length, -dx / length
    x, y = x + nx * width / 2, y + ny * width / 2
    for k in range(4):
        corner = corners[k]
        corner.x, corner.y, corner.nx, corner.ny = x, y, nx, ny
        corner.length = width if k % 2 else length
        nx, ny = -ny, nx
        x, y = x + nx * corner.length, y + ny * corner.length


@inner
def _hides(shape: Record, corners: Corners, eye: Record, item: Record, width: float, strip: Probe) -> bool:
    dx, dy = item.x - eye.x, item.y - eye.y
    slack: float = shape.skin + rounding(eye.x, eye.y) + rounding(item.x, item.y)
    if width > 0 and abs(dx) + abs(dy) > slack:
        _lay_strip(strip.corners, eye.x, eye.y, dx, dy, width)
        return gap(shape, corners, strip.shapes[0], strip.corners, 0.0, 0.0) <= slack
    return ray_entry(shape, corners, slack, eye.x, eye.y, dx, dy) <= 1


@inner
def _in_view(
    scene: Scene,
    rule: Rule,
    items: SpotTable,
    askers: Ints,
    first: int,
    end: int,
    wanted: int,
    eye: Record,
    width: float,
    strip: Probe,
    found: Ints,
    lanes: Matrix,
) -> tuple[int, int]:
    """Where a chunk of items ends, and which of those that are `wanted` the eye sees."""
    end, count = gather_chunk(scene, rule, items, askers, first, end, width / 2, eye.x, eye.y, found)
    in_view = wanted & load(lanes, items, first, end, eye.x, eye.y)
    slack = 0.0
    for i in range(first, end):
        slack = max(slack, rounding(items[i].x, items[i].y))
    for k in range(count):
        shape = scene.shapes[found[k]]
        suspects = in_view if shape.body != eye.slot else 0
        if suspects & (suspects - 1):  # One item is sooner tested than a shadow is drawn.
            margin = width / 2 + _SPARE * (shape.skin + slack + rounding(eye.x, eye.y))
            suspects &= near_shadow(lanes, end - first, shape, scene.corners, eye, margin)
        while suspects:
            item = items[first + lowest(suspects)]
            if shape.body != item.slot and _hides(shape, scene.corners, eye, item, width, strip):
                in_view ^= suspects & -suspects
                found[0] = found[k]
            suspects &= suspects - 1
    return end, in_view


@kernel
def sees(
    scene: Scene,
    rule: Rule,
    items: SpotTable,
    askers: Ints,
    eyes: SpotTable,
    which: Ints,
    width: float,
    strip: Probe,
    found: Ints,
    lanes: Matrix,
    out: Floats,
) -> None:
    """`strip` is room for one shape of four corners. The last shape that hid an item is left in `found[0]`."""
    first, span = 0, LANES
    while first < len(items):
        row = which[first]
        if row < 0:
            out[first] = math.nan
            first += 1
            continue
        eye = eyes[row]
        end = first + 1
        while end < min(first + span, len(items)) and (which[end] == row or which[end] < 0):
            end += 1
        wanted = 0
        for i in range(first, end):
            wanted |= (which[i] >= 0) << (i - first)
        end, in_view = _in_view(
            scene, rule, items, askers, first, end, wanted, eye, width, strip, found, lanes
        )
        for i in range(first, end):
            out[i] = (in_view >> (i - first)) & 1 if which[i] >= 0 else math.nan
        first, span = end, next_span(first, end)


@threaded_kernel
def any_sees(
    scene: Scene,
    rules: tuple[Rule, Rule],
    items: SpotTable,
    askers: Ints,
    eyes: SpotTable,
    width: float,
    strip: Probe,
    found: Ints,
    lanes: Matrix,
    out: Floats,
) -> None:
    """Whether any of its agent's eyes sees each item; NaN without one, or in a solid. `rules` are sight and solid."""
    first, span = 0, LANES
    while first < len(items):
        owner = items[first].owner
        low, high = first_row(eyes, owner), first_row(eyes, owner + 1)
        end = min(first + span, len(items))
        end, hidden = unburied(scene, rules[1], items, askers, first, end, found, lanes)
        for i in range(first, end):
            out[i] = 1.0 if (hidden >> (i - first)) & 1 and high > low else math.nan
        for row in range(low, high):
            start, tried = first, LANES
            while start < end and hidden:
                wanted = hidden >> (start - first)
                stop, seen = _in_view(
                    scene,
                    rules[0],
                    items,
                    askers,
                    start,
                    min(start + tried, end),
                    wanted,
                    eyes[row],
                    width,
                    strip,
                    found,
                    lanes,
                )
                hidden ^= seen << (start - first)
                start, tried = stop, next_span(start, stop)
        for i in range(first, end):
            out[i] -= (hidden >> (i - first)) & 1
        first, span = end, next_span(first, end)


@kernel
def cast(
    scene: Scene,
    rule: Rule,
    items: SpotTable,
    askers: Ints,
    ends: SpotTable,
    which: Ints,
    found: Ints,
    out: Floats,
) -> None:
    for i in range(len(items)):
        out[i] = math.nan
        if which[i] < 0:
            continue
        item, end = items[i], ends[which[i]]
        dx, dy = end.x - item.x, end.y - item.y
        length = math.sqrt(dx * dx + dy * dy)
        out[i] = math.inf
        for k in range(gather_chunk(scene, rule, items, askers, i, i + 1, 0.0, end.x, end.y, found)[1]):
            shape = scene.shapes[found[k]]
            if shape.body != item.slot and shape.body != end.slot:
                slack = shape.skin + rounding(item.x, item.y) + rounding(end.x, end.y)
                entry = ray_entry(shape, scene.corners, slack, item.x, item.y, dx, dy)
                if entry <= 1:
                    out[i] = min(out[i], entry * length + slack if entry > 0 else 0.0)
