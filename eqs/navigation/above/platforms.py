"""A flyer's routes among one-way platforms, which it may enter only from beneath.

A search first takes no notice of them. Where a route meets one from another side, that platform is *barred*, which
makes it an obstacle like any other, and the search for that goal begins again.
"""

import math
from typing import NamedTuple

import numpy as np

from eqs.base.checks import Point
from eqs.base.compiled import Floats, Matrix, kernel
from eqs.base.tolerance import ALIKE
from eqs.geometry.index import sweep
from eqs.navigation.above.obstacles import ALL, entry, gather_near, outward
from eqs.navigation.above.planner import AbovePlanner
from eqs.navigation.above.tables import Ground, X, Y
from eqs.navigation.pricing import route_costs
from eqs.navigation.route import WALK, Kind, Polylines, Route, Status
from eqs.navigation.trip import Search, Trip, Walker

Rows = tuple[int, ...]
"""Of the level's shapes, in order."""

_ASLANT = 0.1  # A face whose normal has less of an upward or downward part is a side.
_LOOK = 16  # How far up or down an end may have to go to be out of a platform, in radii.
_EFFORT_PER_ROUTE = 20


class _Overlap(NamedTuple):
    """Of one leg with one platform. It begins and ends at a leg's number plus a share of that leg."""

    enter: float
    leave: float
    row: float
    facing: float  # The upward part of the way out of the platform, where it begins.
    inward: float  # How much of the leg's heading is against that way.
    rising: float  # And how much is upward.


@kernel
def _overlaps(ground: Ground, points: Matrix, up_x: float, up_y: float, out: Matrix) -> int:
    """Write each `_Overlap` that is deeper than a rest. Returns how many there are, though `out` may hold fewer."""
    near, total = ground.near, 0
    for leg in range(len(points) - 1):
        ax, ay, bx, by = points[leg, X], points[leg, Y], points[leg + 1, X], points[leg + 1, Y]
        dx, dy = bx - ax, by - ay
        length = math.sqrt(dx * dx + dy * dy)
        for i in range(gather_near(ground, sweep(ax, ay, bx, by, 0.0, 0.0), ALL)[0] if length else 0):
            obstacle, slack = near.shapes[i], near.shapes[i].slack
            obstacle.slack += min(ground.sink, obstacle.depth / 2)
            if (
                ground.level.shapes[near.rows[i]].one_way
                and entry(obstacle, near.corners, ax, ay, dx, dy) <= 1
            ):
                obstacle.slack = slack
                enter = min(entry(obstacle, near.corners, ax, ay, dx, dy), 1.0)
                leave = 1 - min(entry(obstacle, near.corners, bx, by, -dx, -dy), 1 - enter)
                out_x, out_y = outward(obstacle, near.corners, ax + enter * dx, ay + enter * dy)
                row, total = out[min(total, len(out) - 1)], total + 1
                row[0], row[1], row[2] = leg + enter, leg + leave, near.rows[i]
                row[3], row[4] = out_x * up_x + out_y * up_y, -(out_x * dx + out_y * dy) / length
                row[5] = (dx * up_x + dy * up_y) / length
    return total


class PlatformPlanner:
    """An `eqs.navigation.trip.Planner`, for a walker that `hovers`."""

    def __init__(self, above: AbovePlanner) -> None:
        self.above = above
        self._rows: tuple[int, Rows] = -1, ()

    def __reduce__(self) -> tuple[type, tuple[AbovePlanner]]:
        return PlatformPlanner, (self.above,)

    @property
    def rows(self) -> Rows:
        """Of all the platforms."""
        shapes = self.above.terrains.shapes
        if self._rows[0] != shapes.edits:
            self._rows = shapes.edits, tuple(np.flatnonzero(shapes.level.shapes["one_way"]).tolist())
        return self._rows[1]

    def search(self, trip: Trip) -> Search:
        return _PlatformSearch(self, trip)

    def is_open(self, route: Route, leg: int, walker: Walker) -> bool:
        return self.above.is_open(route, leg, walker) and not self.in_the_way(route, leg, walker)

    def layout(self, centre: Point, reach: float, walker: Walker) -> int:
        return self.above.layout(centre, reach, walker._replace(barred=self.rows))

    def in_the_way(self, route: Route, leg: int, walker: Walker) -> set[int]:
        """The platforms that would stop a route, from that leg on."""
        stopping, inside_until = set(), 0.0
        for each in self._overlaps(route.points[leg:], walker):
            if route.legs[min(leg + int(each.enter), len(route.legs) - 1)].kind is Kind.LINK:
                continue
            if each.enter == int(each.enter):  # The leg starts in it.
                held = each.facing > _ASLANT
            else:  # A handler may lift whoever comes from the side. From tile to tile is no such entry.
                held = each.facing > -_ASLANT and each.enter > inside_until
            if each.inward > ALIKE and (held or each.rising < -ALIKE):
                stopping.add(int(each.row))
            inside_until = max(inside_until, each.leave)
        return stopping

    def with_neighbours(self, rows: set[int]) -> set[int]:
        """And all that are joined to them, or a platform of tiles would take a search for each."""
        terrains, every = self.above.terrains, np.array(self.rows)
        shapes, gap = terrains.shapes.level.shapes, terrains.geometry.physics.slop
        x0, y0, x1, y1 = (shapes[side][every] for side in ("x0", "y0", "x1", "y1"))
        joined, new = set(rows), set(rows)
        while new:
            box = shapes[new.pop()]
            touching = (x0 <= box["x1"] + gap) & (x1 >= box["x0"] - gap)
            touching &= (y0 <= box["y1"] + gap) & (y1 >= box["y0"] - gap)
            new |= (more := set(every[touching].tolist()) - joined)
            joined |= more
        return joined

    def way_out(self, end: Point, way: int, walker: Walker) -> Point | None:
        """The nearest place straight up (1) or down (-1) from an end that is in no barred platform, which may be the
        end itself. None if there is a wall between."""
        step = np.multiply(self._up(), way * _LOOK * (walker.radius or 1.0))
        share = 0.0
        for each in self._overlaps(np.array([end, end + step]), walker):
            if each.enter <= share and each.row in walker.barred:
                share = max(share, each.leave)
        if not share:
            return end
        x, y = (end + step * share).tolist()
        walls = self.above.terrains.crossings(np.array([end, (x, y)]), walker._replace(barred=()))
        return None if share == 1 or any(enter > 0 for _, enter, _ in walls) else (x, y)

    def _up(self) -> Point:
        x, y = self.above.terrains.geometry.physics.gravity
        return -x / math.hypot(x, y), -y / math.hypot(x, y)

    def _overlaps(self, points: Matrix, walker: Walker) -> list[_Overlap]:
        """In the order in which they begin."""
        ground, out = self.above.terrains.of(walker._replace(barred=self.rows)).ground, np.empty((16, 6))
        while (count := _overlaps(ground, np.ascontiguousarray(points, float), *self._up(), out)) > len(out):
            out = np.empty((count, 6))
        return sorted(map(_Overlap._make, out[:count].tolist()))


class _Round(NamedTuple):
    """One search, between ends that are outside the barred platforms."""

    trip: Trip
    search: Search
    goals: list[int]  # Their rows in the whole trip's.
    onward: Point | None = None  # The true goal, where the search's is beneath it.


class _PlatformSearch:
    """Goals share a search for as long as the same platforms are barred, so no route depends on the other goals."""

    def __init__(self, planner: PlatformPlanner, trip: Trip) -> None:
        self.done = False
        self._planner, self._trip = planner, trip
        self._waiting: dict[Rows, list[int]] = {}
        self._rounds = [_Round(trip, planner.above.search(trip), list(range(len(trip.goals))))]
        self._routes: dict[int, Route] = {}

    def advance(self, effort: int) -> int:
        spent = 0
        while not self.done and spent < effort:
            if not self._rounds:
                barred = min(self._waiting, key=len)  # Others may yet join those that have more.
                self._begin(self._trip.walker._replace(barred=barred), self._waiting.pop(barred))
            spent += self._rounds[-1].search.advance(effort - spent)
            if not self._rounds[-1].search.done:
                break
            spent += _EFFORT_PER_ROUTE * len(self._rounds[-1].goals)
            self._take_routes(self._rounds.pop())
            self.done = not (self._rounds or self._waiting)
        return spent

    def costs(self) -> Floats:
        routes = (self._routes[goal] for goal in range(len(self._trip.goals)))
        return np.array([each.cost if each.status is Status.FOUND else math.nan for each in routes])

    def route(self, goal: int) -> Route:
        return self._routes[goal]

    def _begin(self, walker: Walker, goals: list[int]) -> None:
        """A start in a barred platform leaves it by the nearer face, as the physics engine would have it."""
        trip, way_out = self._trip, self._planner.way_out
        starts = [out for way in (1, -1) if (out := way_out(trip.start, way, walker))]
        start = min(starts, key=lambda out: math.dist(out, trip.start), default=trip.start)
        places, together = trip.goals[goals], []
        trip = trip._replace(start=start, walker=walker)
        for number, goal in enumerate(goals):
            end = places["x"].item(number), places["y"].item(number)
            over = way_out(end, 1, walker)
            if over == end:
                together.append(number)
                continue
            # As near as a walk settles for, it rests on top. Any deeper goal can be reached only from beneath.
            on_top = over is not None and math.dist(over, end) <= 1.02 * (trip.within or walker.radius)
            moved = places[[number]]
            moved["x"], moved["y"] = (over if on_top else way_out(end, -1, walker)) or end
            self._add(trip._replace(goals=moved, within=0.0), [goal], None if on_top else end)
        if together:
            self._add(trip._replace(goals=places[together]), [goals[number] for number in together], None)

    def _add(self, trip: Trip, goals: list[int], onward: Point | None) -> None:
        self._rounds.append(_Round(trip, self._planner.above.search(trip), goals, onward))

    def _take_routes(self, finished: _Round) -> None:
        walker, joined = finished.trip.walker, {}
        for number, goal in enumerate(finished.goals):
            self._routes[goal] = route = self._whole(finished.search.route(number), finished)
            stopping = frozenset(self._planner.in_the_way(route, 0, walker)).difference(walker.barred)
            if stopping:
                if stopping not in joined:
                    joined[stopping] = self._planner.with_neighbours(set(stopping)).union(walker.barred)
                self._waiting.setdefault(tuple(sorted(joined[stopping])), []).append(goal)

    def _whole(self, route: Route, finished: _Round) -> Route:
        """With the legs from the trip's own start and to its own goal."""
        trip = self._trip
        before = [trip.start] if finished.trip.start != trip.start else []
        after = [finished.onward] if finished.onward and route.status is Status.FOUND else []
        if not len(route.points) or not (before or after):
            return route
        legs = [WALK] * len(before) + [*route.legs] + [WALK] * len(after)
        route = Route(np.vstack([*before, route.points, *after]), math.nan, route.status, legs)
        route.cost = route_costs(Polylines.of([route]), trip.prices, trip.walker.radius / 2)[0].item()
        if route.cost == math.inf:
            return Route.none(Status.NO_WAY)
        return route if route.cost <= trip.limit * (1 + ALIKE) else Route.none(Status.TOO_FAR)
