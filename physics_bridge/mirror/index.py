"""One tree of the spatial index, and when to sort it anew."""

import numpy as np

from eqs.base.compiled import Ints
from physics_bridge.kernels.tables import NODE, Nodes, Shapes
from physics_bridge.kernels.tree import arrange, refit

_REFITS_PER_SORT = 32  # Boxes only grow looser as shapes drift, so a sort can wait.


class Tree:
    def __init__(self) -> None:
        self.nodes: Nodes = np.zeros(0, NODE)
        self.leaf_of: dict[int, int] = {}
        self._free: list[int] = []
        self._unsorted = 0
        self._refits = 0
        self._must_sort = True
        self._rows: Ints | None = None

    def add(self, row: int) -> None:
        self._unsorted += 1
        self._rows = None
        if self._free:
            self.leaf_of[row] = leaf = self._free.pop()
            self.nodes["shape"][leaf] = row
        else:
            self.leaf_of[row] = 0  # Node 0 is unused.
            self._must_sort = True

    def remove(self, row: int) -> None:
        self._rows = None
        if leaf := self.leaf_of.pop(row):
            self.nodes["shape"][leaf] = -1
            self._free.append(leaf)

    def rows(self) -> Ints:
        if self._rows is None:
            self._rows = np.fromiter(self.leaf_of, np.int64, len(self.leaf_of))
        return self._rows

    def fit(self, shapes: Shapes) -> None:
        self._refits += 1
        if self._must_sort or self._refits > _REFITS_PER_SORT or self._unsorted > 8 + len(self.leaf_of) // 16:
            rows = self.rows()
            leaves = 1 << len(rows).bit_length()
            if len(self.nodes) != 2 * leaves:
                self.nodes = np.zeros(2 * leaves, NODE)
            arrange(shapes, rows, self.nodes)
            self.leaf_of = dict(zip(rows.tolist(), range(leaves, 2 * leaves), strict=False))
            self._free = list(range(2 * leaves - 1, leaves + len(rows) - 1, -1))
            self._must_sort, self._unsorted, self._refits = False, 0, 0
        refit(shapes, self.nodes)
