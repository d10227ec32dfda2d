"""Getting as near as one can to a goal that has no way.

The nearest such place lies on the edge of an obstacle. So each round takes the points on the outlines in a square
as the goals of one search: first in ever larger squares round the goal, then finely round the best so far.
"""

import math
from collections.abc import Callable

import numpy as np

from eqs.base.checks import Point
from eqs.base.compiled import Matrix
from eqs.base.tables import SPOT
from eqs.navigation.above.outlines import Square, edge_points
from eqs.navigation.above.terrain import Terrains
from eqs.navigation.pricing import forbidden
from eqs.navigation.route import Route
from eqs.navigation.trip import Search, Trip, Walker

_ACROSS = 32
"""Points along a square's side."""

_MOST_PLACES = 128
_ROUND_EFFORT = 100


class NearestRoute:
    """Finds `route`: the one that ends nearest to the goal, or None.

    With `within`, it must end that near, and with no wall between it and the goal.
    """

    def __init__(
        self,
        terrains: Terrains,
        begin: Callable[[Trip], Search],
        trip: Trip,
        goal: Point,
        within: float | None,
    ) -> None:
        self._terrains, self._begin = terrains, begin
        self._trip, self._goal, self._within = trip, goal, within
        self.route: Route | None = None
        self.done = False
        self._most = min(math.dist(trip.start, goal), math.inf if within is None else within)
        """How far off a place may be: nearer than the best so far."""
        self._square: Square = (*goal, min(max(4 * trip.walker.radius, self._most / 64), self._most))
        self._search: Search | None = None
        self._places: Matrix = np.empty((0, 2))
        self._thinned = False

    def advance(self, effort: int) -> int:
        if self._search is None:
            self._places = self._candidates()
            goals = np.zeros(len(self._places), SPOT)
            goals["x"], goals["y"], goals["slot"] = *self._places.T, -1
            self._search = self._begin(self._trip._replace(goals=goals))
            return _ROUND_EFFORT
        spent = self._search.advance(effort)
        if self._search.done:
            self._end_round(self._search)
        return spent

    def _end_round(self, search: Search) -> None:
        costs, (*middle, half), self._search = search.costs(), self._square, None
        reached = np.flatnonzero(~np.isnan(costs))
        if len(reached):
            away = np.hypot(*(self._places[reached] - self._goal).T)
            nearest = reached[away <= away.min() + 1e-3 * self._trip.walker.radius]
            self.route, self._most = search.route(nearest[costs[nearest].argmin()]), away.min() * (1 - 1e-6)
        if self.route is None:
            self._square, self.done = (*self._goal, min(4 * half, self._most)), half >= self._most
        elif tuple(middle) == self._goal and (self._most > half or (len(reached) and self._thinned)):
            self._square = (*self._goal, self._most)
        else:
            x, y = self.route.points[-1].tolist()
            self._square = x, y, 4 * half / _ACROSS
            self.done = 2 * half / _ACROSS <= max(self._trip.walker.radius / 8, self._most / 1000)
        if self.done and self.route is None:
            start = np.array([self._trip.start] * 2)
            near = self._within is None or (
                math.dist(start[0], self._goal) <= self._within and len(self._in_reach(start))
            )
            self.route = Route(start, 0.0) if near else None

    def _candidates(self) -> Matrix:
        """The nearest first."""
        trip, (x, y, half) = self._trip, self._square
        zones = () if trip.prices is None else forbidden(trip.prices, trip.start)
        ground, count, spacing = self._terrains.of(trip.walker, zones).ground, 0, 2 * half / _ACROSS
        places = np.empty((0, 2))
        while spacing and (count := edge_points(ground, self._square, spacing, *self._goal, places)) > len(
            places
        ):
            places = np.empty((count, 2))
        places = places[:count]
        if trip.prices is not None:  # What a measure forbids has no outline.
            steps = np.linspace(-half, half, _ACROSS + 1)
            places = np.vstack([places, np.dstack(np.meshgrid(x + steps, y + steps)).reshape(-1, 2)])
            places = places[trip.prices.at(places) < math.inf]
        away = np.hypot(*(places - self._goal).T)
        order = np.lexsort((*places.T, away))
        places = places[order[away[order] < self._most]]
        places = places if self._within is None else self._in_reach(places)
        self._thinned = len(places) > _MOST_PLACES
        return _sample_of(places, trip.start, self._goal) if self._thinned else places

    def _in_reach(self, places: Matrix) -> Matrix:
        """Those with no wall between them and the goal, but for one that the goal is in."""
        walker = self._trip.walker
        there_and_back = np.full((2 * len(places), 2), self._goal)
        there_and_back[::2] = places
        clear = np.ones(len(places), np.bool_)
        for _, enter, leave in self._terrains.crossings(there_and_back, Walker(0.0, *walker[1:4])):
            if int(enter) % 2 == 0 and leave < int(enter) + 1:
                clear[int(enter) // 2] = False
        return places[clear]


def _sample_of(places: Matrix, start: Point, goal: Point) -> Matrix:
    """Some of each sort: the first, an even share of the rest, the last in each direction from the goal, which lie
    outside what walls it in, and the nearest to the start, which lie inside what walls that in."""
    some = _MOST_PLACES // 4
    spread = np.linspace(some, len(places) - 1, some).astype(int)
    directions = (np.arctan2(*(places - goal).T) * some / math.tau // 1)[::-1]
    outermost = len(places) - 1 - np.unique(directions, return_index=True)[1]
    near_the_start = np.argsort(np.hypot(*(places - start).T), kind="stable")[:some]
    return places.take(np.unique([*range(some), *spread, *outermost, *near_the_start]), axis=0)
