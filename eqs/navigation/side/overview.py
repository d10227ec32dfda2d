"""What a walker can reach, and why not the rest, for drawing."""

import math
from typing import NamedTuple

import numpy as np

from eqs.base.checks import Point
from eqs.base.compiled import Bools, Matrix
from eqs.base.tables import from_points
from eqs.geometry.tables import VX, VY
from eqs.navigation.route import Kind
from eqs.navigation.side import standing
from eqs.navigation.side.arcs import lift_for
from eqs.navigation.side.build import framed
from eqs.navigation.side.chart import Caution, Chart
from eqs.navigation.side.exploration import Exploration
from eqs.navigation.side.tables import Floors
from eqs.navigation.trip import UNLIMITED, Trip, Walker


class Overview(NamedTuple):
    """All in the world's own coordinates, and about the walker's position."""

    floors: Matrix
    """(n, 2, 2): the ends of each stretch on which it can be."""
    reached: Bools
    """Whether it has a way to each."""
    arcs: list[tuple[Kind, Matrix]]
    """The drops and jumps by which it gets to them."""
    misses: list[tuple[Matrix, str]]
    """For each floor that is just out of reach: its best try from the nearest that is not, and what is wrong."""


def overview(chart: Chart, start: Point, walker: Walker, low: Point, high: Point) -> Overview:
    """Of the floors in the box between two corners."""
    box = framed(np.array([low, high, (low[0], high[1]), (high[0], low[1])], np.float64), chart.up)
    (u0, h0), (u1, h1) = box.min(axis=0).tolist(), box.max(axis=0).tolist()
    # A goal that has no floor, and will take the nearest, leads the search to every floor.
    x, y = np.array(chart.up) * 1e9 * chart.build["height"] + start
    nowhere = from_points([(x, y)])
    exploration = Exploration(Trip(start, nowhere, walker, partial=True), lambda *_: chart, Caution())
    while True:
        exploration.advance(UNLIMITED)
        numbers = np.empty(len(chart.tables.floors), np.int64)
        numbers = numbers[: standing.floors_in(chart.terrain, chart.tables, u0, h0, u1, h1, numbers)]
        if not chart.make_room():
            break
    labels, floors = chart.tables.labels[: chart.state["labels"]], chart.tables.floors[numbers]
    ends = np.column_stack([floors["u0"], floors["u1"]])
    heights = floors["h0"][:, None] + (ends - ends[:, :1]) * floors["slope"][:, None]
    reached, arcs = np.isin(numbers, labels["floor"]), []
    shown = np.isin(labels["floor"], numbers)
    for label in np.flatnonzero((labels["via"] >= 0) & (shown | shown[labels["parent"]])):
        corners = chart.corners(exploration.places, np.array([label]), math.nan)
        if len(flown := np.flatnonzero(corners["kind"] >= Kind.DROP)):
            corners = corners[flown[0] - 1 : flown[-1] + 1]
            arcs.append((Kind(corners["kind"][1]), chart.in_world(corners["u"], corners["h"])))
    return Overview(
        chart.in_world(ends, heights), reached, arcs, _misses(chart, floors, ends, heights, reached)
    )


def _misses(
    chart: Chart, floors: Floors, ends: Matrix, heights: Matrix, reached: Bools
) -> list[tuple[Matrix, str]]:
    """Floors that carry on from each other have one try between them, at the nearest."""
    width, height, jump = (float(chart.build[name]) for name in ("width", "height", "jump"))
    near = (
        2 * (jump + height + chart.build["speed"] * math.sqrt(2 * jump / chart.build["gravity"])) + 2 * width
    )
    have, tries = floors[reached], []
    for row in np.flatnonzero(~reached & (floors["firm"] != 0)).tolist() if len(have) else ():
        # From a little aside, where the floor is overhead.
        to_u = np.clip((have["u0"] + have["u1"]) / 2, *ends[row])
        to_u = np.where((have["u0"] < ends[row, 0]) & (ends[row, 1] < have["u1"]), ends[row, 0], to_u)
        from_u = np.clip(to_u + np.where(to_u < ends[row].mean(), -width, width) / 2, have["u0"], have["u1"])
        from_h = have["h0"] + (from_u - have["u0"]) * have["slope"]
        run, rise = to_u - from_u, np.interp(to_u, ends[row], heights[row]) - from_h
        best = int(np.argmin(apart := np.hypot(run, np.where(rise < 0, rise / 2, rise))))
        if apart[best] <= near:
            tries.append((apart[best], row, from_u[best], from_h[best], run[best], rise[best]))
    misses, tried = [], np.zeros(len(floors), bool)
    for _, row, *flight in sorted(tries):
        if not tried[row]:
            misses.append(_best_try(chart, int(floors["row"][row]), *flight))
            tried |= _joined(ends, heights, row, float(chart.build["step"]) + width / 10)
    return misses


def _joined(ends: Matrix, heights: Matrix, row: int, step: float) -> Bools:
    """The floors that a walker could step along from one."""
    joined, edge = np.zeros(len(ends), bool), [row]
    while edge:
        joined[row := edge.pop()] = True
        gaps = np.hypot(ends[:, ::-1] - ends[row], heights[:, ::-1] - heights[row]).min(axis=1)
        edge += np.flatnonzero(~joined & (gaps <= step)).tolist()
    return joined


def _best_try(chart: Chart, obstacle: int, u: float, h: float, run: float, rise: float) -> tuple[Matrix, str]:
    """Its highest jump toward a floor, at no more speed than it takes."""
    gravity, speed, jump, drop = (float(chart.build[name]) for name in ("gravity", "speed", "jump", "drop"))
    landing = min(rise, jump)
    lift = lift_for(jump, landing) or float(chart.build["margin"])
    farthest = speed * math.sqrt(2 * lift / gravity)
    velocity = chart.terrain.poses[chart.terrain.obstacles["body"][obstacle], [VX, VY]]
    if math.hypot(*velocity) > chart.build["still"]:
        why = "it moves"
    elif rise > jump - chart.build["clearance"] and rise > chart.build["step"]:
        why = f"too high: {rise:.3g} up, with a jump of {jump:.3g}"
    elif -rise > drop:
        why = f"too far down: {-rise:.3g}, with a drop of {drop:.3g}"
    elif abs(run) > 0.9 * farthest:
        why = f"too far: {abs(run):.3g} across, where it goes {farthest:.3g}" if jump else "it has no jump"
    else:
        why = "no room to get there"
    shares = np.linspace(0, 1, 13)
    run = math.copysign(min(abs(run), farthest), run)
    return chart.in_world(u + run * shares, h + shares * (landing + lift * (1 - shares))), why
