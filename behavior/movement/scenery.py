"""Noticing, once for all of a world's walkers, that no scenery has changed anywhere."""

import math

from eqs import World
from eqs.navigation.navigator import Walker

_FRESH = 0.1
"""Seconds for which an answer stands."""


class Scenery:
    def __init__(self, world: World) -> None:
        self._world = world
        self._until = -math.inf
        self._layouts: dict[float, int] = {}

    def layout(self, size: float) -> int:
        """A number that changes when any obstacle of a walker of that size does."""
        world = self._world
        if world.time >= self._until:
            self._until = world.time + _FRESH
            self._layouts.clear()
        if size not in self._layouts:
            self._layouts[size] = world.paths.layout((0.0, 0.0), math.inf, Walker(size, size))
        return self._layouts[size]
