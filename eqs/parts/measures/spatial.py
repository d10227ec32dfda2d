"""Measures of where an item lies, which need no geometry."""

import math

import numpy as np
from numpy.typing import ArrayLike

from eqs.base import checks
from eqs.base.checks import Point
from eqs.base.compiled import Floats, Ints, Matrix
from eqs.base.tolerance import ALIKE
from eqs.base.value import Value, source
from eqs.geometry.pairing import (
    DISTANCE,
    DOT,
    NEAREST,
    Combine,
    aimed,
    checked_combine,
    distances,
    over_places,
    pair,
    related,
)
from eqs.parts.anchors import Agent, AnchorLike, Param, checked_anchor
from eqs.parts.instructions import AGENTS, Instruction, reads
from eqs.parts.items import Items
from eqs.parts.measures.measure import Cost, Measure
from eqs.parts.params import or_param, point_or_params


@reads(AGENTS)
class Distance(Measure, Value):
    """The straight-line distance to an anchor.

    Args:
        to: The anchor.
        combine: Over several places: "nearest", "min", "max" or "mean".

    >>> from physics_bridge.testing import scene
    >>> Distance(to=(0, 0)).values(scene("A").agent, [(3, 4)]).tolist()
    [5.0]
    """

    cost = Cost.LOW

    def __init__(self, to: AnchorLike, *, combine: Combine = "nearest") -> None:
        self.to = checked_anchor("to", to)
        self.combine = checked_combine(combine)

    def measure(self, items: Items) -> Floats:
        return related(DISTANCE, self.combine, items.table, items.places_for(self.to, self.combine))

    def instruction(self) -> Instruction:
        return Instruction(DISTANCE, self.to, self.combine, pooled=hasattr(self.to, "nearest_to"))


@reads(AGENTS)
class Dot(Measure, Value):
    """1 straight ahead of an anchor, -1 behind it, and exactly 0 beside or on top of it.

    Args:
        of: The anchor.
        toward: Another anchor, the way to which is ahead. By default, ahead is the facing.
        combine: Over several places: "nearest", "min", "max" or "mean".

    >>> from physics_bridge.testing import scene
    >>> Dot(of=(0, 0), toward=(0, 9)).values(scene("A").agent, [(0, 2), (2, 0), (0, -2)]).tolist()
    [1.0, 0.0, -1.0]
    """

    cost = Cost.LOW
    bounds = (-1.0, 1.0)

    def __init__(
        self, of: AnchorLike, toward: AnchorLike | None = None, *, combine: Combine = "nearest"
    ) -> None:
        self.of = checked_anchor("of", of)
        self.toward = checks.optional(checked_anchor, "toward", toward)
        self.combine = checked_combine(combine)

    def measure(self, items: Items) -> Floats:
        if self.toward is None:
            return related(DOT, self.combine, items.table, items.places_for(self.of, self.combine))
        places = aimed(items.batch.table(self.of), items.batch.table(self.toward))
        return related(DOT, self.combine, items.table, places)

    def instruction(self) -> Instruction | None:
        pooled = hasattr(self.of, "nearest_to")
        return Instruction(DOT, self.of, self.combine, pooled=pooled) if self.toward is None else None


@reads(AGENTS)
class Directness(Measure, Value):
    """Ground gained toward an anchor over distance moved: 1 advances, 0 flanks or stays, -1 retreats.

    Args:
        toward: The anchor.
        combine: Over several places: "nearest", "min", "max" or "mean".

    >>> from physics_bridge.testing import scene
    >>> room = scene("b.A.a...E")
    >>> Directness(room.enemies).values(room.agent, [room["a"], room["b"]]).tolist()
    [1.0, -1.0]
    """

    cost = Cost.LOW
    bounds = (-1.0, 1.0)

    def __init__(self, toward: AnchorLike, *, combine: Combine = "nearest") -> None:
        self.toward = checked_anchor("toward", toward)
        self.combine = checked_combine(combine)

    def measure(self, items: Items) -> Floats:
        places, here = items.places_for(self.toward, self.combine), items.batch.table(Agent)
        if not len(here):
            return np.full(len(items), math.nan)
        own, _ = pair(items.table, here, NEAREST)
        moves = distances(items.table, here, own)
        moves[moves == 0] = math.inf
        starts = here.take(own)

        def gain(partners: Ints) -> Floats:
            return _unit(
                (distances(starts, places, partners) - distances(items.table, places, partners)) / moves
            )

        return over_places(items.table, places, self.combine, gain)


@reads(AGENTS)
class Field(Measure, Value):
    """The cell of an influence or light map that holds the item; no answer outside it.

    Args:
        array: The map, read as `array[y, x]`. A numpy array is not copied, so changes to it count at once.
        origin: Where the corner of `array[0, 0]` lies.
        cell: The side of a cell.

    >>> from physics_bridge.testing import scene
    >>> Field([[1, 2], [3, 4]], origin=(0, 0), cell=10).values(scene("A").agent, [(15, 5), (25, 5)]).tolist()
    [2.0, nan]
    """

    cost = Cost.LOW

    def __init__(self, array: ArrayLike, origin: Point, cell: float | Param) -> None:
        self.array = np.asarray(array)
        if self.array.dtype.kind not in "biuf":
            raise TypeError(f"array must hold numbers, not {self.array.dtype}")
        if self.array.ndim != 2 or not self.array.size:
            raise ValueError(f"array must have rows and columns, not the shape {self.array.shape}")
        self.origin = point_or_params("origin", origin)
        self.cell = or_param(checks.positive, "cell", cell)

    def measure(self, items: Items) -> Floats:
        return self.at(items.positions)

    def at(self, points: Matrix) -> Floats:
        """Its number at each of the (n, 2) `points`."""
        x, y = np.floor((points - self.origin) / self.cell + ALIKE).T
        inside = (x >= 0) & (x < self.array.shape[1]) & (y >= 0) & (y < self.array.shape[0])
        values = np.full(len(points), math.nan)
        values[inside] = self.array[y[inside].astype(int), x[inside].astype(int)]
        return values

    def __eq__(self, other: object) -> bool:
        same_array = isinstance(other, Field) and other.array is self.array
        return same_array and super().__eq__(other)

    __hash__ = Value.__hash__

    def __repr__(self) -> str:
        rows, columns = self.array.shape
        return f"Field(<{rows} by {columns} array>, origin={source(self.origin)}, cell={source(self.cell)})"


def _unit(values: Floats) -> Floats:
    """Within [-1, 1], with rounding noise about 0 removed, as no relative tolerance can absorb that."""
    values[np.abs(values) < ALIKE] = 0
    return np.minimum(np.maximum(values, -1.0), 1.0)
