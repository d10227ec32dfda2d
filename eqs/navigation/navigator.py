"""Shortest walks of a disc round solid scenery, as of the last refresh.

A start may overlap scenery as long as its centre is outside, and so may a goal that is a thing. Any other
goal must pass `Clearance`. In a table of goals, a thing's body is no obstacle to its own walk.
"""

import math
from collections.abc import Iterator
from itertools import pairwise
from typing import Any

import numpy as np

from eqs.base.checks import Point
from eqs.base.compiled import Floats, Ints, Matrix
from eqs.base.tables import SpotTable
from eqs.base.tolerance import ALIKE, FAR
from eqs.geometry.geometry import Geometry
from eqs.geometry.tables import X, Y, clutter_bound
from eqs.navigation.links import Links
from eqs.navigation.roadmap import Roadmap
from eqs.navigation.route import Route, Status
from eqs.navigation.tables import END, Ends
from eqs.navigation.trip import Planner, Search, Trip, Walker

__all__ = ["Navigator", "Walker"]

MOST_ROADMAPS = 8
"""Of each kind: those that walkers share, and those that leave out some walker's own body or goal."""


class _WholeSearch:
    def __init__(self, above: "Navigator", trip: Trip) -> None:
        self._above, self._trip = above, trip
        self.done = False

    def advance(self, effort: int) -> int:
        trip = self._trip
        self._routes = self._above.routes(trip.start, trip.goals, trip.walker)
        self.done = True
        return 50

    def costs(self) -> Floats:
        return np.array([self.route(goal).cost for goal in range(len(self._routes))])

    def route(self, goal: int) -> Route:
        if (points := self._routes[goal]) is None:
            return Route.none(Status.NO_WAY)
        return Route(points, float(np.hypot(*np.diff(points, axis=0).T).sum()))


class Navigator:
    def __init__(self, geometry: Geometry) -> None:
        self._geometry = geometry
        self._shared: dict[object, Roadmap] = {}
        self._private: dict[object, Roadmap] = {}
        self.links = Links()
        self.side: Planner | None = None

    def is_from_the_side(self, flies: bool) -> bool:
        """Whether a walker keeps to floors."""
        return not flies and self._geometry.physics.gravity != (0, 0)

    def search(self, trip: Trip) -> Search:
        if self.side and self.is_from_the_side(trip.walker.flies):
            return self.side.search(trip)
        return _WholeSearch(self, trip)

    def is_open(self, route: Route, leg: int, walker: Walker) -> bool:
        """Whether the scenery still lets the walker follow a route, from the start of that leg on."""
        if self.side and self.is_from_the_side(walker.flies):
            return self.side.is_open(route, leg, walker)
        points = route.points[leg:].tolist()
        ways = (self.path(start, goal, walker) for start, goal in pairwise(map(tuple, points[:-1])))
        return all(way is not None and len(way) <= 3 for way in ways)

    def path(self, start: Point, goal: Point, walker: Walker) -> Matrix | None:
        """The corner points from start to goal, or None. The goal is a thing if an ignored body lies there."""
        poses = self._geometry.physics.shapes.poses
        to_thing = any((poses.item(slot, X), poses.item(slot, Y)) == goal for slot in walker.ignore)
        ends = np.zeros(2, END)
        last = ends[1]
        last["x"], last["y"], last["give"] = *goal, math.inf if to_thing else self._give(walker.radius)
        return self._solve(start, ends, walker, math.inf).corners(ends, 1)

    def lengths(self, start: Point, goals: SpotTable, walker: Walker, limit: float) -> Floats:
        """The length of the walk to each goal, from one search; NaN if there is none within `limit`."""
        lengths = np.empty(len(goals))
        for rows, ends, _ in self._solve_table(start, goals, walker, limit):
            lengths[rows] = ends["length"][1:]
        lengths[lengths > limit * (1 + ALIKE)] = math.nan
        return lengths

    def routes(self, start: Point, goals: SpotTable, walker: Walker) -> list[Matrix | None]:
        """The corner points of the walk to each goal, from one search."""
        routes: list[Matrix | None] = [None] * len(goals)
        for rows, ends, roadmap in self._solve_table(start, goals, walker, math.inf):
            for end, row in enumerate(rows.tolist(), 1):
                routes[row] = roadmap.corners(ends, end)
        return routes

    def layout(self, centre: Point, reach: float, walker: Walker) -> int:
        """A number that changes when the walker's obstacles within `reach` of `centre` do."""
        return self._roadmap(walker).fingerprint(centre, min(reach, FAR))

    def _solve_table(
        self, start: Point, goals: SpotTable, walker: Walker, limit: float
    ) -> Iterator[tuple[Ints, Ends, Roadmap]]:
        """One search serves all the goals, but for things that are scenery: each is in the others' way."""
        slots = goals["slot"]
        things = np.flatnonzero(slots >= 0)
        apart = [row for row in things.tolist() if self._is_scenery(slots.item(row), walker)]
        together = np.arange(len(goals))
        searches = [(np.delete(together, apart) if apart else together, walker)]
        searches += [
            (np.array([row]), walker._replace(ignore=(*walker.ignore, int(slots[row])))) for row in apart
        ]
        for rows, who in searches:
            ends = np.zeros(len(rows) + 1, END)
            ends["x"][1:], ends["y"][1:] = goals["x"][rows], goals["y"][rows]
            ends["give"][1:] = np.where(slots[rows] < 0, self._give(walker.radius), math.inf)
            yield rows, ends, self._solve(start, ends, who, limit)

    def _solve(self, start: Point, ends: Ends, walker: Walker, limit: float) -> Roadmap:
        first = ends[0]
        first["x"], first["y"], first["give"] = *start, math.inf
        roadmap = self._roadmap(walker)
        roadmap.solve(ends, self._sink(walker.radius), limit)
        return roadmap

    def _sink(self, radius: float) -> float:
        """The overlap that `Clearance` lets pass. A walker of no size may touch."""
        return min(self._geometry.sink, radius / 2) if radius else math.inf

    def _give(self, radius: float) -> float:
        """How deeply a disc may overlap scenery at a goal. One far smaller than the slop is as good as a point."""
        return math.inf if radius <= self._geometry.physics.slop / 10 else self._sink(radius)

    def _is_scenery(self, slot: int, walker: Walker) -> bool:
        shapes = self._geometry.physics.shapes
        if slot not in shapes.bodies or not shapes.bodies[slot].cores:
            return False
        shape = shapes.level.shapes[next(iter(shapes.bodies[slot].cores))]
        return not shape["actor"] and bool(shape["bulk"] > clutter_bound(walker.size))

    def _roadmap(self, walker: Walker) -> Roadmap:
        ignore = tuple(sorted({slot for slot in walker.ignore if self._is_scenery(slot, walker)}))
        blocking = self._geometry.blocking("solid", walker.layers, bool(walker.around))
        radius = min(walker.radius, FAR)
        key = radius, walker.size, blocking, ignore, walker.around
        kept = self._private if ignore or walker.around else self._shared
        roadmap = kept.pop(key) if key in kept else Roadmap(*key)
        kept[key] = roadmap  # The last used goes last.
        if len(kept) > MOST_ROADMAPS:
            del kept[next(iter(kept))]
        shapes = self._geometry.physics.shapes
        roadmap.follow(shapes.level, shapes.revision)
        return roadmap

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_shared": {}, "_private": {}}
