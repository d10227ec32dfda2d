"""Measures of who sees an item. None has an answer for a point in or on solid scenery."""

import math
from abc import abstractmethod

import numpy as np

from eqs.anchors import AnchorLike, checked_anchor
from eqs.base import checks
from eqs.base.checks import Point
from eqs.base.compiled import Floats, Ints
from eqs.base.spot_table import SpotTable, moved
from eqs.base.value import Value
from eqs.batch.items import Items
from eqs.batch.pairing import Combine, checked_combine, over_places, ways
from eqs.measures.measure import Measure


class SightMeasure(Measure, Value):
    bounds = (0.0, 1.0)
    combine: Combine
    layers: int | None

    @property
    @abstractmethod
    def viewers(self) -> AnchorLike: ...

    @abstractmethod
    def _from_one(self, items: Items, eyes: SpotTable, which: Ints) -> Floats:
        """The numbers with one eye for each item."""

    def measure(self, items: Items) -> Floats:
        eyes = items.batch.eyes(items.batch.table(self.viewers))
        if not len(eyes):
            return np.full(len(items), math.nan)

        def from_one(which: Ints) -> Floats:
            items.world.geometry.unpair_buried(items.table, which, items.batch.askers)
            return self._from_one(items, eyes, which)

        return over_places(items.table, eyes, self.combine, from_one, top=1.0)


class LineOfSight(SightMeasure):
    """1 if any of the anchor's places sees the item. With `combine="min"`, if all do.

    `width` asks for room for a shot that wide, and `actors_block` counts other actors as in the way.
    `offset` moves the point looked at along the world's axes: a head above a crate.
    """

    def __init__(
        self,
        anchor: AnchorLike,
        width: float = 0.0,
        actors_block: bool = False,
        offset: Point = (0.0, 0.0),
        *,
        combine: Combine = "max",
        layers: int | None = None,
    ) -> None:
        self.anchor = checked_anchor("anchor", anchor)
        self.width = checks.not_negative("width", width)
        self.actors_block = checks.flag("actors_block", actors_block)
        self.offset = checks.point("offset", offset)
        self.combine = checked_combine(combine or "max")
        self.layers = checks.layers(layers)

    @property
    def viewers(self) -> AnchorLike:
        return self.anchor

    def measure(self, items: Items) -> Floats:
        if self.combine != "max" or self.offset != (0, 0):
            return super().measure(items)
        batch = items.batch
        eyes = batch.eyes(batch.table(self.anchor))
        return items.world.geometry.any_sees(
            items.table, eyes, batch.askers, self.layers, self.width, self.actors_block
        )

    def _from_one(self, items: Items, eyes: SpotTable, which: Ints) -> Floats:
        targets = moved(items.table, *self.offset)
        sees = items.world.geometry.sees
        return sees(targets, eyes, which, items.batch.askers, self.layers, self.width, self.actors_block)


class Exposure(SightMeasure):
    """The share of a body's width at the item that the anchor sees; the most over several places.

    `rays` lines are spread across the body. Where two neighbours differ, the shadow's edge between
    them is found by halving.
    """

    _HALVINGS = 5
    _RAYS_AT_ONCE = 1 << 16  # Keeps the memory in step with the items, not with the rays.

    def __init__(
        self,
        to: AnchorLike,
        radius: float,
        rays: int = 21,
        *,
        combine: Combine = "max",
        layers: int | None = None,
    ) -> None:
        self.to = checked_anchor("to", to)
        self.radius = checks.positive("radius", radius)
        self.rays = checks.count("rays", rays)
        if self.rays > self._RAYS_AT_ONCE:
            raise ValueError(f"rays must be at most {self._RAYS_AT_ONCE:,}, not {rays!r}")
        self.combine = checked_combine(combine or "max")
        self.layers = checks.layers(layers)

    @property
    def viewers(self) -> AnchorLike:
        return self.to

    def _from_one(self, items: Items, eyes: SpotTable, which: Ints) -> Floats:
        dx, dy = ways(items.table, eyes, which)
        step = 2 * self.radius / self.rays
        lanes = (np.arange(self.rays) + 0.5) * step - self.radius

        def sees(rows: Ints, aside: Floats) -> Floats:
            targets = moved(items.table.take(rows), -dy[rows] * aside, dx[rows] * aside)
            return items.world.geometry.sees(targets, eyes, which[rows], items.batch.askers, self.layers)

        shares = np.full(len(items), math.nan)
        paired = np.flatnonzero(which >= 0)
        for first in range(0, len(paired), at_once := self._RAYS_AT_ONCE // self.rays):
            rows = paired[first : first + at_once]
            seen = sees(rows.repeat(self.rays), np.tile(lanes, len(rows))).reshape(-1, self.rays)
            shares[rows] = seen.mean(axis=1)
            item, lane = np.nonzero(seen[:, 1:] != seen[:, :-1])
            before = seen[item, lane]
            shift = np.zeros(len(item))  # From midway between the two rays to the edge, in steps.
            for halving in range(self._HALVINGS if len(item) else 0):
                same = sees(rows[item], lanes[lane] + (0.5 + shift) * step) == before
                shift += np.where(same, 0.25, -0.25) / 2**halving
            np.add.at(shares, rows[item], shift * (2 * before - 1) / self.rays)
        return shares


class Peek(SightMeasure):
    """1 if a side-step of `step` from the item, across the line to the anchor, sees it.

    The step must cross no solid scenery, and the agent must fit where it ends.
    """

    def __init__(
        self, at: AnchorLike, step: float, *, combine: Combine = "nearest", layers: int | None = None
    ) -> None:
        self.at = checked_anchor("at", at)
        self.step = checks.positive("step", step)
        self.combine = checked_combine(combine)
        self.layers = checks.layers(layers)

    @property
    def viewers(self) -> AnchorLike:
        return self.at

    def _from_one(self, items: Items, eyes: SpotTable, which: Ints) -> Floats:
        geometry, askers = items.world.geometry, items.batch.askers
        dx, dy = ways(items.table, eyes, which)
        peeks = np.where(which >= 0, 0.0, math.nan)
        for step in (self.step, -self.step):
            rows = np.flatnonzero(peeks == 0)
            starts = items.table.take(rows)
            ends = moved(starts, -dy[rows] * step, dx[rows] * step)
            sees = geometry.sees(ends, eyes, which[rows], askers, self.layers) == 1
            rows, starts, ends = rows[sees], starts.compress(sees), ends.compress(sees)
            crossed = geometry.cast(starts, ends, np.arange(len(rows)), askers, "solid", None)
            peeks[rows] = np.isinf(crossed) * geometry.fits(ends, askers, None, None, False)
        return peeks
