"""The walkers that keep to floors: the tables of those under way, and taking hold and letting go of one."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any

import numpy as np

from eqs.base.checks import Point
from eqs.base.compiled import Ints
from eqs.base.tables import grown
from eqs.navigation.route import Kind
from eqs.navigation.side.build import BUILD, MOST_CORNERS, Builds, build_of, clamp, to_frame, to_world
from eqs.navigation.side.terrain import Terrain, most_vertices, terrain_for
from eqs.steering import side_step
from eqs.steering.crowd import Crowd
from eqs.steering.side_air import needs_steering
from eqs.steering.side_table import AFOOT, FALLING, STRIDE, UNKNOWN, StepTimes, Strides
from eqs.steering.table import WALKING
from eqs.steering.walk import Walk
from eqs.things.walkers import walker_of

if TYPE_CHECKING:
    from eqs.world import World


class SideView:
    """Its tables have a row at each body's slot, as the crowd's do."""

    def __init__(self, world: World, crowd: Crowd) -> None:
        self.held: dict[int, None] = {}
        """The slots of those that walk, are finishing a flight, or ride with no walk."""
        self._world, self._crowd = world, crowd
        self._strides: Strides = np.zeros(0, STRIDE)
        self._builds: Builds = np.zeros(0, BUILD)
        self._gravity: Point = (0.0, 0.0)
        self._slots: Ints | None = None
        self._room: Terrain | None = None
        self._era = self._edits = 1

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_room": None}

    def hold(self, walk: Walk) -> None:
        """Take up a walk's body and gait as they are now. A flight under way goes on."""
        world, agent, slot = self._world, walk.agent, walk.agent.slot
        self._strides, self._builds = grown(self._strides, slot + 1), grown(self._builds, slot + 1)
        walker = walker_of(agent, speed=walk.speed)
        build, old = build_of(walker, self._world.geometry)[0], self._builds[slot]
        if slot not in self.held or (build["up_x"], build["up_y"]) != (old["up_x"], old["up_y"]):
            self.held[slot], self._slots = None, None
            self._strides[slot] = np.zeros((), STRIDE)
            self._strides[slot]["way"] = 1.0
        if build["count"] > old["count"] or build["width"] < old["width"]:
            self._edits = -1
        self._builds[slot] = build
        self._builds[slot]["skip"] = slot
        self._crowd.walkers[slot]["spun"] = turns = world.physics.can_turn(agent.body)
        self._strides[slot]["rolls"] = turns and not walker.outline
        if len(self.held) == 1:
            self._gravity = self._world.physics.gravity

    def let_go(self, slot: int) -> None:
        if slot in self.held:
            del self.held[slot]
            self._slots = None
            row = self._crowd.walkers[slot]
            row["at_once"] = row["jump"] = row["spun"] = row["aloft"] = row["claims"] = False
            row["axis_x"] = row["axis_y"] = 0.0

    def take_over(self, slot: int) -> None:
        """At a link's end, where the speed that the game's last touches leave is not meant to be kept."""
        if slot in self.held:
            self._strides[slot]["motion"], self._strides[slot]["shared"] = UNKNOWN, 1

    def start(self, walk: Walk) -> None:
        """For a walk that has a new route."""
        row, stride = self._crowd.walkers[walk.agent.slot], self._rows(walk.agent.slot)[0]
        row["short"] = row["no_way"]
        stride.lost, stride.planned_at, stride.foresees = 1, self._world.time, 0
        if walk.target.follows:
            build = self._rows(walk.agent.slot)[1]
            rising = to_frame(build, *walk.target.given.body.velocity)[1] - stride.floor_vh
            stride.foresees = abs(rising) > build.still

    def step(self, dt: float, span: float, step: float) -> None:
        """Write each one's velocity and event in its row, for `span` seconds in steps of that length."""
        world, crowd, shapes = self._world, self._crowd, self._world.physics.shapes
        if self._gravity != world.physics.gravity:
            self._gravity = world.physics.gravity
            world.roster.regaited.update(dict.fromkeys(world.roster.by_slot[slot] for slot in self.held))
        if self._slots is None:
            self._slots = np.array(sorted(self.held), np.int64)
        room = self._room
        if (
            room is None
            or room.level is not shapes.level
            or room.poses is not shapes.poses
            or self._edits != shapes.edits
            or len(room.obstacles) < len(shapes.level.shapes) + self._room_for_zones()
        ):
            room = self._room = self._make_room()
        motors = world.steering.motors
        beat = StepTimes(world.time, dt, span, step, 1 - motors.damping**dt, motors.probe)
        tables = crowd.walkers, self._strides, self._builds, self._slots, crowd.points
        side_step.steer(crowd.around, *tables, room, beat, self._era)
        self._era += len(self._slots)

    def _make_room(self) -> Terrain:
        """For one walker's obstacles at a time."""
        shapes, builds, room = self._world.physics.shapes, self._builds[self._slots], self._room
        self._edits, zones = shapes.edits, self._room_for_zones()
        fits = room is not None and len(room.obstacles) >= len(shapes.level.shapes) + zones
        if (
            room is not None
            and fits
            and len(room.vertices) >= most_vertices(shapes.level, builds) + zones * MOST_CORNERS
        ):
            return room._replace(level=shapes.level, poses=shapes.poses)
        return terrain_for(shapes.level, shapes.poses, builds, np.empty(0, np.int64), zones)

    def _room_for_zones(self) -> int:
        """In obstacles, each of which has room for so many corners. A large round zone takes several."""
        zones = self._crowd.around.forbidden
        return 6 * len(zones.shapes) + len(zones.corners) // MOST_CORNERS

    def needs_steering(self, slot: int) -> bool:
        """Whether it must be steered even with no walk: to the end of a flight, or along with its floor."""
        return slot in self.held and needs_steering(*self._rows(slot), self._crowd.walkers[slot]["mass"])

    def is_in_flight(self, slot: int) -> bool:
        """Whether it is in a jump or a drop that it set out on."""
        return slot in self.held and bool(self._strides[slot]["motion"] > FALLING)

    def is_too_fast_to_stop(self, walk: Walk) -> bool:
        """Whether it is on a run-up, and would slide over the edge if it braked now."""
        row = self._crowd.rows[walk.agent.slot]
        if walk.route is None or row.state != WALKING or not row.claims or self.is_in_flight(row.slot):
            return False
        stride, legs = self._rows(row.slot)[0], enumerate(walk.route.legs[walk.leg :], walk.leg)
        reach = stride.pace**2 / (2 * row.accel) + abs(stride.pace) * stride.span
        take_off = next((walk.route.points[number] for number, leg in legs if leg.kind >= Kind.DROP), None)
        return (
            take_off is not None and row.accel < math.inf and math.dist(take_off, walk.agent.position) < reach
        )

    def left_over(self, slot: int, velocity: Point) -> Point:
        """A body's velocity without its walk's share. It keeps a knock and a fall, and a dynamic one its floor's."""
        stride, build = self._rows(slot)
        if stride.motion == UNKNOWN or stride.thrown:
            return velocity
        vu, vh = to_frame(build, *velocity)
        # Nothing would take its floor's from a kinematic body again.
        kept = float(self._crowd.rows[slot].mass > 0 or stride.motion != AFOOT)
        vu = kept * stride.floor_vu + _beyond(vu - stride.floor_vu, stride.vu - stride.floor_vu, build.speed)
        if stride.motion == AFOOT:
            vh = kept * stride.floor_vh + max(
                _beyond(vh - stride.floor_vh, stride.vh - stride.floor_vh, build.speed), 0.0
            )
        return to_world(build, float(vu), float(vh))

    def _rows(self, slot: int) -> tuple[Any, Any]:
        """Its stride and its build, with their columns as attributes."""
        return self._strides.view(np.recarray)[slot], self._builds.view(np.recarray)[slot]


def _beyond(speed: float, given: float, top_speed: float) -> float:
    """The part of a speed that is not the one given, or what drag has left of that. A little is none."""
    excess = speed - clamp(speed, min(given, 0.0), max(given, 0.0))
    return excess if abs(excess) > top_speed / 5 else 0.0
