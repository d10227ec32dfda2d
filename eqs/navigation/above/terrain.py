"""The level as it stands in each kind of walker's way, and the memory that searches share."""

import math
from collections.abc import Hashable
from functools import cached_property
from itertools import filterfalse
from typing import Any

import numpy as np

from eqs.base.compiled import LANES, Matrix
from eqs.base.tolerance import FAR
from eqs.geometry.cores import Core, build_probe, hull, reach
from eqs.geometry.geometry import Geometry
from eqs.geometry.shapes import ShapeSet
from eqs.geometry.tables import BOX, CORNER, Level, Probe, clutter_bound
from eqs.navigation.above.atlas import Atlas
from eqs.navigation.above.obstacles import crossings
from eqs.navigation.above.tables import OBSTACLE, SHORTLIST, Ground, Near
from eqs.navigation.above.workspace import Spares
from eqs.navigation.changes import ChangeLog, ChangeLogs, is_scenery, keep_recent
from eqs.navigation.trip import Walker

MOST_KEPT = 16
"""Terrains of each sort: those that walkers share, and those that are special to some walker's doors or goal."""

_MOST_LISTED = 64  # With more, the index is as quick.
_BERTH = 0.01
"""How far routes keep off forbidden zones, in radii. Nobody can walk round a tip that has no width at all."""
_ORIGIN = ((0.0, 0.0),)
_SIDES = 32  # Of the polygon that stands for a round part of an outline.

Zones = tuple[Core, ...]
"""Shapes that the walker's centre may not enter."""


class Terrain:
    """What searches need for one kind of walker. Only a cache: a new one gives the same answers."""

    def __init__(self, ground: Ground, log: ChangeLog) -> None:
        self.ground = ground
        self.atlas = Atlas(log)
        self.revision = -1


class Terrains:
    def __init__(self, geometry: Geometry, logs: ChangeLogs) -> None:
        self.geometry = geometry
        self.spares = Spares()
        self._shared: dict[Hashable, Terrain] = {}
        self._special: dict[Hashable, Terrain] = {}
        self._logs = logs
        self._near = _near(0, 0)
        self._last: tuple[object, Terrain] | None = None  # Most searches are for the same as the one before.

    @cached_property
    def shapes(self) -> ShapeSet:
        return self.geometry.physics.shapes

    def of(self, walker: Walker, zones: Zones = ()) -> Terrain:
        """As of the last refresh."""
        shapes, slop = self.shapes, self.geometry.physics.slop
        asked = shapes.revision, slop, walker, zones
        if self._last and self._last[0] == asked:
            return self._last[1]
        exceptions = [slot for slot in walker.ignore if is_scenery(shapes, slot, walker.size)]
        actors = walker.around and [
            slot for slot in walker.around if slot not in walker.ignore and self._is_actor(slot)
        ]
        key: Hashable = walker.radius, walker.size, walker.layers, walker.outline, slop
        kept = self._shared
        if exceptions or walker.doors or actors or zones or walker.barred:
            exceptions = sorted({*exceptions, *actors})
            key = key, tuple(exceptions), walker.doors, bool(actors), walker.berth, zones, walker.barred
            kept = self._special
        if not (terrain := kept.pop(key, None)):
            # Open doors count too, so that one terrain serves however they swing.
            doors = filterfalse(self._is_actor, walker.doors) if actors else walker.doors
            exceptions = sorted({*exceptions, *doors})
            terrain = Terrain(
                self._ground(walker, exceptions, bool(actors), zones), self._logs.of(walker.size)
            )
        keep_recent(kept, key, terrain, MOST_KEPT)
        if terrain.revision != shapes.revision:
            if actors and terrain.revision >= 0:  # No log follows them.
                terrain.atlas = Atlas(terrain.atlas.log)
            terrain.atlas.log.follow(shapes)
            terrain.revision = shapes.revision
            if terrain.ground.level is not shapes.level:
                near = self._room_for(shapes.level, terrain.ground.probe)
                terrain.ground = terrain.ground._replace(level=shapes.level, near=near)
        self._last = asked, terrain
        return terrain

    def crossings(self, points: Matrix, walker: Walker, zones: Zones = ()) -> list[list[float]]:
        """The body, and where along the points it begins and ends, of each overlap that is deeper than a rest."""
        ground, out = self.of(walker, zones).ground, np.empty((32, 3))
        while (count := crossings(ground, np.ascontiguousarray(points), ground.sink, out)) > len(out):
            out = np.empty((8 * len(out), 3))
        found: list[list[float]] = out[:count].tolist()
        return found

    def _is_actor(self, slot: int) -> bool:
        body = self.shapes.bodies.get(slot)
        return body is not None and body.role == (True, None)

    def _ground(self, walker: Walker, exceptions: list[int], actors: bool, zones: Zones) -> Ground:
        geometry, level = self.geometry, self.shapes.level
        outline = _one_core(walker.outline) if walker.outline else Core(_ORIGIN, min(walker.radius, FAR))
        mirrored = Core(tuple((-x, -y) for x, y in outline.corners), outline.radius)
        probe = build_probe([(outline,), (mirrored, Core(_ORIGIN, _BERTH * reach([outline])), *zones)], [0])
        depth = _depth(outline, probe)
        # `Clearance` lets this overlap pass. A walker of no size may touch, and one far smaller than the slop too.
        sink = min(geometry.sink, depth / 2) if depth else math.inf
        give = math.inf if depth <= geometry.physics.slop / 10 else sink
        return Ground(
            level=level,
            near=self._room_for(level, probe),
            blocking=geometry.blocking("solid", walker.layers, actors, bool(walker.barred)),
            clutter=clutter_bound(walker.size),
            exceptions=np.array(exceptions, np.int64),
            barred=np.array(walker.barred, np.int64),
            probe=probe,
            reach=reach([outline]) + walker.berth * actors,
            berth=walker.berth * actors,
            depth=depth,
            sink=sink,
            give=give,
        )

    def _room_for(self, level: Level, probe: Probe) -> Near:
        shapes = len(level.shapes) + len(probe.shapes)
        corners = (
            len(level.corners) + len(probe.corners) + shapes * (int(probe.shapes["count"][0]) // 2 * 2 + 1)
        )
        if shapes > len(self._near.shapes) or corners > len(self._near.corners):
            self._near = _near(
                max(shapes + 64, len(self._near.shapes)), max(corners + 512, len(self._near.corners))
            )
        return self._near

    def __reduce__(self) -> tuple[Any, ...]:
        return Terrains, (self.geometry, self._logs)


def _near(shapes: int, corners: int) -> Near:
    return Near(
        np.empty(shapes, OBSTACLE),
        np.empty(corners, CORNER),
        np.zeros((len(BOX), shapes + LANES)),
        np.empty(shapes, np.int64),
        np.empty(4 * corners),
        np.array([(math.inf, 0, 0, 0, 0)], SHORTLIST),
        np.empty(_MOST_LISTED, np.int64),
        np.zeros((len(BOX), _MOST_LISTED)),
    )


def _one_core(cores: tuple[Core, ...]) -> Core:
    """One convex shape that holds them all."""
    radius, points = min(core.radius for core in cores), []
    for core in cores:
        out = (core.radius - radius) / math.cos(math.pi / _SIDES)
        angles = [(k + 0.5) * math.tau / _SIDES for k in range(_SIDES if out else 1)]
        points += [(x + out * math.cos(a), y + out * math.sin(a)) for x, y in core.corners for a in angles]
    corners = hull(points)
    if radius:
        return Core(corners, radius)
    # Seams are found by their equal radii, so it gets a sliver of one, and shrinks to fit where it just did.
    (mid_x, mid_y), share = np.mean(corners, axis=0).tolist(), 1e-6
    shrunk = tuple((x + (mid_x - x) * share, y + (mid_y - y) * share) for x, y in corners)
    return Core(shrunk, reach(cores) * share / 10)


def _depth(outline: Core, probe: Probe) -> float:
    """How deep the middle of an outline lies in it."""
    if len(outline.corners) < 3:
        return outline.radius
    (x, y), edges = np.mean(outline.corners, axis=0), probe.corners[: len(outline.corners)]
    return float(((edges["x"] - x) * edges["nx"] + (edges["y"] - y) * edges["ny"]).min() + outline.radius)
