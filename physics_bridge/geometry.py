"""`eqs.world.protocols.Geometry`, answered by the kernels over a mirror."""

import math
from typing import NamedTuple

import numpy as np
from numpy import empty

from eqs.base.checks import Point
from eqs.base.compiled import Floats, Ints, Matrix, direct
from eqs.base.convex import Core
from eqs.base.spot_table import MOST_PER_AGENT, SPOT, SpotTable, moved, refuse_excess
from eqs.world.protocols import Blocking, Figure
from physics_bridge import figures, probes
from physics_bridge.kernels import floors, rays, room
from physics_bridge.kernels.chunks import Probe
from physics_bridge.kernels.lanes import LANES
from physics_bridge.kernels.skirt import Skirt, skirt
from physics_bridge.mirror import Mirror
from physics_bridge.threads import MANY, spread

_SQUARE = (Core(((0, 0), (1, 0), (1, 1), (0, 1)), 0),)


class _Room(NamedTuple):
    """What a kernel works in. Each thread needs its own."""

    found: Ints
    lanes: Matrix
    strip: Probe


class PymunkGeometry:
    def __init__(self, mirror: Mirror) -> None:
        self._mirror = mirror
        self._lanes = empty((2, LANES))
        self._strip = probes.build([_SQUARE], [0])

    def _new_room(self) -> _Room:
        return _Room(
            np.empty_like(self._mirror.found), np.empty_like(self._lanes), probes.build([_SQUARE], [0])
        )

    @property
    def gravity(self) -> Point:
        return self._mirror.space.gravity

    def fits(
        self,
        items: SpotTable,
        askers: Ints,
        core: Core | None,
        layers: int | None,
        actors: bool,
        own: _Room | None = None,
    ) -> Floats:
        if len(items) >= MANY and not own:
            return spread(self.fits, self._new_room, items, askers, core, layers, actors)
        mirror, out = self._mirror, empty(len(items))
        found, lanes, _ = own or (mirror.found, self._lanes, None)
        probe = probes.own_shapes(mirror, askers) if core is None else probes.probe_for_all((core,))
        rule = mirror.rules["solid", layers, actors]
        direct(room.fits)(mirror.scene, rule, items, askers, probe, mirror.sink, found, lanes, out)
        return out

    def unpair_buried(self, items: SpotTable, which: Ints, askers: Ints) -> None:
        mirror = self._mirror
        rule = mirror.rules["solid", None, False]
        direct(room.unpair_buried)(mirror.scene, rule, items, askers, mirror.found, self._lanes, which)

    def sees(
        self,
        items: SpotTable,
        eyes: SpotTable,
        which: Ints,
        askers: Ints,
        layers: int | None = None,
        width: float = 0.0,
        actors: bool = False,
    ) -> Floats:
        mirror, out = self._mirror, empty(len(items))
        rule, scene = mirror.rules["sight", layers, actors], mirror.scene
        direct(rays.sees)(
            scene, rule, items, askers, eyes, which, width, self._strip, mirror.found, self._lanes, out
        )
        return out

    def any_sees(
        self,
        items: SpotTable,
        eyes: SpotTable,
        askers: Ints,
        layers: int | None,
        width: float,
        actors: bool,
        own: _Room | None = None,
    ) -> Floats:
        if len(items) >= MANY and not own:
            return spread(self.any_sees, self._new_room, items, eyes, askers, layers, width, actors)
        mirror, out = self._mirror, empty(len(items))
        found, lanes, strip = own or (mirror.found, self._lanes, self._strip)
        rules = mirror.rules["sight", layers, actors], mirror.rules["solid", None, False]
        direct(rays.any_sees)(mirror.scene, rules, items, askers, eyes, width, strip, found, lanes, out)
        return out

    def nearest(
        self,
        items: SpotTable,
        askers: Ints,
        within: float,
        blocking: Blocking,
        layers: int | None,
        own: _Room | None = None,
    ) -> Floats:
        if len(items) >= MANY and not own:
            return spread(self.nearest, self._new_room, items, askers, within, blocking, layers)
        mirror, out = self._mirror, empty(len(items))
        rule, found = mirror.rules[blocking, layers, False], own.found if own else mirror.found
        direct(room.nearest)(mirror.scene, rule, items, askers, within, found, out)
        return out

    def cast(
        self,
        items: SpotTable,
        ends: SpotTable,
        which: Ints,
        askers: Ints,
        blocking: Blocking,
        layers: int | None,
    ) -> Floats:
        mirror, out = self._mirror, empty(len(items))
        direct(rays.cast)(
            mirror.scene, mirror.rules[blocking, layers, False], items, askers, ends, which, mirror.found, out
        )
        return out

    def rest(
        self,
        items: SpotTable,
        agents: SpotTable,
        which: Ints,
        askers: Ints,
        down: Point,
        drop: float,
        height: float | None,
        layers: int | None,
    ) -> Floats:
        mirror, out = self._mirror, empty(len(items))
        probe = probes.own_shapes(mirror, askers) if height is None else probes.probe_for_all(())
        stand = math.nan if height is None else height
        floors.rest(
            mirror.scene, mirror.rules["solid", layers, False], items, askers, agents, which, probe,
            -down[0], -down[1], drop, stand, self._mirror.found, out,
        )  # fmt: skip
        return out

    def skirt(
        self,
        centres: SpotTable,
        threats: SpotTable,
        askers: Ints,
        radius: float,
        offset: float,
        spacing: float,
        layers: int | None,
    ) -> SpotTable:
        scene, found, sizes = self._mirror.scene, self._mirror.found, Skirt(radius, offset, spacing)
        rule = self._mirror.rules["sight", layers, False]
        room_for = 256 * len(centres)
        while True:
            out, tallies = empty(room_for, SPOT), np.array([0, MOST_PER_AGENT], np.int64)
            steps = skirt(
                scene, rule, centres, askers, threats, sizes, found, np.empty_like(found), tallies, out
            )
            refuse_excess(f"CoverSpots with spacing={spacing!r}", steps, tallies[0])
            if tallies[0] <= room_for:
                return out[: tallies[0]]
            room_for = tallies[0]

    def touching(self, askers: Ints) -> list[list[int]]:
        by_slot = self._mirror.residents.by_slot
        owned = [
            (owner, row) for owner, slot in enumerate(askers.tolist()) for row in by_slot[slot].rows.values()
        ]
        rows = np.array([row for _, row in owned], np.int64)
        pairs = empty(8 * len(rows), np.int64)
        while (needed := 2 * room.touching(self._mirror.scene, rows, self._mirror.found, pairs)) > len(pairs):
            pairs = empty(needed, np.int64)
        touched: list[list[int]] = [[] for _ in range(len(askers))]
        for i, slot in pairs[:needed].reshape(-1, 2).tolist():
            if slot not in touched[owned[i][0]]:
                touched[owned[i][0]].append(slot)
        return touched

    def figures(self, low: Point, high: Point) -> list[Figure]:
        return [figures.figure(self._mirror, row) for row in figures.rows_in(self._mirror, low, high)]

    def blocker(
        self, eye: SpotTable, item: SpotTable, asker: int, layers: int | None, width: float, actors: bool
    ) -> Figure | None:
        # Shorten the line by halving until it is only just blocked: what blocks it then is the first.
        askers, which = np.array([asker]), np.zeros(1, np.int64)
        dx, dy = eye["x"] - item["x"], eye["y"] - item["y"]
        row, back, blocked, clear = None, 0.0, 0.0, 1.0
        while clear - blocked > 1e-6:
            if self.sees(moved(item, dx * back, dy * back), eye, which, askers, layers, width, actors)[0]:
                clear = back
            else:  # The kernel leaves its last blocker in front.
                row, blocked = int(self._mirror.found[0]), back
            back = (blocked + clear) / 2
        return None if row is None else figures.figure(self._mirror, row)
