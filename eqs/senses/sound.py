"""How far a noise has to travel round what blocks sight."""

import numpy as np

from eqs.base.checks import Point
from eqs.base.compiled import Bools, Floats, Ints
from eqs.base.tables import SpotTable, from_rows, moved
from eqs.geometry.geometry import Geometry
from eqs.navigation.navigator import Navigator
from eqs.navigation.trip import UNLIMITED, Trip, Walker
from eqs.things.roster import Roster
from eqs.things.thing import Thing

_TURNS = np.exp(2j * np.pi * np.arange(8) / 8)
_NUDGES = np.concatenate([[0], *(_TURNS * 4.0**step for step in range(-7, 0))])
"""Where to try for a noise that may lie in a wall, the nearest first, as shares of how far it carries."""


class Acoustics:
    def __init__(self, geometry: Geometry, paths: Navigator, roster: Roster) -> None:
        self._geometry, self._paths, self._roster = geometry, paths, roster

    def carries(self, at: Point, source: Thing | None, listeners: Ints, reaches: Floats) -> Bools:
        """For the listeners in these slots, each near enough in a straight line: whether the way round is too."""
        geometry, sight = self._geometry, self._geometry.blocking("sight")
        ears = self._roster.eyes(self._roster.table(listeners))
        owners, slot = ears["owner"], -1 if source is None else source.slot
        farthest = min(reaches.max(), np.hypot(ears["x"] - at[0], ears["y"] - at[1]).max(initial=0))
        noise = self._in_the_open(from_rows([(*at, 0.0, 0, slot, -1, 0)]), listeners, farthest)
        noises = noise.repeat(len(ears))
        noises["owner"] = owners
        heard = np.zeros(len(listeners), np.bool_)
        heard[owners] = geometry.sees(noises, ears, np.arange(len(ears)), listeners, sight) == 1
        sizes = geometry.physics.shapes.sizes[listeners[owners]]  # They say what is clutter, as for sight.
        for size in set(sizes[~heard[owners]].tolist()):
            hidden = ears.compress(~heard[owners] & (sizes == size))
            walker = Walker(0.0, size, (slot,) * (slot >= 0), sight.mask, flies=True)
            limits = reaches[hidden["owner"]]
            search = self._paths.search(Trip(noise.item(0)[:2], hidden, walker, limit=limits.max()))
            search.advance(UNLIMITED)
            heard[hidden["owner"]] = search.costs() <= limits
        return heard

    def _in_the_open(self, noise: SpotTable, listeners: Ints, reach: float) -> SpotTable:
        """A footstep lies on the floor, and a bullet's thud in the wall: each sounds from the nearest open place."""
        tries = moved(noise.repeat(len(_NUDGES)), _NUDGES.real * reach, _NUDGES.imag * reach)
        sight = self._geometry.blocking("sight")
        in_the_open = self._geometry.nearest(tries, listeners, reach, sight) > 0
        return tries.take([in_the_open.argmax()])
