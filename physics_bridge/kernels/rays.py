"""Sight lines and ray casts for batches of items."""

import math

from eqs.base.compiled import Floats, Ints, Record, inner, kernel
from eqs.base.spot_table import SpotTable
from eqs.base.tolerance import rounding
from physics_bridge.kernels.chunks import LONGEST, Probe, gather_chunk
from physics_bridge.kernels.convex import gap, ray_entry
from physics_bridge.kernels.tables import Corners, Rule, Scene
from physics_bridge.kernels.tree import meets, sweep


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
def _blocker(
    scene: Scene, eye: Record, item: Record, width: float, strip: Probe, found: Ints, count: int
) -> int:
    """Which of the found shapes is the first to block the way, or -1."""
    dx, dy = item.x - eye.x, item.y - eye.y
    slack = rounding(eye.x, eye.y) + rounding(item.x, item.y)
    swept = sweep(eye.x, eye.y, item.x, item.y, width / 2 + slack, width / 2 + slack)
    wide = width > 0 and abs(dx) + abs(dy) > slack
    if wide:
        _lay_strip(strip.corners, eye.x, eye.y, dx, dy, width)
    for k in range(count):
        shape = scene.shapes[found[k]]
        if meets(shape, swept) and shape.body != item.slot and shape.body != eye.slot:
            if wide:
                if gap(shape, scene.corners, strip.shapes[0], strip.corners, 0.0, 0.0) <= shape.skin + slack:
                    return k
            elif ray_entry(shape, scene.corners, shape.skin + slack, eye.x, eye.y, dx, dy) <= 1:
                return k
    return -1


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
    out: Floats,
) -> None:
    """`strip` is room for one shape of four corners."""
    first, span = 0, LONGEST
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
        end, count = gather_chunk(scene, rule, items, askers, first, end, width / 2, eye.x, eye.y, found)
        for i in range(first, end):
            out[i] = math.nan
            if which[i] >= 0:
                k = _blocker(scene, eye, items[i], width, strip, found, count)
                out[i] = k < 0
                if k > 0:  # A shape that hides one item is likely to hide the next.
                    found[0], found[k] = found[k], found[0]
        first, span = end, min(LONGEST, 4 * (end - first) + 8)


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
