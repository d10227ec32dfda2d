"""One search of one chart, and the routes that it finds."""

import math
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from eqs.base.compiled import Floats, Ints
from eqs.base.tolerance import FAR
from eqs.navigation.route import WALK, Kind, Leg, Route, Status
from eqs.navigation.side import search, tracing
from eqs.navigation.side.chart import Caution, Chart
from eqs.navigation.side.links import ends_of
from eqs.navigation.side.tables import OTHERS_START, OWN_START, PLACE, POINT, START, THING
from eqs.navigation.side.tolls import Tolls
from eqs.navigation.trip import UNLIMITED, Prices, Trip, Walker

_TO_BEGIN, _PER_LABEL = 20, 3  # Efforts.
_STARTS = {"nobody": START, "walker": OWN_START, "other": OTHERS_START}
_PLAIN_LEGS = np.fromiter((WALK if kind is Kind.WALK else Leg(kind) for kind in Kind), object)


class Exploration:
    """Its labels live in the chart. If another search has taken that over, or the scenery has changed, it does again
    at no charge what it had done, so neither another search nor a copy changes its effort.

    Args:
        trip: What to plan.
        charts: Gives the chart for a walker and a caution, up to date.
        caution: What it keeps to.
    """

    def __init__(self, trip: Trip, charts: Callable[[Walker, Caution], Chart], caution: Caution) -> None:
        self.done = False
        self.trip, self.caution, self._charts = trip, caution, charts
        self._labels = self._spent = self._until = self._scenery = 0
        self._stints: Iterator[int] | None = None
        self._tolls: Tolls | None = None
        goals, links = trip.goals, trip.walker.links
        self._goals = slice(1, 1 + len(goals))
        self.places = places = np.zeros(1 + len(goals) + 2 * len(links), PLACE)
        own = trip.walker.ignore[0] if trip.walker.ignore else -1
        places["other"] = -1
        start, ends = places[0], places[self._goals]
        start["x"], start["y"], start["kind"], start["slot"] = *trip.start, _STARTS[trip.starter], own
        if trip.velocity is not None:
            start["seen"], start["seen_vx"], start["seen_vy"] = 1, *trip.velocity
        ends["x"], ends["y"], ends["slot"] = goals["x"], goals["y"], goals["slot"]
        ends["kind"] = np.where(goals["slot"] < 0, POINT, THING)
        self._keen = trip.partial or trip.within > 0
        if self._keen:
            ends["keen"] = 1

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_tolls": None, "_stints": None}

    def advance(self, effort: int) -> int:
        """As a `Search` does."""
        if self.trip.prices is not None:
            return self._advance_priced(self.trip.prices, effort)
        before, whole = self._labels, effort >= UNLIMITED
        self._labels = UNLIMITED if whole else before + max(effort // _PER_LABEL, 1)
        # What other searches have found out shortens this one, so it serves only where the effort is no matter.
        links = hash(ends_of(self.trip.walker.links)) | 1 if whole and not self._keen else 0
        chart = self._explore(links)
        return _TO_BEGIN * (not before) + _PER_LABEL * max(
            int(chart.state["useful" if whole else "labels"]) - before, 1
        )

    def _explore(self, links: int) -> Chart:
        trip = self.trip
        chart = self._charts(trip.walker, self.caution)
        hurries = len(trip.goals) == 1 and trip.limit == math.inf
        while True:
            begin, chart.searcher = chart.searcher is not self, self
            if begin:
                chart.add_link_ends(trip.walker.links, self.places)
            chart.state["limit"], chart.state["priced"], chart.state["hurries"] = trip.limit, 0, hurries
            self.done = search.explore(chart.terrain, chart.tables, self.places, begin, self._labels, links)
            if not chart.make_room():
                self._cut = bool(chart.state["cut"])
                return chart

    def _advance_priced(self, prices: Prices, effort: int) -> int:
        chart, before = self._charts(self.trip.walker, self.caution), self._spent
        # Where scenery moves, each call starts afresh. By doubling, all the calls take no longer than a few searches.
        moved, self._scenery = chart.state["scenery"] != self._scenery, int(chart.state["scenery"])
        self._until, chart.busy = before + max(effort, before if moved else 1), True
        try:
            while True:
                if chart.searcher is not self or self._stints is None:
                    chart.searcher, self._stints, self.done = self, self._priced_stints(chart, prices), False
                self._spent = next(self._stints)
                if not chart.make_room() and (self.done or self._spent >= self._until):
                    return max(self._spent - before, 1)
        finally:
            chart.busy = False

    def _priced_stints(self, chart: Chart, prices: Prices) -> Iterator[int]:
        """Search, price all that the search came by, and search again, until the routes hold nothing unpriced.

        After each stint, which stops at `_until`, it gives all the effort so far.
        """
        trip, places, state = self.trip, self.places, chart.state
        chart.add_link_ends(trip.walker.links, places)
        tolls, spent, sure = Tolls(chart, prices), 0, False
        limit = math.inf if tolls.forbids(trip.start) else trip.limit
        state["limit"], state["priced"], state["hurries"] = limit, tolls.mark, False
        while not sure:
            begin, over, spent = True, False, spent + _TO_BEGIN
            while not over:
                most = max(-((spent - self._until) // _PER_LABEL), 1)
                over, begin = search.explore(chart.terrain, chart.tables, places, begin, most, 0), False
                yield spent + _PER_LABEL * int(state["labels"])
            spent += _PER_LABEL * int(state["labels"])
            on_floor, by_exit = tolls.unpriced()
            unpriced = {*on_floor.tolist(), *by_exit.tolist()}
            ends = set(places["label"][self._goals].tolist())
            if self._keen and -1 in ends:
                ends = unpriced
            sure = all(unpriced.isdisjoint(self._chain(chart, end).tolist()) for end in ends)
            while not sure and len(on_floor) + len(by_exit):
                spent += tolls.add(places, on_floor, by_exit, self._until - spent)
                on_floor, by_exit = tolls.unpriced()
                yield spent
        self._tolls, self._cut = tolls, bool(state["cut"])
        for place in places[self._goals]:
            if tolls.most < place["cost"] < math.inf:
                place["cost"] = self._route_to(chart, place, Status.FOUND).cost
            if place["cost"] > trip.limit or place["cost"] == math.inf:
                self._cut |= place["cost"] < math.inf
                place["cost"], place["label"] = math.inf, -1
        self.done = True
        yield spent

    def costs(self) -> Floats:
        """Of the route to each goal; NaN where there is none."""
        costs = self.places["cost"][self._goals]
        found: Floats = np.where(costs < math.inf, costs, math.nan)
        if self.trip.within:
            for goal in np.flatnonzero(np.isnan(found)).tolist():
                route = self.route(goal)
                found[goal] = route.cost if route.status is Status.FOUND else math.nan
        return found

    def missed(self) -> list[int]:
        """The rows of the goals that it did not reach, however near it came."""
        rows: list[int] = np.flatnonzero(self.places["label"][self._goals] < 0).tolist()
        return rows

    def route(self, goal: int) -> Route:
        """To the goal in that row of the trip's."""
        trip, chart = self.trip, self._charts(self.trip.walker, self.caution)
        if chart.searcher is not self:
            self.advance(UNLIMITED)
        place = self.places[1 + goal]
        if place["label"] >= 0:
            return self._route_to(chart, place, Status.FOUND)
        if self.places[0]["floor"] < 0:
            return Route.none(Status.STUCK if self.places[0]["buried"] else Status.NO_WAY)
        status = Status.TOO_FAR if self._cut else Status.NO_WAY
        if place["floor"] < 0:
            status = Status.NO_ROOM if place["buried"] else Status.NO_FLOOR
        if self._keen:
            moved = self.places[1 + goal : 2 + goal].copy()
            most = FAR if self._tolls is None else self._tolls.most
            close = tracing.come_near(chart.terrain, chart.tables, moved, trip.within, min(most, trip.limit))
            if close or (trip.partial and moved[0]["label"] >= 0):
                return self._route_to(chart, moved[0], Status.FOUND if close else status)
        return Route.none(status)

    def _route_to(self, chart: Chart, place: Any, status: Status) -> Route:
        corners = chart.corners(self.places, self._chain(chart, int(place["label"])), float(place["u"]))
        if len(corners) == 1:
            corners = corners[[0, 0]]
        points = chart.in_world(corners["u"], corners["h"])
        legs = _PLAIN_LEGS[corners["kind"][1:]].tolist()
        for row in np.flatnonzero(corners["by"] >= 0).tolist():
            _, _, kind, by = corners[row].item()
            if kind == Kind.LINK:
                legs[row - 1] = Leg(Kind.LINK, link=self.trip.walker.links[(by - self._goals.stop) // 2])
            else:
                legs[row - 1] = Leg(Kind.USE, by)
        route = Route(points, float(place["cost"]), status, legs)
        if self._tolls is not None and route.cost > self._tolls.most:
            route.cost = self._tolls.cost_of(route)
        return route

    @staticmethod
    def _chain(chart: Chart, label: int) -> Ints:
        """The labels from the start to this one."""
        parents, chain = chart.tables.labels["parent"], []
        while label >= 0:
            chain.append(label)
            label = parents.item(label)
        return np.array(chain[::-1], np.int64)
