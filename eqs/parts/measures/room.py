"""Measures of the room round an item: whether it fits, what is near, and what is under it."""

import math
from collections.abc import Sequence
from functools import partial

import numpy as np

from eqs.base import checks
from eqs.base.checks import Point
from eqs.base.compiled import Floats, Ints
from eqs.base.tables import moved
from eqs.base.tolerance import ALIKE
from eqs.base.value import Value
from eqs.geometry.cores import Core, hull, probe_for_all
from eqs.geometry.pairing import Combine, checked_combine, over_places
from eqs.geometry.tables import Probe
from eqs.parts.anchors import AnchorLike, Param, checked_anchor
from eqs.parts.batch import check_has_shapes
from eqs.parts.generators.terrain import way_down
from eqs.parts.instructions import FITS, NEAREST_SHAPE, Instruction
from eqs.parts.items import Items
from eqs.parts.measures.measure import YES_OR_NO, Cost, Measure
from eqs.parts.params import optional_or_param, or_param, unknowns
from eqs.things.thing import Thing


class Clearance(Measure, Value):
    """1 if a shape would fit at the item, among the solid scenery and the other actors; else 0.

    The shape is the agent's own, unless one is given. It may be sunk into a surface as a body at rest is,
    but not wedged in a gap that is too narrow for it.

    Args:
        radius: A disc.
        box: (width, height), along the world's axes.
        polygon: The corners of a convex shape, about the item.
        layers: A mask of categories, in place of that of the agent's gait or of the world's filter.

    >>> from physics_bridge.testing import scene
    >>> Clearance().values(scene("A.#").agent, [(1.5, 0.5), (1.9, 0.5)]).tolist()
    [1.0, 0.0]
    """

    cost = Cost.MEDIUM
    bounds = YES_OR_NO

    def __init__(
        self,
        radius: float | Param | None = None,
        *,
        box: tuple[float, float] | None = None,
        polygon: Sequence[Point] | None = None,
        layers: int | None = None,
    ) -> None:
        given = {"radius": radius, "box": box, "polygon": polygon}
        if len(names := [name for name, value in given.items() if value is not None]) > 1:
            raise ValueError(f"Clearance takes one shape, not {' and '.join(names)}")
        self.radius = optional_or_param(checks.positive, "radius", radius)
        self.box = optional_or_param(_box, "box", box)
        self.polygon = checks.optional(_polygon, "polygon", polygon)
        self.layers = checks.layers(layers)
        self._probe = None if unknowns(self) or (core := self._core()) is None else probe_for_all((core,))

    def _core(self) -> Core | None:
        if self.radius is not None:
            return Core(((0.0, 0.0),), self.radius)
        if self.box is not None:
            x, y = self.box[0] / 2, self.box[1] / 2
            return Core(((-x, -y), (x, -y), (x, y), (-x, y)), 0.0)
        return None if self.polygon is None else Core(hull(self.polygon), 0.0)

    def measure(self, items: Items) -> Floats:
        batch, geometry = items.batch, items.batch.geometry
        masks = batch.world.roster.masks[: None if self.layers is None else 0]
        return geometry.fits(
            items.table,
            batch.slots,
            self._probed(batch.agents),
            geometry.blocking("solid", self.layers, True),
            masks,
        )

    def instruction(self) -> Instruction:
        return Instruction(FITS, layers=self.layers, probe=self._probe or self._probed)

    def _probed(self, agents: Sequence[Thing]) -> Probe:
        if self._probe:
            return self._probe
        check_has_shapes(agents, "Clearance() needs radius=, box= or polygon=")
        return agents[0].world.geometry.own_shapes([agent.slot for agent in agents])


class OccluderDistance(Measure, Value):
    """The distance to the nearest shape that blocks sight; 0 inside one.

    Args:
        within: The most that it gives. If that is infinite and there is no shape, there is no answer.
        toward: An anchor. Look only along the line to it, as one must from the side.
        combine: Over several places: "nearest", "min", "max" or "mean".
        layers: A mask of categories, in place of that of the world's filter.

    >>> from physics_bridge.testing import scene
    >>> OccluderDistance().values(scene("A..#").agent, [(1, 0.5)]).tolist()
    [2.0]
    """

    cost = Cost.MEDIUM

    def __init__(
        self,
        within: float | Param = math.inf,
        toward: AnchorLike | None = None,
        *,
        combine: Combine = "nearest",
        layers: int | None = None,
    ) -> None:
        self.within = or_param(partial(checks.positive, infinite=True), "within", within)
        self.toward = checks.optional(checked_anchor, "toward", toward)
        self.combine = checked_combine(combine)
        self.layers = checks.layers(layers)

    def measure(self, items: Items) -> Floats:
        geometry, agent_slots = items.batch.geometry, items.batch.slots
        sight = geometry.blocking("sight", self.layers)
        if self.toward is None:
            return geometry.nearest(items.table, agent_slots, self.within, sight)
        places = items.places_for(self.toward, self.combine)

        def along(partners: Ints) -> Floats:
            hits = geometry.cast(items.table, places, partners, agent_slots, sight)
            hits = np.minimum(hits, self.within)
            return np.where(hits < math.inf, hits, math.nan)

        return over_places(items.table, places, self.combine, along)

    def instruction(self) -> Instruction | None:
        return (
            Instruction(NEAREST_SHAPE, amount=self.within, layers=self.layers)
            if self.toward is None
            else None
        )


class Footing(Measure, Value):
    """1 if there is a floor under the item; else 0.

    Args:
        drop: How far below it the floor may be.
        down: The way down; by default, that of the space's gravity.
        layers: A mask of categories, in place of that of the world's filter.

    >>> from physics_bridge.testing import scene
    >>> Footing(1, down=(0, 1)).values(scene("A.\\n#.").agent, [(0.5, 0.5), (1.5, 0.5)]).tolist()
    [1.0, 0.0]
    """

    cost = Cost.MEDIUM
    bounds = YES_OR_NO

    def __init__(self, drop: float | Param, down: Point | None = None, *, layers: int | None = None) -> None:
        self.drop = or_param(checks.positive, "drop", drop)
        self.down = checks.optional(checks.direction, "down", down)
        self.layers = checks.layers(layers)

    def measure(self, items: Items) -> Floats:
        x, y = self.down or way_down(items.batch, self)
        reach = self.drop * (1 + ALIKE)
        below, partners = moved(items.table, x * reach, y * reach), np.arange(len(items))
        geometry = items.batch.geometry
        below["slot"] = -1  # No viewer: the agent judges what is clutter.
        hits = geometry.cast(
            items.table,
            below,
            partners,
            items.batch.slots,
            geometry.blocking("solid", self.layers, platforms=True),
        )
        return np.isfinite(hits).astype(np.float64)


def _box(name: str, value: object) -> tuple[float, float]:
    width, height = checks.pair(name, value, "(width, height)")
    return or_param(checks.positive, f"{name}'s width", width), or_param(
        checks.positive, f"{name}'s height", height
    )


def _polygon(name: str, value: Sequence[Point]) -> tuple[Point, ...]:
    if not np.iterable(value):
        raise TypeError(f"{name} must be a list of points, not {value!r}")
    corners = tuple(checks.point(f"each corner of {name}", corner) for corner in value)
    outline = hull(corners)
    if len(outline) < 3:
        raise ValueError(f"{name} needs three corners that are not in line, not {value!r}")
    for x, y in set(corners) - set(outline):
        edges = zip(outline, outline[1:] + outline[:1], strict=True)
        depths = [
            ((bx - ax) * (y - ay) - (by - ay) * (x - ax)) / math.dist((ax, ay), (bx, by)) ** 2
            for (ax, ay), (bx, by) in edges
        ]
        if min(depths) > ALIKE:
            raise ValueError(f"{name} must be convex, but its corner {(x, y)} lies inside the others")
    return corners
