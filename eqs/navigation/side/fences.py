"""Forbidden shapes as obstacles, so that routes can jump them."""

import functools
import math
from itertools import product

import numpy as np

from eqs.base.checks import Point
from eqs.base.compiled import Matrix, Row
from eqs.geometry.cores import Core, hull
from eqs.navigation.pricing import zone_prices
from eqs.navigation.side.build import unframed
from eqs.navigation.trip import Prices, Trip

_SIZES = ["left", "right", "foot", "head", "margin", "touch", "jump", "step"]


def fences_for(trip: Trip, prices: Prices, build: Row, roomy: bool) -> tuple[Core, ...]:
    """What a walker's position must stay out of: for its feet to miss each forbidden shape, or if it is `roomy`, its
    whole body. A fence leaves room for the start and for a lone goal, and there is none round a start inside."""
    up = build[["up_x", "up_y"]].item()
    left, right, foot, head, margin, touch, jump, step = build[_SIZES].item()
    # Feet on the floor are on a shape that is flush with it, and a route's legs run a little under its arcs.
    feet = max(foot + 20 * touch, jump / 32)
    bodies = [((-right - gap, left + gap), (-max(head, 0.0), feet)) for gap in (margin, 0.0) if roomy]
    outlines = [
        tuple(map(tuple, unframed(np.array(list(product(*sides))), up).tolist()))
        for sides in (*bodies, ((0.0,), (0.0, feet)))
    ]
    lone = trip.goals[["x", "y"]].tolist() if len(trip.goals) == 1 else []
    # An origin at the feet sinks into the floor, and so out of the bottom of a shape that stands on that.
    lifted = np.add(trip.start, np.multiply(up, max(step - foot, 0.0)))
    ends = np.array([trip.start, lifted, *lone], np.float64)
    zones = [zone for zone, weight in prices.zones() if weight == math.inf]
    fences = [_grown(zone, outlines[0]) for zone in zones]
    if not _holds(fences, ends):
        return tuple(fences)
    for outline in outlines[1:]:
        fences = [
            _grown(zone, outline) if _holds([fence], ends) else fence
            for zone, fence in zip(zones, fences, strict=True)
        ]
    return tuple(fence for fence in fences if not _holds([fence], ends[:2]))


@functools.lru_cache(maxsize=4096)
def _grown(zone: Core, offsets: tuple[Point, ...]) -> Core:
    return Core(hull((x + dx, y + dy) for x, y in zone.corners for dx, dy in offsets), zone.radius)


def _holds(fences: list[Core], points: Matrix) -> bool:
    return bool(fences) and bool(zone_prices(tuple((fence, 1.0) for fence in fences), points).any())
