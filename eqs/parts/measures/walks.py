"""Measures of walks: what they cost, who arrives first, and how much of them is in view."""

import math
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from eqs.base import checks
from eqs.base.compiled import Floats, Ints, Need, need
from eqs.base.tables import SpotTable, joined
from eqs.base.value import Value
from eqs.geometry.pairing import Combine, checked_combine, over_places, pair
from eqs.navigation.above.shortest import ShortestWalks, for_all
from eqs.navigation.allowance import Work, finish
from eqs.navigation.survey import Party, Race, Survey, by_kind, race, survey
from eqs.navigation.trip import Walker
from eqs.parts.anchors import Agent, AnchorLike, checked_anchor
from eqs.parts.batch import Batch
from eqs.parts.items import Items
from eqs.parts.measures.legs import seen_lengths
from eqs.parts.measures.measure import Measure
from eqs.parts.measures.prices import GroundPrices, terms_of
from eqs.parts.params import optional_or_param, or_param
from eqs.things.gait import NOTHING, Avoid, checked_avoid, checked_weight
from eqs.things.thing import Thing
from eqs.things.walkers import walker_of

_ALL = np.empty(0, np.int64)


class WalkMeasure(Measure, Value):
    def __init__(self, radius: float | None, layers: int | None, avoid: Avoid) -> None:
        self.radius = optional_or_param(checks.not_negative, "radius", radius)
        self.layers = checks.layers(layers)
        need(Need.PATHS)
        self.avoid = checked_avoid(avoid, partial(or_param, checked_weight))

    def _party(self, thing: Thing, batch: Batch, owner: int) -> Party:
        """How a thing walks, in a measure for the agent with that number."""
        if thing.slot < 0:  # An earlier measure has removed it.
            speed = float(batch.world.paths.is_from_the_side(False))
            return Party(
                Walker(self.radius or 0.0, 0.0, (batch.slots.item(owner),), self.layers, speed=speed)
            )
        walker, gait = walker_of(thing, self.radius, self.layers), thing.gait
        own = NOTHING if gait is None else gait.avoid
        if not (own.pairs or self.avoid.pairs):
            return Party(walker)
        whose = (batch, owner) if thing is batch.agents[owner] else (Batch([thing], [batch.params[owner]]), 0)
        terms = terms_of(own, *whose) + terms_of(self.avoid, batch, owner)
        return Party(walker, GroundPrices(terms) if terms else None)

    def _parties(self, items: Items, places: SpotTable) -> Iterator[tuple[int, Party]]:
        """Who walks from each place of the items' agents: its thing, if that has a gait, and otherwise the agent."""
        batch, last = items.batch, -1
        agents, paths, things = batch.agents, batch.world.paths, batch.world.roster.by_slot
        asking = (
            np.bincount(items.table["owner"], minlength=len(agents)).tolist() if len(agents) > 1 else (1,)
        )
        for start, (x, y, _, owner, slot, _, _) in enumerate(places.tolist()):
            if not asking[owner]:
                continue
            agent, there = agents[owner], things.get(slot)
            if owner != last:
                last, own = owner, self._party(agent, batch, owner)
            party = own
            if there is not None and there is not agent:
                party = own if there.gait is None else self._party(there, batch, owner)
                walker = party.walker
                # From the side, where alone a walker has a speed, any body may matter.
                if party is not own or walker.speed or paths.is_scenery(slot, walker):
                    party = Party(
                        walker._replace(ignore=(slot, agent.slot, *walker.ignore[1:])), party.prices
                    )
            elif there is not None and own.walker.speed and (velocity := batch.flight(agent, (x, y))):
                party = own._replace(velocity=velocity)
            yield start, party

    def _searched(self, items: Items, places: SpotTable, turn: Ints, begin: Callable[[], Work]) -> Work:
        """At once, or within the allowance of a queued run."""
        batch = items.batch
        if batch.allowance is None:
            return finish(begin())
        # A search that began anew whenever its start moved might never end.
        revision = batch.world.paths.revision(batch.agents[0].size), places.tobytes()
        return batch.allowance.finish(self, (items.table.tobytes(), turn.tobytes()), revision, begin)

    def _survey(
        self, items: Items, places: SpotTable, partners: Ints, limit: float, traced: bool
    ) -> ShortestWalks | Survey:
        """The routes to the items, each from its row of `places`."""

        def begin() -> ShortestWalks | Survey:
            parties = by_kind(items.world.paths, self._parties(items, places))
            return survey(items.world.paths, places, parties, items.table, partners, for_all(limit), traced)

        return self._searched(items, places, partners, begin)

    def _race(self, items: Items, places: SpotTable, limit: float) -> ShortestWalks | Race:
        """The routes to the items, each from the best of its agent's `places`."""

        def begin() -> ShortestWalks | Race:
            paths = items.batch.world.paths
            return race(paths, places, by_kind(paths, self._parties(items, places)), items.table, limit)

        return self._searched(items, places, _ALL, begin)


class PathDistance(WalkMeasure):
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
        places = items.batch.table(self.to)
        if self.combine in ("nearest", "min"):
            return self._race(items, places, self.limit).costs()

        def costs(partners: Ints) -> Floats:
            return self._survey(items, places, partners, self.limit, False).costs()

        return over_places(items.table, places, self.combine, costs)


class ReachesFirst(WalkMeasure):
    """1 if the agent's route to the item costs less than that of every place of an anchor.

    A tie gives 0, and so does an item that the agent cannot reach. There is no answer if the anchor is nowhere.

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
        wins = self._race(items, joined([here, rivals]), math.inf).wins()
        if len(here) < len(items.batch.agents):
            wins[pair(items.table, here, 0)[0] < 0] = 0
        if len(items.batch.agents) > 1 or not len(rivals):
            wins[pair(items.table, rivals, 0)[0] < 0] = math.nan
        return wins


class PathExposure(WalkMeasure):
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
        if len(items.batch.agents) > 1 or not len(eyes):
            walking[pair(items.table, eyes, 0)[0] < 0] = -1
        routes = self._survey(items, here, walking, math.inf, True).polylines()
        seen = partial(seen_lengths, items, routes, eyes, items.batch.geometry.blocking("sight", self.layers))
        return seen() if self.combine is None else over_places(items.table, eyes, self.combine, seen)
