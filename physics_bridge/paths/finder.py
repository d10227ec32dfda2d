"""`eqs.world.paths.Paths` for a mirrored space."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from eqs.base.checks import Point
from eqs.base.compiled import Floats, Ints, Matrix
from eqs.base.spot_table import SpotTable
from eqs.base.tolerance import ALIKE, FAR
from eqs.world.paths import Walker
from physics_bridge.mirror import Mirror
from physics_bridge.paths.roadmap import Roadmap
from physics_bridge.paths.tables import END, Ends

MOST_ROADMAPS = 8
"""Of each kind: those that walkers share, and those that leave out some walker's own body or goal."""


class PymunkPaths:
    def __init__(self, mirror: Mirror) -> None:
        self._mirror = mirror
        self._shared: dict[object, Roadmap] = {}
        self._private: dict[object, Roadmap] = {}

    def path(
        self,
        start: Point,
        goal: Point,
        radius: float,
        size: float,
        ignore: tuple[int, ...],
        layers: int | None,
    ) -> Matrix | None:
        poses = self._mirror.poses
        to_thing = any((poses.item(slot, 0), poses.item(slot, 1)) == goal for slot in ignore)
        ends = np.zeros(2, END)
        last = ends[1]
        last["x"], last["y"], last["give"] = *goal, math.inf if to_thing else self._give(radius)
        return self._solve(start, ends, Walker(radius, size, ignore, layers), math.inf).corners(ends, 1)

    def lengths(self, start: Point, goals: SpotTable, walker: Walker, limit: float) -> Floats:
        lengths = np.empty(len(goals))
        for rows, ends, _ in self._solve_table(start, goals, walker, limit):
            lengths[rows] = ends["length"][1:]
        lengths[lengths > limit * (1 + ALIKE)] = math.nan
        return lengths

    def routes(self, start: Point, goals: SpotTable, walker: Walker) -> list[Matrix | None]:
        routes: list[Matrix | None] = [None] * len(goals)
        for rows, ends, roadmap in self._solve_table(start, goals, walker, math.inf):
            for end, row in enumerate(rows.tolist(), 1):
                routes[row] = roadmap.corners(ends, end)
        return routes

    def layout(self, centre: Point, reach: float, walker: Walker) -> int:
        return self._roadmap(walker).fingerprint(centre, min(reach, FAR))

    def _solve_table(
        self, start: Point, goals: SpotTable, walker: Walker, limit: float
    ) -> Iterator[tuple[Ints, Ends, Roadmap]]:
        """One search serves all the goals, but for things that are scenery: each is in the others' way."""
        slots = goals["slot"]
        things = np.flatnonzero(slots >= 0)
        apart = [row for row in things.tolist() if self._is_scenery(slots.item(row), walker)]
        together = np.arange(len(goals))
        searches = [(np.delete(together, apart) if apart else together, walker)]
        searches += [
            (np.array([row]), walker._replace(ignore=(*walker.ignore, int(slots[row])))) for row in apart
        ]
        for rows, who in searches:
            ends = np.zeros(len(rows) + 1, END)
            ends["x"][1:], ends["y"][1:] = goals["x"][rows], goals["y"][rows]
            ends["give"][1:] = np.where(slots[rows] < 0, self._give(walker.radius), math.inf)
            yield rows, ends, self._solve(start, ends, who, limit)

    def _solve(self, start: Point, ends: Ends, walker: Walker, limit: float) -> Roadmap:
        first = ends[0]
        first["x"], first["y"], first["give"] = *start, math.inf
        roadmap = self._roadmap(walker)
        roadmap.solve(ends, self._sink(walker.radius), limit)
        return roadmap

    def _sink(self, radius: float) -> float:
        """The overlap that `Clearance` lets pass. A walker of no size may touch."""
        return min(self._mirror.sink, radius / 2) if radius else math.inf

    def _give(self, radius: float) -> float:
        """How deeply a disc may overlap scenery at a goal. One far smaller than the slop is as good as a point."""
        return math.inf if radius <= self._mirror.space.collision_slop / 10 else self._sink(radius)

    def _is_scenery(self, slot: int, walker: Walker) -> bool:
        residents = self._mirror.residents
        if (resident := residents.by_slot.get(slot)) is None:
            return False
        bulk, actor = resident.blocking(residents.sizes.item(slot))
        return not actor and bulk > walker.size / 2

    def _roadmap(self, walker: Walker) -> Roadmap:
        ignore = tuple(sorted({slot for slot in walker.ignore if self._is_scenery(slot, walker)}))
        rule = self._mirror.rules["solid", walker.layers, False]
        radius = min(walker.radius, FAR)
        key = radius, walker.size, rule, ignore
        kept = self._private if ignore else self._shared
        roadmap = kept.pop(key) if key in kept else Roadmap(*key)
        kept[key] = roadmap  # The last used goes last.
        if len(kept) > MOST_ROADMAPS:
            del kept[next(iter(kept))]
        roadmap.follow(self._mirror.scene, self._mirror.revision)
        return roadmap

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_shared": {}, "_private": {}}
