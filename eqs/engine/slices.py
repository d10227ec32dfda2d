"""Measuring a huge table a slice at a time."""

import numpy as np

from eqs.base.compiled import Floats
from eqs.batch.items import Items
from eqs.measures.measure import Reader

SLICE = 512


class Slicer:
    """Reads one slice for each `allow`, and answers None until it has them all."""

    def __init__(self) -> None:
        self._slices: list[Floats] = []
        self._allowed = False

    def allow(self) -> None:
        self._allowed = True

    def __call__(self, read: Reader, items: Items) -> Floats | None:
        if not self._allowed:
            return None
        self._allowed = False
        first = SLICE * len(self._slices)
        self._slices.append(read(Items(items.batch, items.table[first : first + SLICE])))
        if first + SLICE < len(items):
            return None
        slices, self._slices = self._slices, []
        return np.concatenate(slices)
