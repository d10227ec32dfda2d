"""The cheapest routes of one trip over priced ground.

The shortest walk comes first. Where it meets nothing to avoid it is the answer, and otherwise its cost bounds the
ground on which a lattice looks for a better one. A goal's lattice depends on that goal alone, so that its route
does not depend on the trip's other goals.
"""

import math
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from eqs.base.compiled import Floats, Ints, Matrix
from eqs.base.tables import positions
from eqs.base.tolerance import ALIKE
from eqs.navigation.above import lattice, tables
from eqs.navigation.above.lattice import Lattice
from eqs.navigation.above.shortest import ShortestWalks
from eqs.navigation.above.tables import HOP, NONE
from eqs.navigation.above.terrain import Terrains, Zones
from eqs.navigation.above.workspace import as_wanted
from eqs.navigation.pricing import LEAVING, forbidden, route_costs, zone_table
from eqs.navigation.route import Polylines, Route, Status
from eqs.navigation.trip import Prices, Trip

_CELLS = 64
"""The most that a goal's shortest walk spans, unless obstacles are too dense for cells so large."""

_NODES_PER_CORNER = 4
_FINEST = 0.75  # The least spacing at the first try, in radii.
_CELLS_PER_LEG = 8
_MOST_TRIES = 4
_WORTHWHILE = 0.998  # A lesser gain may be only the sampling's error.
_SETTLED = (
    0.015  # Once a finer lattice changes a cost by less than this share, a still finer one is not tried.
)
_ROUGH = 0.15
"""Cells are too large while their side times the swings of the price is this share of the cost."""

_PRICING_EFFORT = 40


class _Try(NamedTuple):
    spacing: float
    reach: float
    span: float  # The side of the square that it is expected to cover.
    number: int = 1
    refines: bool = False


class CheapestRoutes:
    """A `Search`."""

    def __init__(self, terrains: Terrains, trip: Trip, prices: Prices) -> None:
        self._terrains, self._trip, self._prices = terrains, trip, prices
        self.zones: Zones = forbidden(prices, trip.start)
        self._priced_zones = [zone for zone in prices.zones() if zone[0] not in self.zones]
        self._walks = ShortestWalks.of(terrains, trip, self.zones, keeps_ends=True)
        self.done = False
        self._routes: dict[int, Route] = {}  # Those that are cheaper than the shortest.
        self._costs = self._ranks = np.empty(0)  # A rank also counts the length in forbidden ground, dearly.
        self._swings = np.empty(0)  # The rises and falls of the sampled price along each shortest walk.
        self._tries: dict[_Try, list[int]] = {}
        self._lattice: Lattice | None = None
        self._priced = 1

    def advance(self, effort: int) -> int:
        spent = 0
        if not self._walks.done:
            spent = self._walks.advance(effort)
            if not self._walks.done:
                return spent
            spent += self._price_shortest()
        while self._tries and spent < effort:
            spent += self._search(effort - spent)
        self.done = not self._tries
        return spent

    def costs(self) -> Floats:
        return np.where(
            self._costs <= min(self._trip.limit * (1 + ALIKE), np.finfo(float).max), self._costs, math.nan
        )

    def route(self, goal: int) -> Route:
        route, cost = self._routes.get(goal) or self._walks.route(goal), self._costs.item(goal)
        if route.status is Status.FOUND and not (cost < math.inf and cost <= self._trip.limit * (1 + ALIKE)):
            return Route.none(Status.NO_WAY if cost == math.inf else Status.TOO_FAR)
        route.cost = cost
        return route

    def _priced_as(self, lines: Polylines, spacing: float = math.inf) -> tuple[Floats, Floats]:
        """Their costs and ranks, by samples that are finer than a lattice of that `spacing`."""
        costs, leaving = route_costs(lines, self._prices, min(self._trip.walker.radius, spacing) / 2)
        return costs, costs + LEAVING * leaving

    def _price_shortest(self) -> int:
        lengths = self._walks.costs()
        self._costs, self._ranks = self._priced_as(lines := self._walks.polylines())
        dear = np.flatnonzero(self._ranks > lengths * (1 + ALIKE))
        if len(dear):
            barred = self._prices.at(positions(self._trip.goals.take(dear))) == math.inf
            self._costs[dear[barred]] = math.inf
            radius, self._swings = self._trip.walker.radius, np.zeros(len(lengths))
            if self._prices.is_sampled and radius:
                lines = Polylines(lines.points, lines.firsts[dear], lines.lasts[dear])
                self._swings[dear] = (
                    route_costs(lines, self._prices, radius / 2, swings=True)[0] - lengths[dear]
                )
            unit, tries = _FINEST * radius or 1.0, {}
            for goal in dear[~barred & (lengths[dear] > 0)].tolist():
                spacing = _rounded_up(lengths[goal] / _CELLS, unit, radius > 0)
                straight = math.dist(self._trip.start, self._trip.goals.item(goal)[:2])
                span = _rounded_up(max(straight, spacing), _CELLS * unit, radius > 0)
                if (spacing, span) not in tries:
                    tries[spacing, span] = self._fine_enough(_Try(spacing, 4 * _CELLS * spacing, span))
                self._tries.setdefault(tries[spacing, span], []).append(goal)
        return _PRICING_EFFORT + len(lengths)

    def _fine_enough(self, attempt: _Try) -> _Try:
        """Nodes round obstacles are joined to all others within two cells, so the work grows with the square of
        how many a tile holds. The spacing is halved for as long as that outweighs the cells that it adds."""
        finest, (x, y), (spacing, reach, span, *_) = (
            _FINEST * self._trip.walker.radius,
            self._trip.start,
            attempt,
        )
        if spacing < 1.5 * finest:
            return attempt
        shapes = self._terrains.shapes.level.shapes
        rows = np.flatnonzero((abs(shapes["x0"] - x) < reach / 4) & (abs(shapes["y0"] - y) < reach / 4))
        rows = rows[shapes["actor"][rows] == 0]
        dx, dy = shapes["x0"][rows] - x + reach / 4, shapes["y0"][rows] - y + reach / 4
        nodes, cells = _NODES_PER_CORNER * np.maximum(shapes["count"][rows], 2), lattice.SIDE**2
        while spacing > 1.5 * finest:
            side = lattice.SIDE * spacing
            tiles = np.unique(
                np.floor(dx / side) * (reach // side + 1) + np.floor(dy / side), return_inverse=True
            )[1]
            crowding = np.bincount(tiles, nodes) / cells
            if (crowding**2 * (1 + crowding / 8)).sum() <= 2 * max((span / side) ** 2, len(crowding)):
                break
            spacing /= 2
        return attempt._replace(spacing=spacing)

    def _search(self, effort: int) -> int:
        """Work on the first try."""
        attempt, goals = next(iter(self._tries.items()))
        ground = self._terrains.of(self._trip.walker, self.zones).ground
        laid = self._lattice = self._lattice or self._new_lattice(attempt, goals)
        state = laid.state[0]
        before = int(state["steps"])
        outcome = lattice.advance(ground, laid, before + effort)
        if state["sampled"] and state["laid"] > self._priced:
            nodes, self._priced = laid.nodes[self._priced : state["laid"]], int(state["laid"])
            free = np.flatnonzero(nodes["price"] == 1)
            nodes["price"][free] = self._prices.sample(positions(nodes.take(free)))
        if outcome == lattice.FULL:
            self._lattice = _grown(laid)
        elif outcome == lattice.DONE:
            self._lattice = None
            self._take_routes(laid, attempt, self._tries.pop(attempt))
            return int(state["steps"]) - before + _PRICING_EFFORT + 8 * len(goals)
        return int(state["steps"]) - before

    def _new_lattice(self, attempt: _Try, goals: list[int]) -> Lattice:
        rows = [0, *(goal + 1 for goal in goals), *range(len(self._costs) + 1, len(self._walks.ends))]
        ends, state, self._priced = self._walks.ends.take(rows), np.zeros(1, lattice.STATE), 1
        wanted = ends[1 : len(goals) + 1]
        # No limit bounds the rank of a route that must first leave forbidden ground.
        leaves = self._prices.at(np.array([self._trip.start]))[0] == math.inf
        ends["parent"] = NONE
        wanted["cost"] = np.minimum(self._ranks[goals], math.inf if leaves else 1.05 * self._trip.limit)
        x, y = wanted["foot_x"], wanted["foot_y"]
        state[["x0", "y0", "x1", "y1"]] = x.min(), y.min(), x.max(), y.max()
        state[["spacing", "reach", "ceiling"]] = attempt.spacing, attempt.reach, wanted["cost"].max()
        state[["sampled", "goals", "laid"]] = self._prices.is_sampled, len(goals), 1
        return Lattice(
            state=state,
            ends=ends,
            hops=self._walks.trips.hops,
            shortcuts=np.flatnonzero(ends["extra"] < ends["extra"][0]),
            zones=zone_table(tuple(self._priced_zones)),
            tiles=np.zeros(128, lattice.TILE),
            nodes=np.empty(8192, lattice.NODE),
            heap=np.empty(8192, lattice.QUEUED),
            points=np.empty((1024, len(tables.WAYPOINT))),
        )

    def _take_routes(self, laid: Lattice, attempt: _Try, goals: list[int]) -> None:
        """Price the lattice's routes truly, and keep those that are better."""
        nodes = laid.ends["parent"][1 : len(goals) + 1].tolist()
        reached = [k for k, node in enumerate(nodes) if node != NONE and laid.nodes["closed"][node]]
        routes = [self._straightened(laid, k + 1) for k in reached]
        spacing = attempt.spacing if attempt.refines and self._prices.is_sampled else math.inf
        costs, ranks = self._priced_as(Polylines.of(routes), spacing)
        if spacing < self._trip.walker.radius:  # Coarser samples may have flattered the best so far.
            held = Polylines.of([self._routes.get(goal) or self._walks.route(goal) for goal in goals])
            for known, anew in zip((self._costs, self._ranks), self._priced_as(held, spacing), strict=True):
                known[goals] = np.where(anew < math.inf, anew, known[goals])
        misjudged, before = set(), self._ranks[goals]
        for k, route, cost, rank in zip(reached, routes, costs.tolist(), ranks.tolist(), strict=True):
            if rank > 1.05 * route.cost and rank in (cost, math.inf):
                misjudged.add(goals[k])
            if rank < _WORTHWHILE * self._ranks[goals[k]]:
                self._routes[goals[k]], self._costs[goals[k]], self._ranks[goals[k]] = route, cost, rank
        if attempt.refines:
            gains = zip(goals, (self._ranks[goals] < (1 - _SETTLED) * before).tolist(), strict=True)
            goals = [
                goal
                for goal, gained in gains
                if gained or goal in misjudged or self._is_rough(goal, attempt.spacing)
            ]
        if attempt.number < _MOST_TRIES:
            self._try_again(attempt, goals, misjudged, touched=bool(laid.state["touched"][0]))

    def _try_again(self, attempt: _Try, goals: list[int], misjudged: set[int], touched: bool) -> None:
        """Farther afield if a cheaper route may lie out of reach, or more finely if the lattice missed detail."""
        (spacing, reach, span, number, _), wider = attempt, None
        for goal in goals:
            cost = self._costs[goal]
            if touched and min(cost, self._trip.limit) > reach and goal not in misjudged:
                wider = wider or self._fine_enough(_Try(4 * spacing, 4 * reach, 4 * span, number + 1))
                self._tries.setdefault(wider, []).append(goal)
            elif (
                goal in misjudged
                or self._is_rough(goal, spacing)
                or (cost < 3 * _CELLS * spacing and self._is_intricate(goal, spacing))
            ):
                self._tries.setdefault(_Try(spacing / 2, reach, span, number + 1, True), []).append(goal)

    def _is_rough(self, goal: int, spacing: float) -> bool:
        """Whether the price changes so often, for cells of this size, that they may miss a much better route."""
        cost, length = self._costs.item(goal), self._walks.trips.outcomes["cost"].item(goal)
        return 1.05 * length < cost < min(6 * _CELLS, self._swings.item(goal) / _ROUGH) * spacing

    def _is_intricate(self, goal: int, spacing: float) -> bool:
        """Whether a route's legs span so few cells that a finer lattice may find a much better one."""
        points = (self._routes.get(goal) or self._walks.route(goal)).points
        legs = np.hypot(*np.diff(points, axis=0).T)
        return bool(legs.sum() < _CELLS_PER_LEG * spacing * max(int((legs > spacing / 2).sum()), 1))

    def _straightened(self, laid: Lattice, goal: int) -> Route:
        """With the cost that the lattice expects of it."""
        ground, count = self._terrains.of(self._trip.walker, self.zones).ground, 0
        while True:
            laid = laid._replace(points=np.empty((room := max(count, 512), len(tables.WAYPOINT))))
            chain: Ints = np.empty(room, np.int64)
            costs: Matrix = np.empty((room, 2))
            if (count := lattice.straighten(ground, laid, goal, chain, costs)) <= room:
                break
        nodes = laid.points[count - 1 :: -1].tolist()
        return self._walks.route_along(_with_ends(laid, nodes, ground.sink), costs.item(0))


def _rounded_up(length: float, unit: float, at_least_one: bool) -> float:
    """To a power of two times the unit, so that goals share their lattices."""
    doublings = math.ceil(math.log2(length / unit) - ALIKE)
    return math.ldexp(unit, max(doublings, 0) if at_least_one else doublings)


def _with_ends(laid: Lattice, nodes: list[list[float]], sink: float) -> Matrix:
    """A route's points and hops, from its nodes. Those are only the feet of its ends, and of its links' ends."""
    mouths, rows = int(laid.state["goals"][0]) + 1, [int(node[HOP]) for node in nodes]
    hops = [NONE] * (len(nodes) + 1)  # The one that leads to each node.
    for k, (before, row) in enumerate(pairwise(rows), 1):
        if before >= mouths and (before - mouths) % 2 == 0 and row == before + 1:
            hops[k] = (before - mouths) // 2
    points: list[tuple[float, float, int]] = []
    for k, (x, y, _) in enumerate(nodes):
        sets_out, arrives = k == 0 or hops[k] != NONE, k == len(nodes) - 1 or hops[k + 1] != NONE
        if sets_out or arrives:
            end = laid.ends[rows[k]]
            both = [(end["x"], end["y"], hops[k]), (x, y, NONE)][: 2 if end["step"] > sink else 1]
            points += both if sets_out else both[::-1]
        else:
            points.append((x, y, NONE))
    return np.array(points)


def _grown(laid: Lattice) -> Lattice:
    """With the rows that its state asks for."""
    laid = as_wanted(laid, lattice.GROWING)
    if 2 * laid.state["tiled"][0] >= len(laid.tiles):
        tiles = np.zeros(4 * len(laid.tiles), lattice.TILE)
        for i, j, first in laid.tiles[laid.tiles["first"] > 0].tolist():
            tiles[lattice.tile_slot(tiles, i, j)] = i, j, first
        laid = laid._replace(tiles=tiles)
    return laid
