"""Points that follow the scenery: along its outline, and on its floors."""

import numpy as np

from eqs.base import checks
from eqs.base.checks import Point
from eqs.base.compiled import Bools, Floats, Need, need
from eqs.base.tables import SpotTable, joined, moved
from eqs.base.tolerance import ALIKE
from eqs.geometry.cover_candidates import CoverSizes, thinned
from eqs.geometry.pairing import over_places
from eqs.navigation.side.chart import Chart
from eqs.parts.anchors import AnchorLike, Param, checked_anchor
from eqs.parts.batch import Batch, check_has_shapes
from eqs.parts.generators.generator import BuiltInGenerator, Generator, generated, still_holds
from eqs.parts.items import Items
from eqs.parts.params import optional_or_param, or_param
from eqs.things.walkers import walker_of

_ON_OUTLINE = 1 - 1e-5
_ON_FLOOR = 0.05  # Of the agent's size: a floor may settle by this much under a spot.


class CoverSpots(BuiltInGenerator):
    """Points along the scenery's outline that are hidden from at least one threat, by rising y and then x.

    Under gravity, and unless the agent flies, they are places for it to stand: at walls, and along floors.

    Args:
        threats: The anchor to hide from.
        around: The anchor near which to look.
        radius: How far from it to look.
        offset: How far off the scenery the points lie: a little more than the agent's radius.
        spacing: How far apart they lie along it.
        layers: A mask of categories, in place of that of the world's filter.

    >>> from eqs import Agent
    >>> from physics_bridge.testing import scene
    >>> room = scene("A.#..E")
    >>> CoverSpots(room.enemies, Agent, radius=4, offset=0.5, spacing=2).positions(room.agent).round(1).tolist()
    [[1.5, 0.5]]
    """

    def __init__(
        self,
        threats: AnchorLike,
        around: AnchorLike,
        radius: float | Param,
        offset: float | Param,
        spacing: float | Param,
        *,
        layers: int | None = None,
    ) -> None:
        self.threats = checked_anchor("threats", threats)
        self.around = checked_anchor("around", around)
        self.radius = or_param(checks.positive, "radius", radius)
        self.offset = or_param(checks.positive, "offset", offset)
        self.spacing = or_param(checks.positive, "spacing", spacing)
        self.layers = checks.layers(layers)
        need(Need.COVER_SPOTS)

    def _make(self, batch: Batch) -> SpotTable:
        centres, threats = batch.table(self.around), batch.eyes(self.threats)
        sizes, tables = CoverSizes(self.radius, self.offset, self.spacing), []
        for chart, theirs in self._charts(batch, centres):
            some = centres if theirs is None else centres.compress(theirs)
            tables.append(
                self._off_outline(batch, some, sizes)
                if chart is None
                else chart.spots_round(some, threats, sizes)
            )
        spots = tables[0] if len(tables) == 1 else joined(tables)
        return thinned(spots, self._seen(batch, spots), centres, self.spacing)

    def _off_outline(self, batch: Batch, centres: SpotTable, sizes: CoverSizes) -> SpotTable:
        geometry, sight = batch.geometry, batch.geometry.blocking("sight", self.layers)
        spots = geometry.cover_candidates(centres, batch.eyes(self.threats), batch.slots, sizes, sight)
        # A point off a seam, or off a side that another shape covers, is too near that other shape.
        for blocking in dict.fromkeys([sight, geometry.blocking("solid")]):
            room = geometry.nearest(spots, batch.slots, self.offset, blocking)
            spots = spots.compress(room >= self.offset * _ON_OUTLINE)
        return spots

    def _charts(self, batch: Batch, table: SpotTable) -> list[tuple[Chart | None, Bools | None]]:
        """The charts of the agents that keep to floors, or None for the rest; each with its rows, or None for all."""
        paths = batch.world.paths
        if not paths.is_from_the_side(flies=False):
            return [(None, None)]
        charts: dict[Chart | None, int] = {}
        kinds = np.empty(len(batch.agents), np.int64)
        for owner, agent in enumerate(batch.agents):
            chart = None
            if not (agent.gait and agent.gait.flies) and not agent.removed:
                chart = paths.side.chart(walker_of(agent, None if agent.size else self.offset))
            kinds[owner] = charts.setdefault(chart, len(charts))
        return [
            (chart, kinds[table["owner"]] == kind if len(charts) > 1 else None)
            for chart, kind in charts.items()
        ]

    def holds(self, items: Items) -> Bools:
        batch, table = items.batch, items.table
        buried = batch.geometry.buried(batch.world.roster.middles(table, batch.standing()), batch.slots)
        held: Bools = (self._seen(batch, table) < 1) & (buried == 0)
        for chart, theirs in self._charts(batch, table):
            if chart is not None:
                rows = slice(None) if theirs is None else theirs
                held[rows] &= chart.stands(table[rows])
        return held

    def _seen(self, batch: Batch, spots: SpotTable) -> Floats:
        """The share of the threats that see each spot."""
        geometry, eyes = batch.geometry, batch.eyes(self.threats)
        sight, spots = (
            geometry.blocking("sight", self.layers),
            batch.world.roster.middles(spots, batch.standing()),
        )
        return over_places(
            spots, eyes, "mean", lambda partners: geometry.sees(spots, eyes, partners, batch.slots, sight)
        )


class Grounded(BuiltInGenerator):
    """From the side: another generator's points, each set on a floor or left out. Things stay where they are.

    Args:
        generator: Where the points come from.
        drop: How far from a point its floor may be.
        height: How far above the floor to put it; by default, where the agent's shapes would rest.
        down: The way down; by default, that of the space's gravity.
        layers: A mask of categories, in place of that of the world's filter.

    >>> from eqs import Agent, Row
    >>> from physics_bridge.testing import scene
    >>> room = scene("A..\\n...\\n##.")
    >>> Grounded(Row(Agent, 2, 1), drop=3, down=(0, 1)).positions(room.agent).round(2).tolist()
    [[0.5, 1.6], [1.5, 1.6]]
    """

    def __init__(
        self,
        generator: Generator,
        drop: float | Param,
        height: float | Param | None = None,
        down: Point | None = None,
        *,
        layers: int | None = None,
    ) -> None:
        checks.instance("generator", generator, Generator, "Row(Agent, 8, 0.5)")
        self.generator = generator
        self.drop = or_param(checks.positive, "drop", drop)
        self.height = optional_or_param(checks.not_negative, "height", height)
        self.down = checks.optional(checks.direction, "down", down)
        self.layers = checks.layers(layers)
        need(Need.FROM_THE_SIDE)

    def _make(self, batch: Batch) -> SpotTable:
        (x, y), items = self.down or way_down(batch, self), generated(self.generator, batch)
        fall = self._fall(batch, items, self.drop)
        items = moved(items, fall * x, fall * y).compress(np.isfinite(fall))
        return items.compress(still_holds(self.generator, Items(batch, items))) if len(items) else items

    def holds(self, items: Items) -> Bools:
        batch = items.batch
        sizes = batch.world.physics.shapes.sizes[batch.slots][items.owners]
        # A spot stands above its floor, by up to a slope's rise, so the floor may lie farther than `drop`.
        fall = self._fall(batch, items.table, self.drop + (self.height or 0) + 5 * sizes.max())
        held: Bools = np.abs(fall) <= _ON_FLOOR * (self.height or sizes) + ALIKE * self.drop
        return held & still_holds(self.generator, items)

    def _fall(self, batch: Batch, items: SpotTable, drop: float) -> Floats:
        if self.height is None:
            check_has_shapes(batch.agents, "Grounded needs height=")
        solid, down = (
            batch.geometry.blocking("solid", self.layers, platforms=True),
            self.down or way_down(batch, self),
        )
        fall = batch.geometry.rest(items, batch.here, batch.slots, solid, down, drop, self.height)
        fall[items["slot"] >= 0] = 0
        return fall


def way_down(batch: Batch, part: object) -> Point:
    gravity = batch.world.physics.gravity
    if gravity == (0, 0):
        raise ValueError(f"{type(part).__name__} needs down=(x, y), as the space has no gravity")
    return checks.direction("gravity", gravity)
