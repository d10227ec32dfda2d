"""What walking asks of a physics engine."""

from typing import Protocol

from eqs.base.checks import Point
from eqs.things.thing import Thing


class Motor(Protocol):
    """Drives one thing's body for one walk. Each `drive` follows a `locate`."""

    @property
    def across(self) -> Point | None:
        """Under gravity, the level direction, of length 1. `None` when the world is seen from above."""

    @property
    def damped(self) -> float:
        """The share of its speed that a cruising body loses in a tick. If 0, `cruise` has nothing to do."""

    @property
    def held_up(self) -> bool:
        """Under gravity, whether the last `drive` stood still so as not to run into an actor."""

    def locate(self) -> tuple[float, float, float, float]:
        """The body's x and y, then the x and y that it will reach before a new order can take effect."""

    def drive(self, dx: float, dy: float, speed: float, distance: float, dt: float) -> bool:
        """Go along the unit vector (dx, dy) at `speed`, but no more than `distance` in the next `dt`.

        True if nothing is disturbing the body, so that `cruise` will do for the next few ticks.
        """

    def cruise(self) -> None:
        """Keep the velocity of the last `drive` for another tick, at next to no cost."""

    def stop(self) -> None:
        """Stand still at once. Under gravity, a fall or a jump goes on."""

    def has_room(self, x: float, y: float) -> bool:
        """Whether the body would keep clear of the fixed walls there."""

    def gap(self, other: Thing) -> float:
        """About how far the body's surface is from that thing's."""
