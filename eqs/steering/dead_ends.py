"""Ending the queue at what has stopped one walker: a door that stays shut, a link, or someone who will not move.

Left alone, each in turn would push through those who had given up, only to give up too. A crowd would take minutes.
"""

from __future__ import annotations

import math
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np

from eqs.base.checks import Point
from eqs.navigation.links import Link
from eqs.navigation.route import distances_to_line
from eqs.steering.following import SNAG
from eqs.steering.hindrances import no_progress, would_yield
from eqs.steering.jams import DESPAIR
from eqs.steering.walk import Walk, row_of
from eqs.things.thing import Thing

if TYPE_CHECKING:
    from eqs.world import World


_SPACE_EACH = 5
"""The most of a queue's length that one walker takes, in its size."""


@dataclass(slots=True)
class DeadEnd:
    head: Point
    """Where the first gave up."""
    stood_at: Point | None
    """Of an actor."""
    look_at: float
    queue: dict[Walk, float] = field(default_factory=dict)
    """Each with the time until which it may come up for a try of its own. It may have a key."""
    longest: int = 0


class DeadEnds:
    def __init__(self, world: World) -> None:
        self._world = world
        self.known: dict[Thing | Link, DeadEnd] = {}

    def shut(self, walk: Walk, way: Thing | Link, at_exit: Thing | None = None) -> None:
        """Have a walk plan round a door or a link that did nothing, or that has something `at_exit`."""
        self._note(walk, way, None)
        self._plan_round(walk, way, at_exit)

    def note_actor(self, walk: Walk, actor: Thing) -> None:
        """For a walk that gives up at one."""
        if actor.slot not in self._world.steering.walks and not would_yield(actor, walk.agent):
            self._note(walk, actor, actor.position)

    def note_opening(self, way: Thing | Link) -> None:
        self.known.pop(way, None)

    def _note(self, walk: Walk, obstacle: Thing | Link, stood_at: Point | None) -> None:
        until, dead_end = self._world.time + DESPAIR, self.known.get(obstacle)
        if dead_end is None or _has_left(obstacle, dead_end):
            self.known[obstacle] = dead_end = DeadEnd(walk.agent.position, stood_at, until)
        for other in self._world.steering.walks.values():
            if other not in dead_end.queue and not other.errand and _meets(other, obstacle, stood_at):
                dead_end.queue[other] = until
        dead_end.longest = max(dead_end.longest, len(dead_end.queue))
        dead_end.queue.pop(walk, None)

    def end_queues(self) -> None:
        for obstacle, dead_end in list(self.known.items()):
            if self._world.time >= dead_end.look_at:
                self._end_queue(obstacle, dead_end)

    def _end_queue(self, obstacle: Thing | Link, dead_end: DeadEnd) -> None:
        """For those in it whose time is up. Any that are still on their way are looked at again."""
        time, queue = self._world.time, dead_end.queue
        if _has_left(obstacle, dead_end) or any(walk.arrived for walk in queue):
            queue.clear()
        for walk in [walk for walk, until in queue.items() if time >= until]:
            if walk.done or not _meets(walk, obstacle, dead_end.stood_at):
                del queue[walk]
            elif _is_queueing(walk, dead_end):
                del queue[walk]
                if dead_end.stood_at is None:
                    self._plan_round(walk, obstacle)
                else:
                    assert isinstance(obstacle, Thing)
                    self._world.steering.end(walk, no_progress(f"{DESPAIR:g} seconds", obstacle))
        dead_end.look_at = time + SNAG
        if not queue:
            self.known.pop(obstacle, None)

    def _plan_round(self, walk: Walk, way: Thing | Link, at_exit: Thing | None = None) -> None:
        row_of(walk.agent).door = -1
        self._world.steering.routing.shut(walk, way, at_exit)


def leads_through(walk: Walk, way: Thing | Link) -> bool:
    """Whether the rest of its route uses a door or a link."""
    legs = () if walk.route is None or walk.route.all_on_foot else walk.route.legs[walk.leg :]
    return any(leg.link is way if isinstance(way, Link) else leg.slot == way.slot for leg in legs)


def _meets(walk: Walk, obstacle: Thing | Link, stood_at: Point | None) -> bool:
    if stood_at is None or isinstance(obstacle, Link):
        return leads_through(walk, obstacle)
    row, size = row_of(walk.agent), obstacle.size
    # Every walk in the world is asked, and most have too little of their routes left to get there.
    if math.dist((row.x, row.y), stood_at) > row.to_go + row.speed + row.radius + size:
        return False
    apart = distances_to_line(np.array([stood_at]), walk.remaining).item()
    return apart < size + row.inner_radius / 2 and walk.target.thing is not obstacle


def _has_left(obstacle: Thing | Link, dead_end: DeadEnd) -> bool:
    if isinstance(obstacle, Link) or dead_end.stood_at is None or obstacle.removed:
        return obstacle.removed
    return math.dist(obstacle.position, dead_end.stood_at) > obstacle.size / 2


def _is_queueing(walk: Walk, dead_end: DeadEnd) -> bool:
    """Not one who is having its try, nor one who waits for someone far from there."""
    agent, steering = walk.agent, walk.agent.world.steering
    near = math.dist(agent.position, dead_end.head) < _SPACE_EACH * agent.size * dead_end.longest
    tries = walk in steering.doors.knocks or walk in steering.linked
    return walk.waits_for is not None and (near or row_of(agent).held) and not tries
