"""What walking asks of a physics engine."""

from typing import Any, Protocol

from eqs.base.checks import Point
from eqs.base.compiled import Ints
from eqs.steering.table import Walkers


class Motors(Protocol):
    """Drives all of a world's walking bodies."""

    def mass(self, body: Any) -> float:
        """0 for a body that no force moves. One that cannot move at all is a ValueError."""

    def start(self, walkers: Walkers, slot: int) -> None:
        """Take hold of a body that was not walking."""

    def timing(self, dt: float, resumed: bool) -> tuple[float, float]:
        """Once an update: how long the next order will hold, and how long before it tells on a dynamic body.

        `resumed` says that nobody walked in the last update.
        """

    def drive(self, walkers: Walkers, slots: Ints, span: float, gravity: Point) -> None:
        """Give each body that walks, and that the game does not drive, the velocity and spin in its row.

        Those that fly are held up against the `gravity`.
        """

    def stop(self, walkers: Walkers, slot: int, body: Any, left: Point | None = None) -> None:
        """Take away the speed that its walk gave a body. Under gravity, the walk says what velocity is `left`."""

    def passes(self, walkers: Walkers) -> Ints:
        """The sorted `pair`s of bodies that pass through each other, because of a joint or a collision handler."""

    @property
    def probe(self) -> bool:
        """Whether a collision handler might let two bodies pass, once they touch."""

    @property
    def damping(self) -> float:
        """The share of its velocity that a dynamic body keeps for a second."""
