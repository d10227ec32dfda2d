"""Pricing the ground with the measures that score items."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from eqs.base.compiled import Floats, Matrix
from eqs.base.tables import SPOT
from eqs.geometry.cores import Core
from eqs.parts.batch import Batch, Items
from eqs.parts.measures.measure import measured
from eqs.parts.params import Params
from eqs.things.gait import NOTHING, Pairs
from eqs.things.thing import Thing


class Term(NamedTuple):
    """A weighted measure, and the agent for which it is measured."""

    measure: Any
    weight: float
    batch: Batch
    owner: int


class GroundPrices:
    """`eqs.navigation.trip.Prices` from measures. Each anchor is read once, when it is first needed."""

    def __init__(self, terms: Sequence[Term]) -> None:
        self._terms = terms

    def at(self, points: Matrix) -> Floats:
        prices = np.ones(len(points))
        table = np.zeros(len(points), SPOT)
        table["x"], table["y"], table["slot"], table["note"] = points[:, 0], points[:, 1], -1, -1
        table["index"] = np.arange(len(points))
        for measure, weight, batch, owner in self._terms if len(points) else ():
            table["owner"] = owner
            values = measured(measure, Items(batch, table))
            dear = values > 0
            prices[dear] += weight * values[dear] if weight < math.inf else weight
        return prices

    def zones(self) -> list[tuple[Core, float]]:
        zones = ((term.measure.zone(), term.weight) for term in self._terms if hasattr(term.measure, "zone"))
        return [(core, weight) for core, weight in zones if core is not None]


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
