"""Measuring a huge table a slice at a time."""

import numpy as np

from eqs.base.compiled import Floats
from eqs.base.spot_table import SpotTable
from eqs.batch.batch import Batch
from eqs.measures.measure import Measure, measured

SLICE = 512


class Slicer:
    """Stands in for `measured`. It does one slice for each `allow`, and answers None until it has them all."""

    def __init__(self) -> None:
        self._slices: list[Floats] = []
        self._allowed = False

    def allow(self) -> None:
        self._allowed = True

    def __call__(self, measure: Measure, batch: Batch, table: SpotTable) -> Floats | None:
        if not self._allowed:
            return None
        self._allowed = False
        first = SLICE * len(self._slices)
        self._slices.append(measured(measure, batch, table[first : first + SLICE]))
        if first + SLICE < len(table):
            return None
        slices, self._slices = self._slices, []
        return np.concatenate(slices)
