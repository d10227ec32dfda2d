"""Batched questions about a space's shapes, as of its last refresh.

`agent_slots` holds the body of each item's agent. An item's own body and its agent's never block, and clutter
is judged by the agent's size, or by the viewer's where a thing looks. `partners` pairs each item with a row of
another table, or with -1, which gives NaN.
"""

import math
from collections.abc import Callable, Iterator
from typing import Any, Literal, NamedTuple

import numpy as np

from eqs.base.checks import Point
from eqs.base.compiled import Floats, Ints, Matrix
from eqs.base.tables import MOST_PER_AGENT, SPOT, SpotTable, moved, refuse_excess
from eqs.base.threads import THREADS, together
from eqs.geometry import floors, overlaps, rays
from eqs.geometry.bitsets import BITS, LAYOUT
from eqs.geometry.cores import Core, build_probe, probe_for_all
from eqs.geometry.cover_candidates import CoverSizes, cover_candidates
from eqs.geometry.physics import Physics
from eqs.geometry.probes import OwnShapes
from eqs.geometry.tables import BLOCKING, Blocking, Blockings, Probe, Scratch, passes_filter, signed, sink_of

Purpose = Literal["sight", "solid"]
ShapeFilter = tuple[int, int, int]
"""A group, categories and a mask."""
Kit = tuple[Blockings, Matrix, Probe]
"""What never changes: the filters for sight and for solids, and one thread's scratch but for its room to gather."""

MANY = 20_000
"""From this many items, threads share a measure. With fewer, waking them costs more than it saves."""
_NO_MASKS = np.empty(0, np.int64)
_SQUARE = (Core(((0, 0), (1, 0), (1, 1), (0, 1)), 0),)


class Figure(NamedTuple):
    """A shape as it lies in the world, for drawing."""

    core: Core
    shape: Any
    body: Any
    blocks_sight: bool  # By the world's filter, for an agent to which it is no clutter.
    solid: bool
    actor: bool
    one_way: bool


class Geometry:
    def __init__(self, physics: Physics, sight: ShapeFilter, solid: ShapeFilter) -> None:
        self.physics = physics
        self._filters = {"sight": sight, "solid": solid}
        self._blockings: dict[object, Blocking] = {}
        self.kit: Kit = np.array([self.blocking("sight"), self.blocking("solid")], BLOCKING), *_scratch()[1:]
        self._spares: list[tuple[Matrix, Probe]] = []
        self._colliding: dict[object, tuple[Core, ...]] = {}
        self._edits = -1
        self._own_shapes = OwnShapes()

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_edits": -1}  # A copy of the space counts anew.

    @property
    def sink(self) -> float:
        return sink_of(self.physics.slop)

    def blocking(
        self, purpose: Purpose, layers: int | None = None, actors: bool = False, platforms: bool = False
    ) -> Blocking:
        """The world's filter for sight or for walking, with `layers` in place of its mask."""
        key = purpose, layers, actors, platforms
        if key not in self._blockings:
            group, categories, mask = self._filters[purpose]
            mask = mask if layers is None else layers
            self._blockings[key] = Blocking(signed(group), categories, mask, int(actors), int(platforms))
        return self._blockings[key]

    def scratch(self) -> Scratch:
        _, layout, strip = self.kit
        return self.physics.shapes.found, layout, strip

    def scratches(self) -> list[Scratch]:
        """One for each thread."""
        self._spares = self._spares or [_scratch()[1:] for _ in range(THREADS - 1)]
        return [self.scratch(), *((np.empty_like(self.physics.shapes.found), *rest) for rest in self._spares)]

    def colliding(self, slot: int, layers: int | None = None) -> tuple[Core, ...]:
        """A body's shapes that can collide with solid scenery, in its own frame; or all, if none can."""
        shapes = self.physics.shapes
        body = shapes.bodies[slot]
        if len(body.rows) < 2:
            return body.outline
        if self._edits != shapes.edits:
            self._colliding, self._edits = {}, shapes.edits
        if (slot, layers) not in self._colliding:
            solid, rows = (
                self.blocking("solid", layers, platforms=True),
                zip(body.rows, body.outline, strict=True),
            )
            cores = tuple(core for row, core in rows if overlaps.collides(shapes.level, row, solid))
            self._colliding[slot, layers] = cores or body.outline
        return self._colliding[slot, layers]

    def own_shapes(self, agent_slots: list[int]) -> Probe:
        """Each agent's `colliding` shapes, turned as its body is."""
        return self._own_shapes.probe(self.physics.shapes, agent_slots, self.colliding)

    def fits(
        self, items: SpotTable, agent_slots: Ints, probe: Probe, blocking: Blocking, masks: Ints = _NO_MASKS
    ) -> Floats:
        """1 where the probe would overlap nothing, or only as a body at rest does. `masks` are agents' own, by slot."""
        return self._measure(overlaps.fits, items, agent_slots, blocking, masks, probe, self.sink)

    def buried(self, items: SpotTable, agent_slots: Ints) -> Floats:
        """1 for each point, but no thing, that is in or on solid scenery."""
        return self._measure(overlaps.buried, items, agent_slots, self.blocking("solid"))

    def nearest(self, items: SpotTable, agent_slots: Ints, within: float, blocking: Blocking) -> Floats:
        """The distance to the nearest scenery: 0 inside it, at most `within`, and NaN in place of infinity."""
        return self._measure(overlaps.nearest, items, agent_slots, blocking, within)

    def any_sees(
        self, items: SpotTable, eyes: SpotTable, agent_slots: Ints, blocking: Blocking, width: float
    ) -> Floats:
        """1 where one of its agent's eyes `sees` the item. NaN without an eye, or if the item is `buried`."""
        solid = self.blocking("solid")
        return self._measure(rays.any_sees, items, agent_slots, blocking, solid, eyes, width)

    def sees(
        self,
        items: SpotTable,
        eyes: SpotTable,
        partners: Ints,
        agent_slots: Ints,
        blocking: Blocking,
        width: float = 0.0,
    ) -> Floats:
        """1 where a strip of that width from the eye to the item touches nothing."""
        shapes, out = self.physics.shapes, np.empty(len(items))
        rays.sees(shapes.level, items, agent_slots, blocking, eyes, partners, width, self.scratch(), out)
        return out

    def exposures(
        self,
        items: SpotTable,
        eyes: SpotTable,
        partners: Ints,
        agent_slots: Ints,
        blocking: Blocking,
        radius: float,
        lines: int,
    ) -> Floats:
        """The share of a body's width at each item that its eye sees, by that many `lines`."""
        level, out = self.physics.shapes.level, np.empty(len(items))
        rays.exposures(
            level, items, agent_slots, blocking, eyes, partners, radius, lines, self.scratch(), out
        )
        return out

    def cast(
        self, items: SpotTable, ends: SpotTable, partners: Ints, agent_slots: Ints, blocking: Blocking
    ) -> Floats:
        """How far from each item the line to its end first touches scenery; infinite if it never does."""
        shapes, out = self.physics.shapes, np.empty(len(items))
        rays.cast(shapes.level, items, agent_slots, blocking, ends, partners, shapes.found, out)
        return out

    def rest(
        self,
        items: SpotTable,
        agents: SpotTable,
        agent_slots: Ints,
        blocking: Blocking,
        down: Point,
        drop: float,
        height: float | None,
    ) -> Floats:
        """How far down (negative: up) each item must move to stand on a floor; NaN if there is none."""
        shapes, out = self.physics.shapes, np.empty(len(items))
        probe = self.own_shapes(agent_slots.tolist()) if height is None else probe_for_all(())
        sizes = -down[0], -down[1], drop, math.nan if height is None else height
        floors.rest(shapes.level, blocking, items, agent_slots, agents, probe, *sizes, shapes.found, out)
        return out

    def cover_candidates(
        self, centres: SpotTable, threats: SpotTable, agent_slots: Ints, sizes: CoverSizes, blocking: Blocking
    ) -> SpotTable:
        """Points off each shape's sides that face away from a threat, whatever else is there.

        `index` ranks them: where two crowd each other, the lower is the better.
        """
        level, found = self.physics.shapes.level, self.physics.shapes.found
        room = 128 * len(centres)
        while True:
            out, tallies = np.empty(room, SPOT), np.array([0, MOST_PER_AGENT])
            steps = cover_candidates(
                level,
                blocking,
                centres,
                agent_slots,
                threats,
                sizes,
                found,
                np.empty_like(found),
                tallies,
                out,
            )
            refuse_excess(f"CoverSpots with spacing={sizes.spacing!r}", steps, tallies[0])
            if tallies[0] <= room:
                return out[: tallies[0]]
            room = tallies[0]

    def touching(self, slots: list[int]) -> Iterator[tuple[int, int]]:
        """Pairs of slots: one of these bodies, and one that it touches. Several shapes may repeat a pair."""
        shapes = self.physics.shapes
        rows = np.array([row for slot in slots for row in shapes.bodies[slot].rows], np.int64)
        pairs = np.empty(8 * len(rows), np.int64)
        while (needed := 2 * overlaps.touching(shapes.level, rows, shapes.found, pairs)) > len(pairs):
            pairs = np.empty(needed, np.int64)
        return zip(pairs[:needed:2].tolist(), pairs[1:needed:2].tolist(), strict=True)

    def figures(self, low: Point, high: Point) -> list[Figure]:
        """Every shape but the sensors whose box meets the box between these corners."""
        shapes = self.physics.shapes.level.shapes
        across = (shapes["x0"] <= high[0]) & (shapes["x1"] >= low[0]) & (shapes["x0"] <= shapes["x1"])
        rows = np.flatnonzero(across & (shapes["y0"] <= high[1]) & (shapes["y1"] >= low[1]))
        return list(map(self.figure, rows.tolist()))

    def figure(self, row: int) -> Figure:
        shapes = self.physics.shapes
        shape = dict(zip(shapes.level.shapes.dtype.names or (), shapes.level.shapes.item(row), strict=True))
        corners = shapes.level.corners[shape["first"] : shape["first"] + shape["count"]].tolist()
        core, actor = Core(tuple(corner[:2] for corner in corners), shape["radius"]), bool(shape["actor"])
        sight, solid = (
            shape["bulk"] >= 0 and passes_filter(blocking, shape["group"], shape["categories"], shape["mask"])
            for blocking in (self.blocking("sight"), self.blocking("solid"))
        )
        body, one_way = shapes.bodies[shape["body"]].source, bool(shape["one_way"])
        return Figure(
            core, shapes.sources[row], body, sight and not (actor or one_way), solid, actor, one_way
        )

    def blocker(
        self, eye: SpotTable, item: SpotTable, agent_slot: int, blocking: Blocking, width: float
    ) -> Figure | None:
        """For tables of one row: the shape nearest the eye of those that make `sees` answer 0."""
        # Shorten the line by halving until it is only just blocked: what blocks it then is the first.
        agent_slots, partners = np.array([agent_slot]), np.zeros(1, np.int64)
        dx, dy = eye["x"] - item["x"], eye["y"] - item["y"]
        level, out = self.physics.shapes.level, np.empty(1)
        first, back, blocked, clear = -1, 0.0, 0.0, 1.0
        while clear - blocked > 1e-6:
            end = moved(item, dx * back, dy * back)
            if (
                row := rays.sees(level, end, agent_slots, blocking, eye, partners, width, self.scratch(), out)
            ) < 0:
                clear = back
            else:
                first, blocked = row, back
            back = (blocked + clear) / 2
        return None if first < 0 else self.figure(first)

    def _measure(self, kernel: Callable[..., None], items: SpotTable, *arguments: object) -> Floats:
        """Run a kernel that gives each item a number. No item's depends on another's, so threads change none."""
        shapes, out = self.physics.shapes, np.empty(len(items))
        if len(items) < MANY:
            kernel(shapes.level, items, *arguments, self.scratch(), out)
            return out
        parts = zip(
            np.array_split(items, THREADS), self.scratches(), np.array_split(out, THREADS), strict=True
        )
        together(kernel, [(shapes.level, part, *arguments, scratch, into) for part, scratch, into in parts])
        return out


def _scratch() -> Scratch:
    return np.empty(0, np.int64), np.zeros((len(LAYOUT), BITS)), build_probe([_SQUARE], [0])
