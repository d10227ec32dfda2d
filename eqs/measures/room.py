"""Measures of the room round an item: whether it fits, what is near, and what is under it."""

import math
from collections.abc import Sequence

import numpy as np

from eqs.anchors import AnchorLike, checked_anchor
from eqs.base import checks
from eqs.base.checks import Point
from eqs.base.compiled import Floats, Ints
from eqs.base.convex import Core, hull
from eqs.base.spot_table import moved
from eqs.base.tolerance import ALIKE
from eqs.base.value import Value
from eqs.batch.batch import check_has_shapes
from eqs.batch.items import Items
from eqs.batch.pairing import Combine, checked_combine, over_places
from eqs.generators.grounded import way_down
from eqs.measures.measure import Cost, Measure
from eqs.measures.things import YES_OR_NO


class Clearance(Measure, Value):
    """1 if a disc, a box, a convex polygon or else the agent's own shapes would overlap no solid there.

    Other actors count. An overlap as small as that of a resting body does not.
    """

    cost = Cost.MEDIUM
    bounds = YES_OR_NO

    def __init__(
        self,
        radius: float | None = None,
        *,
        box: tuple[float, float] | None = None,
        polygon: Sequence[Point] | None = None,
        layers: int | None = None,
    ) -> None:
        given = {"radius": radius, "box": box, "polygon": polygon}
        if len(names := [name for name, value in given.items() if value is not None]) > 1:
            raise ValueError(f"Clearance takes one shape, not {' and '.join(names)}")
        self.radius = checks.optional(checks.positive, "radius", radius)
        self.box = checks.optional(_box, "box", box)
        self.polygon = checks.optional(_polygon, "polygon", polygon)
        self.layers = checks.layers(layers)
        self._core = None
        if self.radius is not None:
            self._core = Core(((0.0, 0.0),), self.radius)
        elif self.box is not None:
            x, y = self.box[0] / 2, self.box[1] / 2
            self._core = Core(((-x, -y), (x, -y), (x, y), (-x, y)), 0.0)
        elif self.polygon is not None:
            self._core = Core(hull(self.polygon), 0.0)

    def measure(self, items: Items) -> Floats:
        if self._core is None:
            check_has_shapes(items.batch, "Clearance() needs radius=, box= or polygon=")
        return items.world.geometry.fits(items.table, items.batch.askers, self._core, self.layers, True)


class OccluderDistance(Measure, Value):
    """The distance to the nearest shape that blocks sight: 0 inside one, at most `within`.

    With `toward`, only along the line to that anchor.
    """

    cost = Cost.MEDIUM

    def __init__(
        self,
        within: float = math.inf,
        toward: AnchorLike | None = None,
        *,
        combine: Combine = "nearest",
        layers: int | None = None,
    ) -> None:
        self.within = checks.positive("within", within, infinite=True)
        self.toward = checks.optional(checked_anchor, "toward", toward)
        self.combine = checked_combine(combine)
        self.layers = checks.layers(layers)

    def measure(self, items: Items) -> Floats:
        geometry, askers = items.world.geometry, items.batch.askers
        if self.toward is None:
            return geometry.nearest(items.table, askers, self.within, "sight", self.layers)
        places = items.batch.table(self.toward)

        def along(which: Ints) -> Floats:
            hits = geometry.cast(items.table, places, which, askers, "sight", self.layers)
            hits = np.minimum(hits, self.within)
            return np.where(hits < math.inf, hits, math.nan)

        return over_places(items.table, places, self.combine, along)


class Footing(Measure, Value):
    """1 if there is a floor within `drop` below the item. `down` defaults to the space's gravity."""

    cost = Cost.MEDIUM
    bounds = YES_OR_NO

    def __init__(self, drop: float, down: Point | None = None, *, layers: int | None = None) -> None:
        self.drop = checks.positive("drop", drop)
        self.down = checks.optional(checks.direction, "down", down)
        self.layers = checks.layers(layers)

    def measure(self, items: Items) -> Floats:
        x, y = self.down or way_down(items.batch, self)
        reach = self.drop * (1 + ALIKE)
        below, which = moved(items.table, x * reach, y * reach), np.arange(len(items))
        hits = items.world.geometry.cast(items.table, below, which, items.batch.askers, "solid", self.layers)
        return np.isfinite(hits).astype(np.float64)


def _box(name: str, value: object) -> tuple[float, float]:
    width, height = checks.pair(name, value, "(width, height)")
    return checks.positive(f"{name}'s width", width), checks.positive(f"{name}'s height", height)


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
