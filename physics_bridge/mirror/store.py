"""The rows of the shape and corner tables: handing them out and taking them back."""

import math
from collections import defaultdict
from typing import Any, TypeVar, cast

import numpy as np
from numpy.typing import NDArray
from pymunk import Shape

from eqs.base.convex import Core
from physics_bridge.kernels.tables import CORNER, SHAPE, Corners, Shapes
from physics_bridge.mirror.cores import corner_rows

Array = TypeVar("Array", bound=NDArray[Any])
_EMPTY_BOX = (math.inf, math.inf, -math.inf, -math.inf)


def grown(array: Array, needed: int) -> Array:
    """The array if it has that many rows, or else a longer copy, padded with zeros."""
    return array if needed <= len(array) else lengthened(array, needed + needed // 2 + 8)


def lengthened(array: Array, rows: int) -> Array:
    """A copy with that many rows, padded with zeros."""
    longer = np.zeros((rows, *array.shape[1:]), array.dtype)
    # As bytes, since numpy copies named columns one by one.
    longer.reshape(-1).view(np.uint8)[: array.nbytes] = array.reshape(-1).view(np.uint8)
    return cast(Array, longer)


class ShapeStore:
    def __init__(self) -> None:
        self.shapes: Shapes = np.zeros(0, SHAPE)
        self.corners: Corners = np.zeros(0, CORNER)
        self.local: Corners = np.zeros(0, CORNER)  # The same corners, in their bodies' frames.
        self.sources: list[Shape | None] = []
        self._free_rows: list[int] = []
        self._free_corners: defaultdict[int, list[int]] = defaultdict(list)  # Runs of corners, by length.
        self._corners_used = 0

    def add(self, shape: Shape, core: Core, slot: int, revision: int) -> int:
        """A row for the shape, which has no place until the kernel gives it one."""
        count = len(core.corners)
        if self._free_corners[count]:
            first = self._free_corners[count].pop()
        else:
            first, self._corners_used = self._corners_used, self._corners_used + count
            self.corners, self.local = grown(self.corners, first + count), grown(self.local, first + count)
        if not self._free_rows:
            self._free_rows.append(len(self.sources))
            self.sources.append(None)
            if len(self.sources) > (known := len(self.shapes)):
                self.shapes = grown(self.shapes, len(self.sources))
                self.shapes[known:] = _free_row(0)
        row = self._free_rows.pop()
        group, categories, mask = shape.filter
        self.local[first : first + count] = corner_rows(core)
        self.shapes[row] = (
            *_EMPTY_BOX, core.radius, 0, math.inf, first, count, slot, signed(group), categories, mask, 0, revision
        )  # fmt: skip
        self.sources[row] = shape
        return row

    def free(self, row: int, revision: int) -> None:
        record = self.shapes[row]
        self._free_corners[int(record["count"])].append(int(record["first"]))
        self.shapes[row] = _free_row(revision)
        self.sources[row] = None
        self._free_rows.append(row)


def signed(group: int) -> int:
    """pymunk's groups are unsigned, and the tables' columns are not."""
    return (group + 2**63) % 2**64 - 2**63


def _free_row(revision: int) -> tuple[float, ...]:
    return (*_EMPTY_BOX, 0, 0, -1, 0, 0, -1, 0, 0, 0, 0, revision)
