"""Walking a kinematic body, which neither gravity nor the solver acts on."""

import math

from pymunk import Body, Space, Vec2d

from physics_bridge.sweep import STEEPEST, Sweep

_STEEPEST_DROP = math.tan(math.acos(STEEPEST))
_UNDERFOOT = 0.25
"""Ground within this share of a body's width is under its feet. With none, the body flies."""
_LONGEST_LANDING = 20
"""In widths of the body."""


class Glider:
    """Under gravity, keeps a body that began on the ground on it, and one that did not at its height."""

    def __init__(self, space: Space, body: Body) -> None:
        self._space = space
        self._body = body
        self._down, self._gravity = space.gravity.normalized_and_length()
        self.ground = self._down
        """The direction into the slope that it stands on."""
        self._afoot: bool | None = None
        """`None` until it has felt for the ground."""
        self._fall = 0.0
        """The speed of a drop from a ledge."""
        self._sink = 0.0
        """The part of the body's velocity along gravity that is ours, not the game's."""

    def go(self, dx: float, dy: float, speed: float, span: float) -> None:
        """Set the velocity for `span` seconds at `speed` along (dx, dy), which under gravity is level."""
        body, down = self._body, self._down
        move = Vec2d(dx * speed * span, dy * speed * span)
        with Sweep(self._space, body) as sweep:
            if not self._gravity:
                body.velocity = sweep.slide(move) / span
                return
            theirs = self._games_own()
            if theirs:  # The game is playing a jump or a fall.
                self._afoot, self._fall, self.ground = None, 0.0, down
            elif self._afoot is None:
                self._afoot = sweep.drop(Vec2d(0, 0), down, _UNDERFOOT * sweep.width) is not None
            move = sweep.climb(move, down)
            if self._afoot:
                move += down * self._descent(sweep, move, span)
        self._sink = move.dot(down) / span
        body.velocity = move / span + down * theirs

    def stop(self) -> None:
        body, down = self._body, self._down
        theirs = self._games_own()
        if self._fall and not theirs:  # Nothing would end the drop, or carry it on.
            with Sweep(self._space, body) as sweep:
                landing = sweep.drop(Vec2d(0, 0), down, _LONGEST_LANDING * sweep.width)
            if landing is not None:
                body.position += down * landing[0]
        body.velocity = down * theirs
        self._sink = self._fall = 0.0

    def _games_own(self) -> float:
        """The speed along gravity that the game has given the body."""
        sinking = self._body.velocity.dot(self._down)
        theirs = sinking - self._sink
        return theirs if sinking and abs(theirs) > 1e-9 * self._gravity else 0.0

    def _descent(self, sweep: Sweep, move: Vec2d, span: float) -> float:
        """How far to sink after that move: to ground that slopes away, or else as a falling body would."""
        fall = (self._fall + self._gravity * span) * span
        reach = fall if self._fall else fall + _STEEPEST_DROP * move.length
        depth, normal = sweep.drop(move, self._down, reach) or (fall, Vec2d(0, 0))
        if normal.dot(self._down) >= STEEPEST:
            self._fall, self.ground = 0.0, normal
        else:
            depth = min(depth, fall)
            self._fall, self.ground = depth / span, self._down
        return depth
