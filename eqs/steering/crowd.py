"""The tables of a world's walkers and their routes, and the calls that fill and step them."""

from __future__ import annotations

import functools
import math
from typing import TYPE_CHECKING, Any

import numpy as np

from eqs.base.checks import Point
from eqs.base.compiled import Ints
from eqs.base.tables import grown
from eqs.geometry.cores import Core, build_probe, reach
from eqs.geometry.tables import VX, VY, Probe, X, Y
from eqs.navigation.route import Route, Status
from eqs.steering import setting_out, step
from eqs.steering.clearing import BOUND, MOST_BOUNDS
from eqs.steering.motors import Motors
from eqs.steering.surroundings import MOST_NEIGHBOURS, MOST_WALLS, NEIGHBOUR, Surroundings
from eqs.steering.table import (
    FACE_AHEAD,
    FACE_NOTHING,
    FACE_POINT,
    IDLE,
    POINT,
    WALKER,
    WALKING,
    Points,
    Walkers,
    rows_of,
)
from eqs.steering.walk import Walk
from eqs.things.thing import Thing
from eqs.things.walkers import can_turn

if TYPE_CHECKING:
    from eqs.world import World

_MOST_POINTS = 512
"""Of a route at a time. All of a crowd's routes through a large maze would take a hundred megabytes."""
_LONGEST_LINE = 64
"""Of standing actors, in one detour. Finding who stands beside whom takes the square of their number."""


class Crowd:
    """Every thing that has a gait has a row, at its body's slot. All other rows are zero."""

    def __init__(self, world: World, motors: Motors) -> None:
        self._world, self._motors = world, motors
        self.walkers: Walkers = np.zeros(0, WALKER)
        self.rows = rows_of(self.walkers)
        self.points: Points = np.zeros(0, POINT)
        self._points_used = 0
        self._has_long_routes = False
        self.slots: Ints = np.zeros(0, np.int64)
        """Of the things that have gaits, as of the last `catch_up`."""
        self._regrouped = False
        self._told: Ints = np.zeros(0, np.int64)
        self._around: Surroundings | None = None
        self._zones: dict[int, tuple[Core, ...]] = {}
        self._forbidden: Probe | None = None
        self._scratch = step.Scratch(
            np.zeros(MOST_NEIGHBOURS, NEIGHBOUR),
            np.zeros(MOST_WALLS, np.int64),
            np.zeros(MOST_BOUNDS + 1, BOUND),
        )

    def _grow(self, count: int) -> None:
        if count > len(self.walkers):
            self.walkers = grown(self.walkers, count)
            self.rows = rows_of(self.walkers)

    def enrol(self, thing: Thing) -> None:
        """Give a thing that has a gait a row, and bring what that says of the gait and the body up to date."""
        world, slot, gait = self._world, thing.slot, thing.gait
        assert gait is not None
        self._grow(slot + 1)
        world.physics.read_shapes()
        if len(world.physics.shapes.bodies[slot].rows) > 1:  # Which of them collide depends on the scenery.
            world.physics.refresh(poll=False)
        radius, inner_radius, is_disc = _measured(world.geometry.colliding(slot, gait.layers))
        outline = radius, inner_radius, bool(inner_radius) and not is_disc and not can_turn(thing)
        limits = gait.speed, gait.accel, gait.turn_rate or 0.0
        layers = world.geometry.blocking("solid", gait.layers).mask
        kind = gait.drive is not None, gait.flies, world.paths.is_from_the_side(gait.flies), gait.yields
        self._regrouped |= setting_out.enrol(self.walkers, slot, outline, limits, layers, kind)

    def dismiss(self, slot: int) -> None:
        if slot < len(self.walkers) and self.rows[slot].radius:
            self._regrouped = True
            self.walkers[slot : slot + 1].view(np.uint8).fill(0)  # numpy would clear it column by column.

    def set_goal(self, walk: Walk) -> None:
        """Write what a walk is after into its row."""
        agent, thing, (speed, within, face, avoid, _) = walk.agent, walk.target.thing, walk.manner
        gait = agent.gait
        assert gait is not None
        goal = *walk.position, -1.0 if within is None else within
        met = (-1, 0.0, False) if thing is None else (thing.slot, thing.size, walk.target.follows)
        size, priced = (
            self._world.physics.shapes.sizes.item(agent.slot),
            bool(avoid.pairs or gait.avoid.pairs),
        )
        setting_out.set_goal(
            self.walkers, agent.slot, size, speed or gait.speed, goal, met, priced, walk.errand
        )
        row = self.rows[agent.slot]
        row.face = FACE_AHEAD if face is True else FACE_NOTHING if face is False else FACE_POINT
        row.face_slot = face.slot if isinstance(face, Thing) else -1
        if isinstance(face, tuple):
            row.face_x, row.face_y = face

    def reset(self, walk: Walk) -> None:
        """Clear what a walker's last walk left in its row."""
        setting_out.begin(self.walkers, walk.agent.slot, walk.errand, self._world.time)

    def lay(self, walk: Walk, route: Route, waypoints: list[int] | None) -> None:
        """Put a walker on a route, with the numbers of its `waypoints`; or None if it is a straight line."""
        slot, count = walk.agent.slot, max(len(route.points), 2)
        if count > _MOST_POINTS and not (waypoints or self.rows[slot].grounded):
            count, self._has_long_routes = _MOST_POINTS, True
        first, points, time = (
            self._room_for(count),
            np.ascontiguousarray(route.points, float),
            self._world.time,
        )
        setting_out.set_out(self.walkers, slot, self.points, first, count, points, waypoints is None, time)
        walk.route, self.rows[slot].no_way = route, route.status is not Status.FOUND
        if waypoints:
            self.points["waypoint"][first : first + count][waypoints] = 1
        if waypoints is not None:
            self._mark_legs(route, 0, first, count)

    def _lay_onward(self) -> None:
        """Give the next points to those who are running out."""
        walkers, walks = self.walkers, self._world.steering.walks
        slots = np.flatnonzero(walkers["goes_on"] & (walkers["state"] == WALKING))
        self._has_long_routes = bool((walkers["goes_on"] & (walkers["state"] != IDLE)).any())
        for slot in slots[walkers["last"][slots] - walkers["corner"][slots] < _MOST_POINTS // 4].tolist():
            route, leg = walks[slot].route, walks[slot].leg
            assert route is not None
            rest = np.ascontiguousarray(route.points[leg:], float)
            first = self._room_for(count := min(len(rest), _MOST_POINTS))
            setting_out.go_on(walkers, slot, self.points, first, count, rest)
            self.rows[slot].skipped = leg
            self._mark_legs(route, leg, first, count)

    def _room_for(self, count: int) -> int:
        if self._points_used + count > len(self.points):
            self._compact(count)
        self._points_used += count
        return self._points_used - count

    def _mark_legs(self, route: Route, leg: int, first: int, count: int) -> None:
        if not route.all_on_foot:
            kinds = [each.kind for each in route.legs[leg : leg + count]]
            self.points["kind"][first : first + len(kinds)] = kinds

    def forbid(self, slot: int, zones: tuple[Core, ...]) -> None:
        """Keep a walker's centre out of some shapes, even when it steps aside."""
        if self._zones.get(slot, ()) != zones:
            self._zones[slot], self._forbidden = zones, None
            if not zones:
                del self._zones[slot]

    def _forbidden_zones(self) -> Probe:
        if self._forbidden is None:
            kinds: dict[tuple[Core, ...], int] = {(): 0}
            self.walkers["zones"] = 0
            for slot, zones in self._zones.items():
                self.walkers["zones"][slot] = kinds.setdefault(zones, len(kinds))
            self._forbidden = build_probe(list(kinds), [0])
        return self._forbidden

    def _compact(self, more: int) -> None:
        """Drop the routes that nobody follows any more."""
        walkers = self.walkers
        walkers["last"][walkers["state"] == IDLE] = 0
        live = np.flatnonzero(walkers["last"] > walkers["first"])
        counts = walkers["last"][live] - walkers["first"][live] + 1
        shifts, used = counts.cumsum() - counts - walkers["first"][live], int(counts.sum())
        points = np.zeros(2 * (used + more) + len(walkers) + 64, POINT)
        rows = np.dtype((np.void, POINT.itemsize))  # numpy copies these far faster than named columns.
        new, old = points.view(rows), self.points.view(rows)
        for first, shift, count in zip(
            walkers["first"][live].tolist(), shifts.tolist(), counts.tolist(), strict=True
        ):
            new[first + shift : first + shift + count] = old[first : first + count]
        for column in ("first", "corner", "last"):
            walkers[column][live] += shifts
        self.points, self._points_used = points, used

    def catch_up(self, poll: bool = False) -> None:
        """Before any kernel runs, and after any of the game's code has. With `poll`, new velocities count too."""
        world = self._world
        world.physics.refresh(poll)
        shapes, passes = world.physics.shapes, self._motors.passes(self.walkers)
        if self._regrouped:
            self.slots, self._regrouped = self.walkers["radius"].nonzero()[0].astype(np.int64), False
            self._told = grown(self._told, len(self.slots))
        around, gravity = self._around, world.physics.gravity
        holds = around and around.level is shapes.level and around.passes is passes and around[-2:] == gravity
        if not (holds and self._forbidden):
            self._grow(len(shapes.poses))
            solid = world.geometry.blocking("solid")
            self._around = Surroundings(
                shapes.level,
                shapes.poses,
                *solid[:2],
                passes,
                shapes.found,
                self._forbidden_zones(),
                *gravity,
            )

    @property
    def around(self) -> Surroundings:
        """As of the last `catch_up`."""
        assert self._around is not None
        return self._around

    def is_at_goal(self, walk: Walk) -> bool:
        """For a walk that has just begun."""
        row = self.rows[walk.agent.slot]
        if row.grounded or not math.dist(walk.agent.position, walk.position) <= row.enough:
            return False
        self.catch_up()
        return step.probe_goal(self.around, self.walkers, walk.agent.slot, False)

    def sees_goal(self, slot: int) -> bool:
        """Whether it can walk there in a straight line."""
        return step.probe_goal(self.around, self.walkers, slot, True)

    def way_to(self, slot: int, other: int, start: Point, end: Point) -> float:
        """How far a walker could go from a start toward an end before another body stops it, if that is close by."""
        self.catch_up()
        return step.way_to(self.around, self.walkers, slot, other, *start, *end)

    def collide(self, slot: int, other: int) -> bool:
        """Whether two bodies could run into each other."""
        self.catch_up()
        ours, theirs = (
            np.fromiter(self._world.physics.shapes.bodies[each].rows, np.int64) for each in (slot, other)
        )
        return step.any_collide(self.around, ours, theirs)

    def standing_near(self, slot: int, width: float) -> list[Thing]:
        """The idle actors round the body in that slot, and those who prolong their line with gaps under a `width`."""
        roster, shapes = self._world.roster, self._world.physics.shapes
        everyone = roster.everyone()
        poses, sizes = shapes.poses[everyone.slots], shapes.sizes[everyone.slots]
        idle, speeds = self.walkers["state"][everyone.slots] == IDLE, np.hypot(poses[:, VX], poses[:, VY])
        away = roster.distances((shapes.poses[slot, X], shapes.poses[slot, Y]))
        still = np.flatnonzero((idle & (speeds <= sizes) & (away < math.inf)) | (everyone.slots == slot))
        near, line = away < 16 * sizes, still[away[still].argsort(kind="stable")[:_LONGEST_LINE]]
        places = poses[line, X] + 1j * poses[line, Y]
        beside = abs(places[:, None] - places) < sizes[line, None] + sizes[line] + width
        while (more := beside[near[line]].any(axis=0) & ~near[line]).any():
            near[line[more]] = True
        return [everyone.things[i] for i in still[near[still]].tolist()]

    def steer(self, dt: float, span: float, lag: float) -> None:
        if self._has_long_routes:
            self._lay_onward()
        time, probe = self._world.time, self._motors.probe
        step.steer(
            self.around, self.walkers, self.slots, self.points, self._scratch, time, dt, span, lag, probe
        )

    def finish(self, dt: float) -> list[int]:
        """Turn the walkers' faces. Returns the slots of those that have an event."""
        roster, slots = self._world.roster, self.slots
        count = step.finish(
            self.around.poses, self.walkers, slots, roster.facings, roster.faced_at, self._told, dt
        )
        return self._told[:count].tolist() if count else []

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_around": None, "rows": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self.rows = rows_of(self.walkers)


@functools.lru_cache(maxsize=256)
def _measured(cores: tuple[Core, ...]) -> tuple[float, float, bool]:
    """The radius of the disc that holds some shapes, that of one which they hold, and whether they are that disc."""
    inner_radius = 0.0
    for core in cores:
        edges = list(zip(core.corners, core.corners[1:] + core.corners[:1], strict=True))
        if len(edges) > 2:
            depth = min((ax * by - ay * bx) / math.hypot(bx - ax, by - ay) for (ax, ay), (bx, by) in edges)
        else:
            depth = -math.hypot(*np.mean(core.corners, axis=0))
        inner_radius = max(inner_radius, depth + core.radius)
    radius = reach(cores)
    return radius, max(inner_radius, 0.1 * radius), inner_radius >= radius
