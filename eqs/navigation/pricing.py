"""What routes cost on priced ground. Zones are priced exactly, and other measures by samples."""

import functools
import math
from typing import Annotated, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from eqs.base.checks import Point
from eqs.base.compiled import Floats, Matrix, inner, kernel
from eqs.base.tolerance import rounding
from eqs.geometry.cores import Core, build_probe
from eqs.geometry.index import meets, sweep
from eqs.geometry.tables import Corners
from eqs.navigation.above.obstacles import entry
from eqs.navigation.above.tables import OBSTACLE
from eqs.navigation.route import Polylines, Route
from eqs.navigation.trip import Prices

LEAVING = 1000.0
"""What a step on forbidden ground weighs for a walker that starts there. It is no part of the route's cost."""

_MOST_STEPS = 1024  # On one leg.
_SAMPLES_AT_ONCE = 1 << 18
_MOST_SWING = 12.0  # A route gains little from passing very dear ground more closely than other.
_SHARES = (np.arange(16) + 0.5) / 16
_NONE = np.empty(0)


class ZoneTable(NamedTuple):
    """Each zone is an obstacle whose outline lies its `slack` outside it."""

    shapes: Annotated[NDArray[Any], OBSTACLE]
    corners: Corners
    weights: Floats


@functools.lru_cache(maxsize=16)
def zone_table(zones: tuple[tuple[Core, float], ...]) -> ZoneTable:
    probe = build_probe([tuple(core for core, _ in zones)], [0])
    given, shapes = probe.shapes, np.zeros(len(zones), OBSTACLE)
    size = given["x1"] - given["x0"] + given["y1"] - given["y0"]
    shapes["skin"] = rounding(abs(given["x0"]) + size, abs(given["y0"]) + size)
    hair = 2e3 * shapes["skin"] + 1e-9 * size + 1e-100
    shapes["slack"] = 0.9 * hair  # A line along its very edge is in it.
    shapes["radius"], shapes["first"], shapes["count"] = (
        given["radius"] + hair,
        given["first"],
        given["count"],
    )
    shapes["bulge"] = np.maximum(given["radius"] / 100, hair / 2)
    for name, way in (("x0", -1), ("y0", -1), ("x1", 1), ("y1", 1)):
        shapes[name] = given[name] + way * hair
    return ZoneTable(shapes, probe.corners, np.array([weight for _, weight in zones], np.float64))


def zone_prices(zones: tuple[tuple[Core, float], ...], points: Matrix) -> Floats:
    """The sum of the weights of the zones that hold each point."""
    sums = np.zeros(len(points))
    _add_weights(zone_table(zones), points, sums)
    return sums


def forbidden(prices: Prices, start: Point) -> tuple[Core, ...]:
    """The forbidden zones that a walk may not enter at all: those that it does not start in."""
    zones = tuple(zone for zone in prices.zones() if zone[1] == math.inf)
    if zones and zone_prices(zones, point := np.array([start], np.float64))[0]:
        zones = tuple(zone for zone in zones if not zone_prices((zone,), point)[0])
    return tuple(core for core, _ in zones)


def keeps_clear(prices: Prices, route: Route, room: float) -> bool:
    """Whether a route stays that far from the box of every zone."""
    return not _comes_near(zone_table(prices.zones()), route.points, room)


@kernel
def _comes_near(zones: ZoneTable, points: Matrix, room: float) -> bool:
    for row in range(1, len(points)):
        leg = sweep(points[row - 1, 0], points[row - 1, 1], points[row, 0], points[row, 1], room, room)
        for k in range(len(zones.shapes)):
            if meets(zones.shapes[k], leg):
                return True
    return False


@inner
def weight_at(zones: ZoneTable, x: float, y: float) -> float:
    total = 0.0
    for k in range(len(zones.shapes)):
        zone = zones.shapes[k]
        if meets(zone, (x, y, 0.0, 0.0, 0.0, 0.0)) and entry(zone, zones.corners, x, y, 0.0, 0.0) <= 1:
            total += zones.weights[k]
    return total


@kernel
def _add_weights(zones: ZoneTable, points: Matrix, sums: Floats) -> None:
    for row in range(len(points)):
        sums[row] += weight_at(zones, points[row, 0], points[row, 1])


@inner
def zone_cost(zones: ZoneTable, ax: float, ay: float, bx: float, by: float) -> tuple[float, float]:
    """What the zones add to a leg's cost, and how much of it lies in forbidden ones that it starts in."""
    line, extra, leaving = sweep(ax, ay, bx, by, 0.0, 0.0), 0.0, 0.0
    for k in range(len(zones.shapes)):
        zone, weight = zones.shapes[k], zones.weights[k]
        enter = entry(zone, zones.corners, ax, ay, bx - ax, by - ay) if meets(zone, line) else math.inf
        if enter <= 1:
            share = max(1 - enter - entry(zone, zones.corners, bx, by, ax - bx, ay - by), 0.0)
            inside = share * math.sqrt((bx - ax) ** 2 + (by - ay) ** 2)
            if weight < math.inf:
                extra += weight * inside
            else:
                extra, leaving = extra if enter == 0 else math.inf, leaving + inside
    return extra, leaving


@inner
def _steps(points: Matrix, row: int, spacing: float) -> tuple[int, float]:
    """Of the leg that leads to a row: how many steps it is sampled in, and its length. A link has one, at its end."""
    if points[row, 2] >= 0:
        return 1, points[row, 2]
    length = math.sqrt(
        (points[row, 0] - points[row - 1, 0]) ** 2 + (points[row, 1] - points[row - 1, 1]) ** 2
    )
    return math.ceil(min(length / spacing, _MOST_STEPS)) if length > spacing else 1, length


@kernel
def _lay_samples(lines: Polylines, spacing: float, samples: Matrix) -> int:
    """Each route's start, and the end of each step. Past the end of the table, it only counts."""
    points, count = lines.points, 0
    for route in range(len(lines.firsts)):
        for row in range(lines.firsts[route], lines.lasts[route]):
            before = max(row - 1, lines.firsts[route])
            steps = _steps(points, row, spacing)[0] if before < row else 1
            for step in range(min(steps, len(samples) - count)):
                for axis in range(2):
                    back = (points[row, axis] - points[before, axis]) * (steps - 1 - step) / steps
                    samples[count + step, axis] = points[row, axis] - back
            count += steps
    return count


@kernel
def _add_up(
    lines: Polylines,
    spacing: float,
    prices: Floats,
    means: Floats,
    zones: ZoneTable,
    costs: Floats,
    leavings: Floats,
) -> None:
    """`prices` are those at the samples, or empty if they would all be 1. `means` are from each to the next."""
    points, sample = lines.points, 0
    for route in range(len(lines.firsts)):
        first, last = lines.firsts[route], lines.lasts[route]
        cost, leaving, price = 0.0 if last > first else math.nan, 0.0, 1.0
        if last > first and len(prices):
            price, sample = prices[sample], sample + 1
        for row in range(first + 1, last):
            (steps, length), x, y = _steps(points, row, spacing), points[row, 0], points[row, 1]
            total = 0.0
            for _ in range(steps if len(prices) else 0):
                before, price, sample = price, prices[sample], sample + 1
                if before == math.inf and points[row, 2] < 0:
                    leaving += length / steps
                elif points[row, 2] < 0 or price == math.inf:
                    total += means[sample - 2] - 1
            cost += length + (total * length / steps if total < math.inf else total)
            if points[row, 2] < 0:
                extra, inside = zone_cost(zones, points[row - 1, 0], points[row - 1, 1], x, y)
                cost, leaving = cost + extra, leaving + inside
            elif weight_at(zones, x, y) == math.inf:
                cost = math.inf
        costs[route], leavings[route] = cost, leaving


def _means(prices: Prices, samples: Matrix, sampled: Floats) -> Floats:
    """The mean price from each sample to the next. Where it jumps, as at a shadow's edge, that takes more samples."""
    low, high = np.minimum(sampled[:-1], sampled[1:]), np.maximum(sampled[:-1], sampled[1:])
    means: Floats = (low + high) / 2
    jumps = np.flatnonzero((high > 1.1 * low) & (high < math.inf))
    if len(jumps):
        here, step = samples[jumps, None], (samples[jumps + 1] - samples[jumps])[:, None]
        between = here + step * _SHARES[:, None]
        means[jumps] = prices.sample(between.reshape(-1, 2)).reshape(-1, len(_SHARES)).mean(axis=1)
    return means


def route_costs(
    lines: Polylines, prices: Prices | None, spacing: float, swings: bool = False
) -> tuple[Floats, Floats]:
    """What each route costs, and how far it goes in forbidden ground that it starts in. To enter any costs inf.

    Measures are sampled about `spacing` apart, in a batch or two. With `swings`, a route costs its length and all
    the rises and falls of their price along it.
    """
    count, sampled, means = len(lines.firsts), _NONE, _NONE
    if prices is not None and prices.is_sampled and count:
        samples = np.empty((256, 2))
        if (needed := _lay_samples(lines, spacing, samples)) > _SAMPLES_AT_ONCE and count > 1:
            halves = slice(count // 2), slice(count // 2, None)
            parts = (Polylines(lines.points, lines.firsts[half], lines.lasts[half]) for half in halves)
            costs, leavings = np.hstack([route_costs(part, prices, spacing, swings) for part in parts])
            return costs, leavings
        if needed > len(samples):
            _lay_samples(lines, spacing, samples := np.empty((needed, 2)))
        sampled = prices.sample(samples[:needed])
        if swings:
            sampled = np.minimum(sampled, _MOST_SWING)
        means = 1 + abs(np.diff(sampled)) / spacing if swings else _means(prices, samples, sampled)
    costs, leavings = np.empty(count), np.empty(count)
    _add_up(
        lines,
        spacing,
        sampled,
        means,
        zone_table(() if prices is None or swings else prices.zones()),
        costs,
        leavings,
    )
    return costs, leavings


def cost_from(route: Route, leg: int, position: Point, prices: Prices | None, spacing: float) -> float:
    """What the rest of a route costs now, for a walker at `position` on that leg."""
    if route.has_lost_a_link(leg):
        return math.inf
    rest = Route(
        np.vstack([position, route.points[leg + 1 :]]),
        math.nan,
        legs=None if route.all_on_foot else route.legs[leg:],
    )
    return float(route_costs(Polylines.of([rest]), prices, spacing)[0][0])
