"""Pricing the ground with the measures that score items."""

from __future__ import annotations

import math
from collections.abc import Sequence
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from eqs.base.checks import Point
from eqs.base.compiled import Floats, Matrix
from eqs.base.tables import SPOT, from_points
from eqs.geometry.cores import Core
from eqs.navigation.pricing import zone_prices
from eqs.parts.batch import Batch
from eqs.parts.items import Items
from eqs.parts.measures.measure import measured
from eqs.parts.params import Params
from eqs.things.gait import NOTHING, Pairs
from eqs.things.thing import Thing

if TYPE_CHECKING:
    from eqs.world import World


class Term(NamedTuple):
    """A weighted measure, and the agent for which it is measured."""

    measure: Any
    weight: float
    batch: Batch
    owner: int


class GroundPrices:
    """`eqs.navigation.trip.Prices` from measures. Each anchor is read once, when it is first needed.

    A measure with a `zone` method, as `Inside` has, is 1 in the shape that it returns and is never sampled.
    """

    def __init__(self, terms: Sequence[Term]) -> None:
        zones = [(term.measure.zone(), term.weight) for term in terms if hasattr(term.measure, "zone")]
        self._zones = tuple((core, weight) for core, weight in zones if core is not None)
        self._sampled = [term for term in terms if not hasattr(term.measure, "zone")]
        self.is_sampled = bool(self._sampled)

    def zones(self) -> tuple[tuple[Core, float], ...]:
        return self._zones

    def sample(self, points: Matrix) -> Floats:
        prices = np.ones(len(points))
        if not (len(points) and self._sampled):
            return prices
        table = np.zeros(len(points), SPOT)
        table["x"], table["y"], table["slot"], table["note"] = points[:, 0], points[:, 1], -1, -1
        for measure, weight, batch, owner in self._sampled:
            table["owner"] = owner
            allowance, batch.allowance = batch.allowance, None  # A path measure among them cannot pause.
            try:
                values = measured(measure, Items(batch, table))
            finally:
                batch.allowance = allowance
            prices += weight * np.fmax(values, 0) if weight < math.inf else np.where(values > 0, weight, 0)
        return prices

    def at(self, points: Matrix) -> Floats:
        points = np.ascontiguousarray(points, np.float64)
        return self.sample(points) + zone_prices(self._zones, points)


def terms_of(avoid: Pairs[Any, float], batch: Batch, owner: int) -> list[Term]:
    return [Term(measure, weight, batch, owner) for measure, weight in avoid.pairs if weight]


def prices_for(
    agent: Thing, avoid: Pairs[Any, float] = NOTHING, params: Params = NOTHING
) -> GroundPrices | None:
    """What the ground costs an `agent` as of the last refresh, by its gait and `avoid`. None if it is all alike."""
    own = NOTHING if agent.gait is None else agent.gait.avoid
    if not own.pairs and not avoid.pairs:
        return None
    batch = Batch([agent], [params])
    terms = terms_of(own, batch, 0) + terms_of(avoid, batch, 0)
    return GroundPrices(terms) if terms else None


class _Nobody(Thing):
    """The agent of a walk that no thing makes. Like a thing that has been removed, it has no size and knows nothing."""

    def __init__(self, world: World, position: Point) -> None:
        self.world, self.body = world, SimpleNamespace(position=position, angle=0.0)
        self.name, self.order, self.data, self.slot, self.draws = None, -1, SimpleNamespace(), -1, 0
        self._team, self._tags, self._blocks, self._gait = None, frozenset(), None, None


def prices_from(world: World, start: Point, avoid: Pairs[Any, float]) -> GroundPrices | None:
    """What the ground costs a walk from a point."""
    if not avoid.pairs:
        return None
    batch = Batch([_Nobody(world, start)], [NOTHING])
    batch.here = from_points([start])
    terms = terms_of(avoid, batch, 0)
    return GroundPrices(terms) if terms else None
