"""The planner for walkers that keep to floors."""

import math
from typing import Any

import numpy as np

from eqs.base.checks import Point
from eqs.base.compiled import Floats
from eqs.base.tolerance import FAR
from eqs.geometry.cores import Core
from eqs.geometry.geometry import Geometry
from eqs.geometry.tables import clutter_bound
from eqs.navigation.changes import is_scenery, keep_recent
from eqs.navigation.route import Route, Status
from eqs.navigation.side import standing, tracing
from eqs.navigation.side.build import ANYTHING, CLEARS, LANDS, build_of
from eqs.navigation.side.chart import Caution, Chart
from eqs.navigation.side.exploration import Exploration
from eqs.navigation.side.fences import fences_for
from eqs.navigation.side.overview import Overview, overview
from eqs.navigation.trip import UNLIMITED, Trip, Walker

_NO_CAUTION = Caution()

MOST_CHARTS = 16
"""Of each kind: those that walkers share, and those that leave out or add some body or zone."""


class SidePlanner:
    """An `eqs.navigation.trip.Planner`."""

    def __init__(self, geometry: Geometry) -> None:
        self._geometry = geometry
        self._shared: dict[object, Chart] = {}
        self._private: dict[object, Chart] = {}

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_shared": {}, "_private": {}}

    def search(self, trip: Trip) -> "SideSearch":
        return SideSearch(self, trip)

    def is_open(self, route: Route, leg: int, walker: Walker) -> bool:
        legs = route.legs[leg:]
        if any(each.link is not None and each.link.removed for each in legs):
            return False
        kinds = np.array([each.kind for each in legs], np.int64)
        return tracing.is_open(self.chart(walker).terrain, route.points[leg:], kinds)

    def layout(self, centre: Point, reach: float, walker: Walker) -> int:
        """A number that changes when the walker's obstacles within `reach` of `centre` do."""
        chart = self.chart(walker)
        return standing.layout(chart.terrain, *centre, min(reach + chart.build["height"], FAR))

    def survey(self, start: Point, walker: Walker, low: Point, high: Point) -> Overview:
        """The floors in the box between two corners, and how a walker gets to them from `start`."""
        return overview(self.chart(walker), start, walker, low, high)

    def chart(self, walker: Walker, caution: Caution = _NO_CAUTION) -> Chart:
        """Up to date, as of the world's last refresh."""
        physics = self._geometry.physics
        ignore = tuple(slot for slot in walker.ignore if self.is_scenery(slot, walker))
        walker = walker._replace(ignore=ignore, links=())
        key: object = walker, caution, physics.gravity, physics.slop
        kept = self._private if ignore or walker.around or caution.fences else self._shared
        while key in kept and kept[key].busy:  # A price may itself need a route.
            key = (key,)
        chart = kept.pop(key) if key in kept else Chart(self._geometry, walker, caution)
        keep_recent(kept, key, chart, MOST_CHARTS)
        chart.follow()
        return chart

    def cautions(self, trip: Trip) -> list[Caution]:
        """With which to search, from the most to the least."""
        fences: list[tuple[Core, ...] | None] = [None]
        if trip.prices is not None:
            build = build_of(trip.walker, self._geometry)[0]
            rooms = (True,) if trip.walker.around else (True, False)  # Nobody is worth brushing a zone for.
            fences = [fences_for(trip, trip.prices, build, roomy) for roomy in rooms]
        leaps = (CLEARS, LANDS, ANYTHING) if trip.walker.driven and trip.walker.jump else (ANYTHING,)
        return list(dict.fromkeys(Caution(each, leap) for each in fences for leap in leaps))

    def has_crates(self, walker: Walker) -> bool:
        """Whether there is anything that the walker might push."""
        shapes = self._geometry.physics.shapes.level.shapes
        loose = (shapes["bulk"] < math.inf) & (shapes["kinematic"] == 0)
        return bool(np.any(loose & (shapes["bulk"] > clutter_bound(walker.size))))

    def is_scenery(self, slot: int, walker: Walker) -> bool:
        return is_scenery(self._geometry.physics.shapes, slot, walker.size)


class SideSearch:
    """An `eqs.navigation.trip.Search`. One exploration serves all the goals, but for two cases.

    A goal that is scenery is in the others' way, so each has its own. And some things a walker does only for the
    goals to which it has no other way: it lets the game's controller bump a ceiling, it counts on a low jump from
    that, it brushes what is forbidden, and it pushes crates.
    """

    def __init__(self, planner: SidePlanner, trip: Trip) -> None:
        self.done = False
        self._planner, self._trip = planner, trip
        self._cautions: list[Caution] = []
        self._waiting: list[tuple[list[int], Exploration]] = []
        self._finished: list[tuple[list[int], Exploration]] = []

    def advance(self, effort: int) -> int:
        if not self._waiting and not self._finished:
            self._divide()
        spent = 0
        while self._waiting and (not spent or spent < effort):
            rows, exploration = self._waiting[-1]
            spent += exploration.advance(effort if effort >= UNLIMITED else effort - spent)
            if exploration.done:
                self._finished.append(self._waiting.pop())
                if self._trip.walker.pushes or len(self._cautions) > 1:
                    self._try_again(rows, exploration)
        self.done = not self._waiting
        return spent

    def _divide(self) -> None:
        walker, slots = self._trip.walker, self._trip.goals["slot"].tolist()
        walker, together = walker._replace(pushes=False) if walker.pushes else walker, list(range(len(slots)))
        self._cautions = self._planner.cautions(self._trip)
        first = self._cautions[0]
        if max(slots, default=-1) >= 0:
            apart = {row for row in together if self._planner.is_scenery(slots[row], walker)}
            together = [row for row in together if row not in apart]
            for row in sorted(apart):
                self._queue([row], walker._replace(ignore=(*(walker.ignore or (-1,)), slots[row])), first)
        self._queue(together, walker, first)

    def _try_again(self, rows: list[int], failed: Exploration) -> None:
        """For the goals that it did not reach, with less caution."""
        walker, caution = failed.trip.walker, failed.caution
        if caution != self._cautions[-1]:
            self._queue(
                [rows[goal] for goal in failed.missed()],
                walker,
                self._cautions[self._cautions.index(caution) + 1],
            )
        elif self._trip.walker.pushes and not walker.pushes:
            lost = [rows[goal] for goal in np.flatnonzero(np.isnan(failed.costs())).tolist()]
            if lost and self._planner.has_crates(walker):
                self._queue(lost, walker._replace(pushes=True), caution)

    def _queue(self, rows: list[int], walker: Walker, caution: Caution) -> None:
        trip = self._trip
        if len(rows) < len(trip.goals) or walker is not trip.walker:
            trip = trip._replace(goals=trip.goals[rows], walker=walker)
        prices = trip.prices
        if prices and not prices.is_sampled and len(caution.fences or ()) == len(prices.zones()):
            trip = trip._replace(
                prices=None
            )  # All that it avoids is fenced off, so the rest costs its length.
        if rows:
            self._waiting.append((rows, Exploration(trip, self._planner.chart, caution)))

    def costs(self) -> Floats:
        if len(self._finished) == 1:
            return self._finished[0][1].costs()
        costs = np.empty(len(self._trip.goals))
        for rows, exploration in self._finished:
            costs[rows] = exploration.costs()
        return costs

    def route(self, goal: int) -> Route:
        tries = [(exploration, rows.index(goal)) for rows, exploration in self._finished if goal in rows]
        last, row = tries[-1]
        if len(tries) == 1 or row not in last.missed():
            return last.route(row)
        return min(
            (each.route(row) for each, row in tries), key=lambda route: route.status is not Status.FOUND
        )
