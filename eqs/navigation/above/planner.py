"""The planner for the view from above."""

import math

from eqs.base.checks import Point
from eqs.base.compiled import Floats
from eqs.base.tolerance import FAR
from eqs.geometry.geometry import Geometry
from eqs.navigation.above.cheapest import CheapestRoutes
from eqs.navigation.above.doors import through_doors
from eqs.navigation.above.ends import LONGEST_STEP
from eqs.navigation.above.nearest import NearestRoute
from eqs.navigation.above.obstacles import fingerprint
from eqs.navigation.above.shortest import ShortestWalks
from eqs.navigation.above.terrain import Terrains
from eqs.navigation.changes import ChangeLogs
from eqs.navigation.route import Kind, Route, Status
from eqs.navigation.trip import NO_DOORS, UNLIMITED, Search, Trip, Walker

_MOST_IN_A_LAYOUT = 2048
"""With more shapes in a region, the hash of the whole level stands for it, as that costs nothing."""


class AbovePlanner:
    """`eqs.navigation.trip.Planner`.

    A start may overlap scenery as long as its centre is outside, and so may a goal that is a thing. Any other
    goal must pass `Clearance`.
    """

    def __init__(self, geometry: Geometry, logs: ChangeLogs) -> None:
        self.terrains = Terrains(geometry, logs)

    def search(self, trip: Trip) -> Search:
        if trip.partial or trip.within or trip.walker.doors:
            return _FullSearch(self, trip)
        return self.search_goals(trip)

    def search_goals(self, trip: Trip) -> Search:
        """For the goals themselves, and with no legs for doors."""
        if trip.prices is not None:
            return CheapestRoutes(self.terrains, trip, trip.prices)
        return ShortestWalks.of(self.terrains, trip)

    def is_open(self, route: Route, leg: int, walker: Walker) -> bool:
        if route.has_lost_a_link(leg):
            return False
        for _, enter, leave in self.terrains.crossings(route.points[leg:], walker):
            number = leg + min(int(enter), math.ceil(leave) - 1) if leave else leg
            enter, leave = enter + leg - number, leave + leg - number
            before, now, after = (
                0 <= k < len(route.legs) and route.legs[k].kind is not Kind.LINK
                for k in range(number - 1, number + 2)
            )
            short = math.dist(*route.points[number : number + 2]) <= LONGEST_STEP * walker.radius
            eased = (enter == 0 and not before) or (short and leave == 1 and not after)
            if now and not eased:
                return False
        return True

    def layout(self, centre: Point, reach: float, walker: Walker) -> int:
        terrain = self.terrains.of(walker._replace(doors=NO_DOORS) if walker.doors else walker)  # They count.
        hashed, few = fingerprint(terrain.ground, *centre, min(reach, FAR), _MOST_IN_A_LAYOUT)
        if few:
            return hashed
        bodies = self.terrains.shapes.bodies
        ignored = [row for slot in terrain.ground.exceptions.tolist() for row in bodies[slot].rows]
        return terrain.atlas.log.hashed_without(ignored)


class _FullSearch:
    """A search for the goals, then for the nearest places to those that have no way. Its routes use doors."""

    def __init__(self, planner: AbovePlanner, trip: Trip) -> None:
        self._planner, self._trip = planner, trip
        self._search = planner.search_goals(trip)
        self.done = False
        self._short: list[tuple[int, float | None]] = []  # Goals, each with how near its route must end.
        self._nearest: NearestRoute | None = None
        self._routes: dict[int, Route] = {}

    def advance(self, effort: int) -> int:
        trip, spent = self._trip, 0
        if not self._search.done:
            spent = self._search.advance(effort)
            if not self._search.done:
                return spent
            short = [goal for goal, cost in enumerate(self._search.costs().tolist()) if math.isnan(cost)]
            tries = [None] * trip.partial + [trip.within] * bool(trip.within)
            free = [goal for goal in short if self._search.route(goal).status is not Status.STUCK]
            self._short = [(goal, within) for goal in free for within in tries]
        while self._short and spent < effort:
            goal, within = self._short[-1]
            place = trip.goals["x"].item(goal), trip.goals["y"].item(goal)
            begin, terrains = self._planner.search_goals, self._planner.terrains
            nearest = self._nearest = self._nearest or NearestRoute(terrains, begin, trip, place, within)
            spent += nearest.advance(effort - spent)
            if nearest.done:
                self._short, self._nearest = self._short[:-1], None
                if route := nearest.route:
                    route.status = self._search.route(goal).status if within is None else Status.FOUND
                    self._routes[goal] = route
                    self._short = [each for each in self._short if each[0] != goal]
            elif effort < UNLIMITED:
                break
        self.done = not self._short
        return spent

    def costs(self) -> Floats:
        costs = self._search.costs()
        for goal, route in self._routes.items():
            costs[goal] = route.cost if route.status is Status.FOUND else math.nan
        return costs

    def route(self, goal: int) -> Route:
        return through_doors(
            self._planner.terrains, self._routes.get(goal) or self._search.route(goal), self._trip.walker
        )
