"""The way round the scenery, seen from above."""

import math

import numpy as np

from behavior.movement.goal import Goal
from behavior.movement.scenery import Scenery
from eqs import Donut, PathDistance, Thing
from eqs.base.checks import Point
from eqs.base.compiled import Matrix
from eqs.navigation.navigator import Walker

_DRIFT = 0.15
"""A route serves a goal that moves until that has strayed by this share of the distance to it."""

_RINGS = 6
_POINTS = 24


class Route:
    def __init__(self, agent: Thing) -> None:
        self._agent = agent
        self._corners: list[Point] = []
        """Those still ahead, the next one last. The goal is not among them, since it may move."""
        self._passed: Point = (0.0, 0.0)
        self._planned_for: Point | None = None
        self._region: tuple[Point, float, Walker] | None = None
        self._layout = 0
        self._seen: int | None = None
        """The whole level's layout when the route was last checked."""
        self._checked_at = agent.world.time

    def plan(self, goal: Goal) -> bool:
        """False if there is no way to the goal, or to anywhere near enough to it."""
        agent = self._agent
        path = agent.world.path(agent, goal.followed or goal.position)
        if path is None and not agent.removed:
            path = self._path_to_nearby(goal)
        if path is None:
            return False
        points: list[Point] = [(x, y) for x, y in path.tolist()]
        self._passed = start = points[0]
        self._corners = points[-2:0:-1]
        self._planned_for = end = goal.position
        # A way that opens further out than this is longer than the one that we have.
        reach = sum(map(math.dist, points, points[1:])) / 2 + goal.size
        ignored = (agent.slot,) if goal.followed is None else (agent.slot, goal.followed.slot)
        size = agent.size
        walker = Walker(size, size, ignored)
        self._region = ((start[0] + end[0]) / 2, (start[1] + end[1]) / 2), reach, walker
        self._layout = agent.world.paths.layout(*self._region)
        self._seen = None
        return True

    def _path_to_nearby(self, goal: Goal) -> Matrix | None:
        """By way of the nearest place round the goal that can be walked to, and straight on from there."""
        agent, reach = self._agent, 0.99 * goal.enough
        around = Donut(goal.position, (reach / _RINGS, reach), rings=_RINGS, points=_POINTS).positions(agent)
        lengths = PathDistance().values(agent, around)
        for ring, walks in zip(np.split(around, _RINGS), np.split(lengths, _RINGS), strict=True):
            if not np.isnan(walks).all():
                path = agent.world.path(agent, ring[np.nanargmin(walks)])
                return None if path is None else np.vstack([path, goal.position])
        return None

    def leads_to(self, goal: Goal) -> bool:
        if self._planned_for is None or self._planned_for == goal.position:
            return self._planned_for is not None
        allowed = max(goal.size, _DRIFT * math.dist(self._agent.position, goal.position))
        return math.dist(self._planned_for, goal.position) <= allowed

    def scenery_changed(self) -> bool:
        if self._region is None:
            return False
        world = self._agent.world
        checked_at, self._checked_at = self._checked_at, world.time
        if world.time == checked_at:
            world.refresh()  # No update has done it for us.
        else:
            seen, self._seen = self._seen, world.shared(Scenery).layout(self._region[2].size)
            if seen == self._seen:
                return False
        return world.paths.layout(*self._region) != self._layout

    def next_point(self, x: float, y: float, goal: Goal, stride: float) -> Point:
        """The point to head for from (x, y), going `stride` in a tick."""
        corners, size = self._corners, goal.size
        while corners:
            corner_x, corner_y = corner = corners[-1]
            dx, dy = corner_x - x, corner_y - y
            distance = math.hypot(dx, dy)
            if distance > 3 * size:
                return corner
            # A side-step may carry it past a corner without coming close.
            ahead = dx * (corner_x - self._passed[0]) + dy * (corner_y - self._passed[1]) > 0
            if ahead and distance > min(max(stride, size / 10), size / 2):
                return corner
            self._passed = corners.pop()
        return goal.position
