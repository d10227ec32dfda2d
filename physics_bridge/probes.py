"""Shapes that are tried at an item, in the kernels' form."""

import functools
import math

import numpy as np

from eqs.base.compiled import Ints
from eqs.base.convex import Core
from physics_bridge.kernels.chunks import Probe
from physics_bridge.kernels.tables import CORNER, SHAPE
from physics_bridge.mirror import Mirror
from physics_bridge.mirror.cores import corner_rows, turned

Outline = tuple[Core, ...]


@functools.lru_cache(maxsize=64)
def probe_for_all(outline: Outline) -> Probe:
    return build([outline], [0])


def own_shapes(mirror: Mirror, askers: Ints) -> Probe:
    """Each agent's shapes, turned as its body is."""
    kinds: dict[Outline, int] = {}
    by_agent = []
    for slot, angle in zip(askers.tolist(), mirror.poses[askers, 2].tolist(), strict=True):
        outline = mirror.cores(slot) if math.isfinite(angle) else ()
        if angle:
            outline = tuple(turned(core, angle) for core in outline)
        by_agent.append(kinds.setdefault(outline, len(kinds)))
    return probe_for_all(*kinds) if len(kinds) == 1 else build(list(kinds), by_agent)


def build(outlines: list[Outline], kinds: list[int]) -> Probe:
    cores = [core for outline in outlines for core in outline]
    shapes = np.zeros(len(cores), SHAPE)
    if cores:
        xs, ys = ([[corner[axis] for corner in core.corners] for core in cores] for axis in (0, 1))
        shapes["radius"] = radii = np.array([core.radius for core in cores])
        shapes["count"] = counts = np.array([len(core.corners) for core in cores])
        shapes["first"] = counts.cumsum() - counts
        shapes["x0"], shapes["x1"] = list(map(min, xs)) - radii, list(map(max, xs)) + radii
        shapes["y0"], shapes["y1"] = list(map(min, ys)) - radii, list(map(max, ys)) + radii
    corners = np.array([row for core in cores for row in corner_rows(core)], CORNER)
    starts = np.cumsum([0, *map(len, outlines)], dtype=np.int64)
    return Probe(shapes, corners, starts, np.array(kinds, np.int64))
