"""The shortest walks of one kind of walker, for any number of trips."""

import math

import numpy as np

from eqs.base.compiled import Floats, Ints, Matrix
from eqs.base.tables import SpotTable, from_rows
from eqs.navigation.above import search, tables
from eqs.navigation.above.tables import HOP, NONE, Ends, Trips, Work
from eqs.navigation.above.terrain import Terrains, Zones
from eqs.navigation.above.workspace import with_room
from eqs.navigation.links import Link
from eqs.navigation.route import WALK, Kind, Leg, Polylines, Route, Status
from eqs.navigation.trip import Walker

_STEPS = 4
"""To a unit of effort. A step takes about 0.1 microseconds if the atlas knows it, and 5 if it must sweep."""

_EFFORT_PER_SWEEP = 5
_TRACING_EFFORT = 1000
"""For a very long route, charged before it is traced, after that, and as it is handed over: each gets an update."""

_NO_HOPS = np.empty((0, len(tables.HOP_COLUMNS)))
_NO_LIMIT = np.array([math.inf])
_STATUSES = list(Status)


class ShortestWalks:
    """A `Search`. `partners` gives each goal's row in the starts, or -1; `limits` has one for each goal, or for all.

    With `race`, all of an owner's starts set out together. Only if it is `traced` does it keep the routes' points.
    A search for a goal that is walled in would take up the whole level. So once a trip has grown long, a share
    of its effort goes into a probe from the goal's side, which soon runs out if its room is small.
    """

    def __init__(
        self,
        terrains: Terrains,
        walker: Walker,
        starts: SpotTable,
        goals: SpotTable,
        partners: Ints,
        limits: Floats,
        *,
        race: bool = False,
        traced: bool = True,
        zones: Zones = (),
        keeps_ends: bool = False,
        backward: Matrix | None = None,
    ) -> None:
        self._terrains, self._walker, self._zones = terrains, walker, zones
        self.links, hops = _hops(walker.links) if walker.links else ((), _NO_HOPS)
        """The link of each hop."""
        self._is_probe = backward is not None
        hops = hops if backward is None else backward
        self.trips = Trips(
            starts, goals, partners, limits, hops, race, traced, np.empty(len(goals), tables.OUTCOME)
        )
        self.ends: Ends | None = np.empty(0, tables.END) if keeps_ends else None
        """With `keeps_ends`: those of the last trip, with their feet."""
        self.done = False
        self._work: Work | None = None
        self._points = _NO_HOPS
        self._spent, self._is_long, self._is_traced = 0, False, False
        self._probe: ShortestWalks | None = None
        self._probed: tuple[int, list[int]] = NONE, []  # Its trip, and the rows of the ends that it is for.
        self._open: set[tuple[int, int]] = set()  # Trips and ends that are known to have a way.
        self._owed = 0  # To the probe.

    def advance(self, effort: int, sweeps: int = 0) -> int:
        spent, paused, sweeps = 0, False, sweeps or effort // _EFFORT_PER_SWEEP + 1
        while not (self.done or paused) and spent < effort:
            if self._is_traced:
                self.done = True
                return spent + _TRACING_EFFORT
            more, paused = (self._search_back if self._owed else self._search)(effort - spent, sweeps)
            spent += more
        return spent

    def costs(self) -> Floats:
        return self.trips.outcomes["cost"].copy()

    def route(self, goal: int) -> Route:
        cost, status, _, first, last = self.trips.outcomes.item(goal)
        if status != tables.FOUND:
            return Route.none(_STATUSES[status])
        return self.route_along(self._points[first:last], cost)

    def route_along(self, points: Matrix, cost: float) -> Route:
        """From points with the hops that lead to them."""
        legs = None
        if self.links:
            hops = points[1:, HOP].astype(int).tolist()
            legs = [WALK if hop == NONE else Leg(Kind.LINK, link=self.links[hop]) for hop in hops]
        return Route(points[:, :HOP].copy(), cost, legs=legs)

    def polylines(self) -> Polylines:
        points, outcomes = self._points, self.trips.outcomes
        if self.links:
            points = points.copy()
            points[:, HOP] = np.append(self.trips.hops[:, tables.LENGTH], NONE)[points[:, HOP].astype(int)]
        return Polylines(points, outcomes["first"].copy(), outcomes["last"].copy())

    def _search(self, effort: int, sweeps: int) -> tuple[int, bool]:
        """Returns the effort spent, and whether it has paused."""
        terrain = self._terrains.of(self._walker, self._zones)
        work = self._work or self._terrains.spares.take(largest=not self._is_probe)
        atlas, steps = terrain.atlas, (self._spent + effort) * _STEPS
        outcome = search.advance(
            terrain.ground, atlas.pages, atlas.log.count, work, self.trips, steps, sweeps
        )
        state = work.state[0]
        before, self._spent, self._work = self._spent, int(state["steps"]) // _STEPS, work
        if outcome == search.DONE:
            self._finish(work, len(terrain.ground.level.corners))
        elif outcome == search.FULL:
            atlas.make_room(terrain.ground.level)
            self._work = with_room(work)
        elif outcome == search.LONG:
            self._owed = 0 if self._is_probe else _probe_effort(int(state["suspect"]))
            state["suspect"] *= 4
        self._is_long |= outcome == search.ENDED
        pauses = self._is_long and outcome in (search.ENDED, search.DONE)
        return self._spent - before + pauses * _TRACING_EFFORT, outcome == search.PAUSED

    def _search_back(self, effort: int, sweeps: int) -> tuple[int, bool]:
        assert self._work is not None
        state, ends = self._work.state[0], self._work.ends
        trip, rows = self._probed
        if self._probe is None or trip != state["first"] or ends["parent"][rows[0]] != NONE:
            trip, rows = self._probed = int(state["first"]), self._suspects(self._work)
            if not rows:
                self._probe, self._owed = None, 0
                return 0, False
            self._probe = self._new_probe(self._work, rows)
        spent = self._probe.advance(min(effort, self._owed), sweeps)
        self._owed = max(self._owed - spent, 0)
        if not self._probe.done:
            return spent, self._owed > 0
        reached, self._probe = ~np.isnan(self._probe.costs()), None
        if reached[len(rows) - 1 :].any():
            self._open.add((trip, rows[0]))
        else:  # Whatever leads to a goal that has no way has none itself.
            ends["cost"][[rows[0], *np.compress(reached[: len(rows) - 1], rows[1:])]] = -math.inf
            state["soonest"] = -math.inf
        return spent, False

    def _new_probe(self, work: Work, rows: list[int]) -> "ShortestWalks":
        """From the first of some goals to the others, and then to the starts."""
        state, hops = work.state[0], self.trips.hops
        others = range(1 + state["last"] - state["first"] + 2 * len(hops), state["ends"])
        feet = work.ends[[*rows, 0, *others]][["foot_x", "foot_y"]].tolist()
        places = from_rows([(x, y, 0.0, 0, 0, -1, 0) for x, y in feet if not math.isnan(x)])
        asked = places[:1], places[1:], np.zeros(len(places) - 1, np.int64), _NO_LIMIT
        backward = hops.take([tables.TO_X, tables.TO_Y, tables.FROM_X, tables.FROM_Y, tables.LENGTH], axis=1)
        return ShortestWalks(
            self._terrains, self._walker, *asked, traced=False, zones=self._zones, backward=backward
        )

    def _suspects(self, work: Work) -> list[int]:
        """The rows of the goals that are still to be reached, the nearest first: it should have been by now."""
        state = work.state[0]
        rows = work.waiting[: state["waiting"]]
        ends, start = work.ends[rows], work.ends[0]
        missing = (rows <= state["last"] - state["first"]) & (ends["parent"] == NONE) & (ends["cost"] > 0)
        away = np.hypot(ends["x"] - start["x"], ends["y"] - start["y"])[missing]
        nearest_first: list[int] = rows[missing][np.argsort(away, kind="stable")].tolist()
        return [row for row in nearest_first if (int(state["first"]), row) not in self._open]

    def _finish(self, work: Work, corners: int) -> None:
        if self.trips.traced:
            self._points = work.points[: work.state[0]["traced"]].copy()
        if self._probe is not None and self._probe._work is not None:
            self._probe._finish(self._probe._work, corners)
        if self.ends is not None:
            self.ends = work.ends[: work.state[0]["ends"]].copy()
        self.done, self._is_traced, self._work, self._probe = not self._is_long, True, None, None
        self._terrains.spares.give_back(work, corners)


def _probe_effort(steps: int) -> int:
    """After that many steps of a trip. Few walks take 4,096, so only then is a large room worth ruling out."""
    return max(steps // 16, 32 if steps < 4096 else 2048) // _STEPS


def _hops(links: tuple[Link, ...]) -> tuple[tuple[Link, ...], Matrix]:
    hops = [(link, (*link.a, *link.b, link.length)) for link in links]
    hops += [(link, (*link.b, *link.a, link.length)) for link in links if link.both_ways]
    return tuple(link for link, _ in hops), np.array([row for _, row in hops])
