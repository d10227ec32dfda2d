"""Measuring a huge table a slice at a time."""

from time import perf_counter

import numpy as np

from eqs.base.compiled import Floats
from eqs.base.spot_table import SPOT, SpotTable
from eqs.batch.items import Items
from eqs.engine.option import Step
from eqs.rules.filters import Filter

SLICE = 512


class Slicer:
    """Does one slice of a step for each `allow`. A filter's slices are sifted as they come."""

    def __init__(self) -> None:
        self.seconds = 0.0
        """What the step's slices have taken so far."""
        self._allowed = False
        self._done = self._count = 0
        self._raw: Floats = np.empty(0)
        self._kept: SpotTable = np.empty(0, SPOT)

    def allow(self) -> None:
        self._allowed = True

    def advance(self, step: Step, items: Items) -> tuple[Floats, SpotTable] | None:
        """Once the step's last slice is done: all its numbers, and the items that its filter, if any, keeps."""
        if not self._allowed:
            return None
        self._allowed, began = False, perf_counter()
        if not self._done:
            self._raw, self._kept = np.empty(len(items)), np.empty(len(items), SPOT)
            self._count, self.seconds = 0, 0.0
        rows = slice(self._done, self._done + SLICE)
        self._raw[rows] = step.read(Items(items.batch, items.table[rows]))
        if isinstance(step.rule, Filter):
            kept = step.rule.sift(self._raw[rows], items.table[rows], items.batch.params)
            self._kept[self._count : self._count + len(kept)] = kept
            self._count += len(kept)
        self._done = rows.stop if rows.stop < len(items) else 0
        if not self._done:
            return self._raw, self._kept[: self._count]
        self.seconds += perf_counter() - began
        return None
