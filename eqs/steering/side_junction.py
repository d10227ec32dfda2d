"""The floors at a link's two ends, as four arms: one to each side of each end."""

import math
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from eqs.base import checks
from eqs.base.checks import Point
from eqs.base.compiled import Matrix
from eqs.base.tables import from_points, positions
from eqs.geometry.cover_candidates import CoverSizes
from eqs.navigation.allowance import finish
from eqs.navigation.links import Link
from eqs.navigation.trip import NO_DOORS, Trip
from eqs.parts.measures.prices import prices_for
from eqs.steering.walk import Walk
from eqs.things.walkers import walker_of

ARMS = range(4)
"""0 and 1 are at the link's `a`, and 2 and 3 at its `b`."""


class Stand(NamedTuple):
    arm: int
    depth: float
    """How far across from the link's end."""


class Bay(NamedTuple):
    """A place to wait in."""

    depth: float
    point: Point


class Junction:
    """As far as a walk could go from each end with no jump or drop, up to a `reach`."""

    def __init__(self, link: Link, walk: Walk, reach: float) -> None:
        agent, ends = walk.agent, (link.a, link.b)
        paths, walker = (
            agent.world.paths,
            walker_of(agent)._replace(jump=0.0, drop=0.0, links=(), doors=NO_DOORS),
        )
        down_x, down_y = checks.direction("gravity", agent.world.physics.gravity)
        self.link, self.reach, self._size = link, reach, agent.size
        self._frame = np.array([(-down_y, -down_x), (down_x, -down_y)])  # To across and up.
        self._ends = np.array(ends) @ self._frame
        centres = from_points(ends)
        spots = paths.side.chart(walker).spots_round(centres, centres, CoverSizes(reach, 0.0, agent.size / 3))
        places, prices = positions(spots), prices_for(agent, walk.avoid)
        costs = np.full((2, len(places)), math.inf)
        for end in range(2):
            if foot := self._foot(end, places):
                found = finish(paths.search(Trip(foot, spots, walker, prices, 2 * reach))).costs()
                costs[end] = np.where(np.isnan(found), math.inf, found)
        # The ends may be on one floor, as a teleporter's are.
        floors = (places[own < other] for own, other in (costs, costs[::-1]))
        self._floors = [floor[np.argsort(floor @ self._frame[:, 0])] for floor in floors]
        self._framed = [floor @ self._frame for floor in self._floors]

    def _foot(self, end: int, places: Matrix) -> Point | None:
        """Of the places, the one under an end."""
        across, up = (places @ self._frame - self._ends[end]).T
        under = np.flatnonzero((np.abs(across) < self._size) & (up < 2 * self._size))
        if not len(under):
            return None
        x, y = places[under[np.hypot(across, up)[under].argmin()]].tolist()
        return x, y

    def locate(self, point: Point, above: float = 0.0) -> Stand | None:
        """None if it is on neither floor, nor up to that far `above` one."""
        (u, h), spot, least = (point @ self._frame).tolist(), None, above + 2 * self._size
        for end, floor in enumerate(self._framed):
            if len(floor):
                at, level = floor[np.abs(floor[:, 0] - u).argmin()].tolist()
                if abs(at - u) < self._size and h - level > -2 * self._size and abs(h - level) < least:
                    across = u - self._ends.item(end, 0)
                    spot, least = Stand(2 * end + (across > 0), abs(across)), abs(h - level)
        return spot

    def exit_of(self, line: Matrix) -> Stand | None:
        """The last place at which a line is on the floors."""
        for end, start in pairwise(line[::-1]):
            parts = min(math.dist(start, end) / self._size, 16)
            for x, y in np.linspace(end, start, 2 + int(parts)).tolist():
                if spot := self.locate((x, y)):
                    return spot
        return None

    def bays(self, arm: int, first: float, pitch: float, last: float) -> list[Bay]:
        """Between two depths, from the link outward."""
        end, way, bays = arm // 2, 1 if arm % 2 else -1, []
        depths = (self._framed[end][::way, 0] - self._ends[end, 0]) * way
        for depth, (x, y) in zip(depths.tolist(), self._floors[end][::way].tolist(), strict=True):
            if first <= depth <= last:
                bays.append(Bay(depth, (x, y)))
                first = depth + pitch
        return bays
