"""Bringing a dynamic body to a speed by force, when the force lasts for one step of unknown length."""

import math
from typing import NamedTuple

from pymunk import Body

from eqs.base.checks import Point

FRAME = 1 / 60
"""The length of step to reckon with until a shorter one has been seen at work."""


class Push(NamedTuple):
    """One force, as it was applied."""

    force: Point
    whole: Point
    """The body's force once ours was added."""
    acceleration: Point
    velocity: Point
    """The body's velocity before it."""
    frame: float


class Pusher:
    """Adds forces to a body, and takes back one that no step has used."""

    def __init__(self, body: Body) -> None:
        self._body = body
        self._last: Push | None = None
        self._tried = 0.0
        """The longest frame in which a push has been tried."""
        self.hedged = False
        """The last push was a gentle trial, so its falling short says nothing about drag."""
        self._longest = 0.0
        """The longest that a force was seen to last."""

    def push(self, change_x: float, change_y: float, velocity: Point, step: float, dt: float) -> None:
        """Change the velocity by that much in the next step, given that the last one was `step` long.

        That may have been the sliver left over from a frame. A force sized for it would hurl the body,
        so a short step is believed only once a gentler push has shown that the next is short too.
        """
        frame = dt if dt < FRAME else FRAME
        self.hedged = step < frame and frame > 1.5 * self._tried
        if not step:
            step = max(dt, FRAME)
        elif step < frame:
            step = frame if self.hedged else max(step, frame / 8, min(self._longest, frame))
        body = self._body
        mass = body.mass
        acceleration = ax, ay = change_x / step, change_y / step
        force = x, y = ax * mass, ay * mass
        their_x, their_y = body.force
        body.force = whole = their_x + x, their_y + y
        self._last = Push(force, whole, acceleration, velocity, frame)

    def settle(self, velocity: Point, unstepped: bool = False) -> bool:
        """Close the last push. True if a step has used it; otherwise it is taken back."""
        if self._last is None:
            return False
        (our_x, our_y), whole, (ax, ay), (old_x, old_y), frame = self._last
        self._last = None
        x, y = self._body.force
        if (x, y) == whole or (unstepped and (x or y)):
            self._body.force = x - our_x, y - our_y
            return False
        if frame > self._tried:
            self._tried = frame
        vx, vy = velocity
        # Drag lengthens the effect of a push that brakes, so only one that speeds up is a measure.
        if ax * vx + ay * vy > 0 and math.hypot(ax, ay) * FRAME > 0.2 * math.hypot(vx, vy):
            lasted = ((vx - old_x) * ax + (vy - old_y) * ay) / (ax * ax + ay * ay)
            self._longest = max(self._longest, lasted)
        return True
