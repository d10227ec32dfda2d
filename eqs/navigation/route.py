"""What a search finds: a route's points, how each leg is covered, and why it fell short."""

import math
from collections.abc import Sequence
from enum import Enum, IntEnum
from typing import NamedTuple

import numpy as np

from eqs.base.checks import Point
from eqs.base.compiled import Matrix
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
    """Of the body that is used."""
    link: Link | None = None
    launch: Point = (0.0, 0.0)
    """The velocity with which a jump or a drop leaves the ground."""


WALK = Leg()


class Status(Enum):
    """Each value says it in words."""

    FOUND = "there is a way"
    NO_WAY = "there is no way to the goal"
    NO_ROOM = "there is no room at the goal"
    STUCK = "the start is inside scenery"
    TOO_FAR = "there is no way within the limit"


class Route:
    """A way from a start to a goal.

    Attributes:
        points: (n, 2). A route that falls short has none, unless a partial one was asked for.
        legs: One from each point to the next.
        cost: Its length, with each step weighed by what is avoided; NaN without points.
        status: Whether it gets there, or why not.
    """

    __slots__ = ("cost", "legs", "points", "status")

    def __init__(
        self, points: Matrix, cost: float, status: Status = Status.FOUND, legs: Sequence[Leg] | None = None
    ) -> None:
        self.points = points
        self.cost = cost
        self.status = status
        self.legs = (WALK,) * (len(points) - 1) if legs is None else tuple(legs)

    @staticmethod
    def none(status: Status) -> "Route":
        """The route that goes nowhere, with the `status` that says why."""
        return Route(np.empty((0, 2)), math.nan, status)

    def __repr__(self) -> str:
        if not len(self.points):
            return f"<Route: {self.status.value}>"
        short = "" if self.status is Status.FOUND else f", but {self.status.value}"
        return f"<Route of {len(self.legs)} legs, costing {self.cost:.4g}{short}>"
