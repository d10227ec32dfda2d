"""One table of a world's actors for all its walkers, brought up to date at most about once a frame."""

import math

import numpy as np

from behavior.movement.dodge import BERTH, COLUMNS, LOOKED, SIZE, VX, VY, X, Y, ways_past
from behavior.movement.goal import Goal
from eqs import Thing, World

_MOST_NEIGHBOURS = 48
_SILENCE = 1.0
"""Seconds after which a walker that has not looked round counts as standing: its brain may have been dropped."""


class Crowd:
    """An actor that is not walking by `MoveTo` counts as standing where it is."""

    def __init__(self, world: World) -> None:
        self._world = world
        self._table = np.zeros((0, COLUMNS))
        self._actors = np.zeros(0, np.int64)
        self._near = np.zeros((_MOST_NEIGHBOURS, COLUMNS))
        self._everyone: object = None
        self._sizes: dict[Thing, float] = {}
        self._biggest = self._fastest = 0.0
        self._time = math.nan
        self._served: set[int] = set()

    def ways_past(
        self, slot: int, x: float, y: float, vx: float, vy: float, horizon: float, goal: Goal
    ) -> tuple[float, float, float, float, float, bool]:
        """The kernel's answer for the walker in that slot, which is now at (x, y)."""
        if self._is_stale(slot, x, y):
            self._catch_up()
        self._served.add(slot)
        speed = math.hypot(vx, vy)
        if speed > self._fastest:
            self._fastest = speed
        self._table[slot, SIZE], self._table[slot, LOOKED] = goal.size, self._time
        reach = horizon * (speed + self._fastest) + BERTH * (goal.size + self._biggest)
        met = -1 if goal.thing is None else goal.thing.slot
        return ways_past(
            self._table, self._actors, self._near, slot, met, vx, vy, horizon, reach, *goal.position
        )

    def announce(self, slot: int, vx: float, vy: float) -> None:
        """Tell the others a walker's velocity. Of two about to collide, the second then need not turn."""
        if slot < len(self._table):
            self._table[slot, VX], self._table[slot, VY] = vx, vy

    def _is_stale(self, slot: int, x: float, y: float) -> bool:
        """The clock stands still in a game that never calls `world.update`, so it cannot be the only sign."""
        if self._time != self._world.time or slot in self._served or slot >= len(self._table):
            return True
        return bool(self._table.item(slot, X) != x or self._table.item(slot, Y) != y)

    def _catch_up(self) -> None:
        world = self._world
        world.refresh()
        poses = world.physics.shapes.poses
        if len(self._table) < len(poses):
            self._table = np.vstack([self._table, np.zeros((len(poses) - len(self._table), COLUMNS))])
        self._table[: len(poses), X : Y + 1] = poses[:, :2]
        self._table[self._table[:, LOOKED] < world.time - _SILENCE, VX : VY + 1] = 0
        everyone = world.roster.everyone()
        if everyone is not self._everyone:
            self._everyone = everyone
            self._enlist([thing for thing in everyone.things if thing.team is not None])
        self._actors = self._actors[self._table[self._actors, X].argsort(kind="stable")]
        self._time = world.time
        self._served.clear()

    def _enlist(self, actors: list[Thing]) -> None:
        self._sizes = sizes = {actor: self._sizes.get(actor) or actor.size for actor in actors}
        self._actors = np.array([actor.slot for actor in actors if sizes[actor]], np.int64)
        self._table[self._actors, SIZE] = [size for size in sizes.values() if size]
        self._biggest = max(sizes.values(), default=0.0)
