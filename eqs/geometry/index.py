"""The spatial index: a complete binary tree of boxes in one array.

Node 1 is the root, the children of node i are 2i and 2i + 1, and the second half holds the leaves.
"""

import math

import numpy as np

from eqs.base.compiled import LANES, Floats, Ints, Row, bits, inner, kernel, lanes, lowest_bit, prefetch
from eqs.geometry.tables import BULK, LEAF, NODE, X0, X1, Y0, Y1, Blocking, Level, Nodes, Shapes, blocks

_MOST_WEAR = 64.0  # In refits. Boxes only grow looser as shapes come and drift, so a sort can wait.
_NEVER = 2.0**50
# A search tests a node's great-grandchildren in one go: the branches between would be mispredicted.
_FANOUT = LANES


@inner
def _centre(shape: Row, across: bool) -> float:
    if not shape.x0 <= shape.x1:
        return 0.0
    centre: float = shape.x0 + shape.x1 if across else shape.y0 + shape.y1
    return centre


@inner
def _split(shapes: Shapes, rows: Ints, low: int, high: int, middle: int) -> None:
    """Part rows[low : high + 1] at `middle`, along the axis on which they spread most (quickselect)."""
    x0 = y0 = math.inf
    x1 = y1 = -math.inf
    for i in range(low, high + 1):
        shape = shapes[rows[i]]
        if shape.x0 <= shape.x1:
            x, y = shape.x0 + shape.x1, shape.y0 + shape.y1
            x0, y0, x1, y1 = min(x0, x), min(y0, y), max(x1, x), max(y1, y)
    across = x1 - x0 > y1 - y0
    while low < high:
        pivot = _centre(shapes[rows[(low + high) // 2]], across)
        i, k = low, high
        while i <= k:
            while _centre(shapes[rows[i]], across) < pivot:
                i += 1
            while _centre(shapes[rows[k]], across) > pivot:
                k -= 1
            if i <= k:
                rows[i], rows[k] = rows[k], rows[i]
                i += 1
                k -= 1
        if middle <= k:
            high = k
        elif middle >= i:
            low = i
        else:
            break


@kernel
def arrange(shapes: Shapes, rows: Ints, nodes: Nodes) -> None:
    """Reorder `rows` so that neighbours share a branch, and put them in the leaves."""
    leaves = nodes.shape[1] // 2
    width = leaves
    while width > 2:
        for low in range(0, len(rows), width):
            if low + width // 2 < len(rows):
                _split(shapes, rows, low, min(low + width, len(rows)) - 1, low + width // 2)
        width //= 2
    for i in range(leaves):
        nodes[LEAF, leaves + i] = rows[i] if i < len(rows) else -1


@kernel
def refit(shapes: Shapes, nodes: Nodes) -> None:
    """Fit every box to the shapes as they are now."""
    leaves = nodes.shape[1] // 2
    for i in range(leaves, 2 * leaves):
        nodes[X0, i] = nodes[Y0, i] = math.inf
        nodes[X1, i] = nodes[Y1, i] = nodes[BULK, i] = -math.inf
        if nodes[LEAF, i] >= 0:
            shape = shapes[int(nodes[LEAF, i])]
            nodes[X0, i], nodes[Y0, i], nodes[X1, i], nodes[Y1, i] = shape.x0, shape.y0, shape.x1, shape.y1
            nodes[BULK, i] = -1.0 if shape.actor else shape.bulk
    for i in range(leaves - 1, 0, -1):
        for low in (X0, Y0):
            nodes[low, i] = min(nodes[low, 2 * i], nodes[low, 2 * i + 1])
        for high in (X1, Y1, BULK):
            nodes[high, i] = max(nodes[high, 2 * i], nodes[high, 2 * i + 1])


def _aligned(rows: int, columns: int) -> Nodes:
    """Zeros, in which eight nodes side by side share a cache line. numpy's own would straddle two."""
    room = np.zeros(rows * columns + LANES)
    first = -room.ctypes.data // room.itemsize % LANES
    return room[first : first + rows * columns].reshape(rows, columns)


class Tree:
    """Which rows a tree holds, and when to sort it anew."""

    def __init__(self) -> None:
        self.nodes: Nodes = np.zeros((len(NODE), 0))
        self.leaf_of: dict[int, int] = {}
        self._leaves: Floats = self.nodes[LEAF]
        self._order: Ints = np.zeros(0, np.int64)
        self._free: list[int] = []
        self._wear = _MOST_WEAR + 1.0

    def add(self, row: int) -> None:
        if self._free:
            self.leaf_of[row] = leaf = self._free.pop()
            self._leaves[leaf] = row
            self._wear += _MOST_WEAR / (16 + len(self.leaf_of) / 16)
        else:
            self.leaf_of[row], self._wear = -1, math.inf

    def remove(self, row: int) -> None:
        if (leaf := self.leaf_of.pop(row)) >= 0:
            self._leaves[leaf] = -1
            self._free.append(leaf)

    def rows(self) -> tuple[Floats, Ints]:
        """With -1 for each free leaf; and the order in which they mostly rise, as the processor foresees."""
        if self._wear < math.inf:
            return self._leaves, self._order
        return np.fromiter(self.leaf_of, np.float64), np.arange(len(self.leaf_of))

    @property
    def refits_left(self) -> float:
        """How many more it takes before it is worth sorting anew. Leaves that are tested at once need no order."""
        return (_MOST_WEAR if len(self._leaves) != _FANOUT else _NEVER) - self._wear

    def fit(self, shapes: Shapes) -> None:
        if not self.wear(shapes, 1):
            refit(shapes, self.nodes)

    def wear(self, shapes: Shapes, refits: int) -> bool:
        """Count refits. After enough of them, sort the tree anew, fit it, and return True."""
        self._wear += refits
        if self.refits_left >= 0:
            return False
        rows = np.fromiter(self.leaf_of, np.int64, len(self.leaf_of))
        leaves = max(1 << len(rows).bit_length(), _FANOUT)
        if self.nodes.shape[1] != 2 * leaves:
            self.nodes = _aligned(len(NODE), 2 * leaves)
            self._leaves = self.nodes[LEAF, leaves:]
        arrange(shapes, rows, self.nodes)
        self.leaf_of = dict(zip(rows.tolist(), range(leaves), strict=False))
        self._order = np.concatenate([rows.argsort(), np.arange(len(rows), leaves)])
        self._free, self._wear = list(range(leaves - 1, len(rows) - 1, -1)), 0.0
        refit(shapes, self.nodes)
        return True


Sweep = tuple[float, float, float, float, float, float]
"""A box moved along a line: the middle of the line, half of the line, and half of the box."""


@inner
def sweep(ax: float, ay: float, bx: float, by: float, half_x: float, half_y: float) -> Sweep:
    return (ax + bx) / 2, (ay + by) / 2, (bx - ax) / 2, (by - ay) / 2, half_x, half_y


@inner
def _box_meets(x0: float, y0: float, x1: float, y1: float, swept: Sweep) -> bool:
    """There is no gap along x, along y or across the line."""
    x, y, dx, dy, half_x, half_y = swept
    reach_x, reach_y = half_x + abs(dx), half_y + abs(dy)
    near = (x0 <= x + reach_x) & (x1 >= x - reach_x) & (y0 <= y + reach_y) & (y1 >= y - reach_y)
    across = abs(((x0 + x1) * 0.5 - x) * dy - ((y0 + y1) * 0.5 - y) * dx)
    return near & (across <= ((x1 - x0) * 0.5 + half_x) * abs(dy) + ((y1 - y0) * 0.5 + half_y) * abs(dx))


@inner
def meets(box: Row, swept: Sweep) -> bool:
    return _box_meets(box.x0, box.y0, box.x1, box.y1, swept)


@inner
def extent(level: Level, x: float, y: float) -> float:
    """The half-width of a square about a point that holds every shape."""
    most = 0.0
    for nodes in (level.still, level.loose):
        if nodes[X0, 1] <= nodes[X1, 1]:
            most = max(
                most, max(max(x - nodes[X0, 1], nodes[X1, 1] - x), max(y - nodes[Y0, 1], nodes[Y1, 1] - y))
            )
    return most


@inner
def _met(nodes: Nodes, first: int, blocking: Blocking, clutter: float, swept: Sweep) -> int:
    """Of eight nodes in a row, the set of those that may hold something in the way."""
    x0, y0, x1, y1 = (
        lanes(nodes, X0, first),
        lanes(nodes, Y0, first),
        lanes(nodes, X1, first),
        lanes(nodes, Y1, first),
    )
    return bits(
        _box_meets(x0, y0, x1, y1, swept) & ((blocking.actors != 0) | (lanes(nodes, BULK, first) > clutter))
    )


@inner
def gather(
    level: Level, blocking: Blocking, clutter: float, skip: int, swept: Sweep, found: Ints, most: int
) -> int:
    """Put the blocking shapes whose boxes meet a sweep in `found`, but none of the body `skip`.

    Returns how many; `most + 1` says that it gave up. `found` needs room for `most`.
    """
    count = 0
    for tree in range(2):
        nodes = level.still if tree == 0 else level.loose
        leaves = nodes.shape[1] // 2
        top = leaves >> (lowest_bit(leaves) // 3 * 3)  # The first of the 1, 2 or 4 nodes to start from.
        first, pending = 0, 0  # `pending` has a byte for each level above: the nodes there still to visit.
        if top == 1:  # The root's own box says no more than the eight below it.
            first, met = _FANOUT, _met(nodes, _FANOUT, blocking, clutter, swept)
        else:
            met = (_met(nodes, top, blocking, clutter, swept) & ((1 << top) - 1)) << top
        while met or pending:
            if not met:
                first, met, pending = first // _FANOUT & -_FANOUT, pending & 255, pending >> _FANOUT
                continue
            i = first + lowest_bit(met)
            met &= met - 1
            if i < leaves:
                first, pending = i * _FANOUT, pending << _FANOUT | met
                met = _met(nodes, first, blocking, clutter, swept)
                continue
            row = int(nodes[LEAF, i])
            if row >= 0 and level.shapes[row].body != skip and blocks(level.shapes[row], blocking, clutter):
                if count == most:
                    return most + 1
                found[count] = row
                for k in range(4):  # Most shapes are boxes.
                    prefetch(level.corners, level.shapes[row].first + k)
                count += 1
    return count
