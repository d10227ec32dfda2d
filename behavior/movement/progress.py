"""Telling a walk that gets on from one that is stuck."""

import math

from eqs.base.checks import Point

SNAG = 0.3
"""Seconds without progress after which a walker settles for near enough, or plans again."""
PATIENCE = 1.0
"""Seconds without progress after which it fails."""
DETOUR = 3.0
"""The same, while it makes its way round other actors."""

_CRAWL = 0.05
"""Gaining less ground than this share of the speed is no progress."""


class Progress:
    """Progress is ground gained on the point last aimed at, so chasing what runs away counts too."""

    def __init__(self, position: Point, time: float, speed: float, size: float) -> None:
        self.aim = self._position = position
        self._since = time
        self._gained = 0.0
        self._enough = _CRAWL * PATIENCE * speed
        self._size = size

    def seconds_stalled(self, position: Point, time: float) -> float:
        gained = self._gained + math.dist(self._position, self.aim) - math.dist(position, self.aim)
        self._position = position
        if gained >= self._enough:
            self._gained = 0.0
            self._since = time
            return 0.0
        self._gained = max(gained, -self._size)  # A knock-back need not be made good in time.
        return time - self._since
