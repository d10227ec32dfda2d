"""One walker's graph: its tables, kept in step with the space and grown as searches need."""

import math

import numpy as np

from eqs.base.checks import Point
from eqs.base.compiled import Matrix
from eqs.base.tables import grown
from eqs.geometry.cores import Core, probe_for_all
from eqs.geometry.tables import Blocking, Level
from eqs.navigation import tables
from eqs.navigation.ends import join_ends
from eqs.navigation.obstacles import fingerprint, follow
from eqs.navigation.search import advance, begin
from eqs.navigation.tables import DIRECT, START, Ends, Graph

_FIRST_ROWS = 1024

_FIRST_EFFORT = 8192
"""The vertices that a search takes before it asks whether its goals are sealed off."""


class Roadmap:
    """Only a cache: a new one gives the same answers."""

    def __init__(
        self, radius: float, size: float, blocking: Blocking, ignore: tuple[int, ...], around: tuple[int, ...]
    ) -> None:
        state = np.zeros(1, tables.STATE)
        state[["radius", "size", "group", "categories", "mask", "actors"]] = radius, size, *blocking[:4]
        state[["x0", "y0", "x1", "y1"]] = math.inf, math.inf, -math.inf, -math.inf
        state[["vertices", "links"]] = 1, 1
        self._state = state[0]
        self._radius = radius
        self._disc = probe_for_all((Core(((0.0, 0.0),), radius),))
        self._ignore = np.array(ignore, np.int64)
        self._around = np.array(around, np.int64)
        self._revision: int | None = None
        self._graph = Graph(
            state=state,
            outlines=np.zeros(0, tables.OUTLINE),
            vertices=np.zeros(_FIRST_ROWS, tables.VERTEX),
            cones=np.zeros(2 * _FIRST_ROWS, tables.CONE),
            links=np.zeros(_FIRST_ROWS, tables.LINK),
            changes=np.empty(tables.LOGGED_CHANGES, tables.OUTLINE),
            near=np.zeros(0, np.int64),
            heap=np.zeros(_FIRST_ROWS, np.int64),
        )

    def follow(self, level: Level, revision: int) -> None:
        """Catch up with the space. Call it before anything else."""
        self._scene = level
        if revision == self._revision:
            return
        rows, known = len(level.shapes), len(self._graph.outlines)
        if rows > known:
            outlines = grown(self._graph.outlines, rows)
            outlines["stamp"][known:] = -1
            self._graph = self._graph._replace(outlines=outlines, near=np.empty(len(outlines), np.int64))
        follow(level, self._graph, self._ignore, self._around)
        self._revision = revision

    def fingerprint(self, centre: Point, reach: float) -> int:
        return fingerprint(self._scene, self._graph, centre[0], centre[1], reach)

    def solve(self, ends: Ends, sink: float, limit: float) -> None:
        """Fill in the walk from ends[0] to each of the others."""
        join_ends(self._scene, self._graph, ends, self._disc, sink)
        while self._made_room():
            join_ends(self._scene, self._graph, ends, self._disc, sink)
        effort = _FIRST_EFFORT
        limit = limit * (1 + 1e-5) + self._radius  # A walk's cost may be a little over its length.
        while not self._search(ends, limit, effort):
            self._drop_sealed(ends, effort)
            effort *= 8

    def corners(self, ends: Ends, goal: int) -> Matrix | None:
        """The points of the walk to one of the ends last solved, if it has one."""
        start, end = ends[0], ends[goal]
        if math.isnan(end["length"]):
            return None
        if end["parent"] == DIRECT:
            return np.array([(start["x"], start["y"]), (end["x"], end["y"])])
        vertices, row = self._graph.vertices, int(end["parent"])
        x, y, parent = vertices["x"].item, vertices["y"].item, vertices["parent"].item
        backward = [end["y"], end["x"], end["foot_y"], end["foot_x"]] if end["step"] else [end["y"], end["x"]]
        while row != START:
            backward += y(row), x(row)
            row = parent(row)
        backward += (
            (start["foot_y"], start["foot_x"], start["y"], start["x"])
            if start["step"]
            else (start["y"], start["x"])
        )
        return np.array(backward[::-1]).reshape(-1, 2)

    def _search(self, ends: Ends, limit: float, effort: int) -> bool:
        """False if it gave up."""
        waiting = np.empty(len(ends), np.int64)
        if begin(self._scene, self._graph, ends, waiting, limit, effort):
            return True
        while not advance(self._scene, self._graph, ends, waiting, limit):
            if not self._made_room():
                return False
        return True

    def _drop_sealed(self, ends: Ends, effort: int) -> None:
        """Search back from the goals not yet reached: a sealed room is far quicker to exhaust than the level."""
        missing = np.flatnonzero(np.isnan(ends["length"][1:]) & ~np.isnan(ends["foot_x"][1:])) + 1
        while len(missing):
            back = ends[np.concatenate([missing, [0]])]
            if not self._search(back, math.inf, effort // 4) or not math.isnan(back["length"][-1]):
                return
            sealed = ~np.isnan(back["length"][:-1])
            sealed[0] = True
            ends["foot_x"][missing[sealed]] = math.nan
            missing = missing[~sealed]

    def _made_room(self) -> bool:
        """Grow the table that ran out of rows, if one did."""
        graph = self._graph
        if not self._state["full"]:
            return False
        self._state["full"] = 0
        if self._state["links"] == len(graph.links):
            self._graph = graph._replace(links=grown(graph.links, len(graph.links) + 1))
        else:
            vertices = grown(graph.vertices, len(graph.vertices) + 1)
            rows = len(vertices)
            self._graph = graph._replace(
                vertices=vertices,
                cones=grown(graph.cones, 2 * rows),
                heap=grown(graph.heap, rows),
            )
        return True
