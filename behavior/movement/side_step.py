"""What one walker does about the actors in its way."""

import math

from behavior.movement.crowd import Crowd
from behavior.movement.goal import Goal
from eqs import Thing
from eqs.things.motor import Motor

LOOK = 0.2
"""Seconds between a walker's looks for actors in its way, or half that while there are some."""

_HORIZON = 0.6
"""How many seconds ahead it looks, at least."""
_WIDEST = math.radians(95)
"""Turning further from someone who walks would be running before them."""
_SWERVE = math.radians(20)
"""Rather than turn by more than this, it slows down to let someone cross."""


class SideStep:
    """The `turn` from the heading and the `pace`, a share of the speed, that hold until the next look."""

    def __init__(self, agent: Thing, motor: Motor, speed: float) -> None:
        self._crowd = agent.world.shared(Crowd)
        self._slot = agent.slot
        self._motor = motor
        self._speed = speed
        self.turn = 0.0
        self.pace = 1.0

    @property
    def giving_way(self) -> bool:
        return self.turn != 0 or 0 < self.pace < 1

    def look(self, x: float, y: float, dx: float, dy: float, goal: Goal, distance: float, dt: float) -> bool:
        """Decide for a walker at (x, y) that heads along (dx, dy), with `distance` to go. True if all is clear."""
        speed = self._speed
        horizon = min(max(_HORIZON, 2 * goal.size / speed, 2 * dt), distance / speed)
        vx, vy = dx * speed, dy * speed
        touch, negative, positive, pace, shove, standing = self._crowd.ways_past(
            self._slot, x, y, vx, vy, horizon, goal
        )
        last_turn, self.turn, self.pace = self.turn, 0.0, 1.0
        if touch > horizon:
            return True
        # Round those who stand, it keeps to the side that it has taken. Two that meet head-on settle a tie
        # alike, and so pass.
        negative_first = last_turn < 0 if last_turn and standing else -negative <= positive
        for turn in (negative, positive) if negative_first else (positive, negative):
            if pace and abs(turn) > _SWERVE:
                break
            if abs(turn) <= (math.pi if standing else _WIDEST):
                way_x, way_y = turned(dx, dy, turn)
                abreast = touch * speed + goal.size
                if self._motor.has_room(x + way_x * abreast, y + way_y * abreast):
                    self.turn = turn
                    self._crowd.announce(self._slot, way_x * speed, way_y * speed)
                    return False
        # With no way past, it jostles those who walk too, but waits for one who stands.
        self.pace = pace or float(shove > LOOK / 2 + 2 * dt)
        self._crowd.announce(self._slot, vx * self.pace, vy * self.pace)
        return False

    def end(self) -> None:
        self._crowd.announce(self._slot, 0.0, 0.0)


def turned(dx: float, dy: float, angle: float) -> tuple[float, float]:
    cos, sin = math.cos(angle), math.sin(angle)
    return dx * cos - dy * sin, dx * sin + dy * cos
