"""Pricing the floors and flights that a search has come by. What has no price yet counts as its length."""

import math

import numpy as np

from eqs.base.checks import Point
from eqs.base.compiled import Floats, Ints, Matrix
from eqs.navigation.pricing import route_costs
from eqs.navigation.route import Polylines, Route
from eqs.navigation.side.chart import Chart
from eqs.navigation.side.tables import Places
from eqs.navigation.trip import Prices

FORBIDDEN = 1e6
"""The price that stands for a ban. It is finite so that whoever is inside can leave, by the shortest way."""

_MOST_SAMPLES = 4096
_PER_FLOOR, _PER_EXIT = 8, 30  # Efforts. Each sample takes 1 more.


class Tolls:
    """One search's prices, which it writes in a chart."""

    def __init__(self, chart: Chart, prices: Prices) -> None:
        self._chart, self._prices = chart, prices
        self._spacing = float(chart.build["width"]) / 2
        self.most = FORBIDDEN * float(chart.build["margin"]) / 100
        """A route that costs more may have crossed what is forbidden."""
        self.mark = chart.state["visit"] + 1
        chart.tables = chart.tables._replace(tolls=np.empty(0))

    def unpriced(self) -> tuple[Ints, Ints]:
        """The labels whose floors have no price, and those whose exits have none."""
        tables = self._chart.tables
        labels = tables.labels[: self._chart.state["labels"]]
        by_exit = np.flatnonzero(labels["via"] >= 0)
        on_floor = np.flatnonzero(tables.floors["priced"][labels["floor"]] != self.mark)
        return on_floor, by_exit[
            tables.paths["priced"][tables.exits["path"][labels["via"][by_exit]]] != self.mark
        ]

    def add(self, places: Places, on_floor: Ints, by_exit: Ints, effort: int) -> int:
        """Price the first of those, in one batch, until about this effort is spent. Returns how much was."""
        chart, tables = self._chart, self._chart.tables
        numbers = tables.labels["floor"][on_floor]
        numbers = numbers[np.sort(np.unique(numbers, return_index=True)[1])]
        widths = tables.floors["u1"][numbers] - tables.floors["u0"][numbers]
        samples = np.clip(np.ceil(widths / self._spacing), 1, _MOST_SAMPLES).astype(np.int64)
        efforts = np.concatenate([samples + _PER_FLOOR, np.full(len(by_exit), _PER_EXIT)]).cumsum()
        count = min(int(efforts.searchsorted(effort)) + 1, len(efforts))
        by_exit = by_exit[: max(count - len(numbers), 0)]
        numbers, widths, samples = numbers[:count], widths[:count], samples[:count]
        floors = tables.floors[numbers]
        owner, firsts = np.arange(len(floors)).repeat(samples), samples.cumsum() - samples
        steps = np.arange(len(owner)) - firsts[owner]
        runs = (steps[:, None] + (0, 1)) * (widths / samples)[owner, None]
        heights = floors["h0"][owner, None] + runs * floors["slope"][owner, None]
        stretches = [chart.in_world(floors["u0"][owner, None] + runs, heights)]
        for label in by_exit:
            corners = chart.corners(places, np.array([label]), math.nan)
            points = chart.in_world(corners["u"], corners["h"])
            stretches.append(np.stack([points[:-1], points[1:]], axis=1))
        ends = np.concatenate(stretches)
        costs = self._tolls(ends)
        on_floors, *on_exits = np.split(costs, np.cumsum([len(each) for each in stretches[:-1]]))
        paths = tables.exits["path"][tables.labels["via"][by_exit]]
        tables.paths["toll"][paths] = [each.sum() for each in on_exits]
        tables.paths["priced"][paths] = self.mark
        sums = [np.concatenate([[0.0], each.cumsum()]) for each in np.split(on_floors, firsts[1:])]
        tables.floors["tolls"][numbers] = len(tables.tolls) + firsts + np.arange(len(floors))
        tables.floors["samples"][numbers], tables.floors["priced"][numbers] = samples, self.mark
        chart.tables = tables._replace(tolls=np.concatenate([tables.tolls, *sums]))
        return int(efforts[count - 1])

    def forbids(self, point: Point) -> bool:
        return bool(np.isinf(self._prices.at(np.array([point], np.float64))[0]))

    def cost_of(self, route: Route) -> float:
        """Inf if it enters what is forbidden."""
        return float(route_costs(Polylines.of([route]), self._prices, self._spacing)[0][0])

    def _tolls(self, ends: Matrix) -> Floats:
        """Of straight stretches, each given by its two ends."""
        points, firsts = np.full((2 * len(ends), 3), -1.0), np.arange(0, 2 * len(ends), 2)
        points[:, :2] = ends.reshape(-1, 2)
        costs, leavings = route_costs(Polylines(points, firsts, firsts + 2), self._prices, self._spacing)
        lengths = np.hypot(*(ends[:, 1] - ends[:, 0]).T)
        tolls: Floats = np.where(np.isinf(costs) | (leavings > 0), FORBIDDEN * lengths, costs)
        return tolls
