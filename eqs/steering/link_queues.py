"""Taking turns at a link, which carries one body at a time.

Those who wait stand back from its ends, so that a rider has room to get off. They are still walking, only with a place
on their routes to stop at, and so they make way as any walker does.
"""

from __future__ import annotations

import math
from collections import defaultdict
from dataclasses import dataclass, field
from operator import attrgetter
from typing import TYPE_CHECKING

import numpy as np

from eqs.base.checks import Point
from eqs.navigation.route import Route
from eqs.steering.jams import DESPAIR, DETOUR
from eqs.steering.table import LINKED
from eqs.steering.walk import Walk, row_of
from eqs.things.thing import Thing

if TYPE_CHECKING:
    from eqs.world import World

# In the distances at which two would touch:
_STAND_BACK = 1.5
"""From a link's end, for the first who waits."""
_SPACING = 2.5
"""Between those who wait from the side, so that one who passes can land between them."""
_NEAR = 16
"""From where a walker takes its place in the queue."""

Ends = frozenset[Point]
"""A link's. Two one-way links between the same points share a queue."""


@dataclass(slots=True)
class Place:
    """A walk's, in the queue for the next link on its route."""

    agent: Thing
    ends: Ends
    entry: Point
    """Which of those it comes to."""
    start: Point
    end: Point
    """Its own body's way along the link."""
    onward: Point
    """The next point of its route after the `end`."""
    beyond: float
    """The length of its route from the `start` on."""
    left: float = math.inf
    """To the `start`."""
    since: float = math.inf
    """When it came close, or first had to stop."""
    collides: dict[Thing, bool] = field(default_factory=dict)


class LinkQueues:
    def __init__(self, world: World) -> None:
        self._world = world
        self.places: dict[Walk, Place] = {}
        self._leaving: dict[
            Ends, tuple[Thing, Point, float]
        ] = {}  # The last rider, its exit and when it got off.

    def join(self, walk: Walk, first_leg: int) -> None:
        """For the first link from that leg of its route on, if there is one."""
        route, last = walk.route, self.places.get(walk)
        if route is None or (leg := _next_link(route, first_leg)) is None:
            return self.leave(walk)
        link, (start, end, *rest) = route.legs[leg].link, map(tuple, route.points[leg : leg + 3].tolist())
        assert link is not None
        entry = min(link.a, link.b, key=lambda at: math.dist(at, start) - math.dist(at, end))
        beyond = float(np.hypot(*np.diff(route.points[leg:], axis=0).T).sum())
        ends, onward = frozenset((link.a, link.b)), rest[0] if rest else end
        self.places[walk] = place = Place(walk.agent, ends, entry, start, end, onward, beyond)
        if last and (last.ends, last.entry) == (place.ends, entry):
            place.since = last.since
        row = row_of(walk.agent)
        row.queues, row.stop_at = True, -math.inf
        return None

    def leave(self, walk: Walk) -> None:
        if self.places.pop(walk, None):
            row = row_of(walk.agent)
            row.queues = row.held = False

    def hand_over(self, last: Walk, walk: Walk) -> None:
        """To a walk that goes on with the route of the `last`."""
        if last in self.places:
            self.places[walk] = self.places.pop(last)

    def note_exit(self, rider: Thing, ends: Ends, exit: Point) -> None:
        time = rider.world.time
        self._leaving = {key: last for key, last in self._leaving.items() if time < last[2] + DETOUR}
        self._leaving[ends] = rider, exit, time

    def settle(self, time: float) -> None:
        """Tell each walker that is near its link where to stop."""
        rows, files = self._world.steering.crowd.rows, defaultdict[Ends, dict[Point, list[Place]]](dict)
        for place in self.places.values():
            row = rows[place.agent.slot]
            place.left = left = 0.0 if row.state == LINKED else row.to_go - place.beyond
            row.stop_at, touch = -math.inf, 2 * row.radius
            if left < _NEAR * touch + row.speed**2 / row.accel:
                files[place.ends].setdefault(place.entry, []).append(place)
                if row.held or left < 2 * _STAND_BACK * touch:
                    place.since = min(place.since, time)
        for queue in files.values():
            for file in queue.values():
                file.sort(key=attrgetter("left"))
            self._hold_back(list(queue.values()), time)

    def _hold_back(self, files: list[list[Place]], time: float) -> None:
        """All but the one whose turn it is, and that one too while a rider is in its way."""
        first = min((file[0] for file in files), key=lambda place: _precedence(place, files, time))
        riders = [ride.walk.agent for ride in self._world.steering.rides.values() if ride.ends == first.ends]
        moved_at = max((row_of(rider).progress_at for rider in riders), default=-math.inf)
        for file in files:
            ahead: Place | None = None
            for rank, place in enumerate(file):
                whom = self._in_the_way(place, time) if place is first else (ahead or first).agent
                if whom and self._collide(place, whom):
                    row = row_of(place.agent)
                    touch = row.radius + row_of(whom).radius
                    row.stop_at = place.beyond + _distance(place, ahead, rank, touch)
                    row.waits_on, row.progress_at = whom.slot, max(row.progress_at, moved_at)
                ahead = place

    def _in_the_way(self, place: Place, time: float) -> Thing | None:
        """A rider who is to get off where it would get on, has yet to leave there, or has just got off there."""
        agent, rides = place.agent, self._world.steering.rides
        for rider, ride in rides.items():
            nearest = min(math.dist(at, place.start) for at in (ride.end, rider.position))
            if nearest < agent.size + rider.size:
                return rider
        rider, exit, at = self._leaving.get(place.ends, (agent, place.end, time))
        touch = agent.size + rider.size
        if (
            rider is agent
            or rider.slot not in self._world.steering.walks
            or math.dist(exit, place.start) > touch
        ):
            return None
        passed = math.dist(rider.position, exit) > (_STAND_BACK + 1) * touch
        return None if passed or time > at + DETOUR or place.left < touch else rider

    def _collide(self, place: Place, other: Thing) -> bool:
        if other not in place.collides:
            place.collides[other] = self._world.steering.crowd.collide(place.agent.slot, other.slot)
        return place.collides[other]


def _next_link(route: Route, first_leg: int) -> int | None:
    legs = () if route.all_on_foot else range(first_leg, len(route.legs))
    return next((leg for leg in legs if route.legs[leg].link), None)


def _precedence(place: Place, files: list[list[Place]], time: float) -> tuple[bool, int, float, float]:
    """One who is on an end goes first, as it is in the way of any other. Next is one who will have fewer to jump over
    as it gets off, unless the other has waited long. Otherwise it is first come, first served."""
    opposed = [other for file in files if file[0] is not place for other in file]
    patient = row_of(place.agent).grounded and time < place.since + DESPAIR
    hurdles = sum(_lies_onward(place, other.agent.position) for other in opposed) if patient else 0
    return place.left > 2 * place.agent.size, hurdles, place.since, place.left


def _lies_onward(place: Place, point: Point) -> bool:
    (x, y), (to_x, to_y) = place.end, place.onward
    return (point[0] - x) * (to_x - x) + (point[1] - y) * (to_y - y) > 0


def _distance(place: Place, ahead: Place | None, rank: int, touch: float) -> float:
    """How far from the link it waits. From above, a file has room to spread."""
    if not row_of(place.agent).grounded:
        return _STAND_BACK * touch * math.sqrt(rank + 1)
    if ahead and math.dist(ahead.agent.position, place.agent.position) < 2 * _SPACING * touch:
        return ahead.left + _SPACING * touch
    return _STAND_BACK * touch
