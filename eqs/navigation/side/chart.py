"""All that is known of a level for one kind of walker. It is a cache: no answer depends on what it holds."""

from typing import NamedTuple

import numpy as np

from eqs.base.checks import Point
from eqs.base.compiled import Bools, Ints, Matrix
from eqs.base.tables import SPOT, SpotTable, refuse_excess
from eqs.geometry.cores import Core
from eqs.geometry.cover_candidates import CoverSizes
from eqs.geometry.geometry import Geometry
from eqs.navigation.changes import keep_recent
from eqs.navigation.links import Link
from eqs.navigation.side import search, standing, tracing
from eqs.navigation.side.build import ANYTHING, MOST_CORNERS, build_of, fenced, framed, normals, unframed
from eqs.navigation.side.links import copy_ends, ends_of, locate_all
from eqs.navigation.side.tables import ENTRY, EXIT, FLOOR, LABEL, PATH, PLACE, STATE, Places, Tables
from eqs.navigation.side.terrain import ABSENT, FENCE, YIELDING, Terrain, most_vertices, terrain_for
from eqs.navigation.trip import Walker

_MOST_SETS_OF_LINKS = 8


class Caution(NamedTuple):
    """What a search keeps to, beyond its walker's build."""

    fences: tuple[Core, ...] | None = None
    """Shapes that its position must keep out of. A priced search has them, if only none, and so has a chart apart."""
    leaps: int = ANYTHING
    """What each jump must do for a controller that has only one height of jump."""


class Chart:
    """Call `follow` on a refreshed world before anything else.

    Args:
        geometry: The level's.
        walker: Its `ignore` holds only scenery.
        caution: Of those who search it.

    Attributes:
        searcher: Whoever's labels are in the tables.
        busy: Whether that search is waiting for prices.
    """

    terrain: Terrain
    tables: Tables
    _link_ends: dict[tuple[Link, ...], Places]
    _epoch: int
    _revision: int
    _most_vertices: int
    _still_revision: int

    def __init__(self, geometry: Geometry, walker: Walker, caution: Caution) -> None:
        self._shapes, self._fences = geometry.physics.shapes, caution.fences or ()
        self._builds = build_of(walker, geometry)
        self.build = self._builds[0]
        self.build["actors"], self.build["pushes"] = bool(walker.around), walker.pushes
        self.build["fences"], self.build["leaps"] = len(self._fences), caution.leaps
        self.up: Point = self.build["up_x"], self.build["up_y"]
        kinds = ((sorted(walker.doors), YIELDING), (walker.around, FENCE), (walker.ignore, ABSENT))
        self._roles = np.array([(slot, kind) for slots, kind in kinds for slot in slots], np.int64).reshape(
            -1
        )
        # To a round body, each corner of a ledge is two more floors.
        self._room = 64 + (4 if self.build["radius"] else 2) * len(self._shapes.level.shapes)
        self._corners = np.empty(256, tracing.CORNER)
        self.searcher: object = None
        self.busy = False
        self._clear()

    def follow(self) -> None:
        """Catch up with the scenery."""
        shapes, terrain = self._shapes, self.terrain
        if self._revision == shapes.revision:
            return
        if self._still_revision != shapes.still_revision or len(terrain.level.shapes) != len(
            shapes.level.shapes
        ):
            return self._clear()
        if terrain.level is not shapes.level or terrain.poses is not shapes.poses:
            self.terrain = terrain._replace(level=shapes.level, poses=shapes.poses)
            self._most_vertices = most_vertices(shapes.level, self._builds)
        if self.build["used"] + self._most_vertices > len(terrain.vertices):  # Shapes that turn leave waste.
            return self._clear()
        self._catch_up()

    def _catch_up(self) -> None:
        self._revision = self._shapes.revision
        if self._epoch != (epoch := search.catch_up(self.terrain, self.tables)):
            self._epoch, self.searcher, self._link_ends = epoch, None, {}

    def _clear(self) -> None:
        shapes, room = self._shapes, self._room
        self.build["used"], self._epoch, self._still_revision = 0, 0, shapes.still_revision
        self.terrain = terrain_for(shapes.level, shapes.poses, self._builds, self._roles, len(self._fences))
        self.tables = Tables(
            np.zeros(1, STATE),
            np.empty(2 * room, FLOOR),
            np.empty(16 * room, EXIT),
            np.empty(4 * room, PATH),
            np.empty(2 * room, LABEL),
            np.empty(4 * room, ENTRY),
            np.empty(len(self.terrain.obstacles) + 2, ENTRY),
            np.empty(0),
        )
        self._most_vertices = most_vertices(shapes.level, self._builds)
        self.state = self.tables.states[0]
        for row, fence in enumerate(self._fences, len(shapes.level.shapes)):
            self._fence(row, fence)
        self._catch_up()

    def _fence(self, row: int, fence: Core) -> None:
        sharp = not fence.radius and 2 < len(fence.corners) <= MOST_CORNERS
        hair = 10 * self.build["touch"]
        corners = framed(
            np.array(fence.corners) if sharp else fenced((fence._replace(radius=fence.radius + hair),)),
            self.up,
        )
        outward = normals(corners)
        before = np.roll(outward, 1, axis=0)
        corners += hair * (outward + before) / np.maximum(1 + (outward * before).sum(axis=1), 1e-3)[:, None]
        first, obstacle = self.build["used"], self.terrain.obstacles[row]
        self.build["used"] += len(corners)
        vertices = self.terrain.vertices[first : first + len(corners)]
        (vertices["u"], vertices["h"]), (vertices["nu"], vertices["nh"]) = corners.T, outward.T
        (obstacle["x0"], obstacle["y0"]), (obstacle["x1"], obstacle["y1"]) = (
            corners.min(axis=0),
            corners.max(axis=0),
        )
        obstacle["first"], obstacle["count"], obstacle["kind"] = first, len(corners), FENCE

    def make_room(self) -> bool:
        """If a table has run out, start afresh, and say so: what was being worked out is void."""
        state = self.state
        if not state["full"]:
            return False
        if 2 * state["waste"] < state["floors"] + state["exits"]:
            self._room *= 2
        self._clear()
        return True

    def add_link_ends(self, links: tuple[Link, ...], places: Places) -> None:
        """Fill the last rows of a search's `places` with the ends of its links, each on its floor."""
        if links:
            if (ends := self._link_ends.pop(links, None)) is None:
                locate_all(self.terrain, self.tables, ends := np.frombuffer(bytearray(ends_of(links)), PLACE))
            keep_recent(self._link_ends, links, ends, _MOST_SETS_OF_LINKS)
            copy_ends(ends, places)

    def corners(self, places: Places, chain: Ints, to_u: float) -> tracing.Corners:
        """As `tracing.trace` writes them. They hold until the next call."""
        while (count := tracing.trace(self.terrain, self.tables, places, chain, to_u, self._corners)) == len(
            self._corners
        ):
            self._corners = np.empty(4 * count, tracing.CORNER)
        return self._corners[:count]

    def spots_round(self, centres: SpotTable, threats: SpotTable, sizes: CoverSizes) -> SpotTable:
        """As `standing.spots_round` gives them."""
        out = np.empty(64 * len(centres), SPOT)
        while True:
            count = standing.spots_round(self.terrain, self.tables, centres, threats, *sizes, out)
            refuse_excess(f"CoverSpots with spacing={sizes.spacing!r}", count / max(len(centres), 1), count)
            if count > len(out):
                out = np.empty(count, SPOT)
            elif not self.make_room():
                return out[:count]

    def stands(self, spots: SpotTable) -> Bools:
        """Whether each is a place to stand."""
        out = np.empty(len(spots), np.bool_)
        while True:
            standing.stands(self.terrain, self.tables, spots, np.zeros(1, PLACE), out)
            if not self.make_room():
                return out

    def in_world(self, u: Matrix, h: Matrix) -> Matrix:
        both = np.empty((*u.shape, 2))
        both[..., 0], both[..., 1] = u, h
        return unframed(both, self.up)
