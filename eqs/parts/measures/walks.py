"""Measures of walks: how long they are, who arrives first, and how much of them is in view."""

import math
from collections.abc import Iterator
from functools import partial
from itertools import pairwise

import numpy as np

from eqs.base import checks
from eqs.base.checks import Point
from eqs.base.compiled import Floats, Ints
from eqs.base.tables import SpotTable
from eqs.base.tolerance import ALIKE
from eqs.base.value import Value
from eqs.geometry.pairing import NEAREST, Combine, checked_combine, over_places, pair
from eqs.navigation.trip import Walker
from eqs.parts.anchors import Agent, AnchorLike, checked_anchor
from eqs.parts.batch import Items
from eqs.parts.measures.legs import Legs
from eqs.parts.measures.measure import Measure


class _WalkMeasure(Measure, Value):
    def __init__(self, radius: float | None, layers: int | None) -> None:
        self.radius = checks.optional(checks.not_negative, "radius", radius)
        self.layers = checks.layers(layers)

    def _searches(
        self, items: Items, places: SpotTable, partners: Ints
    ) -> Iterator[tuple[slice, Point, Walker]]:
        """Each run of items that is paired with one place, with that place and who walks from it."""
        firsts = np.flatnonzero(partners[1:] != partners[:-1]) + 1
        for first, last in pairwise([0, *firsts.tolist(), len(partners)] if len(partners) else []):
            if partners[first] >= 0:
                place = places[partners[first]]
                agent = items.batch.agents[place["owner"]]
                size = agent.size
                ignore = (agent.slot,) if place["slot"] < 0 else (agent.slot, int(place["slot"]))
                walker = Walker(size if self.radius is None else self.radius, size, ignore, self.layers)
                yield slice(first, last), (place["x"], place["y"]), walker

    def _lengths(self, items: Items, anchor: AnchorLike, combine: Combine, limit: float) -> Floats:
        places = items.batch.table(anchor)

        def walk(partners: Ints) -> Floats:
            lengths = np.full(len(items), math.nan)
            for rows, start, walker in self._searches(items, places, partners):
                lengths[rows] = items.world.paths.lengths(start, items.table[rows], walker, limit)
            return lengths

        return over_places(items.table, places, combine, walk)


class PathDistance(_WalkMeasure):
    """The length of the walk between an anchor and the item; no answer if there is none.

    Args:
        to: The anchor.
        radius: That of the disc that walks; by default, the agent's size.
        limit: Give no answer beyond this length, and so search less.
        combine: Over several places: "nearest", which is by the walk, "min", "max" or "mean".
        layers: A mask of categories, in place of that of the world's filter.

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
    ) -> None:
        super().__init__(radius, layers)
        self.to = checked_anchor("to", to)
        self.limit = checks.not_negative("limit", limit, infinite=True)
        self.combine = checked_combine(combine)

    def measure(self, items: Items) -> Floats:
        combine = "min" if self.combine == "nearest" else self.combine
        return self._lengths(items, self.to, combine, self.limit)


class ReachesFirst(_WalkMeasure):
    """1 if the agent's walk to the item is shorter than that of every place of an anchor.

    A tie gives 0, and so does an item that the agent cannot reach.

    Args:
        before: The anchor to beat.
        radius: That of the disc that all walk as; by default, the agent's size.
        layers: A mask of categories, in place of that of the world's filter.

    >>> from physics_bridge.testing import scene
    >>> room = scene("A.a..b.E")
    >>> ReachesFirst(before=room.enemies).values(room.agent, [room["a"], room["b"]]).tolist()
    [1.0, 0.0]
    """

    bounds = (0.0, 1.0)

    def __init__(self, before: AnchorLike, radius: float | None = None, *, layers: int | None = None) -> None:
        super().__init__(radius, layers)
        self.before = checked_anchor("before", before)

    def measure(self, items: Items) -> Floats:
        own = self._lengths(items, Agent, "min", math.inf) * (1 + ALIKE)
        rivals = items.batch.table(self.before)

        def beats(partners: Ints) -> Floats:
            wins = np.full(len(items), math.nan)
            for rows, start, walker in self._searches(items, rivals, partners):
                longest = np.nanmax(own[rows], initial=0.0)  # No longer walk of a rival's can matter.
                theirs = items.world.paths.lengths(start, items.table[rows], walker, float(longest))
                wins[rows] = np.isfinite(own[rows]) & ~(theirs <= own[rows])
            return wins

        return over_places(items.table, rivals, "min", beats)


class PathExposure(_WalkMeasure):
    """The length of the agent's walk to the item that is in view; no answer if there is no walk.

    Args:
        to: The anchor that looks.
        radius: That of the disc that walks; by default, the agent's size.
        combine: By default, what any place sees counts. Otherwise each is taken alone, and these are combined.
        layers: A mask of categories, in place of those of both of the world's filters.

    >>> from physics_bridge.testing import scene
    >>> room = scene("A..a..E")
    >>> PathExposure(to=room.enemies).values(room.agent, [room["a"]]).tolist()
    [3.0]
    """

    _WALKS_AT_ONCE = 4096

    def __init__(
        self,
        to: AnchorLike,
        radius: float | None = None,
        *,
        combine: Combine | None = None,
        layers: int | None = None,
    ) -> None:
        super().__init__(radius, layers)
        self.to = checked_anchor("to", to)
        self.combine = None if combine is None else checked_combine(combine)

    def measure(self, items: Items) -> Floats:
        here, eyes = items.batch.table(Agent), items.batch.eyes(self.to)
        walking, _ = pair(items.table, here, NEAREST)
        walking[pair(items.table, eyes, NEAREST)[0] < 0] = -1
        lengths = np.full(len(items), math.nan)
        for rows, start, walker in self._searches(items, here, walking):
            for first in range(rows.start, rows.stop, self._WALKS_AT_ONCE):
                some = slice(first, min(first + self._WALKS_AT_ONCE, rows.stop))
                routes = items.world.paths.routes(start, items.table[some], walker)
                legs = Legs(Items(items.batch, items.table[some]), routes, walker)
                if self.combine is None:
                    lengths[some] = legs.seen_from(eyes)
                else:
                    lengths[some] = over_places(
                        items.table[some], eyes, self.combine, partial(legs.seen_from, eyes)
                    )
        return lengths
