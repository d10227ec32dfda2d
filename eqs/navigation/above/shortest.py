"""The shortest walks of one kind of walker, for any number of trips."""

import functools
import math

import numpy as np

from eqs.base.compiled import Floats, Ints, Matrix
from eqs.base.tables import SpotTable, from_points, from_rows
from eqs.navigation.above import search, tables
from eqs.navigation.above.hops import hops_of, reversed_hops
from eqs.navigation.above.tables import HOP, NONE, OUTCOME, Ends, Trips, Work
from eqs.navigation.above.terrain import Terrains, Zones
from eqs.navigation.above.workspace import with_room
from eqs.navigation.links import Link
from eqs.navigation.route import WALK, Kind, Leg, Polylines, Route, Status
from eqs.navigation.trip import Trip, Walker

_STEPS = 4
"""To a unit of effort. A step takes about 0.1 microseconds if the atlas knows it, and 5 if it must sweep."""

_EFFORT_PER_SWEEP = 5
_LONG = 4096  # Few trips take so many steps.
_TRACING_EFFORT = 1000
"""Charged before a very long route is traced, so that this begins an update."""

_POINTS_PER_EFFORT = 10  # As they are copied into new memory.

_NO_HOPS = np.empty((0, len(tables.HOP_COLUMNS)))
_NO_POINTS = np.empty((0, len(tables.WAYPOINT)))
_FROM_THE_FIRST = np.zeros(1, np.int64)


@functools.lru_cache(maxsize=64)
def for_all(limit: float) -> Floats:
    """The `limits` that give every goal the same."""
    return np.array([limit], np.float64)


class ShortestWalks:
    """A `Search`. `partners` gives each goal's row in the starts, or -1; `limits` has one for each goal, or for all.

    With `race`, all of an owner's starts set out together. Only if it is `traced` does it keep the routes' points.
    """

    # Most searches are short, and never change these.
    done = False
    ends: Ends
    """With `keeps_ends`: those of the last trip, with their feet."""
    links: tuple[Link, ...] = ()
    """The link of each hop."""
    work: Work | None = None
    _steps = 0
    _points = _NO_POINTS
    _probing: "_Probing | None" = None
    _is_probe = _is_long = False
    _long_route: Matrix | None = None
    _copied = 0

    def __init__(
        self,
        terrains: Terrains,
        walker: Walker,
        starts: SpotTable,
        goals: SpotTable,
        partners: Ints,
        limits: Floats,
        race: bool = False,
        traced: bool = True,
        zones: Zones = (),
        keeps_ends: bool = False,
    ) -> None:
        self._terrains, self._walker, self._zones, hops = terrains, walker, zones, _NO_HOPS
        if walker.links:
            self.links, hops = hops_of(walker.links)
        outcomes = np.empty(len(goals), OUTCOME)
        self.trips = tuple.__new__(
            Trips, (starts, goals, partners, limits, hops, race, traced, keeps_ends, outcomes)
        )

    @staticmethod
    def of(terrains: Terrains, trip: Trip, zones: Zones = (), keeps_ends: bool = False) -> "ShortestWalks":
        starts, limits = from_points([trip.start]), for_all(trip.limit)
        return ShortestWalks(
            terrains, trip.walker, starts, trip.goals, _FROM_THE_FIRST, limits, False, True, zones, keeps_ends
        )

    def backwards(self, places: SpotTable) -> "ShortestWalks":
        """From the first of some places to the others, taking each link from its far end."""
        asked = places[:1], places[1:], _FROM_THE_FIRST, for_all(math.inf)
        probe = ShortestWalks(
            self._terrains, self._walker._replace(links=()), *asked, False, False, self._zones
        )
        probe.trips, probe._is_probe = (
            probe.trips._replace(hops=reversed_hops(self.trips.hops)),
            True,
        )
        return probe

    def advance(self, effort: int, sweeps: int = 0) -> int:
        spent, paused, sweeps = 0, False, sweeps or effort // _EFFORT_PER_SWEEP + 1
        while not (self.done or paused) and spent < effort:
            if self._long_route is not None:
                more, paused = self._hand_over(self._long_route, effort - spent), True
            elif self._probing and self._probing.owed:
                more, paused = self._probing.advance(self, effort - spent, sweeps)
            else:
                more, paused = self._search(effort - spent, sweeps)
            spent += more
        return spent

    def costs(self) -> Floats:
        return self.trips.outcomes["cost"].copy()

    def wins(self) -> Floats:
        """Of a race: 1 where the route is from the first of its owner's starts, and otherwise 0."""
        return self.trips.outcomes["won"].copy()

    def route(self, goal: int) -> Route:
        cost, status, _, first, last = self.trips.outcomes.item(goal)
        if status != tables.FOUND:
            return Route.none(tables.STATUSES[status])
        if self._long_route is not None:
            return Route(self._long_route, cost)
        return self.route_along(self._points[first:last], cost)

    def route_along(self, points: Matrix, cost: float) -> Route:
        """From points with the hops that lead to them."""
        legs = None
        if self.links:
            hops = points[1:, HOP].astype(int).tolist()
            legs = [WALK if hop == NONE else Leg(Kind.LINK, link=self.links[hop]) for hop in hops]
        return Route(points[:, :HOP].copy(), cost, Status.FOUND, legs)

    def polylines(self) -> Polylines:
        if self._long_route is not None:
            return Polylines.of([self.route(0)])
        points, outcomes = self._points, self.trips.outcomes
        if self.links:
            points = points.copy()
            points[:, HOP] = np.append(self.trips.hops[:, tables.LENGTH], NONE)[points[:, HOP].astype(int)]
        return Polylines(points, outcomes["first"].copy(), outcomes["last"].copy())

    def _search(self, effort: int, sweeps: int) -> tuple[int, bool]:
        """Returns the effort spent, and whether it has paused."""
        terrain = self._terrains.of(self._walker, self._zones)
        work = self.work = self.work or self._terrains.spares.take(not self._is_probe)
        atlas, before = terrain.atlas, self._steps // _STEPS
        until = (before + effort) * _STEPS
        outcome, self._steps, traced = search.advance(
            terrain.ground, atlas.pages, atlas.log.count, work, self.trips, self._steps, until, sweeps
        )
        spent = self._steps // _STEPS - before
        if outcome == search.DONE:
            if self.trips.keeps_ends:
                # As bytes, since numpy copies named columns one by one.
                self.ends = np.frombuffer(bytearray(work.ends[: work.state[0]["ends"]].tobytes()), tables.END)
            if self._is_long and traced and len(self.trips.goals) == 1 and not self.links:
                self._long_route = np.empty((traced, 2))
                return spent, True
            if traced:
                self._points = work.points[:traced].copy()
            self.done = True
            self.release()
            return spent, False
        if outcome == search.FULL:
            atlas.make_room(terrain.ground.level)
            self.work = with_room(work, len(terrain.ground.level.corners))
        elif outcome == search.ENDED:
            self._is_long, spent = True, spent + _TRACING_EFFORT
        elif outcome == search.LONG:
            state = work.state[0]
            if not self._is_probe:
                self._probing = self._probing or _Probing()
                self._probing.owed = _probe_effort(int(state["suspect"]))
            state["suspect"] = max(4 * state["suspect"], _LONG)
        return spent, outcome in (search.PAUSED, search.ENDED)

    def _hand_over(self, points: Matrix, effort: int) -> int:
        """Copy more of a very long route. Memory that is touched for the first time can take milliseconds."""
        assert self.work is not None
        first, self._copied = self._copied, min(self._copied + _POINTS_PER_EFFORT * effort, len(points))
        points[first : self._copied] = self.work.points[first : self._copied, :HOP]
        self.done = self._copied == len(points)
        if self.done:
            self.release()
        return (self._copied - first) // _POINTS_PER_EFFORT + 1

    def release(self) -> None:
        """Give back its memory."""
        if self._probing and self._probing.probe:
            self._probing.probe.release()
        if self.work:
            self._terrains.spares.give_back(self.work, len(self._terrains.shapes.level.corners))
        self.work = self._probing = None


class _Probing:
    """A search for a goal that is walled in would take up the whole level.

    So once a trip has grown long, a share of its effort is `owed` to a probe from the goal's side, which soon runs
    out if its room is small.
    """

    def __init__(self) -> None:
        self.owed = 0
        self.probe: ShortestWalks | None = None
        self._probed: tuple[int, list[int]] = NONE, []  # Its trip, and the rows of the ends that it is for.
        self._open: set[tuple[int, int]] = set()  # Trips and ends that are known to have a way.

    def advance(self, walks: ShortestWalks, effort: int, sweeps: int) -> tuple[int, bool]:
        """Returns the effort spent, and whether it has paused."""
        assert walks.work is not None
        state, ends = walks.work.state[0], walks.work.ends
        trip, rows = self._probed
        if self.probe is None or trip != state["first"] or ends["parent"][rows[0]] != NONE:
            trip, rows = self._probed = int(state["first"]), self._suspects(walks.work)
            if not rows:
                self.probe, self.owed = None, 0
                return 0, False
            # From the first of those goals to the others, and then to the starts.
            others = range(1 + state["last"] - trip + 2 * len(walks.trips.hops), state["ends"])
            feet = zip(
                *(ends[axis][[*rows, 0, *others]].tolist() for axis in ("foot_x", "foot_y")), strict=True
            )
            self.probe = walks.backwards(from_rows([(x, y, 0.0, 0, 0, -1, 0) for x, y in feet if x == x]))
        spent = self.probe.advance(min(effort, self.owed), sweeps)
        self.owed = max(self.owed - spent, 0)
        if not self.probe.done:
            return spent, self.owed > 0
        reached, self.probe = ~np.isnan(self.probe.costs()), None
        if reached[len(rows) - 1 :].any():
            self._open.add((trip, rows[0]))
        else:  # Whatever leads to a goal that has no way has none itself.
            ends["cost"][[rows[0], *np.compress(reached[: len(rows) - 1], rows[1:])]] = -math.inf
            state["soonest"] = -math.inf
        return spent, False

    def _suspects(self, work: Work) -> list[int]:
        """The rows of the goals that are still to be reached, the nearest first: it should have been by now."""
        state = work.state[0]
        trip, goals = int(state["first"]), int(state["last"] - state["first"])
        x, y, parents, costs = (
            work.ends[name][: goals + 1].tolist() for name in ("x", "y", "parent", "cost")
        )
        missing = [
            row
            for row in work.waiting[: state["waiting"]].tolist()
            if row <= goals and parents[row] == NONE and costs[row] > 0 and (trip, row) not in self._open
        ]
        return sorted(missing, key=lambda row: math.hypot(x[row] - x[0], y[row] - y[0]))


def _probe_effort(steps: int) -> int:
    """After that many steps of a trip. Only for a long one is a large room worth ruling out."""
    return (48 if steps < _LONG else max(steps // 16, _LONG // 2)) // _STEPS
