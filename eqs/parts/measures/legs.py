"""How much of some walks can be seen.

Each straight leg is looked at in steps of the walker's radius. Where two looks in a row differ, the
shadow's edge between them is found by halving.
"""

import math

import numpy as np

from eqs.base.compiled import Bools, Floats, Ints, Matrix
from eqs.base.tables import SPOT, SpotTable
from eqs.geometry.pairing import over_places
from eqs.navigation.trip import Walker
from eqs.parts.batch import Items

_MOST_STEPS = 256
_HALVINGS = 8
_LEGS_AT_ONCE = 1024


class Legs:
    """The legs of one agent's walks to its items."""

    def __init__(self, items: Items, routes: list[Matrix | None], walker: Walker) -> None:
        self._items, self._walker = items, walker
        walked = [route for route in routes if route is not None]
        self._walked = np.array([route is not None for route in routes])
        points = np.concatenate([np.empty((0, 2)), *walked])
        item = np.flatnonzero(self._walked).repeat([len(route) for route in walked])
        joined = item[:-1] == item[1:]
        self._ends = np.hstack([points[:-1], points[1:]])[joined]
        self._item = item[1:][joined]

    def seen_from(self, eyes: SpotTable, partners: Ints | None = None) -> Floats:
        """For each item, the length seen from its row of `eyes`, or with no `partners` from any of its agent's."""
        table = self._items.table
        eye = np.zeros(len(table), np.int64) if partners is None else partners
        # Walks from one start share most of their legs, and each is looked at once.
        legs = np.column_stack([self._ends, table["slot"][self._item], eye[self._item]])
        _, firsts, same = np.unique(legs.view("V48"), return_index=True, return_inverse=True)
        seen = np.empty(len(firsts))
        for first in range(0, len(firsts), _LEGS_AT_ONCE):
            some = slice(first, first + _LEGS_AT_ONCE)
            seen[some] = self._seen_lengths(firsts[some], eyes, partners)
        totals = np.bincount(self._item, seen[same.ravel()], len(table))
        return np.where(self._walked & (eye >= 0), totals, math.nan)

    def _seen_lengths(self, legs: Ints, eyes: SpotTable, partners: Ints | None) -> Floats:
        lengths = np.hypot(*(self._ends[legs, 2:] - self._ends[legs, :2]).T)
        spacing = np.maximum(lengths / _MOST_STEPS, max(self._walker.radius, 1e-300))
        steps = np.maximum(np.ceil(lengths / spacing - 1e-6), 1).astype(np.int64)
        leg = np.arange(len(legs)).repeat(steps + 1)
        step = np.arange(len(leg)) - leg.searchsorted(leg)
        seen = self._sees(legs[leg], step / steps[leg], eyes, partners)
        inner = leg[:-1] == leg[1:]
        shares = (inner & seen[:-1] & seen[1:]).astype(np.float64)  # Of the step after each look.
        edges = np.flatnonzero(inner & (seen[:-1] != seen[1:]))
        at = np.full(len(edges), 0.5)
        for halving in range(_HALVINGS if len(edges) else 0):
            there = self._sees(legs[leg[edges]], (step[edges] + at) / steps[leg[edges]], eyes, partners)
            at += np.where(there == seen[edges], 0.25, -0.25) / 2**halving
        shares[edges] = np.where(seen[edges], at, 1 - at)
        seen_lengths: Floats = np.bincount(leg[:-1], shares, len(legs)) * lengths / steps
        return seen_lengths

    def _sees(self, legs: Ints, shares: Floats, eyes: SpotTable, partners: Ints | None) -> Bools:
        """Whether the point at a share of each leg is seen."""
        items, item = self._items, self._item[legs]
        x0, y0, x1, y1 = self._ends[legs].T
        points = np.zeros(len(legs), SPOT)
        points["x"], points["y"] = x0 + (x1 - x0) * shares, y0 + (y1 - y0) * shares
        points["owner"], points["slot"] = items.table["owner"][item], items.table["slot"][item]

        def sees(partners: Ints) -> Floats:
            sight = items.batch.geometry.blocking("sight", self._walker.layers)
            return items.batch.geometry.sees(points, eyes, partners, items.batch.slots, sight)

        seen: Bools = (
            over_places(points, eyes, "max", sees, top=1.0) if partners is None else sees(partners[item])
        ) == 1
        return seen
