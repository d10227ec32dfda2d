"""How far a noise has to travel round what blocks sight."""

import math

import numpy as np

from eqs.base.checks import Point
from eqs.base.compiled import Bools, Floats, Ints
from eqs.base.tables import SpotTable, from_rows, moved
from eqs.geometry.geometry import Geometry
from eqs.navigation.navigator import Navigator
from eqs.navigation.trip import UNLIMITED, Trip, Walker
from eqs.things.roster import Roster
from eqs.things.thing import Thing

_RINGS = np.outer(2.0 ** np.arange(-14, 1), np.exp(2j * np.pi * np.arange(8) / 8))
"""Where to try for a noise that lies in a wall, the nearest first, as shares of the way to its listeners."""


class Acoustics:
    def __init__(self, geometry: Geometry, paths: Navigator, roster: Roster) -> None:
        self._geometry, self._paths, self._roster = geometry, paths, roster

    def carries(self, at: Point, source: Thing | None, listeners: Ints, reaches: Floats) -> Bools:
        """For the listeners in these slots, each near enough in a straight line: whether the way round is too."""
        ears = self._roster.eyes(self._roster.table(listeners))
        noise = from_rows([(*at, 0.0, 0, -1 if source is None else source.slot, -1, 0)])
        farthest = np.hypot(ears["x"] - at[0], ears["y"] - at[1]).max(initial=0)
        heard = np.zeros(len(listeners), np.bool_)
        for start in self._in_the_open(noise, listeners, farthest).reshape(-1, 1):
            left = reaches - math.dist(at, start.item(0)[:2])
            heard[self._reached(start, ears.compress(~heard[ears["owner"]]), listeners, left)] = True
        return heard

    def _in_the_open(self, noise: SpotTable, listeners: Ints, reach: float) -> SpotTable:
        """A footstep lies on the floor, and a slam in its door: each sounds from the nearest open places."""
        geometry, sight = self._geometry, self._geometry.blocking("sight")
        if not reach or geometry.nearest(noise, listeners, reach, sight)[0] > 0:
            return noise
        tries = moved(noise.repeat(_RINGS.size), _RINGS.real.ravel() * reach, _RINGS.imag.ravel() * reach)
        is_open = (geometry.nearest(tries, listeners, reach, sight) > 0).reshape(_RINGS.shape)
        ring = is_open.any(axis=1).argmax()
        nearest: SpotTable = tries.reshape(_RINGS.shape)[ring]
        return nearest.compress(is_open[ring])

    def _reached(self, noise: SpotTable, ears: SpotTable, listeners: Ints, reaches: Floats) -> list[int]:
        """The owners of the ears that it gets to: in a straight line, or else by a search."""
        geometry, sight, owners = self._geometry, self._geometry.blocking("sight"), ears["owner"]
        x, y, _, _, slot, _, _ = noise.item(0)
        noises = noise.repeat(len(ears))
        noises["owner"] = owners
        heard = geometry.sees(noises, ears, np.arange(len(ears)), listeners, sight) == 1
        sizes = geometry.physics.shapes.sizes[listeners[owners]]  # They say what is clutter, as for sight.
        for size in set(sizes[~heard].tolist()):
            hidden = ~heard & (sizes == size)
            walker = Walker(0.0, size, (slot,) * (slot >= 0), sight.mask, flies=True)
            limits = reaches[owners[hidden]]
            search = self._paths.search(
                Trip((x, y), ears.compress(hidden), walker, limit=max(limits.max(), 0))
            )
            search.advance(UNLIMITED)
            heard[hidden] = search.costs() <= limits
        return list(owners[heard].tolist())
