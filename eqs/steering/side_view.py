"""Following a route under gravity: along the ground, toward the goal."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any

import numpy as np

from eqs.steering.following import ABOUT_TOUCHING, SNAG, note_progress
from eqs.steering.jams import PATIENCE
from eqs.steering.table import ARRIVED, STUCK, WALKING, Points, Walkers
from eqs.steering.walk import Walk

if TYPE_CHECKING:
    from eqs.world import World


class SideView:
    def __init__(self, world: World) -> None:
        self._world = world
        self._motors: dict[Walk, Any] = {}

    def start(self, walk: Walk) -> None:
        """A walk has a new route."""
        if walk not in self._motors:
            self._motors[walk] = self._world.steering.motors.ground(walk.agent)
        self._world.steering.walkers[walk.agent.slot]["driven"] = True

    def stop(self, walk: Walk) -> None:
        if walk in self._motors:
            self._motors.pop(walk).stop()

    def step(
        self, walkers: Walkers, points: Points, slots: list[int], walks: dict[int, Walk], dt: float
    ) -> None:
        for slot in slots:
            if walkers[slot]["state"] == WALKING:
                self._follow(walkers.view(np.recarray)[slot], walks[slot], dt)

    def _follow(self, row: Any, walk: Walk, dt: float) -> None:
        motor, size, thing = self._motors[walk], walk.agent.size, walk.target.thing
        x, y, ahead_x, ahead_y = motor.locate()
        (across_x, across_y), dx, dy = motor.across, row.goal_x - x, row.goal_y - y
        distance = math.hypot(dx, dy)
        if (
            not row.follows
        ):  # A point at about the body's height, such as the floor's, is as far as it is across.
            distance = max(abs(dx * across_x + dy * across_y), abs(dx * across_y - dy * across_x) - 2 * size)
        contact = 0.0 if thing is None else size + thing.size
        meets = (
            thing
            and distance <= ABOUT_TOUCHING * contact
            and motor.gap(thing) <= max(row.speed * dt, contact / 10)
        )
        note_progress(row, x, y, self._world.time, dt)
        if distance <= row.within or meets or (row.stalled >= SNAG + 2 * dt and distance <= row.enough):
            row.event = ARRIVED
        elif row.stalled >= PATIENCE:
            row.event = STUCK
        level = (row.goal_x - ahead_x) * across_x + (row.goal_y - ahead_y) * across_y
        if (
            -row.within < level * (row.way_x * across_x + row.way_y * across_y) < 0
            or abs(level) < 5e-4 * size
        ):
            level = 0.0  # To turn round for so slight an overshoot would leave it facing backwards.
        else:
            row.way_x, row.way_y = across_x * math.copysign(1, level), across_y * math.copysign(1, level)
        if not row.event:
            motor.drive(float(row.way_x), float(row.way_y), float(row.speed), abs(float(level)), dt)
            row.blocker = motor.blocker.slot if motor.held_up and motor.blocker else -1
