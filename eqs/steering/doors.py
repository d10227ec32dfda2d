"""Things on a route that the game has to open, and those that stay shut."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from eqs.base.checks import Point
from eqs.steering.jams import DESPAIR, DOOR, PATIENCE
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
    yielded_at: float


class Doors:
    def __init__(self, world: World) -> None:
        self._world = world
        self.knocks: dict[Walk, Knock] = {}
        self.queues: dict[Walk, tuple[Thing, float]] = {}
        """Those bound for a door that stayed shut to another, and from when they stop queueing for it."""

    def forget(self, walk: Walk) -> None:
        self.knocks.pop(walk, None)
        self.queues.pop(walk, None)

    def knock(self, walk: Walk, door: Thing, function: Callable[[Thing, Thing], object]) -> None:
        """At the start of a door's leg. It calls once, however many routes it has meanwhile."""
        assert walk.route is not None
        agent, last, (x, y) = walk.agent, self.knocks.get(walk), walk.route.points[walk.leg + 1].tolist()
        if (
            gap := self._gap(agent, door, agent.position, (x, y))
        ) == math.inf:  # Someone has opened it meanwhile.
            return
        row_of(agent).door = door.slot
        if not (last and last.door is door and last.gap < math.inf):
            self.knocks[walk] = Knock(door, function, agent.position, (x, y), gap, self._world.time)
            function(agent, door)

    def watch(self, walk: Walk) -> None:
        """Give up on a door that does not yield, and call again for one that shuts before the walker is through."""
        knock, agent, row, time = self.knocks[walk], walk.agent, row_of(walk.agent), self._world.time
        gap = math.inf if knock.door.removed else self._gap(agent, knock.door, knock.start, knock.end)
        if gap == math.inf:
            self._note_opening(walk, knock)
        left = math.dist(agent.position, knock.start) > 2 * row.radius and not _leads_through(
            walk, knock.door
        )
        if left or knock.door.removed:
            del self.knocks[walk]
        elif gap == math.inf:
            return
        elif knock.gap == math.inf:
            if self._gap(agent, knock.door, agent.position, knock.end) < row.radius / 2:
                row.door, row.queued_at, knock.gap, knock.yielded_at = knock.door.slot, time, gap, time
                knock.function(agent, knock.door)
        elif gap > knock.gap + row.radius / 4:
            knock.gap, knock.yielded_at = gap, time
        elif time > knock.yielded_at + DOOR and _leads_through(walk, knock.door):
            self.give_up(walk)

    def give_up(self, walk: Walk) -> None:
        """On the door that it has called for. Those who queue behind get a try too, if they can come up in time."""
        door, until = self.knocks.pop(walk).door, self._world.time + DESPAIR
        self._shut(walk, door)
        for other in self._world.steering.walks.values():
            if other is not walk and other not in self.queues and _leads_through(other, door):
                self.queues[other] = door, until

    def end_queues(self) -> None:
        time = self._world.time
        for walk, (door, until) in list(self.queues.items()):
            if time < until or walk in self.knocks:
                continue
            if door.removed or not _leads_through(walk, door):
                del self.queues[walk]
            elif walk.waits_for is None:
                self.queues[walk] = door, time + PATIENCE / 4
            else:
                self._shut(walk, door)

    def _shut(self, walk: Walk, door: Thing) -> None:
        self.queues.pop(walk, None)
        row_of(walk.agent).door = -1
        self._world.steering.routing.shut(walk, door)

    def _note_opening(self, walk: Walk, knock: Knock) -> None:
        if knock.gap < math.inf:
            knock.gap, row_of(walk.agent).stalled = math.inf, 0.0
            self.queues = {each: entry for each, entry in self.queues.items() if entry[0] is not knock.door}

    def _gap(self, agent: Thing, door: Thing, start: Point, end: Point) -> float:
        return self._world.steering.crowd.way_to(agent.slot, door.slot, start, end)


def _leads_through(walk: Walk, door: Thing) -> bool:
    route = walk.route
    return bool(
        route and not route.all_on_foot and any(leg.slot == door.slot for leg in route.legs[walk.leg :])
    )
