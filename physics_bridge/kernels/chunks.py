"""Neighbouring items share one walk of the index, then each is tested against the few shapes that it found."""

from typing import NamedTuple

from eqs.base.compiled import Ints, inner
from eqs.base.spot_table import SpotTable
from eqs.base.tolerance import rounding
from physics_bridge.kernels.lanes import LANES
from physics_bridge.kernels.tables import Corners, Rule, Scene, Shapes, clutter_bound
from physics_bridge.kernels.tree import gather, sweep

_MOST_SHAPES = 48


@inner
def gather_chunk(
    scene: Scene,
    rule: Rule,
    items: SpotTable,
    askers: Ints,
    first: int,
    end: int,
    margin: float,
    eye_x: float,
    eye_y: float,
    found: Ints,
) -> tuple[int, int]:
    """Gather for one agent's items, from `first` up to `end` or fewer if they are too far apart to share.

    It finds the shapes within `margin` of the items or, unless the eye is NaN, of the lines from it to them.
    Returns where the chunk ends, and how many shapes are in `found`.
    """
    owner = items[first].owner
    asker = askers[owner]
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
        count = gather(scene, rule, clutter_bound(scene.sizes[asker]), asker, swept, found, most)
        if count <= most:
            return last, count
        end = first + max((last - first) // 4, 1)


@inner
def next_span(first: int, end: int) -> int:
    """How many items to try after a chunk: few while they are scattered, to spare the walks that give up."""
    return min(LANES, 4 * (end - first) + 8)


class Probe(NamedTuple):
    """Shapes to try at each item, lying about the origin. Kind k is shapes[starts[k] : starts[k + 1]]."""

    shapes: Shapes
    corners: Corners
    starts: Ints
    kinds: Ints  # By agent; or just one, for all.


@inner
def probe_of(probe: Probe, owner: int) -> tuple[int, int, float]:
    """An agent's first and end rows in the probe's shapes, and the half-width of a square that holds them."""
    kind = probe.kinds[owner if len(probe.kinds) > 1 else 0]
    reach = 0.0
    for row in range(probe.starts[kind], probe.starts[kind + 1]):
        shape = probe.shapes[row]
        reach = max(max(reach, max(-shape.x0, shape.x1)), max(-shape.y0, shape.y1))
    return probe.starts[kind], probe.starts[kind + 1], reach
