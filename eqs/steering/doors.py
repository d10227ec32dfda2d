"""Things on a route that the game has to open."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from eqs.base.checks import Point
from eqs.steering.dead_ends import leads_through
from eqs.steering.following import SNAG
from eqs.steering.jams import DESPAIR, DOOR
from eqs.steering.walk import Walk, row_of
from eqs.things.thing import Thing

if TYPE_CHECKING:
    from eqs.world import World


@dataclass(slots=True)
class Knock:
    """A walk's call for a door, until it is through. Others may push it about meanwhile."""

    door: Thing
    function: Callable[[Thing, Thing], object]
    start: Point
    end: Point
    """Of the leg that the door bars."""
    gap: float
    """How far along that the body could go, when the door last yielded some ground; infinite once it gave way."""
    pose: tuple[float, float, float]
    """The door's at that time."""
    yielded_at: float
    called_at: float

    def mark(self, gap: float, time: float) -> None:
        self.gap, self.pose, self.yielded_at = gap, _pose_of(self.door), time

    def has_yielded(self, gap: float, time: float, least: float) -> bool:
        """A door that slides aside gives no ground until it is almost open, so for a while any move counts."""
        stirred = time < self.called_at + DESPAIR and math.dist(_pose_of(self.door), self.pose) > least
        return gap > self.gap + least or stirred


class Doors:
    def __init__(self, world: World) -> None:
        self._world = world
        self.knocks: dict[Walk, Knock] = {}

    def knock(self, walk: Walk, door: Thing, function: Callable[[Thing, Thing], object]) -> None:
        """At the start of a door's leg. It calls once, however many routes it has meanwhile."""
        assert walk.route is not None
        agent, last, (x, y) = walk.agent, self.knocks.get(walk), walk.route.points[walk.leg + 1].tolist()
        gap = self._gap(agent, door, agent.position, (x, y))
        if gap == math.inf:  # Someone has opened it meanwhile.
            return
        row_of(agent).door, time = door.slot, self._world.time
        if not (last and last.door is door and last.gap < math.inf):
            self.knocks[walk] = Knock(door, function, agent.position, (x, y), gap, _pose_of(door), time, time)
            function(agent, door)

    def watch(self, walk: Walk) -> None:
        """Give up on a door that does not yield, and call again for one that shuts before the walker is through."""
        knock, agent, row, time = self.knocks[walk], walk.agent, row_of(walk.agent), self._world.time
        gap = math.inf if knock.door.removed else self._gap(agent, knock.door, knock.start, knock.end)
        if gap == math.inf:
            self._note_opening(walk, knock)
        left = math.dist(agent.position, knock.start) > 2 * row.radius and not leads_through(walk, knock.door)
        if left or knock.door.removed:
            del self.knocks[walk]
        elif gap == math.inf:
            return
        elif knock.gap == math.inf:
            if self._gap(agent, knock.door, agent.position, knock.end) < row.radius / 2:
                row.door, row.queued_at, knock.called_at = knock.door.slot, time, time
                knock.mark(gap, time)
                knock.function(agent, knock.door)
        elif knock.has_yielded(gap, time, row.radius / 4):
            knock.mark(gap, time)
            row.stalled, row.progress_at = min(row.stalled, SNAG), time
        elif time > knock.yielded_at + DOOR and leads_through(walk, knock.door):
            self.give_up(walk)

    def give_up(self, walk: Walk) -> None:
        """On the door that it has called for."""
        self._world.steering.dead_ends.shut(walk, self.knocks.pop(walk).door)

    def _note_opening(self, walk: Walk, knock: Knock) -> None:
        if knock.gap < math.inf:
            knock.gap, row_of(walk.agent).stalled = math.inf, 0.0
            self._world.steering.dead_ends.note_opening(knock.door)

    def _gap(self, agent: Thing, door: Thing, start: Point, end: Point) -> float:
        return self._world.steering.crowd.way_to(agent.slot, door.slot, start, end)


def _pose_of(door: Thing) -> tuple[float, float, float]:
    """Its angle is given as the way that its farthest corner has gone."""
    return *door.position, door.body.angle * door.size
