"""Measures of walks: how long they are, who arrives first, and how much of them is in view."""

import math
from collections.abc import Iterator
from functools import partial
from itertools import pairwise

import numpy as np

from eqs.anchors import Agent, AnchorLike, checked_anchor
from eqs.base import checks
from eqs.base.checks import Point
from eqs.base.compiled import Floats, Ints
from eqs.base.spot_table import SpotTable
from eqs.base.tolerance import ALIKE
from eqs.base.value import Value
from eqs.batch.items import Items
from eqs.batch.pairing import NEAREST, Combine, checked_combine, over_places, pair
from eqs.measures.legs import Legs
from eqs.measures.measure import Measure
from eqs.world.paths import Walker


class _WalkMeasure(Measure, Value):
    def __init__(self, radius: float | None, layers: int | None) -> None:
        self.radius = checks.optional(checks.not_negative, "radius", radius)
        self.layers = checks.layers(layers)

    def _searches(
        self, items: Items, places: SpotTable, which: Ints
    ) -> Iterator[tuple[slice, Point, Walker]]:
        """Each run of items that is paired with one place, with that place and who walks from it."""
        firsts = np.flatnonzero(which[1:] != which[:-1]) + 1
        for first, last in pairwise([0, *firsts.tolist(), len(which)] if len(which) else []):
            if which[first] >= 0:
                place = places[which[first]]
                agent = items.batch.agents[place["owner"]]
                size = agent.size
                ignore = (agent.slot,) if place["slot"] < 0 else (agent.slot, int(place["slot"]))
                walker = Walker(size if self.radius is None else self.radius, size, ignore, self.layers)
                yield slice(first, last), (place["x"], place["y"]), walker

    def _lengths(self, items: Items, anchor: AnchorLike, combine: Combine, limit: float) -> Floats:
        places = items.batch.table(anchor)

        def walk(which: Ints) -> Floats:
            lengths = np.full(len(items), math.nan)
            for rows, start, walker in self._searches(items, places, which):
                lengths[rows] = items.world.paths.lengths(start, items.table[rows], walker, limit)
            return lengths

        return over_places(items.table, places, combine, walk)


class PathDistance(_WalkMeasure):
    """The length of the walk between the anchor and the item; no answer if there is none within `limit`.

    Of several places, the nearest is the one with the shortest walk.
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
    """1 if the agent's walk to the item is shorter than that of every place of the anchor.

    A tie gives 0, and so does an item that the agent cannot reach. All walk as the same disc.
    """

    bounds = (0.0, 1.0)

    def __init__(self, before: AnchorLike, radius: float | None = None, *, layers: int | None = None) -> None:
        super().__init__(radius, layers)
        self.before = checked_anchor("before", before)

    def measure(self, items: Items) -> Floats:
        own = self._lengths(items, Agent, "min", math.inf) * (1 + ALIKE)
        rivals = items.batch.table(self.before)

        def beats(which: Ints) -> Floats:
            wins = np.full(len(items), math.nan)
            for rows, start, walker in self._searches(items, rivals, which):
                longest = np.nanmax(own[rows], initial=0.0)  # No longer walk of a rival's can matter.
                theirs = items.world.paths.lengths(start, items.table[rows], walker, float(longest))
                wins[rows] = np.isfinite(own[rows]) & ~(theirs <= own[rows])
            return wins

        return over_places(items.table, rivals, "min", beats)


class PathExposure(_WalkMeasure):
    """The length of the agent's walk to the item that any of the anchor's places sees.

    No answer if there is no walk. With `combine`, each place is taken alone and their lengths are combined.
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
        here, eyes = items.batch.table(Agent), items.batch.eyes(items.batch.table(self.to))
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
