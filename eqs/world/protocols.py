"""What queries ask of a physics engine.

A body is known by its slot, a small number. In the batched calls, `askers` holds each agent's slot:
an item's own body and its agent's never block, and clutter is judged by the agent's size. `which`
pairs each item with a row of another table, or with -1, which gives NaN.
"""

from typing import Any, Literal, NamedTuple, Protocol

from eqs.base.checks import Point
from eqs.base.compiled import Floats, Ints, Matrix
from eqs.base.convex import Core
from eqs.base.spot_table import SpotTable

Blocking = Literal["sight", "solid"]


class Figure(NamedTuple):
    """A shape as it lies in the world, for drawing."""

    core: Core
    shape: Any
    body: Any
    blocks_sight: bool  # By the world's filter, for an agent to which it is no clutter.
    solid: bool
    actor: bool


class Journal(Protocol):
    departures: bool
    """Whether `take_departed` may have something to say. It is read in every tick, so it is a plain flag."""

    def take_departed(self) -> list[Any]:
        """The bodies that have left the engine's space since the last call."""


class Bodies(Protocol):
    """The engine's bodies, mirrored."""

    @property
    def journal(self) -> Journal: ...

    @property
    def poses(self) -> Matrix:
        """x, y and angle by slot, as of the last refresh."""

    def refresh(self) -> None: ...

    def adopt(self, body: Any, actor: bool, blocks: bool | None) -> int:
        """Make a body a thing's, or change its role. Returns its slot."""

    def disown(self, body: Any) -> None: ...

    def size(self, body: Any) -> float:
        """An adopted body's bounding radius."""


class Geometry(Protocol):
    """Batched questions about shapes, as of the last refresh."""

    @property
    def gravity(self) -> Point: ...

    def fits(
        self, items: SpotTable, askers: Ints, core: Core | None, layers: int | None, actors: bool
    ) -> Floats:
        """1 where the core, or else the agent's own shapes, would overlap no solid; otherwise 0."""

    def unpair_buried(self, items: SpotTable, which: Ints, askers: Ints) -> None:
        """Set `which` to -1 for each point, but no thing, that is in or on solid scenery."""

    def sees(
        self,
        items: SpotTable,
        eyes: SpotTable,
        which: Ints,
        askers: Ints,
        layers: int | None = None,
        width: float = 0.0,
        actors: bool = False,
    ) -> Floats:
        """1 where a strip of that width from the eye to the item touches nothing that blocks sight."""

    def any_sees(
        self, items: SpotTable, eyes: SpotTable, askers: Ints, layers: int | None, width: float, actors: bool
    ) -> Floats:
        """`unpair_buried`, then `sees` from each of an agent's eyes until one does: the usual question, in one call."""

    def nearest(
        self, items: SpotTable, askers: Ints, within: float, blocking: Blocking, layers: int | None
    ) -> Floats:
        """The distance to the nearest scenery: 0 inside it, at most `within`, and NaN in place of infinity."""

    def cast(
        self,
        items: SpotTable,
        ends: SpotTable,
        which: Ints,
        askers: Ints,
        blocking: Blocking,
        layers: int | None,
    ) -> Floats:
        """How far from each item the line to its end first touches scenery; infinite if it never does."""

    def rest(
        self,
        items: SpotTable,
        agents: SpotTable,
        which: Ints,
        askers: Ints,
        down: Point,
        drop: float,
        height: float | None,
        layers: int | None,
    ) -> Floats:
        """How far down (negative: up) each item must move to stand on a floor; NaN if there is none."""

    def skirt(
        self,
        centres: SpotTable,
        threats: SpotTable,
        askers: Ints,
        radius: float,
        offset: float,
        spacing: float,
        layers: int | None,
    ) -> SpotTable:
        """Points `offset` off each shape's sides that face away from a threat, whatever else is there.

        `index` ranks them: where two crowd each other, the lower is the better.
        """

    def touching(self, askers: Ints) -> list[list[int]]:
        """For each agent, the slots of the bodies that its shapes touch."""

    def figures(self, low: Point, high: Point) -> list[Figure]:
        """Every shape but the sensors whose box meets the box between these corners."""

    def blocker(
        self, eye: SpotTable, item: SpotTable, asker: int, layers: int | None, width: float, actors: bool
    ) -> Figure | None:
        """For tables of one row: the shape nearest the eye of those that make `sees` answer 0."""
