"""A world's one planner: it sends each trip to the view that its walker needs."""

import math
from collections.abc import Hashable

import numpy as np

from eqs.base.checks import Point
from eqs.base.tables import from_points
from eqs.base.tolerance import FAR
from eqs.geometry.cores import probe_for_all
from eqs.geometry.geometry import Geometry
from eqs.geometry.overlaps import inside
from eqs.navigation.above.planner import AbovePlanner
from eqs.navigation.above.platforms import PlatformPlanner
from eqs.navigation.allowance import finish
from eqs.navigation.changes import ChangeLogs, is_scenery
from eqs.navigation.links import Link, Links
from eqs.navigation.pricing import keeps_clear
from eqs.navigation.route import Route, Status
from eqs.navigation.side.planner import SidePlanner
from eqs.navigation.trip import Planner, Search, Trip, Walker


class Navigator:
    """It answers as of the world's last refresh."""

    def __init__(self, geometry: Geometry) -> None:
        self._geometry = geometry
        self.links = Links()
        self.changes = ChangeLogs(geometry.physics)
        self.above = AbovePlanner(geometry, self.changes)
        self._platforms = PlatformPlanner(self.above)
        self.side = SidePlanner(geometry)

    def is_from_the_side(self, flies: bool) -> bool:
        """Whether a walker keeps to floors."""
        return not flies and self._geometry.physics.gravity != (0, 0)

    def planner(self, walker: Walker) -> Planner:
        if self.is_from_the_side(walker.flies):
            return self.side
        gravity = walker.hovers and self._geometry.physics.gravity != (0, 0)  # It may have been turned off.
        return self._platforms if gravity and self._platforms.rows else self.above

    def is_scenery(self, slot: int, walker: Walker) -> bool:
        return is_scenery(self._geometry.physics.shapes, slot, walker.size)

    def search(self, trip: Trip) -> Search:
        return self.planner(trip.walker).search(trip)

    def route(self, trip: Trip) -> Route:
        """To a trip's one goal, at once."""
        if (
            trip.prices is not None
            and not trip.prices.is_sampled
            and self.is_from_the_side(trip.walker.flies)
        ):
            # A priced search costs several plain ones, and prices only add.
            plain = finish(self.search(trip._replace(prices=None))).route(0)
            if plain.status is Status.FOUND and keeps_clear(trip.prices, plain, 1.1 * trip.walker.radius):
                return plain
        return finish(self.search(trip)).route(0)

    def is_open(self, route: Route, leg: int, walker: Walker) -> bool:
        """Whether the scenery still lets the walker follow a route, from the start of that leg on."""
        return self.planner(walker).is_open(route, leg, walker)

    def link(self, a: Point, b: Point, tag: Hashable, length: float, both_ways: bool) -> Link:
        """Add a link, unless it ends in a wall. A crate there will only shut it until it is moved."""
        for name, end in (("a", a), ("b", b)):
            if self._is_in_a_wall(end):
                raise ValueError(f"a link must end on open ground, but {name}={end!r} is inside a wall")
        return self.links.add(a, b, tag, length, both_ways)

    def _is_in_a_wall(self, point: Point) -> bool:
        """Whether scenery that cannot be pushed is all round a point. On its surface is not in it."""
        (x, y), walled = point, np.zeros(4)
        hair = 1e-6 * (abs(x) + abs(y) + self._geometry.physics.slop) + 1 / FAR
        around = from_points((x + i * hair, y + j * hair) for i in (-1, 1) for j in (-1, 1))
        for figure in self._geometry.figures(point, point):
            if figure.solid and not (figure.actor or figure.one_way) and figure.body.mass == math.inf:
                inside(probe_for_all((figure.core,)), 0.0, 0.0, around, covered := np.empty(4))
                walled += covered
        return bool(walled.all())

    def layout(self, centre: Point, reach: float, walker: Walker) -> int:
        """A number that changes when the walker's obstacles within `reach` of `centre` do."""
        return self.planner(walker).layout(centre, reach, walker)

    def revision(self, size: float) -> int:
        """A number that changes with the links, and with any scenery that is no clutter to that size."""
        return self.changes.of(size).hashed ^ self.links.revision
