"""Changing a dynamic body's velocity by force, when a force lasts for one step of unknown length."""

import math

from pymunk import Body

from eqs.base.checks import Point

FRAME = 1 / 60
"""The length of step to reckon with until a shorter one has been seen at work."""


class Pusher:
    """Adds forces to a body's own, and takes back one that no step has used."""

    def __init__(self, body: Body) -> None:
        self._body = body
        self._ours = (0.0, 0.0)
        self._whole: Point | None = None
        """The body's force once ours was added. A step clears it."""
        self._trial: tuple[float, float, Point, float] | None = None
        """The last push's acceleration, the velocity before it, and the frame that it was for."""
        self._tried = 0.0
        """The longest frame in which a push has been tried."""
        self._longest = 0.0
        """The longest that a force was seen to last."""
        self.step = 0.0
        """The step that the last push was sized for."""
        self.hedged = False
        """The last push was a gentle trial, so its falling short says nothing about drag."""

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
        self.step = step
        ax, ay = change_x / step, change_y / step
        mass = self._body.mass
        self.add(ax * mass, ay * mass)
        self._trial = ax, ay, velocity, frame

    def add(self, x: float, y: float) -> None:
        """Add a force, unless the last one still waits for its step."""
        body = self._body
        their_x, their_y = body.force
        if (their_x, their_y) != self._whole:
            body.force = self._whole = their_x + x, their_y + y
            self._ours = x, y
            self._trial = None

    def settle(self, velocity: Point, unstepped: bool = False) -> bool:
        """Close the last force. True if a step has used it; otherwise it is taken back."""
        whole, self._whole = self._whole, None
        if whole is None:
            return False
        x, y = self._body.force
        if (x, y) == whole or (unstepped and (x or y)):
            self._body.force = x - self._ours[0], y - self._ours[1]
            return False
        if self._trial is not None:
            self._measure(*self._trial, *velocity)
        return True

    def _measure(self, ax: float, ay: float, before: Point, frame: float, vx: float, vy: float) -> None:
        if frame > self._tried:
            self._tried = frame
        # Drag lengthens the effect of a push that brakes, so only one that speeds up is a measure.
        if ax * vx + ay * vy > 0 and math.hypot(ax, ay) * FRAME > 0.2 * math.hypot(vx, vy):
            lasted = ((vx - before[0]) * ax + (vy - before[1]) * ay) / (ax * ax + ay * ay)
            self._longest = max(self._longest, lasted)
