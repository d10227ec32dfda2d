"""What a planner is asked, and the search with which it answers. Both views speak these terms."""

import functools
import math
from typing import Literal, NamedTuple, Protocol

from eqs.base.checks import Point
from eqs.base.compiled import Floats, Matrix
from eqs.base.tables import SpotTable
from eqs.geometry.cores import Core
from eqs.navigation.links import Link
from eqs.navigation.route import Route

UNLIMITED = 1 << 60
"""An effort that finishes any search."""

NO_DOORS: frozenset[int] = frozenset()


class Walker(NamedTuple):
    """Who walks, and so what stands in the way. Bodies are known by their slots."""

    radius: float
    """Of the disc about its position that holds its outline."""
    size: float
    """The bounding radius that decides what is clutter."""
    ignore: tuple[int, ...] = ()
    """The bodies that are no obstacle: the walker's own first, those joined to it, and the one that it walks to."""
    layers: int | None = None
    outline: tuple[Core, ...] = ()
    """Its shapes about its position, turned as they are now. With none, it walks as the disc."""
    doors: frozenset[int] = NO_DOORS
    """The solid bodies that it may pass, in a leg that uses them."""
    links: tuple[Link, ...] = ()
    """Those that it may take."""
    around: tuple[int, ...] = ()
    """The actors that count as obstacles."""
    berth: float = 0.0
    """From above: how far it keeps off those."""
    flies: bool = False
    hovers: bool = False
    """Whether it is a body that flies under gravity, so that one-way platforms hold it up."""
    barred: tuple[int, ...] = ()
    """From above: the rows, in order, of the one-way platforms that count as obstacles."""
    # The rest is its gait's, and only filled in where it walks under gravity.
    speed: float = 0.0
    accel: float = math.inf
    step: float | None = None
    jump: float = 0.0
    drop: float = math.inf
    driven: bool = False
    """Whether the game's own controller moves it, which lands less exactly."""
    slips: bool = False
    """Whether it is driven, and has only a limited `accel` and no friction to keep it on a slope."""
    pushes: bool = False
    """Whether it may push a loose crate that it cannot get over. A walk may, and a measure may not."""


@functools.lru_cache(maxsize=64)
def disc(radius: float, layers: int | None) -> Walker:
    """The walker of a trip that no thing makes."""
    return Walker(radius, radius, (), layers)


class Prices(Protocol):
    """What the ground costs one walker."""

    is_sampled: bool
    """Whether there are prices beside those of the zones."""

    def at(self, points: Matrix) -> Floats:
        """What a step of length 1 costs with the walker's centre at each point: from 1 to inf, which forbids."""

    def zones(self) -> tuple[tuple[Core, float], ...]:
        """The shapes in which a weight is added, as they lie in the world."""

    def sample(self, points: Matrix) -> Floats:
        """`at`, without the zones."""


class Trip(NamedTuple):
    """From one start to each of some goals. A goal with a slot is a thing, which need not leave room."""

    start: Point
    goals: SpotTable
    walker: Walker
    prices: Prices | None = None
    limit: float = math.inf
    """On the cost."""
    partial: bool = False
    """A goal that has no way gets the route that ends nearest to it, with the status that says why."""
    within: float = 0.0
    """A goal that has no way counts as found if a route ends this near it, with no wall between."""
    starter: Literal["nobody", "walker", "other"] = "nobody"
    """Who was seen at the start, maybe some time ago and in mid-air."""
    velocity: Point | None = None
    """The walker's then, if it was on no floor."""


class Search(Protocol):
    """A trip being planned. It may be paused across frames, and copied with its world."""

    done: bool

    def advance(self, effort: int) -> int:
        """Work for about this `effort`, in microseconds of a common machine, and return how much was spent.

        The count must not depend on any cache, since replays and copies go by it. Call it on a refreshed world.
        """

    def costs(self) -> Floats:
        """Once it is done: of the route to each goal; NaN where that falls short."""

    def route(self, goal: int) -> Route:
        """Once it is done: the route to the goal in that row."""


class Planner(Protocol):
    """Finds routes in one view: from above, or from the side."""

    def search(self, trip: Trip) -> Search:
        """Does no work until the search is advanced."""

    def is_open(self, route: Route, leg: int, walker: Walker) -> bool:
        """Whether the scenery still lets the walker follow a route, from the start of that leg on."""

    def layout(self, centre: Point, reach: float, walker: Walker) -> int:
        """A number that changes when the walker's obstacles within `reach` of `centre` do."""
