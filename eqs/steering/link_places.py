"""A walk's place in the queue for a link, and what is kept of those who have taken one."""

import math
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from eqs.base.checks import Point
from eqs.base.compiled import Floats, Matrix
from eqs.navigation.links import Link
from eqs.steering.rides import Ride
from eqs.steering.walk import Walk
from eqs.things.thing import Thing

STAND_BACK = 1.5
"""How far from a link's end the first waits, in the distances at which two would touch."""

Ends = frozenset[Point]
"""A link's. Two one-way links between the same points share a queue."""


def ends_of(link: Link) -> Ends:
    return frozenset((link.a, link.b))


@dataclass(slots=True, eq=False)
class Place:
    """A walk's, in the queue for the next link on its route."""

    walk: Walk
    link: Link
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
    way_back: Matrix
    """Its route's points, from the `start` backward."""
    left: float = math.inf
    """To the `start`."""
    off: float = math.inf
    """The same, less any jumps over others. A file is in this order."""
    side: float = 0.0
    """From the side: 1 or -1, for the side of the link on which it waits."""
    since: float = math.inf
    """When it came close, or first had to stop."""
    look_at: float = -math.inf
    """Until then, it is too far away to queue."""
    lane: float | None = None
    collides: dict[Thing, bool] = field(default_factory=dict)

    @property
    def agent(self) -> Thing:
        return self.walk.agent

    def starts_at(self, point: Point) -> bool:
        return math.dist(point, self.start) < 2 * self.agent.size

    def collides_with(self, other: Thing) -> bool:
        if other not in self.collides:
            self.collides[other] = self.agent.world.steering.crowd.collide(self.agent.slot, other.slot)
        return self.collides[other]


File = list[Place]
"""Those who wait at one end, the nearest first. From the side, each side of it has its own."""


class Exit(NamedTuple):
    """Where and when a rider got off."""

    walk: Walk
    place: Point
    time: float
    way: Floats
    """In which it goes on from there."""

    @staticmethod
    def of(ride: Ride, time: float) -> "Exit":
        return Exit(ride.walk, ride.end, time, ride.onward[-1] - ride.end)

    @property
    def rider(self) -> Thing:
        return self.walk.agent

    def lies_before(self, point: Point) -> bool:
        """Whether a point is on the side to which the rider went on, and farther than it has come."""
        far, come = (np.subtract(at, self.place) @ self.way for at in (point, self.rider.position))
        return bool(far > max(come, 0))
