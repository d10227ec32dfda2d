"""Measures of walks: what they cost, who arrives first, and how much of them is in view."""

import math
from functools import partial

import numpy as np

from eqs.base import checks
from eqs.base.compiled import Floats, Ints, Need, need
from eqs.base.tables import SpotTable
from eqs.base.tolerance import ALIKE
from eqs.base.value import Value
from eqs.geometry.pairing import Combine, checked_combine, over_places, pair
from eqs.navigation.allowance import finish
from eqs.navigation.survey import Party, Survey
from eqs.navigation.trip import Walker
from eqs.parts.anchors import Agent, AnchorLike, checked_anchor
from eqs.parts.batch import Batch, Items
from eqs.parts.measures.legs import seen_lengths
from eqs.parts.measures.measure import Measure
from eqs.parts.measures.prices import GroundPrices, terms_of
from eqs.parts.params import optional_or_param, or_param
from eqs.things.gait import NOTHING, Avoid, checked_avoid, checked_weight
from eqs.things.walkers import walker_of

_NO_LIMIT = np.array([math.inf])


class _WalkMeasure(Measure, Value):
    def __init__(self, radius: float | None, layers: int | None, avoid: Avoid) -> None:
        self.radius = optional_or_param(checks.not_negative, "radius", radius)
        self.layers = checks.layers(layers)
        need(Need.PATHS)
        self.avoid = checked_avoid(avoid, partial(or_param, checked_weight))

    def _party(self, batch: Batch, owner: int, slot: int) -> Party:
        """Who walks from a place: its thing, if that has a gait, and otherwise the agent."""
        agent = batch.agents[owner]
        if agent.slot < 0:  # An earlier measure has removed it.
            return Party(Walker(self.radius or 0.0, 0.0, (batch.slots.item(owner), slot), self.layers))
        there = agent if slot == agent.slot else batch.world.roster.by_slot.get(slot, agent)
        thing = agent if there.gait is None else there
        walker = walker_of(thing, self.radius, self.layers)
        if there is not agent:
            walker = walker._replace(ignore=(slot, agent.slot, *walker.ignore[1:]))
        own = NOTHING if thing.gait is None else thing.gait.avoid
        if not (own.pairs or self.avoid.pairs):
            return Party(walker)
        whose = (batch, owner) if thing is agent else (Batch([thing], [batch.params[owner]]), 0)
        terms = terms_of(own, *whose) + terms_of(self.avoid, batch, owner)
        return Party(walker, GroundPrices(terms) if terms else None)

    def _survey(
        self, items: Items, places: SpotTable, limits: Floats, traced: bool, partners: Ints
    ) -> Survey:
        """The routes to the items, each from its row of `places`."""
        batch = items.batch

        def begin() -> Survey:
            starts = range(1) if len(places) == 1 else np.flatnonzero(np.bincount(partners + 1)[1:]).tolist()
            parties = {start: self._party(batch, *places.item(start)[3:5]) for start in starts}
            return Survey(batch.world.paths, places, parties, items.table, partners, limits, traced)

        if batch.allowance is None:
            return finish(begin())
        asked = items.table.tobytes(), places.tobytes(), partners.tobytes(), limits.tobytes()
        return batch.allowance.finish(self, asked, batch.world.paths.revision(batch.agents[0].size), begin)

    def _costs(self, items: Items, places: SpotTable, limits: Floats, partners: Ints) -> Floats:
        return self._survey(items, places, limits, False, partners).costs()


class PathDistance(_WalkMeasure):
    """The cost of the cheapest route from an anchor to the item; no answer if there is none.

    Where nothing is avoided, that is its length. A place whose thing has a gait walks by that, and any other
    by the agent's.

    Args:
        to: The anchor.
        radius: Walk as a disc of this radius, and not as the body.
        limit: Give no answer beyond this cost, and so search less.
        combine: Over several places: "nearest", which is by the walk, "min", "max" or "mean".
        layers: A mask of categories, in place of the gait's or the world's.
        avoid: `{measure: weight}`, added to that of the gait.

    >>> from physics_bridge.testing import scene
    >>> room = scene("A.a#b")
    >>> PathDistance().values(room.agent, [room["a"], room["b"]]).round(1).tolist()
    [2.0, 4.8]
    """

    def __init__(
        self,
        to: AnchorLike = Agent,
        radius: float | None = None,
        limit: float = math.inf,
        *,
        combine: Combine = "nearest",
        layers: int | None = None,
        avoid: Avoid = NOTHING,
    ) -> None:
        super().__init__(radius, layers, avoid)
        self.to = checked_anchor("to", to)
        self.limit = or_param(partial(checks.not_negative, infinite=True), "limit", limit)
        self.combine = checked_combine(combine)

    def measure(self, items: Items) -> Floats:
        combine = "min" if self.combine == "nearest" else self.combine
        places = items.batch.table(self.to)
        return over_places(
            items.table, places, combine, partial(self._costs, items, places, np.array([self.limit]))
        )


class ReachesFirst(_WalkMeasure):
    """1 if the agent's route to the item costs less than that of every place of an anchor.

    A tie gives 0, and so does an item that the agent cannot reach.

    Args:
        before: The anchor to beat.
        radius: All walk as a disc of this radius, and not as their bodies.
        layers: A mask of categories, in place of the gait's or the world's.
        avoid: `{measure: weight}`, added to that of the gait.

    >>> from physics_bridge.testing import scene
    >>> room = scene("A.a..b.E")
    >>> ReachesFirst(before=room.enemies).values(room.agent, [room["a"], room["b"]]).tolist()
    [1.0, 0.0]
    """

    bounds = (0.0, 1.0)

    def __init__(
        self,
        before: AnchorLike,
        radius: float | None = None,
        *,
        layers: int | None = None,
        avoid: Avoid = NOTHING,
    ) -> None:
        super().__init__(radius, layers, avoid)
        self.before = checked_anchor("before", before)

    def measure(self, items: Items) -> Floats:
        here, rivals = items.batch.table(Agent), items.batch.table(self.before)
        walking = np.where(pair(items.table, rivals, 0)[0] < 0, -1, pair(items.table, here, 0)[0])
        own = self._costs(items, here, _NO_LIMIT, walking) * (1 + ALIKE)
        reached, limits = ~np.isnan(own), np.fmax(own, 0.0)  # No dearer route of a rival's can matter.

        def beats(partners: Ints) -> Floats:
            theirs = self._costs(items, rivals, limits, np.where(reached, partners, -1))
            return np.where(partners < 0, math.nan, reached & ~(theirs <= own))

        return over_places(items.table, rivals, "min", beats)


class PathExposure(_WalkMeasure):
    """The length of the agent's walk to the item that is in view; no answer if there is no walk.

    Args:
        to: The anchor that looks.
        radius: Walk as a disc of this radius, and not as the body.
        combine: By default, what any place sees counts. Otherwise each is taken alone, and these are combined.
        layers: A mask of categories, in place of those of both walking and sight.
        avoid: `{measure: weight}`, added to that of the gait.

    >>> from physics_bridge.testing import scene
    >>> room = scene("A..a..E")
    >>> PathExposure(to=room.enemies).values(room.agent, [room["a"]]).tolist()
    [3.0]
    """

    _ROUTES_AT_ONCE = 16_384  # Bounds the memory for their points.

    def __init__(
        self,
        to: AnchorLike,
        radius: float | None = None,
        *,
        combine: Combine | None = None,
        layers: int | None = None,
        avoid: Avoid = NOTHING,
    ) -> None:
        super().__init__(radius, layers, avoid)
        self.to = checked_anchor("to", to)
        self.combine = None if combine is None else checked_combine(combine)

    def measure(self, items: Items) -> Floats:
        if len(items) > self._ROUTES_AT_ONCE:
            halves = np.array_split(items.table, 2)
            return np.concatenate([self.measure(Items(items.batch, half)) for half in halves])
        here, eyes = items.batch.table(Agent), items.batch.eyes(self.to)
        walking, _ = pair(items.table, here, 0)
        walking[pair(items.table, eyes, 0)[0] < 0] = -1
        routes = self._survey(items, here, _NO_LIMIT, True, walking).polylines()
        seen = partial(seen_lengths, items, routes, eyes, items.batch.geometry.blocking("sight", self.layers))
        return seen() if self.combine is None else over_places(items.table, eyes, self.combine, seen)
