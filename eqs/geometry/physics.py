"""All that a physics engine has to give. Its bodies also need `position`, `angle`, `velocity` and `mass`."""

from collections.abc import Collection
from typing import Any, Protocol

from eqs.base.checks import Point
from eqs.geometry.cores import Core
from eqs.geometry.shapes import ShapeSet


class Physics(Protocol):
    shapes: ShapeSet
    """The engine's shapes, which it keeps current."""

    gravity: Point
    slop: float
    """How deep the solver lets shapes overlap."""

    @property
    def departing(self) -> Collection[Any]:
        """Empty unless `take_departed` may have something to say. It stays one object, which every tick looks at."""

    def adopt(self, body: Any, actor: bool, blocks: bool | None) -> int:
        """Make a body a thing's, or change its role. Returns its slot."""

    def can_turn(self, body: Any) -> bool:
        """Whether a push can turn it."""

    def is_slippery(self, body: Any) -> bool:
        """Whether gravity moves it, and it has next to no friction."""

    def joined(self, body: Any) -> list[int]:
        """The slots of the loose bodies that a joint keeps from colliding with it."""

    def disown(self, body: Any) -> None: ...

    def take_departed(self) -> list[Any]:
        """The bodies that have left the engine's space since the last call."""

    def sensors(self) -> list[Core]:
        """The shapes that block nothing, as they lie in the world, for drawing."""

    def read_shapes(self) -> None:
        """Bring the shapes' outlines and the bodies' sizes up to date."""

    def follow(self) -> bool:
        """If only a few bodies have moved, bring the poses up to date, but not the shapes. False if it did not."""

    def read_poses(self, slots: Collection[int]) -> None:
        """Where `follow` fails, read at least these bodies' poses."""

    def refresh(self, poll: bool = True, actors: bool = True) -> None:
        """Bring it all up to date. Without `poll`, only a step or a new position makes it read the poses.

        Without `actors`, their shapes may lag behind their poses until the next refresh.
        """
