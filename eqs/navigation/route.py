"""What a search finds: a route's points, how each leg is covered, and why it fell short."""

import math
from collections.abc import Sequence
from enum import Enum, IntEnum
from typing import NamedTuple

import numpy as np

from eqs.base.compiled import Floats, Ints, Matrix
from eqs.navigation.links import Link


class Kind(IntEnum):
    """How a leg is covered."""

    WALK = 0
    USE = 1
    """On foot, through a solid thing that must first give way. The leg starts where the body touches it."""
    LINK = 2
    DROP = 3
    JUMP = 4


class Leg(NamedTuple):
    """The way from one point of a route to the next."""

    kind: Kind = Kind.WALK
    slot: int = -1
    """Of the body that is used, or that was and is not yet behind the walker."""
    link: Link | None = None


WALK = Leg()


class Status(Enum):
    """Each value says it in words."""

    FOUND = "there is a way"
    NO_WAY = "there is no way to the goal"
    NO_ROOM = "there is no room at the goal"
    NO_FLOOR = "the goal is on no floor"
    STUCK = "the start is inside scenery"
    TOO_FAR = "there is no way within the limit"


class Route:
    """A way from a start to a goal.

    Attributes:
        points: (n, 2). A route that falls short has none, unless a partial one was asked for.
        all_on_foot: Whether every leg is a plain walk.
        cost: Its length, with each step weighed by what is avoided; NaN without points.
        status: Whether it gets there, or why not.
    """

    __slots__ = ("_legs", "all_on_foot", "cost", "points", "status")

    def __init__(
        self, points: Matrix, cost: float, status: Status = Status.FOUND, legs: Sequence[Leg] | None = None
    ) -> None:
        self.points = points
        self.cost = cost
        self.status = status
        self._legs = None if legs is None else tuple(legs)
        self.all_on_foot = legs is None or self.legs.count(WALK) == len(legs)

    @property
    def legs(self) -> tuple[Leg, ...]:
        """One from each point to the next."""
        if self._legs is None:
            self._legs = (WALK,) * (len(self.points) - 1)
        return self._legs

    @staticmethod
    def none(status: Status) -> "Route":
        """The route that goes nowhere, with the `status` that says why."""
        return Route(np.empty((0, 2)), math.nan, status)

    def has_lost_a_link(self, leg: int) -> bool:
        """Whether a link that it takes, from that `leg` on, has been removed."""
        return not self.all_on_foot and any(each.link and each.link.removed for each in self.legs[leg:])

    def __repr__(self) -> str:
        if not len(self.points):
            return f"<Route: {self.status.value}>"
        short = "" if self.status is Status.FOUND else f", but {self.status.value}"
        return f"<Route of {len(self.legs)} legs, costing {self.cost:.4g}{short}>"


class Polylines(NamedTuple):
    """Some routes, as kernels read them. Route k is points[firsts[k] : lasts[k]], and has none if it fell short."""

    points: Matrix
    """The columns are x, y, and the length of the link that leads to the point, or -1 if it is walked to."""
    firsts: Ints
    lasts: Ints

    @staticmethod
    def of(routes: Sequence[Route]) -> "Polylines":
        counts = np.array([len(route.points) for route in routes], np.int64)
        lasts = counts.cumsum()
        points = np.full((counts.sum(), 3), -1.0)
        for route, last in zip(routes, lasts.tolist(), strict=True):
            points[last - len(route.points) : last, :2] = route.points
            for row, leg in () if route.all_on_foot else enumerate(route.legs, last - len(route.legs)):
                if leg.link is not None:
                    points[row, 2] = leg.link.length
        return Polylines(points, lasts - counts, lasts)


def distances_to_line(places: Matrix, line: Matrix) -> Floats:
    """How far each place is from a line of one point or more."""
    legs, offsets = np.diff(line, axis=0, append=line[-1:]), places[:, None] - line
    along = (offsets * legs).sum(axis=2) / np.maximum((legs**2).sum(axis=1), np.finfo(float).tiny)
    apart: Floats = np.linalg.norm(offsets - along.clip(0, 1)[..., None] * legs, axis=2).min(axis=1)
    return apart
