"""What queries and trees ask a world about walking."""

from typing import NamedTuple, Protocol

from eqs.base.checks import Point
from eqs.base.compiled import Floats, Matrix
from eqs.base.spot_table import SpotTable


class Walker(NamedTuple):
    """Who walks, and so what stands in the way."""

    radius: float
    size: float
    """The bounding radius that decides what is clutter."""
    ignore: tuple[int, ...] = ()
    """The slots of bodies that are no obstacle: the walker's own, and the one that it walks to."""
    layers: int | None = None


class Paths(Protocol):
    """Shortest walks of a disc round solid scenery, in a world that has been refreshed.

    A start may overlap scenery as long as its centre is outside, and so may a goal that is a thing.
    Any other goal must pass `Clearance`. In a table of goals, a thing's body is no obstacle to its own walk.
    """

    def path(
        self,
        start: Point,
        goal: Point,
        radius: float,
        size: float,
        ignore: tuple[int, ...],
        layers: int | None,
    ) -> Matrix | None:
        """The corner points from start to goal, or None if there is no way.

        The goal is a thing if it lies where one of the bodies in `ignore` does.
        """

    def lengths(self, start: Point, goals: SpotTable, walker: Walker, limit: float) -> Floats:
        """The length of the walk to each goal, from one search; NaN if there is none within `limit`."""

    def routes(self, start: Point, goals: SpotTable, walker: Walker) -> list[Matrix | None]:
        """The corner points of the walk to each goal, from one search."""

    def layout(self, centre: Point, reach: float, walker: Walker) -> int:
        """A number that changes when the walker's obstacles within `reach` of `centre` do.

        Every walk from a to b of at most length L lies within L / 2 of the middle of a and b. Actors and
        clutter never change the number, and a copy of the world gives the same one.
        """
